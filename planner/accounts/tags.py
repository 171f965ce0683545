"""Filters for every template, to show a button only to those who may press it. The view checks for itself."""

from collections.abc import Callable, Hashable
from typing import Any

from django import template

from planner.accounts import access
from planner.accounts.access import Role, Visitor

register = template.Library()


@register.filter
def may_plan(user: Visitor, site: Any) -> bool:
    """`site` is a site or its id."""
    return _holds(user, Role.PLANNER, site)


@register.filter
def may_administer(user: Visitor, site: Any) -> bool:
    return _holds(user, Role.ADMINISTRATOR, site)


@register.filter
def may_create_sites(user: Visitor) -> bool:
    return _once(user, "create", lambda: access.allowed(user, Role.PLANNER))


@register.filter
def may_import(user: Visitor) -> bool:
    return _once(user, "import", lambda: access.may_import(user))


def _holds(user: Visitor, role: Role, site: Any) -> bool:
    site_id = getattr(site, "pk", site)
    return bool(site_id) and _once(user, site_id, lambda: access.role_on(user, site_id) or 0) >= role


def _once(user: Visitor, key: Hashable, ask: Callable[[], Any]) -> Any:
    """Answers are kept on the user's object, which lasts for one request."""
    if not user:  # A template that is drawn without its request.
        return False
    answers = user.__dict__.setdefault("_access_answers", {})
    if key not in answers:
        answers[key] = ask()
    return answers[key]
