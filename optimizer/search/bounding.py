"""Proves a bound piece by piece, with whole numbers inside each piece and prices on the rows between them.

For any prices, those rows' room at the prices plus each piece's own ceiling is a ceiling on the whole model. A piece's
ceiling is that of the relaxation until it has been solved, so each one solved lowers the bound at once. Pods take
milliseconds, and show most of what whole racks cost. Blocks take seconds, and show what whole switches cost.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from optimizer.search import highs
from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.pricing import Pricing, bound_from_prices, usable
from optimizer.search.state import State

SAMPLED_PODS = 48
GLANCE, THOROUGH = 10, 3000  # nodes of a pod's search
POD_GAP = 1 / 32  # of the goal's step
# Storage racks, say, are nearly free once whole racks leave scraps of room for them. So the price of a row that has no
# room of its own is multiplied by each of these while that lowers the bound.
DISCOUNTS = (0.9, 0.96, 1.04)
LEAST_GAIN = 2e-5  # of the bound
LEAST_WORTH_PROVING = 0.003  # of the bound, which whole switches cost
MUCH_SPARE = 0.1  # of a link
SECONDS_FOR_A_WHOLE_BLOCK = 1.5  # with less, a block proves no more than its pods

# Is given a piece's number, the goal of its columns, and its time. Returns a ceiling.
Solve = Callable[[int, Vector, Clock], float]


class _Pieces:
    def __init__(self, state: State, pricing: Pricing, columns: list[Indices], rows: list[Indices]) -> None:
        self.state, self.matrix, self.columns, self.rows = state, pricing.matrix, columns, rows
        self.between = np.ones(len(self.matrix.high), bool)
        self.between[np.concatenate([np.zeros(0, np.intp), *rows])] = False

    def part(self, piece: int) -> Part:
        return self.matrix.cut_out(self.rows[piece], self.columns[piece]).without_slack_rows()

    def lower(
        self, prices: Vector, saved: Vector, chosen: Sequence[int], solve: Solve, threads: int, clock: Clock
    ) -> float:
        """Returns the relaxation's bound at these prices. `saved` gets how much less each chosen piece can gain."""
        matrix, state, prices = self.matrix, self.state, usable(self.matrix, prices)
        bound = bound_from_prices(matrix, state.goal, prices)
        goal, profit = state.goal - matrix.rows.T @ (prices * self.between), state.goal - matrix.rows.T @ prices
        gains = profit * np.where(profit > 0, matrix.most, matrix.least)
        worths = prices * np.where(prices > 0, matrix.high, np.where(prices < 0, matrix.low, 0))

        def visit(waiting_and_piece: tuple[int, int]) -> None:
            waiting, piece = waiting_and_piece
            if not (clock.over or state.done):
                columns = self.columns[piece]
                ceiling = solve(piece, goal[columns], clock.share(min(1, 2 * threads / (waiting + 1))))
                # The best solution keeps every piece's rows, so a piece that is called infeasible has proven nothing.
                if np.isfinite(ceiling):
                    saved[piece] = max(saved[piece], gains[columns].sum() + worths[self.rows[piece]].sum() - ceiling)
                    state.prove(bound - saved.sum())

        side_by_side(visit, zip(range(len(chosen), 0, -1), chosen, strict=True), threads)
        return bound


