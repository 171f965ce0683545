"""A lone rack list or device list is told by its columns, and keeps what the floor is derived from."""

import pytest

from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.validation import validate
from tests.inventory.files.samples import sheets, workbook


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
        ("Rack,max_kw\nR1,15\n", {"max_kw": 15}),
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


FLOOR = {
    "halls.csv": "name\nEast Hall\n",
    "positions.csv": "hall,row,first,last\nEast Hall,A,1,9\n",
    "racks.csv": "name,hall,row,number,height_u\nR1,East Hall,A,1,42\n",
}


def devices_of(contents, **answers):
    return sheets(FLOOR | contents, **answers).checked_by(validate)["devices"]


def figures(records, *fields):
    return [tuple(record.get(field) for field in fields) for record in records]


def test_a_quantity_makes_that_many_devices():
    text = "Rack,Model,Qty,Power (W)\nR1,Node,3x,700\nR1,Switch,,250\nR1,Old,0,900\nTotal,,3,2350\n"
    reading = sheets({"bill.csv": text})
    assert figures(reading.document["devices"], "name", "power_watts") == [
        *((f"Node (R1 #{number})", 700) for number in (1, 2, 3)),
        ("Switch", 250),
    ]
    assert (reading.rows_read, [(left.rows, left.why) for left in reading.left_out]) == (
        4,
        [(1, "a total"), (1, "its quantity is 0")],
    )


@pytest.mark.parametrize(
    ("header", "answers", "each"),
    [("Load (kW)", {}, 12), ("Total power (kW)", {}, 4), ("Load (kW)", {"r.csv:E:per": "all together"}, 4)],
)
def test_a_quantity_of_racks_stands_side_by_side(header, answers, each):
    racks = sheets({"r.csv": f"Rack,Row,Position,Quantity,{header}\nStore,A,5,3,12\n"}, **answers).document["racks"]
    assert figures(racks, "name", "number", "power_kw") == [(f"Store #{n}", 4 + n, each) for n in (1, 2, 3)]
    assert [list(assumed_of(rack)) for rack in racks] == [[], ["number"], ["number"]]


def test_a_huge_quantity_is_refused_before_it_is_made():
    with pytest.raises(InvalidSite, match="at most 1,000,000 rows"):
        sheets({"devices.csv": "Rack,Device,Qty\nR1,Node,1000000000\n"})


def test_a_range_of_units_gives_position_and_height():
    found = devices_of({"devices.csv": "Rack,Device,Qty,U,Watts\nR1,Node,2,U1-U4,500\nR1,Store,1,12-10,900\n"})
    assert figures(found, "position_u", "height_u") == [(1, 2), (3, 2), (10, 3)]


def test_a_merged_device_counts_once():
    names = ["Leaf", "Leaf", None, "Array", None, "Array", None]
    rows = [["R1", 7 - index, name, name and 400] for index, name in enumerate(names)]

    def adjust(sheet):
        for area in ("C5:C6", "D5:D6", "C7:C8", "D7:D8"):
            sheet.merge_cells(area)

    found = devices_of(workbook({"Front": [["Rack", "U", "Device", "Power (W)"], *rows]}, adjust))
    assert figures(found, "name", "position_u", "height_u", "power_watts") == [
        ("Leaf (R1 U7)", 7, 1, 400),
        ("Leaf (R1 U6)", 6, 1, 400),
        ("Array (R1 U3)", 3, 2, 400),
        ("Array (R1 U1)", 1, 2, 400),
    ]


def test_a_repeated_device_counts_once_unless_the_user_says_otherwise():
    contents = {"devices.csv": "Rack,U,Name,Power (W)\nR1,3,db,800\nR1,2,db,800\nR1,1,Empty,\n"}
    assert figures(devices_of(contents), "name", "position_u", "height_u", "power_watts") == [("db", 2, 2, 800)]
    assert "0.8 kW more" in sheets(contents).warnings[0]
    assert len(devices_of(contents, **{"devices.csv:repeats": "several devices"})) == 2


@pytest.mark.parametrize(("header", "cells", "units"), [("Height (U)", "2222", [1, 3]), ("Serial", "aaab", [1, 4])])
def test_a_height_or_a_serial_number_tells_repeated_devices_apart(header, cells, units):
    rows = "".join(f"R1,{unit},Node,500,{cell}\n" for unit, cell in enumerate(cells, 1))
    found = devices_of({"devices.csv": f"Rack,U,Name,Power (W),{header}\n{rows}"})
    assert [device["position_u"] for device in found] == units


def test_a_device_that_is_listed_twice_takes_an_answer():
    contents = {"devices.csv": "Rack,Hostname,Power (W)\nR1,db,800\nR1,db,800\n"}
    with pytest.raises(InvalidSite, match="same name"):
        devices_of(contents)
    assert len(devices_of(contents, same_names="keep all")) == 2
    assert [left.kw for left in sheets(contents, same_names="keep the first").left_out] == [0.8]


def test_two_devices_share_a_unit_but_not_three():
    text = "Rack,Hostname,U,Height (U),Power (W)\nR1,a,5,1,90\nR1,b,5,1,90\n"
    assert [list(assumed_of(device)) for device in devices_of({"devices.csv": text})] == [["half_width"]] * 2
    for contents in ({"devices.csv": text + "R1,c,5,1,90\n"}, {"devices.csv": text.replace(",U,", ",position_u,")}):
        with pytest.raises(InvalidSite, match="also takes U5"):
            devices_of(contents)


@pytest.mark.parametrize(("widths", "fit"), [("yy", True), ("yn", False), ("ny", False), ("yyy", False)])
def test_only_two_of_half_width_fit_in_one_unit(widths, fit):
    rows = "".join(f"d{index},R1,5,1,90,{width}\n" for index, width in enumerate(widths))
    contents = {"devices.csv": f"name,rack,position_u,height_u,power_watts,half_width\n{rows}"}
    if fit:
        assert len(devices_of(contents)) == 2
    else:
        with pytest.raises(InvalidSite, match="also takes U5"):
            devices_of(contents)


def test_a_reference_may_differ_in_case_and_spacing_where_only_one_name_fits():
    racks = {"racks.csv": "name,hall,row,number,power_kw\nR 1,east  hall,a,1,5\n", "devices.csv": "name,rack\nd,r1\n"}
    site = sheets(FLOOR | racks).checked_by(validate)
    assert (figures(site["racks"], "hall", "row"), site["devices"][0]["rack"]) == ([("East Hall", "A")], "R 1")
    with pytest.raises(InvalidSite, match="There is no 'east  hall'"):
        sheets(FLOOR | racks | {"halls.csv": "name\nEast Hall\nEAST HALL\n"}).checked_by(validate)


def test_a_list_that_spells_one_rack_in_two_ways_has_one_rack():
    devices = sheets({"list.csv": "Rack,Hostname\nA01,a\na01,b\nA 01,c\n"}).document["devices"]
    assert {device["rack"] for device in devices} == {"A01"}
