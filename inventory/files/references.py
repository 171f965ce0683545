"""Loose ways of naming other records, settled by the names that the files define."""

import re

from inventory.files.cells import DASHES, NOT_GIVEN
from inventory.sitefile.fields import Field, Kind, Record
from inventory.sitefile.schema import ALL_TABLES

NOBODY = (NOT_GIVEN | DASHES) - {"na"}  # NA is a usual name
SEPARATORS = re.compile(r"\s*[,;\n]\s*|\s+(?:[+&/]|and)\s+")


def settle_references(tables: dict[str, list[Record]]) -> None:
    """`a, b` is two feeds and a dash is no parent, unless something has that very name."""
    for name, records in tables.items():
        for field in ALL_TABLES[name].references:
            if not field.always_required and field.reference in tables:
                _settle(records, field, {record.get("name") for record in tables[field.reference]})


def _settle(records: list[Record], field: Field, known: set[str | None]) -> None:
    for record in records:
        value = record.get(field.name)
        if value is None:
            continue
        if field.kind is Kind.LIST:
            record[field.name] = [name for item in value for name in _names_in(item, known)]
        elif not _names_in(value, known):
            record[field.name] = None


def _names_in(text: str, known: set[str | None]) -> list[str]:
    if text in known:
        return [text]
    if text.casefold() in NOBODY:
        return []
    parts = SEPARATORS.split(text[:2_000])
    return parts if known.issuperset(parts) else [text]
