"""Fetch what a page is about, for someone who may see it. To anyone else it does not exist.

Unless a role is given, reading needs a viewer and anything else a planner.
"""

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from inventory.models import Site
from planner.accounts.access import Role, Row, require, visible
from planner.runs.models import Run
from planner.runs.parts import with_qualified
from planner.sites.scenarios.models import Scenario


def site_for(request: HttpRequest, pk: int, role: Role | None = None) -> Site:
    return _fetch(request, Site.objects.filter(pk=pk), role, "pk")


def scenario_for(request: HttpRequest, pk: int, role: Role | None = None) -> Scenario:
    return _fetch(request, Scenario.objects.select_related("site").filter(pk=pk), role)


def run_for(request: HttpRequest, pk: int, role: Role | None = None, **conditions: object) -> Run:
    return _fetch(request, with_qualified(Run.objects.select_related("site")).filter(pk=pk, **conditions), role)


def _fetch(request: HttpRequest, rows: QuerySet[Row], role: Role | None, site_lookup: str = "site") -> Row:
    found = get_object_or_404(visible(request.user, rows, site_lookup))
    usual = Role.VIEWER if request.method in ("GET", "HEAD", "OPTIONS") else Role.PLANNER
    require(request.user, role or usual, found.serializable_value(site_lookup))
    return found
