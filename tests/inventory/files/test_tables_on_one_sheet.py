"""Several tables on one sheet."""

import pytest

from tests.inventory.files.samples import sheets

RACKS = [{"name": "R1", "hall": "East", "power_kw": 4}, {"name": "R2", "hall": "East", "power_kw": 6}]
SHEETS = {
    "captions": "Halls\nName,Power (kW)\nEast,90\n\nRacks\nName,Hall,Power (kW)\nR1,East,4\nR2,East,6\n",
    "gaps": "Rack,Hall,Power (kW)\nR1,East,4\nR2,East,6\n\nHall,Power (kW)\nEast,90\n",
    "side by side": "Rack,Hall,Power (kW),,Hall,Power (kW)\nR1,East,4,,East,90\nR2,East,6,,,\n",
}


@pytest.mark.parametrize("name", ["survey.csv", "racks.csv"])
@pytest.mark.parametrize("text", SHEETS.values(), ids=SHEETS)
def test_each_table_is_read(name, text):
    reading = sheets({name: text})
    assert reading.problems == []
    assert (reading.document["halls"], reading.document["racks"]) == ([{"name": "East", "power_kw": 90}], RACKS)
    assert [sheet.title for sheet in reading.sheets] == [name, f"{name}#2"]


def test_captions_tell_tables_with_the_same_headers_apart():
    site = sheets({"plant.csv": "Power nodes\nName,Capacity (kW)\nUPS,250\n\nCooling\nName,Capacity (kW)\nCRAH,80\n"})
    assert [site.document[name][0]["name"] for name in ("power_nodes", "cooling_zones")] == ["UPS", "CRAH"]


def test_a_caption_names_the_rack_of_the_devices_under_it():
    text = "Rack A1\nU,Device,Power (W)\n1,Leaf,200\n\nRack A2\nU,Device,Power (W)\n1,Leaf,300\n"
    devices = sheets({"elevations.csv": text}).document["devices"]
    assert [(each["name"], each["rack"], each["power_watts"]) for each in devices] == [
        ("Leaf (A1 U1)", "A1", 200),
        ("Leaf (A2 U1)", "A2", 300),
    ]


def test_lines_above_the_header_are_no_table():
    reading = sheets({"racks.csv": "Site,Oslo\nDate,1 May\n\nRack,Hall,Power (kW)\nR1,East,4\nR2,East,6\n"})
    assert ([sheet.title for sheet in reading.sheets], reading.document["racks"]) == (["racks.csv"], RACKS)


def test_the_user_may_say_where_a_table_starts():
    answers = {"pods.csv:split_at": "3", "pods.csv#2:table": "halls", "pods.csv#2:A": "name"}
    site = sheets({"pods.csv": "name\nP\nSaal\nOst\n"}, **answers).document
    assert (site["pods"], site["halls"]) == ([{"name": "P"}], [{"name": "Ost"}])
