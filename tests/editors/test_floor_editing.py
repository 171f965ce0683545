import json
import random

import pytest

from inventory.sitefile.geometry import floor_plans, obstructed_places
from inventory.sitefile.positions import numbers_of
from inventory.sitefile.provenance import FLOOR, assume, assumed_of
from planner.editors.floor import service
from planner.editors.floor.selection import Selection, by_row
from planner.sites import editing, importing
from tests.editors.browsing import form_in
from tests.runs import samples


@pytest.fixture
def act(web, site):
    def send(action, numbers, form=None, **values):
        url = f"/sites/{site.pk}/floor/"
        places = json.dumps([["A", number] for number in numbers])
        return web.post(url, (form or form_in(web.get(url))) | {"action": action, "places": places} | values)

    return send


def stored(site, table, *names):
    records = [record for record in importing.export(site).get(table, []) if record["hall"] == "North"]
    return [tuple(record.get(name) for name in names) for record in records]


def test_blocking_splits_a_run_and_unblocking_joins_it(act, site):
    assert "Blocked 2 positions. Left out 1 with a rack." in act("block", [1, 3, 4]).text
    runs = stored(site, "positions", "first", "last", "blocked")
    assert runs == [(1, 2, None), (3, 4, True), (5, 6, None), (7, None, True)]
    assert "Unblocked 2 positions." in act("unblock", [2, 3, 4]).text
    assert importing.export(site)["positions"] == samples.site()["positions"]


def test_gives_feeds_and_limits_to_positions_and_rows(act, site):
    editing.update_records(site, "racks", {site.racks.get().pk: {"weight_kg": 300}})
    editing.update_records(site, "rack_types", {site.rack_types.get().pk: {"weight_kg": 100}})
    act("set", [5, 6], feeds=["UPS B"], max_kw=12, row_max_kg=5000)
    assert stored(site, "positions", "first", "feeds", "max_kw")[1] == (5, ["UPS B"], 12)
    assert stored(site, "rows", "name", "max_kg") == [("A", 5000)]


def test_limits_take_the_units_that_the_page_shows(act, web, site):
    editing.update_records(site, "racks", {site.racks.get().pk: {"weight_kg": 300}})
    editing.update_records(site, "rack_types", {site.rack_types.get().pk: {"weight_kg": 100}})
    web.post("/account/units/", {"system": "us"})
    act("set", [2], max_kg=2205, row_max_kg=6614)
    assert (stored(site, "positions", "max_kg")[1], stored(site, "rows", "max_kg")) == ((1000,), [(3000,)])


def test_changing_one_feed_keeps_the_other(act, site):
    editing.create_records(site, "power_nodes", [{"name": "UPS C", "capacity_kw": 60}])
    act("set", [2], feeds=["UPS C", "", "", ""])
    act("set", [3], feeds=["", "UPS C", "", ""])
    act("set", [4], feeds=["", "", "UPS C", ""])
    act("set", [5], feeds=["", "UPS C", "", ""], clear_feeds="on")
    feeds = ["".join(name[-1] for name in names or ()) for [names] in stored(site, "positions", "feeds")]
    assert feeds == ["AB", "CB", "AC", "ABC", "C", "AB", ""]
    assert form_in(act("set", [6], feeds=["", "UPS A", "", ""]))["feeds"] == ["", "UPS A", "", ""]


def test_a_position_is_reserved_or_obstructed_once(act, site):
    act("reserve", [2, 3])
    assert "Reserved 1 position. Left out 1 with a rack or a reservation." in act("reserve", [3, 4]).text
    assert "reserved already" in act("reserve", [2, 4]).text
    assert stored(site, "reservations", "first", "last") == [(2, 3), (4, 4)]
    act("obstruct", [5])
    assert "under an obstacle already" in act("obstruct", [5]).text


def test_confirms_assumed_positions_and_states_what_is_set(act, web, site):
    assert "These positions exist" not in web.get(f"/sites/{site.pk}/floor/").text
    assume(run := samples.site()["positions"][0] | {"max_kw": 20}, FLOOR, "asked for")
    assume(run, "max_kw", "a default")
    importing.apply({"positions": [run]}, site=site)
    page = web.get(f"/sites/{site.pk}/floor/")
    assert "These positions exist" in page.text
    assert [cell.number for cell in page.context["floor"]["cells"] if cell.contents.label == "?"] == [2, 3, 4, 5, 6]
    assert "Confirmed 2 positions." in act("confirm", [5, 6, 7]).text
    act("set", [6], max_kw=20)
    marks = [(run["first"], set(assumed_of(run))) for run in importing.export(site)["positions"][:3]]
    assert marks == [(1, {FLOOR, "max_kw"}), (5, {"max_kw"}), (6, set())]
    assert "None of the selected positions is assumed" in act("confirm", [5]).text


def test_renames_a_row_with_its_racks(act, site):
    assert "already has a row" in act("rename", [2], row_name="A").text
    assert "Renamed 1 row." in act("rename", [2], row_name="Front").text
    assert stored(site, "positions", "row") + stored(site, "racks", "row") == [("Front",)] * 3


