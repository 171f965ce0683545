import json
import re
from html.parser import HTMLParser

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from inventory.generator.demos import DEMOS
from inventory.models import Rack, Site
from inventory.sitefile.provenance import sources_of
from planner.runs import service
from planner.runs.models import Run
from planner.sites import editing, importing
from planner.ui import tags
from tests.runs.samples import build, impossible_site, site


class Controls(HTMLParser):
    """What a browser would send from a page, if nobody touched it."""

    def __init__(self, html):
        super().__init__()
        self.values, self.select = {}, None
        self.feed(re.sub(r"<template>.*?</template>", "", html, flags=re.DOTALL))

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "select":
            self.select = given["name"]
        elif tag == "option" and "selected" in given:
            self.values[self.select] = [given["value"]]
        elif tag == "input" and (given["type"] != "checkbox" or "checked" in given):
            blank = "on" if given["type"] == "checkbox" else ""
            self.values.setdefault(given["name"], []).append(given.get("value", blank))


def submit(web, url, **changes):
    return web.post(url, Controls(web.get(url).text).values | {k.replace("__", "-"): v for k, v in changes.items()})


def stored(scenario):
    return importing.export(scenario.site, scenario)["scenario"]


def test_a_demo_is_one_click_from_the_empty_home_page(web):
    home = web.get("/")
    assert "No sites yet" in home.text
    assert "default-src 'self'" in home.headers["Content-Security-Policy"]
    for slug in DEMOS:
        assert f"/demos/{slug}/" in home.text
        assert "Synthetic" in web.post(f"/demos/{slug}/", follow=True).text
    assert Site.objects.count() == len(DEMOS)


def test_the_site_page_follows_the_inventory(web, scenario):
    url = f"/sites/{scenario.site_id}/"
    assert "old: 9.0 kW" in web.get(url).text
    editing.update_records(scenario.site, "racks", {Rack.objects.get().pk: {"power_kw": 70}})
    page = web.get(url).text
    assert "old: 70.0 kW" in page
    assert "Overloaded today" in page


def test_a_site_with_unknown_draw_shows_its_floor_and_says_what_is_missing(web):
    document = site() | {"device_types": [{"name": "box", "height_u": 1}]}
    document["devices"] = [{"name": "mystery", "rack": "old", "device_type": "box"}]
    del document["racks"][0]["power_kw"]
    scenario = importing.apply(document).scenario
    page = web.post(f"/scenarios/{scenario.pk}/optimize/", {"time_limit": 5}, follow=True).text
    assert all(words in page for words in ("Cannot plan yet", "mystery", "old: draw unknown"))
    assert not Run.objects.exists()


@pytest.mark.parametrize("tables", [{}, {"halls": [{"name": "H"}]}])
def test_a_site_without_positions_has_its_pages(web, tables):
    pk = importing.apply({"site": "Bare"} | tables).site.pk
    assert {web.get(f"/sites/{pk}/{page}").status_code for page in ("", "limits/", "scenarios/new/")} == {200}


def test_names_stay_text_and_no_page_has_inline_code(web, user, work):
    text = json.dumps(site())
    for name in ("Paper site", "North", "UPS A", "old", "Base", "b", "A"):
        text = text.replace(f'"{name}"', json.dumps(f'<i>"{name}'))
    run = work(service.start_plan(user, importing.apply(json.loads(text)).scenario, time_limit=10))
    work(service.start_study(user, run, "advice", time_limit=5))
    urls = ["/", "/runs/", f"/scenarios/{run.scenario_id}/", *(f"/sites/{run.site_id}/{x}" for x in ("", "limits/"))]
    for url in urls + [f"/runs/{run.pk}/{page}" for page in ("", "limits/", "assumptions/")]:
        page = web.get(url).text
        assert "&lt;i&gt;" in page, url
        assert not re.search(r"<i>| style=|<style|<script(?! src)", page), url


def test_the_result_draws_the_chosen_hall(web, done):
    north, south = (web.get(f"/runs/{done.pk}/?hall={name}").context["floor"] for name in ("North", "South"))
    assert {style: count for style, _, count in north["legend"]} == {
        "blocked": 1,
        "build-0": 2,
        "existing": 1,
        "vacant": 3,
    }
    assert [cell.contents.style for cell in south["cells"]] == ["vacant"] * 2
    assert "kW left" in south["cells"][0].contents.about


def test_a_hall_alone_is_not_cached_as_its_page(web, done):
    piece = web.get(f"/runs/{done.pk}/?hall=South", headers={"HX-Request": "true", "HX-Target": "hall"})
    assert piece.text.startswith("<section")
    assert "HX-Target" in piece.headers["Vary"]


def test_limits_can_be_searched(web, done):
    found = web.get(f"/runs/{done.pk}/limits/?kind=power&q=ups+b").context["page"]
    assert [(limit["name"], limit["failure"]["load"]) for limit in found] == [("UPS B", 59)]


