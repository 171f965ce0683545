import json

import pytest

from inventory.files.model import SourceFile
from inventory.sitefile.problems import InvalidSite
from planner.cli.main import main
from planner.planning.incidents.fitting import OpenQuestions, fit_incidents


def fitted(text, encoding="utf-8", **answers):
    fit = fit_incidents(SourceFile("log.csv", text.encode(encoding)), gpus=800, days=10, confidence=0.95, **answers)
    return {mode["name"]: (mode["incidents"], mode["repair_hours"]) for mode in fit["modes"]}


@pytest.mark.parametrize(
    "text",
    [
        "mode,repair_hours\nHBM,1\nhbm ,2\nCâble,\n",
        "Incidents in May\n\nTicket;Root Cause;Downtime (min)\n1;HBM;60,0\n\n2;HBM;120\n3;Câble;n/a\nTotal;;180\n",
        "Count\tFailure mode\tMTTR\n2\tHBM\t1.5 h\n1\tCâble\t-\n",
        "cause,duration\nHBM,1:00:00\nHBM,2:00:00\nCâble,\n",
        "mode,opened,closed\nHBM,2025-03-01 23:30,2025-03-02 00:30\n"
        "HBM,2025-03-05T01:00Z,2025-03-05T04:00+01:00\nCâble,2025-03-09,\n",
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
        ("mode,opened,closed\nHBM,01/02/2025,03/02/2025\n", "01/02/2025 start with its day or its month"),
        ("mode,opened,closed\nHBM,14/02/2025,02/15/2025\n", "others with the month"),
        ("mode,opened,closed\nHBM,9:30,11:00\n", "without a guess"),
        ("mode,opened,closed\nHBM,26-03-14 9:30,26-03-15 9:30\n", "without a guess"),
        ("mode,opened,closed\nHBM,46095.25,46095.5\n", "without a guess"),
        ("mode,opened,closed\nHBM,2026-03-07 9:30 PST,2026-03-09 9:30 PDT\n", "without a guess"),
        ("mode,opened,closed\nHBM,2026-03-07 9:30Z,2026-03-09 9:30\n", "without a guess"),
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


@pytest.mark.parametrize(
    "header", ["Number of incidents", "No. of failures", "# incidents", "IncidentCount", "Qty", "Total events"]
)
def test_a_column_that_counts_incidents_is_used(header):
    assert fitted(f"Cause,{header},GPU count\nHBM,148,8\nNIC,7,8\n") == {"HBM": (148, None), "NIC": (7, None)}


@pytest.mark.parametrize("header", ["Anzahl", "Frequency", "#", "Number of GPUs", "Total"])
def test_a_column_that_might_count_them_is_a_question(header):
    text = f"Cause,{header}\nHBM,148\nNIC,7\n"
    with pytest.raises(OpenQuestions, match=f"'{header}' or 'none'"):
        fitted(text)
    assert fitted(text, count_column=header) == {"HBM": (148, None), "NIC": (7, None)}
    assert fitted(text, count_column="none") == {"HBM": (1, None), "NIC": (1, None)}
    with pytest.raises(OpenQuestions):
        fitted(text, count_column="No such column")


def test_two_counts_are_a_question_even_under_one_header():
    text = "mode,count,count\nHBM,3,5\n"
    with pytest.raises(OpenQuestions):
        fitted(text)
    assert fitted(text, count_column="count (column 3)") == {"HBM": (5, None)}


def test_columns_that_number_or_name_things_count_nothing():
    text = "#,Incident number,Node,Severity,Mode\n1,4711,12,2,HBM\n2,4712,40,3,HBM\n3,4720,7,2,HBM\n"
    assert fitted(text) == {"HBM": (3, None)}


@pytest.mark.parametrize(
    "times",
    [
        "2026-03-14 9:30,2026-03-15 11:00",
        "2026/3/4 9:30,2026/3/5 11:00",
        "3/12/26 9:30 PM,3/13/26 11:00 PM",
        "12.03.2026 9:30,13.03.2026 11:00",
        "4 Mar 2026 9:30,5-Mar-2026 11:00",
        "2026-03-14 9:30 CET,2026-03-15 11:00 CET",
        "2026-03-14 9:30 UTC,2026-03-15 12:00 +01:00",
    ],
)
def test_reads_times_as_people_write_them(times):
    assert fitted(f"mode,opened,closed\nHBM,{times}\n") == {"HBM": (1, 25.5)}


def test_an_ambiguous_date_takes_an_answer_or_another_date_that_settles_it():
    text = "mode,opened,closed\nHBM,01/02/2025,02/02/2025\n"
    assert fitted(text, date_order="day-first") == {"HBM": (1, 24)}
    assert fitted(text, date_order="month-first") == {"HBM": (1, 31 * 24)}
    assert fitted(text + "NIC,13/02/2025,\n")["HBM"] == (1, 24)


def test_the_command_takes_answers(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("mode,n,opened,closed\nHBM,5,01/02/2025,02/02/2025\n")
    command = ["fit-failures", str(tmp_path / "log.csv"), "--gpus", "800", "--days", "10"]
    assert main(command) == 2
    asked = capsys.readouterr().err
    assert "--count-column" in asked and "--date-order" in asked
    assert main([*command, "--count-column", "n", "--date-order", "day-first"]) == 0
    total = json.loads(capsys.readouterr().out)["total"]
    assert (total["rate"], total["repair_hours"]) == (5, 24)
