"""An upload's life: stored, previewed as often as its answers change, then applied once."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from inventory.files.archives import check_size, unzipped_size
from inventory.files.model import Options, Reading, SourceFile
from inventory.models import Site
from inventory.sitefile.problems import printable
from inventory.store.sites import StaleSite
from planner.imports import progress
from planner.imports.attempts import Attempts
from planner.imports.models import SavedMapping, Upload, UploadedFile
from planner.imports.pipeline import Import, Report, title_of
from planner.imports.sketch import sketch

State = Upload.State

# Smaller uploads are read at once, so that they never wait behind a solve.
LARGE_BYTES = 500_000
KEPT_FOR = timedelta(days=7)
NOT_REMEMBERED = ("all:", "remembered", "skip_rows", "split_at")
TASK = "planner.imports.tasks.process_upload"
STALE = "The site changed after the preview, so nothing was imported. This preview is up to date."


def start_upload(user: User, files: Sequence[SourceFile], site: Site | None = None) -> Upload:
    """Store the files and begin their preview. Raises InvalidSite if they are too large."""
    check_size(None, sum(len(file.data) for file in files))
    is_large = sum(map(unzipped_size, files)) > LARGE_BYTES
    with transaction.atomic():
        Upload.objects.filter(requested__lt=timezone.now() - KEPT_FOR).delete()
        upload = Upload.objects.create(user=user, site=site, title=title_of(files), is_large=is_large)
        UploadedFile.objects.bulk_create(UploadedFile(upload=upload, name=file.name, data=file.data) for file in files)
    _attempts.dispatch(upload)
    return upload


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
    upload.this_attempt().update(state=State.PREVIEWED, report=stored | {"offers": offers}, message=message)


def _apply(upload: Upload, job: Import, reading: Reading) -> bool:
    """The site and the upload's state change in one transaction, so a killed import is simply not done."""
    with transaction.atomic():
        if not upload.this_attempt().filter(state=State.WORKING).update(message=""):
            return True  # It was discarded or given up meanwhile.
        try:
            report = job.apply(reading, upload.report["outcome"]["revision"] if upload.site else None)
        except StaleSite:
            return False
        if report.outcome is None:
            return False
        upload.this_attempt().update(state=State.IMPORTED, site=report.outcome.site, report=_stored(report))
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


_attempts = Attempts(Upload, TASK, _work)
request_work, process, recover = _attempts.request_work, _attempts.process, _attempts.recover
