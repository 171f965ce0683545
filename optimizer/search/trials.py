"""Tries settings of switches on a linear relaxation that is kept warm."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.random import Generator
from scipy import sparse

from optimizer.search.clock import Clock
from optimizer.search.highs import Relaxation
from optimizer.search.matrix import Indices, Part, Vector

TOLERANCE = 1e-5
CLOSE_ENOUGH = 5e-4
DECIDED = 0.95  # A set with so much of its racks behind one switch is fixed without a look at the others.
MOST_REOPENED = 3


def options_of(switches: Indices) -> list[Vector]:
    return [*np.eye(len(switches)), *([np.zeros(1)] if len(switches) == 1 else [])]


class Trials:
    """The relaxation of some columns, in which sets of switches are fixed and opened."""

    def __init__(self, part: Part, goal: Vector, sets: list[Indices], behind: sparse.csr_array) -> None:
        self.part, self.goal, self.sets, self.behind = part, goal, sets, behind
        self.solver = Relaxation(part, goal)

    def fix(self, switches: Indices, on: Vector) -> None:
        self.solver.set_bounds(switches, on, on)

    def open(self, switches: Indices) -> None:
        self.solver.set_bounds(switches, self.part.least[switches], self.part.most[switches])

    def solve(self, clock: Clock, above: float = -np.inf) -> Vector | None:
        answer = self.solver.solve(clock, above)
        return None if answer is None else answer.x

    def ranked(self, switches: Indices, x: Vector) -> list[tuple[float, Vector]]:
        return ranked(switches, x, self.behind @ x[: self.behind.shape[1]], self.part.most)

    def finish(self, open_sets: list[Indices], clock: Clock, above: float = -np.inf) -> Vector | None:
        """Fixes the open sets, the clearest first. None if the relaxation falls to `above`, or time runs out."""
        x = self.solve(clock, above)
        while open_sets and x is not None:
            order = sorted(((self.ranked(each, x), each) for each in open_sets), key=lambda entry: -entry[0][0][0])
            clear = [(options, each) for options, each in order if options[0][0] >= DECIDED and len(each) > 1]
            for options, each in clear:
                self.fix(each, options[0][1])
            open_sets = [each for _, each in order if not any(each is other for _, other in clear)]
            if open_sets:
                next_set = open_sets.pop(0)
                x = self._best_of(next_set, self.ranked(next_set, x), float(self.goal @ x), clock, above)
            else:
                x = self.solve(clock, above)
        return x

    def neighbours(self, x: Vector) -> Iterator[list[tuple[Indices, Vector]]]:
        """Each other option of one set, then each exchange between two. Like sets list their options alike."""
        now = [np.round(x[each]) for each in self.sets]
        for each, own in zip(self.sets, now, strict=True):
            yield from (
                [(each, on)] for on in options_of(each) if np.all(on <= self.part.most[each]) and np.any(on != own)
            )
        for (one, its), (other, theirs) in combinations(zip(self.sets, now, strict=True), 2):
            common = min(len(one), len(other))
            exchangeable = len(one) == len(other) or its[:common].sum() == theirs[:common].sum() == 1
            if exchangeable and np.any(its[:common] != theirs[:common]):
                pairs = ((one, theirs), (other, its))
                yield [(each, np.pad(on[:common], (0, len(each) - common))) for each, on in pairs]

    def trial(
        self, x: Vector, changes: list[tuple[Indices, Vector]], opened: list[Indices], clock: Clock
    ) -> Vector | None:
        """The solution with some sets changed, and others opened to make up for that, if it is better than x."""
        switches, value = np.concatenate(self.sets), float(self.goal @ x)
        setting = np.round(x)
        for each, on in changes:
            setting[each] = on
        self.fix(switches, setting[switches])
        for each in opened:
            self.open(each)
        return self.finish(opened, clock, value + TOLERANCE * max(1, abs(value)))

    def polished(self, x: Vector, clock: Clock) -> Vector:
        at, fruitless, neighbours = 0, 0, list(self.neighbours(x))
        while fruitless < len(neighbours) and not clock.over:
            better = self.trial(x, neighbours[at % len(neighbours)], [], clock)
            at, fruitless = at + 1, fruitless + 1
            if better is not None:
                x, fruitless, neighbours = better, 0, list(self.neighbours(better))
        return x

    def try_another(self, x: Vector, random: Generator, clock: Clock) -> Vector | None:
        """Any neighbour, while a few other sets may make up for it."""
        if not (neighbours := list(self.neighbours(x))):
            return None
        changes = neighbours[random.integers(len(neighbours))]
        others = [each for each in self.sets if not any(each is changed for changed, _ in changes)]
        opened = random.permutation(len(others))[: random.integers(MOST_REOPENED + 1)]
        return self.trial(x, changes, [others[index] for index in opened], clock)

    def _best_of(
        self, switches: Indices, options: list[tuple[float, Vector]], value: float, clock: Clock, above: float
    ) -> Vector | None:
        """Takes the likeliest option, unless it loses much and another that is in use loses less."""
        best = None
        for share, on in options:
            if best and (not share or self.goal @ best[1] > value - CLOSE_ENOUGH * abs(value)):
                break
            self.fix(switches, on)
            if (x := self.solve(clock, float(self.goal @ best[1]) if best else above)) is not None:
                best = on, x
        if best:
            self.fix(switches, best[0])
        return best and best[1]


def ranked(switches: Indices, x: Vector, behind: Vector, most: Vector) -> list[tuple[float, Vector]]:
    """A set's options, the likeliest first. In a choice, a switch may be any amount above what its racks need."""
    if len(switches) == 1:
        shares = [x[switches[0]], 1 - x[switches[0]]]
    else:
        shares = list(behind[switches] / max(behind[switches].sum(), TOLERANCE))
    options = zip(np.round(shares, 4), options_of(switches), strict=True)
    allowed = [(share, on) for share, on in options if np.all(on <= most[switches])]
    return sorted(allowed, key=lambda option: -option[0]) or [(1, np.zeros(len(switches)))]
