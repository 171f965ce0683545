"""Cut a plan into the pieces that pages show, so that no page has to load a whole campus."""

from collections import defaultdict
from typing import Any

from inventory.sitefile.fields import Document
from inventory.sitefile.positions import stands_on
from optimizer.site.dates import last_start
from optimizer.site.kinds import SHARED_KINDS
from planner.planning.naming import name_new_racks, place_of
from planner.planning.premises.statement import qualifier_of
from planner.planning.scenarios import is_what_if
from planner.runs.cluster_slices import cluster_overview, cluster_slices

LIMITS_IN_OVERVIEW = 10
# Only a plan that assumptions decide has this part, so a list of runs can tell without loading any.
QUALIFIER = "qualifier"
HALL_TABLES = ("rows", "positions", "obstacles", "racks", "reservations")
MOVED_FIGURES = ("power_kw", "weight_kg", "gpus", "width_positions")


def slices(document: Document, plan: Document) -> dict[str, Any]:
    """`overview`, `limits`, and `hall/N` for the hall at index N of the overview's halls."""
    by_hall = named_hall_slices(document, plan)
    pieces: dict[str, Any] = {f"hall/{index}": by_hall[hall["hall"]] for index, hall in enumerate(plan["halls"])}
    pieces |= cluster_slices(plan)
    if qualifier := qualifier_of(plan):
        pieces[QUALIFIER] = qualifier
    return pieces | {"overview": overview(document, plan), "limits": plan["limits"]}


def headline_figures(document: Document, plan: Document) -> dict[str, Any]:
    """The fields of a finished plan's run."""
    figures = {name: plan[name] for name in ("status", "gpus", "bound", "gap")}
    return figures | {"is_what_if": is_what_if(document["scenario"]), "runs_out": plan.get("runs_out")}


def overview(document: Document, plan: Document) -> Document:
    """The plan without what grows with its racks."""
    budgets: dict[str, Document] = defaultdict(dict)
    for limit in plan["limits"]:
        if SHARED_KINDS[limit["kind"]].table == "halls" and not limit["hall"]:
            budgets[limit["name"]][limit["kind"]] = limit
    return {key: value for key, value in plan.items() if key not in ("racks", "moves", "empty")} | {
        "halls": [hall | budgets[hall["hall"]] for hall in halls_with_today(document, plan)],
        "limits": plan["limits"][:LIMITS_IN_OVERVIEW],
        **cluster_overview(plan),
        "day": last_start(document),
        "limit_count": len(plan["limits"]),
        "scenario": document.get("scenario", {}),
        "synthetic": document.get("synthetic", False),
    }


def halls_with_today(document: Document, plan: Document) -> list[Document]:
    """A hall's `existing_kw` is after the moves. These add `today_kw`, and `moved_kw`: what comes less what goes."""
    moved: dict[str, float] = defaultdict(float)
    racks = {rack["name"]: rack for rack in document.get("racks", ())}
    for move in plan.get("moves", ()):
        rack = racks[move["rack"]]
        moved[move["hall"]] += rack["power_kw"]
        moved[rack["hall"]] -= rack["power_kw"]
    return [
        hall
        | {"today_kw": round(hall["existing_kw"] - moved[hall["hall"]], 6), "moved_kw": round(moved[hall["hall"]], 6)}
        if "existing_kw" in hall
        else hall
        for hall in plan["halls"]
    ]


def named_hall_slices(document: Document, plan: Document) -> dict[str, Document]:
    """With a `name` on each new rack, for the floor plan's search."""
    names = name_new_racks(document, plan)
    named = [rack | {"name": names[place_of(rack)]} for rack in plan.get("racks", ())]
    return hall_slices(document, plan | {"racks": named})


def hall_slices(document: Document, plan: Document) -> dict[str, Document]:
    """For each hall, a `document` and a `plan` in their usual shapes that hold that hall alone.

    Its racks are those that stand on `day`, and `booked` has those that come later.
    """
    day = last_start(document)
    pieces: dict[str, Document] = {
        hall["name"]: {
            "document": {"halls": [hall]} | {table: [] for table in HALL_TABLES},
            "plan": {"racks": [], "moves": [], "empty": []},
            "day": day,
            "booked": [],
        }
        for hall in document.get("halls", ())
    }
    for rack in document.get("racks", ()):
        if rack.get("start_on", "") > day:
            pieces[rack["hall"]]["booked"].append(rack)
    standing = [rack for rack in document.get("racks", ()) if stands_on(rack, day)]
    then = document | {"racks": standing}
    for side, source, tables in (("document", then, HALL_TABLES), ("plan", plan, ("racks", "empty"))):
        for table in tables:
            for record in source.get(table, ()):
                if "hall" in record:
                    pieces[record["hall"]][side][table].append(record)
    racks = {rack["name"]: rack for rack in document.get("racks", ())}
    for move in plan.get("moves", ()):
        rack = racks[move["rack"]]
        figures = {"gpus": 0} | {key: rack[key] for key in MOVED_FIGURES if key in rack}
        # A move belongs to both its halls, and the rack's own record is only in the first.
        for hall in {move["hall"], rack["hall"]}:
            pieces[hall]["plan"]["moves"].append(move | figures)
    return pieces


def study_overview(study: Document) -> Document:
    """A study's answer without the plans that back it."""
    if "replanned" in study:
        return study | {"replanned": {key: value for key, value in study["replanned"].items() if key != "plan"}}
    if "upgrades" not in study:
        return study
    return study | {"upgrades": [{k: v for k, v in upgrade.items() if k != "plan"} for upgrade in study["upgrades"]]}
