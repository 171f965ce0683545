"""Settles the coarse decisions, such as each pod's profile and which racks move, while all else is still fractional."""

import threading
from dataclasses import replace

import numpy as np

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxation
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.settings import Settings
from optimizer.search.structure import Structure

TOLERANCE = 1e-5


def dive(structure: Structure, goal: Vector, x: Vector, most: Vector, settings: Settings, clock: Clock) -> Vector:
    """District by district. Each keeps to what it used of the links in x, and to its share of what others left."""
    matrix, x, lock = structure.matrix, x.copy(), threading.Lock()
    blocks = np.unique(structure.block_of_group)
    count = min(len(blocks), max(1, round(structure.groups / settings.district_groups)))
    districts = [np.flatnonzero(np.isin(structure.block_of_column, run)) for run in np.array_split(blocks, count)]
    lanes = min(settings.threads, count)

    def settle(index: int) -> None:
        free = districts[index]
        with lock:
            part = structure.share_of_room(free, x, 1 / lanes)
        part = replace(part, low=part.low - TOLERANCE, high=part.high + TOLERANCE, most=most[free])
        switches = [np.searchsorted(free, each) for each in matrix.switches if each[0] in free]
        moves = np.flatnonzero(np.isin(free, matrix.arrivals))
        if switches or len(moves):
            share = clock.share(min(1, 1.5 * lanes / (count - index)))
            values = _Dive(part, goal[free], share).run(switches, moves)
            with lock:
                x[free] = x[free] if values is None else values

    side_by_side(settle, range(count), lanes)
    return x


class _Dive:
    def __init__(self, part: Part, goal: Vector, clock: Clock) -> None:
        self.part, self.goal, self.clock, self.solver = part, goal, clock, Relaxation(part, goal)
        self.small_loss = np.abs(goal).max(initial=0) / 100

    def run(self, switches: list[Indices], moves: Indices) -> Vector | None:
        answer = self.solver.solve(self.clock)
        if answer is None:
            return None
        x, undecided = answer.x, list(switches)
        free_value = self.goal @ x
        while undecided and not self.clock.over:
            surest = int(np.argmax([x[each].max() for each in undecided]))
            x = self._best_option(undecided.pop(surest), x, settled=False)
        improved = True
        while improved and not self.clock.over:
            before = self.goal @ x
            for each in switches:
                if self.goal @ x < free_value - self.small_loss:
                    x = self._best_option(each, x, settled=True)
            improved = self.goal @ x > before + self.small_loss
        return self._settle_moves(moves, x)

    def _try(self, columns: Indices, least: Vector, most: Vector) -> Vector | None:
        self.solver.set_bounds(columns, least, most)
        answer = self.solver.solve(self.clock)
        return None if answer is None else answer.x

    def _best_option(self, switches: Indices, x: Vector, *, settled: bool) -> Vector:
        """Tries each switch of a set, the likeliest first, and keeps the best."""
        options = [(switches == switch).astype(float) for switch in switches[np.argsort(-x[switches])]]
        options += [np.zeros(1)] if len(switches) == 1 else []
        options = [on for on in options if np.all(on <= self.part.most[switches])]
        best = (np.round(x[switches]), x) if settled else None
        for on in options:
            if best and np.array_equal(on, best[0]):
                continue
            trial = self._try(switches, on, on)
            if trial is not None and (best is None or self.goal @ trial > self.goal @ best[1] + TOLERANCE):
                best = on, trial
                if not settled and self.goal @ trial >= self.goal @ x - self.small_loss:
                    break
        if best is None:
            self.solver.set_bounds(switches, self.part.least[switches], self.part.most[switches])
            return x
        self.solver.set_bounds(switches, best[0], best[0])
        return best[1]

    def _settle_moves(self, moves: Indices, x: Vector) -> Vector:
        least, most = self.part.least.copy(), self.part.most.copy()
        while not self.clock.over:
            fractions = x[moves] - np.floor(x[moves] + TOLERANCE)
            if fractions.max(initial=0) < TOLERANCE:
                break
            column = moves[[np.argmax(fractions)]]
            if (trial := self._try(column, np.ceil(x[column]), most[column])) is not None:
                least[column] = np.ceil(x[column])
            else:
                most[column] = np.floor(x[column])
                trial = self._try(column, least[column], most[column])
            if trial is None:
                break
            x = trial
        return x
