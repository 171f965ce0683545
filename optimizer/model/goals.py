"""What is maximised, in order. No goal may lose anything of those before it."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import pulp

from optimizer.model.choices import Program, Terms, gpus_of
from optimizer.model.rules import add_switch
from optimizer.placing.ledger import Group

# Throughput is counted in these parts of the best server's, so that it is a whole number.
THROUGHPUT_STEPS = 10_000
PHASES = {
    "shortfall": "Meeting what the scenario demands",
    "orders": "Placing orders",
    "gpus": "Searching for the most GPUs",
    "throughput": "Searching for the most throughput",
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
    if objective == "throughput":
        found.append(_throughput(program))
    if objective == "racks":
        found.append(Goal("racks", {c.variable: 1 for c in choices if c.fill and c.positions}, 100))
    if objective == "target":
        found += [_fewest(program, "pod"), _fewest(program, "hall")]
    else:
        found.append(Goal("gpus", gpus_of(choices), 100 if objective == "gpus" else 25))
    found.append(Goal("fewest moves", {c.variable: -1 for c in choices if c.kind == "leave"}, 4, tie_break=True))
    new_racks = {c.variable: -1 for c in choices if c.kind in ("racks", "support")}
    found.append(
        Goal("fewest racks", new_racks, 30)
        if objective == "target"
        else Goal("fewest racks", new_racks, 5, tie_break=True)
    )
    return [goal for goal in found if goal.terms or goal.name in ("gpus", objective)]


def objective(goals: list[Goal], name: str) -> Terms:
    """The scenario's objective and the orders before it as one sum, in which each outweighs all that follows it."""
    terms = dict(next((goal.terms for goal in goals if goal.name in (name, "fewest pods")), {}))
    for goal in reversed([goal for goal in goals if goal.name == "orders"]):
        step = math.gcd(*goal.terms.values())
        weight = 1 + sum(abs(factor) * variable.upBound for variable, factor in terms.items())
        terms |= {variable: factor // step * weight for variable, factor in goal.terms.items()}
    return terms


def _order_goals(program: Program) -> list[Goal]:
    """For each priority, the most GPUs in orders that are placed."""
    scenario, levels = program.scenario, list[Terms]()
    for _, orders in groupby(scenario.orders, key=lambda order: order.priority):
        levels.append({})
        for order in orders:
            gpus = order.racks * order.servers * scenario.builds[order.build].fills[0].gpus
            levels[-1] |= dict.fromkeys(program.placed[order], gpus)
    return [Goal("orders", terms, 40 / len(levels)) for terms in levels]


def _throughput(program: Program) -> Goal:
    unit = max((fill.throughput for fill in program.scenario.fills), default=1) / THROUGHPUT_STEPS
    terms = {c.variable: round(c.fill.throughput / unit) * c.servers for c in program.choices if c.fill}
    return Goal("throughput", terms, 100, unit)


def _fewest(program: Program, scope: str) -> Goal:
    areas = program.ledger.areas(scope)
    racks = {area: [choice for choice in choices if choice.fill] for area, choices in program.areas(scope)}
    gates = [(add_switch(program, scope, choices), areas[area]) for area, choices in racks.items() if choices]
    program.switches += [[switch] for switch, _ in gates]
    return Goal(f"fewest {scope}s", {switch: -1 for switch, _ in gates}, 50, gates=gates)
