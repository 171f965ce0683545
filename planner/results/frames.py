"""For a page that is a tab of both a site and a plan."""

from typing import Any

from django.http import HttpRequest

from planner.results.roadmap import slider
from planner.results.runs import result_context
from planner.results.subjects import Subject
from planner.runs.lookups import run_for, site_for
from planner.runs.models import Kind, State


def framed(request: HttpRequest, owner: str, pk: int) -> tuple[Subject, dict[str, Any]]:
    """The context holds `frame`, the template to extend, and what that needs."""
    context: dict[str, Any]
    if owner == "site":
        site = site_for(request, pk)
        subject, context = Subject.of_site(site), {"frame": "results/sites/base.html", "site": site}
    else:
        run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
        subject = Subject.of_run(run, request.GET.get("period", ""))
        context = {"frame": "results/runs/finished.html"} | result_context(run)
        context["slider"] = slider(request, subject, context["plan"])
    return subject, context | {"subject": subject}
