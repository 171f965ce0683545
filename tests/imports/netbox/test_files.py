import json

import pytest

from inventory.files.model import SourceFile
from inventory.intake import load_site
from inventory.netbox import files
from inventory.netbox.headers import list_headed
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.resolution import resolve
from inventory.sitefile.validation import validate
from tests.imports.netbox.samples import DEVICES, FEEDS, RACKS, TYPES, api_files, api_lists, exports, read, site_of


def problems(reading):
    assert reading.document is None
    return "\n".join(map(str, reading.problems))


def test_german_exports_with_semicolons_give_the_same_site():
    german = {
        "racks": "Name;Standort;Lokation;Status;Einrichtungs-ID;Mandant;Rolle;Typ;Höhe;Geräte;ID\n"
        "A01;Oslo;Hall 1;Aktiv;;;Compute;;42U;2;1\nA02;Oslo;Hall 1;Verfügbar;;;;;42U;0;2\n",
        "devices": "\ufeffName;Status;Mandant;Standort;Lokation;Rack;Rolle;Hersteller;Typ;ID;Position;Rackseite\n"
        "web1;Aktiv;;Oslo;Hall 1;A01;Server;Acme;S1;1;10,5;Frontseite\n"
        "Unnamed device;Aktiv;;Oslo;Hall 1;A01;PDU;Acme;P1;2;;\n",
        "feeds": "Name,Stromverteiler,Rack,Status,Typ,Liefern,Spannung,Stromstärke,Phase,ID,Standort,Max. Auslastung\n"
        + FEEDS.split("\n", 1)[1]
        .replace("Active", "Aktiv")
        .replace("Primary", "Primär")
        .replace("Three-phase", "Dreiphasig"),
    }
    assert site_of(read(**german)) == site_of(read())


@pytest.mark.parametrize(
    "text",
    [
        "name,hall,row,number,power_kw,status,height_u\n",
        "name,height_u,manufacturer,model,full_depth\n",
        "Name,Site,Status,Height,Power (kW),Row\n",
        '{"format": 1, "site": "x", "device_types": [{"manufacturer": "a"}]}',
    ],
)
def test_leaves_other_files_to_the_other_readers(text):
    assert not files.recognises([SourceFile("racks.csv", text.encode())])
    assert all(files.recognises([file]) for file in exports())


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"racks": None, "devices": None}, "holds device types (2), power feeds (4). A site needs its racks"),
        (
            {"feeds": FEEDS.replace("415,60", "415,sixty", 1)},
            "feeds.csv, row 2, column Amperage, '1': This is not a number",
        ),
        ({"feeds": FEEDS.replace("415,60", '"1,200",60', 1)}, "may be 1.2 or 1200"),
        ({"feeds": FEEDS.replace("Three-phase", "Triphasé")}, "value:power-feeds:phase:Triphasé"),
        ({"feeds": FEEDS[:-20]}, "ends in the middle of this row"),
        ({"racks": RACKS.replace("Compute", "Compute, dense")}, "more cells than the header"),
        ({"types": TYPES.replace("weight_unit: lb\n", "")}, "has no unit"),
        ({"types": TYPES.replace("u_height: 1.5", "u_height: .nan")}, "not a number"),
        ({"types": "manufacturer: [a\nmodel: b"}, "not valid YAML"),
        ({"types": "manufacturer: &a [x]\nmodel: *a"}, "aliases"),
        ({"types": "manufacturer: " + "[" * 30 + "]" * 30}, "nested too deeply"),
        ({"types": "manufacturer: !!timestamp x"}, "has the tag"),
        ({"types": "manufacturer: !!bool x"}, "has the tag"),
        ({"types": "- 1\n"}, "not a NetBox device type"),
    ],
)
def test_names_the_place_and_cause_of_bad_input(changed, message):
    assert message in problems(read(**changed))


