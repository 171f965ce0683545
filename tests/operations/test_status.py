import gc

import pytest
from django.db import OperationalError
from django.urls import reverse

from planner.accounts.models import Account
from planner.runs import status
from planner.workers import queues
from planner.workers.models import SILENCE, Workers
from tests.operations.test_recovery import worker


def broken(error):
    def fail(*_):
        raise error

    return fail


def test_healthz_needs_no_login_and_counts(client, queued):
    worker()
    worker("dead", silent=SILENCE * 2)
    response = client.get("/healthz")
    expected = {"status": "ok", "database": "ok", "broker": "ok", "workers": 1, "queue": {"queued": 1, "running": 0}}
    assert (response.status_code, response.json()) == (200, expected)


@pytest.mark.parametrize(
    ("query", "code"), [("", 503), ("check=database", 200), ("check=workers", 503), ("check=", 400)]
)
def test_healthz_with_no_worker(client, db, query, code):
    assert client.get(f"/healthz?{query}").status_code == code


@pytest.mark.embedded
def test_asking_the_embedded_queue_keeps_none_of_its_connections():
    with queues.connected() as connection:
        pool = connection.default_channel.session.bind.pool
    gc.disable()
    try:
        before = pool.checkedout()
        queues.lengths()
        assert pool.checkedout() == before
    finally:
        gc.enable()


def test_a_database_that_is_down_is_reported_without_its_address(web, queued, monkeypatch):
    monkeypatch.setattr(Workers, "alive", broken(OperationalError("no route to db.internal")))
    for path in ("/healthz", reverse("run-progress", args=[queued.pk])):
        response = web.get(path)
        assert (response.status_code, "down" in response.text, "db.internal" in response.text) == (503, True, False)


def test_a_queued_run_says_when_no_worker_is_alive(web, api, queued):
    def reasons():
        return web.get(queued.get_absolute_url()).text, api.get(f"/api/v1/runs/{queued.pk}/").json()["waiting"]

    assert all(status.NO_WORKER in text for text in reasons())
    worker()
    assert not any(status.NO_WORKER in text for text in reasons())


def test_the_status_page_keeps_machines_and_other_sites_from_those_who_may_not_see_them(
    web, admin_client, queued, monkeypatch
):
    worker("rack-7")
    monkeypatch.setattr(queues, "lengths", broken(queues.BrokerDown("redis.internal refused")))
    Account.objects.all().delete()
    secrets = ("rack-7", "redis.internal", "Paper site")
    assert all(secret in admin_client.get("/status/").text for secret in secrets)
    page = web.get("/status/").text
    assert "broker cannot be reached" in page
    assert "1 run is not shown" in page
    assert not any(secret in page for secret in secrets)


def test_a_nul_character_in_a_search_is_no_server_error(web, scenario):
    assert web.get(reverse("records", args=[scenario.site_id, "racks"]), {"q": "a\0b"}).status_code in (200, 400)
