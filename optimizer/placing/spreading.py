"""Shares a plan's racks among rows, so that like rows hold the same, and zones and feed pairs are loaded evenly."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from optimizer.placing.floor import Floor, Piece, Section, Step, sections_by
from optimizer.site.amounts import AIR, LIQUID, ONE, POWER, Load
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import Hookup, Plan

OutOfTime = Callable[[], bool]

# These bound the work on a site so full that nearly every step is refused.
MOST_TARGETS, MOST_REFUSALS, MOST_SECTIONS = 4, 2, 4
# A row without new GPUs draws support racks as if it had this much of a GPU rack.
BARE_ROW = 0.1
LEAST_GAIN = 1e-6


def leave_liquid_positions(floor: Floor, out_of_time: OutOfTime) -> None:
    """Racks that need no liquid go to positions without it: in their own row if they can, or else pod, hall or site."""
    for scopes in (("row",), ("hall", "pod"), ("hall",), ()):
        for sections in sections_by(floor.sections, *scopes).values():
            dry = [section for section in sections if section.free and not section.is_liquid]
            offers: dict[object, list[Section]] = {}
            by_area: dict[object, dict[tuple[object, ...], list[Section]]] = {}
            for source in (section for section in reversed(sections) if dry and section.is_liquid):
                if out_of_time():
                    return
                # Support racks stay in the hall of the racks that they serve.
                for piece in [piece for piece in source.pieces if not piece.load.liquid and (scopes or piece.gpus)]:
                    area = tuple(source.hookup.within(scope) for scope in piece.scopes)
                    if piece.scopes not in by_area:
                        by_area[piece.scopes] = sections_by(dry, *piece.scopes)
                    if (case := (piece, area)) not in offers:
                        offers[case] = [each for each in by_area[piece.scopes][area][::-1] if floor.takes(each, piece)]
                    while offers[case] and piece in source.pieces:
                        if not floor.take(Step(piece, source, offers[case][-1])):
                            offers[case].pop()


@dataclass(eq=False)
class _Gauge:
    """A load that should be even. Its square over its size is least when all such loads match their sizes."""

    size: float = 0
    load: float = 0


@dataclass(eq=False)
class _Bay:
    """The sections of a row that share their feeds, zones and pod."""

    hookup: Hookup
    sections: list[Section] = field(default_factory=list)


class Spreader:
    def __init__(self, floor: Floor, out_of_time: OutOfTime) -> None:
        self.floor, self.out_of_time, problem = floor, out_of_time, floor.problem
        self._gauges = defaultdict[object, _Gauge](_Gauge)
        self._heat_gauges: dict[Hookup, list[tuple[_Gauge, int]]] = {}
        self._presses: dict[tuple[int, _Bay], list[tuple[_Gauge, float]]] = {}
        self._bays: dict[Hookup, _Bay] = {}
        self._in_blocks: set[tuple[int, str | None]] = set()
        for section in floor.sections:
            self._bays.setdefault(section.hookup, _Bay(section.hookup)).sections.append(section)
        self._bay_of = {section: bay for bay in self._bays.values() for section in bay.sections}
        self._rows = sections_by(floor.sections, "row")
        for position, count in Counter(problem.positions.values()).items():
            for gauge, _ in self._heat(position.hookup):
                gauge.size += count
        for hookup, load in PlannedSite(problem, Plan(tuple(floor.fixed), floor.plan.moves)).demands:
            self._add(hookup, load, 1)
        pieces = set[Piece]()
        for section in floor.sections:
            pieces.update(section.pieces)
            for piece, count in section.pieces.items():
                self._add(section.hookup, piece.load, count)
        # One piece too many of a kind weighs more than the heat of any, so rows are first alike and then even.
        self._one_piece = 2 * max([ONE, *(piece.load.power for piece in pieces)]) / ONE

    def spread(self) -> None:
        """GPUs stay in their pod and hall, and support racks follow them through the area that they serve."""
        pods = sections_by(self.floor.sections, "hall", "pod").values()
        for sections in pods:
            self._even_out(sections, lambda piece: piece.gpus > 0)
            self._make_blocks_whole(sections)
        # The gauges of support racks are sized by where the GPUs have gone.
        self._presses.clear()
        self._gauges = defaultdict(_Gauge)
        for sections in pods:
            self._even_out(sections, lambda piece: not piece.gpus and "pod" in piece.scopes)
        for sections in sections_by(self.floor.sections, "hall").values():
            self._even_out(sections, lambda piece: not piece.gpus and "pod" not in piece.scopes)

    def _heat(self, hookup: Hookup) -> list[tuple[_Gauge, int]]:
        hookup = hookup.anywhere
        if hookup not in self._heat_gauges:
            keys = [(("row", hookup.hall, hookup.row), POWER), (("air", hookup.hall, hookup.air_zone), AIR)]
            keys += [(("liquid", hookup.hall, hookup.liquid_zone), LIQUID)] * (hookup.liquid_zone is not None)
            pair = self._gauges[self.floor.problem.power.sources(hookup.feeds)]
            self._heat_gauges[hookup] = [(pair, POWER), *((self._gauges[key], field) for key, field in keys)]
        return self._heat_gauges[hookup]

    def _add(self, hookup: Hookup, load: Load, count: int) -> None:
        for gauge, index in self._heat(hookup):
            gauge.load += count * load[index] / ONE

    def _pressed(self, piece: Piece, bay: _Bay) -> list[tuple[_Gauge, float]]:
        """What the piece puts on each gauge."""
        if (piece.look, bay) not in self._presses:
            heat = [(gauge, piece.load[index] / ONE) for gauge, index in self._heat(bay.hookup) if piece.load[index]]
            self._presses[piece.look, bay] = [(self._count(piece, bay), self._one_piece), *heat]
        return self._presses[piece.look, bay]

    def _count(self, piece: Piece, bay: _Bay) -> _Gauge:
        """GPU racks should match the positions of a bay, and support racks the GPU racks of a row."""
        row = bay.hookup.within("row")
        gauge = self._gauges[piece.look, bay if piece.gpus else row]
        if not gauge.size:
            sections = bay.sections if piece.gpus else self._rows[row,]
            gauge.load = self._one_piece * _copies(sections, piece.look)
            if piece.gpus:
                gauge.size = sum(section.size for section in sections)
            else:
                served = (each.width * n for section in sections for each, n in section.pieces.items() if each.gpus)
                gauge.size = sum(served) or BARE_ROW
        return gauge

    def _slope(self, piece: Piece, bay: _Bay, sign: int) -> float:
        """What one piece more (1) or fewer (-1) changes in the sum of squares."""
        return sum((2 * sign * gauge.load + kw) * kw / gauge.size for gauge, kw in self._pressed(piece, bay))

    def _changes(self, steps: Iterable[Step]) -> dict[_Gauge, float]:
        changes: dict[_Gauge, float] = {}
        for piece, source, target in steps:
            for sign, section in ((-1, source), (1, target)):
                for gauge, kw in self._pressed(piece, self._bay_of[section]):
                    changes[gauge] = changes.get(gauge, 0) + sign * kw
        return changes

    def _take(self, steps: tuple[Step, ...], *, if_better: bool = True) -> bool:
        changes = self._changes(steps)
        if if_better and sum((2 * g.load + kw) * kw / g.size for g, kw in changes.items()) > -LEAST_GAIN:
            return False
        if any((piece.look, source.hookup.pod) in self._in_blocks for piece, source, _ in steps):
            return False
        if taken := self.floor.take(*steps):
            for gauge, kw in changes.items():
                gauge.load += kw
        return taken

    def _even_out(self, sections: list[Section], chosen: Callable[[Piece], bool]) -> None:
        bays = list(dict.fromkeys(self._bay_of[section] for section in sections))
        pieces = [piece for piece in _pieces_in(sections) if chosen(piece) and not piece.order]
        targets = {
            piece: [bay for bay in bays if any(self.floor.takes(section, piece) for section in bay.sections)]
            for piece in pieces
        }
        # A second round, since each kind of piece may have made room for another.
        for piece in pieces * min(2, len(pieces)):
            while not self.out_of_time() and self._sweep(piece, targets[piece]):
                pass

    def _sweep(self, piece: Piece, bays: list[_Bay]) -> bool:
        """Each bay gives or takes one piece at most, the most crowded to the emptiest. Says whether any did."""
        gains = {bay: -self._slope(piece, bay, -1) for bay in bays if any(piece in s.pieces for s in bay.sections)}
        costs = {bay: self._slope(piece, bay, 1) for bay in bays}
        # The emptiest is the last.
        targets, refusals, any_taken = sorted(bays, key=lambda bay: round(costs[bay], 6))[::-1], Counter[_Bay](), False
        for source in sorted(gains, key=lambda bay: round(gains[bay], 6))[::-1]:
            for target in targets[: -MOST_TARGETS - 1 : -1]:
                if target is source or costs[target] >= gains[source]:
                    break
                taken = any(map(self._take, self._ways(piece, source.sections, target.sections)))
                refusals[target] += 1
                if taken or refusals[target] >= MOST_REFUSALS:
                    targets.remove(target)
                if taken:
                    any_taken = True
                    break
        return any_taken

    def _ways(self, piece: Piece, sources: list[Section], targets: list[Section]) -> Iterator[tuple[Step, ...]]:
        source = next((section for section in reversed(sources) if piece in section.pieces), None)
        if source:
            able = (each for each in targets if each.free or any(other.look != piece.look for other in each.pieces))
            able = (each for each in sorted(able, key=lambda each: not each.free) if self.floor.takes(each, piece))
            for target in islice(able, MOST_SECTIONS):
                yield from self.floor.ways(Step(piece, source, target))

    def _make_blocks_whole(self, sections: list[Section]) -> None:
        """Where GPUs come in blocks and a row can hold one, rows hold whole blocks."""
        block_gpus, rows = self.floor.problem.scenario.block_gpus, list(sections_by(sections, "row").values())
        longest = max(sum(section.size for section in row) for row in rows)
        pieces = [piece for piece in _pieces_in(sections) if piece.gpus]
        if len({piece.look for piece in pieces}) != 1 or pieces[0].order or sections[0].spaces_out(pieces[0]):
            return
        look, (size, rest) = pieces[0].look, divmod(block_gpus, pieces[0].gpus)
        if rest or not 1 < size <= longest // pieces[0].width:
            return
        rows.sort(key=lambda row: -(_copies(row, look) % size))
        for index, target in enumerate(rows):
            for source in rows[:index:-1]:
                while _copies(target, look) % size and _copies(source, look) % size and not self.out_of_time():
                    ways = (steps for piece in pieces for steps in self._ways(piece, source, target))
                    if not any(self._take(steps, if_better=False) for steps in ways):
                        break
        self._in_blocks.add((look, sections[0].hookup.pod))


def _pieces_in(sections: Iterable[Section]) -> list[Piece]:
    """The hardest to place first."""
    pieces = dict.fromkeys(piece for section in sections for piece in section.pieces)
    return sorted(pieces, key=lambda piece: (-piece.width, -piece.load.power, piece.look, piece.period))


def _copies(sections: Collection[Section], look: int) -> int:
    return sum(count for section in sections for piece, count in section.pieces.items() if piece.look == look)
