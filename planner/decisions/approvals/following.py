"""Keeps the names that approvals hold true when a hall, row, power node or server profile is renamed."""

from typing import Any

from inventory.models import Site
from inventory.store.renames import Renames
from planner.decisions.approvals import spending
from planner.decisions.approvals.models import Charge, PlannedRack


def follow(site: Site, renames: Renames, **_: Any) -> None:
    moved = list(PlannedRack.objects.filter(approval__site=site, origin__isnull=False))
    for row in moved:
        origin = renames.place(row.origin or {})
        row.origin = origin | {"feeds": origin["feeds"] and [renames.name("power_nodes", n) for n in origin["feeds"]]}
    PlannedRack.objects.bulk_update(moved, ["origin"], batch_size=100)
    for approval in site.approvals.standing():
        approval.used = {key: [spending.renamed(e, renames) for e in items] for key, items in approval.used.items()}
        approval.save(update_fields=["used"])
    for charge in Charge.objects.filter(approval__site=site):
        charge.taken = [spending.renamed(item, renames) for item in charge.taken]
        charge.save()
