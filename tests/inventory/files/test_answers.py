"""What is not recognised can be mapped or left out, and no stated load goes missing on the way."""

import random

import pytest

from inventory.files.model import Options
from inventory.files.spreadsheets import read_spreadsheets
from tests.inventory.files.samples import files_of, sheets, workbook

HALLS = {"halls.csv": "name\nH\n"}


def asked(reading):
    return {question.key: question for question in reading.questions}


def test_a_status_under_which_a_device_may_not_draw_is_a_question_whose_default_shows():
    contents = {"d.csv": "Rack,Hostname,Status,Power (W)\nR,a,Live,100\nR,b,Offline,2000\nR,c,Decommissioned,300\n"}
    reading = sheets(contents)
    offline, gone = asked(reading)["d.csv:C:is:Offline"], asked(reading)["d.csv:C:is:Decommissioned"]
    assert [(each.default, each.stake_kw) for each in (offline, gone)] == [("active", 2), ("leave out", 0.3)]
    assert [device["power_watts"] for device in reading.document["devices"]] == [100, 2000]
    assert (len(reading.warnings), [(left.rows, left.kw) for left in reading.left_out]) == (2, [(1, 0.3)])
    reading = sheets(contents, **{offline.key: "no draw", gone.key: "active"})
    assert [device["power_watts"] for device in reading.document["devices"]] == [100, 0, 300]
    assert (reading.warnings, [(left.rows, left.kw) for left in reading.left_out]) == ([], [(0, 2)])


def test_a_value_in_any_language_can_be_mapped_or_left_out():
    contents = {"racks.csv": "name,status,power_kw\nA,稼働中,5\nB,撤去,7\nC,active,未定\nD,active,?\n"}
    assert len(sheets(contents).problems) == 4
    answers = {"B:is:稼働中": "active", "B:is:撤去": "leave out", "C:is:未定": "2500 W", "C:others": "-"}
    answers = {f"racks.csv:{key}": value for key, value in answers.items()}
    assert answers.keys() <= asked(sheets(contents)).keys()
    reading = sheets(contents, **answers)
    assert [(rack["name"], rack.get("power_kw")) for rack in reading.document["racks"]] == [
        ("A", 5),
        ("C", 2.5),
        ("D", None),
    ]
    assert (reading.problems, [left.kw for left in reading.left_out]) == ([], [7])
    assert answers.keys() <= asked(reading).keys()


def test_a_name_that_nothing_has_can_be_mapped():
    contents = {"positions.csv": "hall,row,first,feeds\nH,A,1,a|old b\n", "power_nodes.csv": "name\na\nb\n"} | HALLS
    key = "positions.csv:D:is:old b"
    assert key in asked(sheets(contents))
    assert sheets(contents, **{key: "b"}).document["positions"][0]["feeds"] == ["a", "b"]


def test_rows_can_be_left_out_and_a_rack_takes_its_devices_along():
    contents = {"racks.csv": "name\nA\nB\n", "devices.csv": "name,rack,power_watts\na,A,100\nb,B,900\n"}
    reading = sheets(contents, **{"racks.csv:skip_rows": "3"})
    assert [device["name"] for device in reading.document["devices"]] == ["a"]
    assert [(left.rows, left.kw) for left in reading.left_out] == [(1, None), (1, 0.9)]


@pytest.mark.parametrize(
    ("header", "cell"), [("Leistung (kW)", "5"), ("Tiêu thụ", "5 kW"), ("avg_watts", "5000"), ("Max Power (kW)", "5")]
)
def test_what_may_be_the_only_word_on_the_load_must_be_answered(header, cell):
    contents = {"racks.csv": f"Rack,Room,{header}\nA,H,{cell}\n"}
    reading = sheets(contents)
    assert (asked(reading)["racks.csv:C"].stake_kw, [found.column for found in reading.problems]) == (5, ["C"])
    assert sheets(contents, **{"racks.csv:C": "power_kw"}).document["racks"][0]["power_kw"] == 5
    assert sheets(contents, **{"racks.csv:C": "max_kw"}).document["racks"][0]["max_kw"] == 5
    reading = sheets(contents, **{"racks.csv:C": "-"})
    assert (reading.problems, reading.warnings, [left.kw for left in reading.left_out]) == ([], [], [5])


@pytest.mark.parametrize("header", ["Gewicht", "Breaker limit", "Average (kW)", "PSU qty"])
def test_any_other_column_of_figures_is_a_question_and_a_warning(header):
    reading = sheets({"racks.csv": f"Rack,Power (kW),{header},Power feed owner,Year\nA,4,5,Ops,2020\n"})
    assert [key for key in asked(reading) if ":" in key] == ["racks.csv:C"]
    assert (reading.problems, len(reading.warnings), reading.sheets[0].needs_mapping) == ([], 1, True)


def test_an_unknown_sheet_that_states_power_is_a_question_and_a_warning():
    reading = sheets(HALLS | {"extra.csv": "Was,Leistung (kW)\nLager,20\nNetz,5\n"})
    assert asked(reading)["extra.csv:table"].stake_kw == 25
    assert (len(reading.warnings), [(left.rows, left.kw) for left in reading.left_out]) == (1, [(2, 25)])


@pytest.mark.parametrize("title", ["Held", "book.xlsx/Held"])
@pytest.mark.parametrize("others", [{}, HALLS])
def test_a_sheet_answers_to_its_name_with_or_without_its_workbooks(title, others):
    answers = {"table": "reservations", "A": "name", "B": "power_kw", "B:unit": "kW"}
    contents = workbook({"Held": [["Label", "Figure"], ["Spare", 20]]}) | others
    reading = sheets(contents, **{f"{title}:{key}": value for key, value in answers.items()})
    assert reading.document["reservations"] == [{"name": "Spare", "power_kw": 20}]


