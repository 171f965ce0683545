"""Proves a bound block by block, with some columns whole inside each block and prices on the links between them.

For any prices, the links' room at those prices plus each block's own ceiling is a ceiling on the whole model. The best
prices differ from the relaxation's: storage racks, say, are nearly free once whole racks leave scraps of room for them.
"""

import numpy as np
from numpy.typing import NDArray

from optimizer.search import highs
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.master import Master, Proposal
from optimizer.search.matrix import Vector
from optimizer.search.state import State
from optimizer.search.structure import Structure

MOST_ROUNDS = 6
CLOSE_ENOUGH = 1e-4


class BlockBounds:
    def __init__(self, state: State, structure: Structure, threads: int) -> None:
        self.state, self.structure, self.threads = state, structure, threads
        self.parts = [structure.block(columns)[0] for columns in structure.blocks]
        self.link_rows = state.matrix.rows[structure.links]
        self.low, self.high = state.matrix.low[structure.links], state.matrix.high[structure.links]

    def search_prices(self, prices: Vector, whole: NDArray[np.bool_], clock: Clock) -> Vector:
        """Moves the links' prices half way to what the master makes of the answers, each round. Returns the best."""
        master, lowest, best = Master(self.structure, self.state.goal), np.inf, prices
        master.add([Proposal(block, self.state.x[columns]) for block, columns in enumerate(self.structure.blocks)])
        for _ in range(MOST_ROUNDS):
            before = clock.left
            bound, proposals = self.prove(prices, whole, clock)
            if bound < lowest:
                lowest, best = bound, prices
            master.add(proposals)
            mix = master.solve(clock) if clock.left > before - clock.left and not self.state.done else None
            if mix is None or lowest - mix.value <= CLOSE_ENOUGH * abs(lowest):
                break
            prices = (best + np.clip(mix.prices, -2 * np.abs(best), 2 * np.abs(best))) / 2
        return best

    def prove(self, prices: Vector, whole: NDArray[np.bool_], clock: Clock) -> tuple[float, list[Proposal]]:
        state, blocks = self.state, self.structure.blocks
        prices = np.where(np.isfinite(self.low), prices, np.maximum(prices, 0))
        goal = state.goal - self.link_rows.T @ prices

        def solve(block: int) -> highs.Answer:
            columns, share = blocks[block], clock.share(min(1, self.threads / (len(blocks) - block)))
            if state.done:
                return highs.Answer(None, np.inf)
            return highs.solve_mixed(self.parts[block], goal[columns], whole[columns], share, state.x[columns])

        answers = side_by_side(solve, range(len(blocks)), self.threads)
        bound = float(prices[prices > 0] @ self.high[prices > 0] + prices[prices < 0] @ self.low[prices < 0])
        # The best solution keeps every block's rows, so a block that is called infeasible has proven nothing.
        bound += sum(answer.bound if answer.bound > -np.inf else np.inf for answer in answers)
        state.prove(bound)
        return bound, [Proposal(block, answer.x) for block, answer in enumerate(answers) if answer.x is not None]
