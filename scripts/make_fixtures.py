"""Store this version's database, backup and site file under tests/fixtures: `python -m scripts.make_fixtures`.

Run it for each release. Later versions must open what it stores, so a released version's folder never changes.
"""

import gzip
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib import metadata
from pathlib import Path

from tests.optimizer.cluster.sites import everything
from tests.server import ROOT, Server


def fill(server: Server, target: Path) -> None:
    server.create_first_admin()
    imported = server.import_site(everything())
    run = server.wait_for_run(server.start_run(scenario=imported["scenario"]))
    study = server.wait_for_run(server.start_run(kind="replay", base=run["id"], options={"runs": 2, "days": 5}))
    assert run["gpus"] and study["state"] == "done", server.logs()
    site = server.api("GET", f"sites/{imported['site']}/site.json").json()
    (target / "site.json").write_text(json.dumps(site, indent=1) + "\n")
    facts = {"site": imported["site"], "scenario": imported["scenario"], "run": run["id"], "gpus": run["gpus"]}
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")


def store(server: Server, target: Path) -> None:
    with closing(sqlite3.connect(server.data / "hallplan.sqlite3", isolation_level=None)) as database:
        # These name the machine.
        database.executescript("UPDATE runs_run SET worker = ''; DELETE FROM operations_worker")
        database.execute("VACUUM INTO ?", [str(copy := server.folder / "copy.sqlite3")])
    (target / "hallplan.sqlite3.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
    backup = server.run("backup", server.folder / "backup.zip")
    assert backup.returncode == 0, backup.stderr
    shutil.copyfile(server.folder / "backup.zip", target / "backup.zip")


if __name__ == "__main__":
    folder = ROOT / "tests" / "fixtures" / metadata.version("hallplan")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch, team=False) as running:
            fill(running, folder)
        store(running, folder)
    print(f"Wrote {folder.relative_to(ROOT)}.")
