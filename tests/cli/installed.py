"""Plan a site through an installed copy of Hallplan: `python -m tests.cli.installed PATH/TO/hallplan`."""

import json
import re
import sys
import tempfile
from pathlib import Path

from tests.runs.samples import GPUS, site
from tests.server import Server


def check(hallplan, folder):
    with Server(folder, command=[hallplan], cwd=folder) as server:
        server.create_first_admin()
        run = server.wait_for_run(server.start_run(scenario=server.import_site(site())["scenario"], time_limit=20))
        assert (run["state"], run["gpus"]) == ("done", GPUS), server.log.read_text()
        assert server.api("GET", f"runs/{run['id']}/layout.xlsx").content.startswith(b"PK")
        assets = re.findall(r'"(/static/[^"#]+)', server.http.get(f"{server.url}/sign-in/").text)
        assert {server.http.get(server.url + asset).status_code for asset in assets} == {200}
        (folder / "site.json").write_text(json.dumps(site()))
        planned = server.run("plan", "site.json", "--out", "plan.json")
        assert planned.returncode == 0, planned.stderr
        assert json.loads((folder / "plan.json").read_text())["gpus"] == GPUS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], Path(scratch))
    print(f"The installed copy planned {GPUS} GPUs, through its server and through its command.")
