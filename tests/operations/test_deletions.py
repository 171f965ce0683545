"""A site, scenario or run is deleted between any two queries of a request about it."""

import threading
from itertools import count

import pytest
from django.db import connection
from django.db.models.signals import pre_delete

from inventory.models import Site
from planner.runs import parts, service
from planner.runs.models import Part, Run
from planner.sites import editing, importing
from planner.sites.scenarios.models import Scenario
from tests.operations.test_status import broken
from tests.runs import samples
from tests.server import wait_for

pytestmark = pytest.mark.django_db(transaction=True)

DELETIONS = {
    "site": lambda user, run: editing.delete_site(Site.objects.get(pk=run.site_id)),
    "scenario": lambda user, run: editing.delete_scenario(Scenario.objects.get(pk=run.scenario_id)),
    "run": lambda user, run: service.delete(user, Run.objects.get(pk=run.pk)),
}


@pytest.fixture
def new_run(user, done):
    """A finished run on a site of its own, with no solving."""
    pieces = {part.name: parts.unpacked(part) for part in done.parts.all()}

    def make():
        scenario = importing.apply(samples.site()).scenario
        run = Run.objects.get(pk=done.pk)
        run.pk, run.site, run.scenario = None, scenario.site, scenario
        run.save()
        Part.objects.bulk_create(parts.packed(pieces, site_id=run.site_id, run=run))
        return run

    return make


class Deleting:
    """Deletes before the query of this number, of those that are in no transaction."""

    def __init__(self, number, delete):
        self.left, self.delete = number, delete

    def __call__(self, execute, *query):
        if not connection.in_atomic_block and not is_in_snapshot():
            self.left -= 1
            if self.left == -1:
                self.delete()
        return execute(*query)


def is_in_snapshot():
    return connection.vendor == "sqlite" and connection.connection.in_transaction


@pytest.mark.parametrize(
    ("doomed", "path", "body"),
    [
        ("site", "/sites/{0.site_id}/limits/", None),
        ("site", "/scenarios/{0.scenario_id}/optimize/", lambda run: {"time_limit": 5}),
        ("scenario", "/api/v1/runs/", lambda run: {"scenario": run.scenario_id}),
        ("scenario", "/api/v1/runs/", lambda run: {"kind": "caps", "base": run.pk}),
        ("run", "/api/v1/runs/", lambda run: {"kind": "caps", "base": run.pk}),
        ("run", "/api/v1/runs/{0.pk}/plan.json", None),
    ],
)
def test_a_request_that_loses_its_subject_says_so(user, web, api, new_run, doomed, path, body):
    client, told = api if path.startswith("/api/") else web, 0
    for number in count():
        run = new_run()
        deleting = Deleting(number, lambda run=run: DELETIONS[doomed](user, run))
        with connection.execute_wrapper(deleting):
            response = client.post(path.format(run), body(run)) if body else client.get(path.format(run))
        if deleting.left >= 0:
            break
        assert response.status_code < 500, number
        told += (response.status_code, f"The {doomed} has just been deleted." in response.text) == (404, True)
    assert told and response.status_code < 400


def test_a_bug_is_not_taken_for_a_deletion(api, done, monkeypatch):
    done.parts.all().delete()
    with pytest.raises(Part.DoesNotExist):
        api.get(f"/api/v1/runs/{done.pk}/plan.json")
    # The new site is read, and then rolled back.
    monkeypatch.setattr("planner.sites.records.views.Sites.present", broken(KeyError()))
    with pytest.raises(KeyError):
        api.post("/api/v1/sites/", {"name": "New"})


@pytest.mark.postgresql
@pytest.mark.parametrize(("doomed", "model"), [("site", Site), ("scenario", Scenario), ("run", Run)])
def test_a_run_that_is_started_during_a_deletion_fails_neither(user, api, done, doomed, model):
    codes = []

    def start():
        try:
            codes.append(api.post("/api/v1/runs/", {"kind": "caps", "base": done.pk}).status_code)
        finally:
            connection.close()

    def has_ended_or_waits():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))")
            return not other.is_alive() or cursor.fetchone()

    def meanwhile(**_):
        other.start()
        wait_for(has_ended_or_waits)

    other = threading.Thread(target=start)
    pre_delete.connect(meanwhile, model)
    try:
        DELETIONS[doomed](user, done)
    finally:
        pre_delete.disconnect(meanwhile, model)
        other.join()
    assert (codes, model.objects.exists()) == ([404], False)