def test_a_result_says_when_its_site_has_changed(web, done):
    assert "has changed since" not in web.get(done.get_absolute_url()).text
    editing.update_records(done.site, "racks", {Rack.objects.get().pk: {"power_kw": 1}})
    assert "has changed since" in web.get(done.get_absolute_url()).text


def test_an_infeasible_result_says_why_and_offers_no_layout(web, user, work):
    run = work(service.start_plan(user, importing.apply(impossible_site()).scenario, time_limit=10))
    page = web.get(run.get_absolute_url()).text
    assert "What falls short" in page
    assert "layout.xlsx" not in page


def test_a_waiting_run_can_be_cancelled_and_deleted(web, queued):
    url = queued.get_absolute_url()
    assert "Waiting for a free worker" in web.get(url).text
    assert "was cancelled" in web.post(url + "cancel/", follow=True).text
    assert web.get(url + "progress/").headers["HX-Refresh"] == "true"
    web.post(url + "delete/")
    assert web.get(url).status_code == 404


def test_query_counts_do_not_grow_with_sites_or_runs(web, user, done, work):
    def counts():
        for url in ("/", "/runs/", f"/sites/{done.site_id}/", done.get_absolute_url()):
            web.get(url)
            with CaptureQueriesContext(connection) as queries:
                web.get(url)
            yield len(queries)

    before = list(counts())
    for scenario in (done.scenario, importing.apply(site()).scenario):
        work(service.start_plan(user, scenario, time_limit=5))
    assert list(counts()) == before


def test_saving_an_untouched_scenario_loses_nothing(web):
    document = site(
        builds=[build(max_servers=2, gpu_cap_watts=650.5, external_id="7", x_note={"a": [1]})],
        support=[{"name": "net", "power_kw": 1.5, "per_gpus": 64, "scope": "site", "liquid_share": 0.07}],
        profile_supply=[{"server_profile": "server", "servers": 0}],
        pins=[{"hall": "North", "row": "A", "number": 2, "build": "b", "servers": 1}],
        orders=[{"name": "o", "build": "b", "racks": 1, "servers": 2, "scope": "row", "priority": 2}],
        **{"redundancy": False, "power_margin": 0.07, "only_halls": ["North"], "seed": 0, "x_owner": "facilities"},
    )
    scenario = importing.apply(document).scenario
    assert submit(web, f"/scenarios/{scenario.pk}/").status_code == 302
    assert stored(scenario) == document["scenario"]


def test_a_table_too_long_for_the_form_is_kept_or_cleared(web, monkeypatch):
    monkeypatch.setattr("planner.ui.rows.MOST_ROWS", 1)
    pins = [{"hall": "North", "row": "A", "number": number, "build": "b", "servers": 1} for number in (2, 3)]
    scenario = importing.apply(site(pins=pins)).scenario
    submit(web, f"/scenarios/{scenario.pk}/", power_margin="5")
    assert (stored(scenario)["pins"], stored(scenario)["power_margin"]) == (pins, 0.05)
    submit(web, f"/scenarios/{scenario.pk}/", clear__pins="on")
    assert "pins" not in stored(scenario)


def test_a_problem_is_shown_beside_its_field_and_nothing_is_saved(web, scenario):
    response = submit(web, f"/scenarios/{scenario.pk}/", name="Renamed", builds__0__gpu_cap_watts="900")
    assert list(response.context["form"].tables["builds"].formset[0].errors) == ["gpu_cap_watts"]
    assert stored(scenario) == site()["scenario"]


def test_a_new_scenario_starts_from_the_default_build(web, scenario):
    response = submit(web, f"/sites/{scenario.site_id}/scenarios/new/", optimize="")
    run = Run.objects.get()
    assert response.url == run.get_absolute_url()
    assert stored(run.scenario)["builds"][0]["server_profile"] == "grand-teton-h100"


def test_an_edited_catalogue_copy_keeps_only_the_sources_that_still_hold(web, scenario):
    assert "Estimate" in web.get("/catalogue/").text
    submit(web, "/catalogue/server_profiles/dgx-h100/", site=scenario.site_id, name="ours", weight_kg="140")
    copy = importing.export(scenario.site)["server_profiles"][-1]
    assert (copy["name"], copy["weight_kg"]) == ("ours", 140)
    assert {"weight_kg", "gpus", "cap_curve"} & sources_of(copy).keys() == {"gpus", "cap_curve"}


def test_small_figures_are_not_rounded_to_zero():
    assert [tags.percent(share, 2) for share in (0, 0.00003, 0.0125, None)] == ["0.00%", "<0.01%", "1.25%", "–"]
    assert [tags.amount(kw, "kW") for kw in (-0.04, 0.0, 1234.56)] == ["-0.04", "0.0", "1,234.6"]
