"""What only a browser and real web processes show of sending a form."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.live import sign_in
from tests.runs import samples

pytestmark = pytest.mark.browser


@pytest.fixture
def tab(browser, server):
    """Unlike `page`, it bears the console errors of requests that are meant to fail."""
    with browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 600}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        sign_in(page, server)
        yield page
    assert faults == []


@pytest.fixture
def made(server, request):
    return server.import_site(samples.site() | {"site": request.node.name})


def scenarios_of(server, made):
    return server.sql(f"SELECT COUNT(*) FROM scenarios_scenario WHERE site_id = {made['site']}")[0][0]


def test_sendings_that_race_act_once(server, made):
    with server.browser() as session, ThreadPoolExecutor(6) as pool:
        form = {"csrfmiddlewaretoken": session.cookies["hallplan_csrf"], "form-key": "race"}
        url = f"{server.url}/scenarios/{made['scenario']}/clone/"
        answers = list(pool.map(lambda _: session.post(url, form, allow_redirects=False), range(6)))
    assert len({answer.headers["Location"] for answer in answers}) == 1
    assert scenarios_of(server, made) == 2


def test_a_double_click_and_a_reload_act_once_and_coming_back_acts_again(tab, server, made):
    tab.goto(f"/scenarios/{made['scenario']}/")
    tab.get_by_role("button", name="Clone").dblclick()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Base (copy)")
    tab.go_back()
    tab.get_by_role("button", name="Clone").click()
    expect(tab.get_by_role("heading", level=1)).to_have_text("Base (copy 2)")
    assert scenarios_of(server, made) == 3
    tab.goto("/account/")
    tab.get_by_role("button", name="New token").click()
    secret = tab.locator(".alert.success code").inner_text()
    tab.reload()
    assert tab.locator(".alert.success code").inner_text() == secret


def test_typed_input_outlasts_a_switch_of_units_and_the_loss_of_all_cookies(tab, server, made):
    tab.goto(f"/sites/{made['site']}/inventory/settings/")
    tab.get_by_label("Altitude (m)").fill("1500")
    for shown, after in (("metric", "US"), ("US", "metric")):
        tab.get_by_role("button", name=f"Units: {shown}").click()
        expect(tab.get_by_role("button", name=f"Units: {after}")).to_be_visible()
    tab.context.clear_cookies()
    tab.get_by_role("button", name="Save").click()
    tab.get_by_label("Username").fill(server.username)
    tab.get_by_label("Password").fill(server.password)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.get_by_text("pressed “Save” on the page “Site settings")).to_be_visible()
    tab.get_by_role("button", name="Send it now").click()
    expect(tab.get_by_text("settings are saved")).to_be_visible()
    assert float(tab.get_by_label("Altitude (m)").input_value()) == 1500


def test_htmx_tells_in_view_of_a_lost_connection_and_an_expired_session(tab, server):
    tab.goto("/sites/new/")
    field, notice = tab.get_by_label("GPUs per pod"), tab.locator("#notice")
    tab.context.set_offline(True)
    field.fill("512")
    expect(notice).to_contain_text("does not answer")
    expect(notice).to_be_in_viewport()
    assert tab.evaluate("scrollY") > 200
    tab.context.set_offline(False)
    tab.context.clear_cookies(name="hallplan_session")
    field.fill("256")
    expect(notice).to_contain_text("session has expired")
    sign_in(tab.context.new_page(), server)
    expect(field).to_have_value("256")
    field.fill("128")
    expect(notice).to_be_hidden()
