"""Maximises one goal: relax, settle the coarse decisions, round, improve, and prove. docs/optimizer.md tells why."""

from collections.abc import Callable

import numpy as np

from optimizer.search import highs
from optimizer.search.bounding import BlockBounds
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.diving import dive
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Vector
from optimizer.search.neighbourhoods import Neighbourhoods, E
from optimizer.search.pricing import Pricing
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.search.structure import Structure
from optimizer.search.switches import settle_switches

# Makes a valid solution near a fractional one.
Repair = Callable[[Vector], Vector | None]


def maximise(state: State, settings: Settings, seed: int, repair: Repair | None) -> None:
    """Without `repair`, only polishes: for tie-breaks, where a solution rounded afresh would lose an earlier goal."""
    if not state.done and len(state.goal) <= settings.tiny_columns:
        _solve_whole(state, state.clock.share(0.5))
    if not state.done:
        _Search(state, settings, seed, repair).run()


def _solve_whole(state: State, clock: Clock) -> None:
    def watch(bound: float, x: Vector | None) -> bool:
        state.prove(bound)
        if x is not None:
            state.offer(x)
        return state.done

    answer = highs.solve(
        state.matrix,
        state.goal,
        seconds=clock.left,
        start=state.x,
        options=highs.WHOLE,
        watch=watch,
        best=lambda: state.x,
    )
    watch(answer.bound, answer.x)


class _Search:
    def __init__(self, state: State, settings: Settings, seed: int, repair: Repair | None) -> None:
        self.state, self.settings, self.repair, self.clock = state, settings, repair, state.clock
        self.structure, self.threads = Structure(state.matrix, settings), settings.threads
        self.random = np.random.default_rng(seed)

    def run(self) -> None:
        state, structure = self.state, self.structure
        relaxed = guide = None
        if self.repair:
            pricing = Pricing(structure, state.goal, self.threads, state)
            relaxed = pricing.relax(self.clock.share(0.5))
            if relaxed and not state.done and structure.groups:
                guide = self._round(pricing, relaxed, self.repair)
        if state.done or not structure.groups:
            return
        near = Neighbourhoods(state, structure, guide)
        patience = self.settings.patience * (1 + structure.groups // 12)
        if structure.groups <= self.settings.whole_groups:
            self._each_thread(
                lambda index, random: (
                    near.wander(self.clock, random, patience) if index else _solve_whole(state, self.clock)
                )
            )
        else:
            if relaxed:
                self._sweep(near)
                self._prove(relaxed)
            self._each_thread(lambda _, random: near.wander(self.clock, random, patience))
        if E("V", 0) and state.step > 1:
            print([(s.groups, s.n, s.total, round(s.time, 1)) for s in near.shapes])

    def _each_thread(self, work: Callable[[int, np.random.Generator], None]) -> None:
        side_by_side(lambda job: work(*job), enumerate(self.random.spawn(self.threads)), self.threads)

    def _round(self, pricing: Pricing, relaxed: Relaxed, repair: Repair) -> Relaxed:
        """Offers a solution near the relaxation, and returns the relaxation of the switches that it chose."""
        guide, box = settle_switches(pricing, relaxed, self.clock.share(E("SWI", 0.5)))
        if E("V", 0) and self.state.step > 1:
            print("lp", self.state.goal @ relaxed.x, "sw", self.state.goal @ guide.x, self.clock.left)
        x = dive(self.structure, self.state.goal, guide.x, box, self.settings, self.clock.share(0.15))
        if E("V", 0) and self.state.step > 1:
            print("dive", self.state.goal @ x, self.clock.left)
        if not self.clock.over and (mended := repair(x)) is not None:
            self.state.offer(mended)
        return guide

    def _sweep(self, near: Neighbourhoods) -> None:
        cells, clock = self.structure.cells(self.settings.sweep_groups), self.clock.share(E("SW", 0.45))

        def solve(job: tuple[int, np.random.Generator]) -> None:
            index, random = job
            waiting = len(cells) - index
            seconds = min(E("SWS", 1.5), clock.left * min(1, self.threads / waiting))
            near.sweep(cells[index], 1 / max(waiting, self.threads), clock.within(seconds), random)

        side_by_side(solve, enumerate(self.random.spawn(len(cells))), self.threads)

    def _prove(self, relaxed: Relaxed) -> None:
        bounds, count = BlockBounds(self.state, self.structure, relaxed.prices), len(self.structure.blocks)
        clock = self.clock.share(E("PR", 0.35))
        side_by_side(
            lambda block: bounds.tighten(block, clock.share(min(1, self.threads / (count - block)))),
            range(count),
            self.threads,
        )
