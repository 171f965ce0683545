"""Plans one period at a time, each for its own best and blind to the next. A roadmap is measured against this."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from optimizer.model.choices import summed
from optimizer.model.rough import rough_plan
from optimizer.placing.first_fit import first_fit
from optimizer.placing.ledger import Ledger
from optimizer.placing.occupancy import Item, Occupancy
from optimizer.placing.scheduling import occupancy_of
from optimizer.search.clock import Clock
from optimizer.search.matrix import Indices, Vector
from optimizer.search.maximise import maximise
from optimizer.search.state import State
from optimizer.site.problem import Plan
from optimizer.solving.stages import Stages

NEAR_ENOUGH = 0.005


def first_fit_in_turn(ledger: Ledger) -> Occupancy:
    occupancy = Occupancy(ledger)
    for period in range(len(ledger.periods)):
        occupancy = _one_more_period(occupancy, period, Plan())
    return occupancy


def _one_more_period(before: Occupancy, period: int, wanted: Plan) -> Occupancy:
    """First fit from what is `wanted`, around the racks of the periods before."""
    ledger = before.ledger
    start = replace(wanted, moves=before.moves) if period else wanted
    filled = first_fit(ledger.in_period(period, before.purchases), start, standing=before.items, spare_support=True)
    items = Counter[Item](before.items)
    for item, count in (filled.items - before.items).items():
        items[item._replace(period=period)] += count
    return occupancy_of(ledger, items, filled.moves, before.purchases + filled.purchases)


def solve_in_turn(stages: Stages, clock: Clock) -> tuple[Occupancy, bool]:
    """Also says whether each period was proven near its own best, as the clock may not have allowed."""
    model, program = stages.model, stages.model.program
    whole = model.vector(next(goal.terms for goal in model.goals if goal.name in ("gpu_days", "throughput")))
    period_of = np.full(len(whole), -1)
    for choice in program.choices:
        period_of[model.column[choice.variable]] = choice.period
    for (_, period), variable in program.purchases.items():
        period_of[model.column[variable]] = period
    # Pins and orders stay where first fit puts them.
    held = model.vector(summed(program.choices, lambda choice: choice.kind in ("pin", "order"))) > 0
    idle = {period: model.column[variable] for period, variable in program.idle.items()}
    occupancy, settled = Occupancy(model.ledger), True
    for period in program.periods:
        own = clock.share(1 / (len(program.periods) - period))
        goal = np.where(period_of == period, whole, 0) / sum(then.period.days for then in model.ledger.periods[period:])
        goal[[idle[period]] if period in idle else []] = -1
        before, occupancy = occupancy, _one_more_period(occupancy, period, Plan())
        if own.over or (x := stages.with_ties(model.encode(occupancy), whole)) is None:
            settled = False
            continue
        free = np.flatnonzero(np.isin(period_of, (-1, period)) & ~held)
        state = State(stages.matrix.narrowed(free, x), goal[free], x[free], own, NEAR_ENOUGH)
        maximise(state, stages.settings, stages.scenario.seed, partial(_repair, stages, before, period, whole, free))
        x[free] = state.x
        standing = before.total_gpus * np.abs(goal).max(initial=0) / np.abs(stages.gpus_vector).max(initial=1)
        settled &= state.bound - state.value <= 2 * NEAR_ENOUGH * (abs(state.bound) + standing)
        occupancy = model.decode(x)
    return occupancy, bool(settled)


def _repair(
    stages: Stages, before: Occupancy, period: int, goal: Vector, free: Indices, rough: Vector
) -> Vector | None:
    x = np.zeros(len(goal))
    x[free] = rough
    mended = stages.with_ties(stages.model.encode(_one_more_period(before, period, rough_plan(stages.model, x))), goal)
    return None if mended is None else mended[free]
