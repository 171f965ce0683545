"""Changes some positions of a row, cutting its runs apart and joining those that become alike."""

import itertools
from collections.abc import Collection, Iterable, Iterator

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import Span, numbers_of, span_of, with_span


def spans_of(numbers: Iterable[int]) -> Iterator[Span]:
    for _, group in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        together = [number for _, number in group]
        yield together[0], together[-1]


def changed_row(runs: Iterable[Record], numbers: Collection[int], changes: Record) -> list[Record]:
    """The row's runs in order. None in `changes` clears a field. Runs away from the change stay as they are cut."""
    result: list[Record] = []
    last_touched = False
    for run in sorted(runs, key=span_of):
        for part, touched in _parts(run, numbers, changes):
            if result and (touched or last_touched) and _continues(result[-1], part):
                result[-1] = result[-1] | {"last": span_of(part)[1]}
            else:
                result.append(part)
            last_touched = touched
    return result


def _parts(run: Record, numbers: Collection[int], changes: Record) -> Iterator[tuple[Record, bool]]:
    changed = {name: value for name, value in (run | changes).items() if value is not None}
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
