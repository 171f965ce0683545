"""What one rack puts on its cords and their phases, always at peak draw.

A rack's draw divides equally among its live feeds, and a feed's part among its cords. The single-phase supplies on a
feed take the phases in turn, so that no phase has two more than another.
"""

import cmath
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from optimizer.site.wiring import PowerTree

# Stands in where neither a feed nor a PDU gives one. NVIDIA's DGX SuperPOD design guide plans with it.
ESTIMATED_POWER_FACTOR = 0.95
# Servers take 200 V or more. Below this, line to neutral is too little, so a supply goes between two lines.
LEAST_WYE_VOLTS = 300
TOLERANCE = 1e-9

# The current in each line, with its angle, as the kW that a balanced load would need to cause it.
Lines = tuple[complex, complex, complex]
_ANGLES = tuple(cmath.rect(1, -2 * math.pi * line / 3) for line in range(3))


class Mains(NamedTuple):
    """What a feed delivers. Three-phase volts are line to line."""

    volts: float
    phases: int
    power_factor: float | None = None
    amps: float | None = None  # its breaker, if it is a circuit
    derating: float | None = None
    failover_kw: float = 0
    is_shared: bool = True  # or else it serves one position alone

    def __str__(self) -> str:
        return f"{self.volts:.0f} V {'three' if self.phases == 3 else 'single'}-phase"

    @property
    def is_delta(self) -> bool:
        return self.phases == 3 and self.volts < LEAST_WYE_VOLTS

    def current(self, kw: float, power_factor: float | None = None) -> float:
        """Its own power factor goes before the one that is given here."""
        factor = self.power_factor or power_factor or ESTIMATED_POWER_FACTOR
        return kw * 1000 / (math.sqrt(self.phases) * self.volts * factor)

    def breaker_limit(self, *, in_failure: bool) -> float:
        """In amps."""
        usable = self.amps * self.derating if self.amps and self.derating else math.inf
        return max(usable, self.current(self.failover_kw)) if in_failure else usable


class Pdu(NamedTuple):
    """A rack PDU or a power shelf. Its fields are those of the table `rack_pdus`."""

    name: str
    amps: float
    phases: int
    derating: float
    min_volts: float
    max_volts: float
    plug: str | None = None
    shelf: bool = False
    max_kw: float = math.inf
    power_factor: float | None = None

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> "Pdu":
        return cls(**{field: record[field] for field in cls._fields if field in record})

    @property
    def usable_amps(self) -> float:
        return self.amps * self.derating

    def takes(self, mains: Mains) -> bool:
        return self.phases == mains.phases and self.min_volts <= round(mains.volts) <= self.max_volts


