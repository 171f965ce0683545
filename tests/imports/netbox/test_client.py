import logging
import threading
import traceback

import pytest

from inventory.netbox import client, files
from inventory.netbox.client import Client, PullError, clean_address
from tests.imports.netbox.samples import named, read, site_of

TOKEN = "nbt_madeup.s3cr3t"


def test_a_pull_gives_the_same_site_as_the_exports(netbox):
    pulled, exported = site_of(files.read(Client(netbox.address, TOKEN).pull("oslo"), {})), site_of(read())
    assert (pulled["racks"], pulled["devices"]) == (exported["racks"], exported["devices"])
    assert named(pulled, "power_nodes").keys() == named(exported, "power_nodes").keys()
    assert all("site_id=7" in path for path, _ in netbox.seen if "/racks/" in path or "/power-feeds/" in path)


@pytest.mark.parametrize(
    ("token", "header"),
    [(TOKEN, f"Bearer {TOKEN}"), ("0123abcd", "Token 0123abcd"), (f" Bearer {TOKEN}\n", f"Bearer {TOKEN}")],
)
def test_sends_each_form_of_token_in_its_own_scheme(netbox, token, header):
    Client(netbox.address, token).sites()
    assert [sent for _, sent in netbox.seen] == [header]


def test_keeps_neither_the_token_nor_fields_that_it_does_not_need(netbox, caplog):
    with caplog.at_level(logging.DEBUG):
        kept = b"".join(file.data for file in Client(netbox.address, TOKEN).pull("Oslo"))
    assert b"a secret" not in kept
    assert "/api/dcim/racks/" in caplog.text
    assert "s3cr3t" not in kept.decode() + caplog.text


def test_pages_at_its_own_address_whatever_next_says(netbox, bystander):
    netbox.next_address = bystander.address
    site = site_of(files.read(Client(netbox.address, TOKEN).pull("Oslo"), {}))
    assert len(site["power_nodes"]) == 6
    assert bystander.seen == []


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_follows_no_redirect(netbox, bystander, status):
    netbox.respond = lambda request: request.send(status, b"", Location=f"{bystander.address}{request.path}")
    with pytest.raises(PullError, match="redirects elsewhere"):
        Client(netbox.address, TOKEN).sites()
    assert bystander.seen == []


def test_a_proxy_never_sees_a_token_in_clear(netbox, bystander, monkeypatch):
    monkeypatch.setenv("http_proxy", bystander.address)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert len(Client(netbox.address, TOKEN).sites()) == 2
    assert bystander.seen == []


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [
        (403, {"detail": f"Invalid token {TOKEN}"}, "refused the token"),
        (404, b"", "no NetBox API"),
        (502, TOKEN.encode(), "HTTP 502"),
        (200, b"<html>Sign in</html>", "does not answer like NetBox"),
        (200, [1], "does not answer like NetBox"),
        (200, {"count": 1, "results": [{"name": "no id"}]}, "does not answer like NetBox"),
        (200, {"count": 9, "next": "again", "results": [{"id": 1}]}, "do not add up"),
        (200, {"count": 9, "next": None, "results": [{"id": 1}]}, "do not add up"),
        (200, {"count": 10**9, "next": "more", "results": [{"id": 1}]}, "more than 1,000,000"),
    ],
)
def test_says_what_is_wrong_with_an_answer_without_repeating_it(netbox, status, body, message):
    netbox.respond = lambda request: request.send(status, body)
    with pytest.raises(PullError, match=message) as caught:
        Client(netbox.address, TOKEN).sites()
    assert "s3cr3t" not in "".join(traceback.format_exception(caught.value))


def test_names_the_list_that_the_token_may_not_view(netbox):
    usual = netbox.respond
    netbox.respond = lambda request: request.send(403, {}) if "power-feeds" in request.path else usual(request)
    with pytest.raises(PullError, match="may not view power feeds"):
        Client(netbox.address, TOKEN).pull("Oslo")


