import json

import pytest
from rest_framework.test import APIClient

from inventory.generator.synthetic import synthetic_site
from inventory.models import Site
from inventory.sitefile.schema import TABLES
from planner.accounts.access import Role
from planner.sites import importing
from tests.inventory.sites import FULL, JUNK, full

pytestmark = pytest.mark.django_db

RACK = {"hall": "H", "row": "A", "power_kw": 4, "weight_kg": 300}


@pytest.fixture
def site():
    return importing.apply(full()).site


def url(table, pk=None):
    return f"/api/v1/{table.replace('_', '-')}/{f'{pk}/' if pk else ''}"


def fetch(api, table, **query):
    response = api.get(url(table), query)
    assert response.status_code == 200, response.json()
    return response.json()["results"]


def stored(site):
    return importing.export(site, importing.default_scenario(site))


def places(response, status=400):
    assert response.status_code == status, response.content
    return [(problem["index"], problem["field"]) for problem in response.json()["problems"]]


def test_a_whole_site_can_be_built_record_by_record(api):
    head = {name: FULL[name] for name in ("description", "altitude_m", "x_owner")}
    pk = api.post(url("sites"), {"name": FULL["site"], **head}).json()["id"]
    # A rack cannot take its figures from devices that are not there yet.
    for table, records in full({"racks.1.power_kw": 0, "racks.1.weight_kg": 150}).items():
        if table in TABLES:
            assert api.post(url(table), [record | {"site": pk} for record in records]).status_code == 201
    rack = fetch(api, "racks", name="r2")[0]
    assert api.patch(url("racks", rack["id"]), {"power_kw": None, "weight_kg": None}).status_code == 200
    assert api.post(url("scenarios"), FULL["scenario"] | {"site": pk}).status_code == 201
    assert stored(Site.objects.get()) == FULL


def test_whatever_is_fetched_can_be_sent_back_unchanged(api, site):
    for table in ["sites", "scenarios", *(name for name in TABLES if name in FULL)]:
        records = fetch(api, table)
        assert api.put(url(table, records[0]["id"]), records[0]).status_code == 200
        assert api.patch(url(table), records).status_code == 200
        assert api.get(url(table, records[0]["id"])).json()["id"] == records[0]["id"]
    assert stored(site) == full({"scenario.name": "Scenario"})
    assert fetch(api, "sites")[0]["revision"] == 1


def test_patch_keeps_and_put_clears(api, site):
    address = url("halls", fetch(api, "halls")[0]["id"])
    patched = api.patch(address, {"cooling_kw": 9, "x_floor": 2}).json()
    assert (patched["power_kw"], patched["cooling_kw"], patched["x_floor"]) == (500, 9, 2)
    assert api.put(address, {"name": "Main"}).json()["power_kw"] is None
    assert [rack["hall"] for rack in fetch(api, "racks")] == ["Main", "Main"]


def test_a_bulk_write_is_all_or_nothing_across_sites_and_lists_every_problem(api, site):
    other = importing.apply(full()).site
    records = [
        RACK | {"site": site.pk, "name": "fine", "number": 5},
        RACK | {"site": other.pk, "name": "taken", "number": 1},
        RACK | {"site": other.pk, "name": "minus", "number": 6, "gpus": -1},
    ]
    assert sorted(places(api.post(url("racks"), records))) == [(1, "number"), (2, "gpus")]
    assert stored(site) == stored(other) == FULL


def test_racks_swap_places_in_one_bulk_update(api, site):
    one, two = fetch(api, "racks")
    response = api.patch(url("racks"), [{"id": two["id"], "number": 1}, {"id": one["id"], "number": 2}])
    assert [(rack["name"], rack["number"]) for rack in response.json()] == [("r2", 1), ("r1", 2)]


@pytest.mark.parametrize(
    ("table", "change", "words"),
    [
        ("positions", {"last": 1}, "no position 2"),
        ("power_nodes", {"parent": "whip"}, "cycle"),
        ("rack_types", {"height_u": 4}, "beyond"),
        ("halls", {"name": "Annex"}, "same name"),
        ("halls", {"site": 999}, "cannot be changed"),
        ("halls", {"power": 1}, "no such field"),
        ("sites", {"racks": []}, "not a field of the site"),
        ("sites", {"name": None}, "Give name."),
        ("scenarios", {"builds": []}, "used by pin"),
    ],
)
def test_no_write_leaves_an_invalid_site(api, site, table, change, words):
    response = api.patch(url(table, fetch(api, table)[0]["id"]), change)
    assert response.status_code in (400, 409)
    assert words in response.content.decode()
    assert stored(site) == FULL


