"""Turns a table's records into database rows and back.

Rows are written with plain `executemany`: building model instances makes a large import several times slower.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

from inventory.sitefile.fields import NUMERIC_KINDS, Field, Kind, Record, Table
from inventory.store.edits import Entry

# For each table, the primary key of each name.
Ids = Mapping[str, Mapping[str, int]]
T = TypeVar("T")

TEXT_KINDS = frozenset({Kind.NAME, Kind.TEXT, Kind.CHOICE, Kind.DATE})
BATCH = 900  # below the oldest SQLite's limit on the variables of one statement


class TableMapping:
    """Plain fields are columns, a name is a foreign key, and a list of names has a link model of its own."""

    def __init__(self, table: Table, model: type[Model], columns: Mapping[str, str] | None = None) -> None:
        """`columns` gives the fields whose column has another name, or none if that is empty."""
        self.table, self.model = table, model
        names = {field.name: field.name for field in table.fields} | dict(columns or {})
        self.lists = [field for field in table.references if field.kind is Kind.LIST]
        self.fields = {names[field.name]: field for field in table.fields if names[field.name]}
        for field in self.lists:
            del self.fields[field.name]
        self._known = frozenset(names)

    def load(self, rows: QuerySet[Any]) -> list[Entry]:
        """Entries in the order of `rows`, in one query and one more for each list of names."""
        lookups = [f"{column}__name" if field.reference else column for column, field in self.fields.items()]
        names = [field.name for field in self.fields.values()]
        floats = [field.name for field in self.fields.values() if field.kind in NUMERIC_KINDS - {Kind.COUNT}]
        ordinal = "ordinal" if hasattr(self.model, "ordinal") else "id"
        lists = {field.name: self._load_list(field, rows) for field in self.lists}
        entries = []
        for pk, place, extra, *values in rows.values_list("pk", ordinal, "extra", *lookups):
            record = {name: value for name, value in zip(names, values, strict=True) if value not in (None, "")}
            for name in floats:
                if name in record and record[name].is_integer():
                    record[name] = int(record[name])
            record.update({name: items[pk] for name, items in lists.items() if pk in items}, **(extra or {}))
            entries.append(Entry(record, record, pk, place))
        return entries

    def _load_list(self, field: Field, rows: QuerySet[Any]) -> dict[int, list[str]]:
        links = self._link_model(field).objects.filter(owner__in=rows.values("pk")).order_by("ordinal")
        items: dict[int, list[str]] = {}
        for owner, name in links.values_list("owner", "target__name"):
            items.setdefault(owner, []).append(name)
        return items

    def _link_model(self, field: Field) -> Any:
        return getattr(self.model, field.name).through

    def attributes(self, record: Record) -> dict[str, Any]:
        """A record without names of others, as attributes of a model instance."""
        values = {
            column: record.get(field.name, "" if field.kind in TEXT_KINDS else None)
            for column, field in self.fields.items()
        }
        return values | {"extra": self._extra(record)}

    def _extra(self, record: Record) -> Record | None:
        if self._known.issuperset(record):
            return None
        return {name: value for name, value in record.items() if name not in self._known}

    def insert(self, owner: Model, entries: Sequence[Entry], ids: Ids) -> None:
        """Gives each entry its primary key. Ordinals must be unique within the owner."""
        owner_column = f"{owner._meta.model_name}_id"
        rows = ([*row, owner.pk] for row in self._rows(entries, ids))
        _insert(self.model, [*self._columns(), owner_column], rows)
        # A table's primary keys only rise, and the owner is locked, so its newest rows are these.
        newest = self.model._default_manager.filter(**{owner_column: owner.pk}).order_by("-pk")[: len(entries)]
        pks = dict(newest.values_list("ordinal", "pk"))
        for entry in entries:
            entry.pk = pks[entry.ordinal]
        self.link(entries, ids)

    def update(self, entries: Sequence[Entry], ids: Ids) -> None:
        rows = ([*row, entry.pk] for row, entry in zip(self._rows(entries, ids), entries, strict=True))
        _update(self.model, self._columns(), rows)
        self.unlink(entries)
        self.link(entries, ids)

    def set_aside(self, entries: Sequence[Entry]) -> None:
        """Frees the entries' unique values for others to take, since SQLite cannot defer a unique constraint."""
        columns = [column for column in ("name", "row", "external_id") if column in self.fields]
        # No valid text starts with this character.
        _update(self.model, columns, ([*[f"\x01{entry.pk}"] * len(columns), entry.pk] for entry in entries))

    def delete(self, entries: Sequence[Entry]) -> None:
        for batch in batches(entries):
            self.model._default_manager.filter(pk__in=[entry.pk for entry in batch]).delete()

    def link(self, entries: Sequence[Entry], ids: Ids) -> None:
        for field in self.lists:
            rows = (
                [entry.pk, ids[field.reference][name], ordinal]
                for entry in entries
                for ordinal, name in enumerate(entry.record.get(field.name, ()))
            )
            _insert(self._link_model(field), ["owner_id", "target_id", "ordinal"], rows)

    def unlink(self, entries: Sequence[Entry]) -> None:
        for field in self.lists:
            for batch in batches(entries):
                self._link_model(field).objects.filter(owner__in=[entry.pk for entry in batch]).delete()

    def _columns(self) -> list[str]:
        return [*(f"{name}_id" if field.reference else name for name, field in self.fields.items()), "extra", "ordinal"]

    def _rows(self, entries: Sequence[Entry], ids: Ids) -> Iterator[list[Any]]:
        fields = list(self.fields.values())
        blanks = [(field.name, "" if field.kind in TEXT_KINDS and not field.reference else None) for field in fields]
        converters = [
            (index, ids[field.reference].__getitem__ if field.reference else json.dumps)
            for index, field in enumerate(fields)
            if field.reference or field.kind in (Kind.LIST, Kind.CURVE)
        ]
        for entry in entries:
            row = [entry.record.get(name, blank) for name, blank in blanks]
            for index, convert in converters:
                if row[index] is not None:
                    row[index] = convert(row[index])
            extra = self._extra(entry.record)
            yield [*row, extra and json.dumps(extra), entry.ordinal]


def batches(items: Sequence[T], size: int = BATCH) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _insert(model: type[Model], columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    quote = connection.ops.quote_name
    names, slots = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    _execute(f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({slots})", list(rows))


def _update(model: type[Model], columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    """Each row ends with its primary key."""
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(column)} = %s" for column in columns)
    _execute(f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE id = %s", list(rows))


def _execute(statement: str, rows: list[list[Any]]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)
