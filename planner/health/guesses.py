"""Figures and positions that are marked as assumed."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.schema import TABLES
from inventory.sitefile.sources import FLOOR, assumed_of
from optimizer.words import counted
from planner.health.finding import Finding


def assumed(site: Document) -> Iterator[Finding]:
    for table in (table for table in TABLES.values() if "assumed" in table.by_name):
        for record in site.get(table.name, ()):
            for name, why in assumed_of(record).items():
                title, why = table.title_of(record), why.rstrip(".")
                if name == FLOOR and table.name == "positions":
                    if not record.get("blocked"):
                        floor = counted(len(numbers_of(record)), "position")
                        yield Finding(table.name, title, None, f"The floor for {floor} is assumed: {why}.")
                elif field := table.by_name.get(name):
                    figure = f"{_plain(record.get(name))} {field.unit or ''}".strip()
                    yield Finding(table.name, title, name, f"{field.label} is assumed to be {figure}: {why}.")


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,.3f}".rstrip("0").rstrip(".") if isinstance(value, int | float) else str(value)
