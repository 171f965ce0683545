import io
import math
import random
import re
import zipfile
from xml.etree import ElementTree

import ezdxf
import openpyxl
import pytest

from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from optimizer.jobs import plan_site, review_plan
from planner.exports import plan_files
from planner.exports.contents import TABLES
from planner.exports.summary import remarks
from planner.planning.answering import review
from planner.planning.planned_site import Layout, UncheckedPlan


def circuit(name, amps=60, volts=415, derating=0.8, power_factor=0.95, **more):
    return dict(name=name, volts=volts, amps=amps, phases=3, power_factor=power_factor, derating=derating, **more)


def site(nodes, *, last=1, feeds=None, server=None, frame=None, build=None, **more):
    """Servers of 10.2 kW on one row."""
    profile = {"name": "s", "gpus": 8, "gpu_watts": 700, "other_watts": 4600, "height_u": 8, "weight_kg": 130}
    feeds = feeds or [node["name"] for node in nodes]
    return {
        "site": "Site",
        "halls": [{"name": "H"}],
        "power_nodes": nodes,
        "positions": [{"hall": "H", "row": "A", "first": 1, "last": last, "feeds": feeds}],
        "server_profiles": [profile | (server or {})],
        "rack_types": [{"name": "r", "height_u": 48} | (frame or {})],
        "scenario": {"builds": [{"name": "b", "server_profile": "s", "rack_type": "r"} | (build or {})]},
        **more,
    }


def large(*names):
    return [{"name": name, "capacity_kw": 1000} for name in names]


def solved(raw):
    document = resolve(validate(raw))
    return Layout(document, plan_site(document, time_limit=10))


def by_hand(raw, *servers):
    document = resolve(validate(raw))
    racks = [{"hall": "H", "row": "A", "number": n, "build": "b", "servers": k} for n, k in enumerate(servers, 1) if k]
    return document, review_plan(document, {"racks": racks, "moves": []})


def table(layout, key):
    built = TABLES[key].build(layout)
    return [dict(zip((column.header for column in built.columns), row, strict=True)) for row in built.rows]


def amps(kw, volts=415, power_factor=0.95):
    return pytest.approx(kw * 1000 / (math.sqrt(3) * volts * power_factor), abs=0.001)


def test_a_cord_is_judged_at_peak_whatever_the_scenario_plans_on():
    raw = site([circuit("A"), circuit("B")], server={"typical_watts": 8400, "power_supplies": 2})
    raw["scenario"]["draw"] = "typical"
    cord, _ = table(solved(raw), "circuits")
    assert (cord["Normal (A)"], cord["In failure (A)"]) == (amps(15.3), amps(30.6))
    assert round(cord["In failure (A)"], 1) == 44.8
    assert [cord[key] for key in ("Source", "Breaker (A)", "Worst failure", "May carry (A)")] == ["A", 60, "B", 48]


def test_whips_from_one_side_fail_together():
    whips = [circuit(f"{side}{n}", parent=side, power_factor=0.99) for side in "AB" for n in range(1, 5)]
    raw = site([*large("A", "B"), *whips], feeds=[whip["name"] for whip in whips], server={"power_supplies": 0})
    raw["server_profiles"][0] |= {"gpus": 1, "gpu_watts": 132_000, "other_watts": 0}
    layout = solved(raw)
    cords = table(layout, "circuits")
    assert [(cord["In failure (kW)"], cord["Worst failure"]) for cord in cords] == [(33, "B")] * 4 + [(33, "A")] * 4
    assert [cord["Cord"] for cord in cords] == [whip["name"] for whip in whips]
    assert table(layout, "connections")[0]["On each in the worst failure (kW)"] == 33
    ordered = {line["Category"]: line["Quantity"] for line in table(layout, "materials")}
    assert ordered == {"Server": 1, "Rack": 1, "Power shelf": 8, "Whip": 8}


