"""Give and take roles on a site."""

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from inventory.models import Site
from planner.accounts.access import Role, Visitor, require
from planner.accounts.models import Membership
from planner.history import log
from planner.history.models import Kind


def set_role(by: Visitor, site: Site, user: User, role: Role | None, *, seen: str = "") -> None:
    """None removes the member. Raises ValidationError rather than let a site lock its own administrators out.

    `seen` is the version of the membership that the administrator was looking at, if any.
    """
    with transaction.atomic():
        # Locked first, or two administrators could remove each other at once.
        Site.objects.select_for_update().filter(pk=site.pk).first()
        require(by, Role.ADMINISTRATOR, site.pk)
        membership = site.memberships.filter(user=user)
        before = next((Role(each.role) for each in membership), None)
        if before == role:
            return
        if seen and seen not in (each.version for each in membership):
            now = f"is now {before.label.lower()}" if before else "is no longer a member"
            raise ValidationError(f"That page was out of date, so nothing was changed: {user} {now}.")
        others = site.memberships.filter(role=Role.ADMINISTRATOR, user__is_active=True).exclude(user=user)
        if before == Role.ADMINISTRATOR and not others.exists() and not getattr(by, "is_superuser", False):
            raise ValidationError(f"{user} is the site's only administrator. Appoint another one first.")
        if role is None:
            membership.delete()
        else:
            Membership.objects.update_or_create(site=site, user=user, defaults={"role": role})
        summary = f"Gave {user} the {role.label.lower()} role" if role else f"Removed {user} from the members"
        log.record(Kind.ACCESS, summary, site=site, before=_shown(before), after=_shown(role))


def appoint_founder(site: Site, user: User) -> None:
    Membership.objects.create(site=site, user=user, role=Role.ADMINISTRATOR)


def _shown(role: Role | None) -> dict[str, str] | None:
    return {"role": role.label.lower()} if role else None
