"""Reads off a plan the least changes to the site that make it valid, and checks it on the site so changed."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from optimizer.checking.check import find_faults, servers_by_build
from optimizer.report.figures import move_records, rack_records
from optimizer.site import words
from optimizer.site.amounts import ONE, Amount
from optimizer.site.hardware import Record
from optimizer.site.loads import Loads, arriving, loads_after, loads_today
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.reading import LIMIT_FIELDS, read_problem

NAMED_CHANGES = 6


class Change(NamedTuple):
    table: str
    name: str
    hall: str | None
    field: str
    before: float
    after: float
    unit: str
    label: str


def checked_upgrade(document: Record, problem: Problem, plan: Plan, base_gpus: int) -> dict[str, Any] | None:
    """The upgrade that this plan needs. None if the plan fails the check even with it."""
    changes = [
        *_limit_changes(document, problem, plan),
        *_position_changes(problem, plan),
        *_scenario_changes(problem, plan),
    ]
    upgraded = read_problem(with_changes(document, [change._asdict() for change in changes]))
    if find_faults(upgraded, plan):
        return None
    gpus = sum(map(problem.scenario.gpus_of, plan.racks))
    layout = {"racks": rack_records(upgraded, plan), "moves": move_records(upgraded, plan)}
    return {
        "sentence": _sentence(changes, gpus, base_gpus),
        "gain": gpus - base_gpus,
        "gpus": gpus,
        "base_gpus": base_gpus,
        "changes": [change._asdict() for change in changes],
        "plan": {"format": 1, "site": problem.name, "status": "feasible", "gpus": gpus, "bound": None, **layout},
    }


def thing_of(change: Record) -> tuple[object, ...]:
    """What a change is made to. A power node's two ratings are one thing."""
    name = change["before"] if change["table"] == "positions" else change["name"]
    return change["table"], name, change["hall"], None if change["table"] == "power_nodes" else change["field"]


def things_changed(upgrade: Record) -> int:
    return len(set(map(thing_of, upgrade["changes"])))


def rebased(upgrade: dict[str, Any], base_gpus: int) -> dict[str, Any]:
    sentence = _sentence([Change(**change) for change in upgrade["changes"]], upgrade["gpus"], base_gpus)
    return upgrade | {"sentence": sentence, "gain": upgrade["gpus"] - base_gpus, "base_gpus": base_gpus}


def against_base(upgrade: dict[str, Any], bound: int | None) -> dict[str, Any]:
    """Says whether a plan as good might exist without the upgrade, as far as `bound` on the base goes."""
    return upgrade | {"within_gap": bound is None or upgrade["gpus"] <= bound}


def with_changes(document: Record, changes: list[Record]) -> dict[str, Any]:
    changed = {**document, "scenario": dict(document["scenario"])}
    by_table: dict[str, dict[tuple[object, ...], Record]] = {}
    for change in changes:
        target = change["before"] if change["table"] == "positions" else change["name"]
        by_table.setdefault(change["table"], {})[change["hall"], target, change["field"]] = change
    for table, wanted in by_table.items():
        holder = changed["scenario"] if table in ("builds", "profile_supply") else changed
        if table == "scenario":
            changed["scenario"] |= {change["field"]: change["after"] for change in wanted.values()}
        else:
            holder[table] = [_changed(table, record, wanted) for record in holder[table]]
    return changed


def _changed(table: str, record: Record, wanted: dict[tuple[object, ...], Record]) -> Record:
    name = record.get("name", record.get("server_profile"))
    keys = {
        field: (record.get("hall"), value if table == "positions" else name, field)
        for field, value in record.items()
        if field != "feeds"
    }
    return {**record, **{field: wanted[key]["after"] for field, key in keys.items() if key in wanted}}


def _needed(problem: Problem, plan: Plan) -> dict[LimitKey, Amount]:
    """The load that each broken limit must carry. A node's failure cases are gathered under the failure "*"."""
    today, after, added = loads_today(problem), loads_after(problem, plan), Loads(problem, arriving(problem, plan))
    cases = (LimitKey("power", node, None, failed) for node, failed in today.shifts.keys() | after.shifts.keys())
    needed: dict[LimitKey, Amount] = {}
    for key in (*problem.ratings, *cases):
        load = max(today.on(key), after.on(key))
        if load > problem.rating(key) and added.on(key) > 0:
            slot = key._replace(failed="*") if key.failed else key
            needed[slot] = max(load, needed.get(slot, 0))
    return needed


