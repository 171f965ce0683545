"""The list of sites, and a site as it is today."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Model, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.generator.demos import DEMOS
from inventory.models import Hall, Rack, Site
from planner.accounts.access import Role, require, visible
from planner.planning.premises.statement import summary_of
from planner.planning.questions import STATUSES_WITH_A_PLAN
from planner.results.health import summary
from planner.results.sections import PAGE_SIZE, hall_context, limits_context
from planner.results.subjects import Subject
from planner.runs import parts, surveys
from planner.runs.lookups import site_for
from planner.runs.models import Kind, Run, State
from planner.sites import editing, importing
from planner.sites.scenarios.models import Scenario
from planner.ui.forms import TimeLimitForm
from planner.ui.wording import in_form_words

RUNS_SHOWN = 5


def site_list(request: HttpRequest) -> HttpResponse:
    latest = Run.objects.filter(site=OuterRef("pk"), kind=Kind.PLAN, state=State.DONE, status__in=STATUSES_WITH_A_PLAN)
    sites = visible(request.user, Site.objects.order_by("name", "pk"), "pk").annotate(
        hall_count=count_of(Hall),
        rack_count=count_of(Rack),
        scenario_count=count_of(Scenario),
        latest_run=Subquery(latest.values("pk")[:1]),
        latest_scenario=Subquery(latest.values("scenario_name")[:1]),
        latest_qualified=Subquery(parts.with_qualified(latest).values("qualified")[:1]),
        latest_gpus=Subquery(latest.values("gpus")[:1]),
    )
    page = Paginator(sites, PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "results/sites/list.html", {"page": page, "demos": DEMOS.values()})


def count_of(model: type[Model]) -> Subquery:
    """A subquery, because joins to several tables would multiply their rows."""
    rows = model._default_manager.filter(site=OuterRef("pk")).order_by()
    return Subquery(rows.values("site").annotate(count=Count("pk")).values("count"))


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
    today = surveys.load(site, "overview")
    context = {"site": site, "today": today} | hall_context(request, Subject.of_site(site), today)
    if request.headers.get("HX-Target") == "hall":
        return render(request, "results/parts/hall.html", context)
    context |= {
        "scenarios": site.scenarios.order_by("name").prefetch_related("builds"),
        "health": [check for check in summary(site) if check["count"]],
        "planned_racks": site.racks.filter(status="planned").count(),
        "runs": parts.with_qualified(site.runs.filter(kind=Kind.PLAN))[:RUNS_SHOWN],
        "unknown": [in_form_words(line, None) for line in today.get("unknown", ())],
        "assumed": summary_of(today["assumed"]) if today.get("assumed", {}).get("figures") else "",
        "time_limit": TimeLimitForm(auto_id=False)["time_limit"],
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
