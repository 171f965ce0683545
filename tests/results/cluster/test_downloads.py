import csv
import io
import json
import zipfile

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile

from planner.cli.main import main
from tests.optimizer.cluster.sites import everything, site
from tests.runs.samples import site as paper_site


def records(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def sheet(book, title):
    headers, *rows = book[title].values
    return [dict(zip(headers, row, strict=True)) for row in rows]


def test_the_plan_file_has_the_cluster_and_its_studies(api, run, work):
    for body in ({"kind": "fabrics"}, {"kind": "replay", "options": {"days": 10, "runs": 3}}):
        assert api.post("/api/v1/runs/", body | {"base": run.pk}).status_code == 202
    work()
    plan = api.get(f"/api/v1/runs/{run.pk}/plan.json").json()
    assert plan["fabric"]["switches"] == {"leaf": 32, "spine": 4, "core": 2}
    assert (len(plan["racks"]), len(plan["fabric"]["racks"]), len(plan["storage"]["racks"])) == (32, 6, 1)
    assert (plan["replay"]["days"], plan["replay"]["runs"], len(plan["fabrics"]["fabrics"])) == (10, 3, 2)
    brief = api.get(f"/api/v1/runs/{run.pk}/").json()["result"]
    assert "racks" not in brief["fabric"] and "blast_radius" not in brief["failures"]

    book = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/runs/{run.pk}/layout.xlsx").content))
    assert {"Cluster", "Fabric comparison", "Replay", "Goodput", "Blast radius", "Hall distances"} <= {*book.sheetnames}
    devices = {row["Device"]: row["Rack"] for row in sheet(book, "Switches and storage")}
    devices |= {row["Device name"]: row["Rack"] for row in sheet(book, "Equipment") if row["Device name"]}
    assert all(row["Host"] == row["Device name"] in devices for row in sheet(book, "Hosts"))
    cables = sheet(book, "Cables")
    assert len(cables) == plan["fabric"]["cables"]
    assert all(devices[row[f"{end} device"]] == row[f"{end} rack"] for row in cables for end in ("From", "To"))
    assert {*devices.values()} == {row["Rack"] for row in sheet(book, "Racks")}
    assert book["Jobs"]["A3"].data_type == "s"


def test_replay_options_are_checked(api, run):
    for body in (
        {"kind": "replay", "options": {"days": 0}},
        {"kind": "replay", "options": {"day": 5}},
        {"kind": "replay", "options": [1]},
        {"kind": "fabrics", "options": {"days": 5}},
    ):
        assert api.post("/api/v1/runs/", body | {"base": run.pk}).status_code == 400


def test_a_long_cable_list_is_left_to_the_csv_file(api, run, monkeypatch):
    monkeypatch.setattr("planner.exports.cluster_tables.MOST_CABLES_IN_A_SHEET", 10)
    book = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/runs/{run.pk}/layout.xlsx").content))
    assert "too many for a sheet" in book["Cables"]["A2"].value
    assert len(records(api.get(f"/api/v1/runs/{run.pk}/tables/cables.csv").content)) > 1024


def test_the_zip_holds_slurms_files_and_a_host_file_for_each_job(api, run):
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"/api/v1/runs/{run.pk}/cluster.zip").content))
    names = ["topology.conf", "nodes.conf", "hosts.csv", "hostfiles/small-model.txt", "hostfiles/second-b.txt"]
    assert archive.namelist() == [*names, "cables.csv"]
    ranked = [row["Host"] for row in records(archive.read("hosts.csv")) if row["Job"]]
    assert archive.read(names[3]).decode().splitlines() == [f"{host} slots=8" for host in ranked]


def test_a_run_without_a_cluster_has_no_such_files_or_sheets(api, planned):
    run = planned(site(rows=1))
    assert api.get(f"/api/v1/runs/{run.pk}/cluster.zip").status_code == 409
    book = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/runs/{run.pk}/layout.xlsx").content))
    assert not {"Cluster", "Cables", "Hosts"} & {*book.sheetnames}


def test_rates_are_fitted_over_rest(api):
    def fit(content, **fields):
        log = {"file": SimpleUploadedFile("log.csv", content), "gpus": 800, "days": 10} | fields
        return api.post("/api/v1/failure-fits/", log, format="multipart")

    assert fit(b"mode\nHBM\nHBM\n").json()["modes"][0]["rate"] == 2
    assert fit(b"mode,count\nHBM,x\n").json()["problems"][0]["row"] == 2
    assert fit(b"mode\nHBM\n", days="nan").status_code == 400


def test_the_command_plans_compares_replays_and_writes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.json").write_text(json.dumps(everything()))
    options = ["--fabric", "infiniband", "--compare-fabrics", "--replay", "--cluster-files", "files.zip"]
    assert main(["plan", "site.json", "--out", "plan.json", *options]) == 0
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("The InfiniBand fabric takes", "Both fabrics", "In 90 days"))
    assert "topology.conf" in zipfile.ZipFile("files.zip").namelist()
    assert main(["plan", "site.json", "--start", "plan.json", "--fabric", "infiniband", "--out", "plan.xlsx"]) == 0
    assert main(["plan", "site.json", "--cluster-files", "files.txt"]) == 2


def test_the_command_says_whether_it_wrote_the_cluster_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "site.json").write_text(json.dumps(paper_site(failures={"restart_minutes": 8})))
    assert main(["plan", "site.json", "--cluster-files", "none.zip", "--power-margin", "80%"]) == 0
    assert "none.zip was not written" in capsys.readouterr().err
    assert main(["plan", "site.json", "--cluster-files", "files.zip"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].startswith("Wrote files.zip (")
