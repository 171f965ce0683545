"""How the database, the broker, the workers and the queue are doing."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.db import Error, connection
from django.db.models import Count
from django.utils import timezone

from planner.runs.models import ACTIVE, Run, State
from planner.workers import queues
from planner.workers.models import Worker

# A run is picked up sooner than this when all is well, so only then is the broker asked.
PICKUP = timedelta(seconds=3)

NO_WORKER = "No worker is running, so this cannot start. It is kept, and starts when a worker does."
NO_BROKER = "The broker cannot be reached, so this cannot start. It is kept, and starts when the broker is back."
BUSY = "Waiting for a free worker."


@dataclass
class Status:
    """The figures are None, and there are no workers, if the database is down."""

    database_error: str = ""
    broker_error: str = ""
    workers: list[Worker] = field(default_factory=list)
    queued: int | None = None
    running: int | None = None

    @property
    def checks(self) -> dict[str, bool]:
        return {"database": not self.database_error, "broker": not self.broker_error, "workers": bool(self.workers)}


def look() -> Status:
    status = Status(broker_error=broker_error())
    try:
        status.workers = list(Worker.objects.alive())
        counts = dict(Run.objects.filter(state__in=ACTIVE).order_by().values_list("state").annotate(Count("pk")))
        status.queued, status.running = counts.get(State.QUEUED, 0), counts.get(State.RUNNING, 0)
    except Error as error:
        status.database_error = first_line(error)
    return status


def broker_error() -> str:
    try:
        queues.lengths()
    except queues.BrokerDown as error:
        return first_line(error)
    return ""


def why_waiting(since: datetime) -> str:
    """For a run or an import that has been queued since then."""
    if not Worker.objects.alive().exists():
        return NO_WORKER
    return NO_BROKER if timezone.now() - since > PICKUP and broker_error() else BUSY


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") + "."


def database_place() -> str:
    """With no user or password."""
    about = connection.settings_dict
    if connection.vendor == "sqlite":
        return f"SQLite at {about['NAME']}"
    return f"PostgreSQL at {about['HOST'] or 'the local socket'}:{about['PORT'] or 5432}/{about['NAME']}"


def broker_place() -> str:
    if queues.is_embedded():
        return f"the embedded queue in {settings.DATA_FOLDER}"
    url = urlsplit(settings.CELERY_BROKER_URL)
    return f"Redis at {url.hostname or 'localhost'}:{url.port or 6379}{url.path}"
