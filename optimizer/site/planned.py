"""The site once a plan is carried out: every rack at its final place, with its feeds and its load."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from optimizer.site.amounts import ONE, Load
from optimizer.site.loads import Loads
from optimizer.site.problem import ExistingRack, Hookup, Needs, NewRack, Place, Plan, Problem
from optimizer.site.timeline import upgraded


class PlacedRack(NamedTuple):
    source: ExistingRack | NewRack
    place: Place
    hookup: Hookup
    needs: Needs
    feeds_needed: int  # for full speed

    @property
    def load(self) -> Load:
        return self.needs.load

    @property
    def gpus(self) -> int:
        return self.needs.load.gpus // ONE

    @property
    def places(self) -> list[Place]:
        return self.place.onward(self.needs.width)

    @property
    def is_new(self) -> bool:
        return isinstance(self.source, NewRack)

    @property
    def is_moved(self) -> bool:
        return self.place != self.source.place


class PlannedSite:
    """The plan need not keep the rules, but all that it names must exist."""

    def __init__(self, problem: Problem, plan: Plan) -> None:
        self.problem, self.plan = upgraded(problem, plan.upgrades), plan

    @cached_property
    def staying(self) -> list[PlacedRack]:
        moved = {move.rack for move in self.plan.moves}
        racks = (rack for rack in self.problem.racks.values() if rack.name not in moved)
        return [PlacedRack(rack, rack.place, rack.hookup, rack.needs, rack.feeds_needed) for rack in racks]

    @cached_property
    def arriving(self) -> list[PlacedRack]:
        """The new racks, then the moved ones. A rack's own feeds stay behind when it moves."""
        return [*self._new_racks(), *self._moved_racks()]

    @cached_property
    def racks(self) -> dict[Place, PlacedRack]:
        """In floor order."""
        racks = sorted((*self.staying, *self.arriving), key=lambda rack: self.problem.floor_order[rack.place])
        return {rack.place: rack for rack in racks}

    @cached_property
    def rack_at(self) -> dict[Place, PlacedRack]:
        """For each position that a rack takes."""
        return {place: rack for rack in self.racks.values() for place in rack.places}

    @cached_property
    def demands(self) -> list[tuple[Hookup, Load]]:
        """Every load with what it hangs on, reservations included."""
        return [*self.problem.reserved_loads, *demands_of((*self.staying, *self.arriving))]

    @cached_property
    def loads(self) -> Loads:
        return Loads(self.problem, self.demands, self.problem.offsets)

    @cached_property
    def added(self) -> Loads:
        """Of the racks that arrive."""
        return Loads(self.problem, demands_of(self.arriving))

    def _new_racks(self) -> Iterator[PlacedRack]:
        scenario, known = self.problem.scenario, dict[tuple[object, ...], tuple[Needs, int]]()
        for rack in self.plan.racks:
            kind = rack.build, rack.servers, rack.support, rack.gpu_cap_watts
            if kind not in known:
                fill = scenario.fill_of(rack)
                known[kind] = scenario.needs_of(rack), fill.feeds_needed if fill else 1
            hookup = self.problem.positions[rack.place].hookup.taking(known[kind][0].width)
            yield PlacedRack(rack, rack.place, hookup, *known[kind])

    def _moved_racks(self) -> Iterator[PlacedRack]:
        for move in self.plan.moves:
            rack, hookup = self.problem.racks[move.rack], self.problem.positions[move.place].hookup
            yield PlacedRack(rack, move.place, hookup.taking(rack.width), rack.needs, rack.feeds_needed)


def demands_of(racks: Iterable[PlacedRack]) -> list[tuple[Hookup, Load]]:
    return [(rack.hookup, rack.load) for rack in racks]


@lru_cache(maxsize=2)
def planned_site(problem: Problem, plan: Plan) -> PlannedSite:
    """Shared by the check and the reports of one plan."""
    return PlannedSite(problem, plan)


@lru_cache(maxsize=2)
def loads_today(problem: Problem) -> Loads:
    """Before any plan."""
    return PlannedSite(problem, Plan(upgrades=problem.bought)).loads
