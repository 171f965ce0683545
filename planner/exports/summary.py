"""The plan on one page: its figures, and all that a reader must know before trusting them."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

from inventory.sitefile.overrides import what_ifs
from optimizer.site.words import counted
from planner.exports.circuit_tables import circuit_remarks
from planner.exports.coolant_tables import COOLANT_NOTE
from planner.exports.table import AMOUNT, COUNT, Row, Table, Value, numbers, text, tidy
from planner.planning import wording
from planner.planning.naming import Record
from planner.planning.planned_site import Layout, Status
from planner.planning.premises.statement import plain_assumptions, qualifier_of
from planner.planning.questions import STUDIES, seeks_gpus

STATUSES = {
    "optimal": "Optimal: no plan has more GPUs",
    "feasible": "Valid, not proven to have the most GPUs",
    "infeasible": "No plan: the scenario cannot be met",
    "unknown": "No plan was found",
}
STATUSES_OF_OTHER_OBJECTIVES = STATUSES | {
    "optimal": "Optimal: no plan meets the objective better",
    "feasible": "Valid, not proven to meet the objective best",
}
INSTALLER_NOTES = (
    "U1 is at the floor. Servers stand at the bottom of a rack, and switches and power shelves at the top.",
    "Limits are shown after the scenario's margins. A blank figure is unknown or does not apply; it is not zero.",
)
NEXT_SERVER_LINES = 5


class Figure(NamedTuple):
    label: str
    value: Value
    number_format: str = COUNT


def figures(layout: Layout) -> list[Figure]:
    plan = layout.plan
    totals, dark = plan.get("summary", {}), plan.get("dark") or {}
    most_gpus = seeks_gpus(dict(plan))
    status = (STATUSES if most_gpus else STATUSES_OF_OTHER_OBJECTIVES).get(plan.get("status", ""))
    assumed = plan.get("rests_on", {})
    found = [
        Figure("Site", plan["site"]),
        Figure("Scenario", layout.scenario.get("name")),
        Figure("Status", f"{status}, if what is assumed is true" if qualifier_of(plan) else status),
        Figure("How the search ended", wording.ending(plan) or None),
        Figure(
            "Limits", "What-if figures, not the inventory's: see Assumptions" if what_ifs(layout.document) else None
        ),
        Figure("Data", "Synthetic, not a real site" if layout.document.get("synthetic") else None),
        Figure("Objective", wording.OBJECTIVES[layout.scenario.get("objective", "gpus")] if layout.scenario else None),
        Figure("Planned at", wording.DRAWS.get(plan.get("draw", ""))),
        Figure("New GPUs", plan.get("gpus")),
        Figure("New GPUs on stated load", plan.get("measured", {}).get("stated_gpus")),
        Figure("Proven ceiling (GPUs)", plan.get("bound") if most_gpus else None),
        Figure("GPU-days", plan.get("gpu_days")),
        Figure("Proven ceiling (GPU-days)", plan.get("gpu_days_bound")),
        Figure("Gap", plan.get("gap"), "0.00%"),
        Figure("First fit places (GPUs)", plan.get("first_fit_gpus")),
        Figure("New servers", totals.get("servers")),
        Figure("New GPU racks", totals.get("gpu_racks")),
        Figure("New support racks", totals.get("support_racks")),
        Figure("New lineups", len(layout.lineups) or None),
        Figure("Racks to move", totals.get("moves")),
        Figure("Cabinets to replace", len(plan.get("replaced_cabinets", ())) or None),
        Figure("GPUs per rack", totals.get("gpus_per_rack"), AMOUNT),
        Figure("Power per rack (kW)", totals.get("kw_per_rack"), AMOUNT),
        Figure("New power (kW)", totals.get("new_kw"), AMOUNT),
        Figure("Existing power (kW)", totals.get("existing_kw"), AMOUNT),
        Figure("Existing GPUs", totals.get("existing_gpus")),
        Figure("Positions", totals.get("positions")),
        Figure("Positions left empty", totals.get("empty_positions")),
        Figure(
            "GPUs dark in the worst power failure", dark.get("gpus") if layout.document.get("power_nodes") else None
        ),
        Figure("That failure", dark.get("node")),
        Figure("Assumed load (kW)", assumed.get("assumed_kw"), AMOUNT),
        Figure("Assumed ratings", assumed.get("assumed_ratings")),
        Figure("Assumed positions", assumed.get("assumed_positions")),
        Figure("New GPUs on assumed floor", assumed.get("gpus_on_assumed_floor") or None),
        Figure("Solver", plan.get("solver")),
        Figure("Solve time (s)", plan.get("seconds"), AMOUNT),
    ]
    return [figure for figure in found if figure.value is not None]


def rests_on(layout: Layout) -> dict[str, list[str]]:
    found = layout.plan.get("rests_on", {})
    return {"What this rests on": [found["summary"], *found["sentences"]]} if found.get("sentences") else {}


def _study(study: Record, planned_gpus: int | None) -> str:
    unsure = sum(bool(upgrade.get("within_gap")) for upgrade in study.get("upgrades", ()))
    warning = f"The gain of {counted(unsure, 'upgrade')} lies inside that gap." if unsure else ""
    return " ".join(filter(None, (study["sentence"], wording.base_of(study, planned_gpus), warning)))


def remarks(layout: Layout) -> dict[str, list[str]]:
    plan, has_liquid = layout.plan, any(rack.placed.load.liquid for rack in layout.racks.values())
    sections = {
        "What falls short": plan.get("shortfalls"),
        "Orders that are not placed": [order["sentence"] for order in plan.get("orders", ()) if not order["placed"]],
        "Over time": [plan[part]["sentence"] for part in ("runs_out", "in_turn") if part in plan],
        "Costs": layout.accounts.remarks,
        "Circuits": circuit_remarks(layout),
        "Overloaded today": plan.get("overloads"),
        "What stops the next server": [stop["sentence"] for stop in plan.get("next_server", ())[:NEXT_SERVER_LINES]],
        "Studies": [_study(plan[study], plan.get("gpus")) for study in STUDIES if plan.get(study)],
        "Cluster": [plan[part]["sentence"] for part in ("fabric", "storage", "failures") if part in plan],
        "Limits that were not given": plan.get("not_given"),
        "Assumptions": [*plain_assumptions(plan), *INSTALLER_NOTES, *[COOLANT_NOTE] * has_liquid],
        "Notes": plan.get("notes"),
        "About the site": layout.document.get("description", "").splitlines(),
    }
    return {title: sentences for title, sentences in sections.items() if sentences}


def summary_table(layout: Layout) -> Table:
    """The summary sheet as plain rows, for CSV."""
    rows: list[tuple[Value, Value]] = [(figure.label, figure.value) for figure in figures(layout)]
    sections = rests_on(layout) | remarks(layout)
    rows += [(title, sentence) for title, sentences in sections.items() for sentence in sentences]
    return Table(text("Item", "Value"), rows)


def hall_totals(layout: Layout) -> Table:
    columns = [
        *text("Hall"),
        *numbers(COUNT, "Positions", "Existing racks", "New GPU racks", "New support racks", "New servers", "New GPUs"),
        *numbers(AMOUNT, "Existing power (kW)", "New power (kW)"),
    ]
    today: dict[str, float] = {}
    for record in layout.document.get("racks", ()):
        today[record["hall"]] = today.get(record["hall"], 0) + record["power_kw"]
    moved = (rack for rack in layout.racks.values() if rack.status is Status.MOVED)
    if between_halls := any(rack.record["hall"] != rack.place.hall for rack in moved):
        columns += numbers(AMOUNT, "Existing power before the moves (kW)")
    racks_in = {hall: list(racks) for hall, racks in groupby(layout.racks.values(), key=lambda rack: rack.place.hall)}
    rows: list[Row] = []
    for hall, positions in Counter(place.hall for place in layout.site.problem.positions).items():
        new = [rack for rack in racks_in.get(hall, ()) if rack.is_new]
        standing = [rack for rack in racks_in.get(hall, ()) if not rack.is_new]
        gpu_racks = sum(rack.status is Status.NEW for rack in new)
        counts = (len(standing), gpu_racks, len(new) - gpu_racks, sum(rack.servers for rack in new))
        power_kw = (tidy(sum(rack.power_kw for rack in racks)) for racks in (standing, new))
        before = [tidy(today.get(hall, 0))] if between_halls else []
        rows.append((hall, positions, *counts, sum(rack.gpus for rack in new), *power_kw, *before))
    return Table(columns, rows)
