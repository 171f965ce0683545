"""An upload of readings: stored, previewed as often as its answers change, then imported once."""

import io
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from inventory.files.archives import check_size, unzipped_size
from inventory.files.asking import counted
from inventory.files.model import SourceFile
from inventory.models import Site
from inventory.readings.demand import date_of
from inventory.sitefile.problems import InvalidSite
from inventory.store.sites import StaleSite
from planner.accounts.access import Role, require
from planner.history.actor import acting_as
from planner.imports import progress
from planner.imports.pipeline import title_of
from planner.imports.service import CRASHED, KEPT_FOR, LARGE_BYTES, recover_uploads
from planner.planning.metered import doubts
from planner.rest import disk
from planner.sites import importing
from planner.sites.readings import store
from planner.sites.readings.models import ReadingsFile, ReadingsUpload
from planner.workers import presence, queues
from planner.workers.models import Lane

logger = logging.getLogger(__name__)
State = ReadingsUpload.State

TASK = "planner.imports.tasks.process_readings"
STALE = "The site changed while the readings were being read, so nothing was imported. Import them again."


def upload_of(user: Any, site: Site) -> ReadingsUpload | None:
    return ReadingsUpload.objects.filter(site=site, user=user).first()


def progress_key(upload: ReadingsUpload) -> str:
    return f"readings-{upload.pk}"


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
    return _dispatched(upload)


def request_work(upload: ReadingsUpload, **changes: Any) -> None:
    """Of two clicks on one preview, only the first counts."""
    waiting = _this_attempt(upload).filter(state__in=(State.PREVIEWED, State.FAILED))
    if waiting.update(attempt=F("attempt") + 1, state=State.QUEUED, message="", requested=timezone.now(), **changes):
        _dispatched(upload)


def _dispatched(upload: ReadingsUpload) -> ReadingsUpload:
    if upload.is_large:
        transaction.on_commit(lambda: queues.send(TASK, [upload.pk], Lane.SHORT))
    else:
        process(upload.pk)
    with suppress(ReadingsUpload.DoesNotExist):  # A later upload has taken its place.
        upload.refresh_from_db()
    return upload


def recover() -> None:
    recover_uploads(ReadingsUpload, TASK)


def process(upload_id: int) -> None:
    """A second delivery finds nothing to claim."""
    with presence.holding(ReadingsUpload, upload_id):
        with transaction.atomic():
            waiting = ReadingsUpload.objects.filter(pk=upload_id, state=State.QUEUED)
            if not waiting.update(state=State.WORKING, worker=presence.NAME):
                return
            upload = ReadingsUpload.objects.select_related("site", "user").get(pk=upload_id)
        try:
            with acting_as(upload.user):
                _work(upload)
        except (PermissionDenied, StaleSite) as error:
            message = STALE if isinstance(error, StaleSite) else f"Nothing was changed. {error}"
            _this_attempt(upload).update(state=State.FAILED, message=message)
        except Exception as error:
            logger.exception("Upload %s of readings failed", upload_id)
            message = f"{disk.FULL} Nothing was changed." if disk.is_full(error) else CRASHED
            _this_attempt(upload).update(state=State.FAILED, message=message)
        finally:
            progress.clear(progress_key(upload))


def _this_attempt(upload: ReadingsUpload) -> QuerySet[ReadingsUpload]:
    return ReadingsUpload.objects.filter(pk=upload.pk, attempt=upload.attempt)


def _work(upload: ReadingsUpload) -> None:
    # Imported late, as pandas takes long to load.
    from inventory.readings.reading import read_readings

    site, revision, tell = upload.site, upload.site.revision, progress.Reporter(progress_key(upload))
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
        _this_attempt(upload).update(state=State.PREVIEWED, report=report)
        return
    tell("Saving the readings")
    rows = store.packed(site, found, replace=upload.replace)
    with transaction.atomic():
        if _this_attempt(upload).filter(state=State.WORKING).update(message=""):
            require(upload.user, Role.PLANNER, site.pk)
            lead = f"Imported the readings of {counted(len(rows), 'rack')} from {upload.title}"
            found.warnings += store.save(site, rows, lead, replace=upload.replace, revision=revision)
            _this_attempt(upload).update(state=State.IMPORTED, report=report)
            upload.files.only("pk").delete()
