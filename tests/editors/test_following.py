"""What stands on the floor stays on its position when rows are renamed or laid out anew, by any way of writing."""

import pytest

from inventory.sitefile.geometry import obstructed_places
from inventory.sitefile.provenance import assumed_of
from planner.editors.floor import service
from planner.editors.floor.selection import Selection
from planner.sites import editing, importing
from tests.runs import samples


def run(row, first=1, last=6, **fields):
    return {"hall": "H", "row": row, "first": first, "last": last} | fields


@pytest.fixture
def hall(db):
    rows = [run(row) for row in ("R01", "R02", "R03", "R04")]
    site = importing.apply({"site": "S", "halls": [{"name": "H"}], "positions": rows}).site
    service.add_obstacles(Selection(site, site.revision, "H", {"R03": {4, 5}}), "Column")
    return site


def blocked(site):
    return sorted(obstructed_places(importing.export(site)))


def pk(site, row):
    return site.positions.get(row=row).pk


def in_hall(**fields):
    return lambda site: editing.update_records(site, "halls", {site.halls.get().pk: fields})


def whole_file(site):
    document = importing.export(site)
    importing.apply(document | {"halls": [{"name": "H", "hot_aisle_m": 3}]}, site=site)


CHANGES = {
    "aisle": in_hall(cold_aisle_m=2.4),
    "pitch": in_hall(row_pitch_m=4),
    "rack size": in_hall(rack_width_m=0.8, rack_depth_m=1),
    "row deleted": lambda site: editing.delete_records(site, "positions", [pk(site, "R01")]),
    "row turned": lambda site: editing.create_records(site, "rows", [{"hall": "H", "name": "R03", "facing": "east"}]),
    "renumbered": lambda site: editing.update_records(site, "positions", {pk(site, "R03"): {"first": 3}}),
    "split": lambda site: importing.apply({"positions": [run("R03", 5, 6, depth_m=1, x_m=9)]}, site=site),
    "whole file": whole_file,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_marked_column_stays_on_its_positions(hall, change):
    CHANGES[change](hall)
    assert blocked(hall) == [("H", "R03", 4), ("H", "R03", 5)]


def test_a_column_follows_a_rename_that_comes_with_a_new_layout(hall):
    editing.update_records(hall, "positions", {pk(hall, "R03"): {"row": "C", "width_m": 1}})
    in_hall(name="Main", cold_aisle_m=3)(hall)
    assert blocked(hall) == [("Main", "C", 4), ("Main", "C", 5)]


def test_a_column_goes_with_its_row_and_a_measured_one_stays(hall):
    measured = {"name": "Post", "hall": "H", "x_m": 2, "y_m": 2, "width_m": 0.3, "depth_m": 0.3}
    editing.create_records(hall, "obstacles", [measured])
    editing.delete_records(hall, "positions", [pk(hall, "R03")])
    in_hall(cold_aisle_m=3)(hall)
    assert importing.export(hall)["obstacles"] == [measured]


def furnished():
    site = samples.site(
        pins=[{"hall": "North", "row": "A", "number": 2, "build": "b", "servers": 1}],
        overrides=[{"name": "o", "limit": "position_max_kw", "hall": "North", "row": "A", "value": 50}],
    )
    site["rows"] = [{"hall": "North", "name": "A", "facing": "south"}]
    site["reservations"] = [{"name": "r", "hall": "North", "row": "A", "first": 3, "last": 4}]
    return importing.apply(site)


def rows_named(stored):
    site = importing.export(stored.site, stored.scenario)
    tables = site | site["scenario"]
    names = {name: [each["row"] for each in tables[name]] for name in ("racks", "reservations", "pins", "overrides")}
    return names | {"rows": [site["rows"][0]["name"]], "positions": [each["row"] for each in site["positions"]]}


def test_renaming_all_runs_of_a_row_carries_everything(db):
    stored = furnished()
    runs = stored.site.positions.filter(hall__name="North")
    editing.update_records(stored.site, "positions", {each.pk: {"row": "Z"} for each in runs})
    carried = {name: ["Z"] for name in ("racks", "reservations", "pins", "overrides", "rows")}
    assert rows_named(stored) == carried | {"positions": ["Z", "Z", "A"]}


def test_a_run_that_changes_rows_over_rest_takes_along_what_stands_on_it(db, api):
    stored = furnished()
    first = stored.site.positions.get(hall__name="North", first=1).pk
    assert api.patch(f"/api/v1/positions/{first}/", {"row": "Z"}, format="json").status_code == 200
    carried = {name: ["Z"] for name in ("racks", "reservations", "pins")}
    assert rows_named(stored) == carried | {"overrides": ["A"], "rows": ["A"], "positions": ["Z", "A", "A"]}


def test_a_guessed_feed_stays_a_guess_under_a_new_name(site):
    editing.update_records(site, "racks", {site.racks.get().pk: {"feeds": ["UPS A"], "assumed": ["feeds=UPS A (why)"]}})
    editing.update_records(site, "power_nodes", {site.power_nodes.get(name="UPS A").pk: {"name": "One"}})
    assert assumed_of(importing.export(site)["racks"][0]) == {"feeds": "why"}
