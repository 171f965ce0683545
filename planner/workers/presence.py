"""This process as a worker: its name, its heartbeat, and which jobs have lost theirs."""

import logging
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import TypeVar

import psutil
from django.db.models import F, Model, Q, QuerySet
from django.db.models.functions import Now

from planner.workers.models import SILENCE, Worker

log = logging.getLogger(__name__)
Job = TypeVar("Job", bound=Model)

HOST = socket.gethostname()
NAME = f"{HOST}:{os.getpid()}:{secrets.token_hex(3)}"
BEAT_SECONDS = 2

_in_hand: list[tuple[type[Model], int]] = []


@contextmanager
def holding(model: type[Model], pk: int) -> Iterator[None]:
    """Enter before claiming a job. If its row still names this worker after the exit, the job is abandoned."""
    _in_hand.append((model, pk))
    try:
        yield
    finally:
        _in_hand.remove((model, pk))


def abandoned(claimed: QuerySet[Job]) -> QuerySet[Job]:
    """The jobs whose worker is gone, and those that this one dropped when it could not reach the database."""
    own = list(claimed.filter(worker=NAME).values_list("pk", flat=True))
    dropped = [pk for pk in own if (claimed.model, pk) not in _in_hand]
    gone = ~Q(worker__in=Worker.objects.values("name")) & ~Q(worker=NAME)
    return claimed.filter(gone | Q(worker=NAME, pk__in=dropped))


class Lookout:
    """Retires the workers that have fallen silent."""

    def __init__(self) -> None:
        self.last = self.steady_since = time.monotonic()

    def look(self) -> None:
        silent = Worker.objects.filter(seen__lte=Now() - SILENCE)
        # A write that changes nothing. It fails or waits whenever the workers' own reports do, which a read may not.
        any_silent = silent.update(seen=F("seen"))
        now, patience = time.monotonic(), SILENCE.total_seconds() / 2
        if now - self.last > patience:
            self.steady_since = now
        self.last = now
        # When the database was down or locked, all were silent. Each gets time to report before any is judged.
        if any_silent and now - self.steady_since > patience:
            _retire(silent)


class Heartbeat(Lookout):
    def __init__(self, lane: str, slots: int) -> None:
        super().__init__()
        self.about = {"host": HOST, "pid": os.getpid(), "version": metadata.version("hallplan")}
        self.about |= {"lane": lane, "slots": slots}

    def beat(self) -> None:
        if not Worker.objects.filter(name=NAME).update(seen=Now()):
            Worker.objects.create(name=NAME, started=Now(), seen=Now(), **self.about)
        self.look()


def retire_dead_neighbours() -> None:
    """Retires this machine's workers whose process has ended, without waiting for a missed heartbeat."""
    dead = [worker.name for worker in Worker.objects.filter(host=HOST).exclude(name=NAME) if not _runs(worker.pid)]
    _retire(Worker.objects.filter(name__in=dead))


def leave() -> None:
    Worker.objects.filter(name=NAME).delete()


def _retire(workers: QuerySet[Worker]) -> None:
    if names := list(workers.values_list("name", flat=True)):
        workers.filter(name__in=names).delete()
        log.warning("These workers are gone: %s.", ", ".join(names))


def _runs(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
