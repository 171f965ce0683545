"""Issue, recognise and revoke API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from inventory.sitefile.fields import Record
from planner.accounts.models import Token
from planner.history import log
from planner.history.models import Kind


def digest_of(secret: str) -> str:
    # A token is 160 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


@transaction.atomic
def issue_token(user: User, *, name: str = "", read_only: bool = False, days: int | None = None) -> str:
    """A new token. This is the only time that it can be seen. Without `days` it never expires."""
    secret = secrets.token_hex(20)
    token = Token.objects.create(
        user=user,
        digest=digest_of(secret),
        hint=secret[-4:],
        name=name,
        read_only=read_only,
        expires=None if days is None else timezone.now() + timedelta(days=days),
    )
    log.record(Kind.ACCESS, f"Issued the token {token} to {user}", after=_shown(token))
    return secret


def find_token(secret: str) -> Token | None:
    """The caller must check whether it has expired."""
    return Token.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()


@transaction.atomic
def revoke_token(token: Token) -> None:
    log.record(Kind.ACCESS, f"Revoked the token {token} of {token.user}", before=_shown(token))
    token.delete()


def _shown(token: Token) -> Record:
    return {
        "read_only": token.read_only,
        "expires": f"{token.expires:%Y-%m-%d %H:%M} UTC" if token.expires else "never",
    }
