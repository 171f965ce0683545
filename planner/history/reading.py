"""Finds events, and unpacks only those of their changes that a page shows."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from inventory.sitefile.fields import Field, Record, Table
from inventory.sitefile.schema import ALL_TABLES, SCENARIO, SITE
from planner.history.models import Batch, Event

TABLES = {**ALL_TABLES, SITE.name: SITE, SCENARIO.name: SCENARIO}


@dataclass(frozen=True)
class Search:
    """`text` is a part of a record's title or, with a `table`, the whole of it."""

    text: str = ""
    table: str = ""

    def events(self, events: QuerySet[Event]) -> QuerySet[Event]:
        if not self.text:
            return events
        touching = Q(Exists(self.batches(Batch.objects.filter(event=OuterRef("pk")))))
        return events.filter(touching if self.table else touching | Q(summary__icontains=self.text))

    def batches(self, batches: QuerySet[Batch]) -> QuerySet[Batch]:
        if self.table:
            return batches.filter(table=self.table, titles__contains=f"\n{self.text.casefold()}\n")
        return batches.filter(titles__contains=self.text.casefold())

    def matches(self, title: str) -> bool:
        return self.text.casefold() == title.casefold() if self.table else self.text.casefold() in title.casefold()


@dataclass(frozen=True)
class Difference:
    label: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class ShownChange:
    table: Table | None
    scenario: str
    title: str
    before: Record | None
    after: Record | None

    @property
    def action(self) -> str:
        return "created" if self.before is None else "deleted" if self.after is None else "changed"

    @property
    def differences(self) -> list[Difference]:
        before, after, known = self.before or {}, self.after or {}, self.table.by_name if self.table else {}
        return [
            Difference(_label(name, known.get(name)), _text(before.get(name)), _text(after.get(name)))
            for name in before | after
        ]


class Changes:
    """An event's changes, as a sequence for a Paginator."""

    def __init__(self, event: Event, search: Search) -> None:
        self.search = search
        found = search.batches(event.batches.all())
        if search.text:
            titles = found.values_list("pk", "titles")
            self.sizes = {pk: sum(map(search.matches, text[1:-1].split("\n"))) for pk, text in titles}
        else:
            self.sizes = dict(found.values_list("pk", "size"))

    def __len__(self) -> int:
        return sum(self.sizes.values())

    def __getitem__(self, wanted: slice) -> list[ShownChange]:
        shown: list[ShownChange] = []
        first = 0
        for pk, size in self.sizes.items():
            if size and first < wanted.stop and first + size > wanted.start:
                shown += list(self._unpack(pk))[max(wanted.start - first, 0) : wanted.stop - first]
            first += size
        return shown

    def _unpack(self, pk: int) -> Iterator[ShownChange]:
        batch = Batch.objects.defer("titles").get(pk=pk)
        for title, before, after in batch.unpack():
            if self.search.matches(title):
                yield ShownChange(TABLES.get(batch.table), batch.scenario, title, before, after)


def _label(name: str, field: Field | None) -> str:
    """A field may be an x_ field, or one that a later version has dropped."""
    if field is None:
        return name if name.startswith("x_") else name.replace("_", " ").capitalize()
    return f"{field.label} ({field.unit})" if field.unit else field.label


def _text(value: Any) -> str | None:
    """Exactly what was stored, neither rounded nor converted."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)
