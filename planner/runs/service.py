"""Start, stop, cancel and delete runs. Pages and the API both come here."""

import logging
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from inventory.sitefile.fields import Document
from planner.accounts.access import Role, Visitor, require
from planner.history import log
from planner.planning.questions import require_builds, with_cluster_racks
from planner.runs import parts
from planner.runs.execution import enqueue
from planner.runs.locks import keeping_site
from planner.runs.models import ACTIVE, NO_FIGURES, Kind, Run, State
from planner.sites import importing
from planner.sites.changes import locked
from planner.sites.scenarios.models import Scenario
from planner.workers.models import Lane

logger = logging.getLogger(__name__)

SHORT_SECONDS = 60
# More short runs than this from one person at a time are a batch.
SHORT_RUNS_EACH = 2


class WrongState(Exception):
    """The run is not at a point where this can be done. The message says why."""


def start_plan(user: Visitor, scenario: Scenario, *, time_limit: float, start: Document | None = None) -> Run:
    """Queue a plan of the scenario as it is now. Raises InvalidSite if the site cannot be planned as it is."""
    require(user, Role.PLANNER, scenario.site_id)
    # Read before the snapshot, so that an edit in between makes the run look out of date, not current.
    revision = scenario.site.revision
    document = importing.snapshot(scenario)
    require_builds(document)
    return queue_plan(
        user,
        with_cluster_racks(document),
        start,
        site_id=scenario.site_id,
        scenario=scenario,
        scenario_name=scenario.name,
        site_revision=revision,
        time_limit=time_limit,
    )


def queue_plan(user: Visitor, document: Document, start: Document | None, *, site_id: int, **fields: object) -> Run:
    """`start` is a plan for the search to start from, in place of the scenario's latest."""
    pieces = parts.packed({"input": document} | ({"start": start} if start else {}), site_id=site_id)
    with transaction.atomic():
        run = queue(user, site_id=site_id, **fields)
        parts.attach(pieces, run)
    return run


def start_study(
    user: Visitor,
    base: Run,
    kind: str,
    *,
    time_limit: float,
    target_gpus: int | None = None,
    options: dict[str, Any] | None = None,
) -> Run:
    """Queue a study of a finished plan run, on that run's input."""
    require(user, Role.PLANNER, base.site_id)
    if base.kind != Kind.PLAN or base.state != State.DONE:
        raise WrongState(f"A study starts from a finished plan, and run {base.pk} is not one.")
    return queue(
        user,
        site_id=base.site_id,
        scenario_id=base.scenario_id,
        scenario_name=base.scenario_name,
        site_revision=base.site_revision,
        kind=kind,
        base=base,
        time_limit=time_limit,
        target_gpus=target_gpus,
        options=options,
    )


def queue(user: Visitor, **fields: Any) -> Run:
    author = user if isinstance(user, User) else None
    lane = lane_for(author, fields["time_limit"])
    with keeping_site(fields["site_id"]):
        run = Run.objects.create(created_by=author, lane=lane, heartbeat=timezone.now(), **fields)
        _record("Started", run)
    logger.info("Run %s is queued in the %s lane.", run.pk, lane)
    transaction.on_commit(lambda: enqueue([run]))
    return run


def _record(verb: str, run: Run) -> None:
    about = f"'{run.scenario_name}'" + (f", from run {run.base_id}" if run.base_id else "")
    summary = f"{verb} run {run.pk} ({run.get_kind_display()}) of {about}"
    log.record("plan", summary, site=run.site, link=run.get_absolute_url())


def lane_for(author: User | None, time_limit: float) -> Lane:
    """Every worker keeps a place for the short lane, so neither a long run nor a batch can starve it."""
    ahead = Run.objects.filter(created_by=author, lane=Lane.SHORT, state__in=ACTIVE)
    return Lane.SHORT if time_limit <= SHORT_SECONDS and ahead.count() < SHORT_RUNS_EACH else Lane.LONG


def cancel(user: Visitor, run: Run) -> None:
    """End the run and keep nothing. Its worker sees that the row is no longer its own, and kills the solver."""
    change_active(user, run, "Cancelled", state=State.CANCELLED, finished=timezone.now(), **NO_FIGURES)


def stop(user: Visitor, run: Run) -> None:
    """End the run early with the best answer so far."""
    change_active(user, run, "Stopped", stop_requested=True)


def change_active(user: Visitor, run: Run, verb: str, **changes: object) -> None:
    require(user, Role.PLANNER, run.site_id)
    with keeping_site(run.site_id):
        active = Run.objects.filter(pk=run.pk, state__in=ACTIVE)
        # A second press of Stop changes nothing.
        if changed := active.exclude(**changes).update(**changes):
            _record(verb, run)
    run.refresh_from_db()
    if not (changed or run.is_active):
        raise WrongState(f"Run {run.pk} has already ended: it is {run.state}.")


def delete(user: Visitor, run: Run) -> None:
    """Delete the run with its studies. Whatever of them is running ends, as if cancelled."""
    require(user, Role.PLANNER, run.site_id)
    with locked(run.site):
        if run.approvals.exclude(stage="withdrawn").exists():
            raise WrongState(f"Run {run.pk} is an approved plan, so it is kept as the record of those racks.")
        before = {"scenario": run.scenario_name, "kind": run.kind, "state": run.state, "gpus": run.gpus}
        log.record("plan", f"Deleted run {run.pk}", site=run.site, before=before)
        # Locked, so that no worker adds an answer to what is being deleted.
        list(Run.objects.select_for_update().filter(Q(pk=run.pk) | Q(base=run)).only("pk"))
        run.delete()
