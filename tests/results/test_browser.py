import json
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.results.sites import site

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def stored(server):
    imported = server.import_site(site())
    run = server.wait_for_run(server.start_run(scenario=imported["scenario"]))
    return {"site": f"/sites/{imported['site']}/", "run": f"/runs/{run['id']}/"}


def cell(page, row, number):
    return page.locator(f'.floor-plan [data-row="{row}"][data-number="{number}"]')


def view(page):
    return [float(n) for n in page.locator(".floor-frame > svg").get_attribute("viewBox").split()]


def test_a_failure_drill_from_a_rack_and_from_the_list(page, stored, accessible):
    page.goto(stored["site"])
    cell(page, "B", 1).click()
    panel = page.get_by_role("region", name="Position North / B / 1")
    expect(panel).to_contain_text("single")
    accessible(page)
    panel.get_by_role("link", name="UPS A").click()
    expect(page.locator(".verdict")).to_contain_text("1 rack with 4 GPUs goes dark")
    expect(cell(page, "B", 1)).to_have_class("down")
    expect(cell(page, "A", 1)).to_have_class("carried")
    expect(page.get_by_role("row", name="Bus B Overloaded")).to_contain_text("+30.0")
    accessible(page)

    page.get_by_label("Cooling zone").select_option("Loop")
    page.get_by_role("button", name="Fail the zone").click()
    expect(page.locator(".verdict")).to_contain_text("1 rack with 32 GPUs loses cooling")
    expect(page.locator(".floor-frame .down")).to_have_attribute("data-name", "dual")


def test_zoom_pan_layers_search_and_download(page, stored):
    page.emulate_media(color_scheme="dark")
    page.goto(stored["run"] + "?hall=North")
    whole = view(page)
    page.get_by_role("button", name="Zoom in").click()
    zoomed = view(page)
    assert zoomed[2] == pytest.approx(whole[2] / 1.5)
    cell(page, "A", 2).drag_to(cell(page, "A", 3))
    panned = view(page)
    assert panned[0] < zoomed[0]

    page.get_by_role("link", name="kW", exact=True).click()
    expect(cell(page, "A", 1).locator("text")).to_have_text("40")
    assert view(page) == panned
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as SVG").click()
    drawing = ElementTree.parse(download.value.path()).getroot()
    assert {"North: kW", "40 kW (1)", "Cold aisle"} <= set(drawing.itertext())
    fills = [drawing.find(f".//*[@data-row='A'][@data-number='{n}']/{{*}}rect").get("fill") for n in (1, 3)]
    assert fills == ["rgb(65, 68, 135)", "rgb(255, 255, 255)"]

    search = page.get_by_label("Find a rack by name")
    search.fill("hung")
    expect(page.locator(".found")).to_have_attribute("data-name", "hungry")
    search.press("Enter")
    expect(page.get_by_role("img", name="Elevation, rear")).to_contain_text("tor-1")
    search.fill("South-A")
    search.press("Enter")
    expect(page.get_by_role("region", name="Position South")).to_contain_text("2 servers")

    page.get_by_role("application", name="Floor plan of South").focus()
    for key in ("ArrowLeft", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Position South / A / 2")).to_be_visible()
    page.get_by_role("button", name="Close the panel").click()
    expect(page.locator(".panel")).to_be_hidden()


def test_the_keys_select_and_move_as_the_pointer_does(page, stored):
    def switch_to(mode):
        page.goto(stored["run"] + "?hall=" + {"select": "North", "drag": "South"}[mode])
        page.evaluate(SWITCH_MODE, mode)

    def last(name):
        return json.loads(page.locator("body").get_attribute(f"data-{name}"))

    def press(*keys):
        page.get_by_role("application").focus()
        for key in keys:
            page.keyboard.press(key)

    switch_to("select")
    cell(page, "A", 1).drag_to(cell(page, "B", 2))
    box = last("select")["places"]
    assert box == [["A", 1], ["A", 2], ["B", 1], ["B", 2]]
    press("Escape", "ArrowLeft", "Shift+ArrowRight", "Shift+ArrowDown")
    assert last("select")["places"] == box
    press("Escape", "r")
    assert last("select")["places"] == [["B", number] for number in range(1, 5)]

    switch_to("drag")
    rack, gap = (page.locator(f".floor-plan [data-kind={kind}]") for kind in ("new", "vacant"))
    rack.drag_to(gap)
    dragged = last("move")
    assert (dragged["kind"], dragged["to_number"]) == ("new", 3 - dragged["number"])
    page.evaluate("delete document.body.dataset.move")
    towards = "ArrowRight" if dragged["number"] == 1 else "ArrowLeft"
    rack.click()
    press(" ", towards, "Escape")
    assert page.locator("body").get_attribute("data-move") is None
    press(" ", towards, " ")
    assert last("move") == dragged


# Puts the page's floor into another mode, as a swap would, and notes what it tells.
SWITCH_MODE = """mode => {
    const floor = document.querySelector(".floor-plan"), copy = floor.cloneNode(true);
    copy.dataset.mode = mode;
    floor.replaceWith(copy);
    document.dispatchEvent(new Event("htmx:afterSwap"));
    for (const name of ["select", "move"]) {
        copy.addEventListener(`floor:${name}`, (event) => (document.body.dataset[name] = JSON.stringify(event.detail)));
    }
}"""


def test_the_main_pages_have_no_serious_accessibility_finding(page, stored, accessible):
    run = stored["run"]
    visits = {"light": ("/", run, run + "report/"), "dark": (run, run + "power/")}
    for scheme, paths in visits.items():
        page.emulate_media(color_scheme=scheme)
        for path in paths:
            page.goto(path)
            accessible(page)

    page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    with pytest.raises(AssertionError, match="button-name"):
        accessible(page)


def test_a_large_site_is_shown_before_its_loads_and_read_before_the_first_click(page, server):
    large = site() | {"site": "Large"}
    large["halls"] = [*large["halls"], *({"name": f"Empty {number}"} for number in range(41))]
    large["positions"] += [{"hall": f"Empty {number}", "row": "A", "first": 1, "last": 100} for number in range(41)]
    address = f"/sites/{server.import_site(large)['site']}/"
    assert "Working out the loads" in page.request.get(address).text()
    with page.expect_response("**/position/?ready=1") as ready:
        page.goto(address)
    assert ready.value.status == 204
    expect(page.get_by_text("Working out the loads")).to_have_count(0)
    expect(page.get_by_text("Load today")).to_be_visible()
    cell(page, "B", 1).click()
    expect(page.get_by_role("region", name="Position North / B / 1")).to_contain_text("single")
    assert "Working out the loads" not in page.request.get(address).text()
