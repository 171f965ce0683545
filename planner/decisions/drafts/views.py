"""The editor. Each edit answers with the whole of it, drawn again."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from optimizer.site.problem import Place
from planner.accounts.access import Role
from planner.decisions.drafts import display, service
from planner.decisions.drafts.base_plan import base_plan_of
from planner.decisions.drafts.edits import Impossible
from planner.decisions.drafts.forms import TRAVELS, EditForm, PlaceForm, RevisionForm, complaint
from planner.planning.questions import STATUSES_WITH_A_PLAN
from planner.results.rack_panel import READY
from planner.results.runs import result_context
from planner.results.sections import is_large
from planner.runs.lookups import run_for
from planner.runs.models import Kind, Run, State
from planner.ui.forms import TimeLimitForm

STEPS_SHOWN = 8


def editor(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, Role.PLANNER, kind=Kind.PLAN, state=State.DONE)
    context = _editor_context(run, PlaceForm(request.GET).place()) if run.has_plan else {}
    context = result_context(run) | context | {"editing": True}
    return render(request, "decisions/drafts/page.html", context | {"is_large": is_large(context["plan"])})


def position(request: HttpRequest, pk: int) -> HttpResponse:
    run = _planned_run(request, pk)
    if READY in request.GET:
        base_plan_of(run).recheck.prepare()
        return HttpResponse(status=204)
    draft = service.draft_of(run)
    panel = display.position_panel(service.edited_plan_of(run, draft), PlaceForm(request.GET).place())
    return render(request, "decisions/drafts/position.html", {"run": run, "draft": draft, "panel": panel})


@require_POST
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    run, form = _planned_run(request, pk), EditForm(request.POST)
    place, refused_at, outcome = form.place(), None, dict[str, Any]()
    try:
        place = _carry_out(request, run, form)
    except Impossible as error:
        outcome = {"impossible": str(error)}
    except service.Refused as error:
        fields = [(name, value) for name, value in request.POST.items() if name in form.fields]
        outcome = {"refused": {"sentence": str(error), "faults": error.faults, "fields": fields}}
        refused_at = form.edit().target or place
    return render(
        request, "decisions/drafts/editor.html", {"run": run} | _editor_context(run, place, refused_at) | outcome
    )


def _carry_out(request: HttpRequest, run: Run, form: EditForm) -> Place:
    """Returns the position to show next."""
    if not form.is_valid():
        raise Impossible(complaint(form))
    asked, change = form.cleaned_data, form.edit()
    if change.action in TRAVELS:
        service.travel(request.user, run, asked["revision"], TRAVELS[change.action])
    else:
        service.edit(request.user, run, asked["revision"], change, anyway=asked["anyway"])
    return change.target if change.action == "move" and change.target else change.place


def _editor_context(run: Run, place: Place, refused_at: Place | None = None) -> dict[str, Any]:
    draft = service.draft_of(run)
    edited = service.edited_plan_of(run, draft)
    halls, racks = edited.problem.halls, edited.base.recheck.plan.racks
    hall = place.hall if place.hall in halls else racks[0].place.hall if racks else next(iter(halls), None)
    return {
        "draft": draft,
        "halls": halls,
        "hall": hall,
        "floor": display.hall_floor(run, edited, hall, refused_at) if hall else None,
        "panel": display.position_panel(edited, place),
        "gpus": edited.gpus,
        "gain": edited.gpus - edited.base.gpus,
        "pins": len(edited.pins),
        "fabric_waits": edited.base.fabric_waits,
        "steps": [step["sentence"] for step in reversed(draft.history[-STEPS_SHOWN:])],
        "can_redo": draft.done < len(draft.steps),
        "time_limit": f"{max(run.time_limit, 1):g}",
    }


@require_POST
def save(request: HttpRequest, pk: int) -> HttpResponse:
    return _conclude(request, pk, lambda run, revision: service.save_version(request.user, run, revision))


@require_POST
def optimize(request: HttpRequest, pk: int) -> HttpResponse:
    def start(run: Run, revision: int) -> Run:
        if not (timing := TimeLimitForm(request.POST)).is_valid():
            raise Impossible(complaint(timing))
        return service.optimize_rest(request.user, run, revision, **timing.cleaned_data)

    return _conclude(request, pk, start)


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    return _conclude(request, pk, lambda run, revision: service.discard(request.user, run, revision))


def _conclude(request: HttpRequest, pk: int, act: Callable[[Run, int], Run | None]) -> HttpResponse:
    """Leads to the run that `act` makes, or else back to the editor."""
    run, form = _planned_run(request, pk), RevisionForm(request.POST)
    try:
        if not form.is_valid():
            raise Impossible(complaint(form))
        if made := act(run, form.cleaned_data["revision"]):
            return redirect(made)
    except Impossible as error:
        messages.error(request, str(error))
    return redirect(f"{reverse('drafts:editor', args=[pk])}?{urlencode({'hall': request.POST.get('hall', '')})}")


def _planned_run(request: HttpRequest, pk: int) -> Run:
    return run_for(request, pk, Role.PLANNER, status__in=STATUSES_WITH_A_PLAN)
