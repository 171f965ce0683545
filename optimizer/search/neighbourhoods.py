"""Improves a solution by solving a few groups again while the rest stay as they are."""

import threading

import numpy as np

from optimizer.search import highs
from optimizer.search.clock import Clock
from optimizer.search.matrix import Indices, Vector
from optimizer.search.state import State
from optimizer.search.structure import Structure


class Neighbourhoods:
    def __init__(self, state: State, structure: Structure, prices: Vector) -> None:
        self.state, self.structure, self.matrix, self.prices = state, structure, state.matrix, prices
        self.lock = threading.Lock()
        self.failures = 0

    def improve(self, clock: Clock, seed: int, patience: int) -> None:
        random = np.random.default_rng(seed)
        while self.structure.groups and not (self.state.done or clock.over or self.failures > patience):
            self.step(self.pick(random), clock, random)

    def pick(self, random: np.random.Generator) -> Indices:
        pods, halls = self.matrix.pods, self.matrix.halls
        first = random.integers(len(pods))
        size = int(random.integers(4, 25))
        near = random.random(len(pods)) + (pods != pods[first]) * random.random() * 2 + (halls != halls[first]) * 3
        return np.argsort(near)[:size]

    def step(self, groups: Indices, clock: Clock, random: np.random.Generator) -> None:
        state, free, x = self.state, self.structure.columns_of(groups), self.state.x
        part, _ = self.matrix.around(free, x, self.matrix.rows @ x)
        answer = highs.solve(
            part, state.goal[free], seconds=min(clock.left, 0.5), start=x[free], options={"mip_max_nodes": 50}
        )
        before = state.value
        if answer.x is not None:
            with self.lock:
                merged = state.x.copy()
                merged[free] += answer.x - x[free]
                state.offer(merged)
        self.failures = 0 if state.value > before else self.failures + 1
