"""Large uploads are read and saved by the worker."""

from typing import Any

from celery.signals import worker_ready

from planner.celery import app
from planner.imports import service


@app.task(name=service.TASK)
def process_upload(upload_id: int) -> None:
    service.process(upload_id)


@worker_ready.connect
def recover_uploads(**_: Any) -> None:
    service.recover()
