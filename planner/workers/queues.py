"""The broker. A message carries only the id of a row, so one that is lost or delivered twice does no harm."""

import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

from django.conf import settings
from kombu import Connection

from planner.celery import app
from planner.settings.data_folder import locked
from planner.workers.models import Lane

log = logging.getLogger(__name__)


class BrokerDown(Exception):
    """Its message is the transport's."""


def is_embedded() -> bool:
    return settings.CELERY_BROKER_URL.startswith("sqla+")


@contextmanager
def connected() -> Iterator[Connection]:
    """One try and no more, as a page may be waiting."""
    try:
        with app.connection_for_write() as connection, ExitStack() as stack:
            connection.ensure_connection(max_retries=0)
            if is_embedded():
                # Kombu leaves this to the garbage collector. After 15 uses, the next would wait for a free connection.
                stack.callback(connection.default_channel.session.close)
            yield connection
    except Exception as error:  # Each transport has errors of its own.
        raise BrokerDown(str(error) or type(error).__name__) from error


def send(task: str, ids: Sequence[int], lane: str) -> bool:
    """False if the broker is down. The rows are still there, and a worker's sweep sends them again."""
    try:
        with connected() as connection:
            for pk in ids:
                app.send_task(task, [pk], queue=str(lane), connection=connection, retry=False, ignore_result=True)
    except BrokerDown as error:
        log.warning("Could not queue %s for %s: %s", task, ", ".join(map(str, ids)), error)
        return False
    return True


def lengths() -> dict[str, int]:
    """The messages that wait in each lane. Raises BrokerDown."""
    with connected() as connection:
        return {lane: connection.default_channel.queue_declare(lane).message_count for lane in Lane.values}


def prepare() -> None:
    """Creates the embedded queue before several processes race to."""
    if is_embedded():
        with locked(settings.DATA_FOLDER / "queue.lock", wait=60):
            lengths()


def tidy() -> None:
    """The embedded queue would keep delivered messages for ever."""
    if is_embedded():
        with closing(sqlite3.connect(settings.DATA_FOLDER / "queue.sqlite3", timeout=20)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")
