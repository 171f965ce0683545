"""Issue and recognise API tokens."""

import hashlib
import secrets

from django.contrib.auth.models import User

from planner.accounts.models import Token


def digest_of(secret: str) -> str:
    # A token is 160 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(user: User) -> str:
    """A new token. This is the only time that it can be seen."""
    secret = secrets.token_hex(20)
    Token.objects.create(user=user, digest=digest_of(secret), hint=secret[-4:])
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.select_related("user").filter(digest=digest_of(secret), user__is_active=True).first()