def test_a_transfer_switch_keeps_its_cord_live_and_loads_its_alternate():
    switches = [
        {"name": f"STS {side}", "capacity_kw": 100, "parent": side, "alternate": "C", "common": True} for side in "AB"
    ]
    raw = site([*large("A", "B"), circuit("C", 400), *switches], feeds=["STS A", "STS B"], rack_volts=415)
    layout = Layout(*by_hand(raw, 3))
    cord, _ = table(layout, "circuits")
    assert (cord["Transfer switch"], cord["Worst failure"], cord["In failure (kW)"]) == ("STS A, to C", None, 15.3)
    (catcher,) = table(layout, "phases")
    assert (catcher["L1 (A)"], catcher["L1 in failure (A)"]) == (0, amps(15.3))
    assert {line["Transfers to"] for line in table(layout, "power")} == {None, "C"}


def test_an_unknown_voltage_is_not_guessed():
    nodes = [circuit("Main", 4000, 480, common=True), *(node | {"parent": "Main"} for node in large("A", "B"))]
    layout = Layout(*by_hand(site(nodes, feeds=["A", "B"]), 2))
    cord, _ = table(layout, "circuits")
    assert (cord["In failure (kW)"], cord["In failure (A)"], cord["Breaker (A)"]) == (20.4, None, None)
    assert "rack_volts" in remarks(layout)["Circuits"][0]
    named = solved(site(large("A", "B"), frame={"pdu": "pdu-415v-60a-3ph"})).plan
    assert named["gpus"] == 0 and "rack_volts" in named["next_server"][0]["sentence"]


@pytest.mark.parametrize(
    ("volts", "servers", "pdu", "cords"),
    [(415, 1, "30 A, 415 V", 2), (415, 3, "60 A, 415 V", 2), (400, 2, "32 A, 400 V", 2), (208, 2, "50 A, 208 V", 4)],
)
def test_the_smallest_pdu_that_carries_the_rack_is_chosen(volts, servers, pdu, cords):
    layout = Layout(*by_hand(site(large("A", "B"), server={"power_supplies": 6}, rack_volts=volts), servers))
    lines = table(layout, "circuits")
    assert [line["PDU or shelf"] for line in lines] == [f"PDU {pdu} three-phase"] * cords
    assert all(line["In failure (A)"] <= line["May carry (A)"] and "chosen" in line["Note"] for line in lines)
    assert sum(line["Normal (kW)"] for line in lines) == pytest.approx(servers * 10.2)
    ordered = {line["Category"]: line["Quantity"] for line in table(layout, "materials")}
    assert ordered["Rack PDU"] == ordered["Tap-off"] == ordered["Whip"] == len(lines)


def test_a_supply_between_two_lines_loads_both():
    raw = site(large("A", "B"), server={"power_supplies": 2, "other_watts": 400}, rack_volts=208)
    lines = table(Layout(*by_hand(raw, 1)), "phase-plans")[:3]
    assert [line["In failure (A)"] for line in lines] == pytest.approx([6000 / 208 / 0.95] * 2 + [0], abs=0.001)
    assert (lines[0]["Outlets on"], lines[0]["One supply each of servers"]) == ("L1-L2", "s01")


def three_feeds(nodes, **more):
    return site(nodes, server={"power_supplies": 6, "feeds_needed": 2}, build={"max_servers": 4}, **more)


def test_a_named_pdu_limits_the_rack_by_its_fullest_phase():
    """Four servers put 20.4 kW on a feed, or 29.9 A. But one phase has 3 of its 8 supplies of 2.55 kW: 33.6 A."""
    raw = three_feeds(large("A", "B", "C"), frame={"pdu": "pdu-400v-32a-3ph"}, rack_volts=415)
    layout = solved(raw)
    assert (layout.plan["gpus"], layout.plan["status"]) == (24, "optimal")
    document, edited = by_hand(raw, 4)
    assert "would carry 33.6 A if C fails, and may carry 32 A" in edited["faults"][0]
    with pytest.raises(UncheckedPlan):
        plan_files.floor_cad(document, edited)
    raw["rack_types"][0]["pdu_count"] = 6
    assert solved(raw).plan["gpus"] == 32


def test_a_phase_of_the_rack_s_own_circuit_is_a_limit_with_a_named_pdu_and_a_warning_without():
    nodes = [circuit(name, 32, derating=1) for name in "ABC"]
    assert solved(three_feeds(nodes, frame={"pdu": "pdu-400v-63a-3ph"})).plan["gpus"] == 24
    unnamed = solved(three_feeds(nodes))
    assert unnamed.plan["gpus"] == 32
    assert "puts a phase of A, B and C over its rating" in review(unnamed.document, unnamed.plan)["headline"]
    assert remarks(unnamed)["Circuits"][0].startswith("Do not build this yet")
    assert all("OVER" in line["Note"] for key in ("circuits", "phases") for line in table(unnamed, key))


