"""Proves a bound block by block, with whole racks inside each block and prices on the links between them.

For any prices, the links' room at those prices plus each block's own ceiling is a ceiling on the whole model.
"""

import threading

import numpy as np

from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.matrix import Vector
from optimizer.search.pricing import usable, worth_of_rows
from optimizer.search.state import State
from optimizer.search.structure import Structure


class BlockBounds:
    def __init__(self, state: State, structure: Structure, prices: Vector) -> None:
        self.state, self.structure, matrix = state, structure, state.matrix
        prices = usable(matrix, prices)
        link_prices = np.where(structure.block_of_row < 0, prices, 0)
        self.goal = state.goal - matrix.rows.T @ link_prices
        self.links_worth = worth_of_rows(matrix, link_prices)
        # Until a block is solved, its relaxation's prices give its ceiling.
        profit = np.maximum(state.goal - matrix.rows.T @ prices, 0) * matrix.most
        self.ceilings = [
            worth_of_rows(matrix, prices * (structure.block_of_row == structure.block_of_column[columns[0]]))
            + profit[columns].sum()
            for columns in structure.blocks
        ]
        self._lock = threading.Lock()

    def tighten(self, block: int, clock: Clock) -> None:
        if self.state.done or clock.over:
            return
        columns = self.structure.blocks[block]
        part, _ = self.structure.block(columns)

        def watch(bound: float, x: Vector | None) -> bool:
            with self._lock:
                if np.isfinite(bound) and bound < self.ceilings[block]:
                    self.ceilings[block] = bound
                    self.state.prove(self.links_worth + sum(self.ceilings))
            return self.state.done

        start = self.state.x[columns]
        answer = highs.solve(
            part, self.goal[columns], seconds=clock.left, start=start, options=highs.PROVE, watch=watch
        )
        watch(answer.bound, None)
