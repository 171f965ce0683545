"""Keeps the names that records use true when what they name is renamed or deleted."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from inventory.sitefile.fields import Field, Kind, Record, Table
from inventory.sitefile.positions import SpanIndex, extent_of, numbers_of
from inventory.sitefile.problems import InputProblem, InvalidSite
from inventory.sitefile.provenance import assume, assumed_of
from inventory.sitefile.schema import PRICED_TABLES, SCENARIO_SECTIONS
from inventory.sitefile.values import is_blank
from inventory.store.edits import Edit, Entry, RowNames

USERS_NAMED = 10
# The kind under which the price list has a table's records.
PRICED_AS = {table: kind for kind, table in PRICED_TABLES.items()} | {"switch_models": "switch"}


class InUse(InvalidSite):
    """Something that is to be deleted is still used. Each problem names its users."""


def follow_renames(edits: Sequence[Edit], table: Table, updates: Iterable[tuple[Entry, Record]]) -> None:
    """Call it before the updates are applied, so that only stored references follow."""
    if table.name == "positions":
        rename_rows(edits, _new_rows(edits[0], updates))
        return
    renamed = [
        (entry.record, update["name"])
        for entry, update in updates
        if "name" in table.by_name and _is_name(update.get("name")) and update["name"] != entry.record["name"]
    ]
    if not renamed:
        return
    if table.name == "rows":
        rename_rows(edits, {table.key_of(row): [(None, name)] for row, name in renamed})
        return
    names = {record["name"]: name for record, name in renamed}
    for edit, user_table, field, entry in _uses(edits, table):
        value = entry.record[field.name]
        if not names.keys().isdisjoint(_names(field, value)):
            new = renamed_in(value, names)
            entry.record, entry.relinked = _renaming(entry.record, field.name, new), True
            if user_table.name in SCENARIO_SECTIONS:
                head = edit.head.record
                edit.head.record = head | {user_table.name: head[user_table.name] | {field.name: new}}
    for entry in edits[0].entries["racks"] if table.name == "server_profiles" else ():
        # An approved rack may outlive its profile, so it holds the name as text.
        if name := names.get(entry.record.get("server_profile")):
            entry.record = entry.record | {"server_profile": name}
    if kind := PRICED_AS.get(table.name):
        _rename_in_price_list(edits[0], kind, names)


def _rename_in_price_list(site: Edit, kind: str, names: dict[str, str]) -> None:
    """It holds names as text. An item that it already has under the new name is left to stand."""
    listed = [entry for entry in site.entries["item_prices"] if entry.stored and entry.stored["item_kind"] == kind]
    staying = {entry.record["name"] for entry in listed} - names.keys()
    for entry in listed:
        if (name := names.get(entry.record["name"])) and name not in staying:
            entry.record = entry.record | {"name": name}


def renamed_in(value: Any, names: dict[str, str]) -> Any:
    """A name, or a list of names, with the new ones in place of the old."""
    return [names.get(name, name) for name in value] if isinstance(value, list) else names.get(value, value)


def _renaming(record: Record, field: str, value: Any) -> Record:
    """A guess stays a guess under another name."""
    renamed = record | {field: value}
    if why := assumed_of(record).get(field):
        assume(renamed, field, why)
    return renamed


def _new_rows(site: Edit, updates: Iterable[tuple[Entry, Record]]) -> RowNames:
    """A row is renamed whole if all its spans take one name that no other row keeps."""
    names: RowNames = {}
    for entry, update in updates:
        span = entry.record
        if _is_name(update.get("row")) and update["row"] != span["row"] and update.get("hall") in (None, span["hall"]):
            names.setdefault((span["hall"], span["row"]), []).append((numbers_of(span), update["row"]))
    rows = SpanIndex(entry.record for entry in site.entries["positions"]).rows if names else {}
    left = {row for row, spans in rows.items() if len(spans) == len(names.get(row, ()))}
    for hall, row in left:
        name, *others = {name for _, name in names[hall, row]}
        if not others and ((hall, name) in left or (hall, name) not in rows):
            names[hall, row] = [(None, name)]
    return names


def rename_rows(edits: Sequence[Edit], names: RowNames) -> None:
    """Other tables hold a row's name as text, since a row needs no record of its own."""
    edits[0].renamed_rows |= names
    for edit in edits if names else ():
        for table, entries in edit.tables():
            field = "name" if table.name == "rows" else "row"
            for entry in entries if field in table.by_name else ():
                for numbers, name in names.get((entry.record.get("hall"), entry.record.get(field)), ()):
                    extent = None if numbers is None else extent_of(entry.record)
                    if numbers is None or (extent and all(end in numbers for end in extent)):
                        entry.record = entry.record | {field: name}


