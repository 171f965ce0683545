import pytest

from optimizer.jobs import Unplannable
from planner.planning.answering import answer
from planner.runs import execution, service
from planner.runs.models import Run, State
from planner.sites import importing
from tests.optimizer.cluster.sites import everything


@pytest.fixture
def work(monkeypatch):
    """Carries out the queued runs in this process, and returns the last. test_browser uses the real worker."""

    def solve(run, question):
        try:
            return answer(question)
        except Unplannable as error:
            raise execution.RunFailed(str(error)) from error

    monkeypatch.setattr(execution, "solve", solve)

    def carry_out():
        for pk in Run.objects.filter(state=State.QUEUED).values_list("pk", flat=True):
            execution.execute(pk)
        return Run.objects.latest("pk")

    return carry_out


@pytest.fixture
def planned(user, work):
    def plan(raw):
        service.start_plan(user, importing.apply(raw).scenario, time_limit=10)
        return work()

    return plan


@pytest.fixture
def run(planned):
    return planned(everything())
