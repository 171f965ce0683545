"""For a page that is a tab of both a site and a plan."""

from typing import Any

from django.http import HttpRequest

from planner.results.runs import result_context
from planner.results.subjects import Source
from planner.runs.lookups import run_for, site_for
from planner.runs.models import Kind, State


def framed(request: HttpRequest, owner: str, pk: int) -> tuple[Source, dict[str, Any]]:
    """The context holds `frame`, the template to extend, and what that needs."""
    if owner == "site":
        site = site_for(request, pk)
        source, context = Source.of_site(site), {"frame": "results/sites/base.html", "site": site}
    else:
        run = run_for(request, pk, kind=Kind.PLAN, state=State.DONE)
        source, context = Source.of_run(run), {"frame": "results/runs/finished.html"} | result_context(run)
    return source, context | {"source": source}
