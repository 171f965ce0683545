"""Load and headroom of every limit, and what one power failure takes down."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from optimizer.site import words
from optimizer.site.amounts import Amount, as_float
from optimizer.site.planned import loads_today, planned_site
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.timeline import by_period

Record = dict[str, Any]


def limit_records(problem: Problem, plan: Plan) -> list[Record]:
    """The fullest first."""
    today, after = loads_today(problem), planned_site(problem, plan).loads
    worst, records = after.worst_failures(), []
    # Of a row's stretches, which overlap, only the fullest is told.
    fullest = {
        max((LimitKey("stretch", each.name, hall) for each in stretches), key=after.on)
        for (hall, _), stretches in problem.stretches.items()
    }
    for key, rating in problem.ratings.items():
        if key.kind == "stretch" and key not in fullest:
            continue
        load, failure = after.on(key), None
        used = _share(load, rating)
        if key.kind == "power" and key.name in worst:
            case = key._replace(failed=worst[key.name])
            failure = {"failed": case.failed, **_fill_level(after.on(case), problem.rating(case))}
            used = max(used, _share(after.on(case), problem.rating(case)))
        names = {"kind": key.kind, "name": key.name, "hall": key.hall, "label": words.label(key)}
        figures = {"today": as_float(today.on(key)), **_fill_level(load, rating), "used": used}
        if day := problem.offsets.days.get(key):
            figures |= {"kept": as_float(problem.offsets.normal[key] + problem.relief(key)), "kept_for": day}
        records.append({**names, "unit": words.unit(key), **figures, "failure": failure})
    return sorted(records, key=lambda record: -record["used"])


def _fill_level(load: Amount, rating: Amount) -> Record:
    return {"load": as_float(load), "limit": as_float(rating), "headroom": as_float(rating - load)}


def _share(load: Amount, rating: Amount) -> float:
    return round(load / rating, 6) if rating else 1.0 + bool(load)


def overloads(problem: Problem, plan: Plan) -> list[str]:
    """The limits that existing racks exceed, each in its worst case of the first period in which they do."""
    sentences = dict[tuple[str, str, str | None], str]()
    for then, _ in by_period(problem, plan):
        today = loads_today(then)
        worst = today.worst_failures()
        for key in today.over:
            if key.failed in (None, worst.get(key.name)):
                # A row's stretches overlap, so one hot rack overloads several.
                name = key.name.partition(" of ")[2] if key.kind == "stretch" else key.name
                sentences.setdefault((key.kind, name, key.hall), _overload(then, key, today.on(key)))
    return list(sentences.values())


def _overload(problem: Problem, key: LimitKey, load: Amount) -> str:
    rating = problem.rating(key)
    amounts = f"with {words.quantity(load, key)} against a limit of {words.quantity(rating, key)}"
    if problem.later_day(key):
        amounts = f"by {words.quantity(load - rating, key)}"
    until = " until that ends" if problem.has_periods else ""
    return words.sentence(f"{words.overloaded(problem.dated(key))}, {amounts}, and takes no new load{until}")


def darkest_failure(problem: Problem, plan: Plan) -> Record | None:
    """The one failure that leaves the most GPUs with no feed or, unless they may slow down, with too few."""
    throttled = problem.scenario.throttle_on_failure
    return _worst_failure(problem, plan, lambda left, needed: left < (1 if throttled else needed))


def slowest_failure(problem: Problem, plan: Plan) -> Record | None:
    """Where GPUs may slow down: the one failure that leaves the most of them running on too few feeds."""
    if not problem.scenario.throttle_on_failure:
        return None
    return _worst_failure(problem, plan, lambda left, needed: 0 < left < needed)


def _worst_failure(problem: Problem, plan: Plan, is_hit: Callable[[int, int], bool]) -> Record | None:
    """`is_hit` takes the feeds that a rack has left, and those that it needs for full speed."""
    if not problem.power:
        return None
    gpus_on, lost, lost_new = Counter[tuple[tuple[str, ...], int, bool]](), Counter[str](), Counter[str]()
    for rack in planned_site(problem, plan).racks.values():
        gpus_on[rack.hookup.feeds, rack.feeds_needed, rack.is_new] += rack.gpus
    for (feeds, needed, is_new), gpus in sorted((+gpus_on).items(), key=lambda each: each[0][2]):
        for node, left in problem.power.spread(feeds).feeds_left.items():
            if is_hit(left, needed):
                lost[node] += gpus
                lost_new[node] += gpus * is_new
    worst = max(lost, key=lambda node: (lost[node], -len(problem.power.paths[node])), default=None)
    return {"node": worst, "gpus": lost[worst or ""], "new_gpus": lost_new[worst or ""]}
