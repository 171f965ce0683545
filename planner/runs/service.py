"""Start, stop, cancel and delete runs. Pages and the API both come here."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from planner import importing
from planner.access import Role, Visitor, require
from planner.runs import parts
from planner.runs.models import ACTIVE, NO_FIGURES, Kind, Run, State
from planner.runs.tasks import enqueue
from planner.scenarios.models import Scenario
from planner.solving import require_builds, with_cluster_racks


class WrongState(Exception):
    """The run is not at a point where this can be done. The message says why."""


def start_plan(user: Visitor, scenario: Scenario, *, time_limit: float) -> Run:
    """Queue a plan of the scenario as it is now. Raises InvalidSite if the site cannot be planned as it is."""
    require(user, Role.PLANNER, scenario.site_id)
    # Read before the snapshot, so that an edit in between makes the run look out of date, not current.
    revision = scenario.site.revision
    document = importing.snapshot(scenario)
    require_builds(document)
    document = with_cluster_racks(document)
    [snapshot] = parts.packed({"input": document}, site_id=scenario.site_id)
    with transaction.atomic():
        snapshot.run = queue(
            user,
            site_id=scenario.site_id,
            scenario=scenario,
            scenario_name=scenario.name,
            site_revision=revision,
            time_limit=time_limit,
        )
        snapshot.save()
    return snapshot.run


def start_study(
    user: Visitor,
    base: Run,
    kind: str,
    *,
    time_limit: float,
    target_gpus: int | None = None,
    options: dict[str, int] | None = None,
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


def queue(user: Visitor, **fields: object) -> Run:
    run = Run.objects.create(created_by=user if isinstance(user, User) else None, heartbeat=timezone.now(), **fields)
    # If the queue is out of reach, the run is accepted all the same, and recovery sends it again.
    transaction.on_commit(lambda: enqueue(run.pk), robust=True)
    return run


def cancel(user: Visitor, run: Run) -> None:
    """End the run and keep nothing. Its worker sees that the row is no longer its own, and kills the solver."""
    change_active(user, run, state=State.CANCELLED, finished=timezone.now(), **NO_FIGURES)


def stop(user: Visitor, run: Run) -> None:
    """End the run early with the best answer so far."""
    change_active(user, run, stop_requested=True)


def change_active(user: Visitor, run: Run, **changes: object) -> None:
    require(user, Role.PLANNER, run.site_id)
    changed = Run.objects.filter(pk=run.pk, state__in=ACTIVE).update(**changes)
    run.refresh_from_db()
    if not changed:
        raise WrongState(f"Run {run.pk} has already ended: it is {run.state}.")


def delete(user: Visitor, run: Run) -> None:
    """Delete the run with its studies. Whatever of them is running ends, as if cancelled."""
    require(user, Role.PLANNER, run.site_id)
    run.delete()
