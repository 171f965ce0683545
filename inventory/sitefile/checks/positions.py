"""Positions, and the rows, racks and reservations that refer to them."""

from collections import Counter

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Candidate
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import span_of, stand_together


def check_floor(candidate: Candidate) -> None:
    _check_spans(candidate, "positions")
    _check_spans(candidate, "reservations")
    _check_size(candidate)
    _check_obstacle_count(candidate)
    _check_overlaps(candidate)
    _check_rows(candidate)
    _check_racks(candidate)
    for index, reservation in candidate.each("reservations"):
        _check_reservation(candidate, index, reservation)


def span_at(candidate: Candidate, table: str, index: int) -> Record | None:
    """The span that holds a record's position. Reports a position that does not exist."""
    record = candidate.tables[table][index]
    hall, row, number = record["hall"], record["row"], record["number"]
    span = candidate.spans.find(hall, row, number)
    if span is None and _row_exists(candidate, table, index, "row") and not candidate.doubts_row(hall, row):
        message = f"Row '{row}' of hall '{hall}' has no position {number}."
        candidate.report(table, index, "number", message, "Correct the number, or add the position to positions.")
    return span


def _row_exists(candidate: Candidate, table: str, index: int, field: str) -> bool:
    record = candidate.tables[table][index]
    if candidate.lacks_row(record["hall"], record[field]):
        message = f"Hall '{record['hall']}' has no positions in a row '{record[field]}'."
        candidate.report(table, index, field, message, "Correct the row's name, or add its positions to positions.")
    return (record["hall"], record[field]) in candidate.spans.rows


def _check_spans(candidate: Candidate, table: str) -> None:
    for index, span in candidate.each(table, "first", "last"):
        if span["last"] < span["first"]:
            candidate.report(table, index, "last", f"It is below first, which is {span['first']}.", "Swap the two.")


def _check_size(candidate: Candidate) -> None:
    total = 0
    for index, span in candidate.each("positions", "first"):
        first, last = span_of(span)
        total += max(0, last - first + 1)
        if total > sizes.MAX_POSITIONS:
            message = f"This run brings the site to {total:,} positions; the limit is {sizes.MAX_POSITIONS:,}."
            candidate.report("positions", index, "last", message, "Correct first and last, or split the site.")
            return


def _check_obstacle_count(candidate: Candidate) -> None:
    counts: Counter[str] = Counter()
    for index, obstacle in candidate.each("obstacles", "hall"):
        counts[obstacle["hall"]] += 1
        if counts[obstacle["hall"]] == sizes.MAX_OBSTACLES + 1:
            message = f"The hall has more than {sizes.MAX_OBSTACLES:,} obstacles."
            candidate.report("obstacles", index, "hall", message, "Merge some, or block the positions instead.")


def _check_overlaps(candidate: Candidate) -> None:
    index_of = {id(span): index for index, span in candidate.each("positions")}
    for spans in candidate.spans.rows.values():
        furthest = span_of(spans[0])
        for span in spans[1:]:
            extent = span_of(span)
            if extent[0] <= furthest[1]:
                message = f"It overlaps the run {furthest[0]}..{furthest[1]} of the same row."
                remedy = "Put each position in one run only."
                candidate.report("positions", index_of[id(span)], "first", message, remedy)
            furthest = max(furthest, extent, key=lambda each: each[1])


def _check_rows(candidate: Candidate) -> None:
    """A limit on a misspelt row would be ignored. A row may await its positions where no other could be meant."""
    described = {(row["hall"], row["name"]) for _, row in candidate.each("rows", "hall", "name")}
    open_to_doubt = {hall for hall, _ in candidate.spans.rows.keys() - described}
    for index, row in candidate.each("rows", "hall", "name", "max_kg"):
        if row["hall"] in open_to_doubt:
            _row_exists(candidate, "rows", index, "name")


def _check_racks(candidate: Candidate) -> None:
    standing: dict[tuple[str, str, int], list[Record]] = {}
    for index, rack in candidate.each("racks", "hall", "row", "number"):
        _check_footprint(candidate, index, rack, standing)
        span = span_at(candidate, "racks", index)
        if span is None:
            continue
        if span.get("blocked"):
            candidate.report("racks", index, "number", "Its position is blocked.", "Unblock it, or move the rack.")
        if "liquid_zone" not in span and "name" in rack and candidate.contents.has_liquid_heat(rack):
            message = "The rack has liquid heat, but its position has no liquid_zone."
            candidate.report("racks", index, "liquid_share", message, "Give its run of positions a liquid_zone.")


def _check_footprint(
    candidate: Candidate, index: int, rack: Record, standing: dict[tuple[str, str, int], list[Record]]
) -> None:
    hall, row, first = rack["hall"], rack["row"], rack["number"]
    for number in range(first, first + min(rack.get("width_positions", 1), sizes.MAX_WIDTH_POSITIONS)):
        others = standing.setdefault((hall, row, number), [])
        if other := next((other for other in others if stand_together(rack, other)), None):
            message = f"Rack '{other.get('name', '')}' stands on the same position."
            candidate.report("racks", index, "number", message, "Move or remove one of the two.")
            return
        others.append(rack)
        if number > first and candidate.spans.find(hall, row, first) and not candidate.spans.find(hall, row, number):
            message = f"It would take position {number}, which row '{row}' lacks."
            candidate.report("racks", index, "width_positions", message, "Correct its number or its width.")
            return


def _check_reservation(candidate: Candidate, index: int, held: Record) -> None:
    needs = {"last": "first", "first": "row", "row": "hall", "weight_kg": "hall"}
    candidate.require("reservations", index, needs | {"power_node": "power_kw", "cooling_zone": "power_kw"})
    if all(candidate.lacks("reservations", index, field) for field in ("hall", "power_node", "cooling_zone")):
        remedy = "Give a hall, a power_node or a cooling_zone."
        candidate.report("reservations", index, "hall", "The reservation applies to nothing.", remedy)
    has_row = {"hall", "row"} <= held.keys() and _row_exists(candidate, "reservations", index, "row")
    if not (has_row and "first" in held):
        return
    for field in () if candidate.doubts_row(held["hall"], held["row"]) else ("first", "last"):
        if field in held and not candidate.spans.find(held["hall"], held["row"], held[field]):
            message = f"Row '{held['row']}' has no position {held[field]}."
            candidate.report("reservations", index, field, message, "Start and end on positions that exist.")
