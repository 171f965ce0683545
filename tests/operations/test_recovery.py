"""Who may take a run from whom. test_faults does the same with real processes."""

from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone

from planner.runs import execution, parts, recovery, service
from planner.runs.models import Run
from planner.runs.watching import RunLost
from planner.workers import presence
from planner.workers.models import SILENCE, Worker


def worker(name="elsewhere", *, silent=timedelta(hours=-1), lane="long", slots=1):
    """By default it stays alive, however long the test takes."""
    times = {"started": Now(), "seen": Now() - silent}
    return Worker.objects.create(name=name, host=name, pid=1, version="0", lane=lane, slots=slots, **times)


def taken_by(name, run):
    execution.claim(run.pk)
    Run.objects.filter(pk=run.pk).update(worker=name)
    return Run.objects.get(pk=run.pk)


def test_a_run_is_left_to_its_worker_until_that_is_gone(queued):
    other = worker()
    taken_by(other.name, queued)
    assert recovery.requeue_abandoned() == []
    other.delete()
    assert (recovery.requeue_abandoned(), recovery.requeue_abandoned()) == ([queued], [])


def test_a_worker_takes_back_a_run_that_it_dropped(queued):
    with presence.holding(Run, queued.pk):
        execution.claim(queued.pk)
        assert recovery.requeue_abandoned() == []
    assert recovery.requeue_abandoned() == [queued]


def test_silence_is_not_held_against_a_worker_just_after_the_database_was_away(db):
    worker(silent=SILENCE * 2)
    heartbeat = presence.Heartbeat("long", 1)
    heartbeat.last = heartbeat.steady_since = heartbeat.last - 100
    heartbeat.beat()
    assert Worker.objects.count() == 2
    heartbeat.steady_since -= 100
    heartbeat.beat()
    assert Worker.objects.get().name == presence.NAME


def test_a_message_is_sent_again_only_if_the_queue_lacks_it(queued):
    assert recovery.lost_messages({"short": 0}) == []
    Run.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    assert recovery.lost_messages({"short": 1, "long": 0}) == []
    assert (recovery.lost_messages({"short": 0}), recovery.lost_messages({"short": 0})) == ([queued], [])


def test_an_attempt_that_was_given_up_cannot_store_its_answer(user, done):
    run = service.start_plan(user, done.scenario, time_limit=5)
    first = taken_by("gone", run)
    recovery.requeue_abandoned()
    taken_by("gone", run)
    with pytest.raises(RunLost):
        execution.finish(first, parts.document_of(done), parts.load(done, "answer"))
    assert list(run.parts.values_list("name", flat=True)) == ["input"]


def test_long_runs_and_one_persons_batch_keep_out_of_the_short_lane(user, admin_user, scenario):
    def lane(who, seconds):
        return service.start_plan(who, scenario, time_limit=seconds).lane

    assert [lane(user, seconds) for seconds in (61, 60, 5, 5)] == ["long", "short", "short", "long"]
    assert lane(admin_user, 5) == "short"
