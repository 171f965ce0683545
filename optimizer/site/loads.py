"""Adds up what racks put on each shared limit, normally and in every single power failure."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from optimizer.site.amounts import COOLANT, PARTS, POWER, Amount, Load
from optimizer.site.kinds import SHARED_KINDS, Reach
from optimizer.site.problem import Hookup, LimitKey, Problem

# A limit, the field of Load that presses on it, and how many of PARTS arrive there.
Term = tuple[LimitKey, int, int]


def normal_terms(problem: Problem, hookup: Hookup) -> list[Term]:
    """The limits that a load on this hookup presses on while nothing has failed."""
    reached = _reached(problem, hookup)
    return [
        (key, problem.coolant_field(hookup) if field == COOLANT else field, parts)
        for kind in SHARED_KINDS.values()
        for field, reach in kind.pressed_by
        for name, hall, parts in reached[reach]
        if (key := LimitKey(kind.name, name, hall)) in problem.ratings
    ]


def _reached(problem: Problem, hookup: Hookup) -> dict[Reach, list[tuple[str, str | None, int]]]:
    """The name of each record, its hall if it needs one, and how many of PARTS arrive there."""
    return {
        Reach.HALL: [(hookup.hall or "", None, PARTS)],
        Reach.ROW: [(hookup.row or "", hookup.hall, PARTS)],
        Reach.POD: [(hookup.pod or "", None, PARTS)],
        Reach.FEEDS: [(node, None, parts) for node, parts in problem.power.spread(hookup.feeds).normal.items()],
        Reach.AIR_ZONE: [(zone, None, PARTS) for zone in problem.zone_paths.get(hookup.air_zone or "", ())],
        Reach.LIQUID_ZONE: [(zone, None, PARTS) for zone in problem.zone_paths.get(hookup.liquid_zone or "", ())],
    }


class Loads:
    """The load of a set of racks on every limit."""

    def __init__(self, problem: Problem, racks: Iterable[tuple[Hookup, Load]]) -> None:
        self.problem = problem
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

    @cached_property
    def over(self) -> list[LimitKey]:
        """The limits that are exceeded, with each failure as a case of its own."""
        problem = self.problem
        keys = [key for key, rating in problem.ratings.items() if self.on(key) > rating]
        spare = {node: rating - self.on(LimitKey("power", node)) for node, rating in problem.failover.items()}
        cases = (case for case, shift in self.shifts.items() if shift > spare[case[0]])
        return keys + [LimitKey("power", node, None, failed) for node, failed in cases]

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
    return {hookup: Load(map(sum, zip(*each, strict=True))) for hookup, each in loads.items()}
