"""Watches a solver's process to its end, for a run or for a step of one."""

import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection

from inventory.sitefile.fields import Document
from planner.planning.questions import Question
from planner.runs.solver_process import SolverProcess, memory_cap

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.25
# A solver that is still silent this long after twice its time limit has hung.
GRACE_SECONDS = 60
DATABASE_DOWN = (OperationalError, InterfaceError)


class RunFailed(Exception):
    """Its message is for the user."""


class RunLost(Exception):
    """The run was cancelled, deleted or handed to another worker."""


def watch(question: Question, label: str, beat: Callable[[SolverProcess], None]) -> Document:
    """Calls `beat` a few times a second, which may raise RunLost."""
    deadline, was_down = time.monotonic() + 2 * question.time_limit + GRACE_SECONDS, False
    with SolverProcess(question, label) as solver:
        while not solver.has_ended(wait=BEAT_SECONDS):
            if solver.memory() > memory_cap():
                raise RunFailed(
                    f"The solver needed more than the {memory_cap() / 1e6:,.0f} MB of memory that a run may use. "
                    "Plan fewer halls at a time, or raise HALLPLAN_SOLVER_MEMORY_MB."
                )
            try:
                beat(solver)
                was_down = False
            except DATABASE_DOWN as error:
                # A restart of the database, or a very large import that holds it, is no reason to lose the search.
                if not was_down:
                    log.warning("%s could not report its progress: %s", label, error)
                was_down = True
                connection.close()
            if time.monotonic() > deadline and not solver.has_ended(wait=0):
                raise RunFailed("The solver overran its time limit, and was ended. Try fewer halls at a time.")
    if "answer" in solver.news:
        return solver.news["answer"]
    crash = (
        f"The solver crashed (exit code {solver.exit_code}). It may have run out of memory; "
        "otherwise the server's log has the details."
    )
    raise RunFailed(solver.news.get("refusal", crash))
