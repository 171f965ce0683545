"""Load and headroom of every limit, and what one power failure takes down."""

from collections import Counter
from typing import Any

from optimizer.site import words
from optimizer.site.amounts import Amount, as_float
from optimizer.site.planned import loads_today, planned_site
from optimizer.site.problem import LimitKey, Plan, Problem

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


def overloads(problem: Problem) -> list[str]:
    """The limits that are exceeded today, each in its worst case."""
    today = loads_today(problem)
    worst, sentences = today.worst_failures(), dict[LimitKey, str]()
    for key in today.over:
        if key.failed in (None, worst.get(key.name)):
            load, rating = (words.quantity(amount, key) for amount in (today.on(key), problem.rating(key)))
            text = f"{words.overloaded(problem.dated(key))}, with {load} against a limit of {rating}"
            sentences.setdefault(key.normal, words.sentence(f"{text}, and takes no new load"))
    return list(sentences.values())


def darkest_failure(problem: Problem, plan: Plan) -> Record | None:
    """The one failure that leaves the most GPUs with no feed, or with fewer than their servers need."""
    if not problem.power:
        return None
    new, old = Counter[tuple[tuple[str, ...], int]](), Counter[tuple[tuple[str, ...], int]]()
    for rack in planned_site(problem, plan).racks.values():
        (new if rack.is_new else old)[rack.hookup.feeds, rack.feeds_needed] += rack.gpus
    lost, lost_new = _gpus_lost(problem, old + new), _gpus_lost(problem, new)
    node = max(lost, key=lambda node: (lost[node], -len(problem.power.paths[node])), default=None)
    return {"node": node, "gpus": lost[node or ""], "new_gpus": lost_new[node or ""]}


def _gpus_lost(problem: Problem, gpus_on: Counter[tuple[tuple[str, ...], int]]) -> Counter[str]:
    lost: Counter[str] = Counter()
    for (feeds, needed), gpus in (+gpus_on).items():
        for node, left in problem.power.spread(feeds).feeds_left.items():
            if left < needed:
                lost[node] += gpus
    return lost