def prove_by_pods(state: State, pricing: Pricing, prices: Vector, threads: int, clock: Clock) -> Vector:
    """`prices` are those of all rows. Returns them as a sample of the pods has bettered them."""
    pods = _Pieces(state, pricing, *pricing.structure.pods())
    matrix, count, choosing = pods.matrix, len(pods.columns), clock.share(0.4)
    part_of = cache(lambda pod: matrix.with_sums(pods.part(pod), pods.columns[pod]))

    def solve(nodes: int, pod: int, goal: Vector, clock: Clock) -> float:
        options = highs.PROVE | {"mip_max_nodes": nodes, "mip_abs_gap": state.step * POD_GAP, "presolve": "off"}
        padded = np.pad(goal, (0, len(part_of(pod).most) - len(goal)))
        return highs.solve_mixed(part_of(pod), padded, np.ones(len(padded), bool), clock, options=options).bound

    def estimate(prices: Vector) -> tuple[float, Vector, Vector]:
        sample, saved = np.unique(np.linspace(0, count - 1, SAMPLED_PODS).astype(int)).tolist(), np.zeros(count)
        bound = pods.lower(prices, saved, sample, partial(solve, GLANCE), threads, choosing)
        return bound - saved.sum() * count / len(sample), prices, saved

    if not count:
        return prices
    lowest, prices, saved = estimate(prices)
    needs = pods.between & (matrix.high == 0) & np.isinf(matrix.low) & (prices > 0)
    for discount in DISCOUNTS if needs.any() else ():
        while (tried := estimate(prices * np.where(needs, discount, 1)))[0] < lowest - LEAST_GAIN * abs(lowest):
            lowest, prices, saved = tried
    pods.lower(prices, saved, np.flatnonzero(saved == 0).tolist(), partial(solve, GLANCE), threads, clock)
    pods.lower(prices, saved, range(count), partial(solve, THOROUGH), threads, clock.share(0.6))
    return prices


def prove_by_blocks(
    state: State, pricing: Pricing, link_prices: Vector, whole: NDArray[np.bool_], threads: int, clock: Clock
) -> None:
    structure = pricing.structure
    blocks = _Pieces(state, pricing, structure.blocks, [structure.rows_of(columns) for columns in structure.blocks])

    def solve(block: int, goal: Vector, clock: Clock) -> float:
        columns = blocks.columns[block]
        return highs.solve_mixed(blocks.part(block), goal, whole[columns], clock, state.x[columns]).bound

    if (prices := pricing.prices_at(link_prices, clock)) is not None:
        blocks.lower(prices, np.zeros(len(blocks.columns)), range(len(blocks.columns)), solve, threads, clock)


def prove_in_pieces(state: State, pricing: Pricing, guide: Relaxed, threads: int, clock: Clock) -> None:
    """`pricing` stands at the relaxation's prices, and `guide` has whole switches."""
    matrix, links, link_prices = pricing.matrix, pricing.structure.links, pricing.link_prices
    lost = state.bound - float(state.goal @ guide.x)
    if matrix.switches and lost > LEAST_WORTH_PROVING * abs(state.bound):
        eased = _eased(pricing, guide.x, state.bound + 2 * lost, clock)
        prove_by_blocks(state, pricing, eased, matrix.is_switch, threads, clock)
    if (prices := pricing.prices_at(link_prices, clock)) is not None:
        link_prices = prove_by_pods(state, pricing, prices, threads, clock)[links]
    if not (matrix.switches or len(matrix.arrivals)) and clock.left * threads > SECONDS_FOR_A_WHOLE_BLOCK * len(
        pricing.blocks
    ):
        prove_by_blocks(state, pricing, link_prices, np.ones(len(state.goal), bool), threads, clock.share(0.7))


def _eased(pricing: Pricing, x: Vector, ceiling: float, clock: Clock) -> Vector:
    """Lower prices for the links that x does not fill, unless the relaxation's bound would pass `ceiling` with them."""
    matrix, links, prices = pricing.matrix, pricing.structure.links, pricing.link_prices
    high = matrix.high[links]
    spare = (high - matrix.rows[links] @ x) / np.maximum(high, 1) * (high > 0) * (prices > 0)
    eased = prices * np.where(spare > MUCH_SPARE, 0, np.where((spare > 1e-4) | (high == 0), 0.5, 1))
    if spare.max(initial=0) <= 1e-4 or (tried := pricing.prices_at(eased, clock)) is None:
        return prices
    return eased if bound_from_prices(matrix, pricing.goal, tried) < ceiling else prices
