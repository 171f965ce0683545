"""Maximises one goal."""

from collections.abc import Callable

import numpy as np

from optimizer.search import highs
from optimizer.search.clock import side_by_side
from optimizer.search.matrix import Vector
from optimizer.search.neighbourhoods import Neighbourhoods
from optimizer.search.pricing import relax
from optimizer.search.rounding import Rounding
from optimizer.search.settings import Settings
from optimizer.search.state import State
from optimizer.search.structure import Structure


def maximise(state: State, settings: Settings, seed: int, repair: Callable[[Vector], Vector]) -> None:
    def watch(bound: float, x: Vector | None) -> bool:
        state.prove(bound)
        if x is not None:
            state.offer(x)
        return state.done

    def whole() -> None:
        answer = highs.solve(state.matrix, state.goal, seconds=state.clock.left, start=state.x, watch=watch)
        watch(answer.bound, answer.x)

    if state.done:
        return
    if len(state.goal) <= settings.tiny_columns:
        whole()
        return
    structure = Structure(state.matrix, settings)
    relaxed = relax(state, structure, state.clock, settings.threads)
    if relaxed and not state.done:
        rounding = Rounding(structure, state.goal, state.goal, relaxed.x, settings, state.step)
        rounding.settle_switches(state.clock)
        rounding.round_cells(state.clock.share(0.7))
        state.offer(rounding.x)
    near = Neighbourhoods(state, structure, np.zeros(0))
    small = structure.groups <= settings.whole_groups
    side_by_side(lambda n: whole() if small and not n else near.improve(state.clock, seed + n, 400), range(2), 2)
