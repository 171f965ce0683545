import json

import pytest

from inventory.files.model import SourceFile
from inventory.sitefile.problems import InvalidSite
from planner.cli.main import main
from planner.cluster.incidents import fit_incidents


def fitted(text, encoding="utf-8"):
    fit = fit_incidents(SourceFile("log.csv", text.encode(encoding)), gpus=800, days=10, confidence=0.95)
    return {mode["name"]: (mode["incidents"], mode["repair_hours"]) for mode in fit["modes"]}


@pytest.mark.parametrize(
    "text",
    [
        "mode,repair_hours\nHBM,1\nhbm ,2\nCâble,\n",
        "Incidents in May\n\nTicket;Root Cause;Downtime (min)\n1;HBM;60,0\n\n2;HBM;120\n3;Câble;n/a\nTotal;;180\n",
        "Count\tFailure mode\tMTTR\n2\tHBM\t1.5 h\n1\tCâble\t-\n",
        "cause,duration\nHBM,1:00:00\nHBM,2:00:00\nCâble,\n",
        "mode,opened,closed\nHBM,2025-03-01 23:30,2025-03-02 00:30\nHBM,2025-03-05T01:00Z,2025-03-05T04:00+01:00\nCâble,2025-03-09,\n",  # noqa: E501
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_reads_logs_as_people_save_them(text, encoding):
    assert fitted(text, encoding) == {"HBM": (2, 1.5), "Câble": (1, None)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("when,what\n1,2\n", "No column names the failure mode"),
        ("mode\n", "no incidents"),
        ("mode\nHBM\n```\n", "names no failure mode"),
        ("mode\n\x1b[32mHBM\n", "unprintable"),
        ("mode,count\n,3\n", "names no failure mode"),
        ("mode,count\nHBM,1.5\n", "not a clear count"),
        ("mode,count\nHBM,1.000\n", "not a clear count"),
        ("mode,repair\nHBM,3\n", "states no unit"),
        ("mode,repair (h)\nHBM,soon\n", "not a length of time"),
        ("mode,repair (h)\nHBM,-1\n", "negative"),
        ('mode,repair (h)\nHBM,"1,200"\n', "decimals or thousands"),
        ("mode,repair (h)\nHBM,1,5\n", "more cells than the header"),
        ("mode,opened,closed\nHBM,01/02/2025,03/02/2025\n", "without a guess"),
        ("PK\x03\x04", "Save the incidents' sheet as CSV"),
    ],
)
def test_refuses_what_would_take_a_guess(text, message):
    with pytest.raises(InvalidSite, match=message):
        fitted(text)


def test_spellings_of_one_mode_are_counted_together():
    assert fitted("mode\nCâble\nca\u0302ble\nCâble.\nＣâble\n") == {"Câble": (4, None)}


def test_lists_every_bad_cell_with_its_place():
    with pytest.raises(InvalidSite) as caught:
        fitted("Mode,Repair (h)\nHBM,x\nHBM,1\n,2\n")
    assert [(problem.row, problem.column) for problem in caught.value.problems] == [(2, "Repair (h)"), (4, "Mode")]


def test_the_command_prints_rates(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("mode,count\nall,419\n")
    assert main(["fit-failures", str(tmp_path / "log.csv"), "--gpus", "16384", "--days", "54"]) == 0
    assert json.loads(capsys.readouterr().out)["total"]["rate"] == pytest.approx(3.79, abs=0.005)
    assert main(["fit-failures", str(tmp_path / "log.csv"), "--gpus", "8", "--days", "nan"]) == 2
