"""Improves the best solution by walking or solving a few groups again while the rest stay as they are."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.highs import Relaxed
from optimizer.search.matrix import Indices, Part, Vector
from optimizer.search.pricing import usable
from optimizer.search.state import State
from optimizer.search.structure import CLUSTER_GROUPS, Structure
from optimizer.search.walking import Walk

FREE_ARRIVALS = 60
FREE_TIES = 60
# Among equally good answers, those that leave room on scarce limits are preferred, at this share of their price.
THRIFT = 0.3
SWITCH_SHARE = 0.3  # of the solves may change switches, which makes them slower
FAR_SHARE = 0.15  # of the neighbourhoods reach into a second hall


@dataclass
class Shape:
    """A kind of step, and what it has earned lately."""

    improve: Callable[[Indices, Clock, Generator], float]
    groups: int
    seconds: float  # the most that one step may take
    gain: float = 0
    spent: float = 0


def _next_shape(shapes: list[Shape], least_rate: float, random: Generator) -> Shape:
    """Time goes to each shape in proportion to its recent gain for each second, and some to all."""
    rates = np.array([shape.gain / (shape.spent + 0.1) for shape in shapes])
    odds = (rates + rates.max() / 8 + least_rate) / [shape.seconds for shape in shapes]
    return shapes[random.choice(len(odds), p=odds / odds.sum())]


class Neighbourhoods:
    def __init__(self, state: State, structure: Structure, relaxed: Relaxed | None) -> None:
        self.state, self.structure, self.matrix = state, structure, structure.matrix
        self.prices = usable(self.matrix, relaxed.prices) if relaxed else np.zeros(len(self.matrix.high))
        self.guide = relaxed.x if relaxed else state.x
        self.profit = state.goal - self.matrix.rows.T @ self.prices
        self.is_arrival = np.isin(np.arange(len(state.goal)), self.matrix.arrivals)
        self.cluster = structure.clusters(CLUSTER_GROUPS)
        self.shapes = [
            Shape(self._solve_thriftily, structure.scaled(12), 0.1),
            Shape(self.solve_thoroughly, structure.scaled(24), 0.4),
            Shape(self.solve_thoroughly, structure.scaled(60), 1),
            *([Shape(self.solve_differences, structure.scaled(72), 0.4)] if relaxed else []),
            Shape(self.walk, structure.scaled(72), 0.2, gain=state.step),
        ]
        # A shape's record fades over about as many steps as it takes to cover the site twice.
        self.memory = 1 - 1 / (2 + structure.groups / structure.scaled(72))
        self.visits = np.zeros(structure.groups)
        self.fruitless = 0
        self._lock = threading.Lock()

    def wander(self, clock: Clock, random: Generator, patience: int, *, walks: bool) -> None:
        shapes = self.shapes if walks else self.shapes[:-1]
        while not (self.state.done or clock.over or self.fruitless > patience):
            began, shape = clock.now, _next_shape(shapes, self.state.step / 8, random)
            gain = shape.improve(self._pick(shape.groups, random), clock.within(shape.seconds), random)
            self.fruitless = 0 if gain else self.fruitless + 1
            shape.gain = self.memory * shape.gain + gain
            shape.spent = self.memory * shape.spent + clock.now - began

    def walk(self, groups: Indices, clock: Clock, random: Generator, room_share: float = 1) -> float:
        matrix, x, free = self.matrix, self.state.x, self.structure.columns_of(groups)
        free = free[~matrix.is_switch[free]]
        part, rows = self.structure.share_of_room(free, x, room_share, whole=True)
        part = part.rounded_up(x[free])
        # A switch that is off leaves a row with no room, and nothing in it that could make any.
        shut = part.rows[(part.high <= 0) & (part.rows.minimum(0).sum(axis=1) == 0)]
        slots = matrix.slots.chosen(np.flatnonzero(np.isin(matrix.slots.column, np.delete(free, shut.indices))), free)
        if not np.any(slots.kind == 0):
            return 0
        places = [self.cluster[slots.group], matrix.pods[slots.group], np.zeros_like(slots.group)]
        walk = Walk(part, slots, x[free], self.state.goal[free], self.prices[rows], places)
        return self._keep(free, walk.run(clock, random))

    def solve_thoroughly(self, groups: Indices, clock: Clock, random: Generator) -> float:
        x = self.state.x
        free = self._columns(groups, x, random)
        part, _ = self.matrix.around(free, x, self.matrix.rows @ x)
        options = highs.THOROUGH | {"random_seed": int(random.integers(2**30))}
        return self._solve(part, free, x, self.state.goal[free], clock, options)

    def solve_differences(self, groups: Indices, clock: Clock, random: Generator, room_share: float = 1) -> float:
        """Solves only the columns in which the solution and the relaxation disagree."""
        x, matrix, free = self.state.x, self.matrix, self.structure.columns_of(groups)
        differs = (np.abs(x - self.guide)[free] > 1e-5) | ((matrix.homes[free] < 0) & ~matrix.is_switch[free])
        free = free[differs & (matrix.most_in_plans[free] > 0)]
        part, _ = self.structure.share_of_room(free, x, room_share, whole=True)
        return self._solve(part, free, x, self.state.goal[free], clock, highs.THOROUGH | {"mip_max_nodes": 200})

    def _solve_thriftily(self, groups: Indices, clock: Clock, random: Generator) -> float:
        x, structure = self.state.x, self.structure
        free = self._columns(groups, x, random)
        part, rows = self.matrix.around(free, x, self.matrix.rows @ x)
        shared = np.diff(structure.row_groups[rows][:, groups].indptr) < structure.span[rows]
        goal = self.state.goal[free] - THRIFT * (part.rows.T @ (self.prices[rows] * shared))
        return self._solve(part, free, x, goal, clock, highs.QUICK | {"mip_abs_gap": self.state.step / 8})

    def _pick(self, size: int, random: Generator) -> Indices:
        """Whole clusters, near a group where the solution wastes much by the relaxation's prices."""
        matrix, structure, x = self.matrix, self.structure, self.state.x
        waste = np.maximum(self.prices, 0) * (matrix.high - matrix.rows @ x) * (structure.block_of_row >= 0)
        regret = (structure.group_rows > 0) @ (waste / np.maximum(structure.span, 1))
        regret += structure.residents @ (
            np.maximum(-self.profit, 0) * x + np.maximum(self.profit, 0) * (matrix.most_in_plans - x)
        )
        odds = (regret + regret.mean() / 2 + 1e-9) / (1 + self.visits)
        first = random.choice(len(odds), p=odds / odds.sum())
        # Each cluster, or in some steps each pod, draws its distance from the first group.
        unit = matrix.pods if random.random() < 0.3 else self.cluster
        distance = random.random(unit.max() + 1)[unit] + random.random(self.cluster.max() + 1)[self.cluster] / 100
        distance += (matrix.pods != matrix.pods[first]) * random.choice([0, 0.5, 2])
        far = matrix.halls != matrix.halls[first]
        if far.any() and random.random() < FAR_SHARE:
            far &= matrix.halls != matrix.halls[random.choice(len(odds), p=odds / odds.sum())]
        distance += far * 4 - (unit == unit[first]) * 8
        groups = np.argsort(distance, kind="stable")[:size]
        self.visits[groups] += 1 / 4
        return groups

    def _columns(self, groups: Indices, x: Vector, random: Generator) -> Indices:
        """The groups' columns, thinned where they are so many that they would slow the solve."""
        free = self.structure.columns_of(groups)
        free = free[self.matrix.most_in_plans[free] > 0]
        if random.random() > SWITCH_SHARE:
            free = free[~self.matrix.is_switch[free]]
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

    def _solve(
        self, part: Part, free: Indices, x: Vector, goal: Vector, clock: Clock, options: dict[str, Any]
    ) -> float:
        gains = [0.0]

        def watch(_: float, values: Vector | None) -> bool:
            if values is not None:
                gains.append(self._keep(free, values))
            return self.state.done

        answer = highs.solve(
            part, goal, clock=clock, start=x[free], options=options, watch=watch if clock.left > 0.5 else None
        )
        watch(answer.bound, answer.x)
        return sum(gains)

    def _keep(self, free: Indices, values: Vector) -> float:
        """Puts the values into the best solution, which another thread may have changed, and returns the gain."""
        with self._lock:
            merged, before = self.state.x.copy(), self.state.value
            merged[free] = values
            if self.state.goal @ merged >= before:
                self.state.offer(merged)
            return self.state.value - before