def test_a_refusal_redraws_only_the_form_with_the_error_at_its_field(act, site):
    for field, value in (("feeds", ["UPS A", "UPS A"]), ("max_kw", -1), ("row_max_kg", -1), ("pod", "Nowhere")):
        refused = act("set", [2], **{field: value})
        assert refused["HX-Retarget"] == "#floor-form"
        assert list(refused.context["form"].errors) == [field]
    assert "Select some positions" in act("block", []).text
    assert "has no position A / 99" in act("block", [99]).text
    assert "A rack stands on every" in act("reserve", [1]).text
    assert importing.export(site)["positions"] == samples.site()["positions"]


def test_reserves_stretches_and_releases_a_part(act, site):
    act("reserve", [2, 4, 5, 6], reservation="Lab", purpose="Tests")
    assert stored(site, "reservations", "name", "first", "last") == [("Lab", 2, 2), ("Lab 2", 4, 6)]
    assert "Released 2 positions." in act("release", [2, 3, 5]).text
    assert stored(site, "reservations", "first", "last", "purpose") == [(4, 4, "Tests"), (6, 6, "Tests")]


def test_releasing_part_of_a_hall_keeps_the_rest_and_never_drops_held_power(act, site):
    power = {"name": "Power", "hall": "North", "power_kw": 5}
    editing.create_records(site, "reservations", [{"name": "All", "hall": "North"}, power])
    act("release", [3])
    assert stored(site, "reservations", "first", "last", "power_kw") == [(1, 2, None), (None, None, 5), (4, 7, None)]
    importing.apply({"reservations": [power | {"name": "Both", "row": "A", "first": 2, "last": 3}]}, site=site)
    assert "also holds power or weight" in act("release", [3]).text


def test_an_obstacle_covers_exactly_the_selection(act, site):
    act("obstruct", [2, 3, 5])
    assert stored(site, "obstacles", "name", "width_m") == [("Column", 1.2), ("Column 2", 0.6)]
    assert obstructed_places(importing.export(site)) == {("North", "A", number) for number in (2, 3, 5)}
    act("clear", [3, 4])
    assert stored(site, "obstacles", "name") == [("Column 2",)]


def test_a_stale_floor_is_a_conflict_but_another_halls_change_is_not(act, web, site):
    form = form_in(web.get(f"/sites/{site.pk}/floor/"))
    editing.update_records(site, "halls", {site.halls.get(name="South").pk: {"power_kw": 6}})
    assert act("set", [2], form, max_kw=20).status_code == 200
    conflict = act("set", [2], form, max_kw=30)
    assert conflict.status_code == 409
    assert stored(site, "positions", "max_kw")[1] == (20,)
    act("set", [2], form_in(conflict))
    assert stored(site, "positions", "max_kw")[1] == (30,)


def test_tells_what_the_selection_has_today(web, site):
    def told(*numbers):
        places = json.dumps([["A", number] for number in numbers])
        return web.post(f"/sites/{site.pk}/floor/selected/", {"hall": "North", "places": places})

    assert told(5, 6, 7).context["values"][0][1] == [("UPS A, UPS B", 2), ("None", 1)]
    assert "Edit rack old" in told(1).text
    assert "racks/add/?hall=North&amp;row=A&amp;number=2" in told(2).text


def each_position(document):
    cut = ("first", "last", "x_m", "y_m")
    runs = ((run, {name: value for name, value in run.items() if name not in cut}) for run in document["positions"])
    return {(run["row"], number): fields for run, fields in runs for number in numbers_of(run)}


@pytest.mark.parametrize("seed", range(3))
def test_any_edit_changes_the_selected_positions_alone_and_moves_none(db, seed):
    rng = random.Random(seed)
    positions = [
        {"hall": "H", "row": "B", "first": 7, "last": 9, "x_m": 20, "x_tag": 1},
        {"hall": "H", "row": "A", "first": 1, "last": 4, "y_m": 9},
        {"hall": "H", "row": "B", "first": 1, "last": 6, "x_tag": 1},
        {"hall": "H", "row": "A", "first": 6, "last": 9, "width_m": 0.8},
    ]
    site = importing.apply({"site": "S", "halls": [{"name": "H"}], "positions": positions}).site
    start = importing.export(site)
    expected = each_position(start)
    for _ in range(15):
        chosen, limit = rng.sample(sorted(expected), rng.randint(1, 12)), rng.choice((None, 10, 20))
        service.set_fields(Selection(site, site.revision, "H", by_row(chosen)), {"max_kw": limit}, {})
        for place in chosen:
            expected[place] = {k: v for k, v in (expected[place] | {"max_kw": limit}).items() if v is not None}
        assert each_position(importing.export(site)) == expected
        assert floor_plans(importing.export(site)) == floor_plans(start)
    service.set_fields(Selection(site, site.revision, "H", by_row(expected)), {"max_kw": 99}, {})
    assert site.positions.count() == len(positions)
