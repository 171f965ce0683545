"""The many places where one order could stand, all tried on one ledger with no solver."""

import copy
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

from optimizer.placing.first_fit import first_fit, support_homes, ways_to_order
from optimizer.placing.ledger import Area, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.strips import Pattern
from optimizer.site.problem import Place, Plan, Problem, Support

# The order's racks, with the support racks that they make due.
Spot = Counter[Item]
T = TypeVar("T")


class Spots:
    """`problem` has one order. No rack moves here."""

    def __init__(self, problem: Problem) -> None:
        [self.order] = problem.scenario.orders
        order, longest = self.order, max(Counter(place[:2] for place in problem.positions).values(), default=0)
        # Racks that may stand apart are still offered side by side, if a row is long enough.
        self._may_abut = order.copies > 1 and order.copies * sum(slot.width for slot in order.slots) <= longest
        abutting = [replace(order, adjacent=True, scope="row")] if self._may_abut and not order.adjacent else []
        # Under the objective `gpus` the ledger also knows where the scenario's other racks could stand.
        scenario = replace(problem.scenario, objective="gpus", max_moves=0, orders=(order, *abutting))
        self.ledger = Ledger(replace(problem, scenario=scenario))
        self._rest = copy.copy(self.ledger)
        self._rest.problem = replace(problem, scenario=replace(scenario, orders=()))
        self._floor = Occupancy(self.ledger)
        self._homes: dict[tuple[Support, Area], list[Item]] = {}

    @cached_property
    def filled(self) -> Occupancy:
        """The site filled with the scenario's builds, without the order."""
        return first_fit(self._rest)

    def gpus_left(self, spot: Spot) -> int:
        """What first fit still places beside it."""
        return first_fit(self._rest, standing=spot).total_gpus - sum(item.gpus * n for item, n in spot.items())

    def cost(self, spot: Spot) -> float:
        """A quick guess at how much it takes from later GPUs: nothing, if it uses only what they would strand."""
        needs, positions, filled = Counter[int](), Counter[int](), self.filled
        for item, count in spot.items():
            needs.update({limit: need * count for limit, need in filled.needs(item)})
            for group, taken in item.strip.positions.items() if item.strip else ((item.group, 1),):
                positions[group.index] += taken * count
        short = sum(max(0, need - max(0, filled.room[limit])) for limit, need in needs.items())
        displaced = sum(max(0, taken - filled.free[group]) for group, taken in positions.items())
        return short / (needs.total() or 1) + displaced / positions.total()

    def plan(self, spot: Spot) -> Plan:
        occupancy = Occupancy(self.ledger)
        for item, count in spot.items():
            occupancy.add(item, count)
        return occupancy.plan()

    def of(self, plan: Plan) -> Spot:
        """For a plan that the solver made."""
        loose = copy.copy(self._floor)
        loose.scenario = replace(loose.scenario, orders=(self.order,))
        return Counter(loose.items_of(plan))

    def found(self, copies: int) -> Iterator[Spot]:
        """For so many of the order's racks or lineups. Each kind of layout, and each part of the site, comes early."""
        if self.order.adjacent:
            return _in_turn([self._abutting(copies)])
        abutting = [self._abutting(copies)] if self._may_abut and copies == self.order.copies else []
        return _in_turn([*abutting, self._together(copies), self._where_stranded(copies)])

    def overloading(self) -> Iterator[Spot]:
        """One in each area that has the positions, placed so as to strain the shared limits least."""
        order = self.order
        for items in _shuffled((self._side_by_side(order.copies) if order.adjacent else self._ways).values()):
            if spot := self._try(items, 1 if order.adjacent else order.copies, overload=True):
                yield spot

    def overload(self, spot: Spot) -> tuple[int, float]:
        """How many things it overloads, and by what share of its own load in all."""
        needs, room = Counter[int](), self.ledger.room
        for item, count in spot.items():
            needs.update({limit: need * count for limit, need in self._floor.needs(item)})
        over = {limit: (need - room[limit]) / need for limit, need in needs.items() if need > room[limit]}
        return len({self.ledger.keys[limit].owner for limit in over}), sum(over.values())

    @cached_property
    def _ways(self) -> dict[Area, list[Item]]:
        """Where one rack or lineup may stand."""
        ways = ways_to_order(self.ledger, self.order).items()
        width = sum(slot.width for slot in self.order.slots)
        return {area: [i for i in items if not i.strip or i.strip.pattern.width == width] for area, items in ways}

    def _side_by_side(self, copies: int) -> dict[Area, list[Item]]:
        order, rows = self.order, dict[Area, list[Item]]()
        for strip in self.ledger.strips.of(Pattern(order.slots * copies, order.lineup, order.name)):
            pods = {part.hookup.pod for part in strip.parts}
            if order.scope != "pod" or (len(pods) == 1 and None not in pods):
                rows.setdefault(strip.start[:2], []).append(Item.of(strip))
        return rows

    def _abutting(self, copies: int) -> Iterator[Spot | None]:
        for items in _shuffled(self._side_by_side(copies).values()):
            yield next(filter(None, (self._try([item], 1) for item in items)), None)

    def _together(self, copies: int) -> Iterator[Spot | None]:
        """From each row onward, and then backward."""
        rows = (
            {_start(item)[:2]: at for at, item in reversed(list(enumerate(items)))} for items in self._ways.values()
        )
        starts = [(items, at) for items, each in zip(self._ways.values(), rows, strict=True) for at in each.values()]
        for items, at in _shuffled(starts):
            yield self._try([*items[at:], *items[:at][::-1]], copies)

    def _where_stranded(self, copies: int) -> Iterator[Spot | None]:
        for items in _shuffled(self._ways.values()):
            yield self._try(sorted(filter(self._floor.has_room, items), key=lambda i: self.cost(Counter([i]))), copies)

    def _try(self, items: list[Item], wanted: int, *, overload: bool = False) -> Spot | None:
        """Support racks come last and stand near. If that leaves them no room, they come first and stand far."""
        floor = self._floor
        for support_first in (False, True):
            try:
                placed = 0
                while placed < wanted and self._put(items, overload=overload):
                    if support_first and not self._add_support(overload=overload, near=False):
                        return None
                    placed += 1
                if placed < wanted:
                    return None
                if any(gpus % floor.scenario.block_gpus for gpus in floor.gpus["pod"].values()):
                    return None
                if self._add_support(overload=overload, near=True):
                    return Counter(floor.items)
            finally:
                for item, count in list(floor.items.items()):
                    floor.add(item, -count)
        return None

    def _put(self, items: Iterable[Item], *, overload: bool) -> bool:
        floor = self._floor
        if overload:
            item = min(filter(floor.has_space, items), key=self._strain, default=None)
        else:
            item = next(filter(floor.has_room, items), None)
        if item:
            floor.add(item)
        return item is not None

    def _strain(self, item: Item) -> tuple[int, float]:
        """The limits that it would be the first to overload, and how full it would leave the fullest."""
        now, before, needs = self._floor.room, self.ledger.room, self._floor.needs(item)
        broken = {
            self.ledger.keys[at].owner for at, need in needs if now[at] < need and (now[at] >= 0 or before[at] < 0)
        }
        return len(broken), max(((before[at] - now[at] + need) / max(before[at], 1) for at, need in needs), default=0)

    def _add_support(self, *, overload: bool, near: bool) -> bool:
        floor, order = self._floor, self.ledger.problem.floor_order
        served = [(hookup, item) for item in floor.items for _, hookup, slot, _ in item.racks if slot.fill]
        for rule in floor.scenario.support.values():
            for area, item in {hookup.within(rule.scope) or (): item for hookup, item in served}.items():
                if (due := floor.support_due(rule, area)) is None:
                    return False
                if due <= 0:
                    continue
                if (rule, area) not in self._homes:
                    self._homes[rule, area] = support_homes(self.ledger, rule, area)
                beside = _start(item)
                homes = sorted(
                    self._homes[rule, area],
                    key=lambda home: ((at := _start(home))[:2] != beside[:2], abs(order[at] - order[beside])),
                    reverse=not near,
                )
                if not all(
                    self._put(homes, overload=False) or (overload and self._put(homes, overload=True))
                    for _ in range(due)
                ):
                    return False
        return True


def _start(item: Item) -> Place:
    return item.strip.start if item.strip else item.group.empty[0]


def _shuffled(things: Iterable[T]) -> list[T]:
    """Always alike, so that the same request gets the same answer."""
    listed = list(things)
    random.Random(0).shuffle(listed)
    return listed


def _in_turn(sources: list[Iterator[Spot | None]]) -> Iterator[Spot]:
    seen = set()
    for spots in zip_longest(*sources):
        for spot in spots:
            if spot and (key := frozenset(spot.items())) not in seen:
                seen.add(key)
                yield spot
