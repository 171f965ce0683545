"""Solves the linear relaxation block by block (Dantzig-Wolfe), which is many times faster than in one piece.

Prices on the linking rows let each block be solved alone. A small master problem mixes the blocks' answers so that the
links hold, and its prices start the next round. Every round proves a bound.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxation, Relaxed
from optimizer.search.matrix import Matrix, Part, Vector
from optimizer.search.state import State
from optimizer.search.structure import Structure

MOST_ROUNDS = 40
CLOSE_ENOUGH = 5e-5
OVERDRAFT_COST = 100


class Proposal(NamedTuple):
    block: int
    x: Vector


class Box(NamedTuple):
    """Bounds on the columns, within the model's own."""

    least: Vector
    most: Vector


class Pricing:
    def __init__(self, structure: Structure, goal: Vector, threads: int, state: State | None = None) -> None:
        """A state lends its solution as a first proposal, and is told each bound."""
        self.state, self.structure, self.threads = state, structure, threads
        self.matrix, self.goal, self.blocks = structure.matrix, goal, structure.blocks
        parts = [structure.block(columns) for columns in self.blocks]
        self.rows = [rows for _, rows in parts]
        self.solvers = [Relaxation(part, self.goal[self.blocks[block]]) for block, (part, _) in enumerate(parts)]
        self.link_rows = self.matrix.rows[structure.links]
        self.link_prices = np.zeros(len(structure.links))

    def set_box(self, box: Box) -> None:
        for solver, columns in zip(self.solvers, self.blocks, strict=True):
            solver.set_bounds(np.arange(len(columns)), box.least[columns], box.most[columns])

    def priced_goal(self) -> Vector:
        return self.goal - self.link_rows.T @ self.link_prices

    def relax(self, clock: Clock, box: Box | None = None, known: Sequence[Proposal] = ()) -> Relaxed | None:
        """With a box, solves a narrower model, whose bounds say nothing of the whole."""
        if not self.blocks:
            return Relaxed(np.zeros(0), np.zeros(len(self.matrix.high)))
        matrix, goal, master = self.matrix, self.goal, Master(self)
        self.set_box(within := box or Box(matrix.least, matrix.most))
        state = self.state
        lent = [Proposal(block, state.x[columns]) for block, columns in enumerate(self.blocks)] if state else []
        for block, x in [*known, *lent]:
            columns = self.blocks[block]
            if np.all(x <= within.most[columns] + 1e-6) and np.all(x >= within.least[columns] - 1e-6):
                master.add([Proposal(block, x)])
        best, lowest = None, np.inf
        for _ in range(MOST_ROUNDS):
            if (round_ := self._solve_blocks(clock)) is None:
                break
            proposals, prices = round_
            bound = bound_from_prices(matrix, goal, prices, within)
            if state and box is None:
                state.prove(bound)
            if bound < lowest:
                lowest, best_prices = bound, prices
            master.add(proposals)
            if (mix := master.solve(clock)) is None:
                break
            best, self.link_prices = Relaxed(master.mixed(mix.x), best_prices), mix.prices
            if abs(lowest - goal @ best.x) <= CLOSE_ENOUGH * max(1, abs(lowest)) or (state and state.done):
                break
        return best

    def _solve_blocks(self, clock: Clock) -> tuple[list[Proposal], Vector] | None:
        priced, prices = self.priced_goal(), np.zeros(len(self.matrix.high))
        prices[self.structure.links] = self.link_prices

        def solve(block: int) -> Relaxed | None:
            self.solvers[block].set_goal(priced[self.blocks[block]])
            return self.solvers[block].solve(clock)

        proposals = []
        for block, answer in enumerate(side_by_side(solve, range(len(self.blocks)), self.threads)):
            if answer is None:
                return None
            prices[self.rows[block]] = answer.prices
            proposals.append(Proposal(block, answer.x))
        return proposals, prices


def worth_of_rows(part: Part, prices: Vector) -> float:
    """What the rows' room is worth. A price may be negative only on a row with a floor."""
    return float(prices[prices > 0] @ part.high[prices > 0] + prices[prices < 0] @ part.low[prices < 0])


def usable(part: Part, prices: Vector) -> Vector:
    return np.where(np.isfinite(part.low), prices, np.maximum(prices, 0))


def bound_from_prices(matrix: Matrix, goal: Vector, prices: Vector, box: Box) -> float:
    """Holds for any prices at all, so it does not rest on the solver's accuracy."""
    prices = usable(matrix, prices)
    profit = goal - matrix.rows.T @ prices
    return worth_of_rows(matrix, prices) + float(profit @ np.where(profit > 0, box.most, box.least))


class Master:
    """Mixes the blocks' proposals so that the links hold."""

    def __init__(self, pricing: Pricing) -> None:
        matrix, links = pricing.matrix, pricing.structure.links
        self.goal, self.blocks, self.proposals = pricing.goal, pricing.blocks, list[Proposal]()
        self.low, self.high = matrix.low[links], matrix.high[links]
        dense = pricing.link_rows.toarray()
        self._link_rows = [dense[:, columns] for columns in self.blocks]
        self._link_scale = np.abs(dense).max(axis=1, initial=1)
        self._uses: list[Vector] = []
        self._values: list[float] = []

    def add(self, proposals: list[Proposal]) -> None:
        self.proposals += proposals
        for block, x in proposals:
            self._uses.append(np.concatenate([self._link_rows[block] @ x, np.arange(len(self.blocks)) == block]))
            self._values.append(self.goal[self.blocks[block]] @ x)

    def solve(self, clock: Clock, barred: Sequence[int] = ()) -> Relaxed | None:
        """The proposals' weights and the links' prices. A link may be overdrawn at a high cost, so a mix always exists."""
        ones, links = np.ones(len(self.blocks)), len(self.high)
        overdrafts = np.eye(links + len(ones), links) * self._link_scale
        rows = sparse.csr_array(np.hstack([np.array(self._uses).T, overdrafts, -overdrafts]))
        most = np.full(rows.shape[1], np.inf)
        most[list(barred)] = 0
        part = Part(rows, np.append(self.low, ones), np.append(self.high, ones), np.zeros(len(most)), most)
        cost = np.full(2 * links, -OVERDRAFT_COST * np.abs(self.goal).max(initial=1))
        answer = Relaxation(part, np.concatenate([self._values, cost])).solve(clock)
        return answer and Relaxed(answer.x[: len(self.proposals)], answer.prices[:links])

    def mixed(self, weights: Vector) -> Vector:
        x = np.zeros(len(self.goal))
        for index in np.flatnonzero(weights):
            block, proposed = self.proposals[index]
            x[self.blocks[block]] += weights[index] * proposed
        return x
