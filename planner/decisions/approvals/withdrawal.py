"""Takes an approved plan out of the inventory, unless something has been built on it since."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.positions import SpanIndex
from inventory.sitefile.provenance import assume
from inventory.sitefile.resolution import resolve
from inventory.store.edits import Entry
from optimizer.site import words
from optimizer.site.planned import loads_today
from optimizer.site.problem import Place
from optimizer.site.reading import read_problem
from planner.decisions.approvals.models import Approval, Approvals, PlannedRack
from planner.planning.naming import place_of
from planner.sites.changes import Changeset

# Each rack of an approval in the inventory, with the approval's note of it.
Racks = list[tuple[Entry, PlannedRack]]
# In an origin: why the rack's own feeds were a guess.
FEEDS_ASSUMED = "feeds_assumed"


def take_back(approval: Approval, changeset: Changeset, racks: Racks, before: Document) -> list[str]:
    """Edits and checks the changeset, which held `before`. Returns the reasons, if any, not to save it."""
    inventory = changeset.inventory
    later = Approval.objects.standing().filter(site=approval.site_id, pk__gt=approval.pk)
    if reasons := list(_spoken_for(later, racks)):
        return reasons
    inventory.delete("racks", {entry for entry, row in racks if row.origin is None})
    returning = [(entry, row.origin) for entry, row in racks if row.origin]
    if reasons := [*_places_gone(before, returning), *_places_taken(inventory.entries["racks"], returning)]:
        return reasons
    for entry, origin in returning:
        put_back(entry, origin)
    after = changeset.check()
    # With no later plan, the inventory only returns to what is on the floor, however that is loaded.
    return list(_capacity_taken(before, after)) if (returning or approval.purchases) and later.exists() else []


def put_back(entry: Entry, origin: Record) -> None:
    """A rack that someone has already put back keeps the status and the feeds that they gave it."""
    if is_back(entry, origin):
        origin = origin | {"feeds": entry.record.get("feeds") or origin["feeds"]}
        if entry.record.get("status") != "planned":
            del origin["status"]
    entry.record = entry.record | origin
    if (why := entry.record.pop(FEEDS_ASSUMED, None)) and origin["feeds"]:
        assume(entry.record, "feeds", why)


def is_back(entry: Entry, origin: Record | None) -> bool:
    return origin is not None and place_of(entry.record) == place_of(origin)


def _spoken_for(later: Approvals, racks: Racks) -> Iterator[str]:
    moved_again = dict(PlannedRack.objects.filter(approval__in=later).values_list("rack", "approval__run"))
    for entry, row in racks:
        name = entry.record["name"]
        if entry.pk in moved_again:
            yield f"Run {moved_again[entry.pk]} was approved later and moves rack {name}. Withdraw that first."
        elif entry.record.get("status") != "planned" and not is_back(entry, row.origin):
            yield f"Rack {name} is already marked as active. If it is not installed, set it to planned again."


def _places_gone(site: Document, returning: list[tuple[Entry, Record]]) -> Iterator[str]:
    spans, nodes = SpanIndex(site.get("positions", ())), {node["name"] for node in site.get("power_nodes", ())}
    for entry, origin in returning:
        opening = f"Rack {entry.record['name']} cannot go back to {place_of(origin)}"
        if not (span := spans.find(*place_of(origin))):
            yield f"{opening}, which has been deleted. Add that position again."
        elif span.get("blocked"):
            yield f"{opening}, which is blocked. Unblock it."
        elif gone := [node for node in origin["feeds"] or () if node not in nodes]:
            yield f"{opening}: its own feed {gone[0]} has been deleted. Add that power node again."


def _places_taken(entries: list[Entry], returning: list[tuple[Entry, Record]]) -> Iterator[str]:
    leaving = {entry for entry, _ in returning}
    standing: dict[Place, list[Record]] = {}
    for rack in (entry.record for entry in entries if entry not in leaving):
        for place in _places_under(rack):
            standing.setdefault(place, []).append(rack)
    for entry, origin in returning:
        others = (rack for place in _places_under(entry.record | origin) for rack in standing.get(place, ()))
        # A rack that may move has no dates, so it meets any other.
        if other := next((rack["name"] for rack in others), None):
            yield (
                f"Rack {entry.record['name']} cannot go back to {place_of(origin)}, where rack {other} now stands. "
                "Withdraw the plan that put it there, or move it."
            )


def _places_under(rack: Record) -> list[Place]:
    return place_of(rack).onward(rack.get("width_positions") or 1)


def _capacity_taken(before: Document, after: Document) -> Iterator[str]:
    """A move or an upgrade gives capacity, which a later plan may have taken."""
    was, problem = loads_today(read_problem(resolve(before))), read_problem(resolve(after))
    now, reported = loads_today(problem), set()
    for key in now.over:
        if now.on(key) > was.on(key) and key.normal not in reported:
            excess = now.on(key) - problem.rating(key)
            reported.add(key.normal)
            yield (
                f"With the moved racks back, {words.label(key)} is {words.quantity(excess, key)} over its limit"
                f"{words.condition(key)}. Withdraw the plans that were approved later first."
            )
