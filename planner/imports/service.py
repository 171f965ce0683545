"""An upload's life: stored, previewed as often as its answers change, then applied once."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from inventory.files.archives import check_size, unzipped_size
from inventory.files.model import Options, Reading, SourceFile
from inventory.models import Site
from inventory.sitefile.problems import printable
from inventory.store.sites import StaleSite
from planner.history.actor import acting_as
from planner.imports import progress
from planner.imports.models import SavedMapping, Upload, UploadedFile
from planner.imports.pipeline import Import, Report, title_of
from planner.imports.sketch import sketch
from planner.rest import disk
from planner.workers import presence, queues
from planner.workers.models import Lane

logger = logging.getLogger(__name__)
State = Upload.State

# Smaller uploads are read at once, so that they never wait behind a solve.
LARGE_BYTES = 500_000
KEPT_FOR = timedelta(days=7)
# After this long, the task's message is lost, or the web server that was reading a small upload has stopped.
OVERDUE = timedelta(seconds=10)
SMALL_ONES_END_BY = timedelta(minutes=2)
NOT_REMEMBERED = ("all:", "remembered", "skip_rows", "split_at")
TASK = "planner.imports.tasks.process_upload"
CRASHED = "The import stopped on an internal error, which is in the server's log. Nothing was changed."
INTERRUPTED = "The import was interrupted when the worker or the server stopped. Nothing was changed."
STALE = "The site changed after the preview, so nothing was imported. This preview is up to date."


def start_upload(user: User, files: Sequence[SourceFile], site: Site | None = None) -> Upload:
    """Store the files and begin their preview. Raises InvalidSite if they are too large."""
    check_size(None, sum(len(file.data) for file in files))
    is_large = sum(map(unzipped_size, files)) > LARGE_BYTES
    with transaction.atomic():
        Upload.objects.filter(requested__lt=timezone.now() - KEPT_FOR).delete()
        upload = Upload.objects.create(user=user, site=site, title=title_of(files), is_large=is_large)
        UploadedFile.objects.bulk_create(UploadedFile(upload=upload, name=file.name, data=file.data) for file in files)
    _dispatch(upload)
    return upload


def request_work(upload: Upload, *, applying: bool, **changes: Any) -> None:
    """Of two clicks on one preview, only the first counts."""
    waiting = _this_attempt(upload).filter(state__in=(State.PREVIEWED, State.FAILED))
    changes |= {"state": State.QUEUED, "applying": applying, "message": "", "requested": timezone.now()}
    if waiting.update(attempt=F("attempt") + 1, **changes):
        _dispatch(upload)


def _dispatch(upload: Upload) -> None:
    if upload.is_large:
        transaction.on_commit(lambda: queues.send(TASK, [upload.pk], Lane.SHORT))
    else:
        process(upload.pk)


def recover() -> None:
    recover_uploads(Upload, TASK)


def recover_uploads(model: Any, task: str) -> None:
    """Any worker may call this. Interrupted work is not retried, as it may be what stopped the worker."""
    now, busy = timezone.now(), model.objects.filter(state__in=(State.QUEUED, State.WORKING))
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
            queues.send(task, [pk for (pk,) in overdue], Lane.SHORT)


def process(upload_id: int) -> None:
    """Do what was asked of an upload. A second delivery finds nothing to claim."""
    with presence.holding(Upload, upload_id):
        _process(upload_id)


def _process(upload_id: int) -> None:
    with transaction.atomic():
        waiting = Upload.objects.filter(pk=upload_id, state=State.QUEUED)
        if not waiting.update(state=State.WORKING, worker=presence.NAME):
            return
        upload = Upload.objects.get(pk=upload_id)
    try:
        with acting_as(upload.user):
            _work(upload, progress.Reporter(upload_id))
    except PermissionDenied as refusal:
        _this_attempt(upload).update(state=State.FAILED, message=f"Nothing was changed. {refusal}")
    except Exception as error:
        logger.exception("Upload %s failed", upload_id)
        message = f"{disk.FULL} Nothing was changed." if disk.is_full(error) else CRASHED
        _this_attempt(upload).update(state=State.FAILED, message=message)
    finally:
        progress.clear(upload_id)


def _this_attempt(upload: Upload) -> QuerySet[Upload]:
    return Upload.objects.filter(pk=upload.pk, attempt=upload.attempt)


def _work(upload: Upload, report_progress: progress.Reporter) -> None:
    report_progress("Reading the files")
    # A saved mapping is looked up once, so that what is applied is what was previewed.
    offers = dict(upload.report.get("offers", {}))

    def remembered(signature: str) -> dict[str, str]:
        return offers.setdefault(signature, SavedMapping.choices_for(upload.user, signature))

    job = Import(
        files=[SourceFile(file.name, bytes(file.data)) for file in upload.files.order_by("pk")],
        options=Options(upload.answers, remembered=remembered, on_progress=report_progress, strict=False),
        site=upload.site,
        delete_missing=upload.delete_missing,
    )
    reading = job.read()
    report_progress("Checking the site")
    if upload.applying and _apply(upload, job, reading):
        return
    stored, message = _stored(job.preview(reading)), STALE if upload.applying else ""
    _this_attempt(upload).update(state=State.PREVIEWED, report=stored | {"offers": offers}, message=message)


def _apply(upload: Upload, job: Import, reading: Reading) -> bool:
    """The site and the upload's state change in one transaction, so a killed import is simply not done."""
    with transaction.atomic():
        if not _this_attempt(upload).filter(state=State.WORKING).update(message=""):
            return True  # It was discarded or given up meanwhile.
        try:
            report = job.apply(reading, upload.report["outcome"]["revision"] if upload.site else None)
        except StaleSite:
            return False
        if report.outcome is None:
            return False
        _this_attempt(upload).update(state=State.IMPORTED, site=report.outcome.site, report=_stored(report))
        upload.files.all().delete()
        _remember_mappings(upload.user, reading)
    return True


def _remember_mappings(user: User, reading: Reading) -> None:
    for sheet in reading.sheets:
        # A value given for all rows, such as their hall, is true of this file alone. So is what was left out.
        choices = {key: value for key, value in sheet.choices.items() if not key.startswith(NOT_REMEMBERED)}
        if choices and sheet.table:
            SavedMapping.objects.update_or_create(user=user, signature=sheet.signature, defaults={"choices": choices})


def _stored(report: Report) -> dict[str, Any]:
    return report.about_files() | {
        "kind": report.reading.kind,
        "files": [printable(name) for name in report.reading.files],
        "floor": sketch(report.outcome.document) if report.outcome and report.reconciliation else None,
        "sheets": [asdict(sheet) for sheet in report.reading.sheets],
        "problems": [problem.as_dict() for problem in report.problems],
        "outcome": report.outcome and report.outcome.as_dict(),
    }
