"""From a list to halls, rows and positions."""

import pytest

from inventory.lists.names import parts_of
from inventory.sitefile.provenance import assumed_of
from planner import api
from tests.inventory.files.samples import problem, problems
from tests.inventory.lists.samples import RACKS, free, imported, named, places, site_of

FLOOR = {"halls.csv": "name,power_kw\nH,100\n", "positions.csv": "hall,row,first,last,max_kw\nH,A,1,5,20\n"}


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("A01", ("", "A", 1)),
        ("R2-14", ("", "R2", 14)),
        ("DH1-A-07", ("DH1", "A", 7)),
        ("DH1.B07", ("DH1", "B", 7)),
        ("Rack 12", ("", "Rack", 12)),
        ("Row C Rack 3", ("", "Row C", 3)),
        ("B-R04 (spare)", ("", "B", 4)),
        ("Core network 2", ("", "Core network", 2)),
        ("MDF", ("", "Racks", None)),
    ],
)
def test_a_name_gives_a_place(name, parts):
    assert parts_of(name) == parts


def test_a_list_with_no_answers_makes_up_no_floor_and_marks_its_guesses():
    reading, site, account = imported("Rack,Room,Row,Position,Power (kW)\nN1,East,A,1,4\nN2,East,A,2,6\n")
    assert places(site) == {"N1": ("East", "A", 1), "N2": ("East", "A", 2)}
    assert (free(site), account["needs_floor"], account["total"]["stated_kw"]) == ([], True, 10)
    assert assumed_of(site["halls"][0]).keys() == {"power_kw", "cooling_kw"}
    assert {"row_length:East", "power_kw:East", "topology", "server_profile"} <= {q.key for q in reading.questions}
    assert site["caveats"] == reading.warnings != []


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({"added_positions": "1"}, ["A6", "B2"]),
        ({"gaps_are_floor": "yes"}, ["A3", "A4"]),
        ({"row_length:East": "4", "added_positions": "9"}, ["B2", "B3", "B4"]),
        ({"row_length:East": "6", "gaps_are_floor": "yes"}, ["A3", "A4", "A6", "B2", "B3", "B4", "B5", "B6"]),
    ],
)
def test_floor_is_added_only_where_it_is_asked_for(answers, expected):
    assert free(site_of(RACKS, answers)) == expected


@pytest.mark.parametrize(("topology", "gpus"), [("2N", 32), ("single", 32), ("n+1", 32), ("unknown", 32)])
def test_the_answers_decide_the_plan(topology, gpus):
    """70 kW less today's 18 leave room for two racks of 22.4 kW, and not for a third of 12.2."""
    site = site_of(RACKS, {"row_length:East": "8", "power_kw:East": "70", "topology": topology})
    assert "power_kw" not in assumed_of(site["halls"][0])
    assert api.plan_site(site, time_limit=5)["gpus"] == gpus


def test_four_make_three_takes_each_pair_of_sources():
    site = site_of(RACKS, {"added_positions": "1", "power_kw:East": "90", "topology": "4-make-3"})
    assert [node["capacity_kw"] for node in site["power_nodes"]] == [30] * 4
    assert len({tuple(run["feeds"]) for run in site["positions"]}) == 6


def test_a_room_that_is_no_hall_is_listed_with_its_load():
    text = RACKS + "X1,Reception,0.5\nX2,Lab,2\n"
    _, site, account = imported(text, {"added_positions": "1"})
    assert list(named(site, "halls")) == ["East", "Lab"]
    assert [(each["hall"], each["kw"], each["rows"]) for each in account["left_out"]] == [("Reception", 0.5, 1)]
    assert any("Reception" in caveat for caveat in site["caveats"])
    site = site_of(text, {"data_hall:Lab": "no", "data_hall:Reception": "yes"})
    assert list(named(site, "halls")) == ["East", "Reception"]


