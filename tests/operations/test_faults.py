"""Real processes die, on whichever database the tests run. The tests share a server, and leave it whole."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from planner.runs.status import NO_WORKER
from tests.operations.faults import (
    attempts,
    family,
    has_ended,
    health,
    is_planned,
    searching,
    short_run,
    solver_of,
    worker_of,
)
from tests.runs.samples import site
from tests.server import Server, wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends signals")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("faults"), web=1) as running:
        running.create_first_admin()
        yield running


def restart(server, how, workers=None):
    processes = family(server)
    codes = server.stop(how)
    wait_for(lambda: all(map(has_ended, processes)), seconds=20)
    server.start(workers=workers)
    return codes


def test_a_killed_solver_fails_its_run_alone(server):
    run_id = searching(server)
    worker, other = worker_of(server, run_id), short_run(server)
    assert is_planned(server, other)
    solver_of(server, run_id).kill()
    assert "crashed" in server.wait_for_run(run_id)["error"]
    assert not has_ended(worker)
    assert f"Run {run_id} failed" in server.logs()


def test_a_solver_gives_way_to_the_pages(server):
    """Linux weighs niceness only within a session."""
    run_id = searching(server)
    solver = solver_of(server, run_id)
    assert solver.nice() > psutil.Process(server.process.pid).nice()
    assert os.getsid(solver.pid) == os.getsid(server.process.pid)
    server.api("POST", f"runs/{run_id}/cancel/")


def test_a_run_survives_a_stop_and_kills_of_its_worker_and_of_everything(server):
    run_id = searching(server)
    assert set(restart(server, signal.SIGTERM, workers=1 if server.team else None)) == {0}
    solver = solver_of(server, run_id)
    assert attempts(server, run_id) == 1, "An orderly stop costs no attempt."

    worker_of(server, run_id).kill()
    wait_for(lambda: attempts(server, run_id) == 2 and has_ended(solver), seconds=60, longest_pause=1)

    restart(server, signal.SIGKILL)
    server.api("POST", f"runs/{run_id}/stop/")
    assert (server.wait_for_run(run_id)["state"], attempts(server, run_id)) == ("done", 3)


def test_a_run_that_keeps_losing_its_worker_fails_with_a_reason(server):
    run_id = searching(server)
    for attempt in (1, 2, 3):
        wait_for(lambda attempt=attempt: attempts(server, run_id) == attempt, seconds=60, longest_pause=1)
        worker_of(server, run_id).kill()
    assert "each of 3 attempts" in server.wait_for_run(run_id)["error"]


def test_a_task_delivered_many_times_gives_one_result(server):
    run_id = short_run(server)
    code = "import django, planner.celery; django.setup(); from planner.workers.queues import send; "
    code += f"assert send('runs.execute', [{run_id}] * 4, 'long')"
    subprocess.run([sys.executable, "-c", code], env=server.environment, cwd=server.cwd, check=True)
    assert is_planned(server, run_id)
    # The queue keeps its order, so the copies have been delivered once a later run is done.
    assert is_planned(server, server.start_run(scenario=server.import_site(site())["scenario"], time_limit=100))
    assert (attempts(server, run_id), server.logs().count(f"Run {run_id} started")) == (1, 1)


def test_a_long_batch_does_not_starve_a_short_run(server):
    batch = [searching(server)]
    scenario = server.api("GET", f"runs/{batch[0]}/").json()["scenario"]
    slots = server.sql("SELECT sum(slots) FROM operations_worker")[0][0]
    batch += [server.start_run(scenario=scenario, time_limit=600) for _ in range(slots)]
    assert is_planned(server, short_run(server))
    assert server.api("GET", f"runs/{batch[-1]}/").json()["waiting"] == "Waiting for a free worker."
    for run_id in reversed(batch):
        assert server.api("POST", f"runs/{run_id}/cancel/").status_code == 200


def test_a_killed_import_leaves_the_site_as_it_was(server):
    site_id = server.import_site(site())["site"]
    before = server.api("GET", f"sites/{site_id}/site.json").json()
    large, rows = site(), [{"hall": "North", "row": f"R{index}"} for index in range(400)]
    large["halls"][0]["power_kw"] = 9000
    large["positions"] += [row | {"first": 1, "last": 100} for row in rows]
    large["racks"] += [
        row | {"name": f"{row['row']}-{n}", "number": n, "power_kw": 1} for row in rows for n in range(1, 101)
    ]
    with server.browser() as browser:
        files = {"file": ("site.json", json.dumps(large))}
        page = post(browser, f"{server.url}/import/", {"site": site_id}, files=files).url
        upload = re.search(r"(\d+)/$", page)[1]

        def state():
            return server.sql(f"SELECT state FROM imports_upload WHERE id = {upload}")[0][0]

        wait_for(lambda: state() == "previewed", longest_pause=1)
        post(browser, page, {"import": "", "attempt": 0, "site": site_id})
        wait_for(lambda: state() == "working")
        worker = worker_of(server, upload, "imports_upload")
        # This is reported only once rows are written. A team's web server learns it with no shared disk.
        wait_for(lambda: "Saving" in browser.get(f"{page}progress/").text or state() != "working")
        worker.kill()
        wait_for(lambda: state() != "working", seconds=60, longest_pause=1)
        assert "Nothing was changed" in browser.get(page).text
    assert server.api("GET", f"sites/{site_id}/site.json").json() == before


def post(browser, url, form, **options):
    browser.get(url)
    response = browser.post(url, form | {"csrfmiddlewaretoken": browser.cookies["hallplan_csrf"]}, **options)
    assert response.ok, response.text
    return response


@pytest.mark.embedded
def test_a_run_whose_message_is_lost_waits_for_a_worker_and_says_so(server):
    server.stop()
    server.start(workers=0)
    run_id = short_run(server)
    assert "No worker is running" in server.api("GET", f"runs/{run_id}/").json()["waiting"]
    assert (health(server).status_code, health(server).json()["queue"]["queued"]) == (503, 1)
    with closing(sqlite3.connect(server.data / "queue.sqlite3")) as queue, queue:
        assert queue.execute("DELETE FROM kombu_message WHERE visible").rowcount
    server.start_worker()
    assert is_planned(server, run_id)
    assert health(server).status_code == 200


@pytest.mark.postgresql
def test_a_broker_outage_loses_no_run(server):
    under_way = searching(server)
    server.redis.kill()
    try:
        accepted = short_run(server)
        assert (health(server).status_code, health(server).json()["broker"]) == (503, "down")
        assert health(server, "?check=database").status_code == 200
        server.wait_for_run(accepted, until=lambda run: "broker cannot be reached" in run["waiting"])
    finally:
        server.redis.start()
    assert is_planned(server, accepted)
    server.api("POST", f"runs/{under_way}/stop/")
    assert (server.wait_for_run(under_way)["state"], attempts(server, under_way)) == ("done", 1)
    assert server.redis.password not in server.logs()


@pytest.mark.postgresql
def test_a_search_goes_on_when_the_database_drops_its_connections(server):
    run_id = searching(server)
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    assert server.sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
    assert server.api("POST", f"runs/{run_id}/stop/").status_code == 202
    assert (server.wait_for_run(run_id)["state"], attempts(server, run_id)) == ("done", 1)


@pytest.mark.postgresql
def test_another_worker_takes_over_from_a_machine_that_falls_silent(server):
    run_id = searching(server)
    solver = solver_of(server, run_id)
    machine = psutil.Process(worker_of(server, run_id).ppid())
    frozen = machine.children(recursive=True)
    try:
        for process in frozen:
            process.suspend()
        server.api("POST", f"runs/{run_id}/stop/")
        run = server.wait_for_run(run_id)
        assert (run["state"], attempts(server, run_id)) == ("done", 2)
    finally:
        for process in frozen:
            process.resume()
    # Back again, it finds that the run is no longer its own.
    wait_for(lambda: has_ended(solver) and health(server).json()["workers"] == 4)
    assert server.api("GET", f"runs/{run_id}/").json() == run


def test_a_run_whose_only_worker_was_killed_says_that_it_waits(server):
    restart(server, signal.SIGTERM, workers=1)
    run_id = searching(server)
    processes = family(server)
    server.workers[-1].kill()
    wait_for(lambda: all(map(has_ended, processes)), seconds=20)
    server.sql("UPDATE operations_worker SET seen = '2000-01-01'")  # Spares the wait for their silence.
    run = server.wait_for_run(run_id, until=lambda run: run["state"] != "running")
    assert (run["state"], run["gpus"], run["waiting"]) == ("queued", None, NO_WORKER)
    with server.browser() as browser:
        assert NO_WORKER in browser.get(f"{server.url}/runs/{run_id}/").text
        assert ">Running<" not in browser.get(f"{server.url}/runs/").text
    server.api("POST", f"runs/{run_id}/stop/")
    restart(server, signal.SIGTERM)
    assert server.wait_for_run(run_id)["state"] == "done"
