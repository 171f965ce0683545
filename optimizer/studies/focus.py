"""One part of a site as a problem of its own, with the rest of a plan held as it is."""

from collections import Counter
from dataclasses import dataclass, replace

from optimizer.checking.check import servers_by_build
from optimizer.placing.occupancy import Occupancy
from optimizer.site.loads import normal_terms, total_by_hookup
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import NewRack, Plan, Problem, Support

MORE_SUPPORT_RACKS = 40


@dataclass(frozen=True)
class Focus:
    problem: Problem
    inside: Plan  # the plan's racks here, to start from
    held: Plan

    def merged(self, plan: Plan) -> Plan:
        ordered = {rack.place: rack for rack in self.inside.racks if rack.order}
        orders = (
            replace(rack, order=ordered[rack.place].order) if rack.place in ordered else rack for rack in plan.racks
        )
        last = max((rack.lineup_number or 0 for rack in self.held.racks), default=0)
        racks = (
            replace(rack, lineup_number=last + number) if (number := rack.lineup_number) else rack for rack in orders
        )
        return Plan((*self.held.racks, *racks), (*self.held.moves, *plan.moves))


def whole_site(problem: Problem, plan: Plan) -> Focus:
    return Focus(problem, plan, Plan())


def separate_halls(occupancy: Occupancy) -> list[frozenset[str]]:
    """The planned halls, together where they share a pod, with the emptiest first."""
    together: dict[str, frozenset[str]] = {}
    for groups in occupancy.ledger.areas("pod").values():
        halls = frozenset(group.hookup.hall or "" for group in groups)
        halls = halls.union(*(together.get(hall, ()) for hall in halls))
        together |= dict.fromkeys(halls, halls)
    free: Counter[frozenset[str]] = Counter()
    for group in occupancy.ledger.groups:
        if group.hookup.hall in together:
            free[together[group.hookup.hall]] += occupancy.free[group.index]
    return [halls for halls, _ in free.most_common()]


def focus_on(problem: Problem, plan: Plan, halls: frozenset[str]) -> Focus:
    """Moves and site-wide support racks stay as planned, and the racks of orders are pinned."""
    scenario = problem.scenario

    def is_inside(rack: NewRack) -> bool:
        rule = None if rack.lineup else scenario.support.get(rack.support or "")
        return rack.place.hall in halls and not (rule and rule.scope == "site")

    inside = Plan(tuple(filter(is_inside, plan.racks)))
    held = Plan(tuple(rack for rack in plan.racks if not is_inside(rack)), plan.moves)
    used, rest = servers_by_build(held), PlannedSite(problem, held)
    builds = {
        name: replace(
            build, supply=build.supply and build.supply - used[name], at_least=max(0, build.at_least - used[name])
        )
        for name, build in scenario.builds.items()
    }
    narrowed = replace(
        scenario,
        builds=builds,
        profile_supply={
            profile: supply - sum(used[name] for name, build in builds.items() if build.profile == profile)
            for profile, supply in scenario.profile_supply.items()
        },
        support={name: _beyond(rule, problem, held) for name, rule in scenario.support.items()},
        pins=(*filter(is_inside, scenario.pins), *(replace(rack, order=None) for rack in inside.racks if rack.order)),
        orders=(),
        max_moves=0,
    )
    part = replace(
        problem,
        halls=tuple(hall for hall in problem.halls if hall in halls),
        positions={place: position for place, position in problem.positions.items() if place.hall in halls},
        racks={},
        reserved_loads=tuple(total_by_hookup(rest.demands).items()),
        reserved_places={**problem.reserved_places, **dict.fromkeys(rest.rack_at, "")},
        scenario=narrowed,
    )
    return Focus(_without_far_limits(part, problem), inside, held)


def _without_far_limits(part: Problem, whole: Problem) -> Problem:
    """Limits that nothing here presses on only slow the work."""
    hookups = {position.hookup for position in part.positions.values()}
    near = {key for hookup in hookups for key, _, _ in normal_terms(whole, hookup)}
    return replace(part, ratings={key: rating for key, rating in part.ratings.items() if key in near}, known_terms={})


def _beyond(rule: Support, problem: Problem, held: Plan) -> Support:
    """A site-wide rule as steps that count from the GPUs and support racks that are held."""
    if rule.scope != "site" or not rule.is_rule:
        return rule
    gpus = sum(map(problem.scenario.gpus_of, held.racks))
    racks = sum(rack.support == rule.name for rack in held.racks)
    steps = rule.steps or tuple((count * rule.per_gpus, count) for count in range(racks, racks + MORE_SUPPORT_RACKS))
    return replace(
        rule, per_gpus=0, steps=tuple((g - gpus, max(0, r - racks)) for g, r in steps if g > gpus) or ((0, 0),)
    )
