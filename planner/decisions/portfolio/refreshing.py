"""Keeps the portfolio's figures fresh. A worker does one site at a time, so that runs get their turn in between."""

import json
import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from inventory.models import Site
from inventory.sitefile.fields import Record
from planner.decisions.portfolio.models import Room
from planner.planning import room
from planner.planning.questions import Question
from planner.runs.watching import RunFailed, watch
from planner.sites import importing
from planner.workers import queues
from planner.workers.models import Lane

log = logging.getLogger(__name__)

TASK = "portfolio.refresh"
# After this, a message counts as lost, and the next reader sends another.
PATIENCE = timedelta(minutes=2)
OTHER_KINDS_KEPT = 8


def key_of(kind: Record) -> str:
    return json.dumps(kind, sort_keys=True)


def is_fresh(found: Room | None, site: Site) -> bool:
    return found is not None and (found.site_revision, found.day) == (site.revision, timezone.localdate())


def rooms_of(sites: Sequence[Site], kind: Record) -> dict[int, Room]:
    """What is stored, by site id. Asks a worker for whatever is missing or stale."""
    rows = Room.objects.filter(site__in=sites, kind=key_of(kind))
    found = {each.site_id: each for each in rows}
    if stale := [site for site in sites if not is_fresh(found.get(site.pk), site)]:
        now = timezone.now()
        if unasked := [site for site in stale if not (site.pk in found and found[site.pk].wanted)]:
            try:
                with transaction.atomic():
                    new = [Room(site=site, kind=key_of(kind)) for site in unasked if site.pk not in found]
                    Room.objects.bulk_create(new, ignore_conflicts=True)
                    rows.filter(site__in=unasked).update(wanted=now, sent=None)
            except IntegrityError:
                log.info("A site was deleted while its figures were asked for.")
        send_next()
    return found


def send_next() -> None:
    waiting = Room.objects.exclude(wanted=None).order_by("wanted", "pk")
    if not waiting.filter(sent__gt=timezone.now() - PATIENCE).exists():
        for pk in waiting.values_list("pk", flat=True)[:1]:
            waiting.filter(pk=pk).update(sent=timezone.now())
            if not queues.send(TASK, [pk], Lane.SHORT):
                waiting.filter(pk=pk).update(sent=None)


def refresh(pk: int) -> None:
    try:
        for row in Room.objects.filter(pk=pk).exclude(wanted=None).select_related("site").defer("figures"):
            _work_out(row)
    except Site.DoesNotExist:
        log.info("A site was deleted while its figures were worked out.")
    send_next()


def _work_out(row: Room) -> None:
    # Read before the export, so that an edit in between makes the figures look stale, not fresh.
    revision, day = row.site.revision, timezone.localdate()
    site, options = importing.export(row.site), {"kind": json.loads(row.kind), "day": day.isoformat()}
    try:
        figures = watch(Question("room", site, room.seconds_for(site), options=options), str(row), lambda solver: None)
    except RunFailed as error:
        figures = {"unknown": str(error), "halls": []}
    stamps = {"site_revision": revision, "day": day, "refreshed": timezone.now(), "wanted": None, "sent": None}
    Room.objects.filter(pk=row.pk).update(figures=figures, **stamps)
    others = Room.objects.filter(site=row.site_id, wanted=None).exclude(kind=key_of(room.USUAL_KIND))
    oldest = others.order_by(F("refreshed").desc(nulls_last=True)).values_list("pk", flat=True)[OTHER_KINDS_KEPT:]
    Room.objects.filter(pk__in=list(oldest)).only("pk").delete()
