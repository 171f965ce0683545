"""Who may do what. Every page, route and download checks here. See docs/access.md."""

from typing import TypeGuard, TypeVar

from django.contrib.auth import get_user_model
from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, Model, Q, QuerySet

from planner.accounts.models import Account, Membership, Role

Visitor = AbstractBaseUser | AnonymousUser
Row = TypeVar("Row", bound=Model)


def role_on(user: Visitor, site_id: int) -> Role | None:
    """The higher of the user's role as a member and their role on every site."""
    if not _is_signed_in(user):
        return None
    if _is_superuser(user):
        return Role.ADMINISTRATOR
    here = Membership.objects.filter(user_id=user.pk, site_id=site_id).values_list("role", flat=True)
    everywhere = Account.objects.filter(user_id=user.pk).values_list("role_everywhere", flat=True)
    return max(map(Role, filter(None, here.union(everywhere))), default=None)


def allowed(user: Visitor, role: Role, site_id: int | None = None) -> bool:
    """Whether the user holds a role on a site or, with no site, on the install.

    On the install, a viewer is anyone who is signed in, and a planner is someone who may create sites.
    """
    if site_id is not None:
        return (role_on(user, site_id) or 0) >= role
    if not _is_signed_in(user):
        return False
    if role == Role.VIEWER or _is_superuser(user):
        return True
    return role == Role.PLANNER and Account.objects.filter(user_id=user.pk, may_create_sites=True).exists()


def require(user: Visitor, role: Role, site_id: int | None = None) -> None:
    if not allowed(user, role, site_id):
        raise PermissionDenied(refusal(role, site_id))


def refusal(role: Role, site_id: int | None) -> str:
    if site_id is not None:
        return f"This needs the {role.label.lower()} role on the site. Ask one of the site's administrators."
    if role == Role.PLANNER:
        return "You may not create sites. Ask an administrator of this install."
    return "Only an administrator of this install may do this."


def may_import(user: Visitor) -> bool:
    """Whether there is anywhere that the user may import to: a new site, or one that they plan."""
    planning = Q(account__role_everywhere__gte=Role.PLANNER) | Q(memberships__role__gte=Role.PLANNER)
    if allowed(user, Role.PLANNER):
        return True
    return _is_signed_in(user) and get_user_model().objects.filter(planning, pk=user.pk).exists()


def require_importer(user: Visitor) -> None:
    if not may_import(user):
        raise PermissionDenied("This needs the planner role on a site, or leave to create one. Ask an administrator.")


def holding(user: Visitor, role: Role, rows: QuerySet[Row], site_lookup: str = "site") -> QuerySet[Row]:
    """The rows on whose site the user holds a role. `site_lookup` leads from a row to its site: `pk` for sites."""
    if not _is_signed_in(user):
        return rows.none()
    if _is_superuser(user):
        return rows
    sites = Membership.objects.filter(user_id=user.pk, role__gte=role).values("site")
    everywhere = Exists(Account.objects.filter(user_id=user.pk, role_everywhere__gte=role))
    return rows.filter(Q(**{f"{site_lookup}__in": sites}) | Q(everywhere, **{f"{site_lookup}__isnull": False}))


def visible(user: Visitor, rows: QuerySet[Row], site_lookup: str = "site") -> QuerySet[Row]:
    return holding(user, Role.VIEWER, rows, site_lookup)


def _is_signed_in(user: Visitor) -> TypeGuard[AbstractBaseUser]:
    return user.is_authenticated and user.is_active


def _is_superuser(user: Visitor) -> bool:
    return getattr(user, "is_superuser", False)
