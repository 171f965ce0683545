"""`hallplan serve` as real processes. What happens when they die is in tests/operations."""

from tests.operations.faults import has_ended, searching, solver_of
from tests.server import wait_for


def test_stopping_early_keeps_the_best_plan(server):
    run_id = searching(server)
    assert server.api("POST", f"runs/{run_id}/stop/").status_code == 202
    run = server.wait_for_run(run_id)
    assert (run["state"], run["result"]["ended"]) == ("done", "stopped")
    assert server.api("GET", f"runs/{run_id}/plan.json").json()["gpus"] == run["gpus"] > 0


def test_cancelling_ends_the_solver(server):
    run_id = searching(server)
    solver = solver_of(server, run_id)
    assert server.api("POST", f"runs/{run_id}/cancel/").json()["state"] == "cancelled"
    wait_for(lambda: has_ended(solver), seconds=20)
    assert server.api("GET", f"runs/{run_id}/plan.json").status_code == 409


def test_a_second_server_on_the_same_data_is_refused(server):
    second = server.run("serve", "--port", "0")
    assert (second.returncode, "already serves" in second.stderr) == (2, True)


def test_token_prints_the_token_and_nothing_else(server):
    [token] = server.run("token", "grace").stdout.splitlines()
    assert server.api("GET", "runs/", headers={"Authorization": f"Token {token}"}).status_code == 200
    refused = server.run("token", "no spaces")
    assert (refused.returncode, refused.stdout) == (2, "")
