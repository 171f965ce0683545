import json

import pytest

from inventory.files.writing import site_json
from inventory.models import Site
from inventory.sitefile.validation import validate
from planner.cli.commands import import_
from planner.cli.main import main
from tests.inventory.files.samples import example


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(import_, "open_install", lambda: None)  # The test database is open already.
    (tmp_path / "site.json").write_bytes(site_json(example()))
    return tmp_path


def test_convert_through_every_form_and_back(folder):
    names = ["site.json", "site.xlsx", "tables", "site.zip", "back.json"]
    assert [main(["convert", *names[step : step + 2]]) for step in range(4)] == [0] * 4
    assert (folder / "tables" / "builds.csv").exists()
    assert json.loads((folder / "back.json").read_text()) == validate(example())


@pytest.mark.parametrize("out", ["site.json", "site.csv", "nowhere/site.xlsx"])
def test_convert_refuses_a_bad_destination(folder, capsys, out):
    assert main(["convert", "site.json", out]) == 2
    assert out in capsys.readouterr().err
    assert [path.name for path in folder.iterdir()] == ["site.json"]


def test_convert_says_what_it_left_out_and_takes_answers(folder, capsys):
    (folder / "halls.csv").write_text("name;power_kw;owner\nH;1.200;Ops\n")
    assert main(["convert", "halls.csv", "out.json"]) == 2
    assert "answer key: decimal" in capsys.readouterr().err
    assert main(["convert", "halls.csv", "out.json", "--answer", "decimal=comma"]) == 0
    assert "'owner' was left out" in capsys.readouterr().err
    assert json.loads((folder / "out.json").read_text())["halls"] == [{"name": "H", "power_kw": 1200}]


def test_the_results_of_planning_are_not_taken_for_sites(capsys):
    for out, called in (("plan.json", "a plan, not a site"), ("layout.xlsx", "layout workbook, not a site")):
        assert main(["plan", "site.json", "--out", out, "--time-limit", "5"]) == 0
        assert main(["convert", out, "back.json"]) == 2
        assert called in capsys.readouterr().err


def test_import_previews_applies_and_then_changes_nothing(db, capsys):
    assert main(["import", "site.json", "--dry-run"]) == 0
    assert not Site.objects.exists()
    assert main(["import", "site.json"]) == 0
    assert main(["import", "site.json", "--site", str(Site.objects.get().pk)]) == 0
    assert "Nothing changed" in capsys.readouterr().out
    assert main(["import", "site.json", "--site", "99"]) == 2
    assert "(My site)" in capsys.readouterr().err
