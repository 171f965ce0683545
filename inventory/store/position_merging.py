"""Lays runs of positions over stored ones. A position's identity is its number, however the runs are cut."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import RunIndex, Span, span_of, with_span, without
from inventory.sitefile.values import is_blank
from inventory.store.edits import Edit, Entry

Overlay = Callable[[Record, Record], Record]


def merge_runs(edit: Edit, records: Sequence[Any], overlay: Overlay, *, keep_remainders: bool) -> None:
    """Each stored run that is touched gives its row in the database to a run that takes its place, or is deleted."""
    entries = edit.entries["positions"]
    stored = RunIndex(entry.record for entry in entries)
    free = {id(entry.record): entry for entry in entries}
    originals = {key: entry.record for key, entry in free.items()}
    spans = _sound_spans(records) if entries else {}
    holes: dict[int, list[Span]] = {}

    def place(run: Record, source: int | None, over: Sequence[Record]) -> None:
        entry = next((free.pop(id(old)) for old in over if id(old) in free), None)
        if entry is None:
            entries.append(entry := Entry(run))
        entry.record, entry.source = run, source

    for index, record in enumerate(records):
        if index not in spans:
            place(record, index, ())
            continue
        under = list(stored.touching(record["hall"], record["row"], spans[index]))
        for old in under:
            holes.setdefault(id(old), []).append(spans[index])
        for run, span in _overlaid(record, spans[index], under, overlay):
            place(run, index, list(stored.touching(record["hall"], record["row"], span)))
    for key, cuts in holes.items() if keep_remainders else ():
        for span in without(span_of(originals[key]), sorted(cuts)):
            place(with_span(originals[key], *span), None, [originals[key]])
    edit.delete("positions", {free[key] for key in holes if key in free})


def _overlaid(update: Record, span: Span, under: list[Record], overlay: Overlay) -> list[tuple[Record, Span]]:
    """One run, unless the stored runs beneath it differ in fields that the update leaves as they are."""
    parts: list[tuple[Record, Span]] = []
    for (first, last), old in sorted(segments(span, under), key=lambda segment: segment[0]):
        run = overlay(old, update)
        if first > span[0]:
            run = {name: value for name, value in run.items() if name not in ("x_m", "y_m") or name not in update}
        if parts and _properties(run) == _properties(with_span(parts[-1][0] | {"first": span[0]}, first, last)):
            parts[-1] = parts[-1][0], (parts[-1][1][0], last)
        else:
            parts.append((run, (first, last)))
    if len(parts) == 1:
        return [(parts[0][0] | {"last": update.get("last")}, span)]
    return [(run | {"first": first, "last": last}, (first, last)) for run, (first, last) in parts]


def segments(span: Span, under: list[Record]) -> Iterator[tuple[Span, Record]]:
    """The span cut at the ends of the stored runs, each part with what is stored there."""
    for old in under:
        first, last = span_of(old)
        part = max(first, span[0]), min(last, span[1])
        yield part, with_span(old, *part)
    for gap in without(span, map(span_of, under)):
        yield gap, {}


def _properties(run: Record) -> Record:
    return {name: value for name, value in run.items() if name not in ("first", "last") and not is_blank(value)}


def _sound_spans(records: Sequence[Any]) -> dict[int, Span]:
    """The spans of the runs that are well formed and overlap no earlier one. Validation refuses the others."""
    places = sorted((place, index) for index, record in enumerate(records) if (place := _place(record)))
    spans, row, end = {}, None, -1
    for (*this_row, first, last), index in places:
        if this_row != row or first > end:
            spans[index], row, end = (first, last), this_row, last
    return spans


def _place(run: Any) -> tuple[str, str, int, int] | None:
    if not isinstance(run, dict) or not isinstance(run.get("hall"), str) or not isinstance(run.get("row"), str):
        return None
    first: Any = run.get("first")
    last = first if is_blank(run.get("last")) else run["last"]
    if not (_is_count(first) and _is_count(last)) or last < first:
        return None
    return run["hall"], run["row"], int(first), int(last)


def _is_count(value: Any) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())
