"""Importing from NetBox into a site that came from there."""

import io

import openpyxl
import pytest

from inventory.files.model import Options, SourceFile
from inventory.files.writing import site_workbook
from inventory.netbox import marks
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.resolution import resolve
from planner.imports.pipeline import Import
from planner.sites import editing, importing
from tests.imports.netbox.samples import DEVICES, FEEDS, RACKS, TYPES, UNCOUNTED_RACKS, devices, exports, named, ports

pytestmark = pytest.mark.django_db


def bring(site=None, answers=None, delete_missing=False, **changed):
    job = Import(files=exports(**changed), options=Options(answers or {}), site=site, delete_missing=delete_missing)
    report = job.apply(job.read())
    assert report.problems == []
    report.outcome.site.refresh_from_db()
    return report.outcome


def edit(site, **tables):
    importing.apply(tables, site=site, keep_absent=True)
    site.refresh_from_db()


def stored(site):
    return importing.export(site, site.scenarios.get())


def test_the_same_files_change_nothing_and_keep_every_edit():
    site = bring(answers={"panel_kw:PA": "40", "added_positions": "1"}).site
    assert not bring(site).changed
    edit(
        site,
        power_nodes=[
            {"name": "UPS", "capacity_kw": 90},
            *({"name": n, "capacity_kw": 35, "parent": "UPS"} for n in ("PA", "PB")),
        ],
        halls=[{"name": "Hall 1", "power_kw": 70, "cooling_kw": 55}],
        positions=[{"hall": "Hall 1", "row": "A", "first": 2, "max_kw": 17, "cabinet_u": None}],
        racks=[{"name": "Core", "external_id": "netbox:rack:1", "power_kw": 4, "movable": True}],
        devices=[{"name": "web1", "power_watts": 950}],
        device_types=[{"name": "Acme S1", "power_watts": 600}],
        scenario={"name": "From NetBox", "redundancy": False, "builds": [{"name": "New servers", "max_servers": 1}]},
    )
    before = stored(site)
    assert not bring(site, {"panel_kw:PA": "40"}).changed
    assert stored(site) == before
    assert assumed_of(named(before, "power_nodes")["PB"]) == {}


def test_netbox_s_changes_come_in_under_the_names_that_the_planner_gave():
    site = bring().site
    edit(site, racks=[{"name": "Core", "external_id": "netbox:rack:1"}], devices=[{"name": "web1", "role": "Web"}])
    more = DEVICES.replace("10.5", "20") + "web2,Active,,Oslo,Hall 1,A01,Server,Acme,S1,3,,1,Front\n"
    bring(site, devices=more, ports=ports("web1,,500"))
    found = named(stored(site), "devices")
    assert [found["web1"][field] for field in ("role", "position_u", "power_watts")] == ["Web", 20, 500]
    assert {device["rack"] for device in found.values()} == {"Core"}


def test_where_both_changed_the_edit_stays_and_is_listed_until_it_is_given_up():
    site = bring(ports=ports("web1,,500")).site
    edit(site, devices=[{"name": "web1", "power_watts": 600}])
    bring(site, ports=ports("web1,,900"))
    assert not bring(site, ports=ports("web1,,900")).changed
    assert "draw of device web1 is 600, not 900" in stored(site)["caveats"][0]
    bring(site, {"edits": "replace"}, ports=ports("web1,,900"))
    assert (named(stored(site), "devices")["web1"]["power_watts"], "caveats" in stored(site)) == (900, False)


def test_a_new_answer_beats_an_edit_and_a_new_guess_does_not():
    site = bring().site
    edit(site, power_nodes=[{"name": name, "capacity_kw": 35} for name in ("PA", "PB")])
    bring(site, {"panel_kw:PA": "50"}, feeds=FEEDS.replace("415,60", "415,100"))
    nodes = named(stored(site), "power_nodes")
    assert (nodes["PA"]["capacity_kw"], nodes["PB"]["capacity_kw"], nodes["PB / 1"]["amps"]) == (50, 35, 100)


