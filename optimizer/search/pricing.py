"""Solves the linear relaxation block by block (Dantzig-Wolfe), which is many times faster than in one piece.

Prices on the linking rows let each block be solved alone. A small master problem mixes the blocks' answers so that the
links hold, and its prices start the next round. Every round proves a bound.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.cuts import Rounding
from optimizer.search.highs import Relaxation, Relaxed
from optimizer.search.master import Master, Proposal
from optimizer.search.matrix import Indices, Matrix, Part, Vector
from optimizer.search.state import State
from optimizer.search.structure import Structure

MOST_ROUNDS = 150
CLOSE_ENOUGH = 5e-5
# With more links, the master's prices swing wildly for many rounds. They then start from a first round in which each
# block has its share of every link, and move by this share of themselves at most.
FEW_LINKS, LONGEST_STEP, ROUGHLY = 12, 0.1, 3e-3
ROOMIER = 1.15
SAMPLED_BLOCKS, BLOCKS_FOR_FIRST_PRICES = 5, 4
MOST_CUT_ROUNDS, LEAST_CUT_GAIN, WIDEST_CUT = 6, 2e-4, 40  # The last is in groups.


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
        self.link_rows = self.matrix.rows[structure.links]
        self.link_prices = np.zeros(len(structure.links))
        self._sampled: Relaxation | None = None
        self.steadied = len(structure.links) > FEW_LINKS and not (self.matrix.periods == 1 and self.matrix.has_choices)
        self.rows = [np.concatenate([rows, structure.links]) if self.steadied else rows for _, rows in parts]
        self.solvers = [
            Relaxation(self._with_links(part, columns) if self.steadied else part, self.goal[columns])
            for columns, (part, _) in zip(self.blocks, parts, strict=True)
        ]

    def _with_links(self, part: Part, columns: Indices) -> Part:
        return part.with_rows(self.link_rows[:, columns], np.full(len(self.link_prices), np.inf))

    def set_box(self, box: Box) -> None:
        for solver, columns in zip(self.solvers, self.blocks, strict=True):
            solver.set_bounds(np.arange(len(columns)), box.least[columns], box.most[columns])

    def proposals_of(self, x: Vector) -> list[Proposal]:
        return [Proposal(block, x[columns]) for block, columns in enumerate(self.blocks)]

    def priced_goal(self) -> Vector:
        return self.goal - self.link_rows.T @ self.link_prices

    def relax(
        self, clock: Clock, box: Box | None = None, known: Sequence[Proposal] = (), *, briefly: bool = False
    ) -> Relaxed | None:
        """With a box, solves a narrower model, whose bounds say nothing of the whole.

        `briefly` ends once the prices of a sample have been tried, with a good bound but a poor solution.
        """
        if not self.blocks:
            return Relaxed(np.zeros(0), np.zeros(len(self.matrix.high)))
        matrix, goal, master = self.matrix, self.goal, Master(self.structure, self.goal)
        self.set_box(within := box or Box(matrix.least, matrix.most))
        state = self.state
        for block, x in [*known, *(self.proposals_of(state.x) if state else ())]:
            columns = self.blocks[block]
            if np.all(x <= within.most[columns] + 1e-6) and np.all(x >= within.least[columns] - 1e-6):
                master.add([Proposal(block, x)])
        untried = list[Vector]()
        best, lowest, step = None, np.inf, LONGEST_STEP if self.steadied else LONGEST_STEP / 2
        if self.steadied and not self.link_prices.any():
            master.add(self._share_out(within, clock))
        elif not self.link_prices.any() and (briefly or len(self.blocks) > 2 * BLOCKS_FOR_FIRST_PRICES):
            # From no prices, the first rounds are wasted. A link that only just binds in a sample may not on the site.
            self.link_prices, eased = self.sampled_prices(within, clock), self.sampled_prices(within, clock, ROOMIER)
            untried = [eased] if np.any((eased == 0) & (self.link_prices > 0)) else []
        stepwise = self.steadied or self.link_prices.any()
        for _ in range(MOST_ROUNDS):
            # The first round may take all the time that is left: without it there is no bound.
            if (round_ := self._solve_blocks(clock if best or not state else state.clock.share(0.85))) is None:
                break
            proposals, prices = round_
            bound = bound_from_prices(matrix, goal, prices, within)
            if state and box is None:
                state.prove(bound)
            if bound < lowest:
                lowest, best_prices, step = bound, prices, min(LONGEST_STEP, step * 1.3) if self.steadied else step * 2
            else:
                step /= 2
            master.add(proposals)
            if (mix := master.solve(clock.after(1))) is None:
                break
            best, self.link_prices = Relaxed(master.mixed(mix.weights), best_prices), mix.prices
            near_enough = (ROUGHLY if self.steadied and matrix.periods > 1 else CLOSE_ENOUGH) * max(1, abs(lowest))
            if lowest - mix.value <= near_enough or (state and state.done) or (briefly and not untried):
                break
            if untried:
                self.link_prices = untried.pop()
            elif stepwise:
                self.link_prices = master.prices_near(best_prices[self.structure.links], step, clock)
        if best:
            self.link_prices = best.prices[self.structure.links]
        return best

    def tighten(self, clock: Clock, box: Box | None = None) -> None:
        """Cuts the blocks' answers off, while that gains enough. `structure` and `matrix` get the cuts."""
        rounding, x, lowest = Rounding(self.matrix), np.zeros(len(self.goal)), np.inf
        self.set_box(within := box or Box(self.matrix.least, self.matrix.most))
        for _ in range(MOST_CUT_ROUNDS):
            if (self.state and self.state.done) or (round_ := self._solve_blocks(clock)) is None:
                return
            for block, answer in round_[0]:
                x[self.blocks[block]] = answer
            bound = bound_from_prices(self.matrix, self.goal, round_[1], within)
            if self.state and box is None:
                self.state.prove(bound)
            if lowest - bound < LEAST_CUT_GAIN * abs(bound):
                return
            narrow = np.flatnonzero((self.structure.block_of_row >= 0) & (self.structure.span <= WIDEST_CUT))
            self._add_rows(*rounding.cuts(self.matrix.rows[narrow], self.matrix.high[narrow], x))
            lowest = bound

    def _add_rows(self, rows: sparse.csr_array, high: Vector) -> None:
        first, self.structure = len(self.matrix.high), self.structure.with_rows(rows, high)
        self.matrix, block_of = self.structure.matrix, self.structure.block_of_row[first:]
        for block, columns in enumerate(self.blocks):
            if len(own := first + np.flatnonzero(block_of == self.structure.block_of_column[columns[0]])):
                self.solvers[block].add_rows(self.matrix.rows[own][:, columns], self.matrix.high[own])
                self.rows[block] = np.concatenate([self.rows[block], own])

    def prices_at(self, link_prices: Vector, clock: Clock) -> Vector | None:
        """The prices of all rows that go best with these of the links, in the whole model."""
        self.set_box(Box(self.matrix.least, self.matrix.most))
        self.link_prices = link_prices
        round_ = self._solve_blocks(clock)
        return round_ and round_[1]

    def shares(self, box: Box) -> tuple[Vector, NDArray[np.bool_], Vector]:
        """Each block's size, the links that it reaches, and its share of each."""
        worth = np.abs(self.goal * (self.matrix.homes >= 0)) * box.most
        sizes = np.array([worth[columns].sum() for columns in self.blocks]) + 1e-9
        reached = np.array([np.diff(self.link_rows[:, columns].indptr) > 0 for columns in self.blocks])
        return sizes, reached, sizes[:, None] * reached / np.maximum(sizes @ reached, 1e-9)

    def sampled_prices(self, box: Box, clock: Clock, roomier: float = 1) -> Vector:
        """The links' prices where a few blocks have their share of them, or so many times their share."""
        structure, links = self.structure, self.structure.links
        if not len(links):
            return self.link_prices
        sample = np.unique(np.linspace(0, len(self.blocks) - 1, BLOCKS_FOR_FIRST_PRICES).astype(np.intp))
        columns = np.concatenate([self.blocks[each] for each in sample])
        high = self.matrix.high[links] * self.shares(box)[2][sample].sum(axis=0) * roomier
        if self._sampled is None:
            rows = np.flatnonzero(np.isin(structure.block_of_row, structure.block_of_column[columns]))
            part = self.matrix.cut_out(rows, columns).without_slack_rows().with_rows(self.link_rows[:, columns], high)
            self._sampled = Relaxation(part, self.goal[columns])
        self._sampled.set_last_rows(high)
        self._sampled.set_bounds(np.arange(len(columns)), box.least[columns], box.most[columns])
        answer = self._sampled.solve(clock)
        return answer.prices[-len(links) :] if answer else self.link_prices

    def _share_out(self, box: Box, clock: Clock) -> list[Proposal]:
        """Solves each block within its share of the links, and takes the most promising of their prices."""
        high, links = self.matrix.high[self.structure.links], len(self.link_prices)
        sizes, reached, shares = self.shares(box)

        def solve(block: int) -> Relaxed | None:
            solver = self.solvers[block]
            solver.set_goal(self.goal[self.blocks[block]])
            solver.set_last_rows(np.where(high >= 0, high * shares[block], np.inf))
            answer = solver.solve(clock)
            solver.set_last_rows(np.full(links, np.inf))
            return answer

        answers = dict(enumerate(side_by_side(solve, range(len(self.blocks)), self.threads)))
        solved = {block: answer for block, answer in answers.items() if answer}
        proposals = [Proposal(block, answer.x) for block, answer in solved.items()]
        if solved:
            weights = shares[list(solved)]
            prices = np.array([answer.prices[-links:] for answer in solved.values()])
            mean = (weights * prices).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
            # Where a block has room for all its share, the links alone decide, and its prices may be the site's.
            by_yield = np.argsort([self.goal[self.blocks[block]] @ x / sizes[block] for block, x in proposals])
            picked = by_yield[np.unique((np.arange(SAMPLED_BLOCKS) * 2 + 1) * len(solved) // (2 * SAMPLED_BLOCKS))]
            candidates = [mean, *prices[picked[reached[np.array(list(solved))[picked]].all(axis=1)]]]
            sample = [proposals[index].block for index in picked]
            self.link_prices = self._lowest_on(sample, candidates, sizes.sum() / sizes[sample].sum(), clock)
        return proposals

    def _lowest_on(self, sample: list[int], candidates: list[Vector], scale: float, clock: Clock) -> Vector:
        """The prices whose bound is lowest, as far as a sample of the blocks tells. `scale` makes it the site."""
        high, estimates = self.matrix.high[self.structure.links], []
        for prices in candidates if len(candidates) > 1 else ():
            priced = self.goal - self.link_rows.T @ prices
            answers = side_by_side(partial(self._solve_block, priced, clock), sample, self.threads)
            if None in answers:
                break
            gains = (priced[self.blocks[block]] @ each.x for block, each in zip(sample, answers, strict=True) if each)
            estimates.append(prices @ high + scale * sum(gains))
        return candidates[int(np.argmin(estimates)) if estimates else 0]

    def _solve_block(self, priced: Vector, clock: Clock, block: int) -> Relaxed | None:
        # Over periods, new prices move the answer so far that the last one is a worse start than none.
        self.solvers[block].set_goal(priced[self.blocks[block]], afresh=self.matrix.periods > 1)
        return self.solvers[block].solve(clock)

    def _solve_blocks(self, clock: Clock) -> tuple[list[Proposal], Vector] | None:
        priced, prices = self.priced_goal(), np.zeros(len(self.matrix.high))
        solve = partial(self._solve_block, priced, clock)
        proposals: list[Proposal] = []
        for block, answer in enumerate(side_by_side(solve, range(len(self.blocks)), self.threads)):
            if answer is None:
                return None
            prices[self.rows[block]] = answer.prices
            proposals.append(Proposal(block, answer.x))
        prices[self.structure.links] = self.link_prices
        return proposals, prices


def worth_of_rows(part: Part, prices: Vector) -> float:
    """What the rows' room is worth. A price may be negative only on a row with a floor."""
    return float(prices[prices > 0] @ part.high[prices > 0] + prices[prices < 0] @ part.low[prices < 0])


def usable(part: Part, prices: Vector) -> Vector:
    return np.where(np.isfinite(part.low), prices, np.maximum(prices, 0))


def bound_from_prices(matrix: Matrix, goal: Vector, prices: Vector, box: Box | None = None) -> float:
    """Holds for any prices at all, so it does not rest on the solver's accuracy."""
    prices, box = usable(matrix, prices), box or Box(matrix.least, matrix.most)
    profit = goal - matrix.rows.T @ prices
    return worth_of_rows(matrix, prices) + float(profit @ np.where(profit > 0, box.most, box.least))
