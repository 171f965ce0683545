"""Assumed figures and caveats in the inventory's pages."""

import re

import pytest

from inventory.sitefile.provenance import FLOOR, assume
from planner.decisions.whatif.service import record_of
from planner.sites import importing
from tests.editors.browsing import form_in, submit
from tests.runs import samples

CAVEATS = ["Two rows <b>were</b> left out.", "The list gives no feeds."]


def guessed_site():
    document = samples.site() | {"caveats": CAVEATS}
    document["racks"] += [document["racks"][0] | {"name": f"r{n}", "number": n, "power_kw": 1} for n in (2, 3)]
    for rack in document["racks"][:2]:
        rack["weight_kg"] = 400
        assume(rack, "power_kw", "from its devices' nameplates")
        assume(rack, "weight_kg", "a usual rack")
    assume(document["positions"][0], FLOOR, "gaps between listed racks")
    return document


@pytest.fixture
def site(db):
    return importing.apply(guessed_site()).site


def marks(site):
    return [[note.partition("=")[0] for note in rack.assumed or ()] for rack in site.racks.order_by("ordinal")]


def test_a_list_marks_the_figure_with_its_reason(web, site):
    url = f"/sites/{site.pk}/inventory/racks/"
    text = web.get(url).text
    assert re.search(r">9 kW <small[^>]*><span[^>]*>assumed</span> from its devices", text)
    assert "power_kw=9" not in text
    assert [row["title"] for row in web.get(url, {"assumed": "on"}).context["rows"]] == ["old", "r2"]


def test_one_figure_is_confirmed_in_its_form(web, site):
    url = f"/sites/{site.pk}/inventory/racks/{site.racks.get(name='old').pk}/"
    assert "assumed" not in form_in(web.get(url))
    assert "a usual rack" in web.get(url).text
    submit(web, url, role="edited")
    assert marks(site)[0] == ["power_kw", "weight_kg"]
    submit(web, url, confirm_weight_kg="on")
    assert marks(site) == [["power_kw"], ["power_kw", "weight_kg"], []]
    submit(web, url, confirm_power_kw="on")
    assert marks(site)[0] == []
    assert site.racks.values_list("power_kw", "weight_kg").get(name="old") == (9, 400)


def test_many_are_confirmed_field_by_field(web, site):
    url = f"/sites/{site.pk}/inventory/racks/confirm/"
    page = web.post(url, {"matching": ""})
    assert "Power: assumed for 2 racks" in page.text
    form = form_in(page)
    del form["confirm_weight_kg"]
    assert "Confirmed the figures of 2 racks" in web.post(url, form, follow=True).text
    assert marks(site) == [["weight_kg"], ["weight_kg"], []]


def test_a_figure_given_in_bulk_is_stated_even_if_it_is_the_guess(web, site):
    url = f"/sites/{site.pk}/inventory/racks/edit/"
    web.post(url, form_in(web.post(url, {"matching": ""})) | {"weight_kg": "400"})
    assert marks(site) == [["power_kw"], ["power_kw"], []]


def test_positions_are_confirmed_to_exist(web, site):
    run, url = site.positions.order_by("ordinal").first(), f"/sites/{site.pk}/inventory/positions/"
    assert "assumed to exist" in web.get(url).text
    submit(web, f"{url}{run.pk}/", confirm_floor="on")
    assert "assumed to exist" not in web.get(url).text


def test_caveats_are_read_and_removed(web, site):
    url = f"/sites/{site.pk}/inventory/settings/"
    for left in (CAVEATS[1:], []):
        page = web.get(url)
        assert CAVEATS[1] in page.text
        assert "<b>were" not in page.text
        web.post(url, form_in(page) | {next(iter(page.context["form"].caveats)): "on"})
        site.refresh_from_db()
        assert (site.caveats or []) == left


def test_replacing_cabinets_is_one_of_the_rules(web, site):
    scenario = site.scenarios.get()
    groups = dict(web.get(url := f"/scenarios/{scenario.pk}/").context["form"].groups())
    assert "replace_cabinets" in [field.name for field in groups["Rules"]]
    submit(web, url, replace_cabinets="on")
    assert record_of(scenario)["replace_cabinets"] is True
