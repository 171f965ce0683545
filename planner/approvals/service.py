"""Approve, mark installed and withdraw. Each checks and writes in one transaction that holds the site's lock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.utils import timezone

from inventory.sitefile.problems import InvalidSite
from inventory.store.edits import Entry
from planner import importing
from planner.access import Role, Visitor, require
from planner.approvals import withdrawal
from planner.approvals.models import Approval, PlannedRack, Stage
from planner.approvals.records import planned_racks
from planner.approvals.review import Review, review
from planner.changes import Changeset, locked
from planner.runs import parts
from planner.runs.models import Run

PLACE = ("hall", "row", "number")


class Refused(Exception):
    """Nothing was changed. The message says what could not be done, and `reasons` why."""

    def __init__(self, message: str, reasons: list[str] | None = None) -> None:
        super().__init__(message)
        self.reasons = reasons or []


def check(run: Run) -> Review:
    """What `approve` would find now."""
    return review(importing.export(run.site), parts.load(run, "input"), parts.load(run, "answer"))


def approve(user: Visitor, run: Run) -> Approval:
    require(user, Role.PLANNER, run.site_id)
    if not run.has_plan:
        raise Refused(f"Run {run.pk} has no plan to approve.")
    asked, answer = parts.load(run, "input"), parts.load(run, "answer")
    if not (answer["racks"] or answer["moves"]):
        raise Refused("The plan adds and moves nothing, so there is nothing to approve.")
    refusal = "The plan was not approved: it does not fit the inventory as it is now."
    with locked(run.site) as site, _refusing(refusal):
        if run.approvals.standing().exists():
            raise Refused("This plan has already been approved.")
        changeset = Changeset(site)
        found = review(changeset.inventory.document(), asked, answer)
        if found.faults:
            raise Refused(refusal, found.faults)
        touched = _enter(changeset, found, f"run {run.pk}")
        changeset.check()
        changeset.save(kind="approval", lead=f"Approved run {run.pk}")
        totals = found.plan["summary"]
        approval = Approval.objects.create(
            site=site,
            run=run,
            scenario_name=run.scenario_name,
            approved_by=_person(user),
            gpus=found.plan["gpus"],
            new_racks=len(found.plan["racks"]),
            moves=totals["moves"],
            power_kw=totals["new_kw"],
        )
        rows = (PlannedRack(approval=approval, rack_id=entry.pk or 0, origin=origin) for entry, origin in touched)
        PlannedRack.objects.bulk_create(rows)
    return approval


def _enter(changeset: Changeset, found: Review, source: str) -> list[tuple[Entry, dict | None]]:
    """Each rack that is moved or added, with what a move replaced."""
    entries = changeset.inventory.entries["racks"]
    by_name, touched = {entry.record["name"]: entry for entry in entries}, list[tuple[Entry, dict | None]]()
    for move in found.plan["moves"]:
        entry = by_name[move["rack"]]
        # A rack's own feeds stay behind when it moves.
        patch = {name: move[name] for name in PLACE} | {"feeds": None, "status": "planned"}
        touched.append((entry, {name: entry.record.get(name) for name in patch}))
        entry.record = entry.record | patch
    added = [Entry(record) for record in planned_racks(found.document, found.plan, source)]
    entries += added
    return [*touched, *((entry, None) for entry in added)]


def mark_installed(user: Visitor, approval: Approval) -> None:
    with _closing(user, approval, Stage.INSTALLED) as (changeset, racks):
        for entry, origin in racks:
            # A rack that was itself only planned when it was moved has still not been installed.
            if origin is None or origin["status"] != "planned":
                entry.record = entry.record | {"status": "active"}
        changeset.check()


def withdraw(user: Visitor, approval: Approval) -> None:
    """Its new racks leave the inventory, and its moved racks go back."""
    with _closing(user, approval, Stage.WITHDRAWN) as (changeset, racks):
        if reasons := withdrawal.take_back(approval, changeset, racks):
            raise Refused("The plan was not withdrawn.", reasons)


@contextmanager
def _closing(user: Visitor, approval: Approval, stage: Stage) -> Iterator[tuple[Changeset, withdrawal.Racks]]:
    """Gives those of its racks that are still in the inventory, and saves the changeset, which must be checked."""
    require(user, Role.PLANNER, approval.site_id)
    with locked(approval.site) as site, _refusing(f"The plan was not marked as {stage}."):
        approval.refresh_from_db()
        if approval.stage != Stage.APPROVED:
            raise Refused(f"This plan has already been {approval.stage}.")
        changeset, origins = Changeset(site), dict(approval.racks.values_list("rack", "origin"))
        entries = changeset.inventory.entries["racks"]
        yield changeset, [(entry, origins[entry.pk]) for entry in entries if entry.pk in origins]
        approval.racks.all().delete()
        changeset.save(kind="approval", lead=f"Marked {approval} as {stage}")
        approval.stage, approval.closed, approval.closed_by = stage, timezone.now(), _person(user)
        approval.save()


@contextmanager
def _refusing(message: str) -> Iterator[None]:
    try:
        yield
    except InvalidSite as error:
        raise Refused(message, [str(problem) for problem in error.problems]) from error


def _person(user: Visitor) -> User | None:
    return user if isinstance(user, User) else None
