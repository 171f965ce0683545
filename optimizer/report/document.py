"""Assembles the plan document."""

from typing import Any

from optimizer.placing.occupancy import Occupancy
from optimizer.report import caveats, estimates, explain, figures, limits, periods
from optimizer.report.orders import order_records
from optimizer.report.reasons import Reasons
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem
from optimizer.site.timeline import upgraded

FORMAT = 1


def describe(
    document: Record, problem: Problem, plan: Plan, verdict: Record, occupancy: Occupancy | None
) -> dict[str, Any]:
    """Without a floor, the explanations are left empty."""
    over_time, overloads = _over_time(problem, plan, occupancy), limits.overloads(problem, plan)
    problem = upgraded(problem, plan.upgrades)
    racks = figures.rack_records(problem, plan)
    halls = figures.hall_records(problem, plan, racks)
    slowed = limits.slowest_failure(problem, plan)
    return {
        "format": max(FORMAT, document.get("format", FORMAT)),
        "site": problem.name,
        **verdict,
        "draw": problem.scenario.draw,
        "summary": figures.summary(problem, plan, racks, halls),
        "dark": limits.darkest_failure(problem, plan),
        **({"slowed": slowed} if slowed else {}),
        "assumptions": caveats.assumptions(document, problem),
        "not_given": caveats.not_given(document),
        "notes": [
            *caveats.slowed_gpus(slowed),
            *caveats.missing_day(document),
            *caveats.unconnected_racks(problem),
            *estimates.hardware_estimates(document, racks),
        ],
        "overloads": overloads,
        "orders": order_records(problem, plan, occupancy.ledger if occupancy else None),
        **explanations(occupancy, plan),
        **over_time,
        "halls": halls,
        "racks": racks,
        "moves": figures.move_records(problem, plan),
        "replaced_cabinets": figures.replaced_cabinets(problem, plan),
        "limits": limits.limit_records(problem, plan),
    }


def _over_time(problem: Problem, plan: Plan, occupancy: Occupancy | None) -> dict[str, Any]:
    found: dict[str, Any] = {"upgrades": figures.purchase_records(problem, plan)} if problem.scenario.upgrades else {}
    if problem.has_periods:
        found["periods"] = periods.period_records(problem, plan, occupancy)
        found["runs_out"] = periods.runs_out(found["periods"])
    return found


def explanations(occupancy: Occupancy | None, plan: Plan) -> dict[str, Any]:
    if occupancy is None:
        return {"next_server": [], "stranded": [], "empty": []}
    reasons = Reasons(occupancy)
    empty = explain.empty_positions(reasons, plan)
    return {"next_server": explain.next_server(reasons), "stranded": explain.stranded(reasons, empty), "empty": empty}