@pytest.mark.parametrize(
    ("table", "users"),
    [
        ("power_nodes", "power node 'whip', run of positions 'H / A / 1'"),
        ("server_profiles", "build 'b' of scenario 'Scenario'"),
        ("pods", "run of positions 'H / A / 1', scenario 'Scenario'"),
        ("positions", "rack 'r1', rack 'r2', reservation 'growth', pin 'H / A / 3' of scenario"),
    ],
)
def test_deleting_something_in_use_says_what_uses_it(api, site, table, users):
    response = api.delete(url(table, fetch(api, table)[0]["id"]))
    assert (response.status_code, response.json()["code"]) == (409, "in_use")
    assert users in response.json()["detail"]


def test_deleted_catalogue_hardware_is_not_quietly_replaced(api, site):
    build = {"name": "b", "server_profile": "dgx-h100", "rack_type": "t"}
    api.post(url("scenarios"), {"site": site.pk, "name": "dgx", "builds": [build]})
    assert (
        api.delete(url("server_profiles", fetch(api, "server_profiles", name="dgx-h100")[0]["id"])).status_code == 409
    )


def test_a_catalogue_entry_can_be_copied_and_edited(api, site):
    entry = api.get(url("catalogue")).json()["server_profiles"][0]
    copy = api.post(url("server_profiles"), entry | {"site": site.pk, "name": "ours", "other_watts": 4000}).json()
    assert (copy["gpu_watts"], copy["other_watts"], len(copy["sources"])) == (700, 4000, len(entry["sources"]) - 1)
    assert api.get(url("catalogue")).json()["server_profiles"][0] == entry


def test_deletion(api, site, user):
    site.memberships.create(user=user, role=Role.ADMINISTRATOR)
    assert api.delete(url("racks", fetch(api, "racks")[0]["id"])).status_code == 204
    assert api.delete(url("scenarios"), fetch(api, "scenarios")).status_code == 204
    assert api.delete(url("positions"), fetch(api, "positions", row="B")).status_code == 204
    assert [len(stored(site).get(key, ())) for key in ("racks", "scenario", "positions")] == [1, 0, 1]
    assert api.delete(url("sites", site.pk)).status_code == 204
    assert fetch(api, "devices") == []


def test_a_scenario_of_format_1_keeps_the_fields_that_format_2_makes_optional(api, site):
    [scenario] = fetch(api, "scenarios")
    [order], [rule] = scenario["orders"], scenario["support"]
    assert (order["build"], order["servers"], rule["per_gpus"], rule["scope"]) == ("b", 1, 256, "pod")


def test_a_scenario_patch_replaces_only_the_tables_that_it_gives(api, site):
    address = url("scenarios", fetch(api, "scenarios")[0]["id"])
    changed = api.patch(address, {"max_moves": 2, "pins": None, "orders": []}).json()
    assert (changed["max_moves"], changed["pins"], changed["orders"], changed["revision"]) == (2, [], [], 2)
    assert changed["builds"] == FULL["scenario"]["builds"]
    assert places(api.post(url("scenarios"), FULL["scenario"] | {"site": site.pk})) == [(0, "name")]


@pytest.mark.parametrize(
    ("table", "query", "names"),
    [
        ("racks", {"feeds": "whip"}, ["r2"]),
        ("racks", {"power_kw__gte": "10.2", "hall": "H"}, ["r1"]),
        ("racks", {"status": "active", "movable": "false"}, ["r1", "r2"]),
        ("racks", {"status": "planned"}, []),
        ("racks", {"site": 999}, []),
        ("power_nodes", {"parent": "grid", "limit": 1, "offset": 1}, ["b"]),
        ("power_nodes", {"common": "true"}, ["grid"]),
        ("devices", {"q": "BLA"}, ["blade 1"]),
        ("scenarios", {"redundancy": "true"}, ["Scenario"]),
    ],
)
def test_filters(api, site, table, query, names):
    assert [record["name"] for record in fetch(api, table, **query)] == names


@pytest.mark.parametrize("query", ["hal=H", "site=x", f"id={10**30}", "name=%00", "power_kw=nan", "movable=perhaps"])
def test_a_bad_filter_is_refused(api, site, query):
    assert places(api.get(f"{url('racks')}?{query}")) == [(None, query.split("=")[0])]


def test_junk_bodies_are_refused(api, site):
    for table in ("sites", "scenarios", "racks"):
        pk = fetch(api, table)[0]["id"]
        for junk in [junk for junk in JUNK if junk not in ([], {})]:
            for data in (junk, [junk], [{"id": junk, "site": junk, "name": [junk]}]):
                for method, address in [("post", None), ("patch", None), ("delete", None), ("put", pk)]:
                    response = api.generic(method, url(table, address), json.dumps(data), "application/json")
                    assert response.status_code == 400, (table, method, data)
    assert stored(site) == FULL


def test_a_page_takes_a_fixed_number_of_queries(api, django_assert_max_num_queries):
    importing.apply(synthetic_site())
    with django_assert_max_num_queries(6):
        assert len(fetch(api, "racks", limit=1000)) > 80


def test_a_login_is_needed(site):
    assert APIClient().get(url("racks")).status_code == 401
