"""Problems with some limits raised. These only guide the search: what an upgrade needs is read off its plan."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from optimizer.checking.check import servers_by_build
from optimizer.site.amounts import PARTS, Amount, Load
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.planned import loads_today
from optimizer.site.problem import LimitKey, Plan, Position, Problem

EXTRA_MOVES = 4


def with_limits_raised(problem: Problem, shares: Mapping[LimitKey, float]) -> Problem:
    """Each limit grows by its share, and by a full rack or lineup at least. An overloaded one grows from its load."""
    today, worst = loads_today(problem), loads_today(problem).worst_failures()
    racks = [fill.rack(fill.max_servers) for fill in problem.scenario.fills]
    racks += [reduce(Load.plus, (slot.needs.load for slot in slots)) for slots in problem.scenario.lineups.values()]
    ratings, failover = dict(problem.ratings), dict(problem.failover)

    def grown(key: LimitKey, rating: Amount, share: float) -> Amount:
        base = max(rating, today.on(key))
        rack = max(sum(load[field] for field, _ in SHARED_KINDS[key.kind].pressed_by) for load in racks)
        return base + max(rack, int(max(base, rack) // PARTS * Fraction(share)) * PARTS)

    for key in problem.ratings:
        if (share := shares.get(key, shares.get(key.owner))) is None:
            continue
        ratings[key] = grown(key, ratings[key], share)
        if key.kind == "power":
            case = key._replace(failed=worst.get(key.name))
            failover[key.name] = max(ratings[key], grown(case, failover[key.name], share))
    return replace(problem, ratings=ratings, failover=failover)


def looser_rules(problem: Problem, plan: Plan, share: float) -> Iterator[Problem]:
    """The problem with one kind of thing loosened that is no shared limit, wherever that could matter."""
    for loosen in (with_roomier_positions, with_more_supply, with_more_moves):
        if (looser := loosen(problem, plan, share)) is not problem:
            yield looser


def with_roomier_positions(problem: Problem, plan: Plan, share: float) -> Problem:
    racks = [fill.rack(fill.max_servers) for fill in problem.scenario.fills]
    racks += [rule.load for rule in problem.scenario.support.values()]

    def roomier(position: Position) -> Position:
        """Half as much again at most, which commonly buys one more server in each rack."""
        limits = []
        for kind, most in position.limits:
            fullest = max(load[kind.pressed_by] for load in racks)
            limits.append((kind, max(most, min(fullest, int(most * (1 + 2 * Fraction(share)))))))
        return position._replace(limits=tuple(limits))

    changed = {position: roomier(position) for position in set(problem.positions.values())}
    if all(before == after for before, after in changed.items()):
        return problem
    return replace(problem, positions={place: changed[position] for place, position in problem.positions.items()})


def with_more_supply(problem: Problem, plan: Plan, share: float, *, everywhere: bool = False) -> Problem:
    """Only where the plan has used up the supply, unless `everywhere`."""
    scenario, used = problem.scenario, servers_by_build(plan)
    in_lineups = (sum(slot.servers for slot in slots) for slots in scenario.lineups.values())
    step = max([*(fill.max_servers for fill in scenario.fills), *in_lineups])

    def more(supply: int | None, servers: int) -> int | None:
        if supply is None or (servers + step <= supply and not everywhere):
            return supply
        return supply + max(step, int(max(supply, step * everywhere) * share))

    builds = {name: replace(build, supply=more(build.supply, used[name])) for name, build in scenario.builds.items()}
    profiles = {
        profile: more(supply, sum(used[name] for name, build in builds.items() if build.profile == profile)) or 0
        for profile, supply in scenario.profile_supply.items()
    }
    if profiles == scenario.profile_supply and all(builds[n].supply == b.supply for n, b in scenario.builds.items()):
        return problem
    return replace(problem, scenario=replace(scenario, builds=builds, profile_supply=profiles))


def with_more_moves(problem: Problem, plan: Plan, share: float) -> Problem:
    scenario = problem.scenario
    if len(plan.moves) < scenario.max_moves or sum(rack.movable for rack in problem.racks.values()) <= len(plan.moves):
        return problem
    return replace(problem, scenario=replace(scenario, max_moves=scenario.max_moves + EXTRA_MOVES))
