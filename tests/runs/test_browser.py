import openpyxl
import pytest
from playwright.sync_api import expect

from tests.live import sign_in
from tests.runs.samples import GPUS, site, slow_site

pytestmark = pytest.mark.browser


def figure(page, label):
    return page.locator(".stats > div").filter(has=page.get_by_text(label, exact=True)).locator("dd").first


def test_from_sign_in_to_the_downloaded_workbook(visitor, server, tmp_path):
    page = visitor
    sign_in(page, server)
    page.get_by_role("button", name="Load this demo: Partly filled hall").click()
    expect(page.get_by_role("img", name="Floor plan of")).to_be_visible()
    page.get_by_label("Time limit").fill("3")
    page.get_by_role("button", name="Optimize").click()

    expect(figure(page, "New GPUs")).to_be_visible()
    gpus, racks = (int(figure(page, label).inner_text().replace(",", "")) for label in ("New GPUs", "GPU racks"))
    assert page.locator("svg[role=img] g[class^=build-]").count() == racks > 0
    with page.expect_download() as download:
        page.get_by_role("link", name="Layout workbook").click()
    download.value.save_as(tmp_path / "layout.xlsx")
    summary = openpyxl.load_workbook(tmp_path / "layout.xlsx")["Summary"]
    assert any(gpus in row for row in summary.iter_rows(values_only=True))


def test_edit_a_scenario_then_ask_for_advice(page, server):
    page.goto(f"/scenarios/{server.import_site(site())['scenario']}/")
    page.get_by_role("heading", name="Profile supply").click()
    supply = page.locator("[data-rows=profile_supply]")
    for _ in range(2):
        supply.get_by_role("button", name="Add").click()
    supply.get_by_role("button", name="Remove").first.click()
    supply.get_by_label("Server profile").last.select_option("server")
    page.get_by_role("button", name="Save and optimize").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    supply.get_by_label("Servers").last.fill("6")
    page.get_by_role("button", name="Save and optimize").click()
    expect(figure(page, "New GPUs")).to_have_text(str(GPUS))

    page.get_by_role("combobox", name="Hall").select_option("South")
    expect(page.get_by_role("img", name="Floor plan of South")).to_be_visible()
    page.get_by_role("button", name="Find upgrades").click()
    expect(page.locator("#study-advice tbody tr").first).to_contain_text("+8")


def test_watch_a_run_and_stop_it_early(page, server):
    page.goto(f"/runs/{server.start_run(scenario=server.import_site(slow_site())['scenario'], time_limit=600)}/")
    expect(figure(page, "Best so far")).not_to_contain_text("–")
    page.get_by_role("button", name="Stop and keep the best").click()
    expect(page.get_by_role("link", name="Layout workbook")).to_be_visible()


def test_the_api_docs_work_offline(page):
    page.goto("/api/v1/docs/")
    page.locator("#operations-tag-runs").click()
    expect(page.get_by_text("Start a run")).to_be_visible()
