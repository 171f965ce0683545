"""The best solution and the lowest bound so far, shared between threads."""

import math
import threading

import numpy as np

from optimizer.search.clock import Clock
from optimizer.search.matrix import Matrix, Vector


class State:
    def __init__(
        self, matrix: Matrix, goal: Vector, x: Vector, clock: Clock, stop_gap: float = 0, enough: float = math.inf
    ) -> None:
        self.matrix, self.goal, self.clock, self.stop_gap = matrix, goal, clock, stop_gap
        self.enough = enough
        self.x, self.value = x, float(goal @ x)
        self.step = float(np.gcd.reduce(goal.astype(np.int64))) or 1.0
        self._bounds = [float(np.maximum(goal, 0) @ matrix.most)]
        self.bound = self._bounds[0]
        self._lock = threading.Lock()

    @property
    def proven(self) -> bool:
        return self.bound <= self.value

    @property
    def bounded(self) -> bool:
        """Whether the bound says more than that every column has a ceiling."""
        return self.proven or len(self._bounds) > 1

    @property
    def done(self) -> bool:
        near_enough = self.bounded and self.bound - self.value <= self.stop_gap * abs(self.bound)
        return near_enough or self.value >= self.enough or self.bound < self.enough < math.inf or self.clock.over

    def offer(self, x: Vector) -> bool:
        """Keeps a solution if it is valid and no worse. Says whether it is valid."""
        if np.any(x != np.round(x)) or x[self.matrix.ghosts].any() or not self.matrix.admits(x):
            return False
        with self._lock:
            if self.goal @ x >= self.value:
                self.x, self.value = x.copy(), float(self.goal @ x)
                self._settle_bound()
        return True

    def prove(self, bound: float) -> None:
        """Takes a bound on the whole model. The goal moves in whole steps, so the bound rounds down to one."""
        if math.isfinite(bound):
            rounded = math.floor(bound / self.step + 1e-3 + abs(bound / self.step) * 1e-8) * self.step
            if rounded < self.bound or not self.bounded:
                with self._lock:
                    self._bounds.append(rounded)
                    self._settle_bound()

    def _settle_bound(self) -> None:
        # A bound that a checked solution beats was the solver's numerical error, and is dropped.
        self.bound = min(bound for bound in self._bounds if bound >= self.value)
