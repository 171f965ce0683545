"""Counts the positions that a change touched. They are stored in spans, which an edit may cut apart or join."""

from collections import Counter
from collections.abc import Iterable

from inventory.sitefile.fields import Record
from inventory.sitefile.positions import SpanIndex, numbers_of, span_of
from inventory.store.edits import Change


def tally(changes: Iterable[Change]) -> Counter[str]:
    """How many positions were created, changed and deleted."""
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
    for span in new:
        for earlier in index.touching(span["hall"], span["row"], span_of(span)):
            shared = min(span_of(span)[1], span_of(earlier)[1]) - max(span["first"], earlier["first"]) + 1
            kept += shared
            counts["changed"] += shared * _differ(earlier, span)
    counts["created"] += sum(len(numbers_of(span)) for span in new) - kept
    counts["deleted"] += sum(len(numbers_of(span)) for span in old) - kept
    return +counts


def _differ(one: Record, other: Record) -> bool:
    # The coordinates are those of a span's first position.
    ignored = {"first", "last"} | ({"x_m", "y_m"} if one["first"] != other["first"] else set())
    return any(one.get(name) != other.get(name) for name in (one.keys() | other.keys()) - ignored)
