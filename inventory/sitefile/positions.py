"""Spans of positions: finding the one that holds a position, and cutting one apart."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from inventory.sitefile.fields import Record

Span = tuple[int, int]


def span_of(span: Mapping[str, Any]) -> Span:
    first: int = span["first"]
    return first, span.get("last", first)


def numbers_of(span: Mapping[str, Any]) -> range:
    first, last = span_of(span)
    return range(first, last + 1)


def spans_of(numbers: Iterable[int]) -> Iterator[Span]:
    """The unbroken stretches among some numbers, in order."""
    for _, group in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        together = [number for _, number in group]
        yield together[0], together[-1]


def extent_of(record: Record) -> Span | None:
    """The positions that a rack, a pin or a reservation names by number, if any."""
    if "number" in record:
        return record["number"], record["number"] + record.get("width_positions", 1) - 1
    return span_of(record) if "first" in record else None


def holds_positions(reservation: Record) -> bool:
    """Without numbers, it holds its whole row or hall, unless it is for power or weight."""
    return "first" in reservation or (
        "hall" in reservation and reservation.keys().isdisjoint(("power_kw", "weight_kg"))
    )


def share_positions(one: Record, other: Record) -> bool:
    """For two reservations that hold positions."""
    if one["hall"] != other["hall"] or ("row" in one and "row" in other and one["row"] != other["row"]):
        return False
    if "first" not in one or "first" not in other:
        return True
    return one["first"] <= span_of(other)[1] and other["first"] <= span_of(one)[1]


def limits_weight(tables: Mapping[str, Any]) -> bool:
    return any("max_kg" in record for table in ("rows", "positions") for record in tables.get(table, ()))


def with_span(span: Record, first: int, last: int) -> Record:
    """A part of a span. Only the part that starts the span keeps its coordinates; the others follow on from it."""
    dropped = () if first == span["first"] else ("x_m", "y_m")
    return {name: value for name, value in span.items() if name not in dropped} | {"first": first, "last": last}


def without(extent: Span, holes: Iterable[Span]) -> Iterator[Span]:
    """What remains of a span. The holes must be in order."""
    first, last = extent
    for start, end in holes:
        if first < start and first <= last:
            yield first, min(start - 1, last)
        first = max(first, end + 1)
    if first <= last:
        yield first, last


class SpanIndex:
    """Finds spans by bisection, so that no work grows with the length of a span."""

    def __init__(self, spans: Iterable[Record]) -> None:
        self.rows: dict[tuple[str, str], list[Record]] = {}
        for span in spans:
            self.rows.setdefault((span["hall"], span["row"]), []).append(span)
        for row in self.rows.values():
            row.sort(key=_first)

    def find(self, hall: str, row: str, number: int) -> Record | None:
        return next(self.touching(hall, row, (number, number)), None)

    def touching(self, hall: str, row: str, extent: Span) -> Iterator[Record]:
        """The spans that hold any position of a span, in order."""
        spans = self.rows.get((hall, row), [])
        start = max(0, bisect.bisect_right(spans, extent[0], key=_first) - 1)
        for index in range(start, bisect.bisect_right(spans, extent[1], key=_first)):
            if span_of(spans[index])[1] >= extent[0]:
                yield spans[index]


def _first(span: Record) -> int:
    return span["first"]


def stands_on(rack: Mapping[str, Any], day: str) -> bool:
    return bool(rack.get("start_on", "") <= day < rack.get("retire_on", "never"))


def numbers_under(rack: Mapping[str, Any]) -> range:
    return range(rack["number"], rack["number"] + rack.get("width_positions", 1))


def stand_together(rack: Record, other: Record) -> bool:
    """Whether there is a day on which both racks stand."""
    last_start = max(rack.get("start_on", ""), other.get("start_on", ""))
    return last_start < min(rack.get("retire_on", "never"), other.get("retire_on", "never"))
