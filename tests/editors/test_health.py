import html
import re

import pytest

from planner.runs import surveys
from planner.sites import editing, importing
from tests.editors.browsing import submit
from tests.editors.sites import ailing_site


@pytest.fixture
def ailing(db):
    return importing.apply(ailing_site()).site


def found(site, kind):
    return {finding["title"]: finding["sentence"] for finding in surveys.load(site, f"health/{kind}")}


def test_finds_each_kind_and_nothing_in_sound_racks(ailing):
    assert found(ailing, "overloads") == {
        "C1": "If A fails, it carries 6 kW against a limit of 4 kW, which is 2 kW too much.",
        "H": "It carries 62.2 kW against a limit of 60 kW, which is 2.2 kW too much.",
        "hot": "It draws 21 kW on a position for 20 kW.",
    }
    assert found(ailing, "single-fed") == {"single": "Its only feed is A1. It goes dark if A1 fails."}
    assert found(ailing, "shared-upstream") == {
        "shared": "All its feeds come through A, so it goes dark if that fails.",
        "two-of-three": "2 of its 3 feeds come through A.",
    }
    assert found(ailing, "unknown-draws") == {"mystery": "It has no draw. 200 W is assumed."}
    assert found(ailing, "too-few-feeds") == {
        "two": "Its GPU server starved needs 2 live feeds, and the rack keeps 1 if A1 fails.",
        "two-of-three": "Its GPU server short needs 2 live feeds, and the rack keeps 1 if A fails.",
    }
    assert found(ailing, "other") == {}


def test_every_finding_links_to_a_form_with_its_field(web, ailing):
    links = re.findall(r'href="([^"]*/find/[^"#]*)#(\w+)"', web.get(f"/sites/{ailing.pk}/health/").text)
    assert len(links) == 12
    for address, field in links:
        assert f'id="{field}"' in web.get(html.unescape(address), follow=True).text


def test_mending_a_record_returns_to_a_page_without_its_finding(web, ailing):
    page = f"/sites/{ailing.pk}/health/single-fed/"
    form = web.get(web.get(page).context["listed"][0]["findings"][0]["url"].partition("#")[0]).url
    assert submit(web, form, feeds=["A1", "B1"]).url == page
    assert "None found" in web.get(page).text


def test_what_cannot_be_checked_is_not_called_sound(web, ailing):
    editing.update_site(ailing, {"default_device_watts": None})
    assert "cannot be planned" in found(ailing, "unknown-draws")["mystery"]
    assert "Not checked" in web.get(f"/sites/{ailing.pk}/health/overloads/").text
    empty = editing.create_site({"site": "Empty"})
    assert "Not checked. The site has no power nodes." in web.get(f"/sites/{empty.pk}/health/").text


def test_warns_of_a_profile_that_no_position_can_keep_running(site):
    editing.update_records(site, "server_profiles", {site.server_profiles.get().pk: {"feeds_needed": 2}})
    assert "no position keeps more than 1 feed " in found(site, "too-few-feeds")["server"]


def test_the_overview_counts_the_findings(web, ailing):
    counts = {check["kind"]: check["count"] for check in web.get(f"/sites/{ailing.pk}/").context["health"]}
    assert counts == {"overloads": 3, "single-fed": 1, "shared-upstream": 2, "unknown-draws": 1, "too-few-feeds": 2}


def test_a_first_pod_shows_the_positions_that_it_shuts_out(site):
    assert found(site, "unusable") == {}
    editing.create_records(site, "pods", [{"name": "P"}])
    editing.update_records(site, "positions", {site.positions.get(hall__name="South").pk: {"pod": "P"}})
    assert found(site, "unusable") == {
        "North / A / 1": "It is in no pod while the site has pods, so plans put no GPU rack here."
    }


def test_lists_assumed_figures_until_they_are_given(site):
    rack, run = site.racks.get().pk, site.positions.get(hall__name="South").pk
    editing.update_records(site, "racks", {rack: {"assumed": ["power_kw=9 (from its label)"]}})
    editing.update_records(site, "positions", {run: {"assumed": ["floor (asked for)"]}})
    floor = {"South / A / 1": "The floor for 2 positions is assumed: asked for."}
    assert found(site, "assumed") == floor | {"old": "Power is assumed to be 9 kW: from its label."}
    editing.update_records(site, "racks", {rack: {"power_kw": 8}})
    assert found(site, "assumed") == floor


def test_finds_positions_that_are_reserved_twice(site):
    spans = {"one": (2, 3), "apart": (4, 4), "again": (3, 3)}
    held = [{"name": name, "hall": "North", "row": "A", "first": a, "last": b} for name, (a, b) in spans.items()]
    importing.apply({"reservations": [*held, {"name": "power", "hall": "North", "power_kw": 1}]}, site=site)
    assert found(site, "other") == {"again": "It holds positions that 'one' holds too."}
