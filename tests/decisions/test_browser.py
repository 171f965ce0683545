"""Deciding, in Chromium, against a real server and worker."""

import pytest
from playwright.sync_api import expect

from tests.decisions.sites import lineup_site, pinned_site
from tests.runs import samples

pytestmark = pytest.mark.browser


def finished_run(server, site):
    return server.wait_for_run(server.start_run(scenario=server.import_site(site)["scenario"]))


def cell(page, number):
    return page.locator(f'.floor-plan [data-row="A"][data-number="{number}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def settled(page):
    """htmx wires up what it has swapped in a moment after showing it."""
    expect(page.locator(".htmx-request, .htmx-added, .htmx-settling")).to_have_count(0)


def press(page, *keys):
    settled(page)
    for key in keys:
        page.keyboard.press(key)
    settled(page)


def test_a_drag_is_refused_by_mouse_and_by_keyboard(page, server, accessible):
    site = pinned_site()
    site["positions"].append({"hall": "North", "row": "A", "first": 8, "feeds": ["UPS A", "UPS B"], "max_kw": 25})
    page.goto(f"/runs/{finished_run(server, site)['id']}/")
    page.get_by_role("link", name="Edit by hand").click()
    cell(page, 2).drag_to(cell(page, 8))
    expect(page.locator("#refused")).to_contain_text("the position takes 25 kW and the rack would draw 30")
    expect(cell(page, 2)).to_have_attribute("data-kind", "new")
    accessible(page)

    button(page, "Keep it anyway").click()
    expect(page.get_by_text("Draft: breaks 1 rule")).to_be_visible()
    expect(button(page, "Save as a new version")).to_be_disabled()
    press(page, "Control+z")
    expect(page.get_by_text("No edits yet")).to_be_visible()

    page.reload()
    page.get_by_role("application", name="Floor plan of").focus()
    press(page, "ArrowRight", "Space", *["ArrowRight"] * 6, "Space")
    expect(page.locator("#refused")).to_contain_text("the position takes 25 kW")
    press(page, *["ArrowLeft"] * 5, "Space", *["ArrowRight"] * 5, "Space")
    expect(cell(page, 8)).to_have_attribute("data-kind", "new")
    press(page, "Enter")
    page.get_by_label("Servers", exact=True).fill("1")
    press(page, "Enter")
    expect(page.locator(".draft-gpus")).to_have_text("32 GPUs")
    button(page, "Save as a new version").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Edited by hand")


def test_add_pin_and_optimize_the_rest(page, server, accessible):
    page.goto(f"/runs/{finished_run(server, pinned_site())['id']}/draft/")
    button(page, "Unpin all").click()
    expect(button(page, "Optimize the rest")).to_be_disabled()
    settled(page)
    cell(page, 3).click()
    button(page, "Remove").click()
    expect(cell(page, 3)).to_have_attribute("data-kind", "vacant")
    settled(page)
    cell(page, 6).click()
    expect(page.get_by_role("heading", name="North / A / 6")).to_be_visible()
    page.get_by_label("Servers", exact=True).fill("1")
    button(page, "Add rack").click()
    button(page, "Pin").click()
    expect(page.get_by_role("heading", name="1 pinned rack")).to_be_visible()
    accessible(page)
    button(page, "Optimize the rest").click()
    expect(page.get_by_text("with 1 pinned rack")).to_be_visible()
    plan = server.api("GET", f"{page.url.removeprefix(server.url + '/')}plan.json").json()
    assert plan["gpus"] == samples.GPUS
    assert [(rack["number"], rack["servers"]) for rack in plan["racks"] if rack.get("pinned")] == [(6, 1)]


def test_clone_override_and_compare(page, server, accessible):
    run = finished_run(server, samples.site())
    page.goto(f"/scenarios/{run['scenario']}/")
    button(page, "Clone").click()
    page.get_by_role("link", name="What-if limits").click()
    page.get_by_label("What-if value of the power budget of hall North").fill("39")
    page.keyboard.press("Enter")
    expect(button(page, "Remove Power budget of hall North")).to_be_visible()
    accessible(page)
    button(page, "Optimize").click()
    expect(page.locator(".standing")).to_contain_text("the power budget of hall North is 39 kW, not 200")
    page.get_by_role("main").get_by_role("link", name="Compare").click()
    page.get_by_label(f"Run {run['id']}", exact=True).check()
    button(page, "Compare").click()
    expect(page.get_by_role("row", name="New GPUs 40 24 (-16)")).to_be_visible()
    expect(page.get_by_role("row", name="What if: the power budget of hall North")).to_contain_text("39.0 kW")
    expect(page.locator("#floor-difference .legend")).to_contain_text(f"Only in run {run['id']}")
    accessible(page)
    page.get_by_label("Hall", exact=True).select_option("South")
    expect(page.get_by_role("application", name="Floor plan of South")).to_be_visible()


def test_approve_withdraw_and_install(page, server, accessible):
    run = finished_run(server, samples.site())

    def racks(status):
        return server.api("GET", f"racks/?site={run['site']}&status={status}&role=gpu").json()["count"]

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/runs/{run['id']}/")
    page.get_by_role("link", name="Approval").click()
    accessible(page)
    button(page, "Approve plan").click()
    expect(page.get_by_role("heading", name="This plan is approved")).to_be_visible()
    planned = racks("planned")
    assert planned >= 2
    accessible(page)
    button(page, "Withdraw").click()
    expect(page.get_by_text("It keeps every rule on the inventory as it is now.")).to_be_visible()
    assert racks("planned") == 0
    button(page, "Approve plan").click()
    button(page, "Mark installed").click()
    expect(page.get_by_role("heading", name="This plan is installed")).to_be_visible()
    assert (racks("planned"), racks("active")) == (0, planned)


def test_a_lineup_is_dragged_and_turned_round_whole(page, server, accessible):
    page.goto(f"/runs/{finished_run(server, lineup_site())['id']}/draft/")
    cell(page, 3).drag_to(cell(page, 7))
    expect(cell(page, 5)).to_have_attribute("data-kind", "new")
    expect(cell(page, 1)).to_have_attribute("data-kind", "vacant")
    settled(page)
    button(page, "Turn round").click()
    expect(cell(page, 7)).to_have_attribute("data-kind", "new")
    expect(page.get_by_text("Draft: keeps every rule")).to_be_visible()
    accessible(page)
