"""How good a plan is proven to be, when it took several searches to find it."""

from collections.abc import Sequence
from typing import Any

from optimizer.report.verdict import ENDINGS, gap_of
from optimizer.site.hardware import Record
from optimizer.site.words import counted

# The keys that only the search can give. A review of the plan works out all others again.
VERDICT_KEYS = (
    "orders",
    "status",
    "bound",
    "gap",
    "headline",
    "ended",
    "objective",
    "first_fit_gpus",
    "solver",
    "shortfalls",
    "gpu_days_bound",
    "in_turn",
)
# The objectives of which less is better.
_LEAST = ("target", "cost")


def has_plan(plan: Record) -> bool:
    return plan["status"] in ("optimal", "feasible")


def worth(plan: Record) -> tuple[float, ...]:
    """Orders results, the best last. Of two with no plan, `unknown` beats `infeasible`: a plan may yet exist."""
    if not has_plan(plan):
        return 0, plan["status"] == "unknown"
    objective = plan["objective"]
    value = -objective["value"] if objective["name"] in _LEAST else objective["value"]
    served = plan.get("gpu_days", 0) if objective["name"] == "cost" else 0
    return 1, *(order["placed"] for order in plan["orders"]), served, value, plan["gpus"]


def under_ceilings(plan: Record, searches: Sequence[Record]) -> dict[str, Any]:
    """The plan with its status and bound taken from these searches, which together cover every possible plan."""
    possible = [search for search in searches if search["status"] != "infeasible"]
    if not possible or all(search is plan for search in possible):
        return dict(plan)
    if not has_plan(plan):
        headline = "No plan with room for its fabric was found that meets this scenario."
        headline += " Try a longer time limit." * (plan["ended"] == "time")
        return {**plan, "status": "unknown", "ended": _unproven_end(plan), "headline": headline}
    objective = plan["objective"]
    bounds = [search["bound"] for search in possible]
    goals = [search["objective"] and search["objective"]["bound"] for search in possible]
    bound = None if None in bounds else max(bounds)
    goal = None if None in goals else (min if objective["name"] in _LEAST else max)(goals)
    gap = gap_of(objective["value"], goal)
    # Orders come before the objective, so its bound says nothing of a plan that leaves more of them out.
    proven = gap == 0 and all(worth(plan) >= worth(search) for search in possible)
    objective = objective | {"bound": goal, "proven": proven}
    left_out = [order["name"] for order in plan["orders"] if not order["placed"]]
    settled = not left_out or all(search["status"] == "optimal" for search in possible)
    optimal = proven and settled and (bound == plan["gpus"] or "gpu_days" in plan)
    rival = "plan that places as much on order" if plan["orders"] else "plan"
    headline = _headline(plan["gpus"], objective, gap, rival, ENDINGS[_unproven_end(plan)])
    if left_out:
        missing = f"Order {left_out[0]} is" if len(left_out) == 1 else f"{len(left_out):,} orders are"
        headline = f"{missing} not placed. {headline}"
    days: list[Any] = [search.get("gpu_days_bound") for search in possible]
    return {
        **plan,
        **({"gpu_days_bound": None if None in days else max(days)} if "gpu_days" in plan else {}),
        "status": "optimal" if optimal else "feasible",
        "bound": bound,
        "gap": gap,
        "objective": objective,
        "ended": "proven" if optimal else _unproven_end(plan),
        "headline": headline,
    }


def _unproven_end(plan: Record) -> str:
    return "stalled" if plan["ended"] == "proven" else plan["ended"]


def _headline(gpus: int, objective: Record, gap: float | None, rival: str, ending: str) -> str:
    if not gpus:
        return "No new GPU fits with its fabric." if objective["proven"] else "No room was found for a GPU's fabric."
    found = f"{counted(gpus, 'new GPU')} fit with their fabric"
    if objective["name"] == "target":
        proof = "No plan uses fewer." if objective["proven"] else "Fewer may be possible."
        return f"Exactly {found}, in {counted(objective['value'], 'pod')}. {proof}"
    if objective["name"] == "cost":
        proof = "No plan with as many costs less." if objective["proven"] else "A cheaper plan may be possible."
        return f"{found} and cost {objective['value']:,.0f}. {proof}"
    if objective["name"] not in ("gpus", "orders"):
        found += f" and give {objective['value']:,.0f} {objective['unit']}"
    if objective["proven"]:
        return f"{found}, and no {rival} has more."
    if gap is None:
        return f"{found}. {ending} before a ceiling was proven."
    return f"{found}. No {rival} has more than {objective['bound']:,.0f}, so this is within {gap:.2%} of the best."
