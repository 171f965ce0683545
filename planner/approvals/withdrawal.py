"""Takes an approved plan out of the inventory, unless something has been built on it since."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.resolution import resolve
from inventory.store.edits import Entry
from optimizer import words
from optimizer.loads import loads_today
from optimizer.problem import LimitKey
from optimizer.reading import read_problem
from planner.approvals.models import Approval, Approvals, PlannedRack
from planner.changes import Changeset
from planner.layout.naming import place_of

# Each rack of an approval, with what its move replaced. None for a new rack.
Racks = list[tuple[Entry, Record | None]]


def take_back(approval: Approval, changeset: Changeset, racks: Racks) -> list[str]:
    """Edits and checks the changeset. Returns the reasons, if any, not to save it."""
    inventory, later = (
        changeset.inventory,
        Approval.objects.standing().filter(site=approval.site_id, pk__gt=approval.pk),
    )
    if reasons := list(_spoken_for(later, racks)):
        return reasons
    before = inventory.document()
    inventory.delete("racks", {entry for entry, origin in racks if origin is None})
    returning = [(entry, origin) for entry, origin in racks if origin]
    if reasons := list(_places_taken(inventory.entries["racks"], returning)):
        return reasons
    for entry, origin in returning:
        entry.record = entry.record | origin
    after = changeset.check()
    # With no later plan, the inventory only returns to what is on the floor, however that is loaded.
    return list(_capacity_taken(before, after)) if returning and later.exists() else []


def _spoken_for(later: Approvals, racks: Racks) -> Iterator[str]:
    moved_again = dict(PlannedRack.objects.filter(approval__in=later).values_list("rack", "approval__run"))
    for entry, _ in racks:
        name = entry.record["name"]
        if entry.pk in moved_again:
            yield f"Run {moved_again[entry.pk]} was approved later and moves rack {name}. Withdraw that first."
        elif entry.record.get("status") != "planned":
            yield f"Rack {name} is already marked as active. If it is not installed, set it to planned again."


def _places_taken(entries: list[Entry], returning: list[tuple[Entry, Record]]) -> Iterator[str]:
    leaving = {entry for entry, _ in returning}
    standing = {place_of(entry.record): entry.record["name"] for entry in entries if entry not in leaving}
    for entry, origin in returning:
        if other := standing.get(place_of(origin)):
            address = " / ".join(map(str, place_of(origin)))
            yield (
                f"Rack {entry.record['name']} cannot go back to {address}, where rack {other} now stands. "
                "Withdraw the plan that put it there, or move it."
            )


def _capacity_taken(before: Document, after: Document) -> Iterator[str]:
    """A move frees capacity, which a later plan may have taken."""
    was, problem = loads_today(read_problem(resolve(before))), read_problem(resolve(after))
    now, reported = loads_today(problem), set()
    for key in (*problem.ratings, *(LimitKey("power", node, None, failed) for node, failed in now.shifts)):
        excess = now.on(key) - problem.rating(key)
        if excess > 0 and now.on(key) > was.on(key) and key.normal not in reported:
            reported.add(key.normal)
            yield (
                f"With the moved racks back, {words.label(key)} is {words.quantity(excess, key)} over its limit"
                f"{words.condition(key)}. Withdraw the plans that were approved later first."
            )
