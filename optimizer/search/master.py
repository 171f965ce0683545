"""The master problem: mixes the blocks' proposals so that the links between the blocks hold."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.matrix import Part, Vector
from optimizer.search.structure import Structure

# A link may be overdrawn, so that a mix always exists. Each of its least factors costs this many dearest columns.
OVERDRAFT_COST = 100
LEAST_REACH = 0.02  # of a block's worth, for all that it uses of a link


class Proposal(NamedTuple):
    block: int
    x: Vector


class Mix(NamedTuple):
    weights: Vector  # of the proposals
    prices: Vector  # of the links
    value: float  # less the cost of overdrawn links


class Master:
    def __init__(self, structure: Structure, goal: Vector) -> None:
        matrix, links = structure.matrix, structure.links
        self.goal, self.blocks, self.proposals = goal, structure.blocks, list[Proposal]()
        self.low, self.high = matrix.low[links], matrix.high[links]
        dense = matrix.rows[links].toarray()
        self._link_rows = [dense[:, columns] for columns in self.blocks]
        self._link_scale = np.where(dense != 0, np.abs(dense), np.inf).min(axis=1, initial=np.inf)
        self._overdraft_cost = np.full(len(links), OVERDRAFT_COST * np.abs(goal).max(initial=1))
        self._uses: list[Vector] = []
        self._values: list[float] = []

    def add(self, proposals: list[Proposal]) -> None:
        self.proposals += proposals
        for block, x in proposals:
            self._uses.append(np.concatenate([self._link_rows[block] @ x, np.arange(len(self.blocks)) == block]))
            self._values.append(float(self.goal[self.blocks[block]] @ x))

    def solve(self, clock: Clock) -> Mix | None:
        count, cost = len(self.proposals), self._overdraft_cost
        part, values = self._problem(cost, cost)
        if (answer := highs.Relaxation(part, values).solve(clock)) is None:
            return None
        return Mix(answer.x[:count], answer.prices[: len(self.high)], float(values @ answer.x))

    def prices_near(self, prices: Vector, step: float, clock: Clock) -> Vector:
        """The best prices within a share of these, and a little more so that a price can leave zero."""
        sizes = np.abs(np.array(self._uses))[:, : len(self.high)].mean(axis=0)
        more = LEAST_REACH * np.abs(self._values).mean() / np.maximum(sizes, self._link_scale)
        # A link with no room of its own is used both ways, so what is left of that says nothing of its size.
        reach = step * (np.abs(prices) + more * ((self.high != 0) | (prices == 0)))
        least, most = (prices - reach) * self._link_scale, (prices + reach) * self._link_scale
        part, values = self._problem(-least, most)
        answer = highs.Relaxation(part, values).solve(clock)
        return prices if answer is None else answer.prices[: len(self.high)]

    def mixed(self, weights: Vector) -> Vector:
        x = np.zeros(len(self.goal))
        for index in np.flatnonzero(weights):
            block, proposed = self.proposals[index]
            x[self.blocks[block]] += weights[index] * proposed
        return x

    def _problem(self, cost_under: Vector, cost_over: Vector) -> tuple[Part, Vector]:
        ones, links = np.ones(len(self.blocks)), len(self.high)
        overdrafts = np.eye(links + len(ones), links) * self._link_scale
        rows = sparse.csr_array(np.hstack([np.array(self._uses).T, overdrafts, -overdrafts]))
        least, most = np.zeros(rows.shape[1]), np.full(rows.shape[1], np.inf)
        part = Part(rows, np.append(self.low, ones), np.append(self.high, ones), least, most)
        return part, np.concatenate([self._values, -cost_under, -cost_over])
