"""The data-health page, and its summary on a site's overview."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from inventory.models import Site
from inventory.sitefile.schema import ALL_TABLES, Record
from planner.runs import surveys
from planner.runs.lookups import site_for
from planner.sites.health.checks import CHECKS
from planner.ui.links import record_url
from planner.ui.wording import in_form_words

PAGE_SIZE = 50


def summary(site: Site) -> list[Record]:
    found = surveys.load(site, "health")
    return [{"kind": kind, **check._asdict(), **found[kind]} for kind, check in CHECKS.items()]


def health(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_for(request, pk)
    checks = [check | {"findings": linked(request, site, check["first"])} for check in summary(site)]
    return render(request, "results/health/page.html", frame(site, checks) | {"listed": checks})


def findings(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    site = site_for(request, pk)
    if kind not in CHECKS:
        raise Http404
    checks = summary(site)
    page = Paginator(surveys.load(site, f"health/{kind}"), PAGE_SIZE).get_page(request.GET.get("page"))
    listed = [check | {"findings": linked(request, site, list(page))} for check in checks if check["kind"] == kind]
    return render(
        request, "results/health/page.html", frame(site, checks) | {"listed": listed, "page": page, "kind": kind}
    )


def frame(site: Site, checks: list[Record]) -> Record:
    return {"site": site, "checks": checks, "has_positions": site.positions.exists()}


def linked(request: HttpRequest, site: Site, found: list[Record]) -> list[Record]:
    def link(table: str | None, title: str | None, field: str | None) -> Record:
        label = ALL_TABLES[table].label if table in ALL_TABLES else ""
        return {
            "label": label,
            "title": title,
            "url": record_url(site.pk, table, title, field, request.get_full_path()),
        }

    return [
        link(finding["table"], finding["title"], finding["field"])
        | {
            "sentence": in_form_words(finding["sentence"], finding["table"]),
            "also": finding["also"] and link(*finding["also"]),
        }
        for finding in found
    ]
