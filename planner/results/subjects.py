"""What a floor, a tree or a drill is drawn from: a plan, or a site as it is today."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlencode

from inventory.models import Site
from inventory.sitefile.fields import Document
from optimizer.cluster.support import document_of, has_two_tiers
from planner.results.detail import Detail
from planner.runs import parts, surveys
from planner.runs.lookups import run_for, site_for
from planner.runs.models import Kind, Run, State
from planner.runs.slices import slices


@dataclass(frozen=True)
class Subject:
    """`owner` is `site` or `run`, which starts the names of its routes. `version` changes with what `load` gives."""

    owner: str
    pk: int
    version: object
    load: Callable[[str], Any] = field(compare=False)
    period: str = ""  # of a roadmap, if an earlier one than its last is looked at

    @classmethod
    def of_site(cls, site: Site) -> "Subject":
        return cls("site", site.pk, (site.created, site.revision, surveys.today()), partial(surveys.load, site))

    @classmethod
    def of_run(cls, run: Run, period: str = "") -> "Subject":
        """A period that the plan does not have is taken as its last."""
        whole = cls("run", run.pk, (run.created, run.finished), partial(parts.load, run))
        periods = whole.load("overview").get("periods", []) if period and run.has_plan else []
        if all(period != each["name"] for each in periods[:-1]):
            return whole
        return replace(whole, load=lambda name: _in_period(whole, period)[name], period=period)

    def url(self, page: str = "", **query: str) -> str:
        path = reverse(f"{self.owner}-{page}" if page else self.owner, args=[self.pk])
        query |= {"period": self.period} if self.period else {}
        return f"{path}?{urlencode(query)}" if query else path

    @property
    def detail(self) -> Detail:
        return _detail(self)


# Reading a campus takes most of a second, and a user who clicks on one rack clicks on more.
@lru_cache(maxsize=2)
def _detail(subject: Subject) -> Detail:
    return Detail(subject.load("input"), subject.load("answer"))


@lru_cache(maxsize=4)
def _in_period(whole: Subject, period: str) -> dict[str, Any]:
    from optimizer.jobs import in_period

    plan = whole.load("answer")
    site, then = in_period(document_of(whole.load("input"), plan), plan, period)
    # The tiers say which support rules the racks go by.
    answer = then | ({"fabric": {"two_tiers": True}} if has_two_tiers(plan) else {})
    return slices(dict(site), then) | {"input": site, "answer": answer}


def subject_for(request: HttpRequest, owner: str, pk: int) -> Subject:
    if owner == "site":
        return Subject.of_site(site_for(request, pk))
    return Subject.of_run(run_for(request, pk, kind=Kind.PLAN, state=State.DONE), request.GET.get("period", ""))


def build_names(overview: Document) -> list[str]:
    return [build["name"] for build in overview["scenario"].get("builds", ())]
