"""Finds a table's records in the database: by words, by what they refer to, and by title."""

import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

from django.db import connection
from django.db.models import CharField, F, Q, QuerySet, Value
from django.db.models.functions import Cast, Coalesce, Concat, Lower

from inventory.models import MODELS, Site
from inventory.sitefile.fields import Field, Kind, Table
from inventory.sitefile.schema import TABLES
from inventory.store.edits import Entry
from inventory.store.mapping import TEXT_KINDS, batches
from inventory.store.sites import MAPPINGS

Rows = QuerySet[Any]
MOST_WORDS = 10


def rows_of(site: Site, table: Table) -> Rows:
    return getattr(site, table.name).order_by("ordinal")


def counts(site: Site) -> dict[str, int]:
    """The records of each table, in one query. The ORM takes longer to write it than the database to answer."""
    tables = (connection.ops.quote_name(MODELS[name]._meta.db_table) for name in TABLES)
    columns = ", ".join(f"(SELECT COUNT(*) FROM {table} WHERE site_id = %s)" for table in tables)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {columns}", [site.pk] * len(TABLES))
        return dict(zip(TABLES, cursor.fetchone(), strict=True))


def entries_of(site: Site, table: Table, pks: list[int]) -> list[Entry]:
    """In the order of `pks`, without those that the site does not have."""
    load, rows = MAPPINGS[table.name].load, rows_of(site, table)
    found = {entry.pk: entry for batch in batches(pks) for entry in load(rows.filter(pk__in=batch))}
    return [found[pk] for pk in pks if pk in found]


def filters_in(table: Table, query: Mapping[str, Any]) -> dict[str, str]:
    """The parts of a query that narrow the table to one hall, row, rack and so on."""
    fields = (field for field in table.fields if field.reference or field.name == "row")
    return {field.name: query[field.name] for field in fields if query.get(field.name)}


def matching(site: Site, table: Table, query: Mapping[str, Any]) -> Rows:
    """Each word of `q` must be in some name or text of the record."""
    rows = rows_of(site, table)
    for name, value in filters_in(table, query).items():
        rows = rows.filter(_holds(table, table.by_name[name], "exact", value))
    if query.get("assumed") and "assumed" in table.by_name:
        rows = with_guesses(rows)
    searched = [field for field in table.fields if field.kind in TEXT_KINDS or field.reference]
    for word in query.get("q", "").split()[:MOST_WORDS]:
        rows = rows.filter(reduce(operator.or_, (_holds(table, field, "icontains", word) for field in searched)))
    return rows


def with_guesses(rows: Rows) -> Rows:
    return rows.filter(assumed__0__isnull=False)


def _holds(table: Table, field: Field, lookup: str, text: str) -> Q:
    text = storable(text)
    if field.kind is Kind.LIST:
        # A join would give a record once for each name in its list.
        links = getattr(MODELS[table.name], field.name).through.objects
        return Q(pk__in=links.filter(Q((f"target__name__{lookup}", text))).values("owner"))
    found = Q((f"{_column(field)}__{lookup}", text))
    by_default = field.kind is Kind.CHOICE and field.default and text.casefold() in field.default
    return found | Q((field.name, "")) if by_default else found


def storable(text: str) -> str:
    """PostgreSQL refuses a NUL even in a query."""
    return text.replace("\0", "")


def is_sortable(field: Field) -> bool:
    return field.kind not in (Kind.LIST, Kind.CURVE)


def ordered(rows: Rows, table: Table, sort: str) -> Rows:
    """`sort` is a field's name, after a minus for descending. Unknown figures come last either way."""
    field = table.by_name.get(sort.removeprefix("-"))
    if field is None or not is_sortable(field):
        return rows
    key: Any = F(_column(field))
    if field.kind in TEXT_KINDS:
        key = Lower(key)
    elif field.default is not None:
        key = Coalesce(key, Value(field.default), output_field=rows.model._meta.get_field(field.name))
    return rows.order_by((key.desc if sort.startswith("-") else key.asc)(nulls_last=True), "ordinal")


def titled(site: Site, table: Table, title: str) -> Rows:
    """The record that `Table.title_of` calls so."""
    parts: list[Any] = []
    for name in table.key:
        parts += [Value(" / "), Cast(_column(table.by_name[name]), CharField())]
    return rows_of(site, table).alias(title=Concat(Value(""), *parts[1:])).filter(title=storable(title))


def users_of(site: Site, table: Table, name: str) -> list[tuple[Table, Field, int]]:
    """How many records of each table name this one, and in which field."""
    fields = [(user, field) for user in TABLES.values() for field in user.references if field.reference == table.name]
    counts = [(user, field, matching(site, user, {field.name: name}).count()) for user, field in fields]
    return [each for each in counts if each[2]]


def _column(field: Field) -> str:
    return f"{field.name}__name" if field.reference else field.name
