"""Two people, each in a browser of their own. Any breach of the content security policy fails the `page` fixture."""

import pytest
from playwright.sync_api import expect

from tests.accounts.conftest import PASSWORD
from tests.runs import samples

pytestmark = pytest.mark.browser


@pytest.fixture
def colleague(browser, server):
    context = browser.new_context(base_url=server.url)
    yield context.new_page()
    context.close()


def test_a_colleague_is_invited_promoted_and_overtaken(server, page, colleague, accessible):
    made = server.import_site(samples.site() | {"site": "Shared site"})
    site, scenario = f"/sites/{made['site']}/", f"/scenarios/{made['scenario']}/"
    page.goto("/users/new/")
    page.get_by_label("Username").fill("grace")
    page.get_by_label("Password").fill(PASSWORD)
    accessible(page)
    page.get_by_role("button", name="Create user").click()
    page.goto(f"{site}members/")
    page.get_by_label("Username").fill("grace")
    page.get_by_role("button", name="Add member").click()
    expect(page.get_by_label("Role of grace", exact=True)).to_have_value("1")
    accessible(page)

    colleague.goto(scenario)
    colleague.get_by_label("Username").fill("grace")
    colleague.get_by_label("Password").fill(PASSWORD)
    colleague.get_by_role("button", name="Sign in").click()
    expect(colleague.get_by_label("Power margin")).to_be_disabled()
    page.get_by_label("Role of grace", exact=True).select_option("Planner")
    page.get_by_role("button", name="Save the role of grace").click()
    expect(page.get_by_text("grace is now a member, as planner")).to_be_visible()

    for each, margin in ((page, "5"), (colleague, "7")):
        each.goto(scenario)
        each.get_by_label("Power margin").fill(margin)
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url(site)
    colleague.get_by_role("button", name="Save", exact=True).click()
    expect(colleague.get_by_text("Someone else changed this scenario")).to_be_visible()
    expect(colleague.get_by_label("Power margin")).to_have_value("7")
    assert server.api("GET", scenario[1:]).json()["power_margin"] == 0.05
    colleague.get_by_role("button", name="Save", exact=True).click()
    colleague.wait_for_url(site)

    page.get_by_role("navigation", name="Site").get_by_role("link", name="History").click()
    page.get_by_role("row").filter(has_text="grace").get_by_role("link", name="Changed scenario 'Base'").click()
    expect(page.get_by_role("row").filter(has_text="Power margin")).to_contain_text("0.05 0.07")
    accessible(page)


def test_the_api_docs_work_under_the_policy(page):
    page.goto("/api/v1/docs/")
    page.locator('[data-tag="catalogue"]').click()
    page.locator(".opblock-summary-control").first.click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("server_profiles")
