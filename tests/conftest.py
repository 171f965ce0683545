"""Fixtures for all tests."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tests.server import SERVER_FIXTURES
from tests.services import POSTGRESQL

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATABASE_FIXTURES = {"db", "transactional_db", "django_db_setup", *SERVER_FIXTURES}
SLOW = re.compile("^tests/(fuzzing|operations)/|every_route|large_sites|round_trips|recheck|libreoffice|junk")

pytest_plugins = ["tests.live"]


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failure")
    parser.addoption("--quick", action="store_true", help="about a minute's worth: see `is_quick` in tests/conftest.py")


def is_quick(item, cases):
    """No server, browser or slow test, and of each test's cases only the first."""
    cases[item.path, item.originalname] += 1
    slow = any(map(item.get_closest_marker, ("browser", "once", "shared"))) or SLOW.search(item.nodeid)
    return cases[item.path, item.originalname] == 1 and not (slow or SERVER_FIXTURES & set(item.fixturenames))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """On PostgreSQL, only what touches a database. The rest is the same on both, and the run on SQLite covers it."""

    def is_wanted(item):
        if item.get_closest_marker("postgresql"):
            return bool(POSTGRESQL)
        if not POSTGRESQL:
            return True
        uses = item.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(item.fixturenames)
        return bool(uses) and not any(map(item.get_closest_marker, ("embedded", "once")))

    cases, quick = Counter(), config.getoption("--quick")
    wanted = {item: is_wanted(item) and (not quick or is_quick(item, cases)) for item in items}
    config.hook.pytest_deselected(items=[item for item in items if not wanted[item]])
    items[:] = filter(wanted.get, items)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nSome tests were skipped, and --fail-on-skip is given.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.is_dir():
        pytest.skip("needs the sample material in ../shared")


@pytest.fixture(scope="session")
def shared():
    """The sample material. Mark the test `shared` too."""
    return SHARED


@pytest.fixture
def user(django_user_model):
    """A planner of every site, who may create more."""
    from planner.accounts.models import Account, Role

    user = django_user_model.objects.create_user("planner")
    Account.objects.create(user=user, role_everywhere=Role.PLANNER, may_create_sites=True)
    return user


@pytest.fixture
def web(client, user):
    """A browser session of someone who is not an administrator. pytest-django's `admin_client` is one who is."""
    client.force_login(user)
    return client


@pytest.fixture
def api(user):
    """A REST client with a real token. It sends JSON unless told otherwise."""
    from rest_framework.test import APIClient

    from planner.accounts.tokens import issue_token

    return APIClient(headers={"Authorization": f"Token {issue_token(user)}"})
