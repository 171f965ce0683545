"""Runs of positions: finding the one that holds a position, and cutting one apart."""

import bisect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from inventory.sitefile.fields import Record

Span = tuple[int, int]


def span_of(run: Mapping[str, Any]) -> Span:
    first: int = run["first"]
    return first, run.get("last", first)


def numbers_of(run: Mapping[str, Any]) -> range:
    first, last = span_of(run)
    return range(first, last + 1)


def limits_weight(tables: Mapping[str, Any]) -> bool:
    return any("max_kg" in record for table in ("rows", "positions") for record in tables.get(table, ()))


def with_span(run: Record, first: int, last: int) -> Record:
    """A part of a run. Only the part that starts the run keeps its coordinates; the others follow on from it."""
    dropped = () if first == run["first"] else ("x_m", "y_m")
    return {name: value for name, value in run.items() if name not in dropped} | {"first": first, "last": last}


def without(span: Span, holes: Iterable[Span]) -> Iterator[Span]:
    """What remains of a span. The holes must be in order."""
    first, last = span
    for start, end in holes:
        if first < start and first <= last:
            yield first, min(start - 1, last)
        first = max(first, end + 1)
    if first <= last:
        yield first, last


class RunIndex:
    """Finds runs by bisection, so that no work grows with the length of a run."""

    def __init__(self, runs: Iterable[Record]) -> None:
        self.rows: dict[tuple[str, str], list[Record]] = {}
        for run in runs:
            self.rows.setdefault((run["hall"], run["row"]), []).append(run)
        for row in self.rows.values():
            row.sort(key=_first)

    def find(self, hall: str, row: str, number: int) -> Record | None:
        return next(self.touching(hall, row, (number, number)), None)

    def touching(self, hall: str, row: str, span: Span) -> Iterator[Record]:
        """The runs that hold any position of a span, in order."""
        runs = self.rows.get((hall, row), [])
        start = max(0, bisect.bisect_right(runs, span[0], key=_first) - 1)
        for index in range(start, bisect.bisect_right(runs, span[1], key=_first)):
            if span_of(runs[index])[1] >= span[0]:
                yield runs[index]


def _first(run: Record) -> int:
    return run["first"]