def names_in_use(edits: Sequence[Edit], table: Table) -> set[str]:
    return {name for _, _, field, entry in _uses(edits, table) for name in _names(field, entry.record[field.name])}


def refuse_deleting_used(edits: Sequence[Edit]) -> None:
    """`edits` is a site followed by its scenarios."""
    problems = [
        problem
        for edit in edits
        for name, deleted in edit.deleted.items()
        if deleted
        for problem in _still_used(edits if edit is edits[0] else [edit], edit.schema[name], deleted)
    ]
    problems += _positions_still_used(edits)
    if problems:
        raise InUse(problems)


def _still_used(edits: Sequence[Edit], table: Table, deleted: list[Entry]) -> Iterator[InputProblem]:
    users: dict[str, list[str]] = {entry.record.get("name"): [] for entry in deleted}
    for edit, user_table, field, entry in _uses(edits, table):
        for name in _names(field, entry.record[field.name]):
            if name in users and entry.stored and name in _names(field, entry.stored.get(field.name)):
                users[name].append(_describe(edit, user_table, entry.stored))
    for entry in deleted:
        if found := users[entry.record.get("name")]:
            yield _in_use(table, entry, found)


def _positions_still_used(edits: Sequence[Edit]) -> Iterator[InputProblem]:
    """Only for spans that were deleted by name: an import may lay other spans over the same positions."""
    deleted = {id(entry.record): entry for entry in edits[0].deleted["positions"] if entry.source is not None}
    spans = SpanIndex(entry.record for entry in deleted.values())
    users: dict[int, list[str]] = {}
    for edit in edits if deleted else ():
        for name in [name for name in ("racks", "reservations", "pins") if name in edit.schema]:
            for record in (entry.record for entry in edit.entries[name]):
                extent = extent_of(record)
                for span in spans.touching(record["hall"], record["row"], extent) if extent else ():
                    users.setdefault(id(span), []).append(_describe(edit, edit.schema[name], record))
    return (_in_use(edits[0].schema["positions"], deleted[span], found) for span, found in users.items())


def _in_use(table: Table, entry: Entry, users: list[str]) -> InputProblem:
    more = f" and {len(users) - USERS_NAMED:,} more" if len(users) > USERS_NAMED else ""
    return InputProblem(
        table=table.name,
        record=table.title_of(entry.record),
        index=entry.source,
        message=f"It is used by {', '.join(users[:USERS_NAMED])}{more}.",
        remedy="Change or delete those first.",
    )


def _describe(edit: Edit, table: Table, record: Record) -> str:
    if edit.head_table.name != "scenario":
        return f"{table.label} '{table.title_of(record)}'"
    scenario = f"scenario '{edit.head_table.value(edit.head.stored or {}, 'name')}'"
    if table.name in SCENARIO_SECTIONS:
        return f"the {table.label} of {scenario}"
    return scenario if table is edit.head_table else f"{table.label} '{table.title_of(record)}' of {scenario}"


def _uses(edits: Sequence[Edit], target: Table) -> Iterator[tuple[Edit, Table, Field, Entry]]:
    for edit in edits:
        for table, entries in (*edit.tables(), *_sections(edit)):
            for field in table.references:
                for entry in entries if field.reference == target.name else ():
                    if isinstance(entry.record, dict) and field.name in entry.record:
                        yield edit, table, field, entry


def _sections(edit: Edit) -> Iterator[tuple[Table, list[Entry]]]:
    """Copies of the sections in a scenario's head. What a section names by default counts as named."""
    for name, table in SCENARIO_SECTIONS.items() if edit.head_table.name == "scenario" else ():
        if isinstance(section := edit.head.record.get(name), dict):
            defaults = {field.name: field.default for field in table.references}
            stored = (edit.head.stored or {}).get(name)
            given = {field: value for field, value in section.items() if not is_blank(value)}
            yield table, [Entry(defaults | given, None if stored is None else defaults | stored)]


def _names(field: Field, value: Any) -> list[str]:
    values = value if field.kind is Kind.LIST and isinstance(value, list) else [value]
    return [name for name in values if isinstance(name, str)]


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and not is_blank(value)
