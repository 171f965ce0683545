"""Writes history. Call it in the transaction of the change itself, so that neither is ever stored alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from inventory.models import Site
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import printable
from inventory.sitefile.schema import POSITIONS, SCENARIO, SITE
from inventory.store.edits import Change
from inventory.store.mapping import batches
from planner.history import actor, positions
from planner.history.models import Batch, Event

BATCH_SIZE = 500
GROUPS_NAMED = 4
FIELDS_NAMED = 3

# Changes by the name of their scenario. Those to the inventory are under "".
Changes = Mapping[str, Sequence[Change]]


def record(
    kind: str,
    summary: str,
    *,
    site: Site | None = None,
    link: str = "",
    before: Record | None = None,
    after: Record | None = None,
) -> Event:
    """`before` and `after` must be JSON-safe, and hold no secret."""
    who = actor.current()
    event = Event.objects.create(
        site=site,
        site_name=site.name if site else "",
        user=who.user,
        username=who.user.username if who.user else "",
        via=who.via,
        kind=kind,
        summary=printable(summary),
        link=link,
    )
    if before or after:
        batch = Batch(event=event)
        batch.pack([("", *_differences(before, after))])
        batch.save()
    return event


def record_changes(kind: str, site: Site, changes: Changes, lead: str = "") -> Event:
    """`lead` opens the summary, such as "Imported racks.csv"."""
    sentence = summarise(changes)
    event = record(kind, f"{lead}: {sentence}" if lead else sentence[0].upper() + sentence[1:], site=site)
    Batch.objects.bulk_create(_batches(event, changes), batch_size=100)
    return event


def summarise(changes: Changes) -> str:
    parts = [_of_scenario(name, own) if name else _of_inventory(own) for name, own in changes.items() if own]
    return "; ".join(parts) or "changed the order of records"


def _of_inventory(changes: Sequence[Change]) -> str:
    if len(changes) == 1:
        [change] = changes
        return f"{change.action} {_noun(change)}{_fields_of(change)}"
    tally = Counter((change.action, change.table.name) for change in changes if change.table is not POSITIONS)
    of_positions = positions.tally(change for change in changes if change.table is POSITIONS)
    tally.update({(action, POSITIONS.name): count for action, count in of_positions.items()})
    tables = {change.table.name: change for change in changes}
    groups = tally.most_common(GROUPS_NAMED)
    phrases = []
    for action in ("created", "changed", "deleted"):
        if nouns := [_counted(count, tables[table]) for (done, table), count in groups if done == action]:
            phrases.append(f"{action} {', '.join(nouns)}")
    rest = tally.total() - sum(count for _, count in groups)
    return ("; ".join(phrases) or "regrouped positions") + (f" and {rest:,} more" if rest else "")


def _of_scenario(name: str, changes: Sequence[Change]) -> str:
    head = changes[0]
    if head.table is not SCENARIO:
        return f"changed scenario '{name}'"
    return f"{head.action} scenario '{name}'" + (_fields_of(head) if len(changes) == 1 else "")


def _noun(change: Change) -> str:
    return f"{change.table.label} '{change.title}'" if change.table is not SITE else "the site"


def _counted(count: int, example: Change) -> str:
    table = example.table
    if table is SITE:
        return "the site"
    if count == 1:
        return "1 position" if table is POSITIONS else f"1 {table.label}"
    return f"{count:,} {table.name.replace('_', ' ')}"


def _fields_of(change: Change) -> str:
    if change.action != "changed":
        return ""
    known = change.table.by_name
    labels = [known[name].label.lower() if name in known else name for name in change.as_dict()["fields"]]
    return f" ({', '.join(labels[:FIELDS_NAMED])}{', …' if len(labels) > FIELDS_NAMED else ''})"


def _batches(event: Event, changes: Changes) -> Iterator[Batch]:
    for scenario, own in changes.items():
        for table, of_table in groupby(own, lambda change: change.table.name):
            for some in batches(list(of_table), BATCH_SIZE):
                rows = [(_title(each, scenario), *_differences(each.before, each.after)) for each in some]
                titles = "".join(f"\n{title}" for title, _, _ in rows).casefold() + "\n"
                batch = Batch(event=event, table=table, scenario=scenario, titles=titles)
                batch.pack(rows)
                yield batch


def _title(change: Change, scenario: str) -> str:
    return scenario if change.table is SCENARIO else change.title


def _differences(before: Record | None, after: Record | None) -> tuple[Any, Any]:
    """The whole of a record that is created or deleted, and of any other the fields that differ."""
    if before is None or after is None:
        return before, after
    return (
        {name: value for name, value in before.items() if after.get(name) != value},
        {name: value for name, value in after.items() if before.get(name) != value},
    )
