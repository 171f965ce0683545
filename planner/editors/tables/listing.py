"""One page of a table, as columns and cells, and the menu of a site's tables."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.core.paginator import Paginator

from inventory.models import Site
from inventory.sitefile.fields import NUMERIC_KINDS, Field, Kind, Record, Table
from inventory.sitefile.provenance import FLOOR
from inventory.sitefile.schema import TABLES
from planner.editors.tables import queries
from planner.editors.tables.guesses import guesses_in
from planner.ui.links import list_url, record_url, title_of
from planner.ui.tags import spelled

PAGE_SIZE = 50
UNLISTED = ("sources", "external_id", "cap_curve", "assumed")
# Tables that no group names join the last one.
GROUPS = {
    "Space": ("halls", "positions", "rows", "obstacles", "reservations"),
    "Services": ("power_nodes", "cooling_zones", "pods"),
    "Dates and money": ("capacity_changes", "item_prices"),
    "On the floor": ("racks", "devices", "reserved_units"),
    "Hardware": ("server_profiles", "rack_types", "rack_pdus", "device_types"),
}


class Cell(NamedTuple):
    style: str
    # Pairs of text and address. The address may be empty.
    parts: list[tuple[str, str]]
    # Pairs of a mark, such as "assumed", and its reason.
    marks: Sequence[tuple[str, str]] = ()


def menu(site: Site) -> list[tuple[str, list[Record]]]:
    grouped = {name for names in GROUPS.values() for name in names}
    groups = [(title, list(names)) for title, names in GROUPS.items()]
    groups[-1][1].extend(name for name in TABLES if name not in grouped)
    counts = queries.counts(site)
    return [(title, [_menu_item(site, TABLES[name], counts[name]) for name in names]) for title, names in groups]


def _menu_item(site: Site, table: Table, count: int) -> Record:
    return {"name": table.name, "title": title_of(table), "url": list_url(site.pk, table.name), "count": count}


def listing(site: Site, table: Table, query: Mapping[str, Any]) -> dict[str, Any]:
    sort = query.get("sort", "")
    rows = queries.ordered(queries.matching(site, table, query), table, sort)
    page = Paginator(rows.values_list("pk", flat=True), PAGE_SIZE).get_page(query.get("page"))
    entries = queries.entries_of(site, table, list(page))
    fields = _fields_worth_a_column(table, [entry.record for entry in entries], sort.removeprefix("-"))
    return {
        "page": page,
        "columns": [_column(field, sort) for field in fields],
        "rows": [
            {
                "pk": entry.pk,
                "title": table.title_of(entry.record),
                "cells": _cells(site, table, fields, entry.record),
            }
            for entry in entries
        ],
        "has_guesses": "assumed" in table.by_name and queries.with_guesses(queries.rows_of(site, table)).exists(),
        "filters": [(name, table.by_name[name].label, to) for name, to in queries.filters_in(table, query).items()],
    }


def _fields_worth_a_column(table: Table, records: list[Record], sorted_by: str) -> list[Field]:
    """Leaves out the fields that no record on the page has."""
    given = {sorted_by, *table.key}.union(*records)
    fields = [field for field in table.fields if field.name in given and field.name not in UNLISTED]
    return sorted(fields, key=lambda field: field.name != "name")


def _column(field: Field, sort: str) -> Record:
    return {
        "label": field.label,
        "numeric": field.kind in NUMERIC_KINDS,
        "order": {field.name: "ascending", f"-{field.name}": "descending"}.get(sort),
        "sort": queries.is_sortable(field) and (f"-{field.name}" if sort == field.name else field.name),
    }


def _cells(site: Site, table: Table, fields: list[Field], record: Record) -> list[Cell]:
    marks = {name: [("assumed", why)] for name, why in guesses_in(table, record).items()}
    for _, why in marks.pop(FLOOR, ()):
        marks.setdefault("row", []).append(("assumed to exist", why))
    return [_cell(site, field, record)._replace(marks=marks.get(field.name, ())) for field in fields]


def _cell(site: Site, field: Field, record: Record) -> Cell:
    style = "num" if field.kind in NUMERIC_KINDS else "prose" if field.kind is Kind.TEXT else ""
    value = record.get(field.name)
    if value is None:
        # A number's default is not shown, since a rack's figure may come from its devices instead.
        shown = field.kind in (Kind.BOOL, Kind.CHOICE) and field.default is not None
        return Cell(f"{style} muted", [(spelled(field.default, field) if shown else "–", "")])
    if field.reference:
        names = value if field.kind is Kind.LIST else [value]
        return Cell("names", [(name, record_url(site.pk, field.reference, name)) for name in names])
    return Cell(style, [(spelled(value, field, site.currency or ""), "")])
