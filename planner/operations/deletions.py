"""Notices when another request deletes what this one is working on.

It can then fail at any query and in any way, so the error's type tells nothing. What tells a race from a bug is
whether a row that the request had read is gone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db.models import Model
from django.db.models.signals import post_init, post_save

from inventory.models import Site
from planner.imports.models import Upload
from planner.runs.models import Run
from planner.sites.scenarios.models import Scenario

# The site comes first, since deleting it deletes the others.
NOUNS: dict[type[Model], str] = {Site: "site", Scenario: "scenario", Run: "run", Upload: "upload"}
REFERENCES = {"site_id": Site, "scenario_id": Scenario}

# For each row, whether it was there before the request. One that it made itself is gone after any rollback.
_seen: ContextVar[dict[tuple[type[Model], int], bool] | None] = ContextVar("seen", default=None)


@contextmanager
def noting_rows() -> Iterator[None]:
    previous = _seen.set({})
    try:
        yield
    finally:
        _seen.reset(previous)


def deleted_meanwhile() -> str | None:
    """The noun for what is gone, within `noting_rows`."""
    seen = _seen.get() or {}
    for model, noun in NOUNS.items():
        ids = [pk for (kind, pk), was_there in seen.items() if kind is model and was_there]
        if model._default_manager.filter(pk__in=ids).count() < len(ids):
            return noun
    return None


def _note_read(sender: type[Model], instance: Model, **_: Any) -> None:
    if (seen := _seen.get()) is not None:
        for name, model in (REFERENCES | {"id": sender}).items():
            # Not getattr, which would fetch a deferred field.
            if pk := vars(instance).get(name):
                seen.setdefault((model, pk), True)


def _note_made(sender: type[Model], instance: Model, created: bool, **_: Any) -> None:
    if created and (seen := _seen.get()) is not None:
        seen[sender, instance.pk] = False


for _model in NOUNS:
    post_init.connect(_note_read, _model)
    post_save.connect(_note_made, _model)
