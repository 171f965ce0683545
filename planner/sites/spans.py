"""Changes some positions of a row, cutting its runs apart and joining those that become alike."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import numbers_of, span_of, with_span
from inventory.store.edits import Edit, Entry

# Gives a run as it is to be. None clears a field.
Change = Callable[[Record], Record]


def change_positions(inventory: Edit, hall: str, places: Mapping[str, Collection[int]], change: Change) -> None:
    """A row's new runs go where its first one was, since that order lays the rows out on the floor."""
    stored = [entry for entry in inventory.entries["positions"] if entry.record["hall"] == hall]
    for row, numbers in places.items():
        old = {entry.record["first"]: entry for entry in stored if entry.record["row"] == row}
        runs, doomed = changed_row((entry.record for entry in old.values()), numbers, change), set(old.values())
        new = [old.get(run["first"]) or Entry(run, source=0) for run in runs]
        for entry, run in zip(new, runs, strict=True):
            if entry.record != run:
                entry.record, entry.source = run, 0
        entries = inventory.entries["positions"]
        start = next(index for index, entry in enumerate(entries) if entry in doomed)
        entries[start:] = [*new, *(entry for entry in entries[start:] if entry not in doomed)]
        inventory.deleted["positions"] += doomed.difference(new)


def changed_row(runs: Iterable[Record], numbers: Collection[int], change: Change) -> list[Record]:
    """The row's runs in order. Runs away from the change stay as they are cut."""
    result: list[Record] = []
    last_touched = False
    for run in sorted(runs, key=span_of):
        for part, touched in _parts(run, numbers, change):
            if result and (touched or last_touched) and _continues(result[-1], part):
                result[-1] = result[-1] | {"last": span_of(part)[1]}
            else:
                result.append(part)
            last_touched = touched
    return result


def _parts(run: Record, numbers: Collection[int], change: Change) -> Iterator[tuple[Record, bool]]:
    changed = {name: value for name, value in change(run).items() if value is not None}
    if changed == run or not any(number in numbers for number in numbers_of(run)):
        yield run, False
        return
    for touched, group in itertools.groupby(numbers_of(run), numbers.__contains__):
        part = list(group)
        yield with_span(changed if touched else run, part[0], part[-1]), touched


def _continues(run: Record, following: Record) -> bool:
    """A run with coordinates of its own never does, as they would be lost."""
    first, last = span_of(following)
    return first == span_of(run)[1] + 1 and with_span(run, first, last) == following | {"last": last}