def test_a_reference_without_a_name_is_named_by_its_id():
    lists = api_lists()
    lists["racks"][1] = lists["racks"][1] | {"location": {"id": 77}}
    assert "#77" in [hall["name"] for hall in files.read(api_files(lists), {}).document["halls"]]


def test_a_missing_page_is_refused_and_an_overlapping_one_counts_once():
    lists = api_lists()
    feeds = [
        feed | {"url": f"https://n.example/api/dcim/power-feeds/{feed['id']}/"} for feed in lists.pop("power-feeds")
    ]
    pages = [SourceFile(f"{n}.json", json.dumps({"count": 4, "results": feeds[n : n + 3]}).encode()) for n in (0, 1)]
    assert "counts 4 power feeds, but the files hold 3" in problems(files.read([*api_files(lists), pages[0]], {}))
    assert len(site_of(files.read([*api_files(lists), *pages], {}))["power_nodes"]) == 6


def test_validation_can_point_at_the_row():
    reading = read(devices=DEVICES.replace("10.5", "42"))
    with pytest.raises(InvalidSite) as caught:
        reading.checked_by(validate)
    assert (caught.value.problems[0].file, caught.value.problems[0].row) == ("devices.csv", 2)


def test_types_alone_keep_unknown_draw_unknown():
    rack = "manufacturer: Acme\nmodel: C48\nwidth: 19\nu_height: 48\nouter_width: 750\nouter_unit: mm\n"
    rack += "weight: 185.45\nmax_weight: 1020\nweight_unit: kg\n"
    gpu = "---\nmanufacturer: Acme\nmodel: Tray\nu_height: 1\nis_powered: false\n"
    site = site_of(read(racks=None, devices=None, feeds=None, types=TYPES + gpu, rack_types=rack))
    assert [kind.get("power_watts") for kind in site["device_types"]] == [800, 22000, None]
    assert site["rack_types"] == [
        {"name": "Acme C48", "height_u": 48, "weight_kg": 185.45, "max_payload_kg": 1020, "width_m": 0.75}
    ]


def test_distrusts_a_max_weight_that_repeats_the_weight():
    text = "Model,Manufacturer,Height,Rack Count,Weight,Max Weight\nC48,Acme,48U,1,185.45 kg,185.45 kg\n"
    reading = files.read([SourceFile("netbox_rack types.csv", text.encode())], {})
    assert site_of(reading)["rack_types"] == [{"name": "Acme C48", "height_u": 48, "weight_kg": 185.45}]
    assert "Max Weight" in reading.warnings[0]


@pytest.mark.shared
@pytest.mark.parametrize("folder", ["rest", "ui-export-all", "ui-export-all-german", "ui-export-default-view"])
def test_each_fed_rack_of_the_demo_data_has_3520_va(shared, folder):
    site = resolve(load_site(shared / "data/netbox-demo-v4.2" / folder, {"power_factor": "1"}))
    assert [run["max_kw"] for run in site["positions"] if "feeds" in run] == [3.52] * 24
    assert len(site["devices"]) == 14


@pytest.mark.shared
@pytest.mark.parametrize("folder", ["rest", "ui-export-all"])
def test_every_site_of_the_demo_data_can_be_planned(shared, folder):
    path = shared / "data/netbox-demo-v4.2"
    racks = json.loads((path / "rest/racks.json").read_text())["results"]
    sites = [
        resolve(load_site(path / folder, {"netbox_site": name, "fitted_racks": "no"}))
        for name in {r["site"]["name"] for r in racks}
    ]
    devices = json.loads((path / "rest/devices.json").read_text())["results"]
    assert sum(len(site.get("devices", ())) for site in sites) == sum(bool(device["rack"]) for device in devices)


@pytest.mark.shared
def test_knows_every_list_by_its_headers(shared):
    for lists in json.loads((shared / "data/netbox-4.6.8-export-headers.json").read_text()).values():
        for model, views in lists.items():
            assert {(list_headed(view, "") or "").replace("-", "") for view in views.values()} == {f"{model.lower()}s"}
