"""The solver-free check: plain arithmetic that passes or fails any plan, whoever made it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

from optimizer.site import words
from optimizer.site.amounts import Amount
from optimizer.site.fit import misfit, over_limit
from optimizer.site.planned import loads_today, planned_site
from optimizer.site.problem import LimitKey, NewRack, Place, Plan, Problem
from optimizer.site.timeline import by_period


class Fault(NamedTuple):
    rule: str
    sentence: str


# Faults of these rules mean that something asked for is missing, not that something on the floor is wrong.
DEMANDS = frozenset({"at_least", "pins", "target"})


def find_faults(problem: Problem, plan: Plan) -> list[Fault]:
    """Every rule that the plan breaks. An empty list passes it."""
    faults = list(unknown_names(problem, plan))
    if faults:
        return faults
    found = []
    for then, so_far in by_period(problem, plan):
        checks = EVERY_PERIOD + (AT_THE_END if so_far is plan else ())
        lead = f"in {then.period.name}, " if then.has_periods else ""
        found += [(rule, text, lead) for check in checks for rule, text in check(then, so_far)]
    first: dict[tuple[str, str], str] = {}
    for rule, text, lead in found:
        first.setdefault((rule, text), lead)
    return [Fault(rule, words.sentence(lead + text)) for (rule, text), lead in first.items()]


def unknown_names(problem: Problem, plan: Plan) -> Iterator[Fault]:
    """What keeps a plan from being added up at all."""
    scenario = problem.scenario
    for place in [*(rack.place for rack in plan.racks), *(move.place for move in plan.moves)]:
        if place not in problem.positions:
            yield Fault("names", f"{place} is not a position of this site.")
    for rack in plan.racks:
        if (rack.build is None) == (rack.support is None):
            yield Fault("names", f"The rack at {rack.place} must name either a build or a support rack.")
        elif rack.support not in scenario.support and rack.build not in scenario.builds:
            yield Fault(
                "names", f"The rack at {rack.place} is a {rack.build or rack.support}, which the scenario lacks."
            )
        elif rack.build and scenario.fill_of(rack) is None:
            yield Fault("names", f"The rack at {rack.place} has a power cap that build {rack.build} does not offer.")
        elif type(rack.servers) is not int:
            yield Fault("names", f"The rack at {rack.place} must hold a whole number of servers.")
    for move in plan.moves:
        if move.rack not in problem.racks:
            yield Fault("names", f"The site has no rack {move.rack} to move.")
    periods = {then.period.name for then in problem.each_period}
    for period in {each.period for each in plan.racks} - periods:
        yield Fault("names", f"The scenario has no period {period}." if period else "A rack is in no period.")
    for name, times, period in plan.upgrades:
        if name not in scenario.upgrades or period not in periods or type(times) is not int or times < 1:
            yield Fault("names", f"The plan buys upgrade {name} in a way that the scenario does not offer.")


def _space(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    moved, taken = {move.rack for move in plan.moves}, set()
    for placed in sorted(planned_site(problem, plan).arriving, key=lambda rack: rack.is_new):
        for place in placed.places:
            position, today = problem.positions.get(place), problem.rack_at.get(place)
            if position is None:
                yield "space", f"the rack at {placed.place} is {placed.needs.width} positions wide, and {place} is none"
            elif place in taken or (today and today.name not in moved):
                yield "space", f"two racks stand at {place}"
            elif position.blocked:
                yield "space", f"position {place} is blocked"
            elif place in problem.reserved_places:
                yield "space", f"position {place} is held by reservation {problem.reserved_places[place]}"
            elif place in problem.unavailable:
                yield "space", f"position {place} {problem.unavailable[place]}"
            elif not problem.in_scope(position.hookup):
                yield "space", f"position {place} is outside the chosen halls and pods"
            taken.add(place)
    for rack in plan.racks:
        fill = problem.scenario.fill_of(rack)
        if fill and not fill.min_servers <= rack.servers <= fill.max_servers:
            fits = f"a rack of {fill.build} holds {fill.min_servers} to {fill.max_servers}"
            yield "space", f"the rack at {rack.place} has {words.counted(rack.servers, 'server')}; {fits}"


def _positions(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    judged = cache(partial(misfit, problem))
    for rack in planned_site(problem, plan).arriving:
        if found := judged(problem.positions[rack.place], rack.needs):
            yield "position", f"at {rack.place}, {found.reason}"
        for place in rack.places[1:]:
            if place in problem.positions and (found := over_limit(problem.positions[place], rack.needs, first=False)):
                yield "position", f"at {place}, {found.reason}"


class Case(NamedTuple):
    """One limit, normally or in one failure: its load today and with a plan, and what the plan's arrivals put on it."""

    key: LimitKey
    rating: Amount
    today: Amount
    after: Amount
    added: Amount

    @property
    def is_broken(self) -> bool:
        """A limit that is exceeded today may stay so, but takes nothing more."""
        return self.added > 0 if self.today > self.rating else self.after > self.rating


