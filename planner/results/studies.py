"""The cards on a result page that ask for, follow and show its studies."""

from functools import partial
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.sitefile.fields import Record
from inventory.sitefile.sizes import MAX_NUMBER
from optimizer.site.words import first_few
from planner.planning import wording
from planner.results.compare.staleness import changes_since
from planner.results.detail import TREES
from planner.runs import parts, service
from planner.runs.lookups import run_for
from planner.runs.models import Kind, Run, State
from planner.ui import charts
from planner.ui.forms import TimeLimitForm

NAMES_IN_A_TITLE = 4
# Each study's question, and its button.
WORDING = {
    "advice": (
        "Which few upgrades buy the most GPUs? Each gain is a checked plan of the upgraded site.",
        "Find upgrades",
    ),
    "target": ("Which upgrades would make room for a given number of new GPUs?", "Reach this target"),
    "retire": (
        "Whose retirement buys the most GPUs? Each gain is a checked plan without them.",
        "Find racks to retire",
    ),
    "caps": ("Would more GPUs at a lower power cap train faster than fewer at full power?", "Sweep power caps"),
}


class TargetForm(TimeLimitForm):
    field_order = ["target_gpus"]
    target_gpus = forms.IntegerField(label="New GPUs wanted", min_value=1, max_value=MAX_NUMBER)


def form_for(base: Run, kind: str, data: Any = None) -> forms.Form:
    form = TargetForm if kind == Kind.TARGET else TimeLimitForm
    return form(data, auto_id=f"{kind}-%s", initial={"time_limit": f"{max(base.time_limit, 10):g}"})


def study_card(base: Run, kind: str, form: forms.Form | None = None) -> dict[str, Any]:
    studies = base.studies.filter(kind=kind)
    latest = studies.first()
    done = studies.filter(state=State.DONE).first() if latest else None
    answer = parts.load(done, "overview") if done else {}
    return {
        "kind": kind,
        "title": Kind(kind).label,
        "question": WORDING[kind][0],
        "button": WORDING[kind][1],
        "latest": latest,
        "answer": answer,
        "base": wording.base_of(answer, base.gpus if base.has_plan else None),
        "upgrades": [titled(upgrade) for upgrade in charts.with_widths(answer.get("upgrades", []), "gain")],
        "points": answer.get("points", []),
        "curve": charts.cap_curve(answer.get("points", [])),
        "form": form or form_for(base, kind),
    }


def titled(upgrade: Record) -> Record:
    """A line that names what is raised. The figures are in the list under it."""
    things = (change["name" if change["table"] in TREES.values() else "label"] for change in upgrade["changes"])
    title = f"Raise {first_few(list(dict.fromkeys(things)), NAMES_IN_A_TITLE)}."
    title = upgrade["sentence"] if "net_gain" in upgrade or "bought" in upgrade else title
    return upgrade | {"title": title, "warning": wording.warning(upgrade)}


def study_cards(base: Run) -> list[dict[str, Any]]:
    return [study_card(base, kind) for kind in WORDING]


def study(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    """One card. A POST starts its study."""
    base = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    if kind not in WORDING:
        raise Http404
    form = form_for(base, kind, request.POST if request.method == "POST" else None)
    if form.is_valid():
        service.start_study(request.user, base, kind, **form.cleaned_data)
    context = {"run": base, "study": study_card(base, kind, form), "changes_since": partial(changes_since, base)}
    return render(request, "results/runs/study.html", context)
