"""Fetch what a page is about, for someone who may see it."""

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from inventory.models import Site
from planner.access import Role, require, visible
from planner.runs.models import Run
from planner.scenarios.models import Scenario


def site_for(request: HttpRequest, pk: int, role: Role = Role.VIEWER) -> Site:
    site = get_object_or_404(visible(request.user, Site.objects.all(), "pk"), pk=pk)
    require(request.user, role, site.pk)
    return site


def scenario_for(request: HttpRequest, pk: int, role: Role = Role.VIEWER) -> Scenario:
    scenario = get_object_or_404(visible(request.user, Scenario.objects.select_related("site")), pk=pk)
    require(request.user, role, scenario.site_id)
    return scenario


def run_for(request: HttpRequest, pk: int, role: Role = Role.VIEWER, **conditions: str) -> Run:
    run = get_object_or_404(visible(request.user, Run.objects.select_related("site")), pk=pk, **conditions)
    require(request.user, role, run.site_id)
    return run
