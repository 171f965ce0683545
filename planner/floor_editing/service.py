"""Edits of selected positions. Each is all or nothing, and raises InvalidSite or StaleSite as planner.editing does."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager

from inventory.sitefile.fields import Record
from inventory.sitefile.geometry import HallFloor, floor_plans
from inventory.sitefile.positions import RunIndex, numbers_of
from inventory.sitefile.problems import InvalidSite, Problem, problem_at
from inventory.sitefile.schema import RESERVATIONS
from inventory.store.edits import Edit, Entry
from planner.editing import changing
from planner.floor_editing.obstacles import covers
from planner.floor_editing.runs import changed_row, spans_of
from planner.floor_editing.selection import Places, Selection, by_row, count


def set_fields(selection: Selection, changes: Record, row_changes: Record) -> int:
    """`row_changes` go to every row that the selection touches. Returns the number of positions."""
    with _editing(selection) as inventory:
        _change_positions(inventory, selection.hall, selection.places, changes)
        if row_changes:
            _change_rows(inventory, selection, row_changes)
    return count(selection.places)


def block(selection: Selection) -> int:
    """Positions with a rack on them are left out, so that a whole row can be selected. Returns how many it blocked."""
    with _editing(selection) as inventory:
        places = _without_racks(inventory, selection)
        _change_positions(inventory, selection.hall, places, {"blocked": True})
    return count(places)


def unblock(selection: Selection) -> int:
    with _editing(selection) as inventory:
        runs = (entry.record for entry in _in_hall(inventory, "positions", selection.hall))
        places = ((run["row"], number) for run in runs if run.get("blocked") for number in numbers_of(run))
        blocked = by_row(filter(selection.holds, places))
        if not blocked:
            raise _refusal("None of the selected positions is blocked.", "For an obstacle, use Remove obstacles.")
        _change_positions(inventory, selection.hall, blocked, {"blocked": None})
    return count(blocked)


def reserve(selection: Selection, name: str, purpose: str) -> int:
    """One reservation for each unbroken stretch of a row."""
    with _editing(selection) as inventory:
        places = _without_racks(inventory, selection)
        _add_named(
            inventory,
            "reservations",
            name,
            [held | {"purpose": purpose} for held in _stretches(selection.hall, places)],
        )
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
        floor, places = _floor(inventory, selection.hall), _without_racks(inventory, selection)
        boxes = [box for row, numbers in places.items() for box in covers(floor, row, numbers)]
        _add_named(inventory, "obstacles", name, [{"hall": selection.hall} | box._asdict() for box in boxes])
    return count(places)


def remove_obstacles(selection: Selection) -> int:
    """Returns the number of obstacles that touched the selection."""
    with _editing(selection) as inventory:
        floor = _floor(inventory, selection.hall)
        boxes = {(row, n): floor.positions[row, n] for row, numbers in selection.places.items() for n in numbers}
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
        runs = RunIndex(entry.record for entry in changeset.inventory.entries["positions"])
        for row, numbers in selection.places.items():
            if missing := [number for number in numbers if not runs.find(selection.hall, row, number)]:
                raise _refusal(f"'{selection.hall}' has no position {row} / {min(missing)}.", "Select again.")
        yield changeset.inventory


def _refusal(message: str, remedy: str = "") -> InvalidSite:
    return InvalidSite([Problem(message=message, remedy=remedy)])


def _in_hall(inventory: Edit, table: str, hall: str) -> list[Entry]:
    return [entry for entry in inventory.entries[table] if entry.record.get("hall") == hall]


def _floor(inventory: Edit, hall: str) -> HallFloor:
    tables = {
        table: [e.record for e in _in_hall(inventory, table, hall)] for table in ("rows", "positions", "obstacles")
    }
    halls = [entry.record for entry in inventory.entries["halls"] if entry.record["name"] == hall]
    return floor_plans({"halls": halls, **tables})[hall]


def _without_racks(inventory: Edit, selection: Selection) -> Places:
    racks = {(entry.record["row"], entry.record["number"]) for entry in _in_hall(inventory, "racks", selection.hall)}
    free = {row: {n for n in numbers if (row, n) not in racks} for row, numbers in selection.places.items()}
    if not count(free):
        raise _refusal("A rack stands on every selected position.", "Move or delete the racks first.")
    return {row: numbers for row, numbers in free.items() if numbers}


def _change_positions(inventory: Edit, hall: str, places: Places, changes: Record) -> None:
    """A row's new runs go where its first one was, since that order lays the rows out on the floor."""
    stored = _in_hall(inventory, "positions", hall)
    for row, numbers in places.items():
        old = {entry.record["first"]: entry for entry in stored if entry.record["row"] == row}
        runs, doomed = changed_row((entry.record for entry in old.values()), numbers, changes), set(old.values())
        new = [old.get(run["first"]) or Entry(run, source=0) for run in runs]
        for entry, run in zip(new, runs, strict=True):
            if entry.record != run:
                entry.record, entry.source = run, 0
        entries = inventory.entries["positions"]
        start = next(index for index, entry in enumerate(entries) if entry in doomed)
        entries[start:] = [*new, *(entry for entry in entries[start:] if entry not in doomed)]
        inventory.deleted["positions"] += doomed.difference(new)


def _change_rows(inventory: Edit, selection: Selection, changes: Record) -> None:
    stored = {entry.record["name"]: entry for entry in _in_hall(inventory, "rows", selection.hall)}
    for row in selection.places:
        if row in stored:
            stored[row].record = stored[row].record | changes
        elif any(value is not None for value in changes.values()):
            inventory.entries["rows"].append(Entry({"hall": selection.hall, "name": row} | changes))


def _stretches(hall: str, places: Places) -> list[Record]:
    spans = ((row, span) for row, numbers in places.items() for span in spans_of(numbers))
    return [{"hall": hall, "row": row, "first": first, "last": last} for row, (first, last) in spans]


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
