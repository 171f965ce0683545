"""Carry out one run: claim it, watch its solver, store its answer."""

import logging
from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from inventory.sitefile.fields import Document
from planner.planning.questions import STATUSES_WITH_A_PLAN, Question
from planner.rest import disk
from planner.runs import parts
from planner.runs.locks import keeping_site
from planner.runs.models import NO_FIGURES, Kind, Part, Run, State
from planner.runs.slices import headline_figures, slices, study_overview
from planner.runs.solver_process import SolverProcess
from planner.runs.steps import StepDispatcher
from planner.runs.watching import DATABASE_DOWN, RunFailed, RunLost, watch
from planner.workers import presence, queues

log = logging.getLogger(__name__)

TASK = "runs.execute"


def enqueue(runs: Sequence[Run]) -> None:
    """If the broker is out of reach, the runs are accepted all the same, and recovery sends them again."""
    for lane in sorted({run.lane for run in runs}):
        queues.send(TASK, [run.pk for run in runs if run.lane == lane], lane)


def execute(run_id: int) -> None:
    """Does nothing unless the run is queued, so a message may be delivered any number of times."""
    with presence.holding(Run, run_id):
        try:
            if run := claim(run_id):
                carry_out(run)
        except DATABASE_DOWN as error:
            log.warning("Run %s is left for another attempt, as the database failed: %s", run_id, error)


def carry_out(run: Run) -> None:
    log.info("Run %s started on %s, attempt %s.", run.pk, run.worker, run.attempts)
    try:
        question = question_of(run)
        finish(run, question.document, solve(run, question))
        log.info("Run %s is done.", run.pk)
    except RunLost:
        log.info("Run %s was cancelled, deleted or queued again, so this attempt ends.", run.pk)
    except RunFailed as error:
        log.warning("Run %s failed. %s", run.pk, error)
        fail(held(run), str(error))
    except Exception as error:
        if disk.is_full(error):
            log.error("Run %s failed. %s", run.pk, disk.FULL)
            fail(held(run), f"The answer could not be stored. {disk.FULL}")
        elif isinstance(error, DATABASE_DOWN):
            raise
        else:
            log.exception("Run %s crashed.", run.pk)
            fail(held(run), "The run crashed. The server's log has the details.")


def claim(run_id: int) -> Run | None:
    now = timezone.now()
    with transaction.atomic():
        claimed = Run.objects.filter(pk=run_id, state=State.QUEUED).update(
            state=State.RUNNING, worker=presence.NAME, attempts=F("attempts") + 1, started=now, heartbeat=now
        )
        return Run.objects.get(pk=run_id) if claimed else None


def held(run: Run) -> QuerySet[Run]:
    """The run's row, for as long as this attempt owns it."""
    return Run.objects.filter(pk=run.pk, state=State.RUNNING, worker=run.worker, attempts=run.attempts)


def fail(runs: QuerySet[Run], reason: str) -> None:
    runs.update(state=State.FAILED, error=reason, finished=timezone.now(), **NO_FIGURES)


def question_of(run: Run) -> Question:
    plan = parts.load(run.base, "answer") if run.base else previous_plan(run)
    return Question(run.kind, parts.document_of(run), run.time_limit, plan, run.target_gpus, run.options)


def previous_plan(run: Run) -> Document | None:
    """The plan that the run was given to start from, or else the scenario's latest."""
    if given := run.parts.filter(name="start").first():
        return parts.unpacked(given)
    earlier = Run.objects.filter(scenario=run.scenario_id, status__in=STATUSES_WITH_A_PLAN, scenario__isnull=False)
    part = Part.objects.filter(run__in=earlier, name="answer").order_by("-run_id").first()
    return parts.unpacked(part) if part else None


def solve(run: Run, question: Question) -> Document:
    dispatcher = StepDispatcher(run)

    def beat(solver: SolverProcess) -> None:
        if not held(run).update(heartbeat=timezone.now(), **solver.news.get("progress", {})):
            raise RunLost
        if held(run).filter(stop_requested=True).exists():
            solver.ask_to_stop()
        dispatcher.attend(solver)

    return watch(question, str(run), beat)


def finish(run: Run, document: Document, answer: Document) -> None:
    if run.kind == Kind.PLAN:
        pieces, figures = slices(document, answer), headline_figures(document, answer)
    else:
        pieces, figures = {"overview": study_overview(answer)}, {}
    stored = parts.packed(pieces | {"answer": answer}, site_id=run.site_id, run=run)
    now = timezone.now()
    seconds = (now - (run.started or now)).total_seconds()
    with keeping_site(run.site_id):
        if not held(run).update(state=State.DONE, finished=now, seconds=round(seconds, 2), **NO_FIGURES | figures):
            raise RunLost
        Part.objects.bulk_create(stored)
