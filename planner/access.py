"""Who may do what. Every page, route and download asks here, and nowhere else.

Anyone who is signed in may view and plan every site. Administrators also manage the install.
"""

from enum import IntEnum
from typing import TypeVar

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet

Visitor = AbstractBaseUser | AnonymousUser
Row = TypeVar("Row", bound=Model)


class Role(IntEnum):
    VIEWER = 1
    PLANNER = 2
    ADMINISTRATOR = 3


def allowed(user: Visitor, role: Role, site_id: int | None = None) -> bool:
    """Whether the user holds a role on a site or, with no site, on the install."""
    if not (user.is_authenticated and user.is_active):
        return False
    return role < Role.ADMINISTRATOR or getattr(user, "is_superuser", False)


def require(user: Visitor, role: Role, site_id: int | None = None) -> None:
    if not allowed(user, role, site_id):
        raise PermissionDenied(f"This needs the {role.name.lower()} role. Ask an administrator.")


def visible(user: Visitor, rows: QuerySet[Row], site_lookup: str = "site") -> QuerySet[Row]:
    """The rows whose site the user may view. `site_lookup` leads from a row to its site: `pk` for sites."""
    return rows if allowed(user, Role.VIEWER) else rows.none()
