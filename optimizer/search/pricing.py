"""Solves the linear relaxation block by block (Dantzig-Wolfe), which is many times faster than in one piece.

Prices on the linking rows let each block be solved alone. A small master problem mixes the blocks' answers so that the
links hold, and its prices start the next round. Every round proves a bound.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxation, Relaxed
from optimizer.search.matrix import Indices, Matrix, Part, Vector
from optimizer.search.state import State
from optimizer.search.structure import Structure

MOST_ROUNDS = 40
CLOSE_ENOUGH = 5e-5
OVERDRAFT_COST = 100


class Proposal(NamedTuple):
    block: int
    x: Vector


def relax(state: State, structure: Structure, clock: Clock, threads: int, most: Vector | None = None) -> Relaxed | None:
    """With `most`, solves a narrower model, whose bounds say nothing of the whole."""
    matrix, goal, links = state.matrix, state.goal, structure.links
    parts = [structure.block(columns) for columns in structure.blocks]
    solvers = [Relaxation(part, goal[columns]) for columns, (part, _) in zip(structure.blocks, parts, strict=True)]
    proposals = [Proposal(block, state.x[columns]) for block, columns in enumerate(structure.blocks)]
    if most is not None:
        proposals = [proposal for proposal in proposals if np.all(proposal.x <= most[structure.blocks[proposal.block]])]
        for solver, columns, (part, _) in zip(solvers, structure.blocks, parts, strict=True):
            solver.set_bounds(np.arange(len(columns)), part.least, most[columns])
    master = _Master(matrix, goal, structure)
    master.add(proposals)
    prices, best, lowest = np.zeros(len(matrix.high)), None, np.inf
    for _ in range(MOST_ROUNDS):
        priced = goal - matrix.rows[links].T @ prices[links]

        def solve_block(block: int, priced: Vector = priced) -> Relaxed | None:
            solvers[block].set_goal(priced[structure.blocks[block]])
            return solvers[block].solve(clock)

        answers = [answer for answer in side_by_side(solve_block, range(len(solvers)), threads) if answer]
        if len(answers) < len(solvers):
            break
        for (_, rows), answer in zip(parts, answers, strict=True):
            prices[rows] = answer.prices
        bound = bound_from_prices(matrix, goal, prices, matrix.most if most is None else most)
        if most is None:
            state.prove(bound)
        if bound < lowest:
            lowest, best_prices = bound, prices.copy()
        master.add([Proposal(block, answer.x) for block, answer in enumerate(answers)])
        if (mixed := master.solve(clock)) is None:
            break
        best, prices[links] = Relaxed(mixed.x, best_prices), mixed.prices
        if abs(lowest - goal @ mixed.x) <= CLOSE_ENOUGH * max(1, abs(lowest)) or state.done:
            break
    return best


def worth_of_rows(part: Part, prices: Vector) -> float:
    """What the rows' room is worth. A price may be negative only on a row with a floor."""
    return float(prices[prices > 0] @ part.high[prices > 0] + prices[prices < 0] @ part.low[prices < 0])


def usable(part: Part, prices: Vector) -> Vector:
    return np.where(np.isfinite(part.low), prices, np.maximum(prices, 0))


def bound_from_prices(matrix: Matrix, goal: Vector, prices: Vector, most: Vector) -> float:
    """Holds for any prices at all, so it does not rest on the solver's accuracy."""
    prices = usable(matrix, prices)
    profit = goal - matrix.rows.T @ prices
    return worth_of_rows(matrix, prices) + float(np.maximum(profit, 0) @ most)


class _Master:
    def __init__(self, matrix: Matrix, goal: Vector, structure: Structure) -> None:
        self.goal, self.blocks, self.proposals = goal, structure.blocks, list[Proposal]()
        links: Indices = structure.links
        self.low, self.high = matrix.low[links], matrix.high[links]
        self.link_rows = [matrix.rows[links][:, columns] for columns in self.blocks]
        self.link_scale = abs(matrix.rows[links]).max(axis=1).toarray().ravel() if len(links) else np.zeros(0)
        self.uses: list[Vector] = []

    def add(self, proposals: list[Proposal]) -> None:
        self.proposals += proposals
        for block, x in proposals:
            self.uses.append(np.concatenate([self.link_rows[block] @ x, np.arange(len(self.blocks)) == block]))

    def solve(self, clock: Clock) -> Relaxed | None:
        """A link may be overdrawn at a high cost, so that there are prices before any mix keeps to them all."""
        ones, links = np.ones(len(self.blocks)), len(self.high)
        overdrafts = np.eye(links + len(ones), links) * self.link_scale
        rows = sparse.csr_array(np.hstack([np.array(self.uses).T, overdrafts, -overdrafts]))
        count = rows.shape[1]
        part = Part(rows, np.append(self.low, ones), np.append(self.high, ones), np.zeros(count), np.full(count, np.inf))
        values = [self.goal[self.blocks[block]] @ x for block, x in self.proposals]
        cost = np.full(2 * links, -OVERDRAFT_COST * np.abs(self.goal).max(initial=1))
        if (answer := Relaxation(part, np.concatenate([values, cost])).solve(clock)) is None:
            return None
        mixed = np.zeros(len(self.goal))
        for (block, x), weight in zip(self.proposals, answer.x, strict=False):
            mixed[self.blocks[block]] += weight * x
        return Relaxed(mixed, answer.prices[:links])
