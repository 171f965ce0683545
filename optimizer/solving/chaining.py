"""Plans one period at a time, each for its own best and blind to the next. A roadmap is measured against this."""

from functools import partial

import numpy as np

from optimizer.model.choices import summed
from optimizer.model.rough import rough_plan
from optimizer.placing.occupancy import Occupancy
from optimizer.placing.scheduling import Wanted, one_more_period
from optimizer.search.clock import Clock
from optimizer.search.matrix import Indices, Vector
from optimizer.search.maximise import maximise
from optimizer.search.state import State
from optimizer.solving.stages import Stages

NEAR_ENOUGH = 0.005


def solve_in_turn(stages: Stages, clock: Clock) -> tuple[Occupancy, bool]:
    """Also says whether each period was proven near its own best, as the clock may not have allowed."""
    model, program = stages.model, stages.model.program
    whole = model.vector(next(goal.terms for goal in model.goals if goal.name in ("gpu_days", "throughput")))
    period_of = model.period_of
    # Pins and orders stay where first fit puts them.
    held = model.vector(summed(program.choices, lambda choice: choice.kind in ("pin", "order"))) > 0
    idle = {period: model.column[variable] for period, variable in program.idle.items()}
    occupancy, settled = Occupancy(model.ledger), True
    for period in program.periods:
        own = clock.share(1 / (len(program.periods) - period))
        goal = np.where(period_of == period, whole, 0) / sum(then.period.days for then in model.ledger.periods[period:])
        goal[[idle[period]] if period in idle else []] = -1
        before, occupancy = occupancy, one_more_period(occupancy, period, Wanted())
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
    filled = one_more_period(before, period, Wanted(rough_plan(stages.model, x)))
    mended = stages.with_ties(stages.model.encode(filled), goal)
    return None if mended is None else mended[free]
