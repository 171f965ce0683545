import pytest

from planner.planning.answering import answer
from planner.runs import execution, service
from planner.sites import importing
from tests.runs import samples


@pytest.fixture
def scenario(db):
    return importing.apply(samples.site()).scenario


@pytest.fixture
def work(monkeypatch):
    """Carries out a run with the real solver, but in this process. test_execution covers the child process."""
    monkeypatch.setattr(execution, "solve", lambda run, question: answer(question))

    def carry_out(run):
        execution.execute(run.pk)
        run.refresh_from_db()
        return run

    return carry_out


@pytest.fixture
def queued(user, scenario):
    return service.start_plan(user, scenario, time_limit=10)


@pytest.fixture
def done(work, queued):
    return work(queued)
