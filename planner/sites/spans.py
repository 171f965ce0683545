"""Changes some positions of a row, cutting its spans apart and joining those that become alike."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import numbers_of, span_of, with_span
from inventory.store.edits import Edit, Entry

# Gives a span as it is to be. None clears a field.
SpanChange = Callable[[Record], Record]


def change_positions(inventory: Edit, hall: str, places: Mapping[str, Collection[int]], change: SpanChange) -> None:
    """A row's new spans go where its first one was, since that order lays the rows out on the floor."""
    stored = [entry for entry in inventory.entries["positions"] if entry.record["hall"] == hall]
    for row, numbers in places.items():
        old = {entry.record["first"]: entry for entry in stored if entry.record["row"] == row}
        spans, doomed = changed_row((entry.record for entry in old.values()), numbers, change), set(old.values())
        new = [old.get(span["first"]) or Entry(span, source=0) for span in spans]
        for entry, span in zip(new, spans, strict=True):
            if entry.record != span:
                entry.record, entry.source = span, 0
        entries = inventory.entries["positions"]
        start = next(index for index, entry in enumerate(entries) if entry in doomed)
        entries[start:] = [*new, *(entry for entry in entries[start:] if entry not in doomed)]
        inventory.deleted["positions"] += doomed.difference(new)


def changed_row(spans: Iterable[Record], numbers: Collection[int], change: SpanChange) -> list[Record]:
    """The row's spans in order. Spans away from the change stay as they are cut."""
    result: list[Record] = []
    last_touched = False
    for span in sorted(spans, key=span_of):
        for part, touched in _parts(span, numbers, change):
            if result and (touched or last_touched) and _continues(result[-1], part):
                result[-1] = result[-1] | {"last": span_of(part)[1]}
            else:
                result.append(part)
            last_touched = touched
    return result


def _parts(span: Record, numbers: Collection[int], change: SpanChange) -> Iterator[tuple[Record, bool]]:
    changed = {name: value for name, value in change(span).items() if value is not None}
    if changed == span or not any(number in numbers for number in numbers_of(span)):
        yield span, False
        return
    for touched, group in itertools.groupby(numbers_of(span), numbers.__contains__):
        part = list(group)
        yield with_span(changed if touched else span, part[0], part[-1]), touched


def _continues(span: Record, following: Record) -> bool:
    """Whether the two can be joined. One with coordinates of its own cannot, as they would be lost."""
    first, last = span_of(following)
    return first == span_of(span)[1] + 1 and with_span(span, first, last) == following | {"last": last}
