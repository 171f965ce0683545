"""Fetch what a page is about, for someone who may see it. To anyone else it does not exist.

Unless a role is given, reading needs a viewer and anything else a planner.
"""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from inventory.models import Site
from planner.accounts.access import Role, require, visible
from planner.runs.models import Run
from planner.runs.parts import with_qualified
from planner.sites.scenarios.models import Scenario


def role_for(request: HttpRequest) -> Role:
    return Role.VIEWER if request.method in ("GET", "HEAD", "OPTIONS") else Role.PLANNER


def site_for(request: HttpRequest, pk: int, role: Role | None = None) -> Site:
    site = get_object_or_404(visible(request.user, Site.objects.all(), "pk"), pk=pk)
    require(request.user, role or role_for(request), site.pk)
    return site


def scenario_for(request: HttpRequest, pk: int, role: Role | None = None) -> Scenario:
    scenario = get_object_or_404(visible(request.user, Scenario.objects.select_related("site")), pk=pk)
    require(request.user, role or role_for(request), scenario.site_id)
    return scenario


def run_for(request: HttpRequest, pk: int, role: Role | None = None, **conditions: object) -> Run:
    runs = with_qualified(Run.objects.select_related("site"))
    run = get_object_or_404(visible(request.user, runs), pk=pk, **conditions)
    require(request.user, role or role_for(request), run.site_id)
    return run
