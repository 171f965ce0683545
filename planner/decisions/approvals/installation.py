"""Makes an approved plan's racks active, once the plans that it builds on are installed."""

from collections.abc import Iterator

from planner.decisions.approvals.models import Approval, PlannedRack
from planner.decisions.approvals.withdrawal import Racks, is_back, put_back
from planner.planning.naming import place_of
from planner.sites.changes import Changeset
from planner.sites.spans import change_positions

NO_CABINET = dict.fromkeys(("cabinet", "cabinet_u", "cabinet_max_kg"))


def install(approval: Approval, changeset: Changeset, racks: Racks) -> list[str]:
    """Edits and checks the changeset. Returns the reasons, if any, not to save it."""
    others = PlannedRack.objects.filter(approval__site=approval.site_id)
    # Of several later plans that move a rack, the first takes it from where this one puts it.
    next_moves = {row.rack_id: row for row in others.filter(approval__gt=approval.pk).order_by("-approval_id")}
    earlier = list(others.filter(approval__lt=approval.pk).select_related("approval", "rack"))
    if reasons := list(dict.fromkeys(_waiting(earlier, racks, next_moves))):
        return reasons
    replaced: dict[str, dict[str, set[int]]] = {}
    for entry, row in racks:
        # A rack that was itself only planned when it was moved has still not been installed.
        status = "planned" if row.origin and row.origin["status"] == "planned" else "active"
        if following := next_moves.get(row.rack_id):
            # The inventory shows it where the later plan puts it, and there it is still only planned.
            following.origin = (following.origin or {}) | {"status": status}
            following.save()
        elif row.origin and is_back(entry, row.origin):
            put_back(entry, row.origin)
        elif status == "active":
            entry.record = entry.record | {"status": status}
        if row.replaces_cabinet:
            hall, name, number = place_of(following.origin or {} if following else entry.record)
            replaced.setdefault(hall, {}).setdefault(name, set()).add(number)
    for hall, places in replaced.items():
        change_positions(changeset.inventory, hall, places, lambda span: span | NO_CABINET)
    changeset.check()
    return []


def _waiting(earlier: list[PlannedRack], racks: Racks, next_moves: dict[int, PlannedRack]) -> Iterator[str]:
    """An earlier plan may have yet to bring one of the racks, or to clear its position."""
    bringing = {row.rack_id: row for row in earlier}
    clearing = {place_of(row.origin): row for row in earlier if row.origin}
    for entry, row in racks:
        following = next_moves.get(row.rack_id)
        place = place_of(following.origin or {} if following else entry.record)
        if first := bringing.get(row.rack_id):
            reason = f"places rack {first.rack.name} before this plan moves it"
        elif first := clearing.get(place):
            reason = f"moves rack {first.rack.name} away from {place}"
        else:
            continue
        yield f"Run {first.approval.run_id} {reason}. Mark that as installed first."
