"""Rounding cuts: a limit with room for 11.7 servers has room for 11. All arithmetic is on whole numbers, so exact."""

import numpy as np
from scipy import sparse

from optimizer.search.clock import Clock
from optimizer.search.highs import Relaxation
from optimizer.search.matrix import Part, Vector

# A row is divided by these fractions of the factors that weigh most in it, such as a third of a three-server rack.
FRACTIONS = (1, 2, 3, 4)
DIVISORS = 4
ROUNDS = 4
LEAST_DEPTH = 1e-3
LARGEST_FACTOR = 2**24


def with_cuts(part: Part, goal: Vector, clock: Clock) -> Part:
    solver = Relaxation(part, goal)
    for _ in range(ROUNDS):
        answer = solver.solve(clock)
        rows, high = rounding_cuts(part, answer.x) if answer else (part.rows, np.zeros(0))
        if not len(high):
            break
        solver.add_rows(rows, high)
        part = part.with_rows(rows, high)
    return part


def rounding_cuts(part: Part, x: Vector) -> tuple[sparse.csr_array, Vector]:
    """For each nearly tight row, the mixed-integer rounding cut that cuts x off furthest."""
    largest = abs(part.rows).max(axis=1).toarray().ravel() if part.rows.nnz else np.zeros(len(part.high))
    near = (part.high - part.rows @ x < largest / 2) & (largest > 1) & (largest < LARGEST_FACTOR)
    rows, high = part.rows[near], part.high[near].astype(np.int64)
    if not rows.nnz:
        return rows, part.high[near]
    starts, row_of = rows.indptr[:-1], np.repeat(np.arange(len(high)), np.diff(rows.indptr))
    factors, most, value = rows.data.astype(np.int64), part.most[rows.indices].astype(np.int64), x[rows.indices]
    best_depth, best_factors, best_high = np.full(len(high), LEAST_DEPTH), np.zeros_like(factors), np.zeros_like(high)
    # A column at its ceiling is counted down from there.
    at_ceiling = value > most - 1e-6
    for flipped in (np.zeros_like(at_ceiling), at_ceiling):
        signed, distance = np.where(flipped, -factors, factors), np.where(flipped, most - value, value)
        room = high - np.add.reduceat(factors * most * flipped, starts)
        for divisor in _heaviest_factors(np.abs(factors), distance, starts, row_of):
            for fraction in FRACTIONS:
                cut, limit = _rounded(signed * fraction, room * fraction, divisor, row_of)
                size = np.sqrt(np.add.reduceat(cut.astype(float) ** 2 * (distance > 1e-6), starts)) + 1e-9
                depth = (np.add.reduceat(cut * distance, starts) - limit) / np.maximum(size, divisor / 100)
                better = depth > best_depth
                best_depth = np.where(better, depth, best_depth)
                best_factors = np.where(better[row_of], np.where(flipped, -cut, cut), best_factors)
                best_high = np.where(better, limit - np.add.reduceat(cut * most * flipped, starts), best_high)
    common = np.maximum(np.gcd.reduceat(best_factors, starts), 1)
    cuts = sparse.csr_array(((best_factors // common[row_of]).astype(float), rows.indices, rows.indptr), rows.shape)
    found = best_depth > LEAST_DEPTH
    cuts = cuts[found]
    cuts.eliminate_zeros()
    return cuts, (best_high // common)[found].astype(float)


def _heaviest_factors(sizes: np.ndarray, distance: Vector, starts: np.ndarray, row_of: np.ndarray) -> list[np.ndarray]:
    weight, divisors = sizes * distance, []
    for _ in range(DIVISORS):
        heaviest = weight >= np.maximum.reduceat(weight, starts)[row_of]
        divisors.append(np.maximum(np.maximum.reduceat(sizes * heaviest, starts), 1))
        weight = np.where(sizes == divisors[-1][row_of], -1, weight)
    return divisors


def _rounded(factors: np.ndarray, room: np.ndarray, divisor: np.ndarray, row_of: np.ndarray) -> tuple[np.ndarray, ...]:
    whole_room, spare = np.divmod(room, divisor)
    whole, rest = np.divmod(factors, divisor[row_of])
    return whole * (divisor - spare)[row_of] + np.maximum(0, rest - spare[row_of]), whole_room * (divisor - spare)