def test_racks_of_one_name_in_two_rooms_keep_their_devices():
    site = site_of("Device,Rack,Room,Power (W)\na,R1,East,100\nb,R1,West,200\nc,R1,East,300\n")
    assert places(site) == {"R1 (East)": ("East", "R", 1), "R1 (West)": ("West", "R", 1)}
    assert [device["rack"] for device in site["devices"]] == ["R1 (East)", "R1 (West)", "R1 (East)"]


def test_one_of_several_sites_is_chosen():
    text = "Site,Room,Rack,Power (kW)\nOslo,H,A1,1\nOslo,H,A2,2\nBern,H,A1,8\n"
    _, site, account = imported(text)
    assert (site["site"], account["total"]["stated_kw"], account["total"]["left_out_kw"]) == ("Oslo", 3, 8)
    _, site, account = imported(text, {"site_name": "Bern"})
    assert (site["site"], account["total"]["stated_kw"], account["total"]["left_out_kw"]) == ("Bern", 8, 3)


def test_a_problem_names_its_row_after_others_were_left_out():
    found = problem({"list.csv": "Rack,Room,Row,Position,Power (kW)\nX,Roof,A,1,1\nP,H,A,1,1\nQ,H,A,1,1\n"})
    assert (found.record, found.row) == ("Q", 4)


def test_a_rack_s_limit_splits_the_run_of_a_described_floor():
    site = site_of(FLOOR | {"racks.csv": "name,power_kw,max_kw\nA2,4,10\nA4,4,30\n"})
    assert [(run["first"], run["last"], run["max_kw"]) for run in site["positions"]] == [
        (1, 1, 20),
        (2, 2, 10),
        (3, 3, 20),
        (4, 4, 20),
        (5, 5, 20),
    ]
    assert "scenario" not in site


def test_a_described_floor_does_not_grow_for_a_slip():
    assert "no 'G'" in problem(FLOOR | {"racks.csv": "name,hall,row,number,power_kw\nX,G,A,1,4\n"}).message


def test_feeds_count_where_their_ratings_are_given_too():
    racks = {"racks.csv": "name,power_kw,feeds\nA1,4,u|v\n"}
    site = site_of(racks, {"added_positions": "1"})
    assert (site["racks"][0]["x_feeds"], "not their ratings" in site["caveats"][0]) == (["u", "v"], True)
    site = site_of(racks | {"power_nodes.csv": "name,capacity_kw\nu,20\nv,20\n"}, {"added_positions": "1"})
    assert [run["feeds"] for run in site["positions"]] == [["u", "v"]] * 2
    assert api.plan_site(site, time_limit=5)["gpus"] == 8


def test_a_row_with_no_name_is_refused_there():
    assert {each.row for each in problems({"racks.csv": "name,power_kw\nA1,4\n,5\n"})} == {3}


def test_a_weight_limit_asks_for_the_weights_that_it_needs():
    site = site_of({"racks.csv": "name,power_kw,max_kg\nA1,4,900\n"}, {"added_positions": "1"})
    assert [run["max_kg"] for run in site["positions"]] == [900, 900]
    assert "weight_kg" in assumed_of(site["racks"][0])


def test_an_empty_cabinet_is_offered_with_its_limits():
    text = "name,hall,power_kw,height_u,max_kw,cabinet_max_kg\nA1,H,4,42,,\nA2,H,0,12,30,100\n"
    reading, site, _ = imported(text)
    limits = {"cabinet": "A2", "cabinet_u": 12, "cabinet_max_kg": 100, "max_kw": 30}
    assert site["positions"][1].items() >= limits.items()
    assert "replace_cabinets" in {question.key for question in reading.questions}
    assert site_of(text, {"replace_cabinets": "yes"})["scenario"]["replace_cabinets"] is True
    assert free(site_of(text, {"free_racks": "no racks"})) == []


