"""Whose address a request has, behind one proxy or several."""

import threading
from ipaddress import ip_network

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from planner.cli import proxies, web
from planner.settings import environment

OUTER = [ip_network("10.1.0.0/24"), ip_network("192.0.2.7")]


def echo(environ, start_response):
    start_response("200 OK", [])
    return [f"{environ['wsgi.url_scheme']} {environ['REMOTE_ADDR']}".encode()]


@pytest.mark.parametrize(
    ("forwarded", "outer", "client"),
    [
        ("203.0.113.5", [], "203.0.113.5"),
        ("198.51.100.1, 203.0.113.5", [], "203.0.113.5"),
        ("203.0.113.5, 10.1.0.9", OUTER, "203.0.113.5"),
        ("198.51.100.1, 203.0.113.5, 192.0.2.7, 10.1.0.9", OUTER, "203.0.113.5"),
        ("198.51.100.1, 10.1.0.9, 203.0.113.5", OUTER, "203.0.113.5"),  # It went round the outer proxy.
        ("198.51.100.1, unknown, 10.1.0.9", OUTER, "10.1.0.9"),
        ("203.0.113.5:4711, ::ffff:10.1.0.9", OUTER, "203.0.113.5"),
        ("[2001:db8::1]:4711,10.1.0.9", OUTER, "2001:db8::1"),
        ("2001:db8::1", OUTER, "2001:db8::1"),
        ("[", OUTER, "127.0.0.1"),
        ("", OUTER, "127.0.0.1"),
    ],
)
def test_the_client_is_the_last_address_that_is_no_proxy(forwarded, outer, client):
    environ = {"REMOTE_ADDR": "127.0.0.1", "HTTP_X_FORWARDED_FOR": forwarded, "wsgi.url_scheme": "http"}
    assert proxies.behind(echo, "127.0.0.1", outer)(environ, lambda *_: None) == [f"http {client}".encode()]


@pytest.mark.parametrize(
    ("trusted", "seen"),
    [("127.0.0.1", "https 203.0.113.5"), ("*", "https 203.0.113.5"), ("192.0.2.1", "http 127.0.0.1")],
)
def test_only_the_trusted_peer_is_believed(settings, monkeypatch, trusted, seen):
    settings.TRUSTED_PROXY, settings.OUTER_PROXIES = trusted, OUTER
    monkeypatch.setattr(web, "application", echo)
    server, [listener] = web.create_server(host="127.0.0.1", port=0)
    threading.Thread(target=server.run, daemon=True).start()
    headers = {"X-Forwarded-For": "198.51.100.1, 203.0.113.5, 10.1.0.9", "X-Forwarded-Proto": "https"}
    try:
        with requests.Session() as session:
            session.trust_env = False
            assert session.get(f"http://127.0.0.1:{listener.getsockname()[1]}/", headers=headers).text == seen
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(server.close)


def test_the_list_of_proxies_is_read_or_refused_by_name(monkeypatch):
    monkeypatch.setenv("HALLPLAN_OUTER_PROXIES", "10.1.0.0/24, 192.0.2.7")
    assert environment.networks("HALLPLAN_OUTER_PROXIES") == OUTER
    monkeypatch.setenv("HALLPLAN_OUTER_PROXIES", "*")
    with pytest.raises(ImproperlyConfigured, match="HALLPLAN_OUTER_PROXIES must look like"):
        environment.networks("HALLPLAN_OUTER_PROXIES")
