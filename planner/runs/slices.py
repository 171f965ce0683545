"""Cut a plan into the pieces that pages show, so that no page has to load a whole campus."""

from collections import defaultdict
from typing import Any

from inventory.sitefile.fields import Document
from planner.cluster.slices import cluster_overview, cluster_slices

LIMITS_IN_OVERVIEW = 10
HALL_TABLES = ("rows", "positions", "obstacles", "racks", "reservations")


def slices(document: Document, plan: Document) -> dict[str, Any]:
    """`overview`, `limits`, and `hall/N` for the hall at index N of the overview's halls."""
    by_hall = hall_slices(document, plan)
    pieces = {f"hall/{index}": by_hall[hall["hall"]] for index, hall in enumerate(plan["halls"])}
    pieces |= cluster_slices(plan)
    return pieces | {"overview": overview(document, plan), "limits": plan["limits"]}


def overview(document: Document, plan: Document) -> Document:
    """The plan without what grows with its racks."""
    budgets: dict[str, Document] = defaultdict(dict)
    for limit in plan["limits"]:
        if limit["kind"] in ("hall_power", "hall_cooling"):
            budgets[limit["name"]][limit["kind"]] = limit
    return {key: value for key, value in plan.items() if key not in ("racks", "moves", "empty")} | {
        "halls": [hall | budgets[hall["hall"]] for hall in plan["halls"]],
        "limits": plan["limits"][:LIMITS_IN_OVERVIEW],
        **cluster_overview(plan),
        "limit_count": len(plan["limits"]),
        "scenario": document.get("scenario", {}),
        "synthetic": document.get("synthetic", False),
    }


def hall_slices(document: Document, plan: Document) -> dict[str, Document]:
    """For each hall, a `document` and a `plan` in their usual shapes that hold that hall alone."""
    pieces: dict[str, Document] = {
        hall["name"]: {
            "document": {"halls": [hall]} | {table: [] for table in HALL_TABLES},
            "plan": {"racks": [], "moves": [], "empty": []},
        }
        for hall in document.get("halls", ())
    }
    for side, source, tables in (("document", document, HALL_TABLES), ("plan", plan, ("racks", "empty"))):
        for table in tables:
            for record in source.get(table, ()):
                if "hall" in record:
                    pieces[record["hall"]][side][table].append(record)
    racks = {rack["name"]: rack for rack in document.get("racks", ())}
    for move in plan.get("moves", ()):
        rack = racks[move["rack"]]
        # A move belongs to both its halls, and the rack's own record is only in the first.
        for hall in {move["hall"], rack["hall"]}:
            pieces[hall]["plan"]["moves"].append(move | {"power_kw": rack["power_kw"], "gpus": rack.get("gpus", 0)})
    return pieces


def study_overview(study: Document) -> Document:
    """A study's answer without the plans that back it."""
    if "upgrades" not in study:
        return study
    return study | {"upgrades": [{k: v for k, v in upgrade.items() if k != "plan"} for upgrade in study["upgrades"]]}
