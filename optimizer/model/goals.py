"""What is maximised, in order. No goal may lose anything of those before it."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import pulp

from optimizer.model.choices import Choice, Program, Terms, gpus_of, greatest, summed
from optimizer.model.rules import add_switch
from optimizer.placing.groups import Group
from optimizer.site.amounts import ONE

# Throughput is counted in these parts of the best server's, so that it is a whole number.
THROUGHPUT_STEPS = 10_000
MONEY_STEPS = 10**7  # of the dearest thing, at most
OBJECTIVES = ("gpus", "gpu_days", "throughput", "racks", "cost")
PHASES = {
    "shortfall": "Meeting what the scenario demands",
    "orders": "Placing orders",
    "gpus": "Searching for the most GPUs",
    "throughput": "Searching for the most throughput",
    "gpu_days": "Searching for the most GPU-days",
    "cost": "Searching for the least cost",
    "racks": "Searching for the most racks",
}


class Goal(NamedTuple):
    name: str
    terms: Terms
    effort: float  # its share of the time, against the other goals'
    unit: float = 1  # what one of its steps is worth
    tie_break: bool = False
    gates: Sequence[tuple[pulp.LpVariable, list[Group]]] = ()  # switches without which these groups hold no GPU

    @property
    def phase(self) -> str:
        return PHASES.get(self.name, f"Searching for the {self.name}")


def goals(program: Program) -> list[Goal]:
    choices, objective = program.choices, program.scenario.objective
    found = [Goal("shortfall", {variable: -weight for variable, weight in program.shortfall.items()}, 2000)]
    found += _order_goals(program)
    scenario, over_time = program.scenario, program.ledger.problem.has_periods
    if over_time:
        found.append(_over_time(program))
    elif objective == "throughput":
        found.append(Goal("throughput", summed(choices, _throughput(program)), 100, _throughput_step(program)))
    elif objective == "racks":
        found.append(Goal("racks", summed(choices, lambda c: c.racks if c.fill else 0), 100))
    if objective == "target":
        found += [_fewest(program, "pod"), _fewest(program, "hall")]
    elif objective != "cost" and not over_time:
        found.append(Goal("gpus", gpus_of(choices), 100 if objective == "gpus" else 25))
    new_racks = summed(choices, lambda c: -c.racks if c.kind in ("racks", "support", "part") else 0)
    if objective == "target":
        found.append(Goal("fewest racks", new_racks, 30))
    if objective == "cost":
        found.append(_least_money(program, "cost", 50 if over_time else 100, lambda _: 1))
    elif program.purchases or (over_time and scenario.priced):
        found.append(_least_money(program, "least money", 5, lambda _: 1)._replace(tie_break=True))
    found.append(Goal("fewest moves", {c.variable: -1 for c in choices if c.kind == "leave"}, 4, tie_break=True))
    if len(program.periods) > 1:
        lasts = [sum(then.period.days for then in program.ledger.periods[period:]) for period in program.periods]
        standing = summed(choices, lambda c: -c.racks * lasts[c.period])
        spending = _least_money(program, "", 0, lasts.__getitem__).terms if scenario.priced else standing
        found.append(Goal("latest spending", spending, 3, tie_break=True))
    if objective != "target":
        found.append(Goal("fewest racks", new_racks, 5, tie_break=True))
    return [goal for goal in found if goal.terms or goal.name in OBJECTIVES]


def _over_time(program: Program) -> Goal:
    """GPU-days, less those beyond the demand. For throughput the demand is a ceiling."""
    periods, by_throughput = (
        [then.period for then in program.ledger.periods],
        program.scenario.objective == "throughput",
    )
    lasts = [sum(period.days for period in periods[index:]) for index in program.periods]
    worth = _throughput(program) if by_throughput else lambda choice: choice.gpus
    terms = summed(program.choices, lambda choice: worth(choice) * lasts[choice.period])
    program.rule = "demand"
    for index, period in enumerate(periods):
        gpus = gpus_of([choice for choice in program.choices if choice.period <= index])
        if period.demand_gpus is not None and greatest(gpus) > period.demand_gpus:
            if not by_throughput:
                program.idle[index] = idle = program.add_variable("idle", greatest(gpus) - period.demand_gpus)
                gpus[idle], terms[idle] = -1, -period.days
            program.at_most(gpus, period.demand_gpus)
    return Goal("throughput", terms, 100, _throughput_step(program)) if by_throughput else Goal("gpu_days", terms, 100)


def _least_money(program: Program, name: str, effort: float, weight: Callable[[int], int]) -> Goal:
    """Prices count in steps, rounded down where they have too many digits. `weight` is that of a period."""
    prices = {choice.variable: 0 for choice in program.choices}
    periods = {variable: period for (_, period), variable in program.purchases.items()}
    for choice in program.choices if program.scenario.priced else ():
        prices[choice.variable] += choice.load.price
        periods[choice.variable] = choice.period
    prices |= {variable: upgrade.price for (upgrade, _), variable in program.purchases.items()}
    step = max(math.gcd(*prices.values()), max(map(abs, prices.values()), default=0) // MONEY_STEPS, 1)
    terms = {variable: -(price // step) * weight(periods[variable]) for variable, price in prices.items() if price}
    return Goal(name, terms, effort, step / ONE)


def objective(goals: list[Goal], name: str) -> Terms:
    """The scenario's objective and the orders before it as one sum, in which each outweighs all that follows it."""
    main = (goal.terms for goal in goals if goal.name in (name, "gpu_days", "fewest pods") and name != "orders")
    terms = dict(next(main, {}))
    for goal in reversed([goal for goal in goals if goal.name == "orders"]):
        step = math.gcd(*goal.terms.values())
        weight = 1 + sum(abs(factor) * variable.upBound for variable, factor in terms.items())
        terms |= {variable: factor // step * weight for variable, factor in goal.terms.items()}
    return terms


def _order_goals(program: Program) -> list[Goal]:
    """For each priority, the most GPUs in orders that are placed. A rack without GPUs counts as one."""
    scenario, levels = program.scenario, list[Terms]()
    for _, orders in groupby(scenario.orders, key=lambda order: order.priority):
        levels.append({})
        for order in orders:
            gpus = order.copies * sum(slot.gpus or 1 for slot in order.slots)
            levels[-1] |= dict.fromkeys(program.placed[order], gpus)
    return [Goal("orders", terms, 40 / len(levels)) for terms in levels]


def _throughput_step(program: Program) -> float:
    return max((fill.throughput for fill in program.scenario.fills), default=1) / THROUGHPUT_STEPS


def _throughput(program: Program) -> Callable[[Choice], int]:
    step = _throughput_step(program)
    return lambda choice: round(choice.fill.throughput / step) * choice.servers if choice.fill else 0


def _fewest(program: Program, scope: str) -> Goal:
    areas = program.ledger.areas(scope)
    racks = {area: [choice for choice in choices if choice.fill] for area, choices in program.areas(scope)}
    gates = [(add_switch(program, scope, choices), areas[area]) for area, choices in racks.items() if choices]
    program.switches += [[switch] for switch, _ in gates]
    return Goal(f"fewest {scope}s", {switch: -1 for switch, _ in gates}, 50, gates=gates)
