"""Large uploads are read and saved by a worker."""

from planner.celery import app
from planner.imports import service


@app.task(name=service.TASK)
def process_upload(upload_id: int) -> None:
    service.process(upload_id)
