"""Figures and positions that are marked as assumed."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document
from inventory.sitefile.guesses import Topic, free_spans, guesses
from inventory.sitefile.schema import TABLES
from optimizer.site.words import counted
from planner.sites.health.finding import Finding


def assumed(site: Document) -> Iterator[Finding]:
    found = guesses(site)
    floor = [guess.record for guess in found if guess.topic is Topic.FLOOR and guess.table == "positions"]
    free = {id(span): count for span, count in free_spans(site, floor)}
    for guess in found:
        table, why = TABLES[guess.table], guess.why.rstrip(".")
        title = table.title_of(guess.record)
        if guess.topic is not Topic.FLOOR:
            figure = f"{_plain(guess.value)} {table.by_name[guess.field].unit or ''}".strip()
            yield Finding(table.name, title, guess.field, f"{guess.label} is assumed to be {figure}: {why}.")
        elif count := free.get(id(guess.record)):
            yield Finding(table.name, title, None, f"The floor for {counted(count, 'position')} is assumed: {why}.")


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,.3f}".rstrip("0").rstrip(".") if isinstance(value, int | float) else str(value)
