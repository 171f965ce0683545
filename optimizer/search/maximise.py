"""Maximises one goal: a first plan and bound, then improving and proving side by side. See docs/optimizer.md."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from optimizer.search import highs
from optimizer.search.bounding import prove_by_pods, prove_in_pieces
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.diving import settle_lumps, settle_totals
from optimizer.search.first_plan import FirstPlan, Repair, first_plan
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Indices, Matrix, Vector
from optimizer.search.neighbourhoods import Neighbourhoods
from optimizer.search.pricing import Box, Pricing
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.search.structure import Structure

# Improves some groups with a share of the links' room, and returns the gain.
Step = Callable[[Indices, Clock, Generator, float], float]

LONGEST_WALK, LONGEST_SOLVE = 0.15, 0.4  # seconds for one cell in a sweep
# On one hall, improving the best solution and starting afresh take turns of this length.
RESTART_SECONDS = 0.9
MOST_COLUMNS_FOR_EXACT_TIES = 150
SHAKE = 0.01  # of each group's worth


def maximise(state: State, settings: Settings, seed: int, repair: Repair | None) -> bool:
    """Says whether one plain solve proved it, in which threads and the clock had no say.

    Without `repair`, only polishes: for tie-breaks, where a solution rounded afresh would lose an earlier goal.
    """
    if not state.done and len(state.goal) <= settings.tiny_columns:
        _solve_whole(state, state.clock.share(0.5), state.matrix)
    if state.done:
        return state.proven
    _Search(state, replace(settings, threads=1) if state.clock.work else settings, seed).run(repair)
    return False


def _solve_whole(state: State, clock: Clock, matrix: Matrix) -> None:
    def watch(bound: float, x: Vector | None) -> bool:
        state.prove(bound)
        if x is not None:
            state.offer(x)
        return state.done

    answer = highs.solve(matrix, state.goal, clock=clock, start=state.x, watch=watch, best=lambda: state.x)
    watch(answer.bound, answer.x)


class _Search:
    def __init__(self, state: State, settings: Settings, seed: int) -> None:
        self.state, self.settings, self.clock, self.threads = state, settings, state.clock, settings.threads
        self.structure, self.random = Structure(state.matrix, settings), np.random.default_rng(seed)
        self.small = self.structure.groups <= self.structure.scaled(settings.whole_groups)
        self.cell = self.structure.scaled(settings.sweep_groups)

    def run(self, repair: Repair | None) -> None:
        state = self.state
        first = first_plan(state, self.structure, self.settings, self.random, repair) if repair else None
        if state.done or not self.structure.groups:
            return
        guide, self.structure = (first.guide, first.pricing.structure) if first else (None, self.structure)
        near = Neighbourhoods(state, self.structure, guide)
        patience = self.settings.patience * (1 + self.structure.groups // 12)

        def improve(random: Generator, clock: Clock, *, walks: bool = False) -> None:
            while self.small and repair and guide and not (state.done or clock.over or near.fruitless > patience):
                near.wander(clock.within(RESTART_SECONDS), random, patience, walks=True)
                self._start_afresh(repair, guide, random)
            near.wander(clock, random, patience, walks=walks)

        def walk(random: Generator, clock: Clock) -> None:
            if guide or not self.small:
                self._sweep(near.walk, LONGEST_WALK, random, clock.share(0.5 if guide else 1))
            improve(random, clock, walks=True)

        def solve(random: Generator, clock: Clock) -> None:
            if guide and repair and self.small and state.matrix.switches:
                self._solve_coarsely(guide, repair, random, clock)
            elif first and not clock.work:
                self._prove(first, clock)
            # A clock that counts work cannot cut a long first node short, and a tie-break is not worth that.
            if self.small and (repair or not clock.work or len(state.goal) <= MOST_COLUMNS_FOR_EXACT_TIES):
                _solve_whole(state, clock, self.structure.matrix)
            elif guide:
                self._sweep(near.solve_differences, LONGEST_SOLVE, random, clock.share(0.4))
            improve(random, clock)

        if self.clock.work:  # The same jobs take turns.
            walk(self.random, self.clock.share(0.4 if self.small else 1))
            if not state.done:
                solve(self.random, self.clock)
        else:
            # Walks need the interpreter's lock and solves do not, so one thread walks while the others solve.
            jobs: list[Callable[[Generator, Clock], None]] = [walk, solve, *[improve] * (self.threads - 2)]
            randoms = self.random.spawn(len(jobs))
            side_by_side(lambda job: jobs[job](randoms[job], self.clock), range(len(jobs)), self.threads)

    def _start_afresh(self, repair: Repair, guide: Relaxed, random: Generator) -> None:
        """Rounds a slightly shaken relaxation and improves that, since other coarse decisions may lead further."""
        state, structure, clock = self.state, self.structure, self.clock.within(RESTART_SECONDS)
        matrix = structure.matrix
        shaken = state.goal * (1 + SHAKE * random.standard_normal(structure.groups + 1))[matrix.homes]
        held = matrix.is_switch.copy()
        for index in random.permutation(len(matrix.switches))[: random.integers(3)]:
            held[matrix.switches[index]] = False
        box = Box(np.where(held, state.x, matrix.least), np.where(held, state.x, matrix.most_in_plans))
        if state.done or not (relaxed := Pricing(structure, shaken, 1).relax(clock, box)):
            return
        x = settle_lumps(structure, shaken, relaxed.x, box, self.settings, clock.share(0.4))
        x = settle_totals(structure, shaken, x, box, self.settings, clock.share(0.4))
        self._improve_apart(repair(x), guide, random, clock)

    def _improve_apart(self, start: Vector | None, guide: Relaxed, random: Generator, clock: Clock) -> None:
        state, structure = self.state, self.structure
        if start is not None:
            trial = State(state.matrix, state.goal, start, clock, enough=state.bound)
            near, everywhere = Neighbourhoods(trial, structure, guide), np.arange(structure.groups)
            near.walk(everywhere, clock.share(0.35), random)
            near.solve_thoroughly(everywhere, clock.share(0.75), random)
            near.walk(everywhere, clock, random)
            state.offer(trial.x)

    def _sweep(self, step: Step, seconds: float, random: Generator, clock: Clock) -> None:
        """Improves every cell once. Each may take only its share of the links' room."""
        cells = self.structure.cells(self.cell)
        for waiting, cell in zip(range(len(cells), 0, -1), cells, strict=True):
            if not (clock.over or self.state.done):
                step(cell, clock.within(min(seconds, clock.left / waiting)), random, 1 / waiting)

    def _solve_coarsely(self, guide: Relaxed, repair: Repair, random: Generator, clock: Clock) -> None:
        """Whole switches and totals show most of what the relaxation overstates, and may show better switches."""
        state, matrix = self.state, self.structure.matrix
        x, bound = highs.solve_mixed(matrix, state.goal, matrix.homes < 0, clock.share(0.7), state.x, highs.THOROUGH)
        state.prove(bound)
        if x is not None and np.any(np.round(x)[matrix.is_switch] != state.x[matrix.is_switch]) and not state.done:
            self._improve_apart(repair(x), guide, random, clock.within(RESTART_SECONDS))

    def _prove(self, first: FirstPlan, clock: Clock) -> None:
        state, pricing, matrix = self.state, first.pricing, first.pricing.matrix
        threads, pricing.link_prices = max(1, self.threads // 2), first.link_prices
        if matrix.has_choices and matrix.periods == 1:  # The first plan did not wait for the best prices.
            pricing.relax(clock.share(0.06))
        if 2 * self.cell <= self.settings.sweep_groups:
            return  # Groups with so many columns are too hard to prove anything about in the time.
        if not self.small:
            prove_in_pieces(state, pricing, first.guide, threads, clock.share(0.75))
        elif (prices := pricing.prices_at(first.link_prices, clock)) is not None:
            prove_by_pods(state, pricing, prices, threads, clock.share(0.25))
