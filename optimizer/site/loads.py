"""Adds up what racks put on each shared limit, normally and in every single power failure."""

import bisect
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from optimizer.site.amounts import COOLANT, PARTS, Amount, Load, ceil_div
from optimizer.site.hardware import ESTIMATED_CFM_PER_KW
from optimizer.site.kinds import SHARED_KINDS, Reach
from optimizer.site.problem import Hookup, LimitKey, Offsets, Problem

# A limit, the field of Load that presses on it, and how many of PARTS arrive there.
Term = tuple[LimitKey, int, int]
# For each reach: the name of each record, its hall if it needs one, and how many of PARTS arrive there.
Reached = Mapping[Reach, Sequence[tuple[str, str | None, int]]]


def normal_terms(problem: Problem, hookup: Hookup) -> list[Term]:
    """The limits that a load on this hookup presses on while nothing has failed."""
    case, ratings = (problem.power, hookup.anywhere), problem.ratings
    if case not in problem.known_terms:
        problem.known_terms[case] = _terms(problem, hookup, _reached(problem, hookup))
    return [term for term in problem.known_terms[case] if term[0] in ratings] + terms_by_number(problem, hookup)


def terms_by_number(problem: Problem, hookup: Hookup) -> list[Term]:
    """Those of the normal terms that `hookup.anywhere` lacks."""
    if hookup.number is None:
        return []
    first, last = hookup.number, hookup.number + hookup.width - 1
    stretches, reached = problem.stretches[hookup.hall or "", hookup.row or ""], []
    for each in stretches[bisect.bisect_left(stretches, first, key=lambda stretch: stretch.last) :]:
        if each.first > last:
            break
        inside = min(last, each.last) - max(first, each.first) + 1
        reached.append((each.name, hookup.hall, ceil_div(PARTS * inside, hookup.width)))
    return [term for term in _terms(problem, hookup, {Reach.STRETCH: reached}) if term[0] in problem.ratings]


def _terms(problem: Problem, hookup: Hookup, reached: Reached) -> list[Term]:
    """Whether or not each has a rating."""
    return [
        (key := LimitKey(kind.name, name, hall), _field(problem, hookup, field, key), parts)
        for kind in SHARED_KINDS.values()
        for field, reach in kind.pressed_by
        for name, hall, parts in reached.get(reach, ())
    ]


def _field(problem: Problem, hookup: Hookup, field: int, key: LimitKey) -> int:
    if field == COOLANT:
        return problem.coolant_field(hookup)
    return problem.power_field(key.name) if key.kind == "power" else field


def _reached(problem: Problem, hookup: Hookup) -> Reached:
    loop = problem.zone_paths.get(hookup.liquid_zone or "", ())
    # A zone with an airflow is air, so a loop below it hands its heat to the room.
    air = [zone for zone in loop[1:] if LimitKey("airflow", zone) in problem.ratings]
    cfm = math.ceil(PARTS * ESTIMATED_CFM_PER_KW * (problem.climate.air_factor or 1)) if air else 0
    return {
        Reach.SITE: [("", None, PARTS)],
        Reach.HALL: [(hookup.hall or "", None, PARTS)],
        Reach.ROW: [(hookup.row or "", hookup.hall, PARTS)],
        Reach.POD: [(hookup.pod or "", None, PARTS)],
        Reach.FEEDS: [(node, None, parts) for node, parts in problem.power.spread(hookup.feeds).normal.items()],
        Reach.AIR_ZONE: [(zone, None, PARTS) for zone in problem.zone_paths.get(hookup.air_zone or "", ())],
        Reach.LIQUID_ZONE: [(zone, None, PARTS) for zone in loop],
        Reach.AIR_ABOVE_LOOP: [(zone, None, cfm) for zone in air],
        Reach.HALL_ABOVE_LOOP: [(hookup.hall or "", None, PARTS)] if air else [],
    }


class Loads:
    """The load of a set of racks on every limit."""

    def __init__(self, problem: Problem, racks: Iterable[tuple[Hookup, Load]], offsets: Offsets | None = None) -> None:
        self.problem, offsets = problem, offsets or Offsets()
        self.normal: dict[LimitKey, Amount] = defaultdict(int, offsets.normal)
        # (node, failed node) -> change from normal
        self.shifts: dict[tuple[str, str], Amount] = defaultdict(int, offsets.shifts)
        self._failing = offsets.failing
        totals = total_by_hookup(racks)
        if problem.stretches:
            for hookup, load in totals.items():
                for key, field, parts in terms_by_number(problem, hookup):
                    self.normal[key] += load[field] // PARTS * parts
            totals = total_by_hookup((hookup.anywhere, load) for hookup, load in totals.items())
        for hookup, load in totals.items():
            one_part = [amount // PARTS for amount in load]
            for key, field, parts in normal_terms(problem, hookup):
                self.normal[key] += one_part[field] * parts
            for case, parts in problem.power.spread(hookup.feeds).shifts.items():
                self.shifts[case] += one_part[problem.power_field(case[0])] * parts

    def on(self, key: LimitKey) -> Amount:
        if key.failed is None:
            return self.normal.get(key, 0)
        return self._before_shifts(key.name) + self.shifts.get((key.name, key.failed), 0)

    def _before_shifts(self, node: str) -> Amount:
        return self.normal.get(LimitKey("power", node), 0) + self._failing.get(node, 0)

    @cached_property
    def over(self) -> list[LimitKey]:
        """The limits that are exceeded, with each failure as a case of its own."""
        problem = self.problem
        keys = [key for key, rating in problem.ratings.items() if self.on(key) > rating]
        spare = {node: rating - self._before_shifts(node) for node, rating in problem.failover.items()}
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
