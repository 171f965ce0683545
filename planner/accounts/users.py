"""Create and change users. None is ever deleted: deactivating one keeps the history true."""

from dataclasses import asdict, dataclass

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from inventory.sitefile.fields import Record
from planner.accounts.access import Role, Visitor, require
from planner.accounts.models import Account
from planner.history import log
from planner.history.models import Kind


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that an administrator decides about a user, but for the password."""

    username: str
    email: str = ""
    is_active: bool = True
    is_superuser: bool = False
    may_create_sites: bool = False
    role_everywhere: int | None = None
    single_sign_on: bool = False


def account_of(user: User) -> Account:
    return getattr(user, "account", None) or Account(user=user)


def profile_of(user: User) -> Profile:
    account = account_of(user)
    return Profile(
        username=user.username,
        email=user.email,
        is_active=user.is_active,
        is_superuser=user.is_superuser,
        may_create_sites=account.may_create_sites,
        role_everywhere=account.role_everywhere,
        single_sign_on=account.awaits_sso or bool(account.subject),
    )


@transaction.atomic
def create_user(profile: Profile, password: str = "") -> User:
    """Without a password, the user can use only single sign-on and tokens."""
    user = User()
    user.set_password(password or None)
    _store(user, profile)
    log.record(Kind.ACCESS, f"Created the user {user}", after=_shown(profile))
    return user


@transaction.atomic
def change_user(by: Visitor, user: User, profile: Profile, password: str = "", *, seen: Profile) -> User:
    """`seen` is the profile that the administrator started from. A new password ends the user's sessions."""
    # As they are now, and locked: two administrators must not be able to demote each other at once.
    locked = {each.pk: each for each in User.objects.select_for_update().filter(pk__in=[by.pk, user.pk]).order_by("pk")}
    require(locked.get(by.pk or 0, by), Role.ADMINISTRATOR)
    user = locked[user.pk]
    before = profile_of(user)
    # If the change has been made already, as after a second press of Save, that is no conflict.
    if before not in (seen, profile):
        raise ValidationError("Someone else has changed this user. Reload the page to see how.", "conflict")
    if user.pk == by.pk and not (profile.is_active and profile.is_superuser):
        raise ValidationError("You cannot deactivate or demote yourself. Ask another administrator.")
    if password:
        user.set_password(password)
        log.record(Kind.ACCESS, f"Set the password of {user}")
    _store(user, profile)
    if profile != before:
        log.record(Kind.ACCESS, f"Changed the user {user}", before=_shown(before), after=_shown(profile))
    return user


def _store(user: User, profile: Profile) -> None:
    user.username, user.email = profile.username, profile.email
    user.is_active, user.is_superuser = profile.is_active, profile.is_superuser
    user.save()
    account = account_of(user)
    account.may_create_sites, account.role_everywhere = profile.may_create_sites, profile.role_everywhere
    if not profile.single_sign_on:
        account.issuer = account.subject = ""
    account.awaits_sso = profile.single_sign_on and not account.subject
    account.save()


def _shown(profile: Profile) -> Record:
    shown = asdict(profile)
    shown["role_everywhere"] = Role(profile.role_everywhere).label.lower() if profile.role_everywhere else "none"
    shown["active"], shown["administrator"] = shown.pop("is_active"), shown.pop("is_superuser")
    return shown
