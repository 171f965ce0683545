"""A study's steps on other workers. See optimizer.solving.crew.

The worker that holds the run does a step of each round itself, and takes back any that nobody began. So a study never
waits for a free worker, and between rounds it leaves the others to whoever is queued.
"""

import logging
import time

from django.db import transaction
from django.db.models import QuerySet, Sum

from inventory.sitefile.fields import Document
from planner.planning.questions import STEP, Question
from planner.runs.models import ACTIVE, Run, State, Step
from planner.runs.parts import compressed, expanded
from planner.runs.solver_process import SolverProcess
from planner.runs.watching import RunFailed, RunLost, watch
from planner.workers import presence, queues
from planner.workers.models import Lane, Worker

log = logging.getLogger(__name__)

TASK = "runs.step"
# Steps that are done sooner than this are not worth another process.
HOLD_BACK_SECONDS = 0.5


class StepDispatcher:
    """Sends one run's steps to other workers and collects their results, as its solver requests."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.unsent: list[Document] = []
        self.due = 0.0
        self.ids: list[int] = []
        self.gave_up = False

    def attend(self, solver: SolverProcess) -> None:
        match solver.news.get("request"):
            case {"name": "free"}:
                solver.reply(0 if self.gave_up else free_slots())
            case {"name": "hand_out", "steps": steps}:
                self.unsent, self.due = steps, time.monotonic() + HOLD_BACK_SECONDS
                solver.reply(None)
            case {"name": "collect"} if self.unsent:
                solver.reply([None] * len(self.unsent))
                self.unsent = []
            case {"name": "collect"}:
                if (results := self.collect()) is not None:
                    solver.reply(results)
            case None if self.unsent and time.monotonic() > self.due:
                self.send()

    def send(self) -> None:
        rows = [Step(run=self.run, work=compressed(step)) for step in self.unsent]
        with transaction.atomic():
            if not Run.objects.select_for_update().filter(pk=self.run.pk).exists():
                raise RunLost
            Step.objects.bulk_create(rows)
        self.ids, self.unsent = [row.pk for row in rows], []
        queues.send(TASK, self.ids, Lane.LONG)

    def collect(self) -> list[Document | None] | None:
        """None while any is under way."""
        steps = Step.objects.filter(pk__in=self.ids)
        steps.filter(state=State.QUEUED).update(state=State.CANCELLED)
        running = steps.filter(state=State.RUNNING)
        presence.abandoned(running).update(state=State.FAILED)
        if running.exists():
            return None
        found = {pk: expanded(data) for pk, data in steps.filter(state=State.DONE).values_list("pk", "result")}
        steps.delete()
        if len(found) < len(self.ids):
            log.warning("Run %s got steps back undone, and goes on alone.", self.run.pk)
            self.gave_up = True
        return [found.get(pk) for pk in self.ids]


def free_slots() -> int:
    """Long-lane slots that no run or step needs. A short run takes one too, as it uses its machine's cores."""
    slots = Worker.objects.alive().filter(lane=Lane.LONG).aggregate(all=Sum("slots"))["all"] or 0
    taken = Run.objects.filter(state__in=ACTIVE).count()
    return max(0, slots - taken - Step.objects.filter(state__in=ACTIVE, run__state=State.RUNNING).count())


def execute(step_id: int) -> None:
    """Does nothing unless the step is queued."""
    with presence.holding(Step, step_id):
        if not Step.objects.filter(pk=step_id, state=State.QUEUED).update(state=State.RUNNING, worker=presence.NAME):
            return
        held = Step.objects.filter(pk=step_id, state=State.RUNNING)
        if step := held.select_related("run").first():
            _carry_out(step, held)


def _carry_out(step: Step, held: QuerySet[Step]) -> None:
    def beat(solver: SolverProcess) -> None:
        stop = held.filter(run__state=State.RUNNING).values_list("run__stop_requested", flat=True).first()
        if stop is None:
            raise RunLost
        if stop:
            solver.ask_to_stop()

    log.info("%s started.", step)
    try:
        work = expanded(step.work)
        result = watch(Question(STEP, work, work["seconds"]), str(step), beat)
        held.update(state=State.DONE, result=compressed(result))
        log.info("%s is done.", step)
    except RunLost:
        log.info("%s is no longer wanted.", step)
    except RunFailed as error:
        log.warning("%s failed. %s", step, error)
    finally:
        held.update(state=State.FAILED)
