"""Charges a site's scenarios with what an approval uses.

A site's scenarios are taken as alternatives that share one supply and one set of orders, unless the approver says not.
"""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.schema import SCENARIO
from inventory.store.edits import Edit
from inventory.store.merging import Policy, merge
from optimizer.site.dates import budget_by
from planner.decisions.approvals import spending
from planner.decisions.approvals.first_period import Part
from planner.decisions.approvals.models import Approval, Charge
from planner.runs.models import Run
from planner.sites.changes import Changeset, locked
from planner.sites.editing import changing
from planner.sites.scenarios.models import Scenario
from planner.sites.scenarios.store import load_scenarios


def costs(run: Run, used: Record) -> list[Record]:
    """What approving the run would take from each scenario, its own first."""
    found = [
        {"id": edit.head.pk, "name": _name(edit), "own": edit.head.pk == run.scenario_id}
        | {"words": spending.in_words(taken)}
        for edit in load_scenarios(Scenario.objects.filter(site=run.site_id))
        if (taken := spending.spend(edit.document(), used)[1])
    ]
    return sorted(found, key=lambda cost: not cost["own"])


def charge(approval: Approval, scenarios: list[Edit]) -> list[Charge]:
    """Edits the scenarios. The caller saves them, and the charges."""
    charges = []
    for edit in scenarios:
        if edit.head.pk and edit.head.pk not in approval.separate:
            earlier = [item for each in Charge.objects.filter(scenario=edit.head.pk) for item in each.taken]
            left, taken = spending.spend(edit.document(), approval.used, earlier)
            if taken:
                _replace(edit, left)
                charges.append(Charge(approval=approval, scenario_id=edit.head.pk, taken=taken))
    return charges


def refund(approval: Approval, changeset: Changeset) -> list[str]:
    """Edits the scenarios. Returns a sentence for each that cannot take everything back."""
    spans, notes = SpanIndex(entry.record for entry in changeset.inventory.entries["positions"]), []
    charges = dict(approval.charges.values_list("scenario", "taken"))
    for edit in changeset.scenarios:
        if edit.head.pk in charges:
            whole, lost = spending.give_back(edit.document(), charges[edit.head.pk], spans)
            _replace(edit, whole)
            if lost:
                notes.append(f"'{_name(edit)}' has changed since, and did not get back {spending.in_words(lost)}.")
    approval.charges.all().delete()
    return notes


def inherit(copy: Scenario, original_id: int | None, *, as_of: int | None = None) -> None:
    """Gives a new copy of a scenario the original's standing with the site's approvals.

    `as_of` is the site's revision at which the original was copied, as in a run's input, if that was not just now.
    """
    with locked(copy.site) as site:
        for approval in site.approvals.standing().order_by("pk"):
            if original_id in approval.separate:
                approval.separate.append(copy.pk)
                approval.save(update_fields=["separate"])
            elif as_of is not None and approval.site_revision > as_of:
                with changing(site) as changeset:
                    for made in charge(approval, [changeset.open_scenario(pk=copy.pk)]):
                        made.save()
            elif held := approval.charges.filter(scenario=original_id).first():
                Charge.objects.create(approval=approval, scenario=copy, taken=held.taken)


def with_supply_left(run: Run, part: Part) -> Record:
    """The run's scenario with the supply, deliveries, upgrades and budget that its stored one has now.

    Where that, or the build, has been deleted, the supply is the run's own less what has been approved since.
    """
    left = asked = part.scenario
    for approval in _approved_since(run):
        left, _ = spending.spend(left, {key: approval.used.get(key, []) for key in ("servers", "money", "upgrades")})
    stored = [edit.document() for edit in load_scenarios(Scenario.objects.filter(runs=run))]
    builds, deliveries = [], []
    for build, spent in zip(asked["builds"], left["builds"], strict=True):
        now = spending.build_in(stored[0], build["name"], build["server_profile"]) if stored else None
        builds.append(build | {"supply": (now or spent).get("supply")})
        arriving = (stored[0] if now else left).get("deliveries", ())
        deliveries += [each | {"build": build["name"]} for each in arriving if each["build"] == (now or spent)["name"]]
    source = stored[0] if stored else left
    supplies = {"builds": builds, "deliveries": deliveries, "profile_supply": source.get("profile_supply", [])}
    most = {upgrade["name"]: upgrade.get("most", 1) for upgrade in source.get("upgrades", ())}
    supplies["upgrades"] = [each | {"most": most.get(each["name"], 0)} for each in asked.get("upgrades", ())]
    supplies["budget"] = budget_by(source, asked["on"]) if part.period else source.get("budget")
    return {key: value for key, value in (asked | supplies).items() if value is not None}


def orders_placed_since(run: Run, plan: Document) -> Iterator[str]:
    orders = {rack.get("order") for rack in plan["racks"]}
    for approval in _approved_since(run):
        for order in approval.used.get("orders", ()):
            if order["name"] in orders:
                yield f"Order {order['name']} has been placed by {approval}, which was approved after this run began."


def _approved_since(run: Run) -> list[Approval]:
    since = Approval.objects.standing().filter(site=run.site_id, site_revision__gt=run.site_revision)
    return [approval for approval in since.order_by("pk") if run.scenario_id not in approval.separate]


def _replace(edit: Edit, record: Record) -> None:
    merge(edit, record, Policy(keep_fields=False, delete_records=True, delete_tables=True))


def _name(edit: Edit) -> str:
    return SCENARIO.value(edit.head.record, "name")
