"""Settles the switches, such as each pod's profile, while racks are still fractional.

Each block tries changing its switches one set at a time, at the links' prices. Every trial is a proposal with whole
switches, and the master's mix of them corrects the prices, so that the blocks together use up a supply and no more.
"""

import numpy as np

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxation, Relaxed
from optimizer.search.master import Master, Proposal
from optimizer.search.matrix import Indices, Vector
from optimizer.search.pricing import Box, Pricing

MOST_ROUNDS = 12
CLOSE_ENOUGH = 5e-4
CHOOSING_SECONDS = 0.5


def settle_switches(pricing: Pricing, relaxed: Relaxed, clock: Clock) -> tuple[Relaxed, Box, Vector | None]:
    """The relaxation of what a plan may use, the box that holds its switches, and the links' prices with whole ones."""
    matrix, structure = pricing.matrix, pricing.structure
    box, wide = Box(matrix.least.copy(), matrix.most_in_plans.copy()), structure.wide_switches()
    if len(matrix.ghosts):
        relaxed = pricing.relax(clock, box) or relaxed
    for switches in wide:
        relaxed = _settle_wide(pricing, switches, box, clock) or relaxed
    local = [switches for switches in matrix.switches if not any(switches is each for each in wide)]
    if not local or not (settled := _settle_local(pricing, local, relaxed.x, box, clock.share(0.75))):
        return relaxed, box, None
    link_prices = pricing.link_prices
    return pricing.relax(clock, box, settled) or relaxed, box, link_prices


def _options(switches: Indices) -> list[Vector]:
    return [*np.eye(len(switches)), *([np.zeros(1)] if len(switches) == 1 else [])]


def _settle_wide(pricing: Pricing, switches: Indices, box: Box, clock: Clock) -> Relaxed | None:
    tried = []
    for on in _options(switches):
        box.least[switches] = box.most[switches] = on
        if trial := pricing.relax(clock, box):
            tried.append((on, trial))
    on, best = max(tried, key=lambda entry: pricing.goal @ entry[1].x, default=(_options(switches)[0], None))
    box.least[switches] = box.most[switches] = on
    return best


def _settle_local(pricing: Pricing, sets: list[Indices], x: Vector, box: Box, clock: Clock) -> list[Proposal]:
    """Narrows the box to the best switches found, and returns the proposals that were tried."""
    pricing.set_box(box)
    master, block_of = Master(pricing.structure, pricing.goal), pricing.structure.block_of_column
    trials = [
        _Trials(
            solver,
            [np.searchsorted(columns, each) for each in sets if block_of[each[0]] == block],
            x[columns],
            box.most[columns],
        )
        for block, (solver, columns) in enumerate(zip(pricing.solvers, pricing.blocks, strict=True))
    ]
    value = -np.inf
    for _ in range(MOST_ROUNDS):
        priced = pricing.priced_goal()
        goals = [priced[columns] for columns in pricing.blocks]
        found = side_by_side(
            lambda job: job[0].improve(job[1], clock), zip(trials, goals, strict=True), pricing.threads
        )
        master.add([Proposal(block, each) for block, solutions in enumerate(found) for each in solutions])
        before = value
        answered = len({block for block, _ in master.proposals}) == len(trials)
        if not answered or (mix := master.solve(clock.after(1))) is None:
            return []
        pricing.link_prices, value = mix.prices, mix.value
        if clock.over or abs(value - before) <= CLOSE_ENOUGH * abs(value):
            break
    for block, chosen in master.one_each(mix, clock.after(1).within(CHOOSING_SECONDS)) if mix else ():
        switches = trials[block].switches
        columns = pricing.blocks[block][switches]
        box.least[columns] = box.most[columns] = np.round(chosen[switches])
    return master.proposals


class _Trials:
    """One block's switches, and the best setting of them so far."""

    def __init__(self, solver: Relaxation, sets: list[Indices], x: Vector, most: Vector) -> None:
        self.solver, self.sets, self.most = solver, sets, most
        self.switches = np.concatenate([np.zeros(0, np.intp), *sets])
        self.setting = np.zeros(len(x))
        for each in sets:
            self.setting[each] = self._nearest(each, x)

    def _nearest(self, switches: Indices, x: Vector) -> Vector:
        return min(self._allowed(switches), key=lambda on: np.abs(on - x[switches]).sum())

    def _allowed(self, switches: Indices) -> list[Vector]:
        return [on for on in _options(switches) if np.all(on <= self.most[switches])] or [np.zeros(len(switches))]

    def improve(self, goal: Vector, clock: Clock) -> list[Vector]:
        """One pass over the sets. Returns every solution that it met."""
        self.solver.set_goal(goal)
        first = self._try(self.switches, self.setting[self.switches], clock.after(1))
        found, best = ([], -np.inf) if first is None else ([first], goal @ first)
        for each in self.sets:
            for on in self._allowed(each):
                if not np.array_equal(on, self.setting[each]) and (x := self._try(each, on, clock)) is not None:
                    found.append(x)
                    if goal @ x > best + 1e-6:
                        best, self.setting[each] = goal @ x, on
            self.solver.set_bounds(each, self.setting[each], self.setting[each])
        return found

    def _try(self, switches: Indices, on: Vector, clock: Clock) -> Vector | None:
        self.solver.set_bounds(switches, on, on)
        answer = self.solver.solve(clock)
        return None if answer is None else answer.x
