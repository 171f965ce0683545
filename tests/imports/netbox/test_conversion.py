import pytest

from inventory.files.asking import check_answers
from inventory.netbox import files
from inventory.sitefile.provenance import assumed_of
from tests.imports.netbox.samples import DEVICES, FEEDS, RACKS, TYPES, api_files, api_lists, named, read, site_of

FEED_KW = 415 * 60 * 3**0.5 * 0.8 * 0.95 / 1000


def defaults(reading):
    return {question.key: question.default for question in reading.questions}


def test_an_empty_rack_is_a_free_position_that_can_draw_one_feed_not_two():
    site = site_of(read())
    free = site["positions"][1]
    assert [rack["name"] for rack in site["racks"]] == ["A01"]
    assert (free["hall"], free["row"], free["first"], free["feeds"]) == ("Hall 1", "A", 2, ["PA / 2", "PB / 2"])
    assert free["max_kw"] == pytest.approx(FEED_KW, abs=0.001)
    assert named(site, "power_nodes")["PA / 2"]["capacity_kw"] == pytest.approx(FEED_KW, abs=0.001)


def test_a_weaker_redundant_feed_sets_the_limit():
    site = site_of(read(feeds=FEEDS.replace("415,60,Three-phase,4", "415,30,Three-phase,4")))
    assert site["positions"][1]["max_kw"] == pytest.approx(FEED_KW / 2, abs=0.001)


@pytest.mark.parametrize(("status", "answer", "feeds"), [("Offline", "", 1), ("Planned", "no", 1), ("Planned", "", 2)])
def test_counts_only_live_feeds(status, answer, feeds):
    reading = read({"planned_feeds": answer}, feeds=FEEDS.replace("A02,Active,Red", f"A02,{status},Red"))
    assert len(site_of(reading)["positions"][1]["feeds"]) == feeds


def test_asks_what_three_phase_230_volts_means():
    feeds = FEEDS.replace("415,60", "230,32").replace("80%", "100%")
    assert defaults(read(feeds=feeds))["volts_basis:230"] == "line-to-line"
    for basis, kw in (("line-to-line", 12.747), ("line-to-neutral", 22.08)):
        site = site_of(read({"volts_basis:230": basis, "power_factor": "1"}, feeds=feeds))
        assert site["positions"][1]["max_kw"] == kw


def test_a_dc_feed_has_no_sign_and_no_power_factor():
    site = site_of(read(feeds=FEEDS.replace("AC,415,60,Three-phase", "DC,-48,100,Single phase")))
    assert site["positions"][1]["max_kw"] == 3.84


def test_answers_replace_defaults_and_the_defaults_left_are_marked():
    site = site_of(read({"panel_kw:PA": "0.04 MW", "watts:Acme S1": "650", "liquid_kw:Hall 1": "120,5"}))
    assert named(site, "power_nodes")["PA"]["capacity_kw"] == 40
    assert site["racks"][0]["power_kw"] == 0.65
    assert named(site, "cooling_zones")[site["positions"][1]["liquid_zone"]]["capacity_kw"] == 120.5
    nodes = named(site, "power_nodes")
    assert [list(assumed_of(nodes[name])) for name in ("PA", "PB", "PA / 1")] == [[], ["capacity_kw"], ["power_factor"]]
    assert assumed_of(named(site, "device_types")["Acme S1"]) == {}
    assert list(assumed_of(site["halls"][0])) == ["cooling_kw"]


@pytest.mark.parametrize(
    "answers", [{"power_factor": "1.2"}, {"panel_kw:PA": "-3"}, {"added_positions": "1e9"}, {"netbox_site": "Olso"}]
)
def test_a_bad_answer_is_refused_and_its_question_stays(answers):
    reading = read(answers)
    assert [problem.field for problem in reading.problems] == list(answers)
    assert answers.keys() <= defaults(reading).keys()


def test_an_answer_to_no_question_is_pointed_out():
    answers = {"panel_kw:PX": "5", "watts_per_u": "300", "free_racks": "no racks"}
    check_answers(reading := read(answers), answers)
    assert [problem.message for problem in reading.problems] == ["The answer 'panel_kw:PX' fits no question."]


def test_a_pdu_and_a_spare_supply_add_no_load():
    site = site_of(read())
    assert site["racks"][0]["power_kw"] == 0.8
    assert named(site, "device_types")["Acme S1"]["weight_kg"] == pytest.approx(22.68, abs=0.01)
    assert named(site, "devices")["web1"]["position_u"] == 10.5


def test_a_device_s_allocated_draw_comes_before_its_type_s():
    ports = "Name,Device,Maximum draw (W),Allocated draw (W)\nPSU1,web1,800,300\nPSU2,web1,800,250\n"
    assert site_of(read(ports=ports))["racks"][0]["power_kw"] == 0.55


