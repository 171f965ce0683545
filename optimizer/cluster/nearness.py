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
from optimizer.site.planned import PlannedSite, demands_of
from optimizer.site.problem import Hookup, NewRack, Place, Plan

# A smaller gain does not pay for breaking up a row of like racks.
WORTHWHILE_M = 1
MOST_TRIES = 24
SAMPLE = 17


def nearer_plan(housing: Housing, centres: Centres) -> Plan:
    """Each network rack takes the nearest position by tray that is empty, or whose new rack can trade with it."""
    floor, served = _Floor(housing, centres), _Served(housing)
    # Racks that serve fewer servers choose first.
    for rack in sorted(housing.fill_racks(centres), key=lambda rack: NETWORK_RACKS.index(rack.rule)):
        nearer = floor.nearer_places(rack, served.sample(rack))
        for place in islice((place for place in nearer if floor.may_trade(rack.place, place)), MOST_TRIES):
            if floor.trade(rack.place, place):
                break
    order = housing.cluster.problem.floor_order
    return Plan(tuple(sorted(floor.racks.values(), key=lambda rack: order[rack.place])), housing.cluster.plan.moves)


class _Served:
    def __init__(self, housing: Housing) -> None:
        self.servers, self.switches = housing.cluster.servers, housing.topology.switches
        self.by_leaf: dict[int, list[int]] = defaultdict(list)
        self.by_zone: dict[int | None, list[int]] = defaultdict(list)
        links = housing.topology.server_links
        for server, leaf in zip(links.lower.tolist(), links.upper.tolist(), strict=True):
            self.by_leaf[leaf].append(server)
            self.by_zone[self.switches[leaf].zone].append(server)

    def sample(self, rack: SwitchRack) -> tuple[Place, ...]:
        """Places that stand for the servers on its leaves, or else in its zone, or else on the site."""
        served: Sequence[int] = sorted({server for switch in rack.switches for server in self.by_leaf.get(switch, ())})
        served = served or self.by_zone.get(self.switches[rack.switches[0]].zone) or range(len(self.servers))
        return tuple(self.servers[served[(2 * n + 1) * len(served) // (2 * SAMPLE)]].place for n in range(SAMPLE))


class _Floor:
    def __init__(self, housing: Housing, centres: Centres) -> None:
        self.network, self.problem = housing.network, housing.cluster.problem
        self.trays = Trays(centres, housing.network.settings)
        problem, plan = self.problem, housing.cluster.plan
        self.ledger = Ledger(problem)
        self.needs = cache(self.ledger.needs)
        self.racks = {rack.place: rack for rack in plan.racks}
        self.room = list(self.ledger.room)
        # What moved racks leave behind is not counted as free, which errs on the safe side.
        for hookup, load in demands_of(PlannedSite(problem, plan).arriving):
            for limit, need in self.needs(hookup, load).items():
                self.room[limit] -= need
        fixed = {*problem.rack_at, *(move.place for move in plan.moves), *(pin.place for pin in problem.scenario.pins)}
        fixed |= {rack.place for rack in plan.racks if rack.order}
        self.places = [place for place in self.ledger.group_at if place not in fixed]
        self.spots = self.trays.spots(self.places)
        # The mean run from each place to the servers last asked about, which the next rack often shares.
        self._served: tuple[Place, ...] = ()
        self._runs = np.zeros(0)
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
            self._served, self._runs = served, np.full(len(self.places), np.nan)
        new = choices[np.isnan(self._runs[choices])]
        self._runs[new] = self.trays.runs(self.spots[new, None], self.trays.spots(served)[None, :]).mean(axis=1)
        nearer = choices[self._runs[choices] < self._runs[self.index[rack.place]] - WORTHWHILE_M]
        yield from (self.places[index] for index in nearer[np.argsort(self._runs[nearer], kind="stable")].tolist())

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
            if self._misfits(rack, place):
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

    def _misfits(self, rack: NewRack, place: Place) -> bool:
        return misfit(self.problem, self.problem.positions[place], self.problem.scenario.needs_of(rack)) is not None

    def _is_open(self, place: Place) -> bool:
        """Whether the position is empty, or holds a rack that may stand anywhere."""
        if place not in self.racks:
            return True
        rule = self.problem.scenario.support.get(self.racks[place].support or "")
        return rule is not None and rule.scope == "site" and rule.name != CORE_RACK

    def _hookup(self, place: Place) -> Hookup:
        return self.problem.positions[place].hookup
