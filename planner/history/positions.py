"""Counts the positions that a change touched. They are stored in runs, which an edit may cut apart or join."""

from collections import Counter
from collections.abc import Iterable

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import SpanIndex, numbers_of, span_of
from inventory.store.edits import Change


def tally(changes: Iterable[Change]) -> Counter[str]:
    """By action."""
    counts: Counter[str] = Counter()
    old, new = [], []
    for change in changes:
        before, after = change.before, change.after
        if before and after and (before["hall"], before["row"]) != (after["hall"], after["row"]):
            were, are = len(numbers_of(before)), len(numbers_of(after))
            counts += Counter(changed=min(were, are), created=max(0, are - were), deleted=max(0, were - are))
        else:
            old += [before] if before else []
            new += [after] if after else []
    index, kept = SpanIndex(old), 0
    for run in new:
        for earlier in index.touching(run["hall"], run["row"], span_of(run)):
            shared = min(span_of(run)[1], span_of(earlier)[1]) - max(run["first"], earlier["first"]) + 1
            kept += shared
            counts["changed"] += shared * _differ(earlier, run)
    counts["created"] += sum(len(numbers_of(run)) for run in new) - kept
    counts["deleted"] += sum(len(numbers_of(run)) for run in old) - kept
    return +counts


def _differ(one: Record, other: Record) -> bool:
    # The coordinates are those of a run's first position.
    ignored = {"first", "last"} | ({"x_m", "y_m"} if one["first"] != other["first"] else set())
    return any(one.get(name) != other.get(name) for name in (one.keys() | other.keys()) - ignored)
