"""Turns environment variables into settings, and refuses a bad one by name. No message repeats a password."""

import json
import os
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, quote, urlencode, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

CONNECT_SECONDS = 3


def database(url: str | None, folder: Path) -> dict[str, Any]:
    if not url:
        return {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": folder / "hallplan.sqlite3",
            # Without IMMEDIATE, a transaction that reads and then writes fails when another process wrote in between.
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    advice = "DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:5432/NAME. Unset it to use SQLite."
    if not _split(url, ("postgres", "postgresql"), advice).path.strip("/"):
        raise ImproperlyConfigured(advice)
    parsed: dict[str, Any] = dict(dj_database_url.parse(url, conn_max_age=60, conn_health_checks=True))
    # A database that has vanished from the network must fail a query, not hang it.
    patience = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 10, "keepalives_interval": 5}
    return parsed | {"OPTIONS": patience | parsed.get("OPTIONS", {})}


def broker(url: str | None, folder: Path) -> tuple[str, dict[str, Any], dict[str, Any]]:
    """Celery's address and transport options, and the cache for an import's progress, which is kept beside them."""
    if not url:
        cache = {"BACKEND": "django.core.cache.backends.filebased.FileBasedCache", "LOCATION": folder / "progress"}
        # Kombu would cut the address at a ";", and SQLAlchemy at a "?". The latter decodes it.
        return f"sqla+sqlite:///{quote(str(folder / 'queue.sqlite3'))}", {"connect_args": {"timeout": 20}}, cache
    advice = "CELERY_BROKER_URL must look like redis://:PASSWORD@HOST:6379/0. Unset it to use the embedded queue."
    if (number := _split(url, ("redis", "rediss"), advice).path.strip("/")) and not number.isdecimal():
        raise ImproperlyConfigured(advice)
    url = url.replace(";", "%3B")  # To Kombu it would begin a second address.
    if urlsplit(url).scheme == "rediss":
        url = _verifying(url)
    patience = {"socket_connect_timeout": CONNECT_SECONDS, "socket_timeout": 2 * CONNECT_SECONDS}
    cache = {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": url, "KEY_PREFIX": "hallplan"}
    # JSON, as the default of pickle would let whoever can write to Redis run code here.
    return url, patience | {"socket_keepalive": True}, cache | {"OPTIONS": patience | {"serializer": json}}


def _verifying(url: str) -> str:
    """Unless the address says otherwise, Kombu accepts any certificate.

    The options are put in the one spelling that Kombu, for the queue, and redis-py, for the cache, read alike.
    """
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    certificate = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if certificate not in ("required", "optional", "none"):
        raise ImproperlyConfigured("In CELERY_BROKER_URL, ssl_cert_reqs must be required or none.")
    checks_name = certificate != "none" and options.get("ssl_check_hostname", "").lower() not in ("false", "no", "0")
    options |= {"ssl_cert_reqs": certificate, "ssl_check_hostname": str(checks_name).lower()}
    return f"{address}?{urlencode(options)}"


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each) for each in os.environ.get(name, "").replace(",", " ").split()]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must look like 192.0.2.7,10.1.0.0/24: {error}.") from None


def public_url() -> SplitResult | None:
    """The address at which browsers reach the proxy."""
    if not (url := os.environ.get("HALLPLAN_URL")):
        return None
    advice = "HALLPLAN_URL must look like https://hallplan.example.com, with no path."
    parts = _split(url, ("https", "http"), advice)
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.username:
        raise ImproperlyConfigured(advice)
    return parts


def megabytes(name: str) -> int | None:
    if not (text := os.environ.get(name)):
        return None
    if not (text.isdecimal() and int(text)):
        raise ImproperlyConfigured(f"{name} must be a whole number of megabytes, such as 8000.")
    return int(text)


def _split(url: str, schemes: tuple[str, ...], advice: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ImproperlyConfigured(f"{advice} Percent-encode any / ? # [ ] in a password.") from None
    if parts.scheme not in schemes:
        raise ImproperlyConfigured(advice)
    return parts
