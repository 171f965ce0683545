"""The Celery worker that `hallplan serve` keeps alive, as a process of its own."""

import logging
import sqlite3
import subprocess
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings

from planner import processes
from planner.celery import app

log = logging.getLogger(__name__)

RESTART_SECONDS = 2
GRACE_SECONDS = 5


@contextmanager
def embedded_worker() -> Iterator[None]:
    prepare_queue()
    ending = threading.Event()
    keeper = threading.Thread(target=keep_alive, args=[ending], name="worker keeper")
    keeper.start()
    try:
        yield
    finally:
        ending.set()
        keeper.join()


def prepare_queue() -> None:
    """Create the queue before two processes race to, and drop delivered messages, which would stay for ever."""
    with app.connection_for_write() as connection:
        app.amqp.queues[app.conf.task_default_queue](connection.default_channel).declare()
    with closing(sqlite3.connect(settings.QUEUE_FILE, timeout=20)) as database, database:
        database.execute("DELETE FROM kombu_message WHERE NOT visible")


def keep_alive(ending: threading.Event) -> None:
    while not ending.is_set():
        worker = processes.start("planner.worker")
        while worker.poll() is None and not ending.wait(0.1):
            pass
        stop(worker)
        if not ending.is_set():
            log.error("The worker ended with code %s. Starting another.", worker.returncode)
            ending.wait(RESTART_SECONDS)


def stop(worker: subprocess.Popen[bytes]) -> None:
    try:
        # This closes its standard input, which is how it learns that it should end.
        worker.communicate(timeout=GRACE_SECONDS)
    except subprocess.TimeoutExpired:
        worker.kill()
        worker.wait()