@pytest.mark.parametrize(("status", "header", "seconds"), [(429, "7", 7), (503, "2", 2), (429, "soon", 1)])
def test_waits_as_long_as_a_busy_netbox_asks(netbox, monkeypatch, status, header, seconds):
    usual, waits = netbox.respond, []
    netbox.respond = lambda request: usual(request) if waits else request.send(status, {}, **{"Retry-After": header})
    monkeypatch.setattr(client, "sleep", waits.append)
    assert len(Client(netbox.address, TOKEN).sites()) == 2
    assert waits == [seconds]


@pytest.mark.parametrize(
    ("header", "message", "requests"), [("0", "HTTP 429", 6), ("Fri, 31 Dec 2100 00:00:00 GMT", "too long", 1)]
)
def test_waits_neither_for_ever_nor_beyond_the_pull_s_time(netbox, header, message, requests):
    netbox.respond = lambda request: request.send(429, {}, **{"Retry-After": header})
    with pytest.raises(PullError, match=message):
        Client(netbox.address, TOKEN).sites()
    assert len(netbox.seen) == requests


@pytest.mark.parametrize(("status", "warnings"), [(404, 0), (403, 2)])
def test_does_without_cooling_objects_and_says_so_if_they_are_forbidden(netbox, status, warnings):
    usual = netbox.respond
    netbox.respond = lambda request: request.send(status, {}) if "/cooling-" in request.path else usual(request)
    reading = files.read(Client(netbox.address, TOKEN).pull("Oslo"), {})
    assert len(site_of(reading)["racks"]) == 1
    assert sum("may not view cooling" in warning for warning in reading.warnings) == warnings


def test_pulls_the_ports_of_modules_and_only_custom_fields_that_are_figures(netbox):
    lists, supply = netbox.lists, {"id": 4, "model": "PSU"}
    lists["modules"] = [
        {"id": n, "device": {"id": 1}, "module_bay": {"id": n, "name": f"PS{n}"}, "module_type": supply} for n in (1, 2)
    ]
    lists["power-port-templates"] = [{"id": 9, "module_type": supply, "maximum_draw": 2400}]
    lists["racks"][1]["custom_fields"] = {"max_kw": 17, "power_password": "a secret", "pin": 1234}
    pulled = Client(netbox.address, TOKEN).pull("Oslo")
    site = site_of(files.read(pulled, {}))
    assert (site["racks"][0]["power_kw"], site["positions"][1]["max_kw"]) == (2.4, 17)
    assert not [file.name for file in pulled if b"secret" in file.data or b"1234" in file.data]


def test_gives_up_on_a_silent_server(netbox, monkeypatch):
    done = threading.Event()
    netbox.respond = lambda request: done.wait(10)
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.05)
    with pytest.raises(PullError, match="did not answer in time"):
        Client(netbox.address, TOKEN).sites()
    done.set()


@pytest.mark.parametrize(("limit", "message"), [("PULL_SECONDS", "took more than"), ("MAX_UPLOAD_BYTES", "sent more")])
def test_a_whole_pull_is_limited_in_time_and_size(netbox, monkeypatch, limit, message):
    monkeypatch.setattr(client, limit, -1)
    with pytest.raises(PullError, match=message):
        Client(netbox.address, TOKEN).sites()


def test_reports_a_dropped_connection(netbox):
    netbox.respond = lambda request: None
    with pytest.raises(PullError, match=r"connection to .* failed"):
        Client(netbox.address, TOKEN).sites()


@pytest.mark.parametrize("name", ["", "Paris"])
def test_lists_the_sites_when_none_is_meant(netbox, name):
    with pytest.raises(PullError, match="Its sites are Bergen, Oslo"):
        Client(netbox.address, TOKEN).pull(name)


@pytest.mark.parametrize("token", ["", "two words", "abc\r\nX-Other: 1", "schlüssel"])
def test_refuses_what_cannot_be_a_token(netbox, token):
    with pytest.raises(PullError, match="not a NetBox token"):
        Client(netbox.address, token)


def test_takes_only_a_plain_address():
    assert clean_address(" https://netbox.example/dc/api/ ") == "https://netbox.example/dc"
    for address in ("netbox.example", "ftp://n.example", "https://me:pw@n.example", "http://n.example/?a", "http://["):
        with pytest.raises(PullError, match="home page"):
            clean_address(address)