class Draw(NamedTuple):
    """A rack at peak. All but its servers' single-phase supplies loads the phases evenly."""

    kw: float
    servers: int = 0
    server_kw: float = 0
    supplies: int = 0  # in each server

    def supplies_on_one_of(self, feeds: int) -> int:
        """Of each server."""
        return max(1, self.supplies // feeds) if self.supplies else 0

    def lines(self, mains: Mains, feeds: int, cords: int, turns: Iterable[int]) -> Lines:
        """On one of a feed's cords, were that the only live feed. `turns` has the phase of each supply on the cord."""
        each = self.supplies_on_one_of(feeds)
        even = (self.kw - self.servers * self.server_kw * bool(each)) / cords
        lines = [even * angle for angle in _ANGLES]
        for phase in turns:
            kw = self.server_kw / each
            if mains.phases == 1:
                lines = [line + kw * angle for line, angle in zip(lines, _ANGLES, strict=True)]
            elif mains.is_delta:
                between = kw * (_ANGLES[phase] - _ANGLES[(phase + 1) % 3])
                lines[phase] += between
                lines[(phase + 1) % 3] -= between
            else:
                lines[phase] += 3 * kw * _ANGLES[phase]
        return lines[0], lines[1], lines[2]

    def fullest(self, mains: Mains, feeds: int, cords: int) -> Lines:
        """The lines of the cord that has the most supplies."""
        supplies = math.ceil(self.servers * self.supplies_on_one_of(feeds) / cords)
        return self.lines(mains, feeds, cords, (turn % 3 for turn in range(supplies)))


class Cording(NamedTuple):
    """The PDUs that a rack type names, with the servers that they supply."""

    pdu: Pdu
    units: int  # in the whole rack. 0 is one for each feed.
    server_kw: float
    supplies: int

    def cords_on_one_of(self, feeds: int) -> int:
        return max(1, self.units // feeds)


def cording_of(frame: Mapping[str, Any], profile: Mapping[str, Any], pdu: Pdu, server_kw: float) -> Cording:
    """A server whose supplies are not counted is taken to have one on each feed, which balances worst."""
    return Cording(pdu, frame.get("pdu_count", 0), server_kw, 0 if pdu.shelf else profile.get("power_supplies", 1))


class Share(NamedTuple):
    """One feed of a rack, in the failure that leaves it with the most to carry."""

    feed: str | None  # None on a site without power nodes
    feeds: int
    live: int
    failed: str | None = None


def shares_of(power: PowerTree, feeds: tuple[str, ...], live_feeds: int) -> list[Share]:
    """A rack without feeds is taken to get one more than it needs."""
    if not feeds:
        return [Share(None, live_feeds + 1, live_feeds)] * (live_feeds + 1)
    shares = []
    for feed in feeds:
        worst = Share(feed, len(feeds), len(feeds))
        for failed, live in power.spread(feeds).feeds_left.items():
            # Among equals the later one wins: the higher node, such as the UPS rather than its busway.
            if live < len(feeds) and live <= worst.live and power.route(feed, failed):
                worst = worst._replace(live=live, failed=failed)
        shares.append(worst)
    return shares


def even_lines(kw: float) -> Lines:
    return stated_lines((kw / 3,) * 3)


def stated_lines(phases_kw: Iterable[float]) -> Lines:
    first, second, third = (3 * kw * angle for kw, angle in zip(phases_kw, _ANGLES, strict=True))
    return first, second, third


def total_kw(lines: Lines) -> float:
    return sum((line / angle).real for line, angle in zip(lines, _ANGLES, strict=True)) / 3


def cord_overload(pdu: Pdu, cords: int, draw: Draw, mains: Mains, share: Share) -> str | None:
    """Why so many of these PDUs on each feed cannot carry the rack."""
    lines = draw.fullest(mains, share.feeds, cords)
    amps, kw = mains.current(max(map(abs, lines)), pdu.power_factor) / share.live, total_kw(lines) / share.live
    if amps > pdu.usable_amps + TOLERANCE:
        return f"a cord of {pdu.name} would carry {amps:.1f} A{_when(share)}, and may carry {pdu.usable_amps:g} A"
    if kw > pdu.max_kw + TOLERANCE:
        return f"a {pdu.name} would draw {kw:.1f} kW{_when(share)}, and may draw {pdu.max_kw:g} kW"
    return None


def circuit_overload(draw: Draw, mains: Mains, share: Share) -> str | None:
    """Why a phase of the feed's own breaker cannot carry the rack, though the three together may."""
    if mains.is_shared or mains.phases == 1 or not draw.supplies:
        return None
    alone = mains.current(max(map(abs, draw.fullest(mains, share.feeds, 1))))
    for case in (share, share._replace(live=share.feeds, failed=None)):
        amps, most = alone / case.live, mains.breaker_limit(in_failure=case.failed is not None)
        if amps > most + TOLERANCE:
            return f"a phase of {share.feed} would carry {amps:.1f} A{_when(case)}, and may carry {most:.3g} A"
    return None


def _when(share: Share) -> str:
    return f" if {share.failed} fails" if share.failed else " with a feed lost" * (share.live < share.feeds)
