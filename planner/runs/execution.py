"""Carry out one run: claim it, watch its solver, store its answer."""

import logging
import time

from django.db import OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from inventory.sitefile.fields import Document
from planner.runs import parts
from planner.runs.models import NO_FIGURES, Kind, Part, Run, State
from planner.runs.slices import slices, study_overview
from planner.runs.solver_process import SolverProcess
from planner.solving import STATUSES_WITH_A_PLAN, Question

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
# A solver that is still silent this long after twice its time limit has hung.
GRACE_SECONDS = 60

# The runs of this process. Their heartbeat stalls while a long import holds the database, yet they are alive.
in_hand: set[int] = set()


class RunFailed(Exception):
    """Its message is for the user."""


class RunLost(Exception):
    """The run was cancelled, deleted or handed to another worker."""


def execute(run_id: int) -> None:
    """Does nothing unless the run is queued, so a message may be delivered any number of times."""
    run = claim(run_id)
    if run is None:
        return
    log.info("Run %s started.", run.pk)
    try:
        question = question_of(run)
        finish(run, question.document, solve(run, question))
        log.info("Run %s is done.", run.pk)
    except RunLost:
        log.info("Run %s was cancelled.", run.pk)
    except RunFailed as error:
        log.warning("Run %s failed. %s", run.pk, error)
        fail(held(run), str(error))
    except Exception:
        log.exception("Run %s crashed.", run.pk)
        fail(held(run), "The run crashed. The server's log has the details.")
    finally:
        in_hand.discard(run.pk)


def claim(run_id: int) -> Run | None:
    now = timezone.now()
    with transaction.atomic():
        claimed = Run.objects.filter(pk=run_id, state=State.QUEUED).update(
            state=State.RUNNING, attempts=F("attempts") + 1, started=now, heartbeat=now
        )
        if not claimed:
            return None
        in_hand.add(run_id)
        return Run.objects.get(pk=run_id)


def held(run: Run) -> QuerySet[Run]:
    """The run's row, for as long as this attempt owns it."""
    return Run.objects.filter(pk=run.pk, state=State.RUNNING, attempts=run.attempts)


def fail(runs: QuerySet[Run], reason: str) -> None:
    runs.update(state=State.FAILED, error=reason, finished=timezone.now(), **NO_FIGURES)


def question_of(run: Run) -> Question:
    plan = parts.load(run.base, "answer") if run.base else previous_plan(run)
    return Question(run.kind, parts.document_of(run), run.time_limit, plan, run.target_gpus, run.options)


def previous_plan(run: Run) -> Document | None:
    """The scenario's latest plan, from which a re-run starts."""
    earlier = Run.objects.filter(scenario=run.scenario_id, status__in=STATUSES_WITH_A_PLAN, scenario__isnull=False)
    part = Part.objects.filter(run__in=earlier, name="answer").order_by("-run_id").first()
    return parts.unpacked(part) if part else None


def solve(run: Run, question: Question) -> Document:
    deadline = time.monotonic() + 2 * run.time_limit + GRACE_SECONDS
    with SolverProcess(question) as solver:
        while not solver.has_ended(wait=BEAT_SECONDS):
            beat(run, solver.news.get("progress", {}))
            if held(run).filter(stop_requested=True).exists():
                solver.ask_to_stop()
            if time.monotonic() > deadline and not solver.has_ended(wait=0):
                raise RunFailed("The solver overran its time limit, and was ended. Try fewer halls at a time.")
    if "answer" in solver.news:
        return solver.news["answer"]
    crash = (
        f"The solver crashed (exit code {solver.exit_code}). It may have run out of memory; "
        "otherwise the server's log has the details."
    )
    raise RunFailed(solver.news.get("refusal", crash))


def beat(run: Run, progress: Document) -> None:
    try:
        if not held(run).update(heartbeat=timezone.now(), **progress):
            raise RunLost
    except OperationalError as error:
        # A very large import can hold the database past its time-out. That is no reason to lose the search.
        log.warning("Run %s could not report its progress: %s", run.pk, error)


def finish(run: Run, document: Document, answer: Document) -> None:
    if run.kind == Kind.PLAN:
        pieces, figures = slices(document, answer), {name: answer[name] for name in ("status", "gpus", "bound", "gap")}
    else:
        pieces, figures = {"overview": study_overview(answer)}, {}
    stored = parts.packed(pieces | {"answer": answer}, site_id=run.site_id, run=run)
    now = timezone.now()
    seconds = (now - (run.started or now)).total_seconds()
    with transaction.atomic():
        if not held(run).update(state=State.DONE, finished=now, seconds=round(seconds, 2), **NO_FIGURES | figures):
            raise RunLost
        Part.objects.bulk_create(stored)
