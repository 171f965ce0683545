"""Reads HALLPLAN_OIDC_*. The settings import it, so it imports no models."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

NEW_USERS = ("refuse", "no-role", "viewer", "planner")
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    name: str
    new_users: str


def provider_from(environment: Mapping[str, str]) -> Provider | None:
    needed = {name: environment.get(f"HALLPLAN_OIDC_{name}", "") for name in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")}
    if not any(needed.values()):
        return None
    if missing := [f"HALLPLAN_OIDC_{name}" for name, value in needed.items() if not value]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    address = urlsplit(needed["ISSUER"])
    if address.scheme != "https" and not (address.scheme == "http" and address.hostname in LOOPBACK):
        raise ImproperlyConfigured("HALLPLAN_OIDC_ISSUER must start with https://.")
    new_users = environment.get("HALLPLAN_OIDC_NEW_USERS") or NEW_USERS[0]
    if new_users not in NEW_USERS:
        raise ImproperlyConfigured(f"HALLPLAN_OIDC_NEW_USERS must be one of {', '.join(NEW_USERS)}.")
    name = environment.get("HALLPLAN_OIDC_NAME") or "single sign-on"
    return Provider(needed["ISSUER"].rstrip("/"), needed["CLIENT_ID"], needed["CLIENT_SECRET"], name, new_users)
