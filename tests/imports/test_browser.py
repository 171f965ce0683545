"""The upload page in real Chromium, with a real worker behind it."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from inventory.files.writing import site_workbook
from inventory.sitefile.validation import validate
from planner.imports.service import LARGE_BYTES
from tests.inventory.files.samples import example, unzipped

pytestmark = pytest.mark.browser


def upload(page, name, data):
    page.get_by_label("Files").set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})
    page.get_by_role("button", name="Preview").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def stored(page, server):
    return server.api("GET", f"sites/{page.url.rstrip('/').rpartition('/')[2]}/site.json").json()


def test_from_the_template_to_a_site(page, server):
    page.get_by_role("link", name="Import", exact=True).first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Template workbook").click()
    upload(page, "mine.xlsx", download.value.path().read_bytes())
    expect(page.locator("#outcome").get_by_role("row", name="Power nodes")).to_contain_text("6")
    press(page, "Import")
    expect(page.get_by_text("Imported into My site")).to_be_visible()
    assert stored(page, server)["racks"] == example()["racks"]


def test_an_unknown_sheet_is_mapped_onto_a_stored_site(page, server):
    page.goto(f"/import/?site={server.import_site(example())['site']}")
    upload(page, "liste.csv", "Schrank;Reihe;Platz;Leistung (W)\nSüd;A;5;4.500\n".encode("cp1252"))
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_label("It holds").select_option("racks")
    press(page, "Update the preview")
    for letter, field in zip("ABCD", ("name", "row", "number", "power_kw"), strict=True):
        page.get_by_label(f"Meaning of column {letter}").select_option(field)
    page.get_by_label("Hall for all rows").fill("Hall 1")
    press(page, "Update the preview")
    expect(page.get_by_text("This is ambiguous")).to_be_visible()
    page.get_by_label("Decimal mark").select_option("comma")
    press(page, "Update the preview")
    press(page, "Import")
    expect(page.get_by_text("1 created")).to_be_visible()
    assert stored(page, server)["racks"][-1] == {
        "name": "Süd",
        "hall": "Hall 1",
        "row": "A",
        "number": 5,
        "power_kw": 4.5,
    }


def test_a_large_workbook_goes_through_the_worker_with_progress(page, server):
    site = validate(example() | {"device_types": [{"name": f"Type {n}", "height_u": 1} for n in range(15_000)]})
    data = site_workbook(site)
    assert sum(map(len, unzipped(data).values())) > LARGE_BYTES
    page.goto("/import/")
    upload(page, "large.xlsx", data)
    expect(page.get_by_role("progressbar")).to_be_visible()
    press(page, "Import")
    expect(page.get_by_text(f"Imported into {site['site']}")).to_be_visible()
    assert stored(page, server) == site


def test_from_a_bare_rack_list_to_a_workbook(page, accessible):
    page.goto("/import/")
    upload(page, "our racks.csv", b"Rack,Load (kW)\nA01,4\nA02,6\nB01,8\n")
    expect(page.get_by_text("No free position is known yet")).to_be_visible()
    accessible(page)
    page.get_by_label("Positions in a row of Hall 1").fill("4")
    page.get_by_label("Power budget of Hall 1").fill("70")
    page.get_by_label("Power topology").select_option("2N")
    press(page, "Update the preview")
    expect(page.locator(".import-floor .free")).to_have_count(5)
    press(page, "Import")
    press(page, "Optimize")
    # 52 kW are left, which is two racks of two servers.
    expect(page.locator(".headline").first).to_contain_text("32")
    page.locator("details.menu summary").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="workbook").click()
    book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    cells = [cell for sheet in book for row in sheet.values for cell in row]
    assert 32 in cells
    assert any("A02" in str(cell) for cell in cells)
