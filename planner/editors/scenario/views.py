"""Write a scenario, and start a run of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.models import Site
from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.fields import Record
from inventory.sitefile.lineups import LINEUPS
from inventory.sitefile.problems import InvalidSite
from inventory.store.sites import StaleSite
from planner.accounts.access import Role
from planner.editors.scenario.form import BaseForm, ScenarioForm
from planner.editors.scenario.question_form import QuestionForm
from planner.editors.scenario.questions import OVER_TIME, Question, first_values, question_of
from planner.editors.scenario.timeline import TimelineForm, with_quarters
from planner.runs import service
from planner.runs.lookups import scenario_for, site_for
from planner.sites import editing
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios
from planner.ui.forms import TimeLimitForm, posted
from planner.ui.wording import in_words

PROBLEMS_SHOWN = 5


MakeForm = Callable[[Site, Record, QueryDict | None], BaseForm]


def new_scenario(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    taken = set(site.scenarios.values_list("name", flat=True))
    name = next(name for number in range(1, len(taken) + 2) if (name := f"Scenario {number}") not in taken)
    return scenario_page(request, site, None, {"name": name, "builds": [DEFAULT_BUILD]}, ScenarioForm)


def edit_scenario(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk)
    return scenario_page(request, scenario.site, scenario, document_of(scenario), ScenarioForm)


def ask(request: HttpRequest, pk: int, question: Question) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    values, source = first_values(site, question)
    values = with_quarters(values, 4) if question is OVER_TIME else values
    return scenario_page(request, site, None, values, form_for(question), source=source)


def edit_question(request: HttpRequest, pk: int) -> HttpResponse:
    """A scenario as the question that it asks. One that is none of them has only the page of all options."""
    scenario = scenario_for(request, pk)
    stored = document_of(scenario)
    if (question := question_of(stored)) is None:
        return redirect("scenario", pk)
    return scenario_page(request, scenario.site, scenario, stored, form_for(question))


def form_for(question: Question) -> MakeForm:
    return TimelineForm if question is OVER_TIME else partial(QuestionForm, question)


def document_of(scenario: Scenario) -> Record:
    [stored] = load_scenarios(Scenario.objects.filter(pk=scenario.pk))
    return stored.document()


def scenario_page(
    request: HttpRequest, site: Site, scenario: Scenario | None, stored: Record, make: MakeForm, **context: Any
) -> HttpResponse:
    """A button named `edit` changes the form and draws it again, so that no part of it needs a script."""
    data, action = posted(request), request.POST.get("edit", "")
    if data is not None and action.startswith("remove:"):
        data = data.copy()
        data[f"{action.removeprefix('remove:')}-DELETE"] = "on"
    form, timing = make(site, stored, data), TimeLimitForm(data)
    revision, overtaken, refused = revision_seen(request, scenario), False, data is not None
    if data is not None and form.is_valid() and timing.is_valid():
        if action:
            form, refused = make(site, form.edited(action), None), False
        else:
            try:
                saved = editing.save_scenario(
                    site, form.scenario(), scenario, revision=revision, along=form.change_site
                )
            except StaleSite:
                # The form keeps what was typed. Its user has now been told, so a second save goes through.
                revision, overtaken = scenario.revision if scenario else None, True
            except InvalidSite as error:
                form.show_problems(error.problems)
            else:
                return after_saving(request, saved, timing.cleaned_data["time_limit"])
    context |= {"site": site, "scenario": scenario, "form": form, "timing": timing, "catalogue_lineups": LINEUPS}
    context |= {"refused": refused, "action": action, "revision": revision, "overtaken": overtaken}
    context["drawn_from"] = "" if overtaken else request.POST.get("drawn-from", "")
    return render(request, form.template, context, status=409 if overtaken else 200)


def after_saving(request: HttpRequest, saved: Scenario, time_limit: float) -> HttpResponse:
    if "optimize" in request.POST:
        return start(request, scenario_for(request, saved.pk), time_limit)
    messages.success(request, f"The scenario '{saved.name}' is saved.")
    return redirect("scenario", saved.pk) if "all-options" in request.POST else redirect("site", saved.site_id)


def revision_seen(request: HttpRequest, scenario: Scenario | None) -> int | None:
    """The scenario's revision when the form was first shown."""
    if scenario is None:
        return None
    sent = request.POST.get("revision", "")
    return int(sent) if sent.isdecimal() and len(sent) < 20 else scenario.revision


@require_POST
def optimize(request: HttpRequest, pk: int) -> HttpResponse:
    scenario, timing = scenario_for(request, pk), TimeLimitForm(request.POST)
    if not timing.is_valid():
        messages.error(request, f"Time limit: {timing.errors['time_limit'][0]}")
        return redirect("site", scenario.site_id)
    return start(request, scenario, timing.cleaned_data["time_limit"])


def start(request: HttpRequest, scenario: Scenario, time_limit: float) -> HttpResponse:
    try:
        return redirect(service.start_plan(request.user, scenario, time_limit=time_limit))
    except InvalidSite as error:
        for problem in error.problems[:PROBLEMS_SHOWN]:
            messages.error(request, f"Cannot plan yet. {in_words(problem)}")
        return redirect("site", scenario.site_id)


@require_POST
def delete_scenario(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk, Role.PLANNER)
    editing.delete_scenario(scenario)
    messages.success(request, f"The scenario '{scenario.name}' is deleted. Its runs are kept.")
    return redirect("site", scenario.site_id)
