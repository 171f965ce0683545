"""Write a scenario, and start a run of it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.models import Site
from inventory.sitefile.catalogue import DEFAULT_BUILD
from inventory.sitefile.fields import Record
from inventory.sitefile.problems import InvalidSite
from inventory.store.sites import StaleSite
from planner.accounts.access import Role
from planner.editors.scenario.form import ScenarioForm
from planner.runs import service
from planner.runs.lookups import scenario_for, site_for
from planner.sites import editing
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios
from planner.ui.forms import TimeLimitForm, posted
from planner.ui.wording import in_words

PROBLEMS_SHOWN = 5


def new_scenario(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.PLANNER)
    taken = set(site.scenarios.values_list("name", flat=True))
    name = next(name for number in range(1, len(taken) + 2) if (name := f"Scenario {number}") not in taken)
    return scenario_page(request, site, None, {"name": name, "builds": [DEFAULT_BUILD]})


def edit_scenario(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk)
    [stored] = load_scenarios(Scenario.objects.filter(pk=scenario.pk))
    return scenario_page(request, scenario.site, scenario, stored.document())


def scenario_page(request: HttpRequest, site: Site, scenario: Scenario | None, stored: Record) -> HttpResponse:
    data = posted(request)
    form, timing = ScenarioForm(site, stored, data), TimeLimitForm(data)
    revision, overtaken = revision_seen(request, scenario), False
    if data is not None and form.is_valid() and timing.is_valid():
        try:
            saved = editing.save_scenario(site, form.scenario(), scenario, revision=revision)
        except StaleSite:
            # The form keeps what was typed. Its user has now been told, so a second save goes through.
            revision, overtaken = scenario.revision if scenario else None, True
        except InvalidSite as error:
            form.show_problems(error.problems)
        else:
            if "optimize" in data:
                return start(request, scenario_for(request, saved.pk), timing.cleaned_data["time_limit"])
            messages.success(request, f"The scenario '{saved.name}' is saved.")
            return redirect("site", site.pk)
    context = {"site": site, "scenario": scenario, "form": form, "timing": timing, "refused": data is not None}
    version = {"revision": revision, "overtaken": overtaken}
    return render(request, "editors/scenario/form.html", {**context, **version}, status=409 if overtaken else 200)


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
