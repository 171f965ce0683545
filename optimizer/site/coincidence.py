"""Metered racks do not all peak at once. A limit's relief is how much less it counts than the sum of its racks."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from optimizer.site.amounts import AIR, AIRFLOW, COOLANT, LIQUID, PARTS, POWER
from optimizer.site.hardware import Record
from optimizer.site.loads import normal_terms
from optimizer.site.problem import Hookup, LimitKey, Problem

STEPS_AT_ONCE = 512
# A rack's hookup, and for each field of Load that follows its draw, how much comes with one kW.
Habit = tuple[Hookup, tuple[tuple[int, float], ...]]


def reliefs(document: Record, problem: Problem, watts: Mapping[str, np.ndarray], factor: float) -> dict[str, Any]:
    """What a planning document holds as `coincidence`. `watts` has each rack's demand in the same steps.

    In a gap, which is NaN, a rack counts at its own peak. A limit passes over a step that none of its racks has.
    A rack that may move, or that has a date, would take its share of a relief away with it. So it earns none.
    """
    records = {record["name"]: record for record in document.get("racks", ())}
    groups: dict[Habit, list[str]] = defaultdict(list)
    for name, rack in problem.racks.items():
        if name in watts and rack.load.power and not (rack.movable or rack.start_on or rack.retire_on):
            groups[_habit(problem, records[name])].append(name)
    least = {name: float(np.nanmin(watts[name])) / 1000 for names in groups.values() for name in names}
    keys, press = _pressure(problem, list(groups))
    if not keys:
        return {"factor": factor, "least_kw": least, "reliefs": []}
    summed = press @ np.array([math.fsum(records[name]["power_kw"] for name in names) for names in groups.values()])
    peaks = [np.array([[np.nanmax(watts[name])] for name in names]) for names in groups.values()]
    highest = np.zeros(len(keys))
    for start in range(0, len(watts[next(iter(least))]), STEPS_AT_ONCE):
        drawn, read = [], []
        for names, peak in zip(groups.values(), peaks, strict=True):
            gaps = np.isnan(block := np.array([watts[name][start : start + STEPS_AT_ONCE] for name in names]))
            drawn.append(np.where(gaps, peak, block).sum(axis=0, dtype=float))
            read.append(~gaps.all(axis=0))
        loads = press @ np.array(drawn) * (press @ np.array(read) > 0)
        highest = np.maximum(highest, loads.max(axis=1) / 1000)
    found = dict(zip(keys, summed - factor * highest, strict=True))
    return {"factor": factor, "least_kw": least, "reliefs": _records(found)}


def without_racks(document: Record, problem: Problem, names: Collection[str]) -> dict[str, Any]:
    """The document once these racks are gone.

    It holds no readings, so each is taken to have drawn its least at every limit's peak. That errs against the plan.
    """
    lesser = {**document, "racks": [rack for rack in document["racks"] if rack["name"] not in names]}
    if not (known := document.get("coincidence")):
        return lesser
    left = {LimitKey(*key): relief for *key, relief in known["reliefs"]}
    for rack in document["racks"]:
        if rack["name"] in names and rack["name"] in known["least_kw"]:
            share = max(0, rack["power_kw"] - known["factor"] * known["least_kw"][rack["name"]])
            weights = _weights(problem, _habit(problem, rack))
            left = {key: left.get(key.normal, 0) for key in weights} | left
            for key in left:
                left[key] -= share * (weights.get(key.normal, 0) + (weights.get(key, 0) if key.failed else 0))
    return lesser | {"coincidence": known | {"reliefs": _records(left)}}


def _records(found: Mapping[LimitKey, float]) -> list[list[Any]]:
    """Rounded down, but for the noise of binary arithmetic. A failure that is not listed has the normal relief."""
    floored = {key: max(0, math.floor(relief * 1e6 + 1e-3) / 1e6) for key, relief in found.items()}
    listed = (key for key in floored if floored[key] != (floored.get(key.normal, 0) if key.failed else 0))
    return [[key.kind, key.name, key.hall, key.failed, floored[key]] for key in listed]


def _habit(problem: Problem, record: Record) -> Habit:
    """An airflow or a coolant flow that a rack states stays the same whatever it draws."""
    rack = problem.racks[record["name"]]
    fields = [POWER, AIR, LIQUID, *([] if "airflow_cfm" in record else [AIRFLOW])]
    fields += [] if "coolant_lpm" in record else range(COOLANT, len(rack.load))
    return rack.hookup, tuple((field, round(rack.load[field] / rack.load.power, 15)) for field in fields)


def _weights(problem: Problem, habit: Habit) -> dict[LimitKey, float]:
    """What one kW puts on each limit. For a failure, the change from normal. A drill may ask about a common node."""
    hookup, per_kw, power = habit[0], dict(habit[1]), problem.power
    weights: dict[LimitKey, float] = defaultdict(float)
    for key, field, parts in normal_terms(problem, hookup):
        if per_kw.get(field):
            weights[key] += per_kw[field] * parts / PARTS
    normal = power.spread(hookup.feeds).normal
    for failed in normal:
        shares = power.shares(hookup.feeds, failed)
        for node in {**normal, **shares}:
            change = shares.get(node, 0) - normal.get(node, 0)
            if change and node not in problem.circuits and power.route(node, failed):
                weights[LimitKey("power", node, None, failed)] = change / PARTS
    return weights


def _pressure(problem: Problem, habits: list[Habit]) -> tuple[list[LimitKey], sparse.csr_array]:
    """The limits and failure cases, and a row for each with what one kW of each habit puts on it."""
    rows: dict[LimitKey, dict[int, float]] = defaultdict(dict)
    for column, habit in enumerate(habits):
        for key, weight in _weights(problem, habit).items():
            rows[key][column] = weight
    entries = [
        (index, column, weight)
        for index, (key, row) in enumerate(rows.items())
        for part in (row, rows.get(key.normal, {}) if key.failed else {})
        for column, weight in part.items()
    ]
    at_rows, at_columns, weights = zip(*entries, strict=True) if entries else ((), (), ())
    return list(rows), sparse.csr_array((weights, (at_rows, at_columns)), shape=(len(rows), len(habits)))
