"""Keeps the processes of a server or a worker alive."""

import logging
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from optimizer.search.clock import cores
from planner.workers import processes
from planner.workers.models import Lane

log = logging.getLogger(__name__)

RESTART_SECONDS = 2
GRACE_SECONDS = 5
# One search keeps about this many cores busy.
CORES_PER_JOB = 4


class Child(NamedTuple):
    title: str
    module: str
    arguments: list[str]
    files: tuple[int, ...] = ()


def default_jobs() -> int:
    return max(1, cores() // CORES_PER_JOB)


def worker(jobs: int) -> list[Child]:
    """A Celery process for jobs of any length, and one that only short jobs may use."""
    lanes = {Lane.SHORT.value: 1, Lane.LONG.value: jobs}
    return [
        Child(f"The worker for {lane} jobs", "planner.cli.worker", [lane, str(slots)]) for lane, slots in lanes.items()
    ]


def web_process(sockets: tuple[int, ...]) -> Child:
    return Child("A web process", "planner.cli.web", [str(socket) for socket in sockets], sockets)


@contextmanager
def kept_alive(children: list[Child]) -> Iterator[None]:
    ending = threading.Event()
    keepers = [threading.Thread(target=_keep_alive, args=[child, ending]) for child in children]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        ending.set()
        for keeper in keepers:
            keeper.join()


def _keep_alive(child: Child, ending: threading.Event) -> None:
    while not ending.is_set():
        process = processes.start(child.module, *child.arguments, files=child.files)
        while process.poll() is None and not ending.wait(0.1):
            pass
        _stop(process)
        if not ending.is_set():
            log.error("%s ended with code %s. Starting another.", child.title, process.returncode)
            ending.wait(RESTART_SECONDS)


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.communicate(b".", timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
