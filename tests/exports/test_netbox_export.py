import csv
import io
import zipfile

from optimizer.jobs import plan_site
from planner.exports import netbox_export
from planner.exports.netbox_export import netbox_zip
from tests.exports.conftest import make_plan, make_site
from tests.imports.netbox import samples


def unzipped(document, plan):
    """Each file's lines, by its name without the number."""
    archive = zipfile.ZipFile(io.BytesIO(netbox_zip(document, plan)))
    files = {}
    for name in sorted(archive.namelist())[:-1]:
        lines = csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig")))
        files.setdefault(name.split("-", 1)[1].removesuffix(".csv"), []).extend(lines)
    return files, archive.read("README.txt").decode()


def column(lines, name):
    return {line[name] for line in lines} - {""}


def test_all_that_a_file_names_is_in_an_earlier_one(planned):
    files, readme = unzipped(*planned)
    needs = {
        "locations": {"site": ("sites", "name")},
        "racks": {"location": ("locations", "name"), "role": ("rack-roles", "name")}
        | {"rack_type.slug": ("rack-types", "slug")},
        "device-types": {"manufacturer": ("manufacturers", "name")},
        "devices": {"rack": ("racks", "name"), "role": ("device-roles", "name")}
        | {"device_type": ("device-types", "model")},
        "power-ports": {"device": ("devices", "name")},
    }
    for kind, fields in needs.items():
        for field, (other, key) in fields.items():
            assert column(files[kind], field) == column(files[other], key)
            assert list(files).index(other) < list(files).index(kind)
    assert column(files["racks"] + files["devices"], "status") == {"planned"}
    assert "rack 01, from Hall 1, A, 1 to Hall 1, A, 5" in readme


def test_devices_have_their_units_and_together_draw_what_the_plan_does(planned):
    files, _ = unzipped(*planned)
    assert [float(line["position"]) for line in files["devices"][:5]] == [1, 8.5, 16, 23.5, 47]
    assert sum(int(line["allocated_draw"]) for line in files["power-ports"]) == 101_000


def test_names_fit_netbox_and_do_not_run_in_a_spreadsheet():
    files, _ = unzipped(*make_plan(make_site(hall="=" + "東" * 150, profile="東京")))
    names = [line["name"] for line in files["devices"]]
    assert all(name.startswith(" =") and len(name.strip()) <= 64 for name in names)
    assert len(set(names)) == len(names) == 13
    assert all(line["slug"].isascii() and line["slug"] for line in files["locations"] + files["device-types"])


def test_long_lists_are_split(planned, monkeypatch):
    whole, _ = unzipped(*planned)
    monkeypatch.setattr(netbox_export, "LINES_PER_FILE", 5)
    split, readme = unzipped(*planned)
    assert (split, readme.count("/dcim/devices/import/")) == (whole, 3)


def exported(answers=None, **changed):
    document = samples.site_of(samples.read(answers, **changed))
    return unzipped(document, plan_site(document, time_limit=10))


def test_a_cabinet_that_stays_gets_no_rack_type_and_its_devices_go_into_its_free_units():
    racks = samples.RACKS.replace("Facility ID", "Starting unit").replace("Available,", "Available,11")
    patching = "pp,Active,,Oslo,Hall 1,A02,Patch panel,Acme,PP,3,,11,Front\n"
    files, readme = exported(racks=racks, devices=samples.DEVICES + patching)
    assert list(files["racks-update"][0]) == ["id", "status", "role"]
    assert "rack-types" not in files
    # Units 12 to 52 are free, and the overhead of 8U hangs at the top.
    assert [float(line["position"]) for line in files["devices"]] == [12, 20, 45]
    assert "4.1.8 or later" in readme


def test_a_cabinet_that_the_plan_replaces_takes_the_plan_s_rack_type():
    files, readme = exported({"replace_cabinets": "yes"}, racks=samples.RACKS.replace("42U,0", "12U,0"))
    assert column(files["racks-update"], "rack_type.slug") == column(files["rack-types"], "slug") == {"hallplan-orv3"}
    assert column(files["rack-types"], "max_weight") == {"1400"}
    assert "replaces the cabinet of A02" in readme


def test_a_site_from_netbox_fills_its_empty_racks_and_adds_no_site_or_location():
    document = samples.site_of(samples.read({"added_positions": "1", "cooling_kw:Hall 1": "100"}))
    files, _ = unzipped(document, plan_site(document, time_limit=10))
    assert not {"sites", "locations"} & files.keys()
    assert [(line["id"], line["status"]) for line in files["racks-update"]] == [("2", "planned")]
    assert [(line["name"], line["location"]) for line in files["racks"]] == [("Hall 1-A-03", "Hall 1")]
    assert {line.get("rack.id") or line["rack"] for line in files["devices"]} == {"2", "Hall 1-A-03"}
    assert "A02-s01" in column(files["devices"], "name")
