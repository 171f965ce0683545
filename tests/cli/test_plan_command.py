import json
import os
import signal
import subprocess
import sys

import openpyxl
import pytest

from planner.cli.main import main
from tests.runs.samples import GPUS, impossible_site, site, slow_site
from tests.server import HALLPLAN, ROOT


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Runs the command in an empty folder, and gives its exit code and its plan."""
    monkeypatch.chdir(tmp_path)

    def run(*options, document=None, out="plan.json"):
        (tmp_path / "site.json").write_text(json.dumps(document or site()))
        code = main(["plan", "site.json", "--out", out, *options])
        written = tmp_path / "plan.json"
        return code, json.loads(written.read_text()) if written.exists() else None

    return run


def test_it_writes_the_plan_and_explains_it(plan, capsys, tmp_path):
    code, written = plan()
    assert (code, written["status"], written["gpus"]) == (0, "optimal", GPUS)
    printed = capsys.readouterr()
    assert written["next_server"][0]["sentence"] in printed.out
    assert printed.err == ""
    assert sorted(path.name for path in tmp_path.iterdir()) == ["plan.json", "site.json"]


def test_it_writes_a_workbook(plan):
    assert plan(out="layout.XLSX")[0] == 0
    assert "Summary" in openpyxl.load_workbook("layout.XLSX").sheetnames


def test_no_plan_is_exit_1(plan, capsys, tmp_path):
    assert plan(document=impossible_site(), out="layout.xlsx")[0] == 1
    assert not (tmp_path / "layout.xlsx").exists()
    code, written = plan(document=impossible_site())
    assert (code, written["status"]) == (1, "infeasible")
    assert written["shortfalls"][0] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "changes", "message"),
    [
        (["--out", "plan.txt"], {}, "ends in .json"),
        (["--out", "missing/plan.json"], {}, "folder does not exist"),
        (["--out", "site.json"], {}, "the site itself"),
        (["--start", "missing.json"], {}, "missing.json"),
        (["--start", "site.json"], {}, "not a plan"),
        (["--only-halls", "Nrth"], {}, "North"),
        (["--power-margin", "150%"], {}, "power_margin"),
        ([], {"format": 99}, "newer format"),
        ([], {"scenario": None}, "nothing to plan"),
    ],
)
def test_bad_input_is_exit_2_and_leaves_the_old_file(plan, capsys, tmp_path, options, changes, message):
    (tmp_path / "plan.json").write_text('"old"')
    assert plan(*options, document=site() | changes) == (2, "old")
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("options", [["--time-limit", "0"], ["--time-limit", "nan"], ["--pin", "North,A"]])
def test_a_bad_option_is_exit_2(plan, options):
    with pytest.raises(SystemExit, match="2"):
        plan(*options)


@pytest.mark.parametrize(
    ("options", "gpus"),
    [
        (["--power-margin", "20%"], 24),
        (["--only-halls", "South"], 0),
        (["--supply", "server,2"], 16),
        (["--target-gpus", "24"], 24),
        (["--block-gpus", "32"], 32),
    ],
)
def test_options_change_the_scenario(plan, options, gpus):
    assert plan(*options)[1]["gpus"] == gpus


def test_pins_and_orders_can_be_given(plan):
    written = plan("--pin", "North,A,6,b,1", "--order", '"First, urgent",b,2,2,row')[1]
    assert [(rack["number"], rack["servers"]) for rack in written["racks"] if rack.get("pinned")] == [(6, 1)]
    assert [(order["name"], order["placed"]) for order in written["orders"]] == [("First, urgent", True)]


def test_it_starts_from_a_plan_that_no_longer_fits(plan):
    plan()
    assert plan("--start", "plan.json", "--power-margin", "0.2")[1]["gpus"] == 24


def test_studies_are_printed_and_written(plan, capsys):
    written = plan("--advice", "--reach", "56", "--sweep-caps")[1]
    printed = capsys.readouterr().out
    assert all(written[study]["sentence"] in printed for study in ("advice", "target", "caps"))


def test_it_needs_neither_django_nor_a_data_folder(tmp_path):
    (tmp_path / "site.json").write_text(json.dumps(site()))
    script = "import sys; sys.modules['django'] = None; from planner.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "plan", tmp_path / "site.json", "--out", tmp_path / "plan.xlsx"]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"HALLPLAN_DATA": str(tmp_path / "data")}, check=True)
    assert not (tmp_path / "data").exists()


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_best_plan(tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "site.json").write_text(json.dumps(slow_site()))
    terminal, its_end = pty.openpty()
    command = [*HALLPLAN, "plan", tmp_path / "site.json", "--out", tmp_path / "plan.json", "--time-limit", "100"]
    with subprocess.Popen(command, cwd=ROOT, stderr=its_end, start_new_session=True) as process:
        os.close(its_end)
        seen = b""
        while b"GPUs" not in seen:
            seen += os.read(terminal, 4096)
        os.killpg(process.pid, signal.SIGINT)
    os.close(terminal)
    assert (process.returncode, json.loads((tmp_path / "plan.json").read_text())["ended"]) == (0, "stopped")


@pytest.mark.shared
def test_the_small_sample_sites_give_their_known_answers(plan, shared):
    answers = json.loads((shared / "sites" / "small-answers.json").read_text())
    paths = sorted((shared / "sites" / "small").glob("*.json"))
    found = {path.stem: plan(document=json.loads(path.read_text()))[1] for path in paths}
    assert {name: each["gpus"] for name, each in found.items()} == {
        name: each["gpus"] for name, each in answers.items()
    }
    assert {each["status"] for each in found.values()} == {"optimal"}
