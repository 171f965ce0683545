"""Runs Schemathesis with the project's own schema against a server of its own, and looks for a 500.

For a longer run than the suite's: python -m tests.fuzzing.api SEED EXAMPLES [SCHEMATHESIS OPTION ...]
"""

import os
import subprocess
import sys
import tempfile

from tests.inventory.sites import full
from tests.optimizer.cluster.sites import everything
from tests.server import ROOT, Server

SCHEMATHESIS = (sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()")
# Setting NetBox's address is left out, so that no pull can ever call a made-up host. With none set, a pull is refused.
NEVER = ("--exclude-operation-id", "netbox_update")


def fuzz(folder, seed, examples, *options):
    with Server(folder, web=1) as server:
        site = server.import_site(full())["site"]
        run = server.start_run(scenario=server.import_site(everything())["scenario"], time_limit=5)
        assert server.wait_for_run(run)["state"] == "done"
        arguments = [
            *("run", f"{server.url}/api/v1/schema/", "-H", f"Authorization: {server.http.headers['Authorization']}"),
            *("--checks", "not_a_server_error", "--seed", str(seed), "--max-examples", str(examples), "--no-shrink"),
            *("--generation-database", "none", "--suppress-health-check", "all", "--warnings", "off", "--no-color"),
            *("--max-redirects", "0", "--request-timeout", "120", *NEVER, *options),
        ]
        variables = {"SCHEMATHESIS_HOOKS": "tests.fuzzing.hooks", "FUZZED_SITE": str(site), "FUZZED_RUN": str(run)}
        environment = os.environ | variables | {"PYTHONPATH": str(ROOT), "NO_PROXY": "*", "no_proxy": "*"}
        done = subprocess.run([*SCHEMATHESIS, *arguments], cwd=folder, env=environment, capture_output=True, text=True)
        assert server.api("GET", "netbox/").json() == {"address": ""}
        return done.returncode, done.stdout + done.stderr + server.log.read_text()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        status, report = fuzz(scratch, *sys.argv[1:])
    print(report)
    sys.exit(status)
