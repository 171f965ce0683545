"""A lone rack list or device list is told by its columns, and keeps what the floor is derived from."""

import pytest

from tests.files.samples import sheets


@pytest.mark.parametrize("name", ["export.csv", "racks.csv", "equipment.csv", "power.csv", "rooms.csv"])
def test_a_rack_list_is_told_by_its_columns(name):
    reading = sheets({name: "Cabinet,Room,Load (kW)\nA01,East,4\nA02,East,6\n"})
    assert reading.problems == []
    assert reading.document["racks"] == [
        {"name": "A01", "hall": "East", "power_kw": 4},
        {"name": "A02", "hall": "East", "power_kw": 6},
    ]


@pytest.mark.parametrize("name", ["export.csv", "racks.csv", "devices.csv"])
def test_a_device_list_keeps_the_places_of_its_racks(name):
    text = "Site,Room,Row,Position,Rack,U,Hostname,Type,Model\nOslo,East,A,3,A03,10,db1,Server,R650\n"
    place = {"site_name": "Oslo", "hall": "East", "row": "A", "number": 3, "rack": "A03", "position_u": 10}
    assert sheets({name: text}).document["devices"] == [place | {"name": "db1", "device_type": "R650"}]


@pytest.mark.parametrize(
    ("text", "rack"),
    [
        ("name,status,location\nR1,Active,Oslo\n", {"status": "active", "hall": "Oslo"}),
        ("Site,Rack\nOslo,R1\n", {"hall": "Oslo"}),
        ("Rack,Location,Room\nR1,Oslo,East\n", {"hall": "East"}),
        (
            "site_key,room_key,row_key,rack_key,name,rack_units\ns,h,a,k,R1,42\n",
            {"site_name": "s", "hall": "h", "row": "a", "height_u": 42},
        ),
        ("Rack,Max Power (kW),Actual Power (kW)\nR1,15,3\n", {"max_kw": 15, "power_kw": 3}),
        ("Rack,Max weight (kg),Load rating (kg)\nR1,1200,900\n", {"max_kg": 1200, "cabinet_max_kg": 900}),
    ],
)
def test_the_columns_of_a_rack_list(text, rack):
    assert sheets({"list.csv": text}).document["racks"] == [{"name": "R1"} | rack]


def test_notes_beside_a_sites_tables_are_no_second_list():
    contents = {"racks.csv": "name\nR1\n", "audit.csv": "Rack,Status\nR1,ok\n", "staff.csv": "Name,Location\nA,Oslo\n"}
    assert [sheet.table for sheet in sheets(contents).sheets] == ["racks", "", ""]


def test_a_loose_place_does_not_move_a_stored_rack():
    reading = sheets({"racks.csv": "Rack,Location,Power (kW)\nR1,Oslo,4\n"}, stored={})
    assert reading.document["racks"] == [{"name": "R1", "power_kw": 4}]
