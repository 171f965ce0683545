"""A roadmap period by period: what stands, what it costs, what more would fit, and what runs out."""

import copy
from collections import Counter
from dataclasses import replace
from typing import Any

from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import NO_LIMIT, Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.scheduling import occupancy_of
from optimizer.report import explain
from optimizer.report.figures import cost_of
from optimizer.report.reasons import FITS, Reasons
from optimizer.site import words
from optimizer.site.amounts import as_float
from optimizer.site.problem import LimitKey, Plan, Problem
from optimizer.site.timeline import by_period, worth_of_plan

Record = dict[str, Any]


def period_records(problem: Problem, plan: Plan, occupancy: Occupancy | None) -> list[Record]:
    """Figures are those at each start, with all that came before. Money is None where a price is missing."""
    records, scenario = list[Record](), problem.scenario
    for index, (then, so_far) in enumerate(by_period(problem, plan)):
        name, start, days, demand = then.period
        gpus, budget = (
            sum(map(scenario.gpus_of, so_far.racks)),
            problem.each_period[index].ratings.get(LimitKey("budget", "")),
        )
        record: Record = {"name": name, "start": start, "days": days, "demand_gpus": demand, "gpus": gpus}
        record |= {"new_racks": sum(rack.period == name for rack in so_far.racks)}
        record |= {"spent": cost_of(problem, so_far) if scenario.priced else None}
        record |= {"budget": None if budget is None else as_float(budget), "capacity_gpus": None}
        record |= {"stop": None, "capacity_stop": None}
        if occupancy:
            standing = Counter({item: count for item, count in occupancy.items.items() if item.period <= index})
            ledger = occupancy.ledger.in_period(index, occupancy.purchases)
            filled = _filled(ledger, standing, so_far)
            record["capacity_gpus"] = filled.total_gpus
            if filled.total_gpus < (demand or 0) and (stop := _stop(filled)) and stop["kind"] not in ("later", FITS):
                record["capacity_stop"] = stop
            if demand is None or gpus < demand:
                record["stop"] = _stop(occupancy_of(ledger, standing, plan.moves, {}))
        records.append(record)
    return records


def _filled(ledger: Ledger, standing: Counter[Item], plan: Plan) -> Occupancy:
    """The racks that stand, and those that first fit adds when money, supply and demand are no object."""
    free, scenario = copy.copy(ledger), ledger.problem.scenario
    builds = {name: replace(build, supply=None) for name, build in scenario.builds.items()}
    scenario = replace(scenario, builds=builds, profile_supply={}, pins=(), orders=(), objective="gpus")
    free.problem = replace(ledger.problem, scenario=scenario, period=ledger.problem.period._replace(demand_gpus=None))
    free.room = [NO_LIMIT if key.kind == "budget" else room for key, room in zip(ledger.keys, ledger.room, strict=True)]
    return first_fit(free, Plan((), plan.moves), standing=standing, spare_support=True)


def _stop(occupancy: Occupancy) -> Record | None:
    """What holds back the most positions. Money and supply come first, as they stop even what has room."""
    stops = explain.next_server(Reasons(occupancy))
    by_kind: Counter[str] = Counter()
    for stop in stops:
        by_kind[stop["kind"]] += stop["positions"]
    kind = max(by_kind, key=lambda kind: (kind == FITS, kind == "budget", by_kind[kind]), default=None)
    if kind == FITS and occupancy.ledger.period < len(occupancy.ledger.periods) - 1:
        return {"kind": "later", "cause": "keeping room and money for later periods", "sentence": ""}
    sentence = next((stop["sentence"] for stop in stops if stop["kind"] == kind), "")
    return {"kind": kind, "cause": explain.cause_of(kind), "sentence": sentence} if kind else None


def runs_out(periods: list[Record]) -> Record:
    """The first period whose demand the site cannot hold, and one sentence on the periods that fall short."""
    short = [period for period in periods if period["gpus"] < (period["demand_gpus"] or 0)]
    if not short:
        demanded = any(period["demand_gpus"] is not None for period in periods)
        sentence = "The demand is met in every period." if demanded else "No demand is given, so the site is filled."
        return {"period": None, "start": None, "sentence": sentence}
    first = short[0]
    falls_short = _short_in(first, "The plan first falls short", first["gpus"], first["stop"])
    if first["capacity_gpus"] is None:
        return {"period": None, "start": None, "sentence": falls_short}
    full = next((period for period in short if period["capacity_gpus"] < period["demand_gpus"]), None)
    if full is None:
        sentence = f"The site has room for the demand in every period. {falls_short}"
        return {"period": None, "start": None, "sentence": sentence}
    sentence = _short_in(full, "Capacity runs out", full["capacity_gpus"], full["capacity_stop"])
    if first is full and (first["stop"] or {}).get("kind") == (full["capacity_stop"] or {}).get("kind"):
        sentence += f" The plan has {full['gpus']:,}." * (full["gpus"] < full["capacity_gpus"])
    elif first is not full or full["gpus"] < full["capacity_gpus"]:
        sentence += f" {falls_short}"
    return {"period": full["name"], "start": full["start"], "sentence": sentence}


def _short_in(period: Record, lead: str, gpus: int, stop: Record | None) -> str:
    cause = f", held back by {stop['cause']}" if stop else ""
    return f"{lead} in {period['name']}: {gpus:,} of {words.counted(period['demand_gpus'], 'GPU')}{cause}."


def against_periods_in_turn(problem: Problem, plan: Plan, in_turn: Plan, *, settled: bool) -> Record:
    own, other = worth_of_plan(problem, plan), worth_of_plan(problem, in_turn)
    gain = round(own / other - 1, 4) if other else None
    sentence = "Planning one period at a time does as well."
    if own > other:
        more = f"{gain:.1%} more" if gain else "more"
        sentence = f"This gives {more} than planning one period at a time, which reached {other:,.0f}."
        sentence += "" if settled else " That comparison had little time, and with more it may come nearer."
    return {"value": round(other), "gain": gain, "settled": settled, "sentence": sentence}
