import pytest

from planner import importing
from tests.web import samples


@pytest.fixture
def site(db):
    return importing.apply(samples.site()).site
