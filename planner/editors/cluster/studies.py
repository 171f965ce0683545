"""The two studies of a cluster that run in the worker: both fabrics side by side, and the replay of its jobs."""

from datetime import date, timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from inventory.sitefile.fields import Record
from inventory.sitefile.problems import InvalidSite
from optimizer.cluster.settings import FABRIC_NAMES
from planner.accounts.access import Role
from planner.editors.scenario.views import start
from planner.exports import cluster_figures
from planner.results.cluster import drawings
from planner.results.cluster.pages import context_for, page, study_of
from planner.runs import parts, service
from planner.runs.lookups import run_for
from planner.runs.models import Kind, State
from planner.runs.replay_options import ReplayForm
from planner.sites import editing
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios
from planner.ui.forms import TimeLimitForm
from planner.ui.wording import in_words

REPLAY_SECONDS = 120


class StartForm(forms.Form):
    start = forms.DateField(label="Day 0 is", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def clean_start(self) -> date:
        if self.cleaned_data["start"].year > 9000:
            raise forms.ValidationError("Give an earlier date.")
        return self.cleaned_data["start"]


def comparison(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    run, posted = context["run"], request.POST if request.method == "POST" else None
    form = TimeLimitForm(posted, initial={"time_limit": f"{max(run.time_limit, 1):g}"})
    if form.is_valid():
        service.start_study(request.user, run, Kind.FABRICS, **form.cleaned_data)
        return redirect("cluster:comparison", pk)
    study = study_of(run, Kind.FABRICS)
    rows = cluster_figures.compared(study["answer"]) if study["answer"] else []
    other = FABRIC_NAMES[_other_kind(context["plan"].get("fabric", {}))]
    return page(request, "comparison", context | {"study": study, "form": form, "rows": rows, "other": other}, "fabric")


def _other_kind(fabric: Record) -> str:
    return "infiniband" if fabric.get("kind") == "roce" else "roce"


@require_POST
def plan_other_fabric(request: HttpRequest, pk: int) -> HttpResponse:
    """Plans a copy of the run's scenario, as it is now, with the other kind of fabric."""
    run = run_for(request, pk, Role.PLANNER, kind=Kind.PLAN, state=State.DONE)
    stored = [edit.document() for edit in load_scenarios(Scenario.objects.filter(site=run.site))]
    own = [edit.document() for edit in load_scenarios(Scenario.objects.filter(pk=run.scenario_id or 0))]
    if not own:
        messages.error(request, "The run's scenario has been deleted, so there is nothing to copy.")
        return redirect("cluster:comparison", pk)
    kind = _other_kind(parts.load(run, "overview").get("fabric", {}))
    copy = own[0] | {"fabric": own[0].get("fabric", {}) | {"kind": kind}}
    stem, taken = f"{run.scenario_name[:80]}, {FABRIC_NAMES[kind]}", {each.get("name") for each in stored}
    names = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 3)))
    try:
        saved = editing.save_scenario(run.site, copy | {"name": next(name for name in names if name not in taken)})
    except InvalidSite as error:
        messages.error(request, f"The scenario could not be copied. {in_words(error.problems[0])}")
        return redirect("cluster:comparison", pk)
    return start(request, Scenario.objects.get(pk=saved.pk), run.time_limit)


def replay(request: HttpRequest, pk: int) -> HttpResponse:
    context = context_for(request, pk)
    run, study = context["run"], study_of(context["run"], Kind.REPLAY)
    earlier = study["latest"].options if study["latest"] else None
    form = ReplayForm(request.POST if request.method == "POST" else None, initial=earlier)
    if form.is_valid():
        service.start_study(request.user, run, Kind.REPLAY, time_limit=REPLAY_SECONDS, options=form.options())
        return redirect("cluster:replay", pk)
    context |= {"study": study, "form": form}
    if answer := study["answer"]:
        today = timezone.localdate(study["done"].created)
        dating = StartForm(request.GET if "start" in request.GET else None, initial={"start": today})
        first_day = dating.cleaned_data["start"] if dating.is_valid() else today
        jobs = [job | {"finish": _dates(first_day, job["finish_day"])} for job in answer["jobs"]]
        context |= {"dating": dating, "jobs": jobs, "timeline": drawings.timeline(answer)}
    return page(request, "replay", context, "jobs")


def _dates(first_day: date, days: Record) -> dict[str, date | None]:
    return {name: None if day is None else first_day + timedelta(days=day) for name, day in days.items()}
