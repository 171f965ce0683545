"""An upload of readings: stored, previewed as often as its answers change, then imported once."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from inventory.files.archives import check_size, unzipped_size
from inventory.files.asking import counted
from inventory.files.model import SourceFile
from inventory.models import Site
from inventory.readings.demand import date_of
from inventory.sitefile.problems import InvalidSite
from inventory.store.sites import StaleSite
from planner.accounts.access import Role, require
from planner.imports import progress
from planner.imports.attempts import Attempts
from planner.imports.pipeline import title_of
from planner.imports.service import KEPT_FOR, LARGE_BYTES
from planner.planning.metered import doubts
from planner.sites import importing
from planner.sites.readings import store
from planner.sites.readings.models import ReadingsFile, ReadingsUpload

State = ReadingsUpload.State

TASK = "planner.imports.tasks.process_readings"
STALE = "The site changed while the readings were being read, so nothing was imported. Import them again."


def upload_of(user: Any, site: Site) -> ReadingsUpload | None:
    return ReadingsUpload.objects.filter(site=site, user=user).first()


def start(user: User, site: Site, files: Sequence[SourceFile], **choices: Any) -> ReadingsUpload:
    """It takes the place of the user's last upload to the site. Raises InvalidSite if the files are too large."""
    require(user, Role.PLANNER, site.pk)
    check_size(None, sum(len(file.data) for file in files))
    # Nothing says how much a gzip file holds.
    is_large = sum(map(unzipped_size, files)) > LARGE_BYTES or any(file.data[:2] == b"\x1f\x8b" for file in files)
    with transaction.atomic():
        ReadingsUpload.objects.filter(requested__lt=timezone.now() - KEPT_FOR).delete()
        ReadingsUpload.objects.filter(site=site, user=user).delete()
        upload = ReadingsUpload.objects.create(
            site=site, user=user, title=title_of(files), is_large=is_large, **choices
        )
        for file in files:
            ReadingsFile.objects.create(upload=upload, name=file.name, data=file.data)
    _attempts.dispatch(upload)
    with suppress(ReadingsUpload.DoesNotExist):  # A later upload has taken its place.
        upload.refresh_from_db()
    return upload


def _work(upload: ReadingsUpload, tell: progress.Reporter) -> None:
    try:
        _read_and_keep(upload, tell)
    except StaleSite:
        upload.this_attempt().update(state=State.FAILED, message=STALE)


def _read_and_keep(upload: ReadingsUpload, tell: progress.Reporter) -> None:
    # Imported late, as pandas takes long to load.
    from inventory.readings.reading import read_readings

    site, revision = upload.site, upload.site.revision
    files = ((file.name, io.BytesIO(file.data)) for file in upload.files.order_by("pk"))
    # A form keeps answers to questions that have gone away. A program's first and only attempt has no such excuse.
    found = read_readings(files, importing.export(site), upload.answers, strict=not upload.attempt, on_progress=tell)
    try:
        if found.demands and not upload.replace:
            store.check_clocks(site, found)
    except InvalidSite as error:
        found.problems, found.demands = error.problems, {}
    racks = [
        {"name": name, "peak_kw": demand.peak_kw, "days_read": demand.days_read, "meters": found.meters[name]}
        | {"first": str(date_of(demand.days[0])), "last": str(date_of(demand.days[-1]))}
        for name, demand in found.demands.items()
    ]
    report = {"readings": found.rows_read, "racks": racks, "notes": found.notes, "warnings": found.warnings}
    report |= {"problems": [each.as_dict() for each in found.problems], "questions": list(map(asdict, found.questions))}
    if not (upload.applying and racks):
        if upload.replace or not store.rows_of(site).exists():
            found.warnings += doubts(
                {name: each.days_read for name, each in found.demands.items()}, sorted(found.coarse)
            )
        upload.this_attempt().update(state=State.PREVIEWED, report=report)
        return
    tell("Saving the readings")
    rows = store.packed(site, found, replace=upload.replace)
    with transaction.atomic():
        if upload.this_attempt().filter(state=State.WORKING).update(message=""):
            require(upload.user, Role.PLANNER, site.pk)
            lead = f"Imported the readings of {counted(len(rows), 'rack')} from {upload.title}"
            found.warnings += store.save(site, rows, lead, replace=upload.replace, revision=revision)
            upload.this_attempt().update(state=State.IMPORTED, report=report)
            upload.files.only("pk").delete()


_attempts = Attempts(ReadingsUpload, TASK, _work)
request_work, process, recover = _attempts.request_work, _attempts.process, _attempts.recover