def test_an_earlier_answer_can_be_lowered_or_cleared():
    answers = {"added_positions": "4", "panel_kw:PA": "40", "liquid_kw:Hall 1": "80", "power_kw:Hall 1": "90"}
    site = bring(answers=answers | {"floor_kg": "900"}).site
    edit(site, racks=[{"name": "Mine", "hall": "Hall 1", "row": "A", "number": 5, "power_kw": 1, "weight_kg": 200}])
    bring(site, dict.fromkeys([*answers, "floor_kg"], "") | {"added_positions": "1"})
    document = stored(site)
    assert sorted(run["first"] for run in document["positions"]) == [1, 2, 3, 5]
    assert not {"max_kg", "liquid_zone"} & {field for run in document["positions"] if run["first"] < 5 for field in run}
    assert "power_kw" not in document["halls"][0]
    assert list(assumed_of(named(document, "power_nodes")["PA"])) == ["capacity_kw"]
    assert document[marks.ANSWERS] == {"added_positions": "1", "netbox_site": "Oslo"}


def test_floor_that_the_planner_deleted_stays_deleted_until_netbox_has_a_rack_there():
    def numbers():
        return sorted(run["first"] for run in stored(site)["positions"])

    site = bring(answers={"added_positions": "3"}).site
    site.positions.filter(first__in=(2, 4)).delete()
    bring(site, {"added_positions": "4"})
    assert numbers() == [1, 3, 5, 6]
    bring(site, racks=RACKS.replace("42U,0", "42U,1"))
    assert numbers() == [1, 2, 3, 5, 6]


def test_a_topology_that_is_taken_back_takes_its_nodes_along():
    site = bring(answers={"topology": "2n", "liquid_kw:Hall 1": "9"}, feeds=None).site
    bring(site, {"topology": "unknown", "liquid_kw:Hall 1": ""}, feeds=None)
    assert not {"power_nodes", "cooling_zones"} & stored(site).keys()


def test_fewer_files_do_not_put_guesses_in_place_of_stated_figures():
    site = bring(ports=ports("web1,,5000")).site
    before = resolve(stored(site))
    for alone in ({"racks": None}, {"devices": None}):
        bring(site, feeds=None, types=None, **alone)
        after = resolve(stored(site))
        assert after["racks"][0]["power_kw"] == 5
        assert [(run["feeds"], run["max_kw"]) for run in after["positions"]] == [
            (run["feeds"], run["max_kw"]) for run in before["positions"]
        ]
    bring(site, ports=ports("web1,,4000"))
    assert (resolve(stored(site))["racks"][0]["power_kw"], "caveats" in stored(site)) == (4, False)


def test_a_device_that_netbox_no_longer_lists_stays_until_the_planner_deletes_it():
    site = bring().site
    bring(site, racks=RACKS.replace("42U,2", "42U,0"), devices=DEVICES.partition("\n")[0] + "\n")
    assert resolve(stored(site))["racks"][0]["power_kw"] == 0.8


def test_a_site_that_the_first_release_imported_loses_its_made_up_floor_and_keeps_its_edits():
    where = {"hall": "Hall 1", "row": "A", marks.LOCATION: "Hall 1"}
    kinds = {"Acme Tap box": 500, "Acme X": 350, "Acme P1": 0, "Acme U1": 0}
    inside = [("x", 1, "Acme Tap box"), ("web", 1, "Acme X"), ("pdu", 2, "Acme P1"), ("ups", 1, "Acme U1")]
    site = importing.apply(
        {
            "site": "Oslo",
            "description": "Imported from NetBox. Not in NetBox, and assumed at import: Power budget of Hall 1: 60 kW.",
            marks.SITE: "Oslo",
            marks.ANSWERS: {"netbox_site": "Oslo"},
            "halls": [{"name": "Hall 1", "power_kw": 60, "cooling_kw": 45}],
            "positions": [where | {"first": n} | ({"max_kw": 40} if n > 2 else {}) for n in range(1, 7)],
            "racks": [
                {"name": f"A0{n}", "hall": "Hall 1", "row": "A", "number": n, "external_id": f"netbox:rack:{n}"}
                for n in (1, 2)
            ],
            "device_types": [{"name": name, "height_u": 1, "power_watts": watts} for name, watts in kinds.items()],
            "devices": [
                {"name": name, "rack": f"A0{rack}", "device_type": kind, "external_id": f"netbox:device:{n}"}
                | {"power_watts": 300 if name == "ups" else None}
                for n, (name, rack, kind) in enumerate(inside, 1)
            ],
            "scenario": {
                "name": "From NetBox",
                "redundancy": False,
                "builds": [{"name": "New servers", "server_profile": "grand-teton-h100", "rack_type": "orv3"}],
            },
        }
    ).site
    listed = devices("x,A01,Busplug,Tap box", "web,A01,Server,X", "pdu,A02,PDU,P1", "ups,A01,UPS,U1")
    changed = {"racks": UNCOUNTED_RACKS, "devices": listed, "feeds": None, "types": None, "ports": ports("ups,,300")}
    bring(site, **changed)
    document = resolve(stored(site))
    assert [(run["first"], run.get("cabinet")) for run in document["positions"]] == [(1, None), (2, "A02")]
    assert [(rack["name"], rack["power_kw"]) for rack in document["racks"]] == [("A01", 0.35)]
    (hall,) = document["halls"]
    assert (hall["power_kw"], hall["cooling_kw"], list(assumed_of(hall))) == (20, 45, ["power_kw"])
    assert document["scenario"]["redundancy"] is False
    assert not bring(site, **changed).changed