def test_a_cabinet_of_pdus_and_patching_is_free_and_one_with_a_stated_draw_is_not():
    files = {
        "racks.csv": "name,height_u\nA1,42\nA2,42\nA3,42\n",
        "devices.csv": "name,rack,device_type,position_u,power_watts\n"
        "p,A1,Patch panel,42,\nq,A1,PDU,,\nr,A2,PDU,,900\n",
    }
    site = site_of(files)
    assert {run["cabinet"]: run["cabinet_u"] for run in site["positions"] if "cabinet" in run} == {"A1": 41, "A3": 42}
    assert list(named(site, "devices")) == ["r"]


@pytest.mark.parametrize(
    ("column", "value"), [("number", "1.5"), ("number", "-1"), ("max_kw", "-4"), ("power_kw", "9e12")]
)
def test_a_bad_figure_is_refused_once_at_its_cell(column, value):
    row = {"name": "A1", "hall": "H", column: value} | ({} if column == "power_kw" else {"power_kw": "4"})
    found = problem({"racks.csv": f"{','.join(row)}\n{','.join(row.values())}\n"})
    assert (found.row, found.column) == (2, "C")


def test_nothing_is_offered_in_a_plant_room_or_on_a_wall():
    rooms = ("Hall 2 (roof level)", "Boiler room", "Office hall", "Ceiling void")
    text = "Rack,Room,Power (kW)\n" + "".join(f"A{n},{room},0\n" for n, room in enumerate(rooms))
    site = site_of(text + f"Wall jacks,{rooms[0]},0\n")
    assert (list(named(site, "halls")), free(site)) == ([rooms[0]], ["A0"])
    assert any("Boiler room" in caveat for caveat in site["caveats"])


@pytest.mark.parametrize(("answer", "is_qualified"), [("", True), ("all empty racks", False)])
def test_a_plan_in_cabinets_that_only_look_empty_says_so_in_its_headline(answer, is_qualified):
    answers = {"power_kw:H": "100", "cooling_kw:H": "100", "free_racks": answer}
    plan = api.plan_site(site_of("Rack,Room,Power (kW),Power limit (kW)\nA1,H,0,30\n", answers), time_limit=5)
    assert (plan["gpus"], "only look empty" in plan["headline"]) == (16, is_qualified)
    assert any("that 1 cabinet is empty" in each for each in plan["assumptions"]) == is_qualified


def test_a_rack_s_heading_may_have_a_remark_between_it_and_its_table():
    table = "Rack {}\n\nAs measured in May:\n\nHost,Vendor/Model,Typical,Maximum\n"
    table += "{},R1,100 W,300 W\n{},R2,200 W,500 W\nTotal,,300 W,800 W\n"
    _, site, account = imported(table.format("A1", "a", "b") + table.format("A2", "c", "d"))
    assert [device["rack"] for device in site["devices"]] == ["A1", "A1", "A2", "A2"]
    assert (account["total"]["stated_kw"], account["total"]["left_out_kw"]) == (1.6, 0.6)


def test_a_list_of_nothing_but_zeros_may_be_unmeasured():
    assert any("not measured" in each for each in site_of("Rack,Power (kW)\nA1,0\nA2,0\n")["caveats"])
    assert not any("not measured" in each for each in site_of("Rack,Power (kW)\nA1,0\nA2,0\nA3,2\n")["caveats"])


def test_columns_of_zeros_and_of_used_units_raise_no_question():
    reading, _, _ = imported({"racks.csv": "name,UsedUnits,PowerPlanned\nA1,12,0\nA2,7,0\n"})
    assert not [question for question in reading.questions if question.key.startswith("racks.csv:")]
    assert "PowerPlanned" in problem({"racks.csv": "name,UsedUnits,PowerPlanned\nA1,12,0\nA2,7,3\n"}).message


def test_a_total_that_nobody_could_work_out_is_no_device():
    site = site_of("Host,Power (W)\na,300\nTotal,?\n", {"list.csv:table": "devices", "list.csv:all:rack": "A1"})
    assert list(named(site, "devices")) == ["a"]
