"""The pages of sites and plans with wide racks, dates, air limits, cooling units and transfer switches."""

import html
import re

import pytest

from planner.runs import surveys
from planner.runs.models import Run
from planner.sites import importing
from tests.decisions.conftest import planned  # noqa: F401
from tests.decisions.sites import lineup_site
from tests.optimizer.sites import node, paper_site, rack


@pytest.fixture
def read(db, web):
    return lambda url: " ".join(html.unescape(re.sub(r"<[^>]+>", " ", web.get(url).text)).split())


def stored(**parts):
    return importing.apply(paper_site(**parts) | {"format": 2}).scenario.site


def test_a_site_is_shown_as_it_stands_today_and_changes_when_a_date_comes(read, monkeypatch):
    racks = [rack(1, 10, retire_on="2031-01-01"), rack(1, 25, name="next", start_on="2031-01-01")]
    spans = [{"hall": "H", "row": "A", "first": 1}, {"hall": "H", "row": "A", "first": 2, "ready_on": "2031-01-01"}]
    url = f"/sites/{stored(hall={'power_kw': 20}, racks=racks, positions=spans).pk}/"
    monkeypatch.setattr(surveys, "today", lambda: "2030-12-31")
    assert "A1: 10.0 kW, retires on 2031-01-01" in read(url)
    assert "Not ready until 2031-01-01" in read(url)
    assert "includes 15.0 kW kept for 2031-01-01" in read(url + "limits/")
    assert "On 2031-01-01, the power budget of hall H is 5 kW over" in read(url + "health/")
    monkeypatch.setattr(surveys, "today", lambda: "2031-01-01")
    assert "next: 25.0 kW" in read(url)
    assert "Not ready" not in read(url)


def test_a_wide_rack_is_one_shape_and_its_lineup_is_outlined(web, read, planned):  # noqa: F811
    url = f"/runs/{planned(lineup_site()).pk}/"
    page = web.get(url).text
    assert re.findall(r'data-number="(\d)" data-kind="(?:new|support)"', page) == ["1", "3", "4"]
    assert 'data-number="2"' not in page
    assert re.findall(r'data-lineup="([^"]+)"', page) == ["L #1"]
    assert "Positions 1 to 2" in read(url + "position/?hall=H&row=A&number=2")


def test_air_is_spread_over_a_wide_rack_and_judged_by_stretch(read):
    hall = {"stretch_positions": 2, "stretch_air_kw": 25}
    racks = [rack(1, 20, width_positions=2), rack(3, 18)]
    url = f"/sites/{stored(hall=hall, run={'max_air_kw': 15, 'max_kg': 300}, racks=racks).pk}/"
    assert "10 kW to air from each position" in read(url + "?layer=heat")
    assert "Positions 2 to 3 give 28 of 25 kW to air" in read(url + "?layer=stretch")
    assert "3 to 4 of row A 18.0 of 25.0 kW" in read(url + "position/?hall=H&row=A&number=4")
    health = read(url + "health/")
    assert health.count("It gives the air") == health.count("It gives the air 18 kW on a position for 15 kW") == 1
    assert "2 to 3 of row A of hall H is 3 kW over" in health


@pytest.mark.parametrize(
    ("spare_units", "verdict"),
    [(0, "short of 5.0 kW of cooling and 15 L/min of coolant flow"), (1, "the units that are left carry")],
)
def test_one_cooling_unit_fails(read, spare_units, verdict):
    loop = {"name": "loop", "units": 2 + spare_units, "unit_kw": 25, "spare_units": spare_units, "capacity_lpm": 60}
    zones, run = [node("air", 9), loop], {"air_zone": "air", "liquid_zone": "loop"}
    site = stored(cooling_zones=zones, run=run, racks=[rack(1, 30, liquid_share=1)])
    assert verdict in read(f"/sites/{site.pk}/drill/?cooling=loop&unit=1")


def test_a_transfer_switch_changes_over_with_the_load_that_is_there_today(read):
    nodes = [node("ups", 99), node("catcher", 99), node("sts", 99, parent="ups", alternate="catcher", common=True)]
    racks = [rack(1, 30), rack(2, 7, start_on="2999-01-01")]
    url = f"/sites/{stored(power_nodes=nodes, run={'feeds': ['sts']}, racks=racks).pk}/"
    drill = read(url + "drill/?power=ups")
    assert "sts ups catcher 30.0" in drill
    assert "catcher 0.0 +30.0 30.0" in drill
    assert "Transfer switch: changes over to catcher" in read(url + "power/")
    assert "goes dark if" not in read(url + "health/")


def test_throttling_is_offered_where_it_would_help(web, read, planned, work):  # noqa: F811
    nodes = [node("A", 999), node("B", 999)]
    run = planned(paper_site(power_nodes=nodes, run={"feeds": ["A", "B"]}, server={"feeds_needed": 2}))
    assert (run.gpus, "Plan with GPUs that may slow down" in read(f"/runs/{run.pk}/")) == (0, True)
    web.post(f"/runs/{run.pk}/try-throttling/")
    tried = work(Run.objects.latest("pk"))
    assert "Plan with GPUs that may slow down" not in read(f"/runs/{tried.pk}/")
    assert "128 GPUs slow down" in read(f"/runs/{tried.pk}/drill/?power=A")
