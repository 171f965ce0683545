"""Finds a test server's own processes, so that a test can end them."""

import psutil

from tests.runs.samples import GPUS, site, slow_site
from tests.server import wait_for


def searching(server):
    """The id of a long run that has a plan and is looking for a better one."""
    run_id = server.start_run(scenario=server.import_site(slow_site())["scenario"], time_limit=600)
    run = server.wait_for_run(run_id, until=lambda run: run["gpus"] or run["finished"])
    assert run["state"] == "running", run
    return run_id


def short_run(server):
    return server.start_run(scenario=server.import_site(site())["scenario"])


def is_planned(server, run_id):
    run = server.wait_for_run(run_id)
    return (run["state"], run["gpus"]) == ("done", GPUS)


def attempts(server, run_id):
    return server.sql(f"SELECT attempts FROM runs_run WHERE id = {run_id}")[0][0]


def family(server):
    """Every process that the server and its workers have started."""
    running = [psutil.Process(each.pid) for each in (server.process, *server.workers) if each.poll() is None]
    return [child for parent in running for child in parent.children(recursive=True)]


def worker_of(server, job_id, table="runs_run"):
    query = f"SELECT pid FROM operations_worker JOIN {table} job ON job.worker = name WHERE job.id = {job_id}"
    [(pid,)] = wait_for(lambda: server.sql(query))
    [worker] = [process for process in family(server) if process.pid == pid]
    return worker


def solver_of(server, run_id):
    [solver] = wait_for(worker_of(server, run_id).children)
    return solver


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def health(server, query=""):
    return server.http.get(f"{server.url}/healthz{query}", headers={"Authorization": None}, timeout=60)
