import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory.sitefile.schema import TABLES
from planner.editors.tables import fields
from planner.sites import editing, importing
from tests.editors.browsing import form_in, submit
from tests.runs import samples

MORE = {
    "rows": [{"hall": "North", "name": "A", "facing": "south", "description": "Two\nlines"}],
    "cooling_zones": [{"name": "Air", "capacity_kw": 100.5}],
    "format": 2,
    "rack_pdus": [{"name": "Strip", "amps": 32, "phases": 3, "min_volts": 380, "max_volts": 415, "derating": 1}],
    "capacity_changes": [{"name": "More", "date": "2099-01-01", "limit": "hall_power_kw", "hall": "North", "value": 9}],
    "item_prices": [{"item_kind": "switch", "name": "qm9700", "price": 30000.5, "lead_weeks": 20}],
    "pods": [{"name": "P|1", "x_owner": "Ada"}],
    "obstacles": [{"name": "Column", "hall": "North", "x_m": 0, "y_m": 0, "width_m": 0.4, "depth_m": 0.4}],
    "reserved_units": [{"name": "Patch", "rack": "old", "position_u": 20}],
    "device_types": [{"name": "Box", "height_u": 1.5, "liquid_share": 0, "full_depth": False, "power_watts": 100}],
    "devices": [{"name": "box-1", "rack": "old", "device_type": "Box", "position_u": 1, "face": "front"}],
    "reservations": [{"name": "Held", "hall": "South", "row": "A", "first": 1}],
}


@pytest.fixture
def full_site(db):
    raw = samples.site(fabric={"kind": "roce"}) | MORE
    raw["racks"][0] |= {"feeds": ["UPS B", "UPS A"], "height_u": 42, "movable": False}
    raw["power_nodes"].append(
        {"name": "Circuit", "volts": 230, "amps": 32, "phases": 3, "power_factor": 0.957, "derating": 1}
        | {"volts_basis": "line-to-line"}
    )
    return importing.apply(raw).site


def at(site, path):
    return f"/sites/{site.pk}/inventory/{path}"


def stored(site, table):
    return importing.export(site).get(table, [])


def titles(response):
    return [row["title"] for row in response.context["rows"]]


def add_racks(site, count, row="B"):
    editing.create_records(site, "positions", [{"hall": "North", "row": row, "first": 1, "last": count}])
    racks = [
        {"name": f"{row}{n}", "hall": "North", "row": row, "number": n, "power_kw": n} for n in range(1, count + 1)
    ]
    return editing.create_records(site, "racks", [rack | {"feeds": ["UPS A"]} for rack in racks])


def test_every_table_lists_and_saving_an_untouched_form_changes_nothing(web, full_site):
    before = importing.export(full_site)
    for table in TABLES:
        rows = web.get(at(full_site, f"{table}/")).context["rows"]
        assert len(rows) == len(before[table]) > 0
        assert web.get(at(full_site, f"{table}/add/")).status_code == 200
        assert web.post(at(full_site, f"{table}/edit/"), {"ids": rows[0]["pk"]}).status_code == 200
        assert submit(web, at(full_site, f"{table}/{rows[-1]['pk']}/")).status_code == 302, table
        found = web.get(at(full_site, f"{table}/find/"), {"name": rows[-1]["title"]})
        assert found.url == at(full_site, f"{table}/{rows[-1]['pk']}/")
    assert submit(web, at(full_site, "settings/")).status_code == 302
    assert importing.export(full_site) == before


def test_every_column_sorts(web, site):
    add_racks(site, 3)
    for field in TABLES["racks"].fields:
        assert len(titles(web.get(at(site, "racks/"), {"sort": f"-{field.name}"}))) == 4
    assert titles(web.get(at(site, "racks/?sort=-power_kw"))) == ["old", "B3", "B2", "B1"]
    assert titles(web.get(at(site, "racks/?sort=name"))) == ["B1", "B2", "B3", "old"]


