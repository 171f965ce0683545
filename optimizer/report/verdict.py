"""How good the plan is proven to be, in figures and in one sentence."""

from dataclasses import replace
from typing import Any

from optimizer.report.figures import cost_of
from optimizer.site import words
from optimizer.site.problem import Problem
from optimizer.site.timeline import worth_of_plan
from optimizer.solving.solve import Outcome
from optimizer.solving.stages import Reached

Record = dict[str, Any]

# How a sentence says why a search ended with something unproven.
ENDINGS = {
    "time": "Time ran out",
    "stopped": "The run was stopped",
    "stalled": "The search stopped making progress",
    "gap": "The search reached the scenario's gap",
}


def verdict(problem: Problem, outcome: Outcome, *, stopped: bool) -> Record:
    scenario, gpus = problem.scenario, outcome.occupancy.total_gpus
    if outcome.shortfalls:
        return _no_plan(outcome, stopped=stopped)
    reached = outcome.goal("gpus")
    bound = int(reached.bound) if reached and reached.bound is not None else None
    bound = scenario.target_gpus if scenario.objective == "target" else bound
    objective = _objective(problem, outcome)
    gap = gap_of(objective["value"], objective["bound"])
    main_goals = [
        goal for goal in outcome.goals if not goal.tie_break and goal.name not in ("fewest halls", "fewest racks")
    ]
    settled = objective["proven"] and all(goal.proven for goal in main_goals)
    if scenario.objective == "cost" and not problem.has_periods:
        bound = gpus if settled else None  # It is proven cheapest with these GPUs, and no more were sought.
    optimal = settled and (bound == gpus or problem.has_periods)
    ended = "proven" if optimal else _ending(outcome, stopped=stopped)
    if not optimal and gap is not None and scenario.stop_gap and gap <= scenario.stop_gap:
        ended = "gap"
    status = "optimal" if optimal else "feasible"
    rival = "plan that places these orders" if scenario.orders else "plan"
    headline = _headline(gpus, objective, gap, rival, ENDINGS.get(ended, ""))
    placed = {rack.order for rack in outcome.plan.racks}
    if left_out := [order.name for order in scenario.orders if order.name not in placed]:
        headline = _headline(gpus, objective, gap, "plan that places as much on order", ENDINGS.get(ended, ""))
        missing = f"Order {left_out[0]} is" if len(left_out) == 1 else f"{len(left_out):,} orders are"
        unsure = f" {ENDINGS[ended]} before that was settled." if unsettled_orders(problem, outcome) else ""
        headline = f"{missing} not placed.{unsure} {headline}"
    elif scenario.objective == "orders":
        headline = f"Every order is placed. {headline}"
    return {
        "status": status,
        "gpus": gpus,
        "bound": bound,
        "gap": gap,
        "headline": headline.strip(),
        "ended": ended,
        "objective": objective,
    } | (_gpu_days(problem, outcome, optimal=optimal) if problem.has_periods else {})


def _gpu_days(problem: Problem, outcome: Outcome, *, optimal: bool) -> Record:
    """Under another objective, `gpu_days_bound` holds among the plans that are as good at that."""
    by_gpus = replace(problem, scenario=replace(problem.scenario, objective="gpus"))
    value, reached = round(worth_of_plan(by_gpus, outcome.plan)), outcome.goal("gpu_days")
    bound = round(reached.bound) if reached and reached.bound is not None else value if optimal else None
    return {"gpu_days": value, "gpu_days_bound": bound}


def unsettled_orders(problem: Problem, outcome: Outcome) -> list[str]:
    """Those that are not placed, and not proven to have no room."""
    placed = {rack.order for rack in outcome.plan.racks}
    goals = [goal for goal in outcome.goals if goal.name == "orders"]
    # Priorities that no position takes have no goal, so the search is done once it has passed on to another kind.
    passed = any(goal.name not in ("shortfall", "orders") for goal in outcome.goals)
    settled = passed and all(goal.proven for goal in goals)
    return [] if settled else [order.name for order in problem.scenario.orders if order.name not in placed]


def _ending(outcome: Outcome, *, stopped: bool) -> str:
    return "stopped" if stopped else "time" if outcome.out_of_time else "stalled"


def gap_of(value: float, bound: float | None) -> float | None:
    """As a share of the larger of the two."""
    if bound is None:
        return None
    return round(abs(bound - value) / max(bound, value), 6) if bound != value else 0.0


