"""Whose address a request has, behind one proxy or several."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

Network = IPv4Network | IPv6Network


def behind(application: WSGIApplication, trusted: str, outer: Sequence[Network]) -> WSGIApplication:
    """`trusted` is the peer whose X-Forwarded-For is read, and `outer` are the proxies in front of that one."""

    def with_client_address(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if trusted in ("*", environ["REMOTE_ADDR"]) and (client := _client(environ, outer)):
            environ["REMOTE_ADDR"] = environ["REMOTE_HOST"] = str(client)
        return application(environ, start_response)

    return with_client_address


def _client(environ: WSGIEnvironment, outer: Sequence[Network]) -> IPv4Address | IPv6Address | None:
    """Each proxy appends its peer. So the client is the last that is no proxy, and could forge those before it."""
    client = None
    for hop in reversed(environ.get("HTTP_X_FORWARDED_FOR", "").split(",")):
        if not (address := _address(hop.strip())):
            break
        client = address
        if not any(address in network for network in outer):
            break
    return client


def _address(hop: str) -> IPv4Address | IPv6Address | None:
    """Some load balancers add the port."""
    with suppress(ValueError):
        is_bare = hop.count(":") > 1 and not hop.startswith("[")
        address = ip_address(hop if is_bare else urlsplit(f"//{hop}").hostname or "")
        return getattr(address, "ipv4_mapped", None) or address
    return None
