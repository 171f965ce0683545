"""Positions, and the rows, racks and reservations that refer to them."""

from collections import Counter

from inventory.sitefile import sizes
from inventory.sitefile.candidate import Draft
from inventory.sitefile.fields import Record
from inventory.sitefile.positions import span_of


def check_floor(draft: Draft) -> None:
    _check_spans(draft, "positions")
    _check_spans(draft, "reservations")
    _check_size(draft)
    _check_obstacle_count(draft)
    _check_overlaps(draft)
    _check_rows(draft)
    _check_racks(draft)
    for index, reservation in draft.each("reservations"):
        _check_reservation(draft, index, reservation)


def run_at(draft: Draft, table: str, index: int) -> Record | None:
    """The run that holds a record's position. Reports a position that does not exist."""
    record = draft.tables[table][index]
    hall, row, number = record["hall"], record["row"], record["number"]
    run = draft.runs.find(hall, row, number)
    if run is None and _row_exists(draft, table, index, "row") and not draft.doubts_row(hall, row):
        message = f"Row '{row}' of hall '{hall}' has no position {number}."
        draft.report(table, index, "number", message, "Correct the number, or add the position to positions.")
    return run


def _row_exists(draft: Draft, table: str, index: int, field: str) -> bool:
    record = draft.tables[table][index]
    if (record["hall"], record[field]) in draft.runs.rows:
        return True
    if record["hall"] in draft.named("halls") and not draft.doubts_row(record["hall"], record[field]):
        message = f"Hall '{record['hall']}' has no positions in a row '{record[field]}'."
        draft.report(table, index, field, message, "Correct the row's name, or add its positions to positions.")
    return False


def _check_spans(draft: Draft, table: str) -> None:
    for index, run in draft.each(table, "first", "last"):
        if run["last"] < run["first"]:
            draft.report(table, index, "last", f"It is below first, which is {run['first']}.", "Swap the two.")


def _check_size(draft: Draft) -> None:
    total = 0
    for index, run in draft.each("positions", "first"):
        first, last = span_of(run)
        total += max(0, last - first + 1)
        if total > sizes.MAX_POSITIONS:
            message = f"This run brings the site to {total:,} positions; the limit is {sizes.MAX_POSITIONS:,}."
            draft.report("positions", index, "last", message, "Correct first and last, or split the site.")
            return


def _check_obstacle_count(draft: Draft) -> None:
    counts: Counter[str] = Counter()
    for index, obstacle in draft.each("obstacles", "hall"):
        counts[obstacle["hall"]] += 1
        if counts[obstacle["hall"]] == sizes.MAX_OBSTACLES + 1:
            message = f"The hall has more than {sizes.MAX_OBSTACLES:,} obstacles."
            draft.report("obstacles", index, "hall", message, "Merge some, or block the positions instead.")


def _check_overlaps(draft: Draft) -> None:
    index_of = {id(run): index for index, run in draft.each("positions")}
    for runs in draft.runs.rows.values():
        furthest = span_of(runs[0])
        for run in runs[1:]:
            span = span_of(run)
            if span[0] <= furthest[1]:
                message = f"It overlaps the run {furthest[0]}..{furthest[1]} of the same row."
                draft.report("positions", index_of[id(run)], "first", message, "Put each position in one run only.")
            furthest = max(furthest, span, key=lambda each: each[1])


def _check_rows(draft: Draft) -> None:
    """A limit on a misspelt row would be ignored. A row may await its positions where no other could be meant."""
    described = {(row["hall"], row["name"]) for _, row in draft.each("rows", "hall", "name")}
    open_to_doubt = {hall for hall, _ in draft.runs.rows.keys() - described}
    for index, row in draft.each("rows", "hall", "name", "max_kg"):
        if row["hall"] in open_to_doubt:
            _row_exists(draft, "rows", index, "name")


def _check_racks(draft: Draft) -> None:
    standing: dict[tuple[str, str, int], Record] = {}
    for index, rack in draft.each("racks", "hall", "row", "number"):
        other = standing.setdefault((rack["hall"], rack["row"], rack["number"]), rack)
        if other is not rack:
            message = f"Rack '{other.get('name', '')}' stands on the same position."
            draft.report("racks", index, "number", message, "Move or remove one of the two.")
        run = run_at(draft, "racks", index)
        if run is None:
            continue
        if run.get("blocked"):
            draft.report("racks", index, "number", "Its position is blocked.", "Unblock it, or move the rack.")
        if "liquid_zone" not in run and "name" in rack and draft.contents.has_liquid_heat(rack):
            message = "The rack has liquid heat, but its position has no liquid_zone."
            draft.report("racks", index, "liquid_share", message, "Give its run of positions a liquid_zone.")


def _check_reservation(draft: Draft, index: int, held: Record) -> None:
    needs = {"last": "first", "first": "row", "row": "hall", "weight_kg": "hall"}
    draft.require("reservations", index, needs | {"power_node": "power_kw", "cooling_zone": "power_kw"})
    if all(draft.lacks("reservations", index, field) for field in ("hall", "power_node", "cooling_zone")):
        remedy = "Give a hall, a power_node or a cooling_zone."
        draft.report("reservations", index, "hall", "The reservation applies to nothing.", remedy)
    if not ("hall" in held and "row" in held and _row_exists(draft, "reservations", index, "row") and "first" in held):
        return
    for field in () if draft.doubts_row(held["hall"], held["row"]) else ("first", "last"):
        if field in held and not draft.runs.find(held["hall"], held["row"], held[field]):
            message = f"Row '{held['row']}' has no position {held[field]}."
            draft.report("reservations", index, field, message, "Start and end on positions that exist.")
