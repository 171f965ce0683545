"""Exports that are partial, in another language, written for NetBox's import, or Nautobot's."""

import pytest

from inventory.files.model import Options, SourceFile
from inventory.intake import read_site
from inventory.sitefile.provenance import assumed_of
from optimizer.jobs import plan_site
from tests.imports.netbox.samples import DEVICES, FEEDS, RACKS, UNCOUNTED_RACKS, named, read, site_of


def upload(texts, answers=None):
    pairs = texts.items() if isinstance(texts, dict) else texts
    return read_site([SourceFile(name, text.encode()) for name, text in pairs], Options(answers or {}))


def loads(reading):
    return {(rack["hall"], rack["name"]): rack["power_kw"] for rack in site_of(reading)["racks"]}


def test_the_devices_alone_lead_to_a_plan():
    answers = {"row_length:Hall 1": "4", "power_kw:Hall 1": "50", "topology": "2n", "role_watts:Server": "900"}
    reading = upload({"netbox_devices.csv": DEVICES}, answers)
    assert loads(reading) == {("Hall 1", "A01"): 0.9}
    assert plan_site(site_of(reading), time_limit=10)["gpus"] == 32


def test_the_racks_alone_have_a_marked_guess_until_their_load_is_given():
    (rack,) = site_of(upload({"racks.csv": UNCOUNTED_RACKS}))["racks"]
    assert (rack["name"], rack["power_kw"], list(assumed_of(rack))) == ("A01", 5, ["power_kw"])
    (rack,) = site_of(upload({"racks.csv": UNCOUNTED_RACKS}, {"rack_kw": "3", "rack_kw:Compute": "12"}))["racks"]
    assert (rack["power_kw"], assumed_of(rack)) == (12, {})
    assert "racks" not in site_of(upload({"racks.csv": UNCOUNTED_RACKS}, {"rack_kw": "0"}))


def test_a_rack_is_not_taken_for_empty_because_the_devices_are_another_site_s():
    reading = read({"netbox_site": "Bergen"}, racks=UNCOUNTED_RACKS)
    assert loads(reading) == {("Bergen", "Closet"): 5}


def test_another_list_in_the_folder_is_left_out_and_counted():
    reading = read(regions="name,slug,parent\nNorth,north,\n")
    assert (site_of(reading), reading.warnings) == (site_of(read()), [])
    assert [entry.rows for entry in reading.left_out if "regions.csv" in entry.what] == [1]
    assert "meters.csv may hold racks or load" in read(meters="Rack,kW\nA01,4\n").warnings[0]


def test_files_for_netbox_s_import_are_read_and_a_repeated_row_counts_once():
    head, web = (
        "name,role,device_type,status,site,location,rack,position,face,parent\n",
        "w,Server,S1,active,Oslo,H,A1,3,front,\n",
    )
    reading = upload(
        [
            ("devices.csv", head + web + "blade,Server,B1,active,Oslo,H,,,,w\n"),
            ("devices.csv", head + web + "v,Server,S1,active,Oslo,H,A2,1,front,\n"),
            ("06_racks.csv", "site,location,name,status,width,u_height\nOslo,H,A1,active,19,42\n"),
            ("21_power_panels.csv", "site,location,name\nOslo,H,PA\n"),
            (
                "feeds.csv",
                "panel,name,site,rack,status,phase,voltage,amperage\nPA,F,Oslo,A1,active,single-phase,200,30\n",
            ),
            ("ports.csv", "device,name,allocated_draw\nw,P1,400\nw,P2,400\nblade,P1,100\nv,P1,300\n"),
        ]
    )
    assert loads(reading) == {("H", "A1"): 0.9, ("H", "A2"): 0.3}
    assert site_of(reading)["positions"][0]["max_kw"] == 4.56


