"""Approve, mark installed and withdraw. Each writes in one transaction that holds the site's lock."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from django.contrib.auth.models import User
from django.utils import timezone

from inventory.models import Site
from inventory.sitefile.fields import Document, Record
from inventory.sitefile.problems import InvalidSite
from inventory.sitefile.provenance import assumed_of
from inventory.sitefile.ratings import decimal
from inventory.store.edits import Entry
from inventory.store.sites import StaleSite
from planner.accounts.access import Role, Visitor, require
from planner.decisions.approvals import installation, purchases, sharing, spending, withdrawal
from planner.decisions.approvals.first_period import Part, part_to_approve
from planner.decisions.approvals.models import PLACE, Approval, PlannedRack, Stage
from planner.decisions.approvals.records import planned_racks
from planner.decisions.approvals.review import Review, review
from planner.history import log
from planner.planning.costs.bill import bill_of
from planner.planning.naming import place_of
from planner.planning.scenarios import scenario_as_asked
from planner.runs import parts
from planner.runs.models import Run
from planner.sites import importing
from planner.sites.changes import Changeset, locked
from planner.sites.snapshot import consistent
from planner.ui.wording import in_words

DOES_NOT_FIT = "The plan was not approved: it does not fit the inventory as it is now."


class Refused(Exception):
    """Nothing was changed. The message says what could not be done, and `reasons` why."""

    def __init__(self, message: str, reasons: list[str] | None = None) -> None:
        super().__init__(message)
        self.reasons = reasons or []


def check(run: Run) -> Review:
    """What `approve` would find now."""
    return _review(run, importing.export(run.site), _part(parts.load(run, "input"), parts.load(run, "answer")))


def _part(asked: Document, answer: Document) -> Part:
    return part_to_approve(scenario_as_asked(asked), answer)


def _review(run: Run, inventory: Document, part: Part) -> Review:
    found = review(run.site, inventory, sharing.with_supply_left(run, part), part.plan)
    return replace(found, faults=[*sharing.orders_placed_since(run, part.plan), *found.faults], period=part.period)


def usage_of(run: Run) -> Record:
    asked, answer = parts.load(run, "input"), parts.load(run, "answer")
    return _usage(asked, answer, _part(asked, answer))


def _usage(asked: Document, answer: Document, part: Part) -> Record:
    bill = bill_of(asked, answer)
    stage = [stage.name or "" for stage in bill.stages].index(part.period)
    cost = sum(decimal(bill.own_prices.get(thing, 0)) * counts[stage] for thing, counts in bill.quantities.items())
    used = spending.usage(part.scenario, part.plan, float(cost))
    return used | ({"demand": [{"gpus": bill.stages[stage].gpus, "from": part.scenario["on"]}]} if part.period else {})


def approve(user: Visitor, run: Run, *, acknowledged: str = "", separate: Collection[int] = ()) -> Approval:
    """`acknowledged` is the digest of the review that the user accepted.

    Every scenario of the site is charged with what the plan uses, but for those whose ids are in `separate`.
    """
    require(user, Role.PLANNER, run.site_id)
    if not run.has_plan:
        raise Refused(f"Run {run.pk} has no plan to approve.")
    asked, answer = parts.load(run, "input"), parts.load(run, "answer")
    if not (answer["racks"] or answer["moves"]):
        raise Refused("The plan adds and moves nothing, so there is nothing to approve.")
    prepare = partial(_prepared, user, run, asked, answer, acknowledged, separate)
    # On a campus, checking takes seconds. So it is done before the lock is taken, and again only after a change.
    with refusing(DOES_NOT_FIT), suppress(StaleSite):
        versions, write = consistent(run.site, lambda site: (_versions(site), prepare(site)))
        with locked(run.site) as site:
            if _versions(site) != versions:
                raise StaleSite
            return write(site)
    with refusing(DOES_NOT_FIT), locked(run.site) as site:
        return prepare(site)(site)


def _versions(site: Site) -> tuple[object, ...]:
    """Changes with all that an approval reads."""
    scenarios, approvals = site.scenarios.values_list("pk", "revision"), site.approvals.values_list("pk", "stage")
    return site.revision, set(scenarios), set(approvals)


def _prepared(
    user: Visitor, run: Run, asked: Document, answer: Document, acknowledged: str, separate: Collection[int], site: Site
) -> Callable[[Site], Approval]:
    """Only reads. Returns what writes the approval, under the lock of the site."""
    if run.approvals.standing().exists():
        raise Refused("This plan has already been approved.")
    changeset, part = Changeset(site), _part(asked, answer)
    found = _review(run, changeset.inventory.document(), part)
    if found.faults:
        raise Refused(DOES_NOT_FIT, found.faults)
    if found.assumptions and acknowledged != found.digest:
        why = "have changed since you read them" if acknowledged else "have not been acknowledged"
        raise Refused(f"The plan was not approved: its assumptions {why}.")
    totals = found.plan["summary"]
    approval = Approval(
        site=site,
        run=run,
        scenario_name=run.scenario_name,
        approved_by=_person(user),
        gpus=found.plan["gpus"],
        new_racks=len(found.plan["racks"]),
        moves=totals["moves"],
        power_kw=totals["new_kw"],
        acknowledged=found.assumptions,
        period=part.period,
        purchases=purchases.enter(changeset.inventory, found.document, found.plan, f"run {run.pk}"),
        used=_usage(asked, answer, part),
        separate=sorted(set(separate) - {run.scenario_id}),
    )
    touched, charges = _enter(changeset, found, f"run {run.pk}"), sharing.charge(approval, changeset.scenarios)
    changeset.check()

    def write(current: Site) -> Approval:
        changeset.site = approval.site = current
        changeset.save(kind="approval", lead=f"Approved {approval}")
        approval.site_revision = current.revision
        approval.save()
        for entry, row in touched:
            row.approval_id, row.rack_id = approval.pk, entry.pk or 0
        PlannedRack.objects.bulk_create([row for _, row in touched])
        for charge in charges:
            charge.save()
        return approval

    return write


def _enter(changeset: Changeset, found: Review, source: str) -> withdrawal.Racks:
    entries = changeset.inventory.entries["racks"]
    by_name, touched = {entry.record["name"]: entry for entry in entries}, withdrawal.Racks()
    for move in found.plan["moves"]:
        entry = by_name[move["rack"]]
        # A rack's own feeds stay behind when it moves.
        patch = {name: move[name] for name in PLACE} | {"feeds": None, "status": "planned"}
        origin = {name: entry.record.get(name) for name in patch}
        if why := assumed_of(entry.record).get("feeds"):
            origin[withdrawal.FEEDS_ASSUMED] = why
        touched.append((entry, PlannedRack(origin=origin)))
        entry.record = entry.record | patch
    replacing = {place_of(rack) for rack in found.plan["racks"] if rack.get("replaces_cabinet")}
    for record in planned_racks(found.document, found.plan, source):
        entries.append(entry := Entry(record))
        touched.append((entry, PlannedRack(replaces_cabinet=place_of(record) in replacing)))
    return touched


def mark_installed(user: Visitor, approval: Approval, *, without: int = 0) -> None:
    """`without` is how many of its racks the user knows to have been deleted or moved back."""
    refusal = "The plan was not marked as installed."
    with _closing(user, approval, Stage.INSTALLED) as (changeset, racks):
        undone = approval.undone()
        if undone == approval.new_racks + approval.moves:
            raise Refused(refusal, [f"{approval.whereabouts()} Withdraw it."])
        if undone != without:
            raise Refused(refusal, [f"{approval.whereabouts()} Look at it again, and retry."])
        if reasons := installation.install(approval, changeset, racks):
            raise Refused(refusal, reasons)
        approval.not_installed = undone


def withdraw(user: Visitor, approval: Approval) -> list[str]:
    """Its new racks leave the inventory, its moved racks go back, and scenarios regain what it used.

    Returns a sentence for each thing that could not be given back.
    """
    with _closing(user, approval, Stage.WITHDRAWN) as (changeset, racks):
        before = changeset.inventory.document()
        notes = [*sharing.refund(approval, changeset), *purchases.take_back(changeset.inventory, approval.purchases)]
        if reasons := withdrawal.take_back(approval, changeset, racks, before):
            raise Refused("The plan was not withdrawn.", reasons)
    return notes


@contextmanager
def _closing(user: Visitor, approval: Approval, stage: Stage) -> Iterator[tuple[Changeset, withdrawal.Racks]]:
    """Gives those of its racks that are still in the inventory, and saves the changeset, which must be checked."""
    require(user, Role.PLANNER, approval.site_id)
    with locked(approval.site) as site, refusing(f"The plan was not marked as {stage}."):
        approval.refresh_from_db()
        if approval.stage != Stage.APPROVED:
            raise Refused(f"This plan has already been {approval.stage}.")
        changeset, rows = Changeset(site), {row.rack_id: row for row in approval.racks.all()}
        entries = changeset.inventory.entries["racks"]
        yield changeset, [(entry, rows[entry.pk]) for entry in entries if entry.pk in rows]
        approval.racks.all().delete()
        lead = f"Marked {approval} as {stage}"
        if any(edit.is_dirty for edit in changeset.edits):
            changeset.save(kind="approval", lead=lead)
        else:
            log.record("approval", lead, site=site)
        approval.stage, approval.closed, approval.closed_by = stage, timezone.now(), _person(user)
        approval.save()


@contextmanager
def refusing(message: str) -> Iterator[None]:
    try:
        yield
    except InvalidSite as error:
        raise Refused(message, list(map(in_words, error.problems))) from error


def _person(user: Visitor) -> User | None:
    return user if isinstance(user, User) else None
