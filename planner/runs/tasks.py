"""Runs in Celery."""

from planner.celery import app
from planner.runs import execution, steps


@app.task(name=execution.TASK)
def execute_run(run_id: int) -> None:
    execution.execute(run_id)


@app.task(name=steps.TASK)
def execute_step(step_id: int) -> None:
    steps.execute(step_id)
