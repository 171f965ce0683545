"""Adds up what racks put on each shared limit, normally and in every single power failure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from optimizer.site.amounts import AIR, AIRFLOW, GPUS, LIQUID, PARTS, POWER, WEIGHT, Amount, Load
from optimizer.site.problem import Hookup, LimitKey, Plan, Problem

# A limit, the field of Load that presses on it, and how many of PARTS arrive there.
Term = tuple[LimitKey, int, int]


def normal_terms(problem: Problem, hookup: Hookup) -> list[Term]:
    """The limits that a load on this hookup presses on while nothing has failed."""
    hall = hookup.hall or ""
    terms = [
        (LimitKey("hall_power", hall), POWER, PARTS),
        (LimitKey("hall_cooling", hall), AIR, PARTS),
        (LimitKey("row_weight", hookup.row or "", hall), WEIGHT, PARTS),
        (LimitKey("pod_gpus", hookup.pod or ""), GPUS, PARTS),
    ]
    terms += [
        (LimitKey("power", node), POWER, parts) for node, parts in problem.power.spread(hookup.feeds).normal.items()
    ]
    for zone in problem.zone_paths.get(hookup.air_zone or "", ()):
        terms += [(LimitKey("cooling", zone), AIR, PARTS), (LimitKey("airflow", zone), AIRFLOW, PARTS)]
    terms += [
        (LimitKey("cooling", zone), LIQUID, PARTS) for zone in problem.zone_paths.get(hookup.liquid_zone or "", ())
    ]
    return [term for term in terms if term[0] in problem.ratings]


class Loads:
    """The load of a set of racks on every limit."""

    def __init__(self, problem: Problem, racks: Iterable[tuple[Hookup, Load]]) -> None:
        self.normal: dict[LimitKey, Amount] = defaultdict(int)
        self.shifts: dict[tuple[str, str], Amount] = defaultdict(int)  # (node, failed node) -> change from normal
        for hookup, load in total_by_hookup(racks).items():
            one_part = [amount // PARTS for amount in load]
            for key, field, parts in normal_terms(problem, hookup):
                self.normal[key] += one_part[field] * parts
            for case, parts in problem.power.spread(hookup.feeds).shifts.items():
                self.shifts[case] += one_part[POWER] * parts

    def on(self, key: LimitKey) -> Amount:
        if key.failed is None:
            return self.normal.get(key, 0)
        return self.normal.get(key.normal, 0) + self.shifts.get((key.name, key.failed), 0)

    def worst_failures(self) -> dict[str, str]:
        """For each node that some failure loads further, the failure that loads it most."""
        worst: dict[str, tuple[Amount, str]] = {}
        for (node, failed), shift in self.shifts.items():
            # Among equals the later one wins: the higher node, such as the UPS rather than its busway.
            if shift > 0 and shift >= worst.get(node, (0, ""))[0]:
                worst[node] = shift, failed
        return {node: failed for node, (_, failed) in worst.items()}


def total_by_hookup(racks: Iterable[tuple[Hookup, Load]]) -> dict[Hookup, Load]:
    loads: dict[Hookup, list[Load]] = defaultdict(list)
    for hookup, load in racks:
        loads[hookup].append(load)
    return {hookup: Load._make(map(sum, zip(*each, strict=True))) for hookup, each in loads.items()}


def standing(problem: Problem, plan: Plan) -> Iterator[tuple[Hookup, Load]]:
    """The reservations, and the existing racks that the plan leaves where they are."""
    moved = {move.rack for move in plan.moves}
    yield from problem.reserved_loads
    yield from ((rack.hookup, rack.load) for rack in problem.racks.values() if rack.name not in moved)


def arriving(problem: Problem, plan: Plan) -> Iterator[tuple[Hookup, Load]]:
    """The plan's new racks, and its moved racks at their new places."""
    known: dict[tuple[object, ...], Load] = {}
    for rack in plan.racks:
        kind = rack.build, rack.servers, rack.support, rack.gpu_cap_watts
        if kind not in known:
            known[kind] = problem.scenario.load_of(rack)
        yield problem.positions[rack.place].hookup, known[kind]
    for move in plan.moves:
        yield problem.positions[move.place].hookup, problem.racks[move.rack].load


@lru_cache(maxsize=2)
def loads_today(problem: Problem) -> Loads:
    return Loads(problem, standing(problem, Plan()))


@lru_cache(maxsize=2)
def loads_after(problem: Problem, plan: Plan) -> Loads:
    return Loads(problem, [*standing(problem, plan), *arriving(problem, plan)])
