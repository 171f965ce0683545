"""Keeps a worker alive: a Celery process for jobs of any length, and one that only short jobs may use."""

import logging
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from planner import processes
from planner.operations.models import Lane

log = logging.getLogger(__name__)

RESTART_SECONDS = 2
GRACE_SECONDS = 5
# One search keeps about this many cores busy.
CORES_PER_JOB = 4


@contextmanager
def running_worker(jobs: int | None = None) -> Iterator[int]:
    """Gives the number of long jobs that it takes at a time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    jobs = jobs or max(1, cores // CORES_PER_JOB)
    ending = threading.Event()
    lanes = {Lane.SHORT: 1, Lane.LONG: jobs}
    keepers = [threading.Thread(target=keep_alive, args=[lane, slots, ending]) for lane, slots in lanes.items()]
    for keeper in keepers:
        keeper.start()
    try:
        yield jobs
    finally:
        ending.set()
        for keeper in keepers:
            keeper.join()


def keep_alive(lane: Lane, slots: int, ending: threading.Event) -> None:
    while not ending.is_set():
        worker = processes.start("planner.worker", lane.value, str(slots))
        while worker.poll() is None and not ending.wait(0.1):
            pass
        stop(worker)
        if not ending.is_set():
            log.error("The worker for %s jobs ended with code %s. Starting another.", lane.value, worker.returncode)
            ending.wait(RESTART_SECONDS)


def stop(worker: subprocess.Popen[bytes]) -> None:
    try:
        worker.communicate(b".", timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()
