"""Finds runs whose worker died, or whose message was lost. Workers and servers look, any number at once."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from planner.runs import execution
from planner.runs.models import NO_FIGURES, Run, State, Step
from planner.workers import presence, queues

log = logging.getLogger(__name__)

MOST_ATTEMPTS = 3
# A message is not taken for lost sooner than this after it was sent.
PATIENCE = timedelta(seconds=10)
GAVE_UP = f"The worker stopped during each of {MOST_ATTEMPTS} attempts. Check the server's memory and its log."


def sweep() -> None:
    execution.enqueue(requeue_abandoned())
    if _overdue().exists():
        with suppress(queues.BrokerDown):
            execution.enqueue(lost_messages(queues.lengths()))
    leftovers = Step.objects.exclude(run__state=State.RUNNING)
    if leftovers.exists():
        leftovers.only("pk").delete()


def requeue_abandoned() -> list[Run]:
    """Returns those that must be sent again. The others have failed for good."""
    running, again = Run.objects.filter(state=State.RUNNING), []
    for run in presence.abandoned(running):
        attempt = running.filter(pk=run.pk, attempts=run.attempts, worker=run.worker)
        if run.attempts >= MOST_ATTEMPTS:
            log.warning("Run %s failed. %s", run.pk, GAVE_UP)
            execution.fail(attempt, GAVE_UP)
        elif _requeue(attempt):
            log.warning("Run %s lost its worker %s, and is queued again.", run.pk, run.worker)
            again.append(run)
    return again


def lost_messages(lengths: dict[str, int]) -> list[Run]:
    """The overdue runs of each lane that holds fewer messages than it has such runs. So copies cannot pile up."""
    lost: list[Run] = []
    for lane, messages in lengths.items():
        overdue = list(_overdue().filter(lane=lane).order_by("pk"))
        if len(overdue) > messages:
            lost += [run for run in overdue if _overdue().filter(pk=run.pk).update(heartbeat=timezone.now())]
    return lost


def hand_back() -> None:
    """This worker is asked to stop, which is no fault of its runs and costs them no attempt."""
    for run in Run.objects.filter(state=State.RUNNING, worker=presence.NAME):
        # It is sent by another worker's sweep: a message sent now might come straight back here.
        if _requeue(execution.held(run), attempts=F("attempts") - 1, heartbeat=timezone.now() - PATIENCE):
            log.info("Run %s is queued again, as its worker is stopping.", run.pk)


def _overdue() -> QuerySet[Run]:
    return Run.objects.filter(state=State.QUEUED, heartbeat__lte=timezone.now() - PATIENCE)


def _requeue(attempt: QuerySet[Run], **changes: object) -> bool:
    fresh = {"state": State.QUEUED, "worker": "", "started": None, "seconds": 0, "heartbeat": timezone.now()}
    with transaction.atomic():
        Step.objects.filter(run__in=attempt).only("pk").delete()
        return bool(attempt.update(**NO_FIGURES | fresh | changes))
