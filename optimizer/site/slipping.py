"""A roadmap's document with some of its dates later, or its demand higher."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from fractions import Fraction
from typing import Any, NamedTuple

from optimizer.site import dates, words
from optimizer.site.amounts import exact
from optimizer.site.hardware import Record

DEMAND = "demand"
MOST_SLIP = 520
DRAWS = 20  # from the ranges, unless another number is asked for
NAMED = 2


class Slip(NamedTuple):
    """Something that may come late, by so many weeks. The demand may be higher, by so many per cent."""

    key: str
    label: str
    unit: str = "weeks"


def slips_of(document: Record) -> list[Slip]:
    scenario, arriving = document["scenario"], defaultdict[str, list[str]](list)
    for change, rise in _rises(document):
        if rise > 0:
            arriving[change["date"]].append(change["name"])
    found = [Slip(f"capacity/{day}", f"{_some(names)}, due {day}") for day, names in sorted(arriving.items())]
    builds = dict.fromkeys(delivery["build"] for delivery in scenario.get("deliveries", ()))
    found += [Slip(f"deliveries/{build}", f"Deliveries of {build}") for build in builds]
    for table, field, label in (("positions", "ready_on", "Positions due"), ("racks", "retire_on", "Retirements due")):
        days = sorted({record[field] for record in document.get(table, ()) if field in record})
        found += [Slip(f"{table}/{day}", f"{label} {day}") for day in days]
    found += [Slip("upgrades", "The upgrades")] * bool(scenario.get("upgrades"))
    has_demand = any("demand_gpus" in period for period in scenario.get("periods", ()))
    return found + [Slip(DEMAND, "Demand is higher", "%")] * has_demand


def _some(names: list[str]) -> str:
    return words.first_few(names, NAMED) if len(names) > NAMED + 1 else words.listed(names)


def slipped(document: Record, plan: Record, amounts: Mapping[str, int]) -> dict[str, Any]:
    """An upgrade is late against the period in which the plan first buys it."""
    scenario = dict(document["scenario"])

    def moved(record: Record, field: str, key: str) -> Record:
        return {**record, field: _later(record[field], amounts[key])} if field in record and key in amounts else record

    starts = {period["name"]: period["start"] for period in scenario["periods"]}
    bought = {each["name"]: starts[each["period"]] for each in reversed(plan.get("upgrades", ()))}
    if amounts.get("upgrades"):
        due = ({"ready_on": dates.first_day(document)} | upgrade for upgrade in scenario["upgrades"])
        due = (each | {"ready_on": bought.get(each["name"], each["ready_on"])} for each in due)
        scenario["upgrades"] = [moved(upgrade, "ready_on", "upgrades") for upgrade in due]
    scenario["deliveries"] = [moved(e, "date", f"deliveries/{e['build']}") for e in scenario.get("deliveries", ())]
    growth = 1 + Fraction(amounts.get(DEMAND, 0), 100)
    scenario["periods"] = [
        period | {"demand_gpus": math.ceil(period["demand_gpus"] * growth)} if "demand_gpus" in period else period
        for period in scenario["periods"]
    ]
    tables = {
        table: [moved(record, field, f"{table}/{record.get(field)}") for record in document.get(table, ())]
        for table, field in (("positions", "ready_on"), ("racks", "retire_on"))
    }
    return {**document, **tables, "capacity_changes": list(_changes(document, amounts)), "scenario": scenario}


def _later(day: str, weeks: int) -> str:
    return date.fromordinal(min(date.fromisoformat(day).toordinal() + 7 * weeks, date.max.toordinal())).isoformat()


def _rises(document: Record) -> Iterator[tuple[Record, Fraction]]:
    """Each capacity change in the order of its date, with what it adds. One that sets a first limit adds nothing."""
    values: dict[tuple[object, str, str], float | None] = {}
    for change in sorted(document.get("capacity_changes", ()), key=lambda change: change["date"]):
        kind, name, field = limit = dates.limit_of(change)
        if limit not in values:
            record = next(record for record in document[kind.table] if record["name"] == name)
            values[limit] = record.get(field, record.get(kind.field))
        before, values[limit] = values[limit], change["value"]
        yield change, Fraction(0) if before is None else exact(change["value"]) - exact(before)


def _changes(document: Record, amounts: Mapping[str, int]) -> Iterator[Record]:
    """What a tranche adds comes late. A later value of the same limit lacks that until it has come."""
    by_limit = defaultdict[object, list[tuple[Record, Fraction, str]]](list)
    for change, rise in _rises(document):
        weeks = amounts.get(f"capacity/{change['date']}", 0) * (rise > 0)
        by_limit[dates.limit_of(change)].append((change, rise, _later(change["date"], weeks)))
    for steps in by_limit.values():
        for day in sorted({comes for *_, comes in steps}):
            due = [step for step in steps if step[0]["date"] <= day]
            value = exact(due[-1][0]["value"]) - sum(rise for _, rise, comes in due if comes > day)
            yield {**due[-1][0], "date": day, "value": max(0.0, float(value))}
