"""How many more kW one position could draw, or give off, and which limit it would meet first.

Positions share their limits, so these figures do not add up.
"""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from optimizer.site import words
from optimizer.site.amounts import AIR, AIRFLOW, COOLANT, LIQUID, PARTS, PEAK, POWER, Amount, as_float
from optimizer.site.hardware import ESTIMATED_CFM_PER_KW, ESTIMATED_LPM_PER_KW
from optimizer.site.loads import normal_terms
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import Hookup, LimitKey, Place

# A limit, and how many of PARTS of a further kW arrive there.
Share = tuple[LimitKey, int]


class Room(NamedTuple):
    """`kw` is negative past a limit, and None where no limit is given or the position is not connected."""

    kw: float | None
    cause: str


class Headroom:
    """`air_factor` is the site's, from hardware.thin_air_factor."""

    def __init__(self, site: PlannedSite, air_factor: Fraction = Fraction(1)) -> None:
        self.site, self.problem, self.loads = site, site.problem, site.loads
        self._cfm_per_kw = ESTIMATED_CFM_PER_KW * air_factor
        self._failures: dict[str, list[str]] = defaultdict(list)
        for node, failed in self.loads.shifts:
            self._failures[node].append(failed)
        self._rooms: dict[tuple[Hookup, int], Room] = {}

    def power(self, place: Place) -> Room:
        """Normally and in every single failure, within the position's own limit."""
        hookup = self._hookup(place)
        if self.problem.power and not hookup.feeds:
            return Room(None, "the position has no power feed")
        return self._room_at(place, POWER)

    def air(self, place: Place) -> Room:
        hookup = self._hookup(place)
        if self.problem.zone_paths and not hookup.air_zone:
            return Room(None, "the position is in no air zone")
        return self._room_at(place, AIR)

    def liquid(self, place: Place) -> Room:
        hookup = self._hookup(place)
        return self._room(hookup, LIQUID) if hookup.liquid_zone else Room(None, "the position has no liquid cooling")

    def _hookup(self, place: Place) -> Hookup:
        return (self.site.rack_at.get(place) or self.problem.positions[place]).hookup

    def _room_at(self, place: Place, field: int) -> Room:
        room, rack = self._room(self._hookup(place), field), self.site.rack_at.get(place)
        for kind, most in self.problem.positions[place].limits:
            used = rack.load[kind.pressed_by] // (rack.needs.width if kind.spreads else 1) if rack else 0
            own = as_float(most - used)
            if _basis(kind.pressed_by) == field and (room.kw is None or own <= room.kw):
                room = Room(own, f"the position's {kind.label}")
        return room

    def _room(self, hookup: Hookup, field: int) -> Room:
        if (hookup, field) not in self._rooms:
            rooms = [(self._left(key) * PARTS // parts, key) for key, parts in self._shares(hookup, field) if parts]
            room = Room(None, "no limit is given")
            if rooms:
                least, key = min(rooms, key=lambda pair: pair[0])
                room = Room(as_float(least), words.label(key) + words.condition(key))
            self._rooms[hookup, field] = room
        return self._rooms[hookup, field]

    def _left(self, key: LimitKey) -> Amount:
        return self.problem.rating(key) - self.loads.on(key)

    def _shares(self, hookup: Hookup, field: int) -> Iterator[Share]:
        for key, pressed_by, parts in normal_terms(self.problem, hookup):
            if _basis(pressed_by) == field:
                yield key, parts
            elif (field, pressed_by) == (AIR, AIRFLOW):
                yield key, int(parts * self._cfm_per_kw)
            elif field == LIQUID and pressed_by >= COOLANT:
                yield key, int(parts * ESTIMATED_LPM_PER_KW)
        if field == POWER:
            yield from self._shares_in_failures(hookup)

    def _shares_in_failures(self, hookup: Hookup) -> Iterator[Share]:
        """A node may be at its fullest when a node fails that this position does not even hang on."""
        spread = self.problem.power.spread(hookup.feeds)
        others = ((node, failed) for node in spread.nodes for failed in self._failures.get(node, ()))
        # Among equals the higher node is named: the UPS rather than its busway.
        for node, failed in sorted({*spread.shifts, *others}, key=self._height_of_failure):
            yield (
                LimitKey("power", node, None, failed),
                spread.normal.get(node, 0) + spread.shifts.get((node, failed), 0),
            )

    def _height_of_failure(self, case: tuple[str, str]) -> tuple[int, tuple[str, str]]:
        return len(self.problem.power.paths[case[1]]), case


def _basis(field: int) -> int:
    """A further kW counts alike on every basis."""
    return POWER if field == PEAK else field
