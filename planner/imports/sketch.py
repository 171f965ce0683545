"""The floor that an import would leave, as rows of cells that a preview can keep and draw."""

from collections import defaultdict
from collections.abc import Iterator

from inventory.lists.names import natural
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex, numbers_of

MOST_CELLS = 2_500
WIDEST_GAP = 3  # drawn cell by cell
KINDS = {
    "rack": "Rack",
    "cabinet": "Free cabinet",
    "free": "Free floor",
    "blocked": "Blocked",
    "gap": "Not known to be floor",
}


def sketch(document: Document) -> Record | None:
    racks = {(rack["hall"], rack["row"], rack["number"]): rack["name"] for rack in document.get("racks", ())}
    rows = SpanIndex(document.get("positions", ())).rows
    halls, room, drawn = defaultdict(list), MOST_CELLS, 0
    for hall, row in sorted(rows, key=lambda place: (natural(place[0]), natural(place[1]))):
        room -= sum(len(numbers_of(span)) for span in rows[hall, row])
        if room < 0:
            break
        halls[hall].append({"name": row, "cells": list(_cells(rows[hall, row], racks))})
        drawn += 1
    kinds = {cell[0] for drawing in halls.values() for row in drawing for cell in row["cells"]}
    picture = {
        "halls": [{"name": name, "rows": drawing} for name, drawing in halls.items()],
        "legend": [(kind, label) for kind, label in KINDS.items() if kind in kinds],
        "rows_not_drawn": len(rows) - drawn,
    }
    return picture if halls else None


def _cells(spans: list[Record], racks: dict[tuple[str, str, int], str]) -> Iterator[tuple[str, int | str, str]]:
    """Each cell's kind, its number and what stands there."""
    following = spans[0]["first"]
    for span in spans:
        gap = range(following, span["first"])
        yield from (("gap", number, KINDS["gap"]) for number in (gap if len(gap) <= WIDEST_GAP else ["…"]))
        kind = "blocked" if span.get("blocked") else "cabinet" if "cabinet" in span else "free"
        for number in numbers_of(span):
            name = racks.get((span["hall"], span["row"], number))
            yield ("rack", number, name) if name else (kind, number, span.get("cabinet") or KINDS[kind])
        following = numbers_of(span).stop