def _limit_changes(document: Record, problem: Problem, plan: Plan) -> Iterator[Change]:
    needed, scenario = _needed(problem, plan), problem.scenario
    for kind, (table, field) in LIMIT_FIELDS.items():
        margin = (
            scenario.power_margin
            if "power" in kind
            else 0
            if kind in ("row_weight", "pod_gpus")
            else scenario.cooling_margin
        )
        for record in document.get(table, ()) if margin < 1 else ():
            key = LimitKey(kind, record["name"], record.get("hall"))
            normal, failure = (
                math.ceil(Fraction(needed.get(k, 0), ONE) / (1 - margin)) for k in (key, key._replace(failed="*"))
            )
            ratings = {field: max(normal, failure)}
            if kind == "power" and record.get("failover_kw"):
                ratings = {field: normal, "failover_kw": max(normal, failure)}
            for name, after in ratings.items():
                if after > record.get(name, math.inf):
                    label = ("the failover rating of " if name == "failover_kw" else "") + words.label(key)
                    yield Change(table, key.name, key.hall, name, record[name], after, words.unit(key), label)


def _position_changes(problem: Problem, plan: Plan) -> Iterator[Change]:
    places = [rack.place for rack in plan.racks] + [move.place for move in plan.moves]
    needed: dict[tuple[str, str, Amount], Amount] = {}
    counts: Counter[tuple[str, str, Amount]] = Counter()
    for place, (_, load) in zip(places, arriving(problem, plan), strict=True):
        position = problem.positions[place]
        for field, limit, amount in (
            ("max_kw", position.max_power, load.power),
            ("max_kg", position.max_weight, load.weight),
        ):
            if limit is not None and amount > limit:
                key = place.hall, field, limit
                needed[key], counts[key] = max(amount, needed.get(key, 0)), counts[key] + 1
    for (hall, field, limit), amount in needed.items():
        name = words.counted(counts[hall, field, limit], "position")
        label = f"the {'power' if field == 'max_kw' else 'weight'} limit of {name} in {words.named('hall', hall)}"
        unit = "kW" if field == "max_kw" else "kg"
        yield Change("positions", name, hall, field, limit / ONE, -(-amount // ONE), unit, label)


def _scenario_changes(problem: Problem, plan: Plan) -> Iterator[Change]:
    scenario, used = problem.scenario, servers_by_build(plan)
    for name, build in scenario.builds.items():
        if build.supply is not None and used[name] > build.supply:
            yield Change(
                "builds", name, None, "supply", build.supply, used[name], "servers", f"the supply of build {name}"
            )
    for profile, supply in scenario.profile_supply.items():
        servers = sum(used[name] for name, build in scenario.builds.items() if build.profile == profile)
        if servers > supply:
            yield Change(
                "profile_supply", profile, None, "servers", supply, servers, "servers", f"the supply of {profile}"
            )
    if len(plan.moves) > scenario.max_moves:
        yield Change(
            "scenario", "moves", None, "max_moves", scenario.max_moves, len(plan.moves), "racks", "the moves allowed"
        )


def _sentence(changes: list[Change], gpus: int, base_gpus: int) -> str:
    if not changes:
        return f"No upgrade is needed: a plan with {gpus:,} GPUs fits the site as it is."
    parts = [f"{c.label} from {c.before:,.10g} to {c.after:,.10g} {c.unit}" for c in changes[:NAMED_CHANGES]]
    if len(changes) > NAMED_CHANGES:
        parts.append(words.counted(len(changes) - NAMED_CHANGES, "more rating"))
    # A run with no plan counts as 0 GPUs, though some may fit the site as it is.
    gain = f"{gpus - base_gpus:,} more GPUs ({gpus:,} against {base_gpus:,})" if base_gpus else f"{gpus:,} GPUs"
    return f"For {gain}, raise {words.listed(parts)}."
