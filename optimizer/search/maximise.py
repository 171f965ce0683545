"""Maximises one goal: relax, settle the coarse decisions, round, improve, and prove. docs/optimizer.md tells why."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from optimizer.search import highs
from optimizer.search.bounding import BlockBounds
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.diving import settle_lumps, settle_totals
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Indices, Vector
from optimizer.search.neighbourhoods import Neighbourhoods
from optimizer.search.pricing import Box, Pricing
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.search.structure import Structure
from optimizer.search.switches import settle_switches

# Makes a valid solution near a fractional one.
Repair = Callable[[Vector], Vector | None]

LONGEST_VISIT = 0.4  # seconds for one cell in a sweep
SECONDS_FOR_A_WHOLE_BLOCK = 1.5  # with less, a bound with every column whole proves no more than a coarse one
LEAST_WORTH_PROVING = 0.006
# On one hall, improving the best solution and starting afresh take turns of this length.
RESTART_SECONDS = 0.9
SHAKE = 0.01  # of each group's worth


def maximise(state: State, settings: Settings, seed: int, repair: Repair | None) -> bool:
    """Says whether one plain solve proved it, in which threads and the clock had no say.

    Without `repair`, only polishes: for tie-breaks, where a solution rounded afresh would lose an earlier goal.
    """
    if not state.done and len(state.goal) <= settings.tiny_columns:
        _solve_whole(state, state.clock.share(0.5))
    if state.done:
        return state.proven
    _Search(state, replace(settings, threads=1) if state.clock.work else settings, seed).run(repair)
    return False


def _solve_whole(state: State, clock: Clock) -> None:
    def watch(bound: float, x: Vector | None) -> bool:
        state.prove(bound)
        if x is not None:
            state.offer(x)
        return state.done

    answer = highs.solve(state.matrix, state.goal, clock=clock, start=state.x, watch=watch, best=lambda: state.x)
    watch(answer.bound, answer.x)


class _Search:
    def __init__(self, state: State, settings: Settings, seed: int) -> None:
        self.state, self.settings, self.clock, self.threads = state, settings, state.clock, settings.threads
        self.structure, self.random = Structure(state.matrix, settings), np.random.default_rng(seed)
        self.link_prices = np.zeros(len(self.structure.links))
        self.switch_loss = 0.0  # the share of the relaxation that whole switches cost

    def run(self, repair: Repair | None) -> None:
        state, structure = self.state, self.structure
        guide = self._round(repair) if repair else None
        if state.done or not structure.groups:
            return
        near, small = (
            Neighbourhoods(state, structure, guide),
            structure.groups <= structure.scaled(self.settings.whole_groups),
        )
        cell = structure.scaled(self.settings.sweep_groups)
        if guide:
            self._sweep(near.solve_differences, cell, self.clock.share(0.25))
        if not small or guide:
            self._sweep(near.walk, cell, self.clock.share(0.2 if guide else 1))
        # Blocks whose groups have many columns are too hard to prove anything about in the time.
        if guide and not small and not self.clock.work and 2 * cell > self.settings.sweep_groups:
            self._prove(self.clock.share(0.3))

        patience = self.settings.patience * (1 + structure.groups // 12)

        def work(thread: int, random: Generator, clock: Clock) -> None:
            if small and thread == 0:
                _solve_whole(state, clock)
            while small and repair and guide and not (state.done or clock.over or near.fruitless > patience):
                near.wander(clock.within(RESTART_SECONDS), random, patience, walks=True)
                self._start_afresh(repair, guide, random)
            # Walks need the interpreter's lock and solves do not, so one thread walks while the others solve.
            near.wander(clock, random, patience, walks=thread == 1)

        if self.clock.work:  # The same jobs take turns.
            work(1, self.random, self.clock.share(0.6 if small else 1))
            if not state.done:
                work(0, self.random, self.clock)
        else:
            side_by_side(lambda job: work(*job, self.clock), enumerate(self.random.spawn(self.threads)), self.threads)

    def _round(self, repair: Repair) -> Relaxed | None:
        """Offers a solution near the relaxation. Returns the relaxation with the switches as chosen, for its prices."""
        state, structure, clock = self.state, self.structure, self.clock
        pricing = Pricing(structure, state.goal, self.threads, state)
        relaxed = pricing.relax(clock.share(0.5))
        if relaxed is None or state.done or not structure.groups:
            return relaxed
        guide, box, link_prices = settle_switches(pricing, relaxed, clock.share(0.5))
        self.link_prices = relaxed.prices[structure.links] if link_prices is None else link_prices
        self.switch_loss = float(state.goal @ (relaxed.x - guide.x)) / max(1, abs(state.bound))
        x = guide.x
        if not pricing.steadied:  # Within its share of so many links, a district finds no room to give way.
            x = settle_lumps(structure, state.goal, x, box, self.settings, clock.share(0.15))
        x = settle_totals(structure, state.goal, x, box, self.settings, clock.share(0.15))
        if not clock.over and (mended := repair(x)) is not None:
            state.offer(mended)
        return guide

    def _start_afresh(self, repair: Repair, guide: Relaxed, random: Generator) -> None:
        """Rounds a slightly shaken relaxation and improves that, since other coarse decisions may lead further."""
        state, structure, clock = self.state, self.structure, self.clock.within(RESTART_SECONDS)
        matrix = state.matrix
        shaken = state.goal * (1 + SHAKE * random.standard_normal(structure.groups + 1))[matrix.homes]
        box = Box(
            np.where(matrix.is_switch, state.x, matrix.least), np.where(matrix.is_switch, state.x, matrix.most_in_plans)
        )
        if state.done or not (relaxed := Pricing(structure, shaken, 1).relax(clock, box)):
            return
        x = settle_lumps(structure, shaken, relaxed.x, box, self.settings, clock.share(0.4))
        start = repair(settle_totals(structure, shaken, x, box, self.settings, clock.share(0.3)))
        if start is not None:
            trial = State(matrix, state.goal, start, clock, enough=state.bound)
            near, everywhere = Neighbourhoods(trial, structure, guide), np.arange(structure.groups)
            near.walk(everywhere, clock.share(0.35), random)
            near.solve_thoroughly(everywhere, clock.share(0.75), random)
            near.walk(everywhere, clock, random)
            state.offer(trial.x)

    def _sweep(self, step: Callable[[Indices, Clock, Generator, float], float], groups: int, clock: Clock) -> None:
        """Improves every cell once. Each may take only its share of the links' room."""
        cells = self.structure.cells(groups)

        def visit(job: tuple[int, Generator]) -> None:
            waiting = len(cells) - job[0]
            seconds = min(LONGEST_VISIT, clock.left * min(1, self.threads / waiting))
            if seconds and not self.state.done:
                step(cells[job[0]], clock.within(seconds), job[1], 1 / waiting)

        side_by_side(visit, enumerate(self.random.spawn(len(cells))), self.threads)

    def _prove(self, clock: Clock) -> None:
        """Whole switches, or else whole totals, account for most of what the relaxation overstates."""
        matrix = self.state.matrix
        if matrix.switches and self.switch_loss < LEAST_WORTH_PROVING and clock.left < 4 * len(self.structure.blocks):
            return
        coarse = matrix.is_switch if matrix.switches else matrix.homes < 0
        bounds = BlockBounds(self.state, self.structure, self.threads)
        prices = bounds.search_prices(self.link_prices, coarse, clock) if coarse.any() else self.link_prices
        if clock.left * self.threads > SECONDS_FOR_A_WHOLE_BLOCK * len(self.structure.blocks) or not coarse.any():
            bounds.prove(prices, np.ones(len(coarse), bool), clock)
