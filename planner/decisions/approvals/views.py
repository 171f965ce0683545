"""A run's approval page, and a site's list of approved plans."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from inventory.models import Site
from planner.decisions.approvals import service, sharing
from planner.decisions.approvals.models import Approval
from planner.planning.questions import STATUSES_WITH_A_PLAN
from planner.results.runs import result_context
from planner.results.sections import PAGE_SIZE
from planner.runs.lookups import run_for, site_for
from planner.runs.models import Kind, Run, State

PEOPLE = ("approved_by", "closed_by")
# The check of a larger site takes long enough that its page should not wait for it.
MOST_POSITIONS_CHECKED_AT_ONCE = 5_000


def approval_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    if request.method != "POST":
        return _page(request, run)
    try:
        service.approve(request.user, run, **choices_sent(request, run.site))
    except service.Refused as refusal:
        return _page(request, run, refusal)
    return redirect("approvals:run", pk)


def choices_sent(request: HttpRequest, site: Site) -> dict[str, Any]:
    """What an approval's form says: `acknowledged`, and the scenarios that are `separate`."""
    unticked = _unticked(request)
    separate = [key for key in site.scenarios.values_list("pk", flat=True) if str(key) in unticked]
    return {"acknowledged": request.POST.get("acknowledged", ""), "separate": separate}


def _unticked(request: HttpRequest) -> set[str]:
    """A scenario that was made after the page was drawn is not among them."""
    return set(request.POST.getlist("offered")) - set(request.POST.getlist("shares"))


def _page(request: HttpRequest, run: Run, refusal: service.Refused | None = None) -> HttpResponse:
    context = result_context(run)
    approval = run.approvals.standing().first()
    context |= {"approving": True, "refusal": refusal, "approval": approval}
    context["approvals"] = run.approvals.select_related(*PEOPLE)
    if approval:
        context["charges"] = approval.charges.select_related("scenario")
        context["undone"] = undone = approval.undone()
        context["remaining"] = approval.new_racks + approval.moves - undone
    elif run.has_plan and (refusal or context["plan"]["summary"]["positions"] <= MOST_POSITIONS_CHECKED_AT_ONCE):
        context |= _checked(request, run)
    return render(request, "decisions/approvals/run.html", context)


def check(request: HttpRequest, pk: int) -> HttpResponse:
    """Fetched by the approval page of a large site."""
    run = run_for(request, pk, status__in=STATUSES_WITH_A_PLAN)
    return render(request, "decisions/approvals/check.html", {"run": run} | _checked(request, run))


def _checked(request: HttpRequest, run: Run) -> dict[str, Any]:
    unticked = _unticked(request)
    costs = [cost | {"ticked": str(cost["id"]) not in unticked} for cost in sharing.costs(run, service.usage_of(run))]
    return {"review": service.check(run), "costs": costs}


@require_POST
def mark_installed(request: HttpRequest, pk: int) -> HttpResponse:
    def act(approval: Approval) -> None:
        undone = approval.undone()
        service.mark_installed(request.user, approval, without=undone * (request.POST.get("without") == str(undone)))
        messages.success(request, "The plan is marked as installed.")

    return _close(request, pk, act)


@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    def act(approval: Approval) -> None:
        notes = service.withdraw(request.user, approval)
        messages.success(request, "The plan is withdrawn, and its capacity is free again.")
        for note in notes:
            messages.warning(request, note)

    return _close(request, pk, act)


def _close(request: HttpRequest, pk: int, act: Callable[[Approval], None]) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    try:
        if not (approval := run.approvals.first()):
            raise service.Refused("This plan has not been approved.")
        act(approval)
    except service.Refused as refusal:
        return _page(request, run, refusal)
    return redirect("approvals:run", pk)


def site_approvals(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    page = Paginator(site.approvals.select_related(*PEOPLE), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "decisions/approvals/site.html", {"site": site, "page": page})