def _no_plan(outcome: Outcome, *, stopped: bool) -> Record:
    reached = outcome.goal("shortfall")
    least = -reached.bound if reached and reached.bound is not None else 0
    status, ended = ("infeasible", "proven") if least > 0 else ("unknown", _ending(outcome, stopped=stopped))
    if least > 0:
        headline = f"No plan can meet this scenario: any plan falls at least {words.counted(int(least), 'GPU')} short."
    else:
        headline = f"{ENDINGS[ended]} before a plan that meets this scenario was found."
        headline += " Try a longer time limit." if ended == "time" else ""
    return {
        "status": status,
        "gpus": 0,
        "bound": None,
        "gap": None,
        "headline": headline,
        "ended": ended,
        "objective": None,
    }


def _objective(problem: Problem, outcome: Outcome) -> Record:
    name, occupancy = str(problem.scenario.objective), outcome.occupancy
    if name == "target":
        pods = outcome.goal("fewest pods")
        used = len(+occupancy.gpus["pod"])
        reached = Reached(name, used, -pods.bound if pods and pods.bound is not None else None)
        return _record(reached, "pods", proven=reached.bound == used)
    if name == "cost":
        cost, found = cost_of(problem, outcome.plan), outcome.goal("cost")
        least = None if found is None or found.bound is None else max(0, cost - (found.bound - found.value))
        same = {"for_as_many": "GPU-days" if problem.has_periods else "GPUs"}
        return _record(Reached(name, cost, least), "in money", proven=bool(found and found.proven)) | same
    if problem.has_periods:
        name = "gpu_days" if name == "gpus" else name
        worth, found = worth_of_plan(problem, outcome.plan), outcome.goal(name)
        most = None if found is None or found.bound is None else found.bound
        if found and most is not None and name == "throughput":
            most = worth + (most - found.value)
        unit = "GPU-days" if name == "gpu_days" else f"{problem.scenario.throughput_unit} × days"
        return _record(Reached(name, worth, most), unit, proven=most is not None and most <= worth)
    value = {
        "gpus": occupancy.total_gpus,
        "orders": occupancy.total_gpus,
        "racks": sum(rack.build is not None for rack in outcome.plan.racks),
        "throughput": sum(fill.throughput * servers for fill, servers in occupancy.servers.items() if servers),
    }[name]
    found = outcome.goal("gpus" if name == "orders" else name) or Reached(name, value, None)
    # The model rounds throughput, so its bound is carried over as a distance from the plan.
    bound = None if found.bound is None else value + (found.bound - found.value)
    unit = {"gpus": "GPUs", "orders": "GPUs", "racks": "GPU racks", "throughput": problem.scenario.throughput_unit}[
        name
    ]
    return _record(Reached(name, value, bound), unit, proven=found.proven)


def _record(reached: Reached, unit: str, *, proven: bool) -> Record:
    value, bound = (
        None if n is None else int(n) if n == int(n) else round(n, 1) for n in (reached.value, reached.bound)
    )
    return {"name": reached.name, "value": value, "bound": bound, "proven": proven, "unit": unit}


def _headline(gpus: int, objective: Record, gap: float | None, rival: str, ending: str) -> str:
    name, value, bound, unit = (objective[key] for key in ("name", "value", "bound", "unit"))
    new = words.counted(gpus, "new GPU")
    if name == "orders":
        return f"The orders that are placed hold {new}." if gpus else ""
    if name == "target":
        proof = f"No {rival} uses fewer." if objective["proven"] else "Fewer may be possible."
        return f"Exactly {new} fit in {words.counted(value, 'pod')}. {proof}"
    if name == "cost":
        cheaper = f"No {rival} costs less for as many {objective['for_as_many']}"
        proof = f"{cheaper}." if objective["proven"] else f"{ending} before that was proven the least."
        if bound and not objective["proven"]:
            proof = f"No {rival} costs less than {bound:,.0f} for as many {objective['for_as_many']}."
        return f"{new} cost {value:,.0f}. {proof}"
    found = f"{new} fit" if name == "gpus" else f"{new} {'stand in' if name == 'racks' else 'give'} {value:,.0f} {unit}"
    if objective["proven"]:
        return f"{found}, and no {rival} has more." if gpus else "No new GPU fits."
    if bound is None or gap is None:
        return f"{found}. {ending} before a ceiling was proven."
    return f"{found}. No {rival} has more than {bound:,.0f}, so this is within {gap:.2%} of the best."
