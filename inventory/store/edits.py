"""A site or a scenario while it is being changed: each record as it is stored, and as it is to be."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from inventory.sitefile.fields import BOOKKEEPING, Document, Record, Table

# For each hall and row: the new name of some of its position numbers, or with None of the whole row.
RowNames = dict[tuple[str, ...], list[tuple[range | None, str]]]


@dataclass(slots=True, eq=False)
class Entry:
    """`record` is replaced, never changed in place, and may be any junk until the edit has been validated."""

    record: Any
    stored: Record | None = None
    pk: int | None = None
    ordinal: int = 0
    # Its place in the caller's input, if it was named there.
    source: int | None = None
    # Two records can swap names, after which the same name stands for another row.
    relinked: bool = False

    @property
    def is_dirty(self) -> bool:
        return self.relinked or self.record != self.stored

    @property
    def is_changed(self) -> bool:
        """Whether a user would see a difference."""
        return self.record != self.stored and _shown(self.record) != _shown(self.stored)


@dataclass(frozen=True, slots=True)
class Change:
    """`before` is None for a record that is created, and `after` for one that is deleted."""

    table: Table
    before: Record | None
    after: Record | None

    @property
    def action(self) -> str:
        return "created" if self.before is None else "deleted" if self.after is None else "changed"

    @property
    def title(self) -> str:
        return self.table.title_of(self.after or self.before or {}) or self.table.label

    def as_dict(self) -> dict[str, Any]:
        before, after = self.before or {}, self.after or {}
        fields = {
            name: {"before": before.get(name), "after": after.get(name)}
            for name in before | after
            if before.get(name) != after.get(name)
        }
        return {"table": self.table.name, "record": self.title, "action": self.action, "fields": fields}


@dataclass(eq=False)
class Edit:
    """`head` holds the fields of the site or scenario itself, which `head_table` describes."""

    head_table: Table
    schema: Mapping[str, Table]
    head: Entry = field(default_factory=lambda: Entry({}))
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    deleted: dict[str, list[Entry]] = field(default_factory=dict)
    # A row needs no record, so no entry may show that it was renamed.
    renamed_rows: RowNames = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in self.schema:
            self.entries.setdefault(name, [])
            self.deleted.setdefault(name, [])

    def tables(self) -> Iterator[tuple[Table, list[Entry]]]:
        """The head as a table of one entry, and then each table."""
        yield self.head_table, [self.head]
        for name, table in self.schema.items():
            yield table, self.entries[name]

    def document(self) -> Document:
        tables = {name: [entry.record for entry in entries] for name, entries in self.entries.items() if entries}
        # Input that gives something other than a list for a table stays in the head, for validation to find.
        return self.head.record | {
            name: tables[name] for name in self.schema if name in tables.keys() - self.head.record
        }

    def accept(self, validated: Document) -> None:
        """Takes over the validated form of `document()`, with the records that validation added."""
        self.head.record = {name: value for name, value in validated.items() if name not in self.schema}
        for name, entries in self.entries.items():
            records = validated.get(name, [])
            for entry, record in zip(entries, records, strict=False):
                entry.record = record
            entries += map(Entry, records[len(entries) :])

    def delete(self, table: str, doomed: set[Entry]) -> None:
        self.deleted[table] += [entry for entry in self.entries[table] if entry in doomed]
        self.entries[table] = [entry for entry in self.entries[table] if entry not in doomed]

    def stored_records(self, table: str) -> list[Record]:
        """The table as it was before the edit."""
        entries = sorted([*self.entries[table], *self.deleted[table]], key=lambda entry: entry.ordinal)
        return [entry.stored for entry in entries if entry.stored]

    def changes_table(self, table: str) -> bool:
        return bool(self.deleted[table]) or self.is_reordered(table) or any(e.is_dirty for e in self.entries[table])

    def is_reordered(self, table: str) -> bool:
        """Whether numbering new records on from the stored ones would lose the table's order."""
        places = [(entry.stored is None, entry.ordinal) for entry in self.entries[table]]
        return places != sorted(places)

    @property
    def is_dirty(self) -> bool:
        return (
            any(self.deleted.values())
            or any(entry.is_dirty for _, entries in self.tables() for entry in entries)
            or any(map(self.is_reordered, self.schema))
        )

    def changes(self) -> Iterator[Change]:
        for table, entries in self.tables():
            yield from (Change(table, _shown(e.stored), _shown(e.record)) for e in entries if e.is_changed)
            yield from (Change(table, _shown(e.stored), None) for e in self.deleted.get(table.name, ()))

    def counts(self) -> dict[str, dict[str, int]]:
        """`unchanged` records are in the input as they are stored; `kept` ones are not in it."""
        counts = {}
        for name, entries in self.entries.items():
            tally = dict.fromkeys(("created", "changed", "unchanged", "deleted", "kept"), 0)
            tally["deleted"] = len(self.deleted[name])
            for entry in entries:
                tally[_fate(entry)] += 1
            if any(tally.values()):
                counts[name] = tally
        return counts


def _shown(record: Record | None) -> Record | None:
    if record is None or BOOKKEEPING.isdisjoint(record):
        return record
    return {name: value for name, value in record.items() if name not in BOOKKEEPING}


def _fate(entry: Entry) -> str:
    if entry.stored is None:
        return "created"
    if entry.is_changed:
        return "changed"
    return "kept" if entry.source is None else "unchanged"
