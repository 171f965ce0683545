"""Clears up after workers that died, and ends overdue holds. The server does it too, in case no worker is left."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import Error, connection

from planner.decisions.requests import holds
from planner.imports import service as imports
from planner.imports.readings import service as readings
from planner.runs import recovery
from planner.runs.status import first_line
from planner.workers import presence, queues

log = logging.getLogger(__name__)

SWEEP_SECONDS = 3


def sweep() -> None:
    recovery.sweep()
    imports.recover()
    holds.lapse_overdue()
    readings.recover()
    queues.tidy()


def watch_workers() -> None:
    """For a process that is no worker itself."""
    lookout = presence.Lookout()

    def look_and_sweep() -> None:
        lookout.look()
        sweep()

    repeat(look_and_sweep, SWEEP_SECONDS)


def repeat(work: Callable[[], None], seconds: float) -> None:
    def for_ever() -> None:
        while True:
            try:
                work()
            except Error as error:
                log.warning("The database failed: %s", first_line(error))
                connection.close()
            except Exception:
                log.exception("Trying again shortly.")
            time.sleep(seconds)

    threading.Thread(target=for_ever, daemon=True).start()
