"""One Celery worker: `python -m planner.cli.worker LANE SLOTS`. It ends with the command that started it."""

import sys
import warnings

import django
from celery.exceptions import SecurityWarning
from django.db import connection

from planner.celery import app
from planner.workers import processes

# Threads, because the heavy work is in child processes.
OPTIONS = ["--pool=threads", "--without-mingle", "--without-gossip", "--without-heartbeat"]


def main(lane: str, slots: int) -> None:
    django.setup()
    from planner.operations import housekeeping
    from planner.runs import recovery
    from planner.workers import presence
    from planner.workers.models import Lane

    def leave() -> None:
        recovery.hand_back()
        presence.leave()

    processes.end_with_parent(leave)
    heartbeat = presence.Heartbeat(lane, slots)
    # Before any job is claimed: a job whose worker has no row counts as abandoned.
    heartbeat.beat()
    presence.retire_dead_neighbours()
    connection.close()
    housekeeping.repeat(heartbeat.beat, presence.BEAT_SECONDS)
    housekeeping.repeat(housekeeping.sweep, housekeeping.SWEEP_SECONDS)
    # Celery tells root to pass an option that Hallplan's commands do not have. They warn in their own words.
    warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
    # Celery says at length that a default will change, though the settings choose for themselves.
    warnings.filterwarnings("ignore", r"\s*In Celery 5.1 we introduced")
    lanes = ",".join(Lane.values) if lane == Lane.LONG else lane
    app.start(["--quiet", "worker", f"--queues={lanes}", f"--concurrency={slots}", *OPTIONS])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
