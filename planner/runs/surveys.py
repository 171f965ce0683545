"""A site as it is today, kept in the same slices as a plan until its inventory changes or one of its dates comes."""

from collections import Counter
from importlib import metadata
from typing import Any

from django.db import transaction
from django.db.models import F, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from inventory.models import Site
from inventory.sitefile.fields import Document
from inventory.sitefile.guesses import guesses, tally
from inventory.sitefile.positions import numbers_of, stands_on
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
LARGE = 4_000  # positions, from which reading a site takes long enough to notice
DATED = (("racks", "start_on"), ("racks", "retire_on"), ("positions", "ready_on"), ("capacity_changes", "date"))


def today() -> str:
    return timezone.localdate().isoformat()


def _prefix(site: Site) -> str:
    return f"{VERSION}/{site.revision}/"


def is_slow_in_coming(site: Site) -> bool:
    """Whether the site is large, and has changed since it was last surveyed."""
    until = Part.objects.filter(site=site, run=None, name=_prefix(site) + "until").first()
    if until and unpacked(until) > today():
        return False
    return (site.positions.aggregate(count=Sum(Coalesce("last", "first") - F("first") + 1))["count"] or 0) > LARGE


def load(site: Site, name: str) -> Any:
    """A slice of the survey, or None if it has none of that name."""
    prefix = _prefix(site)
    until = prefix + "until"
    # A survey made here stays with this object. If the site has changed since, the database will not keep it.
    parts: dict[str, Part] = vars(site).get("_survey", {})
    if until not in parts:
        # In one query, as another viewer may store or replace the survey between two.
        stored = Part.objects.filter(site=site, run=None, name__in=[prefix + name, until])
        parts = {part.name: part for part in stored}
    if until not in parts or unpacked(parts[until]) <= today():
        parts = vars(site)["_survey"] = {part.name: part for part in _make(site, prefix, outdated=bool(parts))}
    return unpacked(parts[prefix + name]) if prefix + name in parts else None


def _make(site: Site, prefix: str, *, outdated: bool) -> list[Part]:
    pieces = survey(importing.export(site))
    parts = packed({prefix + key: piece for key, piece in pieces.items()}, site_id=site.pk)
    with transaction.atomic():
        if Site.objects.filter(pk=site.pk, revision=site.revision).exists():
            stored = Part.objects.filter(site=site, run=None)
            (stored if outdated else stored.exclude(name__startswith=prefix)).only("pk").delete()
            # Two people may open a changed site at once.
            Part.objects.bulk_create(parts, ignore_conflicts=True)
    return parts


def survey(site: Document) -> dict[str, Any]:
    """`until` is the first day on which it no longer holds."""
    from optimizer.jobs import Unplannable, survey_site

    site = {key: value for key, value in site.items() if key != "scenario"}
    day = today()
    dates = {record[field] for table, field in DATED for record in site.get(table, ()) if field in record}
    if dates:
        site["scenario"] = {"on": day}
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
    return pieces | {"until": min((each for each in dates if each > day), default="never")}


def pieces_of(document: Document, answer: Document) -> dict[str, Any]:
    return slices(document, answer) | {"input": document, "answer": answer}


def without_loads(site: Document) -> Document:
    positions: Counter[str] = Counter()
    for span in site.get("positions", ()):
        positions[span["hall"]] += len(numbers_of(span))
    racks = Counter(rack["hall"] for rack in site.get("racks", ()) if stands_on(rack, today()))
    names = [hall["name"] for hall in site.get("halls", ())]
    halls = [{"hall": name, "positions": positions[name], "existing_racks": racks[name]} for name in names]
    return {"halls": halls, "limits": [], "summary": {"positions": positions.total()}}
