"""A site as it is today, worked out once for each revision of its inventory and kept in the same slices as a plan."""

from collections import Counter
from importlib import metadata
from typing import Any

from django.db import transaction

from inventory.models import Site
from inventory.sitefile.fields import Document
from inventory.sitefile.guesses import guesses, tally
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.schema import TABLES
from planner.runs.models import Part
from planner.runs.parts import packed, unpacked
from planner.runs.slices import slices
from planner.sites import importing
from planner.sites.health.checks import examine

VERSION = metadata.version("hallplan")
PROBLEMS_KEPT = 50


def load(site: Site, name: str) -> Any:
    """A slice of the survey, or None if it has none of that name."""
    prefix = f"{VERSION}/{site.revision}/"
    # A survey made here stays with this object. If the site has changed since, the database will not keep it.
    parts: dict[str, Part] = vars(site).get("_survey", {})
    if prefix + "overview" not in parts:
        # In one query, as another viewer may store or replace the survey between two.
        stored = Part.objects.filter(site=site, run=None, name__in=[prefix + name, prefix + "overview"])
        parts = {part.name: part for part in stored}
    if not parts:
        parts = vars(site)["_survey"] = {part.name: part for part in _make(site, prefix)}
    return unpacked(parts[prefix + name]) if prefix + name in parts else None


def _make(site: Site, prefix: str) -> list[Part]:
    pieces = survey(importing.export(site))
    parts = packed({prefix + key: piece for key, piece in pieces.items()}, site_id=site.pk)
    with transaction.atomic():
        if Site.objects.filter(pk=site.pk, revision=site.revision).exists():
            Part.objects.filter(site=site, run=None).exclude(name__startswith=prefix).only("pk").delete()
            # Two people may open a changed site at once.
            Part.objects.bulk_create(parts, ignore_conflicts=True)
    return parts


def survey(site: Document) -> dict[str, Any]:
    from optimizer.jobs import Unplannable, survey_site

    site = {key: value for key, value in site.items() if key != "scenario"}
    try:
        document = resolve(site)
        pieces = pieces_of(document, survey_site(document))
    except (InvalidSite, Unplannable) as error:
        # The floor can be drawn without loads, and the page says what is missing.
        pieces = pieces_of(site, without_loads(site))
        pieces["overview"]["unknown"] = str(error).splitlines()[:PROBLEMS_KEPT]
        pieces |= examine(site, None, [])
    else:
        pieces |= examine(site, document, pieces["limits"])
    guessed = guesses(pieces["input"])
    pieces["overview"]["assumed"] = tally(pieces["input"], guessed) | {"figures": len(guessed)}
    pieces["overview"]["counts"] = {table: len(site[table]) for table in TABLES if site.get(table)}
    return pieces


def pieces_of(document: Document, today: Document) -> dict[str, Any]:
    return slices(document, today) | {"input": document, "answer": today}


def without_loads(site: Document) -> Document:
    positions: Counter[str] = Counter()
    for span in site.get("positions", ()):
        positions[span["hall"]] += len(numbers_of(span))
    racks = Counter(rack["hall"] for rack in site.get("racks", ()))
    names = [hall["name"] for hall in site.get("halls", ())]
    halls = [{"hall": name, "positions": positions[name], "existing_racks": racks[name]} for name in names]
    return {"halls": halls, "limits": [], "summary": {"positions": positions.total()}}
