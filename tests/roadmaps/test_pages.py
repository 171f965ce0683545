import pytest
from django.utils.html import strip_tags
from playwright.sync_api import expect

from inventory.generator.demos import DEMOS
from tests.roadmaps.sites import one_day, roadmap


def test_each_period_shows_its_own_floor_and_loads(web, planned):
    site = roadmap() | {"power_nodes": [{"name": "UPS", "capacity_kw": 100}]}
    site["positions"][0]["feeds"] = ["UPS"]
    run = planned(site)
    for period, racks in (("P1", 2), ("P2", 4), ("P3", 6), ("no such", 6)):
        query = {"period": period}
        assert f"New: b ({racks})" in " ".join(strip_tags(web.get(f"/runs/{run.pk}/", query).text).split())
        assert web.get(f"/runs/{run.pk}/power/", query).context["fullest"]["load"] == 10 * racks
        assert web.get(f"/runs/{run.pk}/drill/", query | {"power": "UPS"}).context["racks"]["dark"] == racks


def test_only_a_plan_over_time_can_slip(web, planned):
    assert "Only a plan over time can slip" in web.get(f"/runs/{planned(one_day()).pk}/slips/").text
    url = f"/runs/{planned(roadmap() | {'site': 'Other'}).pk}/slips/"
    sent = {"runs": 5, "seed": 0, "time_limit": 5}
    assert "Say how late one thing is" in web.post(url, sent).text
    assert "Give 4 or more" in web.post(url, sent | {"by-0": 4, "up-0": 2}).text


@pytest.mark.browser
def test_the_demo_goes_from_its_timeline_to_an_approved_first_period(page, server, accessible):
    scenario = server.import_site(DEMOS["roadmap"].make())["scenario"]
    page.goto(f"/scenarios/{scenario}/question/")
    page.locator("[name=periods-0-demand_gpus]").fill("480")
    page.get_by_role("button", name="Save and optimize").click()
    expect(page.locator("#roadmap h2")).to_contain_text("Capacity runs out in 2029 H2")
    expect(page.get_by_role("group", name="Orders")).to_contain_text("GB300 NVL72")
    accessible(page)

    page.get_by_role("slider", name="Period").press("Home")
    expect(page.locator("#hall")).to_contain_text("New: Grand Teton H100 (30)")
    page.get_by_role("slider", name="Period").press("ArrowRight")
    expect(page.locator("#hall h2")).to_contain_text("2027-07-01")
    page.get_by_role("link", name="Power and cooling").click()
    page.get_by_role("slider", name="Period").press("Home")
    expect(page.locator(".period-slider output")).to_contain_text("480 new GPUs")

    page.get_by_role("link", name="Costs", exact=True).click()
    page.get_by_label("CO2 factor").fill("0.4")
    page.get_by_role("button", name="Save prices and rates").click()
    expect(page.locator(".stats")).to_contain_text("at 0.4 kg for each kWh")
    accessible(page)

    page.get_by_role("link", name="Slips").click()
    page.get_by_label("Tranche 2, due 2028-01-01: by").fill("1")
    page.get_by_label("Tranche 2, due 2028-01-01: up to").fill("2")
    page.get_by_role("button", name="Study the slip").click()
    expect(page.locator(".headline")).to_contain_text("In all of 20 draws, capacity runs out in 2028 H1")
    expect(page.get_by_role("group", name="Racks that are late")).to_contain_text("2028 H2")
    accessible(page)

    page.get_by_role("link", name="Approval").click()
    page.get_by_role("button", name="Approve 2027 H1").click()
    expect(page.get_by_role("heading", name="2027 H1 is approved")).to_be_visible()
    page.get_by_role("button", name="Run again").click()
    page.get_by_role("link", name="Approval").click()
    expect(page.get_by_role("button", name="Approve 2027 H2")).to_be_visible()
