"""Slows down the guessing of passwords. Attempts are counted in the database, so every server process agrees."""

import ipaddress
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from optimizer.site.words import counted
from planner.accounts.models import SignInAttempt

logger = logging.getLogger(__name__)

WINDOW = timedelta(minutes=15)
# The tight limit is on a name from one address, so that somebody elsewhere cannot cheaply lock its owner out.
MOST_FAILURES = {("name_digest", "address"): 5, ("address",): 30, ("name_digest",): 100}


class TooManyAttempts(ValidationError):
    def __init__(self, seconds: int) -> None:
        wait = counted(math.ceil(seconds / 60), "minute")
        message = f"There have been too many wrong passwords. Try again in {wait}."
        super().__init__(message, "limited", {"wait": seconds})


@contextmanager
def limited(request: HttpRequest, name: str) -> Iterator[None]:
    """Counts as a failure if the block raises. Over a limit it raises TooManyAttempts, and the block does not run."""
    SignInAttempt.objects.filter(time__lte=timezone.now() - WINDOW).delete()
    who = {"name_digest": salted_hmac("sign-in", name, algorithm="sha256").hexdigest(), "address": _address(request)}
    # Stored before the count, so that guesses which arrive together see each other.
    attempt = SignInAttempt.objects.create(**who)
    if seconds := _seconds_to_wait(attempt):
        attempt.delete()
        logger.warning("Refused a sign-in from %s after too many failures", who["address"])
        raise TooManyAttempts(seconds)
    yield
    SignInAttempt.objects.filter(**who).delete()


def _seconds_to_wait(attempt: SignInAttempt) -> int:
    waits = [0]
    for fields, most in MOST_FAILURES.items():
        alike = SignInAttempt.objects.filter(**{field: getattr(attempt, field) for field in fields})
        for oldest in alike.exclude(pk=attempt.pk).order_by("-time")[most - 1 : most]:
            waits.append(max(1, math.ceil((oldest.time + WINDOW - attempt.time).total_seconds())))
    return max(waits)


def _address(request: HttpRequest) -> str:
    """The client's address. For IPv6 it is the /64, since one subscriber has all of that."""
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return "unknown"
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return str(address)
