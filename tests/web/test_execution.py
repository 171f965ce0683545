from datetime import timedelta

import pytest
from django.utils import timezone

from inventory.models import Rack
from planner import editing, importing
from planner.runs import execution, parts, recovery, service
from planner.runs.models import Run
from tests.web.samples import GPUS, slow_site


def executed(run):
    execution.execute(run.pk)
    run.refresh_from_db()
    return run


def fall_silent():
    Run.objects.update(heartbeat=timezone.now() - timedelta(hours=1))


def lose_worker(run):
    claimed = execution.claim(run.pk)
    execution.in_hand.clear()
    fall_silent()
    return claimed


def test_a_run_plans_the_site_as_it_was_when_queued(queued):
    editing.update_records(queued.site, "racks", {Rack.objects.get().pk: {"power_kw": 59}})
    run = executed(queued)
    assert (run.state, run.status, run.gpus, run.bound) == ("done", "optimal", GPUS, GPUS)


def test_a_second_delivery_changes_nothing(done):
    before = Run.objects.values().get()
    execution.execute(done.pk)
    assert Run.objects.values().get() == before


def test_a_cancelled_run_never_starts(user, queued):
    service.cancel(user, queued)
    assert (executed(queued).state, queued.attempts) == ("cancelled", 0)


def test_a_crash_of_the_solver_fails_the_run_with_a_reason(queued):
    [broken] = parts.packed({"input": {"halls": 5}}, site_id=queued.site_id)
    queued.parts.update(data=broken.data)
    assert executed(queued).state == "failed"
    assert "crashed" in queued.error


def test_a_solver_that_overruns_is_ended(user, monkeypatch):
    run = service.start_plan(user, importing.apply(slow_site()).scenario, time_limit=100)
    monkeypatch.setattr(execution, "GRACE_SECONDS", -200)
    assert "overran" in executed(run).error


def test_a_second_run_starts_from_the_first(user, done):
    assert execution.question_of(done).plan == parts.load(done, "answer")
    other = editing.save_scenario(done.site, {"name": "Other", "builds": parts.document_of(done)["scenario"]["builds"]})
    assert execution.question_of(service.start_plan(user, done.scenario, time_limit=5)).plan["gpus"] == GPUS
    assert execution.question_of(service.start_plan(user, other, time_limit=5)).plan is None


def test_a_run_whose_worker_died_is_tried_again_and_then_failed(queued):
    for _ in range(recovery.MOST_ATTEMPTS - 1):
        lose_worker(queued)
        assert recovery.recover() == [queued.pk]
    lose_worker(queued)
    assert recovery.recover() == []
    assert Run.objects.get().state == "failed"


def test_recovery_leaves_live_runs_alone(queued):
    assert recovery.recover() == []
    execution.claim(queued.pk)
    fall_silent()
    assert recovery.recover() == []
    execution.in_hand.clear()


def test_a_lost_message_is_sent_again(queued):
    fall_silent()
    assert (recovery.recover(), recovery.recover()) == ([queued.pk], [])


def test_an_attempt_that_was_given_up_cannot_store_its_answer(user, done):
    run = service.start_plan(user, done.scenario, time_limit=5)
    first = lose_worker(run)
    recovery.recover()
    lose_worker(run)
    with pytest.raises(execution.RunLost):
        execution.finish(first, parts.document_of(done), parts.load(done, "answer"))
    assert list(run.parts.values_list("name", flat=True)) == ["input"]


def test_a_plan_outlives_its_scenario_but_not_its_site(done):
    editing.delete_scenario(done.scenario)
    assert parts.plan_of(Run.objects.get())["gpus"] == GPUS
    editing.delete_site(done.site)
    assert not Run.objects.exists()
