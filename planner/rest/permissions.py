"""Applies planner.accounts.access to every REST view.

A view may set `site_lookup` (from its rows to their site; default `site`), `delete_role` (on that site; default
planner) and `install_role` (which its writes need on the install). A view that creates checks the role itself.
"""

from typing import Any

from django.db.models import QuerySet
from rest_framework.exceptions import PermissionDenied
from rest_framework.filters import BaseFilterBackend
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from planner.accounts import access
from planner.accounts.access import Role


class HasRole(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not access.allowed(request.user, Role.VIEWER):
            return False
        if request.method not in SAFE_METHODS:
            if getattr(request.auth, "read_only", False):
                raise PermissionDenied("This token is read-only. Make another on the account page.", "read_only")
            access.require(request.user, getattr(view, "install_role", Role.VIEWER))
        return True

    def has_object_permission(self, request: Request, view: Any, obj: Any) -> bool:
        *steps, last = getattr(view, "site_lookup", "site").split("__")
        for step in steps:
            obj = getattr(obj, step)
        access.require(request.user, _role_needed(request, view), obj.serializable_value(last))
        return True


class VisibleSites(BaseFilterBackend):
    def filter_queryset(self, request: Request, queryset: QuerySet, view: Any) -> QuerySet:
        return access.visible(request.user, queryset, getattr(view, "site_lookup", "site"))


def _role_needed(request: Request, view: Any) -> Role:
    if request.method in SAFE_METHODS:
        return Role.VIEWER
    return getattr(view, "delete_role", Role.PLANNER) if request.method == "DELETE" else Role.PLANNER
