import pytest

from planner.runs import service
from planner.sites import importing
from tests.runs.conftest import work  # noqa: F401


@pytest.fixture
def planned(db, user, work):  # noqa: F811
    """The finished run of a site file, or of a stored scenario."""

    def plan(subject):
        scenario = importing.apply(subject).scenario if isinstance(subject, dict) else subject
        scenario.site.refresh_from_db()
        return work(service.start_plan(user, scenario, time_limit=10))

    return plan
