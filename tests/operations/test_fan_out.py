"""Studies whose steps are done by other workers."""

import json
import re

import pytest

from inventory.sitefile.validation import validate
from optimizer.solving.crew import Crew, pace
from planner.planning import answering, questions
from planner.planning.answering import do_step
from planner.planning.questions import Question
from tests.operations.faults import family, has_ended
from tests.optimizer.cluster.sites import everything
from tests.optimizer.sites import RUN, paper_site, rack
from tests.optimizer.test_studies import TWO_FEEDS
from tests.runs.samples import site, slow_site
from tests.server import wait_for


class Others(Crew):
    """Two more workers, reached through JSON alone."""

    def __init__(self, *, reliable=True):
        self.reliable, self.steps = reliable, []

    def free(self):
        return 2

    def hand_out(self, steps):
        self.round = json.loads(json.dumps(steps))
        self.steps += self.round

    def collect(self):
        return [json.loads(json.dumps(do_step(step))) if self.reliable else None for step in self.round]


def answers(kind, document, crew):
    """Alone, and with the crew."""
    question = Question(kind, document, 60, answering.answer(Question("plan", document, 30)))
    return answering.answer(question), answering.answer(question, crew=crew)


def planning(raw):
    return questions.planning_document(validate(raw))


@pytest.mark.parametrize("reliable", [True, False])
@pytest.mark.parametrize(("kind", "raw"), [("caps", site), ("replay", everything)])
def test_a_shared_study_gives_the_same_answer(kind, raw, reliable):
    crew = Others(reliable=reliable)
    alone, shared = answers(kind, planning(raw()), crew)
    assert crew.steps
    assert shared == alone


@pytest.mark.parametrize("reliable", [True, False])
@pytest.mark.parametrize(
    "document",
    [TWO_FEEDS, paper_site(positions=[RUN, RUN | {"row": "B", "max_kw": 6}], racks=[rack(1, 5, movable=True)])],
)
def test_shared_advice_finds_the_same_gains(document, reliable):
    crew = Others(reliable=reliable)
    alone, shared = ([each["gain"] for each in answer["upgrades"]] for answer in answers("advice", document, crew))
    assert crew.steps
    assert shared == alone != []


def test_a_trial_in_one_hall_of_several_is_planned_elsewhere():
    raw, crew = site() | {"pods": [{"name": "North"}, {"name": "South"}]}, Others()
    raw["positions"] = [run | {"pod": run["hall"]} for run in raw["positions"]]
    raw["halls"][0]["power_kw"], raw["power_nodes"] = 35, [{"name": f"UPS {side}", "capacity_kw": 600} for side in "AB"]
    alone, shared = ([each["gain"] for each in one["upgrades"]] for one in answers("advice", planning(raw), crew))
    assert shared == alone != []
    assert any(step["halls"] for step in crew.steps)


def test_help_is_used_only_if_it_gives_each_step_more_time():
    crew = Others()
    crew.delay = 2
    assert (pace(crew, 6, 60), pace(crew, 6, 4.5), pace(crew, 1, 60)) == ((3, 28), (1, 0.75), (1, 60))


def sweep(server, seconds):
    """Of a site on which no point is solved at once, and with three points."""
    raw = slow_site()
    for profile in raw["server_profiles"]:
        watts = profile["gpu_watts"]
        profile |= {"min_gpu_watts": watts / 2, "cap_curve": [[watts / 2, 0.7], [watts * 0.75, 0.9], [watts, 1]]}
    base = server.start_run(scenario=server.import_site(raw)["scenario"], time_limit=1)
    assert server.wait_for_run(base)["state"] == "done"
    return server.start_run(kind="caps", base=base, time_limit=seconds)


def helper_of(server, run_id):
    query = "SELECT pid FROM operations_worker JOIN runs_step ON worker = name WHERE state = 'running'"
    [(pid,)] = wait_for(lambda: server.sql(f"{query} AND run_id = {run_id}"))
    return next(process for process in family(server) if process.pid == pid)


@pytest.mark.postgresql
def test_another_worker_plans_a_point_of_a_sweep_and_a_stop_reaches_it(server):
    run_id = sweep(server, 600)
    wait_for(helper_of(server, run_id).children)
    server.api("POST", f"runs/{run_id}/stop/")
    assert len(server.wait_for_run(run_id)["result"]["points"]) == 2
    assert re.search(rf"Run {run_id}, step \d+ is done", server.logs())
    assert server.sql("SELECT id FROM runs_step") == []


@pytest.mark.postgresql
def test_a_sweep_keeps_the_point_of_a_worker_that_is_killed(server):
    run_id = sweep(server, 10)
    helper_of(server, run_id).kill()
    assert [point["share"] for point in server.wait_for_run(run_id)["result"]["points"]] == [1, 0.75, 0.5]


@pytest.mark.postgresql
def test_cancelling_a_sweep_ends_its_steps(server):
    run_id = sweep(server, 600)
    [solver] = wait_for(helper_of(server, run_id).children)
    server.api("POST", f"runs/{run_id}/cancel/")
    wait_for(lambda: has_ended(solver) and not server.sql("SELECT id FROM runs_step"), seconds=30)
