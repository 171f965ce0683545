"""A site as it is today."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.generator.demos import DEMOS
from planner.accounts.access import Role, require
from planner.planning.premises.statement import summary_of
from planner.results.health import summary
from planner.results.sections import hall_context, limits_context
from planner.results.subjects import Subject
from planner.runs import parts, surveys
from planner.runs.lookups import site_for
from planner.runs.models import Kind
from planner.sites import editing, importing
from planner.ui.forms import TimeLimitForm
from planner.ui.wording import in_form_words

RUNS_SHOWN = 5


@require_POST
def load_demo(request: HttpRequest, slug: str) -> HttpResponse:
    require(request.user, Role.PLANNER)
    if slug not in DEMOS:
        raise Http404
    outcome = importing.apply(DEMOS[slug].make(), source=f"the demo '{DEMOS[slug].title}'")
    messages.success(request, "The demo is loaded. Press Optimize to plan it.")
    return redirect("site", outcome.as_dict()["site"])


def site_page(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    context: dict[str, Any] = {
        "site": site,
        "scenarios": site.scenarios.order_by("name").prefetch_related("builds"),
        "runs": parts.with_qualified(site.runs.filter(kind=Kind.PLAN))[:RUNS_SHOWN],
        "time_limit": TimeLimitForm(auto_id=False)["time_limit"],
    }
    if "HX-Request" not in request.headers and "wait" not in request.GET and surveys.is_slow_in_coming(site):
        return render(request, "results/sites/site.html", context | {"waiting": True})
    today = surveys.load(site, "overview")
    context |= {"today": today} | hall_context(request, Subject.of_site(site), today)
    if request.headers.get("HX-Target") == "hall":
        return render(request, "results/parts/hall.html", context)
    context |= {
        "health": [check for check in summary(site) if check["count"]],
        "planned_racks": site.racks.filter(status="planned").count(),
        "unknown": [in_form_words(line, None) for line in today.get("unknown", ())],
        "assumed": summary_of(today["assumed"]) if today.get("assumed", {}).get("figures") else "",
    }
    return render(request, "results/sites/site.html", context)


def site_limits(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    return render(
        request, "results/sites/limits.html", {"site": site} | limits_context(request, surveys.load(site, "limits"))
    )


@require_POST
def delete_site(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk, Role.ADMINISTRATOR)
    editing.delete_site(site)
    messages.success(request, f"The site '{site.name}' is deleted.")
    return redirect("sites")
