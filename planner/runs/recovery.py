"""Find runs whose worker died, or whose message was lost."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from planner.runs import execution
from planner.runs.models import NO_FIGURES, Run, State

MOST_ATTEMPTS = 3
SILENCE = timedelta(seconds=30)


def recover(*, silence: timedelta = SILENCE) -> list[int]:
    """Requeue or fail the runs that have been silent so long. Returns the ids that must be sent to the queue again."""
    now = timezone.now()
    silent = Run.objects.filter(heartbeat__lte=now - silence)
    with transaction.atomic():
        orphans = silent.filter(state=State.RUNNING).exclude(pk__in=execution.in_hand.copy())
        reason = f"The worker stopped during each of {MOST_ATTEMPTS} attempts. Check the server's memory and its log."
        execution.fail(orphans.filter(attempts__gte=MOST_ATTEMPTS), reason)
        orphans.update(state=State.QUEUED, started=None, seconds=0, **NO_FIGURES)
        waiting = silent.filter(state=State.QUEUED)
        ids = list(waiting.order_by("pk").values_list("pk", flat=True))
        waiting.update(heartbeat=now)
    return ids
