"""Cable lengths. A tray runs over each row; between rows and halls, trays join the rows' ends at right angles."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from optimizer.cluster.housing import Centres
from optimizer.cluster.settings import Fabric
from optimizer.cluster.topology import Indexes
from optimizer.site.problem import Place

# Light in glass with a group index of 1.468.
MICROSECONDS_PER_M = 1.468 / 299.792458


def round_trip_us(metres: float) -> float:
    return 2 * metres * MICROSECONDS_PER_M


class Trays:
    def __init__(self, centres: Centres, settings: Fabric) -> None:
        self.settings = settings
        self._index = {place: index for index, place in enumerate(centres)}
        self.points = np.array(list(centres.values()), dtype=float).reshape(-1, 2)
        numbers = defaultdict(list)
        for hall, row, number in centres:
            numbers[hall, row].append(number)
        rows = {row: index for index, row in enumerate(numbers)}
        self._row = np.array([rows[place[:2]] for place in centres], dtype=np.int64)
        ends = [[centres[*row, min(each)], centres[*row, max(each)]] for row, each in numbers.items()]
        self._ends = np.array(ends, dtype=float).reshape(-1, 2, 2)

    def centre_on(self, wide_racks: Iterable[list[Place]]) -> None:
        """A wide rack is known by its first position, and its cables leave from its middle."""
        for places in wide_racks:
            self.points[self._index[places[0]]] = self.points[self.spots(places)].mean(axis=0)

    def spots(self, places: Iterable[Place]) -> Indexes:
        return np.array([self._index[place] for place in places], dtype=np.int64)

    def lengths(self, starts: Indexes, ends: Indexes) -> NDArray[np.float64]:
        """From rack to rack, with the climb to the tray at both ends and slack, in whole metres."""
        pairs, which = np.unique(starts * len(self.points) + ends, return_inverse=True)
        a, b = np.divmod(pairs, len(self.points))
        metres = (self.metres(a, b) + 2 * self.settings.tray_rise_m) * (1 + self.settings.cable_slack)
        return np.where(a == b, self.settings.in_rack_m, np.ceil(np.round(metres, 6)))[which]

    def metres(self, a: Indexes, b: Indexes) -> NDArray[np.float64]:
        """Along the trays alone. The two arrays broadcast."""
        routes = [self._by_way_of(a, mine, b, theirs) for mine in (0, 1) for theirs in (0, 1)]
        return np.where(self._row[a] == self._row[b], _apart(self.points[a], self.points[b]), np.minimum.reduce(routes))

    def _by_way_of(self, a: Indexes, a_end: int, b: Indexes, b_end: int) -> NDArray[np.float64]:
        out, back = self._ends[self._row[a], a_end], self._ends[self._row[b], b_end]
        return _apart(self.points[a], out) + _apart(out, back) + _apart(back, self.points[b])


def _apart(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.abs(a - b).sum(axis=-1)
