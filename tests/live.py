"""Fixtures for tests against a real server and worker (`server`), in real Chromium (`page`; mark them `browser`).

The server has a database of its own, so set a test up through `server.import_site`, not through the models.
"""

import os
import shutil
from contextlib import ExitStack

import pytest

from tests.server import SERVER_FIXTURES, Server
from tests.services import POSTGRESQL

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
AXE_OPTIONS = {"resultTypes": ["violations"]}
RUNNING, LIVE_FILES = pytest.StashKey(), pytest.StashKey()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Files with real servers spend much of their time waiting. Begun first, they leave no core idle at the end."""
    for item in items:
        # For `--dist loadgroup`. A team's server is nine processes, so only one test process starts the shared one.
        shares = POSTGRESQL and "server" in item.fixturenames and not hasattr(item.module, "server")
        item.add_marker(pytest.mark.xdist_group("server" if shares else f"{item.path.parent.name}.{item.path.stem}"))
    yield
    live = config.stash[LIVE_FILES] = {item.path for item in items if SERVER_FIXTURES.intersection(item.fixturenames)}
    items.sort(key=lambda item: item.path not in live)


def pytest_runtest_setup(item):
    """Once those files are through, idle workers would only take time from the other tests."""
    stash = item.config.stash
    if RUNNING in stash and item.path not in stash[LIVE_FILES]:
        stash[RUNNING].stop()
        del stash[RUNNING]


def find_chromium():
    """The headless shell comes first, as it needs half the processor time."""
    first = os.environ.get("HALLPLAN_CHROMIUM", "chromium-headless-shell")
    names = (first, "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def sign_in(page, server):
    page.goto(f"{server.url}/")
    page.get_by_label("Username").fill(server.username)
    page.get_by_label("Password").fill(server.password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("heading", name="Sites", exact=True).wait_for()


@pytest.fixture(scope="session")
def server(tmp_path_factory, pytestconfig):
    """One install for all tests. It holds the sites of those that came before."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        running.create_first_admin()
        pytestconfig.stash[RUNNING] = running
        yield running


@pytest.fixture
def new_install(tmp_path):
    """`new_install(name, **options)` gives a Server that is prepared but not started, for a test to treat roughly."""
    with ExitStack() as stack:

        def make(name="install", **options):
            install = Server(tmp_path / name, **{"web": 1} | options)
            stack.push(install)
            return install.prepare()

        yield make


@pytest.fixture(scope="module")
def browser():
    """Closed after each module, as Django refuses database calls while Playwright's event loop runs."""
    if not (chromium := find_chromium()):
        pytest.skip("needs Chromium on PATH, or its path in HALLPLAN_CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visitor(browser, server):
    """A page that is not signed in. The test fails on a console error, or a request to another host."""
    context = browser.new_context(base_url=server.url, viewport={"width": 1366, "height": 900})
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith((server.url, "data:")) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def page(visitor, server):
    """Signed in as the administrator. `page.goto` takes paths."""
    sign_in(visitor, server)
    return visitor


@pytest.fixture
def accessible():
    """`accessible(page)` fails on any serious or critical finding of axe-core in the page as it stands."""
    from axe_playwright_python.sync_playwright import Axe

    def check(page):
        found = Axe().run(page, options=AXE_OPTIONS).response["violations"]
        serious = [
            f"{rule['id']}: {node['html'][:200]}: {node['failureSummary']}"
            for rule in found
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"][:3]
        ]
        assert not serious, f"{page.url}\n" + "\n".join(serious)

    return check