def test_unknown_draw_is_never_zero():
    reading = read(types=TYPES.replace("maximum_draw: 800", "type: c14"))
    assert site_of(reading)["racks"][0]["power_kw"] == 0.75
    assert any("guessed" in note and "Acme S1" in note for note in reading.notes)
    assert site_of(read(devices=None))["racks"][0]["power_kw"] == 1


def test_a_server_from_the_catalogue_gets_its_draw_and_gpus():
    rack = site_of(read(devices=DEVICES.replace("S1", "DGX B200"), types=TYPES.replace("S1", "DGX B200")))["racks"][0]
    assert (rack["power_kw"], rack["gpus"]) == (14.3, 8)


def test_a_blade_without_a_power_port_is_counted_once_in_its_chassis():
    blade = "blade1,Active,,Oslo,Hall 1,A01,Server,Acme,B1,3,web1,,\n"
    site = site_of(read(devices=DEVICES + blade))
    assert named(site, "devices")["blade1"]["parent"] == "web1"
    assert site["racks"][0]["power_kw"] == 0.8


def test_racks_of_one_name_stay_distinct_and_their_feeds_are_not_guessed():
    changed = {"racks": RACKS + "A01,Oslo,Hall 2,Active,,,,,42U,1,4\n"}
    changed["devices"] = DEVICES + "web2,Active,,Oslo,Hall 2,A01,Server,Acme,S1,3,,10.5,Front\n"
    assert len(read(**changed).problems) == 2
    site = site_of(read({"feed_location:PA / 1": "Hall 2", "feed_location:PB / 1": "Hall 2"}, **changed))
    assert [device["rack"] for device in site["devices"]] == ["A01 (Hall 1)", "A01 (Hall 1)", "A01 (Hall 2)"]
    assert [run["feeds"][0] for run in site["positions"]] == ["PA", "PA / 2", "PA / 1"]


def test_rows_of_one_name_in_two_halls_stay_apart():
    lists = api_lists()
    site = lists["sites"][0]
    for index, rack in enumerate(lists["racks"]):
        hall = {"id": 10 + index, "name": f"Room {index}", "site": site}
        rack["location"] = {"id": 20 + index, "name": "Row A"}
        lists["locations"] += [hall, {**rack["location"], "site": site, "parent": hall}]
    positions = site_of(files.read(api_files(lists), {}))["positions"]
    assert [(run["hall"], run["row"]) for run in positions] == [("Room 0", "Row A"), ("Room 1", "Row A")]


def test_a_reserved_rack_and_one_with_reserved_units_are_not_free():
    assert len(site_of(read(racks=RACKS.replace("Available", "Reserved")))["racks"]) == 2
    site = site_of(read(held='Reservation,Site,Rack,Units\n1,Oslo,A02,"1-3, 7"\n2,Oslo,A01,11\n'))
    assert [(held["position_u"], held["height_u"]) for held in site["reserved_units"]] == [(11, 1), (1, 3), (7, 1)]
    assert named(site, "devices")["web1"]["uses_reserved"]


def test_added_positions_hang_on_the_row_s_panels():
    added = site_of(read({"added_positions": "2", "added_kw": "25"}))["positions"][2:]
    assert [(run["first"], run["feeds"], run["max_kw"]) for run in added] == [(n, ["PA", "PB"], 25) for n in (3, 4)]


def test_a_site_with_no_feeds_gets_a_visible_budget():
    reading = read({"netbox_site": "Bergen"})
    (hall,) = site_of(reading)["halls"]
    assert (hall["power_kw"], hall["cooling_kw"], set(assumed_of(hall))) == (10, 10, {"power_kw", "cooling_kw"})
    assert defaults(reading)["power_kw:Bergen"] == "10"


def test_a_floor_limit_asks_for_the_weights_that_it_needs():
    site = site_of(read({"floor_kg": "2000 lb", "free_racks": "no racks"}))
    assert [round(rack["weight_kg"]) for rack in site["racks"]] == [213, 160]
    assert site["positions"][0]["max_kg"] == pytest.approx(907.18, abs=0.01)


def test_an_earlier_plan_comes_back_as_load_on_the_positions_that_it_used():
    racks = RACKS + "Hall 1-A-03,Oslo,Hall 1,Planned,,,,,48U,1,9\n"
    devices = DEVICES.replace("Parent Device", "Description")
    devices += "t1,Planned,,Oslo,Hall 1,Hall 1-A-03,,Hallplan,gb300-nvl72,9,Planned draw: 7000 W,,\n"
    site = site_of(read({"added_positions": "2"}, racks=racks, devices=devices))
    assert [(run["first"], run["feeds"]) for run in site["positions"][2:]] == [(n, ["PA", "PB"]) for n in (3, 4)]
    assert [site["racks"][1][key] for key in ("status", "power_kw", "gpus", "liquid_share")] == ["planned", 7, 4, 0.86]
    assert named(site, "cooling_zones")["Hall 1 liquid"]["capacity_kw"] == 7
