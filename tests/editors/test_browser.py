import re

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.editors.sites import ailing_site
from tests.runs import samples

pytestmark = pytest.mark.browser


def cell(page, number):
    return page.locator(f'.floor-plan [data-row="A"][data-number="{number}"]')


def test_from_the_wizard_to_a_workbook(page, accessible, tmp_path):
    page.get_by_role("link", name="New site").click()
    preview = page.get_by_role("region", name="Preview")
    page.get_by_label("Rows", exact=True).fill("2")
    page.get_by_label("Positions per row").fill("5")
    expect(preview.locator("[data-number]")).to_have_count(10)
    page.get_by_label("Server or lineup").select_option("dgx-h100")
    expect(page.locator("#wizard .field-error")).to_contain_text("N+1 on three feeds")
    accessible(page)

    page.get_by_role("radio", name="N+1 on three feeds").check()
    page.get_by_label("Power budget").fill("204")
    page.get_by_label("Leave room for network racks").uncheck()
    # 204 kW feed twenty servers of 10.2 kW.
    expect(preview).to_contain_text("At most 160 GPUs. The tightest limit is power.")
    expect(page.locator("#wizard .field-error")).to_have_count(0)
    page.get_by_role("button", name="Create and optimize").click()

    with page.expect_download() as download:
        page.get_by_role("link", name="Layout workbook").click()
    download.value.save_as(tmp_path / "layout.xlsx")
    summary = openpyxl.load_workbook(tmp_path / "layout.xlsx")["Summary"]
    assert any(160 in row for row in summary.iter_rows(values_only=True))


def test_select_on_the_floor_by_mouse_and_by_keyboard(page, server, accessible):
    site = server.import_site(samples.site())["site"]
    page.goto(f"/sites/{site}/floor/")
    cell(page, 2).click()
    cell(page, 3).click(modifiers=["Shift"])
    expect(page.locator("#selected")).to_contain_text("UPS A, UPS B")
    page.get_by_role("button", name="Block positions").click()
    expect(cell(page, 3)).to_have_attribute("data-kind", "blocked")

    expect(page.get_by_role("application", name="Floor plan of")).to_be_focused()
    page.keyboard.press("r")
    page.locator("summary", has_text="Feeds, zones").press("Enter")
    limit = page.get_by_role("spinbutton", name="Power limit")
    limit.fill("-1")
    limit.press("Enter")
    expect(limit).to_have_attribute("aria-invalid", "true")
    accessible(page)
    limit.fill("25")
    limit.press("Enter")
    expect(page.get_by_text("Changed 7 positions.")).to_be_visible()
    runs = server.api("GET", "positions/", params={"site": site, "hall": "North"}).json()["results"]
    found = sorted((run["first"], bool(run.get("blocked")), run["max_kw"]) for run in runs)
    assert found == [(1, False, 25), (2, True, 25), (4, False, 25), (7, True, 25)]


def test_mend_a_finding_and_edit_many_racks(page, server, accessible):
    page.goto(f"/sites/{server.import_site(ailing_site())['site']}/health/")
    accessible(page)
    page.get_by_role("link", name="single", exact=True).click()
    expect(page.get_by_label("Feeds", exact=True)).to_be_focused()
    accessible(page)
    page.get_by_label("Feeds 2").select_option("B1")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="0 Single-fed racks")).to_be_visible()

    page.get_by_role("link", name="Inventory").click()
    page.get_by_role("link", name=re.compile("^Racks")).click()
    expect(page.get_by_role("button", name="Edit selected")).to_be_disabled()
    page.get_by_label("Select all on this page").check()
    page.get_by_label("Select hot").uncheck()
    accessible(page)
    page.get_by_role("button", name="Edit selected").click()
    page.get_by_role("textbox", name="Role").fill("storage")
    page.get_by_role("button", name="Change 9 racks").click()
    expect(page.get_by_role("cell", name="storage")).to_have_count(9)
