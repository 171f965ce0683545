"""The one-time link that creates the first administrator."""

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.crypto import salted_hmac


def is_needed() -> bool:
    """True until an administrator can sign in. One that `hallplan token` made has no password, and cannot."""
    administrators = User.objects.filter(is_superuser=True, is_active=True)
    if settings.OIDC and administrators.filter(account__issuer=settings.OIDC.issuer).exists():
        return False
    return not administrators.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


def link_key() -> str:
    """Derived from the secret key, so every process agrees on it. It changes once any password is set."""
    passwords = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).order_by("pk")
    state = "".join(passwords.values_list("password", flat=True))
    return salted_hmac("first administrator", state, settings.SECRET_KEY, algorithm="sha256").hexdigest()[:40]


def link_path() -> str:
    return reverse("first-admin", args=[link_key()])
