"""Reads off a plan the least changes to the site that make it valid, and checks it on the site so changed."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from optimizer.checking.check import broken_limits, find_faults, servers_by_build
from optimizer.report.figures import move_records, rack_records
from optimizer.site import dates, words
from optimizer.site.amounts import ONE, Amount, ceil_div, exact
from optimizer.site.hardware import Record
from optimizer.site.kinds import SHARED_KINDS, PositionKind
from optimizer.site.planned import planned_site
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.reading import read_problem
from optimizer.studies.standard_sizes import standard_size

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
    needed: float | None = None  # where `after` is the standard size above it
    made_of: str = ""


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
    # What is added to a limit stays when its rating changes later.
    added = {(c["table"], c["name"], c["field"]): exact(c["after"]) - exact(c["before"]) for c in changes}
    if later := document.get("capacity_changes"):
        changed["capacity_changes"] = [
            each | {"value": float(exact(each["value"]) + added.get(_rating_of(each), 0))} for each in later
        ]
    return changed


def _rating_of(capacity_change: Record) -> tuple[str, str, str]:
    kind, name, field = dates.limit_of(capacity_change)
    return kind.table, name, field


def _changed(table: str, record: Record, wanted: dict[tuple[object, ...], Record]) -> Record:
    name = record.get("name", record.get("server_profile"))
    keys = {
        field: (record.get("hall"), value if table == "positions" else name, field)
        for field, value in record.items()
        if field != "feeds"
    }
    return {**record, **{field: wanted[key]["after"] for field, key in keys.items() if key in wanted}}


def _limit_changes(document: Record, problem: Problem, plan: Plan) -> Iterator[Change]:
    normal, in_failure = Counter[LimitKey](), Counter[LimitKey]()
    for case in broken_limits(problem, plan):
        needed = in_failure if case.key.failed else normal
        needed[case.key.owner] = max(needed[case.key.owner], case.today, case.after)
    later = set(map(_rating_of, document.get("capacity_changes", ())))
    for kind in SHARED_KINDS.values():
        usable = (1 - problem.scenario.margin_of(kind)) * ONE
        for record in kind.records(document):
            key = LimitKey(kind.name, record["name"], record.get("hall"))
            if not usable or kind.field not in record or not (normal[key] or in_failure[key]):
                continue
            own, highest = math.ceil(normal[key] / usable), math.ceil(max(normal[key], in_failure[key]) / usable)
            ratings = {kind.field: own, "failover_kw": highest} if record.get("failover_kw") else {kind.field: highest}
            least = 0.0  # A failover rating is never below the capacity.
            for field, after in ratings.items():
                if max(after, least) > record[field]:
                    label = ("the failover rating of " if field == "failover_kw" else "") + words.label(key)
                    label += " (and its later ratings by as much)" if (kind.table, key.name, field) in later else ""
                    size, made_of = (least, "") if least >= after else standard_size(kind.table, record, field, after)
                    figures = record[field], size, kind.unit, label, after if size > after else None, made_of
                    least = size
                    yield Change(kind.table, key.name, key.hall, field, *figures)


def _position_changes(problem: Problem, plan: Plan) -> Iterator[Change]:
    needed: dict[tuple[str, PositionKind, Amount], list[Amount]] = {}
    for rack in planned_site(problem, plan).arriving:
        for place in rack.places:
            for kind, most in problem.positions[place].limits:
                amount = ceil_div(rack.load[kind.pressed_by], rack.needs.width if kind.spreads else 1)
                if amount > most and (kind.spreads or place == rack.place):
                    needed.setdefault((place.hall, kind, most), []).append(amount)
    for (hall, kind, most), amounts in needed.items():
        name = words.counted(len(amounts), "position")
        label = f"the {kind.label} of {name} in {words.named('hall', hall)}"
        yield Change(kind.table, name, hall, kind.field, most / ONE, ceil_div(max(amounts), ONE), kind.unit, label)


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


def _phrase(change: Change) -> str:
    text = f"{change.label} from {change.before:,.10g} to {change.after:,.10g} {change.unit}".strip()
    remarks = [change.made_of, f"{change.needed:,.10g} would do" if change.needed else ""]
    return f"{text} ({'; '.join(filter(None, remarks))})" if any(remarks) else text


def _sentence(changes: list[Change], gpus: int, base_gpus: int) -> str:
    if not changes:
        return f"No upgrade is needed: a plan with {gpus:,} GPUs fits the site as it is."
    parts = list(map(_phrase, changes[:NAMED_CHANGES]))
    if len(changes) > NAMED_CHANGES:
        parts.append(words.counted(len(changes) - NAMED_CHANGES, "more rating"))
    # A run with no plan counts as 0 GPUs, though some may fit the site as it is.
    gain = f"{gpus - base_gpus:,} more GPUs ({gpus:,} against {base_gpus:,})" if base_gpus else f"{gpus:,} GPUs"
    return f"For {gain}, raise {words.listed(parts)}."
