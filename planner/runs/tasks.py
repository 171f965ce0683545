"""Runs in Celery."""

import logging
import threading
import time
from datetime import timedelta
from typing import Any

from celery.signals import worker_ready
from django.db import connection

from planner.celery import app
from planner.runs import execution, recovery

log = logging.getLogger(__name__)

SWEEP_SECONDS = 15


@app.task(name="runs.execute")
def execute_run(run_id: int) -> None:
    execution.execute(run_id)


def enqueue(run_id: int) -> None:
    execute_run.delay(run_id)


@worker_ready.connect
def start_recovery(**_: Any) -> None:
    threading.Thread(target=recover_for_ever, name="recovery", daemon=True).start()


def recover_for_ever() -> None:
    # An install has one worker, so whatever is running when it starts has lost its own.
    silence = timedelta(0)
    while True:
        try:
            for run_id in recovery.recover(silence=silence):
                enqueue(run_id)
            silence = recovery.SILENCE
        except Exception:
            log.exception("Could not look for lost runs. Trying again shortly.")
        connection.close()
        time.sleep(SWEEP_SECONDS)
