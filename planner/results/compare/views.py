"""Up to four runs side by side. `?run=` names each, and `?base=` the one that the others are measured against."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Document
from planner.accounts.access import visible
from planner.planning.premises.statement import qualifier_of
from planner.results import floor_plan
from planner.results.compare import floors
from planner.results.compare.figures import figure_rows
from planner.results.compare.inputs import DIFFERENCES_SHOWN, differences_of
from planner.runs import parts
from planner.runs.models import Kind, Run, State

MOST_RUNS = 4
RUNS_OFFERED = 50


def compare(request: HttpRequest) -> HttpResponse:
    finished = visible(request.user, Run.objects.filter(kind=Kind.PLAN, state=State.DONE)).select_related("site")
    finished = parts.with_qualified(finished)
    runs, problem = _chosen(finished, request.GET.getlist("run"))
    overview_of = {run: parts.load(run, "overview") for run in runs}
    runs = _base_first(overview_of, request.GET.get("base"))
    others = finished.exclude(pk__in=[run.pk for run in runs])
    # The first run's site comes first, since its runs are the likely ones.
    near = list(others.filter(site=runs[0].site_id)[:RUNS_OFFERED]) if runs else []
    far = others.exclude(pk__in=[run.pk for run in near])[: RUNS_OFFERED - len(near)]
    context: dict[str, Any] = {"runs": runs, "offered": [*runs, *near, *far], "problem": problem}
    if len(runs) > 1:
        overviews = [overview_of[run] for run in runs]
        context |= _floor_difference(request, runs, overviews)
        if request.headers.get("HX-Target") == "floor-difference":
            return render(request, "results/compare/floor.html", context)
        differences = differences_of(runs, overviews)
        context |= {"plans": overviews, "figures": figure_rows(overviews)}
        context["qualified"] = any(map(qualifier_of, overviews))
        context |= {"differences": differences[:DIFFERENCES_SHOWN], "cut_short": len(differences) > DIFFERENCES_SHOWN}
    return render(request, "results/compare/page.html", context)


def _chosen(finished: QuerySet[Run], asked: list[str]) -> tuple[list[Run], str]:
    """The runs in the order given, and what was wrong with the rest."""
    asked = list(dict.fromkeys(asked))
    ids = [int(text) for text in asked[:MOST_RUNS] if text.isdecimal() and len(text) < 19]
    found = finished.in_bulk(ids)
    runs = [found[pk] for pk in dict.fromkeys(ids) if pk in found]
    if len(asked) > MOST_RUNS:
        return runs, f"Up to {MOST_RUNS} runs can be compared, so the first {MOST_RUNS} are shown."
    return runs, "A run was left out: it has been deleted, or has not finished." if len(runs) < len(asked) else ""


def _base_first(overviews: dict[Run, Document], asked: str | None) -> list[Run]:
    """Unless one is asked for, the base is the run with the fewest what-ifs, and of those the earliest."""

    def rank(run: Run) -> tuple[bool, bool, int, int]:
        return str(run.pk) != asked, not run.has_plan, len(overviews[run]["scenario"].get("overrides", ())), run.pk

    base = min(overviews, key=rank, default=None)
    return sorted(overviews, key=lambda run: run != base)


def _floor_difference(request: HttpRequest, runs: list[Run], overviews: list[Document]) -> dict[str, Any]:
    """Of the run that `?floor=` names against the first, in the hall of `?hall=` or else the one that differs most."""
    index = next((i for i, run in enumerate(runs) if i and str(run.pk) == request.GET.get("floor")), 1)
    first, other = runs[0], runs[index]
    found = floors.changes(parts.load(first, "answer"), parts.load(other, "answer"))
    counts = floors.by_hall(found)
    names = [hall["hall"] for hall in overviews[index]["halls"]]
    differing = {name: counts[name].total() - counts[name]["same"] if name in counts else 0 for name in names}
    context = {"other": other, "differing": differing, "elsewhere": sorted(counts.keys() - differing)}
    if not names:
        return context
    hall = request.GET["hall"] if request.GET.get("hall") in names else max(names, key=differing.__getitem__)
    builds = [build["name"] for build in overviews[index]["scenario"]["builds"]]
    marks = floors.marks(found, hall, str(first).lower(), str(other).lower())
    drawn = floor_plan.draw(parts.load(other, f"hall/{names.index(hall)}"), builds, marks)
    return context | {"hall": hall, "floor": drawn, "total": sum(differing.values())}
