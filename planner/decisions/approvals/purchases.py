"""The upgrades that a plan buys, as capacity changes of the inventory."""

from collections.abc import Iterator

from inventory.sitefile.fields import Document, Record
from inventory.sitefile.overrides import PLACE_FIELDS, subject_of
from inventory.sitefile.ratings import decimal
from inventory.sitefile.values import whole_if_can
from inventory.store.edits import Edit, Entry
from optimizer.site import dates
from planner.planning.scenarios import free_name

TABLE = "capacity_changes"


def enter(inventory: Edit, document: Document, plan: Document, source: str) -> list[Record]:
    """From the plan's day on, each limit has its upgrades added, also in the changes that were to come anyway.

    Returns what `take_back` needs: for each limit, the name of its change on that day, and what was added.
    """
    scenario, entries, notes = document["scenario"], inventory.entries[TABLE], list[Record]()
    offers = {upgrade["name"]: upgrade for upgrade in scenario.get("upgrades", ())}
    limits: dict[tuple[object, ...], Record] = {}
    for offer in (offers[each["name"]] for each in plan.get("upgrades", ())):
        for limit in (offer["limit"], *["node_failover_kw"] * (len(dates.fields_raised(offer)) > 1)):
            limits.setdefault(subject_of(offer | {"limit": limit}), offer | {"limit": limit})
    for subject, offer in limits.items():
        kind, name, _ = dates.limit_of(offer)
        own = [entry.record for entry in entries if dates.limit_of(entry.record)[:2] == (kind, name)]
        note: Record = {"made": []}
        for day in sorted({scenario["on"], *(each["date"] for each in own if each["date"] > scenario["on"])}):
            before, after = (_rating(document, day, bought, offer) for bought in ((), plan["upgrades"]))
            entry = next((e for e in entries if (subject_of(e.record), e.record["date"]) == (subject, day)), None)
            if entry is None:
                title = free_name(offer["name"], {e.record["name"] for e in entries}, source)
                place = {key: offer[key] for key in ("limit", *PLACE_FIELDS) if key in offer}
                entries.append(entry := Entry({"name": title, "date": day} | place))
                note["made"].append({"name": title, "value": after})
            entry.record = entry.record | {"value": after}
            note.setdefault("name", entry.record["name"])
            note["adds"] = float(decimal(after) - decimal(before))
        notes.append(note)
    return notes


def _rating(document: Document, day: str, bought: list[Record] | tuple[()], offer: Record) -> float:
    kind, name, field = dates.limit_of(offer)
    record = next(each for each in dates.ratings_on(document, day, bought)[kind.table] if each["name"] == name)
    return whole_if_can(float(record.get(field, record[kind.field])))


def take_back(inventory: Edit, notes: list[Record]) -> Iterator[str]:
    """Yields a sentence for each limit that can no longer be found."""
    for note in notes:
        entries = inventory.entries[TABLE]
        if not (first := next((entry.record for entry in entries if entry.record["name"] == note["name"]), None)):
            yield f"The capacity change '{note['name']}' was renamed or deleted. Take its upgrade out by hand."
            continue
        raised = [e for e in entries if subject_of(e.record) == subject_of(first) and e.record["date"] >= first["date"]]
        made = {e for e in raised if {"name": e.record["name"], "value": e.record["value"]} in note["made"]}
        for entry in (entry for entry in raised if entry not in made):
            left = max(0.0, float(decimal(entry.record["value"]) - decimal(note["adds"])))
            entry.record = entry.record | {"value": whole_if_can(left)}
        inventory.delete(TABLE, made)
