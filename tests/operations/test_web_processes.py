import signal
import sys

import psutil
import pytest
import requests

from tests.operations.faults import family, has_ended
from tests.server import wait_for

pytestmark = [pytest.mark.once, pytest.mark.skipif(sys.platform == "win32", reason="has one web process")]


def further_process(server):
    [process] = wait_for(lambda: [each for each in family(server) if not has_ended(each) and is_web(each)])
    return process


def is_web(process):
    return "planner.cli.web" in process.cmdline()


def answers_alone(server):
    """With the first process held still, only another can take a new connection."""
    first = psutil.Process(server.process.pid)
    first.suspend()
    try:
        with requests.Session() as client:
            client.trust_env = False
            return client.get(f"{server.url}/api/v1/sites/", headers=server.http.headers, timeout=90).ok
    finally:
        first.resume()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_further_process_answers_is_replaced_and_ends_with_the_server(new_install, how):
    server = new_install(web=2)
    server.sign_in()
    server.start(workers=0)
    if how == signal.SIGTERM:
        (victim := further_process(server)).kill()
        wait_for(lambda: "A web process ended" in server.logs() and has_ended(victim))
    further = further_process(server)
    assert answers_alone(server)
    assert server.stop(how) == [0 if how == signal.SIGTERM else -how]
    wait_for(lambda: has_ended(further), seconds=20)
