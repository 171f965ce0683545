"""Assembles the plan document."""

from typing import Any

from optimizer.placing.occupancy import Occupancy
from optimizer.report import caveats, estimates, explain, figures, limits
from optimizer.report.orders import order_records
from optimizer.report.reasons import Reasons
from optimizer.site.hardware import Record
from optimizer.site.problem import Plan, Problem

FORMAT = 1


def describe(
    document: Record, problem: Problem, plan: Plan, verdict: Record, occupancy: Occupancy | None
) -> dict[str, Any]:
    """Without a floor, the explanations are left empty."""
    racks = figures.rack_records(problem, plan)
    halls = figures.hall_records(problem, plan, racks)
    return {
        "format": FORMAT,
        "site": problem.name,
        **verdict,
        "draw": problem.scenario.draw,
        "summary": figures.summary(problem, plan, racks, halls),
        "dark": limits.darkest_failure(problem, plan),
        "assumptions": caveats.assumptions(document, problem),
        "not_given": caveats.not_given(document),
        "notes": [*caveats.unconnected_racks(problem), *estimates.hardware_estimates(document, racks)],
        "overloads": limits.overloads(problem),
        "orders": order_records(problem, plan, occupancy.ledger if occupancy else None),
        **explanations(occupancy, plan),
        "halls": halls,
        "racks": racks,
        "moves": figures.move_records(problem, plan),
        "replaced_cabinets": figures.replaced_cabinets(problem, plan),
        "limits": limits.limit_records(problem, plan),
    }


def explanations(occupancy: Occupancy | None, plan: Plan) -> dict[str, Any]:
    if occupancy is None:
        return {"next_server": [], "stranded": [], "empty": []}
    reasons = Reasons(occupancy)
    empty = explain.empty_positions(reasons, plan)
    return {"next_server": explain.next_server(reasons), "stranded": explain.stranded(reasons, empty), "empty": empty}
