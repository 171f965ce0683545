"""Makes the coarse columns whole while the rest can still give way: moves, racks that come only full, and totals."""

import threading

import numpy as np

from optimizer.search.clock import Clock, side_by_side
from optimizer.search.highs import THOROUGH, Relaxation, solve_mixed
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.pricing import Box
from optimizer.search.settings import Settings
from optimizer.search.structure import Structure

TOLERANCE = 1e-5
MOST_GAP = 0.02
LONGEST_SOLVE = 0.5  # seconds for one block's totals
MOST_TOGETHER = 8  # columns that are rounded up in one step, at first
IMPATIENCE = 1.3  # by this much, each rounding down raises what the next rounding up may lose


def settle_lumps(structure: Structure, goal: Vector, x: Vector, box: Box, settings: Settings, clock: Clock) -> Vector:
    """District by district. Each keeps to what it used of the links in x, and to its share of what others left."""
    matrix, x, lock = structure.matrix, x.copy(), threading.Lock()
    blocks = np.unique(structure.block_of_group)
    count = min(len(blocks), max(1, round(structure.groups / settings.district_groups)))
    districts = [np.flatnonzero(np.isin(structure.block_of_column, run)) for run in np.array_split(blocks, count)]
    lanes = min(settings.threads, count)

    def settle(free: Indices) -> None:
        lumps = np.flatnonzero(np.isin(free, matrix.lumps))
        if _fractions(x[free][lumps]).any():
            with lock:
                part, _ = structure.share_of_room(free, x, 1 / lanes)
            part = Part(part.rows, part.low - TOLERANCE, part.high + TOLERANCE, box.least[free], box.most[free])
            if (values := _make_whole(part, goal[free], lumps, clock)) is not None:
                with lock:
                    x[free] = values

    side_by_side(settle, districts, lanes)
    return x


def settle_totals(structure: Structure, goal: Vector, x: Vector, box: Box, settings: Settings, clock: Clock) -> Vector:
    """Makes the support racks of each pod or hall a whole number, block by block, with the lumps held."""
    matrix, x, lock = structure.matrix, x.copy(), threading.Lock()
    held = matrix.lumps[_fractions(x[matrix.lumps]) == 0]
    least, most = box.least.copy(), box.most.copy()
    least[held] = most[held] = np.round(x[held])
    lanes = min(settings.threads, len(structure.blocks))

    def settle(block: int) -> None:
        free = structure.blocks[block]
        whole = (matrix.homes[free] < 0) & (least[free] < most[free])
        if _fractions(x[free][whole]).any() and not clock.over:
            with lock:
                part, _ = structure.share_of_room(free, x, 1 / lanes)
            part = Part(part.rows, part.low - TOLERANCE, part.high + TOLERANCE, least[free], most[free])
            share = clock.share(min(1, 2 * lanes / (len(structure.blocks) - block))).within(LONGEST_SOLVE)
            values, bound = solve_mixed(part, goal[free], whole, share, options=THOROUGH)
            # A solve that ran out of time may have found little. First fit then rounds the totals better.
            if values is not None and goal[free] @ values >= bound - MOST_GAP * abs(bound):
                with lock:
                    x[free] = values

    side_by_side(settle, range(len(structure.blocks)), lanes)
    return x


def _fractions(values: Vector) -> Vector:
    return np.where(np.abs(values - np.round(values)) < 10 * TOLERANCE, 0, values % 1)


def _make_whole(part: Part, goal: Vector, lumps: Indices, clock: Clock) -> Vector | None:
    """Rounds the columns that are nearest to one more up together, or else the nearest up or down, as loses less.

    A fraction that is rounded down often just turns up in a like column, of which a move has thousands. So each
    rounding down in a row makes up more welcome.
    """
    solver, small_loss = Relaxation(part, goal), np.abs(goal).max() / 100
    if (answer := solver.solve(clock)) is None:
        return None
    x, least, most, allowed_loss = answer.x, part.least.copy(), part.most.copy(), small_loss
    together = MOST_TOGETHER
    while _fractions(x[lumps]).any():
        nearly = lumps[np.argsort(-_fractions(x[lumps]), kind="stable")[:together]]
        if len(nearly := nearly[_fractions(x[nearly]) >= 0.5]) > 1:
            solver.set_bounds(nearly, np.ceil(x[nearly]), most[nearly])
            if answer := solver.solve(clock, goal @ x - small_loss * len(nearly)):
                least[nearly], x, together = np.ceil(x[nearly]), answer.x, 2 * together
                continue
            solver.set_bounds(nearly, least[nearly], most[nearly])
            together = len(nearly) // 2
        together += 1
        column, tried = lumps[[np.argmax(_fractions(x[lumps]))]], []
        for bounds in ((np.ceil(x[column]), most[column]), (least[column], np.floor(x[column]))):
            solver.set_bounds(column, *bounds)
            if answer := solver.solve(clock):
                tried.append((answer.x, bounds))
                if goal @ answer.x >= goal @ x - allowed_loss:
                    break
        if not tried:
            break
        before = x[column]
        x, (least[column], most[column]) = max(tried, key=lambda entry: goal @ entry[0])
        allowed_loss = small_loss if x[column] > before else allowed_loss * IMPATIENCE
        solver.set_bounds(column, least[column], most[column])
    return x
