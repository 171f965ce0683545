"""Shortens cables by bringing each network rack nearer to its servers, without changing what any pod holds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from optimizer.amounts import Amount, Load
from optimizer.cluster.housing import Centres, Housing, SwitchRack
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS
from optimizer.fit import misfit
from optimizer.ledger import Ledger
from optimizer.loads import arriving
from optimizer.problem import Hookup, NewRack, Place, Plan

# A smaller gain does not pay for breaking up a row of like racks.
WORTHWHILE_M = 2
MOST_TRIES = 24


def nearer_plan(housing: Housing, centres: Centres) -> Plan:
    """Each network rack takes the nearest position to its ideal that is empty, or whose new rack can trade with it."""
    floor = _Floor(housing, centres)
    # Racks with leaves choose first.
    for rack in sorted(housing.fill_racks(centres), key=lambda rack: NETWORK_RACKS.index(rack.rule)):
        candidates = (place for place in floor.nearer_places(rack) if floor.may_trade(rack.place, place))
        for place in islice(candidates, MOST_TRIES):
            if floor.trade(rack.place, place):
                break
    order = housing.cluster.problem.floor_order
    return Plan(tuple(sorted(floor.racks.values(), key=lambda rack: order[rack.place])), housing.cluster.plan.moves)


class _Floor:
    def __init__(self, housing: Housing, centres: Centres) -> None:
        self.network, self.problem, self.centres = housing.network, housing.cluster.problem, centres
        problem, plan = self.problem, housing.cluster.plan
        self.ledger = Ledger(problem)
        self.needs = cache(self.ledger.needs)
        self.racks = {rack.place: rack for rack in plan.racks}
        self.room = list(self.ledger.room)
        # What moved racks leave behind is not counted as free, which errs on the safe side.
        for hookup, load in arriving(problem, plan):
            for limit, need in self.needs(hookup, load).items():
                self.room[limit] -= need
        fixed = {*problem.rack_at, *(move.place for move in plan.moves), *(pin.place for pin in problem.scenario.pins)}
        fixed |= {rack.place for rack in plan.racks if rack.order}
        self.places = [place for place in self.ledger.group_at if place not in fixed]
        self.points = np.array([centres[place] for place in self.places]).reshape(-1, 2)
        self.index = {place: index for index, place in enumerate(self.places)}
        self.is_open = np.array([self._is_open(place) for place in self.places], dtype=bool)
        by_area = defaultdict(list)
        for index, place in enumerate(self.places):
            by_area[self.network.area_of(self._hookup(place))].append(index)
        self.by_area: dict[str | None, NDArray[np.int64]] = {area: np.array(each) for area, each in by_area.items()}

    def nearer_places(self, rack: SwitchRack) -> Iterator[Place]:
        if rack.place not in self.index:
            return
        choices = self.by_area[self.network.area_of(self._hookup(rack.place))]
        if rack.rule == CORE_RACK:
            choices = np.concatenate([choices, np.flatnonzero(self.is_open)])
        distances = np.abs(self.points[choices] - rack.ideal).sum(axis=1)
        nearer = np.flatnonzero(distances < np.abs(rack.ideal - self.centres[rack.place]).sum() - WORTHWHILE_M)
        yield from (self.places[index] for index in choices[nearer[np.argsort(distances[nearer], kind="stable")]])

    def may_trade(self, here: Place, there: Place) -> bool:
        if self.is_open[self.index[there]]:
            return True
        mine, theirs = self._hookup(here), self._hookup(there)
        return self.racks[there].support not in NETWORK_RACKS and (mine.pod, mine.hall) == (theirs.pod, theirs.hall)

    def trade(self, here: Place, there: Place) -> bool:
        """Swaps the two positions' racks if every limit allows it."""
        swaps = [(self.racks[old], new) for old, new in ((here, there), (there, here)) if old in self.racks]
        changes: dict[int, Amount] = defaultdict(int)
        for rack, place in swaps:
            load = self.problem.scenario.load_of(rack)
            if self._misfits(rack, place, load):
                return False
            for sign, spot in ((1, place), (-1, rack.place)):
                for limit, need in self.needs(self._hookup(spot), load).items():
                    changes[limit] += sign * need
        if any(change > max(0, self.room[limit]) for limit, change in changes.items()):
            return False
        for limit, change in changes.items():
            self.room[limit] -= change
        del self.racks[here]
        self.racks |= {place: replace(rack, place=place) for rack, place in swaps}
        for place in (here, there):
            self.is_open[self.index[place]] = self._is_open(place)
        return True

    def _misfits(self, rack: NewRack, place: Place, load: Load) -> bool:
        fill = self.problem.scenario.fill_of(rack)
        return misfit(self.problem, self.problem.positions[place], load, fill.feeds_needed if fill else 1) is not None

    def _is_open(self, place: Place) -> bool:
        """Whether the position is empty, or holds a rack that may stand anywhere."""
        if place not in self.racks:
            return True
        rule = self.problem.scenario.support.get(self.racks[place].support or "")
        return rule is not None and rule.scope == "site" and rule.name != CORE_RACK

    def _hookup(self, place: Place) -> Hookup:
        return self.problem.positions[place].hookup
