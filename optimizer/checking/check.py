"""The solver-free check: plain arithmetic that passes or fails any plan, whoever made it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from optimizer.site import words
from optimizer.site.amounts import Amount
from optimizer.site.fit import misfit
from optimizer.site.planned import loads_today, planned_site
from optimizer.site.problem import LimitKey, NewRack, Place, Plan, Problem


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
    checks = _space, _positions, _shared_limits, _pods, _support, _supply, _moves, _orders, _demands
    return [Fault(rule, words.sentence(text)) for check in checks for rule, text in check(problem, plan)]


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


def _space(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    moved = {move.rack for move in plan.moves}
    taken = {rack.place for rack in problem.racks.values() if rack.name not in moved}
    for place in [*(move.place for move in plan.moves), *(rack.place for rack in plan.racks)]:
        position = problem.positions[place]
        if place in taken:
            yield "space", f"two racks stand at {place}"
        elif position.blocked:
            yield "space", f"position {place} is blocked"
        elif place in problem.reserved_places:
            yield "space", f"position {place} is held by reservation {problem.reserved_places[place]}"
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
    today, site = loads_today(problem), planned_site(problem, plan)
    cases = (
        Case(key, problem.rating(key), today.on(key), site.loads.on(key), site.added.on(key))
        for key in dict.fromkeys([*today.over, *site.loads.over])
    )
    return [case for case in cases if case.is_broken]


def worst_of_each(broken: Iterable[Case]) -> Iterator[tuple[str, str]]:
    """One fault for each limit, in its worst case. On a tie, normal operation is told."""
    reported = set()
    for key, rating, today, after, added in sorted(
        broken, key=lambda case: (case.rating - case.after, case.key.failed is not None, case.today <= case.rating)
    ):
        if key.normal not in reported:
            reported.add(key.normal)
            where = words.condition(key)
            if today > rating:
                text = f"is over its limit today{where}, yet takes {words.quantity(added, key)} more"
            else:
                text = f"is {words.quantity(after - rating, key)} over its {words.quantity(rating, key)}{where}"
            yield key.kind, f"{words.label(key)} {text}"


def _shared_limits(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    return worst_of_each(broken_limits(problem, plan))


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
        if move.place in problem.rack_at:
            yield "moves", f"rack {rack.name} moves to {move.place}, which is taken today"
        if rack.gpus and problem.positions[move.place].hookup.pod != rack.hookup.pod:
            yield "moves", f"rack {rack.name} holds GPUs and leaves its pod"


def _orders(problem: Problem, plan: Plan) -> Iterator[tuple[str, str]]:
    racks_of: dict[str, list[NewRack]] = defaultdict(list)
    for rack in plan.racks:
        if rack.order is not None:
            racks_of[rack.order].append(rack)
    orders = {order.name: order for order in problem.scenario.orders}
    for name, racks in racks_of.items():
        order = orders.get(name)
        if order is None:
            yield "orders", f"the scenario has no order {name}"
            continue
        areas = {problem.positions[rack.place].hookup.within(order.scope) for rack in racks}
        if len(racks) != order.racks or len(areas) > 1:
            yield "orders", f"order {name} needs {words.counted(order.racks, 'rack')} in one {order.scope}, or none"
        if any((rack.build, rack.servers) != (order.build, order.servers) for rack in racks):
            yield "orders", f"each rack of order {name} needs {order.servers} servers of build {order.build}"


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
    if scenario.target_gpus is not None and (gpus := sum(map(scenario.gpus_of, plan.racks))) != scenario.target_gpus:
        miss = "short of" if gpus < scenario.target_gpus else "over"
        yield (
            "target",
            f"the plan is {abs(scenario.target_gpus - gpus):,} GPUs {miss} the target of {scenario.target_gpus:,}",
        )


def is_pinned_rack(rack: NewRack | None, pin: NewRack) -> bool:
    """Whether a plan's rack is the one that a pin asks for. A pinned rack belongs to no order."""
    wanted = pin.build, pin.servers, pin.support, None
    return rack is not None and (rack.build, rack.servers, rack.support, rack.order) == wanted


# For optimizer.checking.recheck, by what each must see: the racks concerned, each pod's totals, or the racks of orders.
RACK_RULES, TOTAL_RULES, ORDER_RULES = (_space, _positions, _moves), (_pods, _support, _supply, _demands), (_orders,)
