"""Work on an upload of any kind: asked for once, claimed once, and given up if whoever did it has gone."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from planner.history.actor import acting_as
from planner.imports import progress
from planner.imports.models import Upload
from planner.rest import disk
from planner.sites.readings.models import ReadingsUpload
from planner.sites.uploads import BaseUpload
from planner.workers import presence, queues
from planner.workers.models import Lane

logger = logging.getLogger(__name__)
State = BaseUpload.State
U = TypeVar("U", bound=Upload | ReadingsUpload)

# After this long, the task's message is lost, or the web server that was reading a small upload has stopped.
OVERDUE = timedelta(seconds=10)
SMALL_ONES_END_BY = timedelta(minutes=2)
CRASHED = "The import stopped on an internal error, which is in the server's log. Nothing was changed."
INTERRUPTED = "The import was interrupted when the worker or the server stopped. Nothing was changed."


@dataclass(frozen=True)
class Attempts(Generic[U]):
    """`task` is the name of the Celery task that calls `process`."""

    model: type[U]
    task: str
    work: Callable[[U, progress.Reporter], None]

    def request_work(self, upload: U, *, applying: bool, **changes: Any) -> None:
        """Of two clicks on one preview, only the first counts."""
        waiting = upload.this_attempt().filter(state__in=(State.PREVIEWED, State.FAILED))
        changes |= {"state": State.QUEUED, "applying": applying, "message": "", "requested": timezone.now()}
        if waiting.update(attempt=F("attempt") + 1, **changes):
            self.dispatch(upload)

    def dispatch(self, upload: U) -> None:
        if upload.is_large:
            transaction.on_commit(lambda: queues.send(self.task, [upload.pk], Lane.SHORT))
        else:
            self.process(upload.pk)

    def process(self, upload_id: int) -> None:
        """Do what was asked of an upload. A second delivery finds nothing to claim."""
        with presence.holding(self.model, upload_id):
            with transaction.atomic():
                waiting = self.model._default_manager.filter(pk=upload_id, state=State.QUEUED)
                if not waiting.update(state=State.WORKING, worker=presence.NAME):
                    return
                upload: Any = self.model._default_manager.get(pk=upload_id)
            try:
                with acting_as(upload.user):
                    self.work(upload, progress.Reporter(upload.progress_key))
            except PermissionDenied as refusal:
                upload.this_attempt().update(state=State.FAILED, message=f"Nothing was changed. {refusal}")
            except Exception as error:
                logger.exception("%s %s failed", self.model.__name__, upload_id)
                message = f"{disk.FULL} Nothing was changed." if disk.is_full(error) else CRASHED
                upload.this_attempt().update(state=State.FAILED, message=message)
            finally:
                progress.clear(upload.progress_key)

    def recover(self) -> None:
        """Any worker may call this. Interrupted work is not retried, as it may be what stopped the worker."""
        now, busy = timezone.now(), self.model._default_manager.filter(state__in=(State.QUEUED, State.WORKING))
        small = busy.filter(is_large=False, requested__lt=now - SMALL_ONES_END_BY)
        for lost in (presence.abandoned(busy.filter(is_large=True, state=State.WORKING)), small):
            if lost.exists():
                with transaction.atomic():
                    # One that is locked is being saved.
                    ids = list(lost.select_for_update(skip_locked=True).values_list("pk", flat=True))
                    busy.filter(pk__in=ids).update(state=State.FAILED, message=INTERRUPTED)
        overdue = list(busy.filter(is_large=True, state=State.QUEUED, requested__lt=now - OVERDUE).values_list("pk"))
        with suppress(queues.BrokerDown):
            if overdue and len(overdue) > queues.lengths()[Lane.SHORT]:
                queues.send(self.task, [pk for (pk,) in overdue], Lane.SHORT)