def broken_limits(problem: Problem, plan: Plan) -> list[Case]:
    site = planned_site(problem, plan)
    problem, today = site.problem, loads_today(site.problem)
    cases = (
        Case(key, problem.rating(key), today.on(key), site.loads.on(key), site.added.on(key))
        for key in dict.fromkeys([*today.over, *site.loads.over])
    )
    return [case for case in cases if case.is_broken]


def worst_of_each(problem: Problem, broken: Iterable[Case]) -> Iterator[tuple[str, str]]:
    """One fault for each limit, in its worst case. On a tie, normal operation is told."""
    reported = set()
    for key, rating, today, after, added in sorted(
        broken, key=lambda case: (case.rating - case.after, case.key.failed is not None, case.today <= case.rating)
    ):
        if key.normal not in reported:
            reported.add(key.normal)
            limit = "limit" if problem.later_day(key) else words.quantity(rating, key)
            where = words.condition(key := problem.dated(key))
            if today > rating:
                when = "already" if key.on else "today"
                text = f"is over its limit {when}{where}, yet takes {words.quantity(added, key)} more"
            else:
                text = f"is {words.quantity(after - rating, key)} over its {limit}{where}"
            yield key.kind, f"{words.label(key)} {text}"


def _shared_limits(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    return worst_of_each(problem, broken_limits(problem, plan))


def gpus_within(problem: Problem, plan: Plan, scope: str) -> Counter[tuple[str, ...]]:
    """The new GPUs of each row, pod or hall, or of the site."""
    by_hookup: Counter = Counter()
    for rack in plan.racks:
        by_hookup[problem.positions[rack.place].hookup] += problem.scenario.gpus_of(rack)
    gpus: Counter[tuple[str, ...]] = Counter()
    for hookup, count in by_hookup.items():
        if count and (within := hookup.within(scope)) is not None:
            gpus[within] += count
    return gpus


def _pods(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    scenario = problem.scenario
    profiles = defaultdict(set)
    for rack in plan.racks:
        if rack.build:
            pod = problem.positions[rack.place].hookup.pod
            if pod is None:
                yield "network", f"the GPU rack at {rack.place} stands in no pod"
            else:
                profiles[pod].add(scenario.builds[rack.build].profile)
    for pod, names in profiles.items():
        if scenario.uniform_pods and len(names) > 1:
            yield "network", f"{words.area('pod', (pod,))} mixes {' and '.join(sorted(names))}"
    for within, gpus in gpus_within(problem, plan, "pod").items():
        if gpus % scenario.block_gpus:
            yield "network", f"{words.area('pod', within)} gains {gpus:,} GPUs, no multiple of {scenario.block_gpus:,}"


def _support(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    for rule in problem.scenario.support.values():
        racks = (rack for rack in plan.racks if rack.support == rule.name)
        have = Counter(problem.positions[rack.place].hookup.within(rule.scope) for rack in racks)
        for within, gpus in gpus_within(problem, plan, rule.scope).items():
            needed = rule.racks_for(gpus)
            if needed is None:
                yield (
                    "network",
                    f"no number of {rule.name} racks serves the {gpus:,} GPUs of {words.area(rule.scope, within)}",
                )
            elif have[within] < needed:
                need = f"{words.counted(needed, f'{rule.name} rack')} for {gpus:,} GPUs"
                yield "network", f"{words.area(rule.scope, within)} needs {need} and has {have[within]}"


def servers_by_build(plan: Plan) -> Counter[str | None]:
    servers: Counter[str | None] = Counter()
    for rack in plan.racks:
        servers[rack.build] += rack.servers
    return servers


def _supply(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    scenario, servers = problem.scenario, servers_by_build(plan)
    for name, build in scenario.builds.items():
        if build.supply is not None and servers[name] > build.supply:
            yield "supply", f"build {name} uses {servers[name]:,} servers of a supply of {build.supply:,}"
        if len(build.fills) > 1 and len({scenario.fill_of(rack) for rack in plan.racks if rack.build == name}) > 1:
            yield "supply", f"the racks of build {name} have different power caps"
    for profile, supply in scenario.profile_supply.items():
        used = sum(servers[name] for name, build in scenario.builds.items() if build.profile == profile)
        if used > supply:
            yield "supply", f"the plan uses {used:,} {profile} servers of a supply of {supply:,}"


def _purchases(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    bought, budget = Counter[str](), problem.ratings.get(LimitKey("budget", ""), 0)
    for name, times, _ in plan.upgrades:
        bought[name] += times
    for name, times in bought.items():
        upgrade = problem.scenario.upgrades[name]
        if times > upgrade.most:
            yield "upgrades", f"upgrade {name} is bought {times:,} times, and may be {upgrade.most:,}"
        if upgrade.ready_on > problem.period.start:
            yield "upgrades", f"upgrade {name} is not ready until {upgrade.ready_on}"
    if budget < 0:
        yield "budget", f"the upgrades alone cost {words.number(-budget)} more than the budget"


def _demand(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    """Which GPUs would be the idle ones decides the throughput, so under that objective there may be none."""
    most = problem.period.demand_gpus if problem.scenario.objective == "throughput" else None
    if most is not None and (gpus := sum(map(problem.scenario.gpus_of, plan.racks))) > most:
        yield "demand", f"{gpus:,} GPUs stand, and the demand is {most:,}"


def _moves(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    if len(plan.moves) > problem.scenario.max_moves:
        yield "moves", f"the plan has {words.counted(len(plan.moves), 'move')}; {problem.scenario.max_moves} allowed"
    times = Counter(move.rack for move in plan.moves)
    for move in plan.moves:
        rack = problem.racks[move.rack]
        if not rack.movable or not problem.in_scope(rack.hookup):
            yield "moves", f"rack {rack.name} may not move"
        if times[rack.name] > 1:
            yield "moves", f"rack {rack.name} moves twice"
        if any(place in problem.rack_at for place in move.place.onward(rack.width)):
            yield "moves", f"rack {rack.name} moves to {move.place}, which is taken today"
        if rack.gpus and problem.positions[move.place].hookup.pod != rack.hookup.pod:
            yield "moves", f"rack {rack.name} holds GPUs and leaves its pod"


def _side_by_side(problem: Problem, racks: list[NewRack]) -> bool:
    """Whether racks that are sorted by place stand in one row with no gap."""
    return all(
        rack.place._replace(number=rack.place.number + problem.scenario.slot_of(rack).width) == following.place
        for rack, following in pairwise(racks)
    )


def _lineups(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    scenario, copies = problem.scenario, defaultdict[tuple[str, int | None], list[NewRack]](list)
    for rack in plan.racks:
        if rack.lineup is not None:
            copies[rack.lineup, rack.lineup_number].append(rack)
        elif rack.build and scenario.builds[rack.build].in_lineups:
            yield "lineups", f"the rack at {rack.place} stands alone, and build {rack.build} stands only in lineups"
    for (name, _), racks in copies.items():
        racks.sort(key=lambda rack: rack.place)
        slots, which = tuple(map(scenario.slot_of, racks)), f"lineup {name} at {racks[0].place}"
        if scenario.lineups.get(name) not in (slots, slots[::-1]):
            yield "lineups", f"{which} is not whole and in order"
        elif not _side_by_side(problem, racks):
            yield "lineups", f"{which} has a gap"
        elif len({problem.positions[rack.place].hookup.pod for rack in racks}) > 1:
            yield "lineups", f"{which} is split between pods"
        elif len({rack.period for rack in racks}) > 1:
            yield "lineups", f"{which} is split between periods"


def _orders(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    scenario, racks_of = problem.scenario, defaultdict[str, list[NewRack]](list)
    for rack in plan.racks:
        if rack.order is not None:
            racks_of[rack.order].append(rack)
    orders = {order.name: order for order in scenario.orders}
    for name, racks in racks_of.items():
        order = orders.get(name)
        if order is None:
            yield "orders", f"the scenario has no order {name}"
            continue
        racks.sort(key=lambda rack: rack.place)
        areas = {problem.positions[rack.place].hookup.within(order.scope) for rack in racks}
        if (
            len(racks) != order.racks
            or len(areas) > 1
            or None in areas
            or (order.adjacent and not _side_by_side(problem, racks))
        ):
            where = "side by side" if order.adjacent else f"in one {order.scope}"
            yield "orders", f"order {name} needs {words.counted(order.racks, 'rack')} {where}, or none"
        if any(scenario.slot_of(rack) not in order.slots or rack.lineup != order.lineup for rack in racks):
            yield "orders", f"each rack of order {name} needs {words.ordered(order)}"


def _demands(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    scenario, servers = problem.scenario, servers_by_build(plan)
    for name, build in scenario.builds.items():
        if servers[name] < build.at_least:
            short = words.counted(build.at_least - servers[name], "server")
            yield "at_least", f"build {name} is {short} short of the {build.at_least:,} it needs at least"
    racks: dict[Place, NewRack] = {rack.place: rack for rack in plan.racks} if scenario.pins else {}
    for pin in scenario.pins:
        if not is_pinned_rack(racks.get(pin.place), pin):
            yield "pins", f"the pinned {pin.build or pin.support} rack at {pin.place} is missing"
    if (target := scenario.target_gpus) is not None:
        over = sum(map(scenario.gpus_of, plan.racks)) - target
        if over < 0 or (over and scenario.objective == "target"):
            yield (
                "target",
                f"the plan is {abs(over):,} GPUs {'over' if over > 0 else 'short of'} the target of {target:,}",
            )


def is_pinned_rack(rack: NewRack | None, pin: NewRack) -> bool:
    """Whether a plan's rack is the one that a pin asks for. A pinned rack belongs to no order."""
    wanted = pin.build, pin.servers, pin.support, pin.lineup, None
    return rack is not None and (rack.build, rack.servers, rack.support, rack.lineup, rack.order) == wanted


EVERY_PERIOD = _space, _positions, _shared_limits, _pods, _support, _supply, _purchases, _demand, _moves
AT_THE_END = _lineups, _orders, _demands
# For `recheck`, by what each must see: the racks concerned, each pod's totals, or the racks of lineups and orders.
RACK_RULES = _space, _positions, _moves
TOTAL_RULES = _pods, _support, _supply, _demands
ORDER_RULES = _lineups, _orders
