"""The portfolio and meter readings in a real browser, with a real worker."""

import pytest

from tests.imports.meters import KW, metered_site, wide_csv
from tests.runs import samples

pytestmark = [pytest.mark.browser, pytest.mark.once]


def test_a_meter_file_leads_to_a_larger_plan(page, server, accessible):
    from playwright.sync_api import expect

    site = server.import_site(metered_site() | {"site": "Metered"})["site"]
    page.goto(f"/sites/{site}/")
    page.get_by_role("navigation", name="Site").get_by_role("link", name="Meters").click()
    file = {"name": "pdus.csv", "mimeType": "text/csv", "buffer": wide_csv(KW).encode()}
    page.get_by_label("Meter exports").set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Readings with no unit are in").select_option("kW")
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_text("384 readings give the demand of 2")).to_be_visible()
    accessible(page)
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#load .lead")).to_contain_text("12.0 kW")
    accessible(page)
    page.get_by_role("button", name="Plan on measured load").click()
    expect(page.locator("#measured")).to_contain_text("32")
    expect(page.locator("#measured")).to_contain_text("24")
    expect(page.get_by_text("Under 30 days").first).to_be_visible()
    accessible(page)


def test_the_home_page_fills_in_as_the_worker_counts(page, server, accessible):
    from playwright.sync_api import expect

    server.import_site(samples.site() | {"site": "A site with room"})
    page.goto("/")
    row = page.get_by_role("row").filter(has_text="A site with room")
    expect(row.locator("strong")).to_have_text("51")
    accessible(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
