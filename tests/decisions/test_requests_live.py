"""Requests and holds on a real server, with its worker."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.runs import samples


def test_of_holds_that_are_sent_at_once_only_one_gets_the_capacity(server):
    """51 kW are left, and each rack takes 30. The options stand on different positions, so power must refuse them."""
    site = samples.site() | {"site": "Contested"}
    site["positions"] += [site["positions"][0] | {"row": row} for row in "BC"]
    asked = {"site": server.import_site(site)["site"], "build": "b", "count": 1, "scope": "row"}
    ids = [server.api("POST", "requests/", json=asked).json()["requests"][0]["id"] for _ in range(2)]
    assert [server.wait_for_run(each)["state"] for each in ids] == ["done", "done"]

    def hold(request, option):
        body = {"option": option, "purpose": f"Team {option}", "until": "2999-01-01"}
        return server.api("POST", f"requests/{request}/hold/", json=body)

    with ThreadPoolExecutor(2) as pool:
        won, lost = sorted(pool.map(hold, ids, (1, 2)), key=lambda response: response.status_code)
    assert (won.status_code, lost.status_code) == (201, 409)
    assert "9 kW over" in lost.json()["detail"]
    assert server.api("GET", f"racks/?site={asked['site']}").json()["count"] == 2


@pytest.mark.browser
@pytest.mark.once
def test_a_request_is_answered_held_and_approved(page, server, accessible):
    from playwright.sync_api import expect

    site = server.import_site(samples.site() | {"site": "Asked in the browser"})["site"]
    page.goto(f"/sites/{site}/")
    page.get_by_role("navigation", name="Site").get_by_role("link", name="Place racks").click()
    expect(page.get_by_label("Power of each")).to_be_hidden()
    page.get_by_label("How many").fill("2")
    page.get_by_label("Of what").select_option("rack:")
    page.get_by_label("Power of each").fill("12")
    page.get_by_role("button", name="Find a place").click()
    option = page.get_by_role("region", name="Option 1")
    expect(option).to_contain_text("Hall North, row A: 2 to 3")
    expect(option.locator("g.added[data-row]")).to_have_count(2)
    accessible(page)
    option.get_by_label("Hold it for").fill("<b>Atlas")
    option.get_by_role("button", name="Hold").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Hold for <b>Atlas")
    expect(page.locator("g.held[data-row]")).to_have_count(2)
    accessible(page)
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("heading", name="This plan is approved")).to_be_visible()
    racks = server.api("GET", f"racks/?site={site}&status=planned").json()["results"]
    assert [(rack["power_kw"], rack.get("held_for")) for rack in racks] == [(12, None)] * 2