def test_search_looks_in_names_and_references(web, site):
    add_racks(site, 2)
    assert titles(web.get(at(site, "racks/?q=north+b2"))) == ["B2"]
    assert titles(web.get(at(site, "racks/?feeds=UPS+A"))) == ["B1", "B2"]
    assert titles(web.get(at(site, "positions/?q=ups&hall=South"))) == ["South / A / 1"]
    assert "No rack matches" in web.get(at(site, "racks/?q=%25%00&sort=nonsense&page=x")).text


def test_queries_do_not_grow_with_racks(web, site):
    def queries():
        paths = [at(site, "racks/"), at(site, f"racks/{site.racks.get(name='old').pk}/")]
        paths += [f"/sites/{site.pk}/{tab}/" for tab in ("health", "health/single-fed", "floor")]
        web.get(paths[-1])
        with CaptureQueriesContext(connection) as captured:
            assert {web.get(path).status_code for path in paths} == {200}
        return len(captured)

    add_racks(site, 2)
    few = queries()
    add_racks(site, 120, row="C")
    assert queries() == few
    assert len(titles(web.get(at(site, "racks/?page=3")))) == 23


def test_adds_a_record_and_shows_errors_at_their_fields(web, site):
    url = at(site, "racks/add/?hall=North&row=A&number=1")
    refused = submit(web, url, name="<b>new</b>")
    assert "stands on the same position" in refused.context["form"].errors["number"][0]
    assert "power_kw" in refused.context["form"].errors
    assert "<b>new" not in refused.text
    assert web.post(url, form_in(refused) | {"number": 2, "power_kw": 4.5, "feeds": ["", "UPS B"]}).status_code == 302
    expected = {"name": "<b>new</b>", "hall": "North", "row": "A", "number": 2, "power_kw": 4.5, "feeds": ["UPS B"]}
    assert stored(site, "racks")[-1] == expected


@pytest.mark.parametrize("value", ["-1", "nan", "1e999", "ten", "9" * 400])
def test_a_bad_number_is_refused_at_its_field(web, site, value):
    refused = submit(web, at(site, f"racks/{site.racks.get().pk}/"), power_kw=value, gpus=value)
    assert refused.context["form"].errors.keys() & {"power_kw", "gpus"}
    assert stored(site, "racks") == samples.site()["racks"]


def test_a_problem_in_another_record_links_to_it(web, site):
    refused = submit(web, at(site, f"positions/{site.positions.get(first=7).pk}/"), max_kg=900)
    assert refused.context["form"].elsewhere[0]["place"] == "Rack old, weight"
    assert "racks/find/?name=old#id_weight_kg" in refused.text


def test_a_rename_is_followed_and_a_blank_clears(web, site):
    submit(web, at(site, f"halls/{site.halls.get(name='North').pk}/"), name="East", power_kw="")
    assert stored(site, "halls")[0] == {"name": "East"}
    assert stored(site, "racks")[0]["hall"] == "East"


def test_a_stale_edit_is_a_conflict_that_keeps_both_peoples_work(web, site):
    pk = site.racks.get().pk
    url = at(site, f"racks/{pk}/")
    mine = form_in(web.get(url)) | {"power_kw": 11}
    editing.update_records(
        site, "racks", {pk: {"power_kw": 10, "role": "storage", "movable": True, "feeds": ["UPS A"]}}
    )
    conflict = web.post(url, mine)
    assert conflict.status_code == 409
    assert "Power is now 10 kW" in conflict.text
    assert stored(site, "racks")[0]["power_kw"] == 10
    assert web.post(url, form_in(conflict)).status_code == 302
    [rack] = stored(site, "racks")
    assert (rack["power_kw"], rack["role"], rack["movable"], rack["feeds"]) == (11, "storage", True, ["UPS A"])