def test_a_workbook_of_the_site_remembers_the_import_too():
    site = bring(answers={"added_positions": "1"}).site
    edit(site, power_nodes=[{"name": "PA", "capacity_kw": 35}])
    job = Import(files=[SourceFile("site.xlsx", site_workbook(stored(site)))])
    copy = job.apply(job.read()).outcome.site
    assert not bring(copy).changed
    assert named(stored(copy), "power_nodes")["PA"]["capacity_kw"] == 35


def test_a_workbook_hides_the_checksums():
    sheet = openpyxl.load_workbook(io.BytesIO(site_workbook(stored(bring().site))))["racks"]
    hidden = [cell.value for cell in sheet[1] if sheet.column_dimensions[cell.column_letter].hidden]
    assert hidden == [marks.GIVEN]


def delete(site, table, **which):
    editing.delete_records(site, table, list(getattr(site, table).filter(**which).values_list("pk", flat=True)))


def names(site, table):
    return [record["name"] for record in stored(site).get(table, ())]


WEB2 = "web2,Active,,Oslo,Hall 1,A01,Server,Acme,S1,3,,1,Front\n"


def test_a_deleted_rack_stays_deleted_and_its_load_is_listed_until_edits_are_given_up():
    site = bring().site
    edit(site, racks=[{"name": "A01", "power_kw": 0}])
    delete(site, "devices")
    delete(site, "racks")
    bring(site)
    assert not bring(site).changed
    assert stored(site)["caveats"] == [
        "NetBox still has these, but they were deleted here, so 0.8 kW is not counted: A01."
    ]
    for changed in ({"racks": None}, {"devices": None}, {"devices": DEVICES + WEB2}):
        bring(site, **changed)
        assert names(site, "racks") == names(site, "devices") == []
    assert "1.6 kW" in stored(site)["caveats"][0]
    bring(site, {"edits": "replace"})
    assert (resolve(stored(site))["racks"][0]["power_kw"], "caveats" in stored(site)) == (0.8, False)


def test_a_deleted_device_stays_deleted_and_a_new_one_comes_in():
    site = bring().site
    delete(site, "devices", name="web1")
    bring(site, devices=None)
    outcome = bring(site, devices=DEVICES.replace("web1", "renamed") + WEB2.replace(",3,,1,Front", ",3,renamed,,"))
    assert [name for name in names(site, "devices") if "P1" not in name] == ["web2"]
    assert stored(site)["caveats"][-1].endswith("0.8 kW is not counted: renamed.")
    assert outcome.tables["racks"]["changed"] == 0


def test_a_deleted_rack_returns_when_netbox_moves_a_device_into_it():
    files = {"racks": UNCOUNTED_RACKS, "types": None}
    site = bring(devices=devices("a,A01,Server,X", "b,A02,Server,X"), **files).site
    edit(site, racks=[{"name": "A02", "power_kw": 0}])
    delete(site, "devices", name="b")
    delete(site, "racks", name="A02")
    bring(site, devices=devices("a,A02,Server,X", "b,A02,Server,X"), **files)
    assert [(device["name"], device["rack"]) for device in stored(site)["devices"]] == [("a", "A02"), ("b", "A02")]


@pytest.mark.parametrize("types", [TYPES, None], ids=["every list", "fewer lists"])
def test_what_an_import_deleted_returns_when_the_files_have_it_again(types):
    site = bring(devices=DEVICES + WEB2).site
    bring(site, delete_missing=True, types=types)
    assert "web2" not in names(site, "devices")
    bring(site, devices=DEVICES + WEB2)
    assert "web2" in names(site, "devices")
