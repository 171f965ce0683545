"""Single sign-on by OpenID Connect. Authlib speaks the protocol; this module decides which user it stands for."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from planner.accounts.access import Role
from planner.accounts.models import Account
from planner.accounts.users import Profile, create_user
from planner.history import log
from planner.history.models import Kind
from planner.settings.sso import Provider

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 120
NEW_ROLES = {"no-role": None, "viewer": Role.VIEWER, "planner": Role.PLANNER}


class Refused(Exception):
    """The message is for the person who tried to sign in."""


def is_on() -> bool:
    return settings.OIDC is not None


def _provider() -> Provider:
    if settings.OIDC is None:
        raise Refused("Single sign-on is not set up.")
    return settings.OIDC


def send_to_provider(request: HttpRequest, callback: str) -> HttpResponse:
    with _talking_to_provider() as client:
        return client.authorize_redirect(request, callback)


def user_from_callback(request: HttpRequest) -> User:
    provider = _provider()
    with _talking_to_provider() as client:
        expected = {
            "iss": {"essential": True, "value": client.server_metadata["issuer"]},
            "aud": {"essential": True, "value": provider.client_id},
        }
        token = client.authorize_access_token(request, claims_options=expected, leeway=CLOCK_SKEW_SECONDS)
        # Authlib fills in `userinfo` only from an ID token that it has verified.
        claims = dict(token["userinfo"]) if "id_token" in token else {}
        if not (isinstance(claims.get("sub"), str) and claims["sub"]):
            raise ValueError("The answer holds no ID token with a subject.")
        if not {"email", "email_verified"} <= claims.keys() and _needs_userinfo(provider, client, claims):
            claims = _completed(claims, _userinfo(client, token, needed="email" not in claims))
    user = _user_for(provider, claims)
    if not user.is_active:
        raise Refused("Your user is deactivated. Ask an administrator.")
    return user


def _needs_userinfo(provider: Provider, client: Any, claims: Mapping[str, Any]) -> bool:
    """The email counts only at the first sign-in."""
    is_known = Account.objects.filter(issuer=provider.issuer, subject=claims["sub"]).exists()
    return bool(client.server_metadata.get("userinfo_endpoint")) and not is_known


def _userinfo(client: Any, token: Any, *, needed: bool) -> dict[str, Any]:
    try:
        return dict(client.userinfo(token=token))
    except Exception as error:
        if needed:
            raise
        logger.warning("The provider gave no userinfo, so the email counts as unverified: %r", error)
        return {}


def _completed(claims: dict[str, Any], userinfo: dict[str, Any]) -> dict[str, Any]:
    """Okta's ID token holds the email, and only its userinfo says whether that is verified."""
    if userinfo.get("sub") != claims["sub"]:
        return claims
    merged = userinfo | claims
    # The userinfo's `email_verified` counts only for the address in the userinfo.
    is_same = _ascii_lower(str(userinfo.get("email"))) == _ascii_lower(str(merged.get("email")))
    return merged if is_same and _is_true(userinfo.get("email_verified")) else merged | {"email_verified": False}


def _is_true(claim: object) -> bool:
    """Cognito sends it as text."""
    return claim is True or claim == "true"


@contextmanager
def _talking_to_provider() -> Iterator[Any]:
    provider = _provider()
    try:
        client = _client(provider)
        if (issuer := client.load_server_metadata().get("issuer", "")).rstrip("/") != provider.issuer:
            raise ValueError(f"The provider calls itself {issuer!r}, which is not HALLPLAN_OIDC_ISSUER.")
        yield client
    except Exception as error:
        # Authlib, its JOSE library and requests share no base class, and a provider's answer can be anything.
        logger.warning("Single sign-on failed: %r", error)
        raise Refused("Single sign-on did not succeed. Try again; the server's log has the reason.") from error


@cache
def _client(provider: Provider) -> Any:
    from authlib.integrations.django_client import OAuth

    return OAuth().register(
        "sso",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )


@transaction.atomic
def _user_for(provider: Provider, claims: Mapping[str, Any]) -> User:
    """A known subject finds its user. The email is used only at first, as it can pass to someone else."""
    identity = {"issuer": provider.issuer, "subject": claims["sub"]}
    if known := Account.objects.filter(**identity).first():
        return known.user
    email = str(claims.get("email") or "") if _is_true(claims.get("email_verified")) else ""
    expecting = Account.objects.select_for_update().filter(awaits_sso=True).exclude(user__email="")
    # Not `iexact`: a database's case folding can make two different addresses equal.
    matches = [account for account in expecting if _ascii_lower(account.user.email) == _ascii_lower(email)]
    if len(matches) == 1:
        user = matches[0].user
    elif provider.new_users in NEW_ROLES and not matches:
        role = NEW_ROLES[provider.new_users]
        name = _free_name(str(claims.get("preferred_username") or claims.get("email") or "user"))
        may_create = role == Role.PLANNER
        user = create_user(Profile(username=name, email=email[:254], role_everywhere=role, may_create_sites=may_create))
    else:
        hint = f"for {email}" if email else "for you, as the provider gave no verified email"
        raise Refused(f"There is no user {hint}. Ask an administrator.")
    Account.objects.filter(user=user).update(awaits_sso=False, **identity)
    log.record(Kind.ACCESS, f"Linked {user} to single sign-on", after=identity)
    return user


def _ascii_lower(text: str) -> bytes:
    return text.encode(errors="replace").lower()


def _free_name(wanted: str) -> str:
    stem = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:140]
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
