"""Improves the best solution by solving a few groups again while the rest stay as they are."""

import threading
import time
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.cuts import with_cuts
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.pricing import usable
from optimizer.search.state import State
from optimizer.search.structure import Structure
import os

E = lambda k, d: float(os.environ.get(k, d))

CLUSTER_GROUPS = 4
FREE_ARRIVALS = 60
FREE_TIES = 60
# Among equally good answers, those that leave room on scarce limits are preferred, at this share of their price.
THRIFT = E("TH", 0.3)


@dataclass
class Shape:
    """A kind of neighbourhood, and what it has earned lately."""

    groups: int
    seconds: float  # the most that one solve may take
    gain: float = 0
    spent: float = 0
    n: int = 0
    total: float = 0
    time: float = 0


class Neighbourhoods:
    def __init__(self, state: State, structure: Structure, relaxed: Relaxed | None) -> None:
        self.state, self.structure, self.matrix = state, structure, state.matrix
        self.prices = usable(self.matrix, relaxed.prices) if relaxed else np.zeros(len(self.matrix.high))
        self.profit = state.goal - self.matrix.rows.T @ self.prices
        self.is_arrival = np.isin(np.arange(len(state.goal)), self.matrix.arrivals)
        self.switches = np.concatenate([np.zeros(0, np.intp), *self.matrix.switches])
        self.cluster = structure.clusters(CLUSTER_GROUPS)
        self.shapes = [Shape(*a) for a in eval(os.environ.get("SH", "[(8,.1),(12,.15),(24,.4),(48,1)]"))]
        self.visits = np.zeros(structure.groups)
        self.fruitless = 0
        self._lock = threading.Lock()

    def sweep(self, groups: Indices, room_share: float, clock: Clock, random: Generator) -> None:
        """One long solve of many groups, which may take only its share of the links' room."""
        if self.state.done or clock.over:
            return
        x = self.state.x
        free = self._columns(groups, x, random, switches=False)
        part = self.structure.share_of_room(free, x, room_share, whole=True)
        self._solve(part, free, x, self.state.goal[free], clock, highs.THOROUGH)

    def wander(self, clock: Clock, random: Generator, patience: int) -> None:
        while not (self.state.done or clock.over or self.fruitless > patience):
            began, shape = time.monotonic(), self._next_shape(random)
            gain = self._step(shape, clock, random)
            self.fruitless = 0 if gain else self.fruitless + 1
            shape.gain = 0.95 * shape.gain + gain
            shape.spent = 0.95 * shape.spent + time.monotonic() - began
            shape.n += 1
            shape.total += gain
            shape.time += time.monotonic() - began

    def _next_shape(self, random: Generator) -> Shape:
        """Time goes to each shape in proportion to its recent gain for each second, and some to all."""
        rates = np.array([shape.gain / (shape.spent + 0.1) for shape in self.shapes])
        odds = (rates + rates.max() / 4 + 1e-9) / [shape.seconds for shape in self.shapes]
        return self.shapes[random.choice(len(odds), p=odds / odds.sum())]

    def _step(self, shape: Shape, clock: Clock, random: Generator) -> float:
        matrix, x = self.matrix, self.state.x
        activity = matrix.rows @ x
        groups = self._pick(shape.groups, x, activity, random)
        free = self._columns(groups, x, random, switches=random.random() < 0.3)
        part, rows = matrix.around(free, x, activity)
        goal, large = self.state.goal[free], shape.groups > E("LARGE", 30)
        if not large:
            inside = np.asarray(self.structure.row_groups[rows][:, groups].astype(bool).sum(axis=1)).ravel()
            goal = goal - THRIFT * (part.rows.T @ (self.prices[rows] * (inside < self.structure.span[rows])))
        options = highs.THOROUGH if shape.groups > E("TORO", 20) else highs.QUICK
        return self._solve(
            part,
            free,
            x,
            goal,
            clock.within(shape.seconds),
            options | {"mip_abs_gap": self.state.step / 8, "random_seed": int(random.integers(2**30))},
        )

    def _pick(self, size: int, x: Vector, activity: Vector, random: Generator) -> Indices:
        """Whole clusters, near a group where the solution wastes much by the relaxation's prices."""
        matrix, structure = self.matrix, self.structure
        waste = np.maximum(self.prices, 0) * (matrix.high - activity) * (structure.block_of_row >= 0)
        regret = (structure.group_rows > 0) @ (waste / np.maximum(structure.span, 1))
        regret += structure.residents @ (
            np.maximum(-self.profit, 0) * x + np.maximum(self.profit, 0) * (matrix.most_in_plans - x)
        )
        odds = (regret + regret.mean() * E("FLAT", 0.5) + 1e-9) / (1 + self.visits)
        first = random.choice(len(odds), p=odds / odds.sum())
        # Each cluster, or in some steps each pod, draws its distance from the first group.
        unit = matrix.pods if random.random() < 0.3 else self.cluster
        distance = random.random(unit.max() + 1)[unit] + random.random(self.cluster.max() + 1)[self.cluster] / 100
        distance += (matrix.pods != matrix.pods[first]) * random.choice([0, 0.5, 2])
        far = matrix.halls != matrix.halls[first]
        if far.any() and random.random() < E("FAR", 0.15):
            far &= matrix.halls != matrix.halls[random.choice(len(odds), p=odds / odds.sum())]
        distance += far * 4 - (unit == unit[first]) * 8
        groups = np.argsort(distance, kind="stable")[:size]
        self.visits[groups] += 1 / 4
        return groups

    def _columns(self, groups: Indices, x: Vector, random: Generator, *, switches: bool) -> Indices:
        """The groups' columns, thinned where they are so many that they would slow the solve."""
        free = self.structure.columns_of(groups)
        free = free[self.matrix.most_in_plans[free] > 0]
        if not switches:
            free = np.setdiff1d(free, self.switches, assume_unique=True)
        unused = free[self.is_arrival[free] & (x[free] == 0)]
        if len(unused) > FREE_ARRIVALS:
            appeal = self.profit[unused] + random.random(len(unused)) * self.state.step
            free = np.setdiff1d(free, unused[np.argsort(-appeal)[FREE_ARRIVALS:]], assume_unique=True)
        ties = free[self.matrix.homes[free] < 0]
        if len(ties) > FREE_TIES + len(groups):
            # A long ladder of steps matters only near the step that it stands on.
            changes = np.flatnonzero(np.diff(x[ties], prepend=1, append=0))
            away = np.abs(np.arange(len(ties))[:, None] - changes).min(axis=1)
            free = np.setdiff1d(free, ties[np.argsort(away)[FREE_TIES + len(groups) :]], assume_unique=True)
        return free

    def _solve(self, part: Part, free: Indices, x: Vector, goal: Vector, clock: Clock, options: dict) -> float:
        state, gains, base = self.state, [0.0], x[free]
        part = part.without_slack_rows()
        if len(free) > 100 and E("CUT", 1):
            part = with_cuts(part, goal, clock)

        def keep(bound: float, values: Vector | None) -> bool:
            nonlocal base
            if values is not None:
                with self._lock:
                    merged, before = state.x.copy(), state.value
                    merged[free] = values
                    if state.goal @ merged >= before and state.offer(merged):
                        gains.append(state.value - before)
            return state.done

        answer = highs.solve(
            part, goal, seconds=clock.left, start=base, options=options, watch=keep if clock.left > 0.5 else None
        )
        keep(answer.bound, answer.x)
        return sum(gains)
