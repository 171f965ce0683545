"""A run's approval page, and a site's list of approved plans."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from planner.access import Visitor
from planner.approvals import service
from planner.approvals.models import Approval
from planner.pages.lookups import run_for, site_for
from planner.pages.results import PAGE_SIZE
from planner.pages.runs import result_context
from planner.runs.models import Kind, Run, State
from planner.solving import STATUSES_WITH_A_PLAN

PEOPLE = ("approved_by", "closed_by")


def approval_page(request: HttpRequest, pk: int) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    if request.method != "POST":
        return _page(request, run)
    try:
        service.approve(request.user, run)
    except service.Refused as refusal:
        return _page(request, run, refusal)
    return redirect("approvals:run", pk)


def _page(request: HttpRequest, run: Run, refusal: service.Refused | None = None) -> HttpResponse:
    context = result_context(run)
    context |= {"approving": True, "refusal": refusal}
    context |= {"approvals": run.approvals.select_related(*PEOPLE), "approval": run.approvals.standing().first()}
    context["must_check"] = run.site_revision != run.site.revision or "overrides" in context["plan"]["scenario"]
    return render(request, "approvals/run.html", context)


def check(request: HttpRequest, pk: int) -> HttpResponse:
    """Fetched by the approval page, which need not wait for it."""
    run = run_for(request, pk, status__in=STATUSES_WITH_A_PLAN)
    found = service.check(run)
    return render(request, "approvals/check.html", {"run": run, "faults": found.faults, "plan": found.plan})


@require_POST
def mark_installed(request: HttpRequest, pk: int) -> HttpResponse:
    return _close(request, pk, service.mark_installed, "The plan's racks are now active.")


@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    return _close(request, pk, service.withdraw, "The plan is withdrawn, and its capacity is free again.")


def _close(request: HttpRequest, pk: int, act: Callable[[Visitor, Approval], None], done: str) -> HttpResponse:
    run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
    try:
        if not (approval := run.approvals.first()):
            raise service.Refused("This plan has not been approved.")
        act(request.user, approval)
    except service.Refused as refusal:
        return _page(request, run, refusal)
    messages.success(request, done)
    return redirect("approvals:run", pk)


def site_approvals(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    page = Paginator(site.approvals.select_related(*PEOPLE), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "approvals/site.html", {"site": site, "page": page})
