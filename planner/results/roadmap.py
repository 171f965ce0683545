"""A roadmap's first screen, and the slider that moves its floor, trees and drills through time."""

from functools import lru_cache
from typing import Any

from django.http import HttpRequest

from inventory.sitefile.fields import Document, Record
from planner.planning.costs.accounts import Accounts
from planner.planning.costs.bill import Bill, bill_of
from planner.results.subjects import Subject
from planner.runs import surveys
from planner.runs.models import Run
from planner.sites.prices import prices_today
from planner.ui.charts import roadmap_chart


def accounts_of(run: Run, overview: Document) -> Accounts:
    return Accounts(_bill(Subject.of_run(run)), prices_today(run.site) | {"scenario": overview["scenario"]})


@lru_cache(maxsize=32)
def _bill(subject: Subject) -> Bill:
    return bill_of(subject.load("input"), subject.load("answer"))


def over_time(run: Run, plan: Document) -> dict[str, Any]:
    """What templates/results/roadmap/overview.html needs, or nothing for a plan of one day."""
    if not (run.has_plan and plan.get("periods")):
        return {}
    accounts = accounts_of(run, plan)
    return {
        "roadmap": roadmap_chart(plan["periods"], plan["runs_out"]["period"]),
        "accounts": accounts,
        "spending": list(zip(plan["periods"], accounts.flows, strict=True)),
        "has_budget": plan["periods"][0]["budget"] is not None,
        "today": surveys.today(),
    }


def slider(request: HttpRequest, subject: Subject, plan: Document) -> Record | None:
    """`kept` is the rest of the page's address."""
    if len(periods := plan.get("periods", ())) < 2 or not plan["summary"]["gpu_racks"]:
        return None
    names = [period["name"] for period in periods]
    index = names.index(subject.period) if subject.period else len(names) - 1
    kept = [(key, value) for key, value in request.GET.items() if key not in ("period", "page", "find")]
    return {
        "names": names,
        "index": index,
        "last": len(names) - 1,
        "period": periods[index],
        "kept": kept,
        "chosen": subject.period,
    }
