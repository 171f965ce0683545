"""Room left, on a site that can be worked out on paper: either UPS carries 60 kW, of which 9 are in use."""

import io
from datetime import timedelta

import openpyxl
import pytest
from django.utils import timezone

from planner.decisions.approvals.service import approve
from planner.decisions.portfolio import refreshing
from planner.decisions.portfolio.models import Room
from planner.decisions.requests import asking, holds
from planner.planning.answering import answer
from planner.sites import importing
from tests.decisions.sites import bigger_ups
from tests.runs import samples

TWELVE_KW = "?power_kw=12&weight_kg=500"


@pytest.fixture
def portfolio(db, api, monkeypatch):
    """The portfolio once it is fresh, worked out in this process."""
    monkeypatch.setattr(refreshing, "watch", lambda question, *_: answer(question))

    def fresh(query=TWELVE_KW):
        api.get(f"/api/v1/portfolio/{query}")
        for room in Room.objects.exclude(wanted=None):
            refreshing.refresh(room.pk)
        found = api.get(f"/api/v1/portfolio/{query}").json()
        assert not found["totals"]["stale"]
        return found

    return fresh


def test_free_power_is_what_is_left_after_the_worst_failure(portfolio):
    importing.apply(samples.site())
    [site] = portfolio()["sites"]
    assert site["power"] == {"usable": 60, "in_use": 9, "planned": 0, "held": 0, "free": 51}
    assert [(hall["power"]["free"], hall["free_positions"], hall["more_racks"]) for hall in site["halls"]] == [
        (51, 5, 4),
        (5, 2, 0),
    ]
    assert (site["more_racks"], site["proven"]) == (4, True)
    assert "UPS" in site["stop"]


def test_a_total_counts_the_sites_that_it_leaves_out(portfolio):
    importing.apply(samples.site())
    cooled = samples.site() | {"site": "Cooled"}
    cooled["halls"] = [hall | {"cooling_kw": 20} for hall in cooled["halls"]]
    importing.apply(cooled)
    found = portfolio()
    assert [site["air"]["free"] for site in found["sites"]] == [31, None]
    assert (found["totals"]["air"]["free"], found["totals"]["lacking"]["air"]) == (31, 1)
    assert found["totals"]["power"]["free"] == 102


def test_planned_and_held_racks_take_room_and_make_the_figures_stale(portfolio, api, user, planned, work):
    run = planned(samples.site(builds=[samples.build(supply=2)]))
    portfolio()
    approve(user, run)
    [stale] = api.get(f"/api/v1/portfolio/{TWELVE_KW}").json()["sites"]
    assert (stale["stale"], stale["power"]["free"]) == (True, 51)
    run.site.refresh_from_db()
    request = work(asking.ask(user, run.site, {"rack": {"name": "x", "power_kw": 7}, "count": 1, "scope": "hall"}))
    holds.hold(user, request, 1, purpose="Atlas", until=timezone.localdate() + timedelta(1))
    [site] = portfolio()["sites"]
    assert site["power"] == {"usable": 60, "in_use": 9, "planned": 20, "held": 7, "free": 24}
    assert site["more_racks"] == 2


def test_a_what_if_is_not_the_sites_plan(portfolio, planned):
    run = planned(samples.site())
    what_if = planned(importing.apply(samples.site(name="More", overrides=bigger_ups()), site=run.site).scenario)
    assert what_if.gpus == 64
    assert portfolio()["sites"][0]["plan"]["run"] == run.pk


def test_the_page_and_the_workbook_give_the_same_figures(portfolio, api, web):
    importing.apply(samples.site() | {"site": "=<b>Site"})
    portfolio()
    page = web.get("/", {"what": "rack:", "power_kw": 12, "weight_kg": 500}).text
    assert "=&lt;b&gt;Site" in page
    assert "<strong>51</strong>" in page
    book = openpyxl.load_workbook(io.BytesIO(api.get(f"/api/v1/portfolio.xlsx{TWELVE_KW}").content))
    header, row, _ = [cells for cells in book["Sites"].iter_rows() if cells[5].value is not None]
    figures = {title.value: cell.value for title, cell in zip(header, row, strict=True)}
    assert (figures["Power: free (kW)"], figures["Air cooling: free (kW)"], figures["More racks"]) == (51, None, 4)
    assert row[0].data_type == "s"


@pytest.mark.parametrize("query", ["server_profile=nothing", "power_kw=5", "power_kw=nan&weight_kg=1", "kw=1"])
def test_a_kind_of_rack_that_makes_no_sense_is_refused(db, api, query):
    assert api.get(f"/api/v1/portfolio/?{query}").status_code == 400
