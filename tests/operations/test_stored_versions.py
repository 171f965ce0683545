"""What each released version stored must open in this one. `python -m scripts.make_fixtures` adds a version."""

import gzip
import json
from importlib import metadata
from pathlib import Path

import pytest

from inventory.intake import load_site
from planner import api
from planner.planning.answering import answer
from planner.planning.questions import Question, planning_document

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
each_version = pytest.mark.parametrize("stored", sorted(FIXTURES.glob("[0-9]*")), ids=lambda path: path.name)


def facts_of(stored):
    return json.loads((stored / "facts.json").read_text())


def check_install(server, stored):
    facts = facts_of(stored)
    server.sign_in()
    server.start(workers=1 if server.team else None)
    assert server.api("GET", f"sites/{facts['site']}/site.json").json() == json.loads(
        (stored / "site.json").read_text()
    )
    plan = server.api("GET", f"runs/{facts['run']}/plan.json").json()
    assert (plan["gpus"], plan["replay"]["runs"]) == (facts["gpus"], 2)
    assert server.api("GET", f"runs/{facts['run']}/layout.xlsx").content.startswith(b"PK")
    with server.browser() as browser:
        for page in (f"sites/{facts['site']}/", f"runs/{facts['run']}/", "history/"):
            assert browser.get(f"{server.url}/{page}", allow_redirects=False).status_code == 200
    assert server.wait_for_run(server.start_run(scenario=facts["scenario"]))["gpus"] == facts["gpus"]
    approved = {each["run"] for each in server.api("GET", "approvals/").json()["results"]}
    for name, other in facts.get("others", {}).items():
        racks = server.api("GET", f"sites/{other['site']}/site.json").json()["racks"]
        assert (len(racks), racks[0], other["run"] in approved) == (other["racks"], other["first"], True)
        plan = server.api("GET", f"runs/{other['run']}/plan.json").json()
        assert (plan["gpus"], api.check_plan(load_site(stored / f"{name}.json"), plan)) == (other["gpus"], [])


def test_this_version_is_stored():
    assert (FIXTURES / metadata.version("hallplan")).is_dir(), "Run: python -m scripts.make_fixtures"


@each_version
def test_a_stored_site_file_gives_the_same_plan(stored):
    plan = answer(Question("plan", planning_document(load_site(stored / "site.json")), 30))
    assert plan["gpus"] == facts_of(stored)["gpus"]


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.xlsx")), ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_workbook_and_site_file_of_format_2_open_whole(path):
    stored = json.loads(path.with_suffix(".json").read_text())
    assert stored["format"] == 2
    assert load_site(path) == load_site(path.with_suffix(".json")) == stored


@each_version
@pytest.mark.embedded
def test_a_stored_database_opens_after_all_migrations(stored, new_install):
    server = new_install()
    server.data.mkdir()
    (server.data / "hallplan.sqlite3").write_bytes(gzip.decompress((stored / "hallplan.sqlite3.gz").read_bytes()))
    check_install(server, stored)


@each_version
@pytest.mark.postgresql
def test_a_stored_backup_of_sqlite_moves_to_postgresql(stored, new_install):
    server = new_install()
    restored = server.run("restore", stored / "backup.zip")
    assert restored.returncode == 0, restored.stderr
    check_install(server, stored)


@each_version
@pytest.mark.embedded
def test_a_stored_backup_restores_and_runs_in_a_folder_of_any_name(stored, new_install):
    server = new_install("a%20b;c?d=e#f é")
    leftover = server.data / "restoring-killed" / "draft.sqlite3"
    leftover.parent.mkdir(parents=True)
    leftover.touch()
    restored = server.run("restore", stored / "backup.zip")
    assert (restored.returncode, leftover.parent.exists()) == (0, False), restored.stderr
    check_install(server, stored)
    assert server.run("backup", server.data / "again.zip").returncode == 0
    assert list(server.folder.parent.iterdir()) == [server.folder]
    assert server.sql("SELECT id FROM history_event WHERE username != '' AND user_id IS NULL") == []
