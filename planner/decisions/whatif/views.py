"""A scenario's what-if page, its Clone button, and "Try this" on a piece of advice."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.sitefile.fields import Record
from inventory.sitefile.overrides import LIMITS, label_of
from inventory.sitefile.problems import InvalidSite
from optimizer.site.kinds import SHARED_KINDS
from optimizer.site.problem import LimitKey
from planner.accounts.access import Role
from planner.decisions.whatif import service
from planner.decisions.whatif.forms import OverrideForm
from planner.planning.planned_site import key_of
from planner.planning.scenarios import LIMIT_OF, place_named
from planner.results.compare.staleness import changes_since
from planner.results.sections import limits_context
from planner.runs import parts, surveys
from planner.runs.lookups import run_for, scenario_for
from planner.runs.models import Kind, Run, State
from planner.sites.scenarios.models import Scenario
from planner.ui.forms import TimeLimitForm
from planner.ui.wording import in_words

LIMITS_SHOWN = 10
PROBLEMS_SHOWN = 5


def overrides(request: HttpRequest, pk: int) -> HttpResponse:
    scenario = scenario_for(request, pk, Role.PLANNER)
    form = OverrideForm(scenario.site, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            service.set_override(request.user, scenario, form.record())
        except InvalidSite as error:
            form.show_problems(error.problems)
        else:
            return redirect(request.get_full_path())
    context = {"site": scenario.site, "scenario": scenario, "form": form, "timing": TimeLimitForm()}
    context["overrides"] = [
        override | {"label": label_of(override), "unit": LIMITS[override["limit"]].unit}
        for override in service.record_of(scenario).get("overrides", ())
    ]
    return render(request, "decisions/whatif/overrides.html", context | _limits_today(request, scenario))


def _limits_today(request: HttpRequest, scenario: Scenario) -> dict[str, Any]:
    """Tightest first in the scenario's latest plan, which is where an override matters, or else today."""
    latest = scenario.runs.filter(kind=Kind.PLAN, state=State.DONE, site_revision=scenario.site.revision).first()
    used = {key_of(limit): limit["used"] for limit in parts.load(latest, "limits")} if latest else {}
    offered = (limit for limit in surveys.load(scenario.site, "limits") if _override_of(limit))
    limits = [limit | {"used": used.get(key_of(limit), limit["used"])} for limit in offered]
    context = limits_context(request, sorted(limits, key=lambda limit: -(limit["used"] or 0)))
    page = Paginator(context["page"].paginator.object_list, LIMITS_SHOWN).get_page(request.GET.get("page"))
    nodes = scenario.site.power_nodes.filter(name__in=[limit["name"] for limit in page if limit["kind"] == "power"])
    failover = {LimitKey("power", name): kw for name, kw in nodes.values_list("name", "failover_kw")}
    rows = [limit | {"fields": _fields(limit), "failover_kw": failover.get(key_of(limit))} for limit in page]
    return context | {"page": page, "latest": latest, "limits": rows}


def _override_of(limit: Record) -> str:
    """Empty for a limit that no override can replace."""
    kind = SHARED_KINDS[limit["kind"]]
    return LIMIT_OF.get((kind.table, kind.field), "")


def _fields(limit: Record) -> Record:
    name = _override_of(limit)
    return {"limit": name} | place_named(name, limit["name"], limit["hall"])


@require_POST
def remove_override(request: HttpRequest, pk: int) -> HttpResponse:
    service.remove_override(request.user, scenario_for(request, pk), request.POST.get("name", ""))
    return redirect("whatif:overrides", pk)


@require_POST
def clone(request: HttpRequest, pk: int) -> HttpResponse:
    original = scenario_for(request, pk)
    copy = service.clone(request.user, original)
    messages.success(request, f"This is a copy of '{original.name}'. Change its rules here, or its what-if limits.")
    return redirect("scenario", copy.pk)


@require_POST
def try_upgrade(request: HttpRequest, pk: int, kind: str, index: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    upgrade = _upgrade(run, kind, index)
    if upgrade is None or upgrade["sentence"] != request.POST.get("sentence"):
        messages.error(request, "That advice has been replaced by a newer study. Choose again.")
        return redirect(run)
    try:
        tried = service.try_upgrade(request.user, run, upgrade)
    except InvalidSite as error:
        for problem in error.problems[:PROBLEMS_SHOWN]:
            messages.error(request, f"The site has changed since this advice. {in_words(problem)}")
        return redirect(run)
    if changed := [what for what, differs in changes_since(run)._asdict().items() if differs]:
        messages.warning(
            request,
            f"The {' and the '.join(changed)} {'has' if len(changed) == 1 else 'have'} changed since run {run.pk}, so "
            f"the advice's gain may not hold. This plans that run's scenario with the upgrade, on today's inventory. "
            "To see what the upgrade gains today, plan again without it, and compare.",
        )
    return redirect(tried)


@require_POST
def try_throttling(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    try:
        return redirect(service.try_throttling(request.user, run))
    except InvalidSite as error:
        for problem in error.problems[:PROBLEMS_SHOWN]:
            messages.error(request, f"The site has changed since this run. {in_words(problem)}")
        return redirect(run)


def _upgrade(run: Run, kind: str, index: int) -> Record | None:
    study = parts.finished_studies(run).get(kind)
    upgrades = parts.load(study, "answer").get("upgrades", []) if study else []
    return upgrades[index] if index < len(upgrades) else None
