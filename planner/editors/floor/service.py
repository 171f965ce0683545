"""Edits of selected positions. Each is all or nothing, and may raise InvalidSite or StaleSite."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from inventory.sitefile.fields import Record
from inventory.sitefile.geometry import HallFloor, floor_plans
from inventory.sitefile.positions import SpanIndex, numbers_of, numbers_under, spans_of
from inventory.sitefile.problems import InputProblem, InvalidSite, problem_at
from inventory.sitefile.provenance import FLOOR, assume, assumed_of
from inventory.sitefile.schema import RESERVATIONS
from inventory.store.edits import Edit, Entry
from inventory.store.obstacles import covers
from inventory.store.references import rename_rows
from planner.editors.floor.feeds import with_feeds
from planner.editors.floor.selection import Places, Selection, by_row, count, each_of
from planner.editors.tables.guesses import confirming
from planner.sites.editing import changing
from planner.sites.spans import change_positions


def set_fields(selection: Selection, changes: Record, row_changes: Record) -> int:
    """`row_changes` go to every row that the selection touches. Returns the number of positions.

    A blank among the `feeds` keeps the feed that a position has in that place.
    """

    def change(span: Record) -> Record:
        slots = changes.get("feeds")
        # A feed that was left as it is may still be a guess.
        stated = [name for name in changes if name != "feeds" or not slots or all(slots)]
        changed = span | confirming(span, stated) | changes
        if slots:
            changed["feeds"] = with_feeds(span.get("feeds", []), slots)
            if (why := assumed_of(span).get("feeds")) and not set(changed["feeds"]) <= set(slots):
                assume(changed, "feeds", why)
        return changed

    with _editing(selection) as inventory:
        change_positions(inventory, selection.hall, selection.places, change)
        if row_changes:
            _change_rows(inventory, selection, row_changes)
    return count(selection.places)


def confirm(selection: Selection) -> int:
    """Positions that were only assumed are known to exist. Returns how many."""
    with _editing(selection) as inventory:
        if not (places := _where(inventory, selection, lambda span: FLOOR in assumed_of(span))):
            raise _refusal("None of the selected positions is assumed.")
        change_positions(inventory, selection.hall, places, lambda span: span | confirming(span, [FLOOR]))
    return count(places)


def rename_row(selection: Selection, name: str) -> int:
    """All that names the row follows, in the scenarios too. Returns the number of rows, which is one."""
    if len(selection.places) > 1:
        raise _refusal("The selection spans several rows.", "Select in one row only.")
    [row] = selection.places
    with changing(selection.site, selection.revision) as changeset:
        _require_positions(changeset.inventory, selection)
        if any(entry.record["row"] == name for entry in _in_hall(changeset.inventory, "positions", selection.hall)):
            raise _refusal(f"'{selection.hall}' already has a row '{name}'.", "Choose another name.")
        rename_rows(changeset.edits, {(selection.hall, row): [(None, name)]})
    return 1


def block(selection: Selection) -> int:
    """Positions with a rack on them are left out, so that a whole row can be selected. Returns how many it blocked."""
    with _editing(selection) as inventory:
        places = _without_racks(inventory, selection)
        change_positions(inventory, selection.hall, places, lambda span: span | {"blocked": True})
    return count(places)


def unblock(selection: Selection) -> int:
    with _editing(selection) as inventory:
        if not (blocked := _where(inventory, selection, lambda span: span.get("blocked"))):
            raise _refusal("None of the selected positions is blocked.", "For an obstacle, use Remove obstacles.")
        change_positions(inventory, selection.hall, blocked, lambda span: span | {"blocked": None})
    return count(blocked)


def reserve(selection: Selection, name: str, purpose: str) -> int:
    """One reservation for each unbroken stretch of a row. Positions that are reserved already are left out."""
    with _editing(selection) as inventory:
        floor, reservations = _floor(inventory, selection.hall), _in_hall(inventory, "reservations", selection.hall)
        held = {place for entry in reservations for place in _held_by(entry.record, floor)}
        places = _but_for(_without_racks(inventory, selection), held, "reserved")
        stretches = [stretch | {"purpose": purpose} for stretch in _stretches(selection.hall, places)]
        _add_named(inventory, "reservations", name, stretches)
    return count(places)


def release(selection: Selection) -> int:
    """Takes the positions out of the reservations that hold them, which keep the rest of theirs."""
    with _editing(selection) as inventory:
        floor, freed = _floor(inventory, selection.hall), set[tuple[str, int]]()
        for entry in _in_hall(inventory, "reservations", selection.hall):
            held = _held_by(entry.record, floor)
            if taken := set(filter(selection.holds, held)):
                _shrink(inventory, entry, held - taken)
                freed |= taken
        if not freed:
            raise _refusal("None of the selected positions is reserved.")
    return len(freed)


def add_obstacles(selection: Selection, name: str) -> int:
    """One obstacle over each unbroken stretch of a row."""
    with _editing(selection) as inventory:
        floor = _floor(inventory, selection.hall)
        places = _but_for(_without_racks(inventory, selection), set(floor.obstructed()), "under an obstacle")
        boxes = covers(floor, ((row, number) for row, numbers in places.items() for number in numbers))
        _add_named(inventory, "obstacles", name, [{"hall": selection.hall} | box._asdict() for box in boxes])
    return count(places)


def remove_obstacles(selection: Selection) -> int:
    """Returns the number of obstacles that touched the selection."""
    with _editing(selection) as inventory:
        floor = _floor(inventory, selection.hall)
        boxes = {place: floor.positions[place] for place in each_of(selection.places)}
        doomed = {
            entry
            for entry in _in_hall(inventory, "obstacles", selection.hall)
            if any(HallFloor("", positions=boxes, obstacles={"": floor.obstacles[entry.record["name"]]}).obstructed())
        }
        if not doomed:
            raise _refusal("No obstacle touches the selected positions.")
        inventory.delete("obstacles", doomed)
    return len(doomed)


@contextmanager
def _editing(selection: Selection) -> Iterator[Edit]:
    with changing(selection.site, selection.revision) as changeset:
        _require_positions(changeset.inventory, selection)
        yield changeset.inventory


def _require_positions(inventory: Edit, selection: Selection) -> None:
    spans = SpanIndex(entry.record for entry in inventory.entries["positions"])
    for row, numbers in selection.places.items():
        if missing := [number for number in numbers if not spans.find(selection.hall, row, number)]:
            raise _refusal(f"'{selection.hall}' has no position {row} / {min(missing)}.", "Select again.")


def _refusal(message: str, remedy: str = "") -> InvalidSite:
    return InvalidSite([InputProblem(message=message, remedy=remedy)])


def _in_hall(inventory: Edit, table: str, hall: str) -> list[Entry]:
    return [entry for entry in inventory.entries[table] if entry.record.get("hall") == hall]


def _floor(inventory: Edit, hall: str) -> HallFloor:
    tables = {
        table: [e.record for e in _in_hall(inventory, table, hall)] for table in ("rows", "positions", "obstacles")
    }
    halls = [entry.record for entry in inventory.entries["halls"] if entry.record["name"] == hall]
    return floor_plans({"halls": halls, **tables})[hall]


def _without_racks(inventory: Edit, selection: Selection) -> Places:
    records = (entry.record for entry in _in_hall(inventory, "racks", selection.hall))
    racks = {(rack["row"], number) for rack in records for number in numbers_under(rack)}
    if not (free := by_row(each_of(selection.places) - racks)):
        raise _refusal("A rack stands on every selected position.", "Move or delete the racks first.")
    return free


def _where(inventory: Edit, selection: Selection, test: Callable[[Record], object]) -> Places:
    """The selected positions whose span passes the test."""
    spans = filter(test, (entry.record for entry in _in_hall(inventory, "positions", selection.hall)))
    return by_row(filter(selection.holds, ((span["row"], number) for span in spans for number in numbers_of(span))))


def _but_for(places: Places, taken: set[tuple[str, int]], state: str) -> Places:
    if not (free := by_row(each_of(places) - taken)):
        raise _refusal(f"Every selected position without a rack is {state} already.")
    return free


def _change_rows(inventory: Edit, selection: Selection, changes: Record) -> None:
    stored = {entry.record["name"]: entry for entry in _in_hall(inventory, "rows", selection.hall)}
    for row in selection.places:
        if row in stored:
            stored[row].record = stored[row].record | changes
        elif any(value is not None for value in changes.values()):
            inventory.entries["rows"].append(Entry({"hall": selection.hall, "name": row} | changes))


def _stretches(hall: str, places: Places) -> list[Record]:
    return [{"hall": hall, "row": row, "first": a, "last": b} for row in places for a, b in spans_of(places[row])]


def _add_named(inventory: Edit, table: str, name: str, records: list[Record]) -> None:
    """Numbers the names as far as is needed to keep them apart."""
    taken = {entry.record["name"] for entry in inventory.entries[table]}
    names = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
    free = (each for each in names if each not in taken)
    inventory.entries[table] += [Entry(record | {"name": next(free)}, source=0) for record in records]


def _held_by(held: Record, floor: HallFloor) -> set[tuple[str, int]]:
    if "first" in held:
        return {(held["row"], number) for number in numbers_of(held)} & floor.positions.keys()
    if "power_kw" in held or "weight_kg" in held:
        return set()
    return {(row, number) for row, number in floor.positions if held.get("row", row) == row}


def _shrink(inventory: Edit, entry: Entry, remaining: set[tuple[str, int]]) -> None:
    held = entry.record
    if not remaining:
        inventory.delete("reservations", {entry})
        return
    if "power_kw" in held or "weight_kg" in held:
        message = "It also holds power or weight, which cannot be split for you."
        raise InvalidSite([problem_at(RESERVATIONS, None, held, "first", message, "Release all of it, or edit it.")])
    first, *others = _stretches(held["hall"], by_row(remaining))
    entry.record = held | first
    _add_named(inventory, "reservations", held["name"], [held | other | {"external_id": None} for other in others])
