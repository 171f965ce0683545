"""Hold, release, lapse and approve. Each checks and writes in one transaction that holds the site's lock."""

import logging
from collections.abc import Collection
from datetime import date

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from inventory.models import Rack, Site
from inventory.sitefile.fields import Record
from inventory.store.edits import Entry
from planner.accounts.access import Role, Visitor, require
from planner.decisions.approvals import service as approvals
from planner.decisions.approvals.models import PLACE
from planner.decisions.approvals.records import planned_racks
from planner.decisions.approvals.review import Review, review
from planner.decisions.approvals.service import Refused, refusing
from planner.decisions.requests import asking
from planner.decisions.requests.models import Hold, HoldState
from planner.history import log
from planner.planning.naming import place_of
from planner.planning.scenarios import scenario_as_asked
from planner.runs import parts
from planner.runs.models import Run
from planner.sites.changes import Changeset, locked

logger = logging.getLogger(__name__)


def racks_of(hold: Hold) -> QuerySet[Rack]:
    """Those that it still holds. One that was deleted, made active or relabelled in the inventory is its no more."""
    return Rack.objects.filter(site=hold.site_id, pk__in=list(hold.racks), status="planned").exclude(held_for="")


def hold(user: Visitor, request: Run, number: int, *, purpose: str, until: date) -> Hold:
    """The option is checked again on the inventory as it is, which has every other hold."""
    require(user, Role.PLANNER, request.site_id)
    option, scenario = asking.option_of(request, number), scenario_as_asked(parts.load(request, "input"))
    if option["moves"]:
        raise Refused("This option moves racks, which a hold cannot do. Open it as a plan, and approve that.")
    if until < timezone.localdate():
        raise Refused("The hold would already have lapsed. Give today or a later day.")
    refusal = "The option was not held: it no longer fits the site. Ask again."
    with locked(request.site) as site:
        if earlier := request.holds.filter(state__in=(HoldState.HELD, HoldState.APPROVED)).first():
            raise Refused(f"This request is already {earlier.state} for '{earlier.purpose}'.")
        changeset = Changeset(site)
        found = review(site, changeset.inventory.document(), scenario, option)
        if found.faults:
            raise Refused(refusal, found.faults)
        marks = {"held_for": purpose} | ({"start_on": scenario["on"]} if "on" in scenario else {})
        source = f"request {request.pk}, held until {until.isoformat()}"
        entries = [Entry(record | marks) for record in planned_racks(found.document, found.plan, source)]
        changeset.inventory.entries["racks"] += entries
        with refusing("The option was not held."):
            changeset.check()
        changeset.save(kind="approval", lead=f"Held for '{purpose}' until {until.isoformat()}")
        planned = {place_of(rack): rack for rack in found.plan["racks"]}
        return Hold.objects.create(
            site=site,
            request=request,
            purpose=purpose,
            until=until,
            title=request.scenario_name,
            gpus=found.plan["gpus"],
            power_kw=found.plan["summary"]["new_kw"],
            scenario=scenario,
            racks={str(entry.pk): planned[place_of(entry.record)] for entry in entries},
            assumptions=found.assumptions,
            created_by=user if isinstance(user, User) else None,
        )


def release(user: Visitor, held: Hold) -> None:
    require(user, Role.PLANNER, held.site_id)
    with locked(held.site) as site:
        _require_held(held)
        _close(held, Changeset(site), HoldState.RELEASED, f"Released {held}")


def lapse_overdue() -> None:
    """Any number of processes may look at once."""
    for held in Hold.objects.filter(state=HoldState.HELD, until__lt=timezone.localdate()).select_related("site"):
        try:
            with locked(held.site) as site:
                _require_held(held)
                _close(held, Changeset(site), HoldState.LAPSED, f"The hold for '{held.purpose}' lapsed")
        except (Refused, Site.DoesNotExist) as error:
            logger.info("Hold %s did not lapse here: %s", held.pk, error)


def digest_of(held: Hold) -> str:
    """Stands for its assumptions, as in any approval."""
    return Review([], plan={"rests_on": {"sentences": held.assumptions}}).digest


def approve(user: Visitor, held: Hold, *, acknowledged: str = "", separate: Collection[int] = ()) -> Run:
    """Its racks leave the inventory and return as an approved plan, so nothing can take their room in between."""
    require(user, Role.PLANNER, held.site_id)
    found = Review([])
    try:
        with locked(held.site) as site:
            _require_held(held)
            changeset = Changeset(site)
            plan = {"racks": _as_they_stand(held, changeset), "moves": []}
            _close(held, changeset, HoldState.APPROVED, f"Ended {held}, to approve it")
            found = review(site, changeset.inventory.document(), held.scenario, plan)
            if found.faults:
                raise Refused("The hold was not approved: it does not fit the site as it is now.", found.faults)
            held.plan = run = asking.store_plan(user, site, site.revision, found.document, found.plan, str(held))
            approvals.approve(user, run, acknowledged=acknowledged, separate=separate)
            held.save()
            return run
    except Refused:
        if found.plan and not found.faults:  # So that its page shows what there is to accept now.
            Hold.objects.filter(pk=held.pk).update(assumptions=found.assumptions)
        held.refresh_from_db()
        raise


def _require_held(held: Hold) -> None:
    held.refresh_from_db()
    if not held.is_held:
        raise Refused(
            "This hold has lapsed." if held.state == HoldState.LAPSED else f"This hold is already {held.state}."
        )


def _entries(held: Hold, changeset: Changeset) -> list[Entry]:
    own = set(racks_of(held).values_list("pk", flat=True))
    return [entry for entry in changeset.inventory.entries["racks"] if entry.pk in own]


def _as_they_stand(held: Hold, changeset: Changeset) -> list[Record]:
    """Where the inventory has them, since a hall may have been renamed or a rack moved."""
    entries = _entries(held, changeset)
    if gone := len(held.racks) - len(entries):
        reason = f"Of its racks, {gone:,} {'is' if gone == 1 else 'are'} no longer held in the inventory."
        raise Refused("The hold was not approved.", [f"{reason} Release it, and ask again."])
    return [held.racks[str(entry.pk)] | {name: entry.record[name] for name in PLACE} for entry in entries]


def _close(held: Hold, changeset: Changeset, state: HoldState, lead: str) -> None:
    """A rack into which someone has since put devices stays, as a planned rack."""
    inventory, entries = changeset.inventory, _entries(held, changeset)
    filled = {entry.record.get("rack") for table in ("devices", "reserved_units") for entry in inventory.entries[table]}
    for entry in entries:
        entry.record = entry.record | {"held_for": None}
    inventory.delete("racks", {entry for entry in entries if entry.record["name"] not in filled})
    if entries:
        with refusing("The hold's racks could not be taken out."):
            changeset.check()
        changeset.save(kind="approval", lead=lead)
    else:
        log.record("approval", lead, site=changeset.site)
    held.state, held.closed = state, timezone.now()
    held.save()
