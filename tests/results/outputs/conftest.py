import pytest

from planner.runs import service
from planner.sites import importing
from planner.sites.scenarios.models import Scenario
from tests.runs.conftest import work  # noqa: F401


@pytest.fixture
def run_of(db, user, work):  # noqa: F811
    """A finished run of a site file, or of a stored scenario."""

    def plan(source):
        scenario = source if isinstance(source, Scenario) else importing.apply(source).scenario
        return work(service.start_plan(user, Scenario.objects.get(pk=scenario.pk), time_limit=10))

    return plan
