import pytest

from planner.sites import importing
from tests.runs import samples


@pytest.fixture
def site(db):
    return importing.apply(samples.site()).site
