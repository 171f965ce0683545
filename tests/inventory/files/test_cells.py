"""Numbers, units and flags in cells: converted exactly, or refused with the cause."""

import pytest

from tests.inventory.files.samples import records, sheets

REQUIRED = {
    "halls": {},
    "pods": {},
    "power_nodes": {},
    "cooling_zones": {},
    "rack_types": {"height_u": "48"},
    "devices": {},
    "racks": {"hall": "H", "row": "A", "number": "1"},
}


def table_with(table, header, cell):
    columns = {"name": "n", **REQUIRED[table], header: cell}
    return ",".join(f'"{name}"' for name in columns) + "\n" + ",".join(f'"{text}"' for text in columns.values()) + "\n"


@pytest.mark.parametrize(
    ("table", "header", "cell", "field", "value"),
    [
        ("racks", "power_kw", "10200 W", "power_kw", 10.2),
        ("racks", "power_watts", "10200", "power_kw", 10.2),
        ("racks", "Power (kW, peak)", "7", "power_kw", 7),
        ("racks", "PowerKw", "10.125", "power_kw", 10.125),
        ("racks", "Power in kW", "1.5E+02", "power_kw", 150),
        ("racks", "Power（W）", "4500", "power_kw", 4.5),
        ("racks", "Load, kW", "１２", "power_kw", 12),
        ("racks", "Power (kVA, PF 0.9)", "100", "power_kw", 90),
        ("racks", "Power (kVA @ 0.9)", "100", "power_kw", 90),
        ("racks", "Power", "100 kVA @ 0.95 PF", "power_kw", 95),
        ("racks", "Power", "100 kVA (pf=0.8)", "power_kw", 80),
        ("racks", "Weight (lbs)", "1000", "weight_kg", 453.59237),
        ("racks", "weight_lb", "1,20,000", "weight_kg", 54431.0844),
        ("racks", "Weight", "1.2 t", "weight_kg", 1200),
        ("racks", "Liquid share", "80%", "liquid_share", 0.8),
        ("racks", "Liquid %", "80", "liquid_share", 0.8),
        ("racks", "liquid_share", "0,875", "liquid_share", 0.875),
        ("racks", "gpus", "-", "gpus", None),
        ("racks", "Movable?", "X", "movable", True),
        ("racks", "movable", "No", "movable", False),
        ("racks", "movable", "WAHR", "movable", True),
        ("racks", "status", "Planned", "status", "planned"),
        ("rack_types", "Overhead height", "4U", "overhead_u", 4),
        ("rack_types", "Width (in)", "24", "width_m", 0.6096),
        ("devices", "U position", "U40", "position_u", 40),
        ("pods", "Max GPUs", "24,576", "max_gpus", 24576),
        ("halls", "Cooling (tons)", "100", "cooling_kw", pytest.approx(351.685, abs=1e-3)),
        ("cooling_zones", "Capacity (BTU/hr)", "341214", "capacity_kw", pytest.approx(100, abs=1e-3)),
        ("cooling_zones", "Airflow capacity (m³/h)", "1699.01", "capacity_cfm", pytest.approx(1000, abs=1e-2)),
        ("cooling_zones", "Spares", "N+1", "spare_units", 1),
        ("power_nodes", "Phase", "Three-phase", "phases", 3),
        ("power_nodes", "Voltage", "415", "volts", 415),
        ("power_nodes", "Voltage", "-48 V DC", "volts", 48),
        ("power_nodes", "volts", "-48", "volts", 48),
        ("power_nodes", "Phase", "DC", "phases", 1),
        ("devices", "Status", "In-Use", "status", "active"),
        ("devices", "Status", "On order", "status", "planned"),
        ("devices", "Face", "Back", "face", "rear"),
        ("devices", "Width", "Half", "half_width", True),
    ],
)
def test_reads(table, header, cell, field, value):
    assert records(table, table_with(table, header, cell))[0].get(field) == value


@pytest.mark.parametrize(
    ("table", "header", "cell", "cause"),
    [
        ("racks", "power_kw", "1,200", "ambiguous"),
        ("racks", "power_kw", "1,20,0", "not a number"),
        ("racks", "power_kw", "5 10", "not a number"),
        ("racks", "power_kw", "5-10", "not a unit"),
        ("racks", "power_kw", "TBD", "not a number"),
        ("racks", "power_kw", "inf", "not a number"),
        ("racks", "power_kw", "1e999", "too large"),
        ("racks", "power_kw", "#REF!", "error #REF!"),
        ("racks", "power_kw", "=A1*2", "formula"),
        ("racks", "power_kw", "12 kg", "not a unit"),
        ("racks", "power_kw", "12 kWh", "not a unit"),
        ("racks", "Power", "12", "no unit"),
        ("racks", "Power (kVA)", "12", "power factor"),
        ("racks", "Weight (tons)", "2", "not a unit"),
        ("racks", "Liquid (%)", "0.8", "0.8% or 80%"),
        ("racks", "status", "green", "not one of: active, planned"),
        ("devices", "Qty", "2.5", "whole number"),
        ("racks", "movable", "maybe", "neither yes nor no"),
        ("racks", "role", "#N/A", "error #N/A"),
        ("halls", "power_kw", "-", "zero or not given"),
    ],
)
def test_refuses_to_guess(table, header, cell, cause):
    (problem,) = sheets({f"{table}.csv": table_with(table, header, cell)}).problems
    assert cause in problem.message
    assert (problem.row, problem.value, bool(problem.remedy)) == (2, cell, True)


@pytest.mark.parametrize(
    ("text", "answers", "value"),
    [
        ("name;power_kw\nA;1,200\nB;2.5\n", {}, 1200),
        ("name;power_kw\nA;1,200\nB;2,5\n", {}, 1.2),
        ("name;power_kw\nA;1.200\nB;2,5\n", {}, 1200),
        ("name,power_kw\nA,1.200\n", {}, 1.2),
        ("name;power_kw\nA;1.200\n", {"decimal": "comma"}, 1200),
    ],
)
def test_the_sheet_or_the_user_settles_the_decimal_mark(text, answers, value):
    assert records("halls", text, **answers)[0]["power_kw"] == value


@pytest.mark.parametrize("text", ["name;power_kw\nA;1.200\n", "name;power_kw\nA;1,200\nB;2,5\nC;2.5\n"])
def test_no_evidence_or_mixed_evidence_settles_nothing(text):
    assert "ambiguous" in sheets({"halls.csv": text}).problems[0].message


def test_a_power_factor_may_be_a_column_or_an_answer():
    reading = sheets({"power_nodes.csv": "name,Capacity (kVA),PF\na,100,0.9\nb,100,\n"}, power_factor="0.8")
    assert reading.document["power_nodes"] == [{"name": "a", "capacity_kw": 90}, {"name": "b", "capacity_kw": 80}]
    reading = sheets({"halls.csv": "name,Power (kVA),Power factor\nH,100,95%\n"})
    assert (reading.document["halls"], reading.notes) == ([{"name": "H", "power_kw": 95}], [])


def test_a_header_with_an_unknown_unit_is_asked_about_with_a_hint():
    questions = sheets({"halls.csv": "name,Power budget (hp)\nH,100\n"}).questions
    assert {each.key: each for each in questions}["halls.csv:B"].help.endswith("It may be: Power budget (kW).")