@pytest.mark.parametrize(
    "answer",
    [
        "table=hall",
        "tabel=halls",
        "Z=name",
        "B=power",
        "B:unit=kg",
        "header_row=9",
        "all:kw=5",
        "B:is:x=1",
        "skip_rows=x",
    ],
)
def test_an_answer_that_does_not_fit_its_sheet_is_an_error(answer):
    key, value = answer.split("=")
    reading = sheets({"halls.csv": "name,power_kw\nH,5\n"}, **{f"halls.csv:{key}": value})
    assert f"'halls.csv:{key}' fits no question" in reading.problems[0].message


def test_a_value_for_all_rows_is_read_as_a_cell_is_and_yields_to_one():
    contents = {"racks.csv": "name,power_kw\nA,\nB,7\n"}
    answers = {"racks.csv:all:power_kw": "5", "racks.csv:all:movable": "yes"}
    assert sheets(contents, **answers).document["racks"] == [
        {"name": "A", "power_kw": 5, "movable": True},
        {"name": "B", "power_kw": 7, "movable": True},
    ]
    assert "not a number" in sheets(contents, **{"racks.csv:all:power_kw": "lots"}).problems[0].message


def memory_of(contents, **answers):
    return {sheet.signature: sheet.choices for sheet in sheets(contents, **answers).sheets if sheet.choices}


def remembering(memory, contents, **answers):
    return read_spreadsheets(files_of(contents), Options(answers, "Site", remembered=lambda mark: memory.get(mark, {})))


def test_a_remembered_mapping_goes_by_the_sheets_name_too():
    contents = {"power_nodes.csv": "Name,Capacity\nUPS,250\n", "cooling_zones.csv": "Name,Capacity\nCRAH,10\n"}
    memory = memory_of(
        contents,
        **{"power_nodes.csv:B:unit": "kW", "cooling_zones.csv:B": "capacity_kw", "cooling_zones.csv:B:unit": "tons"},
    )
    site = remembering(memory, contents).document
    assert [round(site[name][0]["capacity_kw"]) for name in ("power_nodes", "cooling_zones")] == [250, 35]


@pytest.mark.parametrize("table", ["-", "pods"])
def test_a_remembered_mapping_neither_leaves_a_sheet_out_nor_overrules_its_name(table):
    reading = remembering(memory_of(HALLS, **{"halls.csv:table": table}), HALLS)
    assert reading.document["halls"] == [{"name": "H"}]


def test_a_remembered_mapping_shows_and_can_be_turned_down():
    contents, mapping = {"halls.csv": "name,Figure\nH,5\n"}, {"halls.csv:B": "power_kw", "halls.csv:B:unit": "kW"}
    memory = memory_of(contents, **mapping)
    reading = remembering(memory, contents)
    assert (asked(reading)["halls.csv:remembered"].default, reading.document["halls"][0]["power_kw"]) == ("yes", 5)
    for handed_back in ({}, mapping):
        reading = remembering(memory, contents, **{"halls.csv:remembered": "no"}, **handed_back)
        assert (reading.document["halls"], reading.problems) == ([{"name": "H"}], [])


def untidy_list(chance):
    """A device list, answers to it, the kW that it states and the number of its rows."""
    header = chance.choice(["Power (W)", "Watts", "Total power (W)", "Verbrauch (W)"])
    counted = header != "Verbrauch (W)" and chance.random() < 0.5
    lines, watts, unit = [], 0, 0
    for index in range(chance.randint(2, 15)):
        name, draw = chance.choice([f"host{index}", "Node", "# old", ""]), chance.randrange(1, 900) * 12
        status = chance.choice(["Active", "In use", "Spare", "Retired", "ausgebaut", ""])
        quantity, rack = chance.randint(1, 4) if counted else 1, chance.choice(["R1", "r1", "R2"])
        for _ in range(chance.choice([1, 1, 2])):
            unit += 1
            lines.append(f"{name},{rack},{unit},{status},{quantity},{draw}")
            watts += draw * (1 if header.startswith("Total") else quantity)
    answers = {
        "d.csv:table": chance.choice(["devices"] * 9 + ["-" if not counted else "devices"]),
        "d.csv:D:is:Spare": chance.choice(["", "no draw", "leave out"]),
        "d.csv:D:is:ausgebaut": chance.choice(["", "active", "leave out"]),
        "d.csv:skip_rows": chance.choice(["", "2", "3-4"]),
        "d.csv:repeats": chance.choice(["", "several devices"]),
        "same_names": chance.choice(["", "keep all", "keep the first"]),
    }
    text = "\n".join([f"Device,Rack,U,Status,Qty,{header}", *lines, ""])
    return text, {key: value for key, value in answers.items() if value}, watts / 1000, len(lines)


def test_each_row_and_each_stated_kw_is_imported_or_listed():
    for seed in range(200):
        text, answers, stated, rows = untidy_list(random.Random(seed))
        reading = sheets({"d.csv": text}, **answers)
        devices = (reading.document or {}).get("devices", [])
        imported = sum(device.get("power_watts", 0) for device in devices) / 1000
        assert imported + sum(left.kw or 0 for left in reading.left_out) == pytest.approx(stated), seed
        kept = {reading.origins["devices", index].row for index in range(len(devices))}
        assert len(kept) + sum(left.rows for left in reading.left_out) == reading.rows_read == rows, seed
