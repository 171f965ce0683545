"""Store and load what a run was asked and what it found.

A plan run has the parts `input` (the planning document), `answer` (the plan) and those of `slices`.
A study has `answer` and `overview`; its input is its base's.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from inventory.sitefile.fields import Document
from planner.runs.models import Part, Run, State
from planner.runs.slices import QUALIFIER

FASTEST = 1


def packed(values: Mapping[str, Any], *, site_id: int, run: Run | None = None) -> list[Part]:
    """Unsaved parts. Pack before a transaction, as every transaction holds SQLite's write lock."""
    return [Part(site_id=site_id, run=run, name=name, data=compressed(value)) for name, value in values.items()]


def attach(pieces: list[Part], run: Run) -> None:
    """Saves parts that were packed before their run existed."""
    for piece in pieces:
        piece.run = run
    Part.objects.bulk_create(pieces)


def unpacked(part: Part) -> Any:
    return expanded(part.data)


def compressed(value: Any) -> bytes:
    return zlib.compress(json.dumps(value).encode(), FASTEST)


def expanded(data: bytes | memoryview) -> Any:
    return json.loads(zlib.decompress(data))


def load(run: Run, name: str) -> Any:
    return unpacked(Part.objects.get(run=run, name=name))


def with_qualified(runs: QuerySet[Run]) -> QuerySet[Any]:
    """Each with `qualified`: whether assumptions decide its plan."""
    return runs.annotate(qualified=Exists(Part.objects.filter(run=OuterRef("pk"), name=QUALIFIER)))


def document_of(run: Run) -> Document:
    return load(run.base or run, "input")


def finished_studies(run: Run) -> dict[str, Run]:
    """The latest finished study of each kind."""
    return {study.kind: study for study in run.studies.filter(state=State.DONE).order_by("pk")}


def plan_of(run: Run) -> Document:
    """The whole plan, with the answers of its studies attached."""
    return load(run, "answer") | {kind: load(study, "answer") for kind, study in finished_studies(run).items()}