def test_racks_on_one_busway_take_its_phases_in_turn():
    raw = site([circuit("A", 400), circuit("B", 400)], last=3, server={"power_supplies": 2})
    for busway in table(Layout(*by_hand(raw, 1, 4, 1)), "phases"):
        assert [busway[f"L{line} in failure (A)"] for line in (1, 2, 3)] == [amps(61.2)] * 3


def test_stated_phase_loads_make_a_circuit_full_sooner():
    """A 100 A circuit takes 54.6 kW, or 18.2 on each phase. 9 kW on L1 leave room for 27.6 kW, and not for 42.6."""
    raw = site([circuit("A", 100), circuit("B", 100)], last=3)
    raw["racks"] = [{"name": "old", "hall": "H", "row": "A", "number": 3, "power_kw": 12}]
    assert solved(raw).plan["gpus"] == 32
    raw["racks"][0] |= {"l1_kw": 6, "l2_kw": 1, "l3_kw": 1}
    layout = solved(raw)
    assert layout.plan["gpus"] == 16 and by_hand(raw, 3)[1]["faults"]
    assert table(layout, "phases")[0]["L1 in failure (A)"] == amps(27 + 20.4)


@pytest.mark.parametrize("seed", range(25))
def test_with_named_pdus_no_plan_overloads_a_phase(seed):
    pick = random.Random(seed)
    volts, sides = pick.choice([208, 415]), "ABC"[: pick.choice([2, 3])]
    nodes = [circuit(side, pick.randrange(80, 250), volts) for side in sides]
    frame = {"pdu": f"pdu-{volts}v-60a-3ph", "pdu_count": pick.choice([2, 4, 6]), "overhead_watts": pick.randrange(900)}
    server = {"power_supplies": pick.choice([2, 4, 6]), "other_watts": pick.randrange(100, 4000)}
    raw = site(nodes, last=6, server=server, frame=frame)
    if seed % 2:
        raw["power_nodes"] += [circuit(f"{s}{n}", 60, volts, parent=s) for s in sides for n in range(1, 7)]
        raw["positions"] = [
            {"hall": "H", "row": "A", "first": n, "feeds": [f"{s}{n}" for s in sides]} for n in range(1, 7)
        ]
    stated = {f"l{line}_kw": pick.randrange(1, 3) for line in (1, 2, 3)}
    raw["racks"] = [{"name": "old", "hall": "H", "row": "A", "number": 1, "power_kw": 6} | stated]
    layout = solved(raw)
    assert all(cord["In failure (A)"] <= cord["May carry (A)"] for cord in table(layout, "circuits"))
    assert [line["Note"] for line in table(layout, "phases")] == [None] * len(raw["power_nodes"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"rack_volts": 230}, "line to neutral"),
        ({"rack_types": [{"name": "r", "height_u": 48, "pdu_count": 2}]}, "pdu_count needs it"),
        ({"racks": [{"name": "o", "hall": "H", "row": "A", "number": 1, "power_kw": 5, "l1_kw": 5}]}, "l1_kw needs it"),
    ],
)
def test_half_given_figures_are_refused(change, words):
    with pytest.raises(InvalidSite, match=words):
        validate(site(large("A", "B")) | change)


def cooled(**more):
    raw = site(large("A", "B"), last=6, rack_volts=415, **more)
    raw["cooling_zones"] = [{"name": "air", "capacity_kw": 900}, {"name": "CDU", "capacity_kw": 900, "supply_c": 45}]
    raw["positions"][0] |= {"air_zone": "air", "liquid_zone": "CDU"}
    return raw


