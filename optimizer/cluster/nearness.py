"""Shortens cables by bringing each network rack nearer to its servers, without changing what any pod holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from optimizer.cluster.housing import Centres, Housing, SwitchRack
from optimizer.cluster.network import CORE_RACK, NETWORK_RACKS
from optimizer.cluster.trays import Trays
from optimizer.placing.ledger import Ledger
from optimizer.site.amounts import Amount
from optimizer.site.fit import misfit
from optimizer.site.planned import planned_site
from optimizer.site.problem import Hookup, Place, Plan

# A smaller gain does not pay for breaking up a row of like racks.
WORTHWHILE_M = 1
MOST_TRIES = 24
SAMPLE = 17


def nearer_plan(housing: Housing, centres: Centres) -> Plan:
    """Each network rack takes the nearest position by tray that is empty, or whose new rack can trade with it."""
    trader = _Trader(housing, centres)
    # Racks that serve fewer servers choose first.
    for rack in sorted(housing.fill_racks(centres), key=lambda rack: NETWORK_RACKS.index(rack.rule)):
        nearer = trader.nearer_places(rack, _sample_of_served(housing, rack))
        for place in islice((place for place in nearer if trader.may_trade(rack.place, place)), MOST_TRIES):
            if trader.trade(rack.place, place):
                break
    order = housing.fleet.problem.floor_order
    return Plan(tuple(sorted(trader.racks.values(), key=lambda rack: order[rack.place])), housing.fleet.plan.moves)


def _sample_of_served(housing: Housing, rack: SwitchRack) -> tuple[Place, ...]:
    """The places of a few of the servers on the rack's leaves, or else in its zone, or else on the site."""
    servers, (by_leaf, by_zone) = housing.fleet.servers, housing.topology.servers_below
    served: Sequence[int] = sorted({server for switch in rack.switches for server in by_leaf.get(switch, ())})
    served = served or by_zone.get(housing.topology.switches[rack.switches[0]].zone) or range(len(servers))
    return tuple(servers[served[(2 * n + 1) * len(served) // (2 * SAMPLE)]].place for n in range(SAMPLE))


class _Trader:
    """Swaps the positions of new racks, and keeps count of the room left on every limit."""

    def __init__(self, housing: Housing, centres: Centres) -> None:
        self.network, self.problem = housing.network, housing.fleet.problem
        self.trays = Trays(centres, housing.network.settings)
        problem, plan = self.problem, housing.fleet.plan
        self.ledger = Ledger(problem)
        self.needs = cache(self.ledger.needs)
        self.racks = {rack.place: rack for rack in plan.racks}
        # What moved racks leave behind is not counted as free, which errs on the safe side.
        added = planned_site(problem, plan).added
        self.room = [room - added.on(key) for key, room in zip(self.ledger.keys, self.ledger.room, strict=True)]
        fixed = {*problem.rack_at, *(move.place for move in plan.moves), *(pin.place for pin in problem.scenario.pins)}
        fixed |= {rack.place for rack in plan.racks if rack.order}
        self.places = [place for place in self.ledger.group_at if place not in fixed]
        self.spots = self.trays.spots(self.places)
        # The mean distance from each place to the servers last asked about, which the next rack often shares.
        self._served: tuple[Place, ...] = ()
        self._metres = np.zeros(0)
        self.index = {place: index for index, place in enumerate(self.places)}
        self.is_open = np.array([self._is_open(place) for place in self.places], dtype=bool)
        by_area = defaultdict(list)
        for index, place in enumerate(self.places):
            by_area[self.network.area_of(self._hookup(place))].append(index)
        self.by_area: dict[str | None, NDArray[np.int64]] = {area: np.array(each) for area, each in by_area.items()}

    def nearer_places(self, rack: SwitchRack, served: tuple[Place, ...]) -> Iterator[Place]:
        """The nearest first."""
        if rack.place not in self.index:
            return
        choices = self.by_area[self.network.area_of(self._hookup(rack.place))]
        if rack.rule == CORE_RACK:
            choices = np.concatenate([choices, np.flatnonzero(self.is_open)])
        if served != self._served:
            self._served, self._metres = served, np.full(len(self.places), np.nan)
        metres, new = self._metres, choices[np.isnan(self._metres[choices])]
        metres[new] = self.trays.metres(self.spots[new, None], self.trays.spots(served)[None, :]).mean(axis=1)
        nearer = choices[metres[choices] < metres[self.index[rack.place]] - WORTHWHILE_M]
        yield from (self.places[index] for index in nearer[np.argsort(metres[nearer], kind="stable")].tolist())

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
            needs = self.problem.scenario.needs_of(rack)
            if misfit(self.problem, self.problem.positions[place], needs):
                return False
            for sign, spot in ((1, place), (-1, rack.place)):
                for limit, need in self.needs(self._hookup(spot), needs.load).items():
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

    def _is_open(self, place: Place) -> bool:
        """Whether the position is empty, or holds a rack that may stand anywhere."""
        if place not in self.racks:
            return True
        rule = self.problem.scenario.support.get(self.racks[place].support or "")
        return rule is not None and rule.scope == "site" and rule.name != CORE_RACK

    def _hookup(self, place: Place) -> Hookup:
        return self.problem.positions[place].hookup
