"""A run while it works, and its result."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from planner.accounts.access import visible
from planner.exports.csv_tables import tables_of
from planner.planning.premises.statement import plain_assumptions
from planner.results.answers import first_screen
from planner.results.compare.staleness import changes_since
from planner.results.roadmap import over_time, slider
from planner.results.scenario_facts import scenario_facts
from planner.results.sections import PAGE_SIZE, hall_context, limits_context
from planner.results.studies import study_cards
from planner.results.subjects import Subject
from planner.runs import parts, service
from planner.runs.lookups import run_for
from planner.runs.models import Kind, Run, State


def run_list(request: HttpRequest) -> HttpResponse:
    runs = visible(request.user, parts.with_qualified(Run.objects.filter(kind=Kind.PLAN).select_related("site")))
    return render(
        request, "results/runs/list.html", {"page": Paginator(runs, PAGE_SIZE).get_page(request.GET.get("page"))}
    )


def run_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk)
    if run.kind != Kind.PLAN:
        return redirect(run)
    if run.state != State.DONE:
        return render(request, "results/runs/live.html", {"run": run})
    context = result_context(run)
    subject = Subject.of_run(run, request.GET.get("period", ""))
    context |= hall_context(request, subject, context["plan"]) | {"slider": slider(request, subject, context["plan"])}
    if request.headers.get("HX-Target") == "hall":
        return render(request, "results/parts/hall.html", context)
    context |= {"studies": study_cards(run), "answers": first_screen(context["plan"]), "headlined": True}
    context |= over_time(run, context["plan"])
    stops = context["plan"].get("next_server", ())
    context["throttling_helps"] = any("(throttle_on_failure)" in stop["sentence"] for stop in stops)
    return render(request, "results/runs/result.html", context)


def result_context(run: Run) -> dict[str, Any]:
    """What templates/results/runs/finished.html needs, for any page that extends it."""
    plan = parts.load(run, "overview")
    tables = tables_of(plan | parts.finished_studies(run))
    return {"run": run, "plan": plan, "tables": tables, "changes_since": partial(changes_since, run, plan)}


def progress(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk)
    if not run.is_active:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "results/runs/progress.html", {"run": run})


def run_limits(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    return render(
        request, "results/runs/limits.html", result_context(run) | limits_context(request, parts.load(run, "limits"))
    )


def assumptions(request: HttpRequest, pk: int) -> HttpResponse:
    context = result_context(run_for(request, pk, kind=Kind.PLAN, state=State.DONE))
    return render(request, "results/runs/assumptions.html", context | premises(context["plan"]) | {"headlined": True})


def premises(plan: dict[str, Any]) -> dict[str, Any]:
    return {"assumptions": plain_assumptions(plan), "scenario_facts": list(scenario_facts(plan["scenario"]))}


@require_POST
def stop(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk)
    # It may have ended just before the click, and then its page says so.
    with suppress(service.WrongState):
        service.stop(request.user, run)
    return redirect(run)


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk)
    with suppress(service.WrongState):
        service.cancel(request.user, run)
    return redirect(run)


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk)
    try:
        service.delete(request.user, run)
    except service.WrongState as error:
        messages.error(request, str(error))
        return redirect(run)
    messages.success(request, f"Run {pk} is deleted.")
    return redirect("site", run.site_id)
