"""Store this version's database, backup and site files under tests/fixtures: `python -m scripts.make_fixtures`.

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

from inventory.generator.demos import DEMOS
from tests.optimizer.cluster.sites import everything
from tests.server import ROOT, Server

FORMAT_2 = ("roadmap", "liquid-hall")


def fill(server: Server, target: Path) -> None:
    server.create_first_admin()
    imported = server.import_site(everything())
    run = server.wait_for_run(server.start_run(scenario=imported["scenario"]))
    study = server.wait_for_run(server.start_run(kind="replay", base=run["id"], options={"runs": 2, "days": 5}))
    assert run["gpus"] and study["state"] == "done", server.logs()
    site = server.api("GET", f"sites/{imported['site']}/site.json").json()
    write(target / "site.json", site)
    facts = {"site": imported["site"], "scenario": imported["scenario"], "run": run["id"], "gpus": run["gpus"]}
    write(target / "facts.json", facts | {"others": {demo: add_demo(server, demo, target) for demo in FORMAT_2}})


def add_demo(server: Server, demo: str, target: Path) -> dict[str, object]:
    """A site in format 2, as a site file and a workbook, and in the database with an approved plan and a reading."""
    imported = server.import_site(DEMOS[demo].make())
    site = f"sites/{imported['site']}"
    write(target / f"{demo}.json", server.api("GET", f"{site}/site.json").json())
    (target / f"{demo}.xlsx").write_bytes(server.api("GET", f"{site}/site.xlsx").content)
    run = server.wait_for_run(server.start_run(scenario=imported["scenario"]))
    digest = server.api("GET", f"runs/{run['id']}/review/").json()["digest"]
    server.api("POST", f"runs/{run['id']}/approve/", json={"acknowledged": digest}).raise_for_status()
    racks = server.api("GET", f"{site}/site.json").json()["racks"]
    readings = "".join(f"2026-03-14 09:{minute:02},{racks[0]['name']},1.{minute}\n" for minute in (0, 15, 30, 45))
    files = {"file": ("meters.csv", f"Time,Rack,Power (kW)\n{readings}")}
    server.api("POST", f"{site}/readings/", files=files).raise_for_status()
    racks = server.api("GET", f"{site}/site.json").json()["racks"]
    assert racks[0]["measured_kw"]
    return {"site": imported["site"], "run": run["id"], "gpus": run["gpus"], "racks": len(racks), "first": racks[0]}


def write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1) + "\n")


def store(server: Server, target: Path) -> None:
    with closing(sqlite3.connect(server.data / "hallplan.sqlite3", isolation_level=None)) as database:
        # These name the machine.
        database.executescript("DELETE FROM operations_worker")
        for table in ("runs_run", "readings_readingsupload"):
            database.execute(f"UPDATE {table} SET worker = ''")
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
