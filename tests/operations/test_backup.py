"""`hallplan backup` and `hallplan restore` as real commands."""

import json
import os
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest
from django.apps import apps

from planner.operations.backup import LEFT_OUT, write
from tests.operations.faults import is_planned, short_run
from tests.runs.samples import site
from tests.server import Server

# It waits for a line of input before it reads the halls.
PAUSING_BACKUP = """
import pathlib, sys
from planner.cli.install import start_django
start_django()
from planner.operations import backup
write_table = backup._write_table
def pausing(archive, name, model):
    if name == "inventory_hall":
        print("paused", flush=True)
        input()
    return write_table(archive, name, model)
backup._write_table = pausing
backup.write(pathlib.Path(sys.argv[1]))
"""


def contents(path):
    with zipfile.ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        rows = {name: list(map(json.loads, archive.open(f"{name}.jsonl"))) for name in manifest["tables"]}
    return rows, manifest["tables"]


def succeeds(server, *arguments):
    result = server.run(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def refusal(server, *arguments):
    result = server.run(*arguments)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
    return result.stderr


def altered(source, target, member, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return target


@pytest.fixture(scope="module")
def backup(server, tmp_path_factory):
    """Of a running server, whose latest site has been deleted."""
    path = tmp_path_factory.mktemp("backup") / "hallplan.zip"
    assert is_planned(server, short_run(server))
    server.import_site(site() | {"x_note": {"z": 'é\n"', "a": [0.1, None]}})
    server.api("DELETE", f"sites/{server.import_site(site())['site']}/")
    succeeds(server, "backup", path)
    return path


@pytest.fixture(scope="module")
def restored(backup, tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("restored"))) as install:
        succeeds(install.prepare(), "restore", backup)
        yield install


def test_a_backup_has_every_table_but_those_left_out_on_purpose(backup):
    assert {*contents(backup)[0], *LEFT_OUT} == {model._meta.db_table for model in apps.get_models(True)}


@pytest.mark.once
def test_a_killed_backup_leaves_nothing(server, tmp_path):
    script = [sys.executable, "-c", PAUSING_BACKUP, tmp_path / "killed.zip"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(script, env=server.environment, cwd=server.cwd, **pipes) as process:
        assert process.stdout.readline() == b"paused\n"
        process.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_backup_clears_away_the_draft_of_a_killed_one_and_no_other(transactional_db, tmp_path):
    for name in (".old.hallplan-draft", ".busy.hallplan-draft", ".other"):
        (tmp_path / name).touch()
        if "busy" not in name:
            os.utime(tmp_path / name, (0, 0))
    write(tmp_path / "new.zip")
    assert {path.name for path in tmp_path.iterdir()} == {".busy.hallplan-draft", ".other", "new.zip"}


def test_a_backup_is_of_one_instant_and_holds_up_no_writer(server, tmp_path):
    site_id = server.import_site(site())["site"]
    script = [sys.executable, "-c", PAUSING_BACKUP, tmp_path / "paused.zip"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(script, env=server.environment, cwd=server.cwd, **pipes) as process:
        assert process.stdout.readline() == b"paused\n"
        halls = len(server.sql("SELECT id FROM inventory_hall"))
        assert server.api("DELETE", f"sites/{site_id}/").status_code == 204
        process.communicate(b"\n")
    assert len(contents(tmp_path / "paused.zip")[0]["inventory_hall"]) == halls


def test_a_restore_brings_back_every_row_and_id(backup, restored, tmp_path):
    succeeds(restored, "backup", tmp_path / "again.zip")
    rows, tables = contents(backup)
    assert rows["runs_part"] and rows["accounts_token"] and rows["inventory_rack"]
    assert "django_session" not in rows
    assert contents(tmp_path / "again.zip") == (rows, tables)
    assert backup.stat().st_mode & 0o077 == 0


def test_a_restore_replaces_nothing_unasked_or_in_use(server, backup, restored):
    assert "--replace" in refusal(restored, "restore", backup)
    assert "Stop it first" in refusal(server, "restore", backup, "--replace")


def test_a_bad_backup_changes_nothing(backup, restored, tmp_path):
    def later(manifest):
        return manifest.replace(b"0001_initial", b"0099_future", 1)

    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-100])
    orphaning = altered(backup, tmp_path / "edited.zip", "inventory_hall.jsonl", lambda rows: b"[99999" + rows[1:])
    before = restored.sql("SELECT * FROM inventory_hall ORDER BY id")
    assert "damaged" in refusal(restored, "restore", tmp_path / "cut.zip", "--replace")
    assert "later version" in refusal(
        restored, "restore", altered(backup, tmp_path / "new.zip", "manifest.json", later)
    )
    assert "Nothing was changed" in refusal(restored, "restore", orphaning, "--replace")
    assert restored.sql("SELECT * FROM inventory_hall ORDER BY id") == before


def test_a_restore_keeps_a_backup_of_what_it_replaces(backup, restored):
    restored.sql("UPDATE inventory_site SET name = 'Renamed'")
    kept = succeeds(restored, "restore", backup, "--replace").stdout.split()[-1]
    assert restored.sql("SELECT id FROM inventory_site WHERE name = 'Renamed'") == []
    assert "Renamed" in contents(kept)[0]["inventory_site"][0]


@pytest.mark.embedded
def test_a_backup_overwrites_no_other_file(server, tmp_path):
    (tmp_path / "site.xlsx").write_text("precious")
    assert "is no backup" in refusal(server, "backup", tmp_path / "site.xlsx")
    assert (tmp_path / "site.xlsx").read_text() == "precious"


@pytest.mark.embedded
def test_an_install_backs_itself_up_before_migrating_and_that_backup_restores(new_install):
    old, new = new_install("old"), new_install("new")
    # Before this migration, users had a shorter first name, and there were no other tables.
    migrate = [sys.executable, "manage.py", "migrate", "auth", "0011", "--skip-checks"]
    subprocess.run(migrate, env=old.environment, cwd=old.cwd, check=True, capture_output=True)
    old.sql("INSERT INTO auth_user VALUES (7, '', NULL, 0, 'grace', '', '', 0, 1, '2026-01-01 00:00:00', '')")
    assert "backed up first" in succeeds(old, "token", "grace").stderr
    [saved] = (old.data / "backups").iterdir()
    assert "runs_run" not in contents(saved)[0]
    succeeds(new, "restore", saved)
    assert (new.sql("SELECT id FROM auth_user"), new.sql("SELECT id FROM runs_run")) == ([(7,)], [])
