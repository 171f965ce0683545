"""`hallplan serve` as real processes."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.server import Server, wait_for
from tests.web.samples import GPUS, site, slow_site

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="finds child processes in Linux's /proc")


def children(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        if fields_of(stat)[1:2] == [str(pid)]:
            found.append(int(stat.parent.name))
    return found


def fields_of(stat):
    try:
        return stat.read_text().rpartition(")")[2].split()
    except OSError:
        return []


def is_alive(pid):
    return fields_of(Path(f"/proc/{pid}/stat"))[:1] not in ([], ["Z"])


def searching(server):
    """The id of a run that has a plan and is looking for a better one."""
    run_id = server.start_run(scenario=server.import_site(slow_site())["scenario"], time_limit=600)
    run = server.wait_for_run(run_id, until=lambda run: run["gpus"] or run["finished"])
    assert run["state"] == "running", run
    return run_id


def worker_and_solver(server):
    [worker] = children(server.process.pid)
    [solver] = children(worker)
    return worker, solver


def attempts(server, run_id):
    with closing(sqlite3.connect(server.data / "hallplan.sqlite3")) as database:
        return database.execute("SELECT attempts FROM runs_run WHERE id = ?", [run_id]).fetchone()[0]


def test_stopping_early_keeps_the_best_plan(server):
    run_id = searching(server)
    assert server.api("POST", f"runs/{run_id}/stop/").status_code == 202
    run = server.wait_for_run(run_id)
    assert (run["state"], run["result"]["ended"]) == ("done", "stopped")
    assert server.api("GET", f"runs/{run_id}/plan.json").json()["gpus"] == run["gpus"] > 0


@needs_proc
def test_cancelling_ends_the_solver(server):
    run_id = searching(server)
    _, solver = worker_and_solver(server)
    assert server.api("POST", f"runs/{run_id}/cancel/").json()["state"] == "cancelled"
    wait_for(lambda: not is_alive(solver), seconds=20)
    assert server.api("GET", f"runs/{run_id}/plan.json").status_code == 409


@needs_proc
def test_a_killed_solver_fails_its_run_alone(server):
    run_id = searching(server)
    worker, solver = worker_and_solver(server)
    os.kill(solver, signal.SIGKILL)
    assert "crashed" in server.wait_for_run(run_id)["error"]
    assert server.wait_for_run(server.start_run(scenario=server.import_site(site())["scenario"]))["gpus"] == GPUS
    assert is_alive(worker)


@needs_proc
def test_a_run_survives_a_kill_of_the_worker_and_then_of_the_server(tmp_path):
    with Server(tmp_path) as server:
        run_id = searching(server)
        worker, solver = worker_and_solver(server)
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: attempts(server, run_id) == 2 and not is_alive(solver))

        [worker] = children(server.process.pid)
        [solver] = wait_for(lambda: children(worker))
        server.stop(signal.SIGKILL)
        wait_for(lambda: not is_alive(worker) and not is_alive(solver), seconds=20)

        server.start()
        server.api("POST", f"runs/{run_id}/stop/")
        assert (server.wait_for_run(run_id)["state"], attempts(server, run_id)) == ("done", 3)

        [worker] = children(server.process.pid)
        assert server.stop() == 0
        assert not is_alive(worker)


def test_a_second_server_on_the_same_data_is_refused(server):
    second = server.run("serve", "--port", "0")
    assert (second.returncode, "already serves" in second.stderr) == (2, True)


def test_token_prints_the_token_and_nothing_else(server):
    [token] = server.run("token", "grace").stdout.splitlines()
    assert server.api("GET", "runs/", headers={"Authorization": f"Token {token}"}).status_code == 200
    refused = server.run("token", "no spaces")
    assert (refused.returncode, refused.stdout) == (2, "")