def test_the_return_temperature_follows_from_heat_and_flow():
    server = {
        "gpus": 1,
        "gpu_watts": 115_000,
        "other_watts": 0,
        "liquid_share": 1,
        "coolant_curve": [[25, 50], [45, 138]],
    }
    layout = Layout(*by_hand(cooled(server=server), 1, 1))
    (rack, _), (loop,) = table(layout, "coolant"), table(layout, "loops")
    assert (rack["Flow (L/min)"], loop["Flow (L/min)"], loop["Racks"]) == (138, 276, 2)
    assert round(rack["Return (°C)"], 1) == round(loop["Return (°C)"], 1) == 57.4


@pytest.fixture(scope="module")
def wide():
    """Two lineups, each of one rack with a door that is two positions wide."""
    raw = cooled(frame={"width_positions": 2, "door_share": 0.5}, server={"power_supplies": 6})
    raw["positions"][0]["last"], raw["halls"][0] = 5, {"name": "H", "x_m": 100}
    raw["site"] = "<b>50%%c</b>"
    raw["scenario"]["lineup_slots"] = [{"lineup": "Unit", "slot": 1, "build": "b", "servers": 2}]
    document = resolve(validate(raw))
    racks = [
        {"hall": "H", "row": "A", "number": 2 * n - 1, "build": "b", "servers": 2, "lineup": "Unit", "lineup_number": n}
        for n in (1, 2)
    ]
    return document, review_plan(document, {"racks": racks, "moves": []})


def test_the_sheets_and_netbox_know_widths_lineups_doors_and_pdus(wide):
    layout, book = Layout(*wide), openpyxl.load_workbook(io.BytesIO(plan_files.workbook(*wide)))
    assert [(rack["Last position"], rack["Lineup"]) for rack in table(layout, "racks")] == [
        (2, "Unit #1"),
        (4, "Unit #2"),
    ]
    assert [[cell.value for cell in book["Floor H"][line][2:7]] for line in (6, 7)] == [
        ["E1", "(E1)", "E1", "(E1)", None],
        ["Unit #1", "Unit #1", "Unit #2", "Unit #2", None],
    ]
    assert "B: PDU 60 A, 415 V three-phase" in {cell for row in book["Elevations"].values for cell in row}
    ordered = {line["Category"]: line["Quantity"] for line in table(layout, "materials")}
    assert (ordered["Rear door"], ordered["Hose"], table(layout, "coolant")[0]["Of that, rear door (kW)"]) == (
        2,
        4,
        10.2,
    )
    files = zipfile.ZipFile(io.BytesIO(plan_files.netbox_files(*wide)))
    racks = files.read(next(name for name in files.namelist() if name.endswith("-racks.csv"))).decode()
    assert "Takes positions 3 to 4. Lineup: Unit #2. Has a rear door." in racks


def test_the_dxf_is_in_metres_with_north_up(wide):
    drawing = ezdxf.read(io.StringIO(plan_files.floor_cad(*wide).decode()))
    assert drawing.units == ezdxf.units.M and not drawing.audit().has_errors
    first, _ = drawing.modelspace().query('LWPOLYLINE[layer=="New GPU rack"]')
    assert first.get_points("xy") == [(101.8, -1.8), (103, -1.8), (103, -3), (101.8, -3)]
    assert len(drawing.modelspace().query('*[layer=="Lineup"]')) == 2
    assert "<b>50%%%%%%c</b>: H" in [text.dxf.text for text in drawing.modelspace().query("TEXT")]


def test_the_printed_floor_has_the_scale_that_it_states(wide):
    page = plan_files.floor_to_print(*wide).decode()
    svg = ElementTree.fromstring(page[page.rindex("<svg") : page.rindex("</section>")])
    mm_per_m = float(svg.get("width").removesuffix("mm")) / float(svg.get("viewBox").split()[2])
    assert 1000 / mm_per_m == pytest.approx(int(re.search(r"Scale 1:(\d+)", page)[1]), rel=0.001)
    assert svg.find("rect").get("width") == "1.200" and "<b>" not in page


def test_a_hall_too_large_for_one_page_is_printed_on_several_with_every_position():
    page = plan_files.floor_to_print(*by_hand(site(large("A", "B"), last=100))).decode()
    assert re.findall(r"page \d of \d|1:\d+", page) == ["page 1 of 2", "1:100", "page 2 of 2", "1:100"]
    assert set(map(int, re.findall(r">(\d+)</text>", page))) == set(range(1, 101))