def test_a_change_to_another_record_is_no_conflict(web, site):
    url = at(site, f"racks/{site.racks.get().pk}/")
    mine = form_in(web.get(url)) | {"power_kw": 11}
    editing.create_records(site, "pods", [{"name": "P"}])
    assert web.post(url, mine).status_code == 302


def test_bulk_edit_sets_and_clears_only_what_is_given(web, site):
    add_racks(site, 60)
    url = at(site, "racks/edit/")
    form = form_in(web.post(url, {"matching": "row=B"}))
    assert "Nothing would change" in web.post(url, form).text
    assert len(web.post(url, form | {"weight_kg": -1}).context["form"].errors["weight_kg"]) == 1
    assert web.post(url, form | {"movable": "true", "clear_feeds": "on", "gpus": 0}).status_code == 302
    old, *racks = stored(site, "racks")
    assert old == samples.site()["racks"][0]
    assert [(rack["movable"], rack["gpus"], rack.get("feeds"), rack["power_kw"]) for rack in racks] == [
        (True, 0, None, number) for number in range(1, 61)
    ]


@pytest.mark.parametrize("action", ["edit", "delete"])
def test_a_stale_bulk_change_is_a_conflict(web, site, action):
    pks, url = add_racks(site, 2), at(site, f"racks/{action}/")
    form = form_in(web.post(url, {"ids": pks})) | {"role": "mine"}
    editing.update_records(site, "racks", {pks[0]: {"role": "theirs"}})
    conflict = web.post(url, form)
    assert (conflict.status_code, stored(site, "racks")[1]["role"]) == (409, "theirs")
    assert web.post(url, form_in(conflict)).status_code == 302


def test_delete_asks_first_and_refuses_what_is_in_use(web, site):
    url = at(site, "halls/delete/")
    refused = web.post(url, form_in(web.post(url, {"ids": site.halls.get(name="North").pk})))
    assert "It is used by" in refused.text
    url = at(site, "racks/delete/")
    question = web.post(url, {"ids": site.racks.get().pk})
    assert site.racks.exists()
    web.post(url, form_in(question))
    assert not site.racks.exists()


def test_another_sites_record_is_out_of_reach(web, site):
    other = importing.apply(samples.site()).site.racks.get()
    assert web.get(at(site, f"racks/{other.pk}/")).status_code == 404
    web.post(at(site, "racks/delete/"), {"ids": other.pk, "confirmed": 1, "revision": site.revision})
    other.refresh_from_db()


def test_a_catalogue_copy_keeps_the_sources_of_unchanged_figures(web, site):
    submit(web, at(site, "server_profiles/add/?entry=dgx-h100"), name="mine", weight_kg=140)
    noted = {note.partition("=")[0] for note in stored(site, "server_profiles")[-1]["sources"]}
    assert "gpu_watts" in noted
    assert "weight_kg" not in noted


def test_the_catalogue_is_searched(web):
    assert [entry["name"] for _, found in web.get("/catalogue/?q=amd").context["groups"] for entry in found] == [
        "mi300x"
    ]


def test_a_large_table_is_suggested_rather_than_listed(web, site, monkeypatch):
    monkeypatch.setattr(fields, "MOST_NAMES_LISTED", 1)
    assert "UPS B" not in web.get(at(site, "racks/add/")).text
    assert web.get(at(site, "power_nodes/names/?q=s b")).json() == {"names": ["UPS B"]}


def test_saving_returns_only_to_a_page_of_this_install(web, site):
    url = at(site, f"racks/{site.racks.get().pk}/")
    assert submit(web, f"{url}?next=/runs/").url == "/runs/"
    assert submit(web, f"{url}?next=//example.org/").url == at(site, "racks/")


def test_a_share_is_explained_in_per_cent_as_it_is_typed(web, site):
    form = web.get(at(site, "power_nodes/add/")).context["form"]
    assert form["power_factor"].help_text.endswith("such as 95%.")
    assert "80% on most North American circuits, 100% on IEC" in form["derating"].help_text
