"""Applies planner.access to every REST view, so that apps which cannot import it are covered too.

A view may set `site_lookup` (from its rows to their site; default `site`) and `write_role` (default planner).
"""

from typing import Any

from django.db.models import QuerySet
from rest_framework.filters import BaseFilterBackend
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from planner import access


def role_needed(request: Request, view: Any) -> access.Role:
    return access.Role.VIEWER if request.method in SAFE_METHODS else getattr(view, "write_role", access.Role.PLANNER)


class HasRole(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return access.allowed(request.user, role_needed(request, view))

    def has_object_permission(self, request: Request, view: Any, obj: Any) -> bool:
        site = obj
        for step in getattr(view, "site_lookup", "site").split("__"):
            site = getattr(site, step, None)
        return access.allowed(request.user, role_needed(request, view), getattr(site, "pk", site))


class VisibleSites(BaseFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet, view: Any) -> QuerySet:
        return access.visible(request.user, queryset, getattr(view, "site_lookup", "site"))
