import pytest

from planner.sites import importing
from tests.results import sites
from tests.runs.conftest import done, queued, work  # noqa: F401


@pytest.fixture
def scenario(db):
    return importing.apply(sites.site()).scenario


@pytest.fixture
def site_url(scenario):
    return f"/sites/{scenario.site_id}/"