NAUTOBOT_1 = {
    "nautobot_racks.csv": "site,location,group,name,facility_id,tenant,status,role,type,width,u_height\n"
    "Oslo,,Hall 1,A01,,,Active,,4-post cabinet,19,42\nOslo,,Hall 2,A01,,,Active,,,19,45\n",
    "nautobot_devices.csv": "name,device_role,tenant,manufacturer,device_type,status,site,location,rack_group,"
    "rack_name,position,face\nweb,Server,,Acme,S1,Active,Oslo,,Hall 1,A01,4,Front\n",
    "nautobot_power ports.csv": "device,name,label,type,maximum_draw,allocated_draw,description\nweb,P,,,,1200,\n",
}
NAUTOBOT_2 = {
    "r.csv": "name,display,id,natural_slug,type,u_height,status__name,role__name,location__name,location__parent__name,"
    "rack_group__name,rack_group__location__name\n"
    "A01,A01,a-1,x,,42,Active,NoObject,Hall 1,Oslo,NoObject,NoObject\n"
    "A01,A01,a-2,x,,45,Active,NoObject,Oslo,NoObject,Hall 2,Oslo\n",
    "d.csv": "name,display,id,face,position,status__name,role__name,device_type__manufacturer__name,device_type__model,"
    "location__name,location__parent__name,rack__name,rack__rack_group__name,tenant__name\n"
    "web,web,d-1,front,NULL,Active,Server,Acme,S1,Hall 1,Oslo,A01,NoObject,NoObject\n",
    "p.csv": "name,id,maximum_draw,allocated_draw,device__name,device__location__name,device__location__parent__name\n"
    "P,p-1,NULL,1200,web,Hall 1,Oslo\n",
}


@pytest.mark.parametrize("texts", [NAUTOBOT_1, NAUTOBOT_2])
def test_reads_nautobot_s_exports(texts):
    reading = upload(texts)
    site = site_of(reading)
    assert (reading.kind, site["site"], loads(reading)) == (
        "Nautobot export",
        "Oslo",
        {("Hall 1", "A01 (Hall 1)"): 1.2},
    )
    assert [(run["hall"], run.get("cabinet_u")) for run in site["positions"]] == [("Hall 1", None), ("Hall 2", 45)]
    assert "x_netbox_site" not in site


def test_an_export_in_another_language_is_mapped_by_answers():
    texts = {"netbox_baies.csv": "Nom,Site,Lieu,Statut,Hauteur,Appareils\nA01,Oslo,Salle 1,Disponible,42U,0\n"}
    first = upload(texts)
    assert "netbox_baies.csv:table" in [question.key for question in first.questions]
    answers = {"netbox_baies.csv:table": "racks"}
    second = upload(texts, answers)
    assert "column:racks:HEADER=name" in str(second.problems[0])
    fields = {"Nom": "name", "Lieu": "location", "Statut": "status", "Hauteur": "u_height", "Appareils": "device_count"}
    assert {f"column:racks:{header}" for header in fields} <= {question.key for question in second.questions}
    answers |= {f"column:racks:{header}": field for header, field in fields.items()}
    assert loads(upload(texts, answers)) == {("Salle 1", "A01"): 0}
    (run,) = site_of(upload(texts, answers | {"value:racks:status:Disponible": "available"}))["positions"]
    assert (run["hall"], run["cabinet"], run["cabinet_u"]) == ("Salle 1", "A01", 42)


@pytest.mark.parametrize(
    ("usual", "field", "text", "answer"),
    [("Three-phase", "phase", "Triphasé", "three-phase"), (",60,", "amperage", ",sixty,", "60")],
)
def test_a_value_that_is_not_recognised_is_asked_for_once(usual, field, text, answer):
    feeds, key = FEEDS.replace(usual, text), f"value:power-feeds:{field}:{text.strip(',')}"
    refused = read(feeds=feeds)
    assert (refused.document, [question.key for question in refused.questions].count(key)) == (None, 1)
    assert site_of(read({key: answer}, feeds=feeds))["power_nodes"] == site_of(read())["power_nodes"]


def test_feeds_with_an_unknown_status_or_rack_are_left_out_with_a_warning():
    reading = read(feeds=FEEDS.replace("A02,Active,Red", "A02,En service,Red").replace("PA,A01", "PA,A99"))
    assert set(named(site_of(reading), "power_nodes")) == {"PA", "PA / 2", "PB", "PB / 1"}
    assert ("En service" in reading.warnings[0], "go to no rack" in reading.warnings[1]) == (True, True)


def test_units_that_clash_can_be_set_aside():
    clashing = {"devices": DEVICES + "web2,Active,,Oslo,Hall 1,A01,Server,Acme,S1,,,10,Front\n", "racks": RACKS}
    assert loads(read({"device_units": "no"}, **clashing)) == {("Hall 1", "A01"): 1.6}


def test_a_site_or_status_that_is_typed_another_way_is_the_same():
    retyped = read(devices=DEVICES.replace("Oslo", "OSLO.", 1), feeds=FEEDS.replace("Active", "active."))
    assert site_of(retyped) == site_of(read())


def test_a_total_below_the_racks_is_no_rack():
    reading = read(racks=RACKS + "Total,,,,,,,,,2,\n")
    assert (loads(reading), len(site_of(reading)["positions"])) == ({("Hall 1", "A01"): 0.8}, 2)
    assert "racks.csv row 5" in reading.warnings[0]
