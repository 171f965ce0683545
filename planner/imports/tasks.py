"""Large uploads are read and saved by a worker."""

from planner.celery import app
from planner.imports import service
from planner.imports.readings import service as readings


@app.task(name=service.TASK)
def process_upload(upload_id: int) -> None:
    service.process(upload_id)


@app.task(name=readings.TASK)
def process_readings(upload_id: int) -> None:
    readings.process(upload_id)
