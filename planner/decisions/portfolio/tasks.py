from planner.celery import app
from planner.decisions.portfolio import refreshing


@app.task(name=refreshing.TASK)
def refresh_room(room_id: int) -> None:
    refreshing.refresh(room_id)
