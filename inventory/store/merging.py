"""Lays unvalidated input over what is stored. Validation then judges the result as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from inventory.netbox import marks
from inventory.sitefile.catalogue import CATALOGUE
from inventory.sitefile.fields import Document, Key, Record, Table
from inventory.sitefile.values import is_blank
from inventory.store.edits import Edit, Entry
from inventory.store.position_merging import merge_spans
from inventory.store.references import follow_renames, names_in_use
from inventory.store.reimporting import Reimport


@dataclass(frozen=True)
class Policy:
    """What becomes of stored things that the input lacks."""

    # Fields that a record does not mention. A null or blank value clears its field either way.
    keep_fields: bool
    # Records that a table of the input does not hold.
    delete_records: bool = False
    # The records of tables that the input does not hold.
    delete_tables: bool = False

    def overlay(self, stored: Record, update: Record) -> Record:
        return stored | update if self.keep_fields else update


def is_whole_site(raw: Document) -> bool:
    return not is_blank(raw.get("halls")) and not is_blank(raw.get("positions"))


def merge(edit: Edit, raw: Document, policy: Policy, dependants: Sequence[Edit] = ()) -> None:
    """`dependants` are the edits whose records may name this one's: a site's scenarios."""
    settings = raw.get(marks.IMPORT)
    raw = {name: value for name, value in raw.items() if name != marks.IMPORT}
    # Only the NetBox reader makes an Import. A file with a field of that name is untrusted, and merges as usual.
    if isinstance(settings, marks.Import):
        reimport = Reimport(edit, settings, _match, deletes_missing=policy.delete_records)
        _lay_over(edit, reimport.with_edits(raw), policy, dependants)
        reimport.withdraw(dependants)
    else:
        _lay_over(edit, raw, policy, dependants)


def _lay_over(edit: Edit, raw: Document, policy: Policy, dependants: Sequence[Edit]) -> None:
    given = {name: raw[name] for name in edit.schema if isinstance(raw.get(name), list | tuple)}
    head = {name: value for name, value in raw.items() if name not in edit.schema or _is_junk(value)}
    edit.head.record = policy.overlay(edit.head.record, head)
    for name, table in edit.schema.items():
        delete = policy.delete_records if name in given else policy.delete_tables and name not in head
        if name == "positions":
            merge_spans(edit, given.get(name, ()), policy.overlay, keep_remainders=not delete)
        elif name in given:
            _merge_table([edit, *dependants], table, given[name], policy)
        if delete:
            _keep_only_given(edit, name)


def keep_hardware_in_use(site: Edit, scenarios: Sequence[Edit]) -> None:
    """A file may name catalogue hardware without defining it, so the site's copy is not something that it lacks."""
    for name, built_in in CATALOGUE.items():
        used = names_in_use([site, *scenarios], site.schema[name]) & built_in.keys()
        site.entries[name] += [entry for entry in site.deleted[name] if entry.record["name"] in used]
        site.deleted[name] = [entry for entry in site.deleted[name] if entry.record["name"] not in used]


def update_entries(edits: Sequence[Edit], table: Table, updates: list[tuple[Entry, Record]], policy: Policy) -> None:
    follow_renames(edits, table, updates)
    for entry, update in updates:
        entry.record = policy.overlay(entry.record, update)


def _merge_table(edits: Sequence[Edit], table: Table, records: Sequence[Any], policy: Policy) -> None:
    entries = edits[0].entries[table.name]
    matches = _match(table, entries, records) if entries else {}
    for index, entry in matches.items():
        entry.source = index
    update_entries(edits, table, [(entry, records[index]) for index, entry in matches.items()], policy)
    entries += [Entry(record, source=index) for index, record in enumerate(records) if index not in matches]


def _match(table: Table, entries: list[Entry], records: Sequence[Any]) -> dict[int, Entry]:
    """By external_id first, so that a renamed record is not taken for the one that had its new name."""
    matches: dict[int, Entry] = {}
    for fields in (("external_id",), table.key):
        taken = set(matches.values())
        free = {key: entry for entry in entries if entry not in taken and (key := _key(entry.record, fields))}
        for index, record in enumerate(records):
            if index not in matches and (key := _key(record, fields)) and key in free:
                matches[index] = free.pop(key)
    return matches


def _key(record: Any, fields: tuple[str, ...]) -> Key | None:
    if not isinstance(record, dict):
        return None
    key = tuple([record.get(name) for name in fields])
    return key if all(isinstance(part, str | int | float) for part in key) else None


def _keep_only_given(edit: Edit, table: str) -> None:
    """The table becomes the input's, in the input's order."""
    edit.delete(table, {entry for entry in edit.entries[table] if entry.source is None})
    edit.entries[table].sort(key=lambda entry: entry.source or 0)


def _is_junk(table: Any) -> bool:
    return not is_blank(table) and not isinstance(table, list | tuple)
