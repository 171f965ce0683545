"""One Celery worker process: `python -m planner.worker LANE SLOTS`. It ends when the command that started it does."""

import logging
import sys
import threading
import time
import warnings
from collections.abc import Callable

import django
from celery.exceptions import SecurityWarning
from django.db import Error, connection

from planner import processes
from planner.celery import app

log = logging.getLogger("planner.worker")

# Threads, because the heavy work is in child processes.
OPTIONS = ["--pool=threads", "--without-mingle", "--without-gossip", "--without-heartbeat"]
SWEEP_SECONDS = 3


def repeat(work: Callable[[], None], seconds: float) -> None:
    def for_ever() -> None:
        while True:
            try:
                work()
            except Error as error:
                log.warning("The database cannot be reached: %s", str(error).partition("\n")[0])
                connection.close()
            except Exception:
                log.exception("Trying again shortly.")
            time.sleep(seconds)

    threading.Thread(target=for_ever, daemon=True).start()


def main(lane: str, slots: int) -> None:
    django.setup()
    from planner.imports import service as imports
    from planner.operations import presence, queues
    from planner.operations.models import Lane
    from planner.runs import recovery

    def sweep() -> None:
        recovery.sweep()
        imports.recover()
        queues.tidy()

    def leave() -> None:
        recovery.hand_back()
        presence.leave()

    processes.end_with_parent(leave)
    heartbeat = presence.Heartbeat(lane, slots)
    # Before any job is claimed: a job whose worker has no row counts as abandoned.
    heartbeat.beat()
    presence.retire_dead_neighbours()
    connection.close()
    repeat(heartbeat.beat, presence.BEAT_SECONDS)
    repeat(sweep, SWEEP_SECONDS)
    # It tells root to pass an option that Hallplan's commands do not have. They warn in their own words.
    warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
    # Celery says at length that a default will change, though the settings choose for themselves.
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
    lanes = ",".join(Lane.values) if lane == Lane.LONG else lane
    app.start(["--quiet", "worker", f"--queues={lanes}", f"--concurrency={slots}", *OPTIONS])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
