"""Lays spans of positions over stored ones. A position's identity is its number, however the spans are cut."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import Span, SpanIndex, span_of, with_span, without
from inventory.sitefile.values import is_blank
from inventory.store.edits import Edit, Entry

Overlay = Callable[[Record, Record], Record]


def merge_spans(edit: Edit, records: Sequence[Any], overlay: Overlay, *, keep_remainders: bool) -> None:
    """A new span reuses the database row of a stored span that it replaces. Other replaced spans are deleted."""
    entries = edit.entries["positions"]
    stored = SpanIndex(entry.record for entry in entries)
    free = {id(entry.record): entry for entry in entries}
    originals = {key: entry.record for key, entry in free.items()}
    extents = _sound_spans(records) if entries else {}
    holes: dict[int, list[Span]] = {}

    def place(span: Record, source: int | None, over: Sequence[Record]) -> None:
        entry = next((free.pop(id(old)) for old in over if id(old) in free), None)
        if entry is None:
            entries.append(entry := Entry(span))
        entry.record, entry.source = span, source

    for index, record in enumerate(records):
        if index not in extents:
            place(record, index, ())
            continue
        under = list(stored.touching(record["hall"], record["row"], extents[index]))
        for old in under:
            holes.setdefault(id(old), []).append(extents[index])
        for span, extent in _overlaid(record, extents[index], under, overlay):
            place(span, index, list(stored.touching(record["hall"], record["row"], extent)))
    for key, cuts in holes.items() if keep_remainders else ():
        for extent in without(span_of(originals[key]), sorted(cuts)):
            place(with_span(originals[key], *extent), None, [originals[key]])
    edit.delete("positions", {free[key] for key in holes if key in free})


def _overlaid(update: Record, extent: Span, under: list[Record], overlay: Overlay) -> list[tuple[Record, Span]]:
    """One span, unless the stored spans beneath it differ in fields that the update leaves as they are."""
    parts: list[tuple[Record, Span]] = []
    for (first, last), old in sorted(segments(extent, under), key=lambda segment: segment[0]):
        span = overlay(old, update)
        if first > extent[0]:
            span = {name: value for name, value in span.items() if name not in ("x_m", "y_m") or name not in update}
        if parts and _properties(span) == _properties(with_span(parts[-1][0] | {"first": extent[0]}, first, last)):
            parts[-1] = parts[-1][0], (parts[-1][1][0], last)
        else:
            parts.append((span, (first, last)))
    if len(parts) == 1:
        return [(parts[0][0] | {"last": update.get("last")}, extent)]
    return [(span | {"first": first, "last": last}, (first, last)) for span, (first, last) in parts]


def segments(extent: Span, under: list[Record]) -> Iterator[tuple[Span, Record]]:
    """The span cut at the ends of the stored spans, each part with what is stored there."""
    for old in under:
        first, last = span_of(old)
        part = max(first, extent[0]), min(last, extent[1])
        yield part, with_span(old, *part)
    for gap in without(extent, map(span_of, under)):
        yield gap, {}


def _properties(span: Record) -> Record:
    return {name: value for name, value in span.items() if name not in ("first", "last") and not is_blank(value)}


def _sound_spans(records: Sequence[Any]) -> dict[int, Span]:
    """The spans of the spans that are well formed and overlap no earlier one. Validation refuses the others."""
    places = sorted((place, index) for index, record in enumerate(records) if (place := _place(record)))
    extents, row, end = {}, None, -1
    for (*this_row, first, last), index in places:
        if this_row != row or first > end:
            extents[index], row, end = (first, last), this_row, last
    return extents


def _place(span: Any) -> tuple[str, str, int, int] | None:
    if not isinstance(span, dict) or not isinstance(span.get("hall"), str) or not isinstance(span.get("row"), str):
        return None
    first: Any = span.get("first")
    last = first if is_blank(span.get("last")) else span["last"]
    if not (_is_count(first) and _is_count(last)) or last < first:
        return None
    return span["hall"], span["row"], int(first), int(last)


def _is_count(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())
