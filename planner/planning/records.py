"""Looks up a site document's records."""

from inventory.netbox.marks import EMPTY_RACK
from inventory.sitefile.fields import Document
from inventory.sitefile.positions import numbers_of
from planner.planning.naming import Record


def by_name(document: Record, table: str) -> dict[str, Document]:
    return {record["name"]: record for record in document.get(table, ())}


def spans_by_place(document: Record) -> dict[tuple[str, str, int], Document]:
    spans = document.get("positions", ())
    return {(span["hall"], span["row"], number): span for span in spans for number in numbers_of(span)}


def has_cabinet(span: Record) -> bool:
    return any(name in span for name in ("cabinet", "cabinet_u", "cabinet_max_kg", EMPTY_RACK))
