"""The limits that a plan exceeds in a problem other than its own, such as with every rack at its nameplate."""

from typing import Any

from optimizer.site import words
from optimizer.site.amounts import Amount, as_float
from optimizer.site.planned import PlannedSite
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.timeline import by_period


def exceeded(problem: Problem, plan: Plan) -> list[dict[str, Any]]:
    """Each in its worst case and period, and the furthest over first."""
    worst: dict[LimitKey, tuple[float, LimitKey, Amount, Amount]] = {}
    for then, so_far in by_period(problem, plan):
        loads = PlannedSite(then, so_far).loads
        for key in loads.over:
            load, rating = loads.on(key), then.rating(key)
            if (share := load / max(rating, 1)) >= worst.get(key.normal, (0,))[0]:
                worst[key.normal] = share, then.dated(key), load, rating
    return [
        {"kind": key.kind, "name": key.name, "hall": key.hall, "failed": key.failed, "unit": words.unit(key)}
        | {"label": words.label(key) + words.condition(key), "load": as_float(load), "limit": as_float(rating)}
        | {"over": as_float(load - rating)}
        for _, key, load, rating in sorted(worst.values(), key=lambda each: -each[0])
    ]
