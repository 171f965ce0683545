"""Lays a plan's racks out as an installer would. It keeps every rack, move and purchase, and changes only places."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from optimizer.placing.floor import DENSE_AIR_KW, Floor, Piece, Section, Step, sections_by
from optimizer.placing.ledger import Ledger
from optimizer.placing.spreading import MOST_SECTIONS, OutOfTime, Spreader, leave_liquid_positions
from optimizer.site.problem import NewRack, Place, Plan


def arranged(ledger: Ledger, plan: Plan, out_of_time: OutOfTime) -> Plan:
    """Every step keeps the rules, so it may end at any time."""
    floor = Floor(ledger, plan)
    leave_liquid_positions(floor, out_of_time)
    if not out_of_time():
        Spreader(floor, out_of_time).spread()
    return in_rows(floor, out_of_time)


def in_rows(floor: Floor, out_of_time: OutOfTime) -> Plan:
    """GPU racks stand from the start of each row, and support racks from where those of like rows end."""
    ends: dict[tuple[str, str], tuple[int, int]] = {}
    for place in floor.problem.positions:
        ends[place[:2]] = ends.get(place[:2], (place.number,))[0], place.number
    like_rows = defaultdict[object, list[list[Section]]](list)
    for sections in sections_by(floor.sections, "row").values():
        like_rows[sections[0].first.hall, ends[sections[0].first[:2]]].append(sections)
        if not out_of_time():
            _close_up(floor, sections)
    starts = []
    for rows in like_rows.values():
        column = max((at + piece.width for row in rows for each in row for at, piece in _front(each)), default=0)
        for row in rows:
            if not out_of_time():
                _gather_support(floor, row, column)
            starts += [(each.first._replace(number=at), piece) for each in row for at, piece in _places(each, column)]
    return replace(floor.plan, racks=_racks(floor, starts))


def _is_support(piece: Piece) -> bool:
    return not (piece.gpus or piece.order)


def _close_up(floor: Floor, row: list[Section]) -> None:
    """Fills earlier gaps from later sections on the same feeds and zones."""
    for index, source in reversed(list(enumerate(row))):
        for piece in [piece for piece in source.pieces if piece.gpus and not (piece.order or source.spaces_out(piece))]:
            gaps = (each for each in row[:index] if each.free and each.hookup == source.hookup)
            for target in islice(gaps, MOST_SECTIONS):
                while piece in source.pieces and floor.take(Step(piece, source, target)):
                    pass


def _gather_support(floor: Floor, row: list[Section], column: int) -> None:
    # From the column to the row's end, and then back from the column to its start.
    nearest_first = [each for each in row if each.last >= column] + [each for each in row[::-1] if each.last < column]
    for index, source in enumerate(nearest_first):
        for piece in [piece for piece in source.pieces if _is_support(piece)]:
            for target in nearest_first[: min(index, 2 * MOST_SECTIONS)]:
                while piece in source.pieces and any(
                    floor.take(*steps)
                    for steps in floor.ways(Step(piece, source, target))
                    if all(step.piece.gpus for step in steps[1:])
                ):
                    pass


def _in_order(section: Section, *, support: bool) -> list[Piece]:
    def key(piece: Piece) -> tuple[object, ...]:
        first = piece.slots[0]
        name = first.support.name if first.support else first.fill.build if first.fill else ""
        return piece.period, piece.order is None, piece.order, piece.lineup or "", name, -piece.gpus, piece.look

    pieces = sorted((piece for piece in section.pieces if _is_support(piece) == support), key=key)
    return [piece for piece in pieces for _ in range(section.pieces[piece])]


def _front(section: Section) -> Iterator[tuple[int, Piece]]:
    """The first number of all but the support racks. Dense racks share out the empty positions that they need."""
    pieces = _in_order(section, support=False)
    wanted = [
        math.ceil(piece.width * (piece.air_kw / DENSE_AIR_KW - 1)) if section.spaces_out(piece) else 0
        for piece in pieces[:-1]
    ]
    spare, in_all = min(section.free, sum(wanted)), max(1, sum(wanted))
    number, so_far = section.first.number, 0
    for piece, gap in zip(pieces, [*wanted, 0], strict=False):
        yield number + (so_far * spare + in_all // 2) // in_all, piece
        number, so_far = number + piece.width, so_far + gap


def _places(section: Section, column: int) -> Iterator[tuple[int, Piece]]:
    front, support = list(_front(section)), _in_order(section, support=True)
    yield from front
    after = front[-1][0] + front[-1][1].width if front else section.first.number
    number = min(max(column, after), section.last + 1 - sum(piece.width for piece in support))
    for piece in support:
        yield number, piece
        number += piece.width


def _racks(floor: Floor, starts: list[tuple[Place, Piece]]) -> tuple[NewRack, ...]:
    """In floor order, in which the copies of each lineup are numbered too."""
    names, lineups, unused = list(floor.periods), floor.problem.scenario.lineups, count(-1, -1)
    racks = list(floor.fixed)
    for (hall, row, number), piece in starts:
        copy, period = 0, names[piece.period]
        for index, slot in enumerate(piece.slots):
            if piece.lineup and index % len(lineups[piece.lineup]) == 0:
                copy = next(unused)
            rack = slot.at(Place(hall, row, number), piece.order, piece.lineup, copy)
            racks.append(rack if period is None else replace(rack, period=period))
            number += slot.width
    racks.sort(key=lambda rack: floor.problem.floor_order[rack.place])
    copies = defaultdict[str, dict[int | None, int]](dict)
    for index, rack in enumerate(racks):
        if rack.lineup:
            seen = copies[rack.lineup]
            racks[index] = replace(rack, lineup_number=seen.setdefault(rack.lineup_number, len(seen) + 1))
    return tuple(racks)
