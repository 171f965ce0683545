"""A PuLP model as sparse arrays, read once, so that thousands of parts of it can be cut out and solved quickly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pulp
from numpy.typing import NDArray
from scipy import sparse

Vector = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Part:
    """Maximise a sum over whole x, with low <= rows @ x <= high and least <= x <= most."""

    rows: sparse.csr_array
    low: Vector
    high: Vector
    least: Vector
    most: Vector

    def broken(self, x: Vector) -> NDArray[np.bool_]:
        """Exact for whole x, since every factor is a whole number."""
        activity = self.rows @ x
        return (activity > self.high) | (activity < self.low)

    def admits(self, x: Vector) -> bool:
        return bool(np.all(x >= self.least) and np.all(x <= self.most) and not self.broken(x).any())

    def with_rows(self, rows: sparse.csr_array, high: Vector) -> Self:
        return replace(
            self,
            rows=sparse.vstack([self.rows, rows], format="csr"),
            low=np.concatenate([self.low, np.full(len(high), -np.inf)]),
            high=np.concatenate([self.high, high]),
        )

    def without_slack_rows(self) -> "Part":
        rising, falling = self.rows.maximum(0), self.rows.minimum(0)
        can_bind = rising @ self.most + falling @ self.least > self.high
        can_bind |= rising @ self.least + falling @ self.most < self.low
        return replace(self, rows=self.rows[can_bind], low=self.low[can_bind], high=self.high[can_bind])


@dataclass(frozen=True)
class Slots:
    """The columns seen as counts of servers or support racks in a group. Each row and entry describes one count."""

    unit: sparse.csr_array  # how the columns change with one more
    rack: sparse.csr_array  # and how they change besides, when that one starts a rack
    count: sparse.csr_array  # the count, from the columns
    column: Indices  # the racks' column
    group: Indices
    kind: Indices  # 0 for servers, and a number of its own for each support rule
    full: Indices  # how many fill a rack
    most: Indices
    size: Vector  # of one, in kW

    def counts(self, x: Vector) -> Indices:
        return (self.count @ x).astype(np.intp)

    def chosen(self, slots: Indices, columns: Indices) -> "Slots":
        values = (getattr(self, field.name)[slots] for field in fields(self))
        return Slots(*(value[:, columns] if value.ndim == 2 else value for value in values))


@dataclass(frozen=True)
class Matrix(Part):
    homes: Indices  # each column's group of positions, or -1 for one that only ties others together
    halls: Indices  # of each group
    pods: Indices
    slots: Slots
    switches: tuple[Indices, ...]
    arrivals: Indices  # the columns that choose where racks move to
    lumps: Indices  # columns too coarse to round down without much loss: the arrivals, and racks that come only full
    ghosts: Indices  # count in bounds only, and are zero in every plan

    @classmethod
    def from_pulp(
        cls,
        lp: pulp.LpProblem,
        column: Mapping[pulp.LpVariable, int],
        *,
        homes: Sequence[int],
        halls: Sequence[int],
        pods: Sequence[int],
        slots: Slots,
        switches: Sequence[Sequence[pulp.LpVariable]],
        arrivals: Sequence[pulp.LpVariable],
        lumps: Sequence[pulp.LpVariable],
        ghosts: Sequence[pulp.LpVariable],
    ) -> "Matrix":
        by_identity = {id(variable): index for variable, index in column.items()}
        starts, columns, factors, low, high = [0], [], [], [], []
        for constraint in lp.constraints():
            columns += [by_identity[id(variable)] for variable in constraint.keys()]  # noqa: SIM118
            factors += constraint.values()
            starts.append(len(columns))
            low.append(-np.inf if constraint.getLb() is None else constraint.getLb())
            high.append(constraint.getUb())
        rows = sparse.csr_array((np.array(factors, float), columns, starts), shape=(len(low), len(column)))
        rows.eliminate_zeros()
        return cls(
            rows,
            np.array(low, float),
            np.array(high, float),
            np.zeros(len(column)),
            np.array([variable.upBound for variable in column], float),
            homes=np.array(homes, np.intp),
            halls=np.array(halls, np.intp),
            pods=np.array(pods, np.intp),
            slots=slots,
            switches=tuple(np.array([column[variable] for variable in each], np.intp) for each in switches),
            arrivals=np.array([column[variable] for variable in arrivals], np.intp),
            lumps=np.array([column[variable] for variable in lumps], np.intp),
            ghosts=np.array([column[variable] for variable in ghosts], np.intp),
        )

    @cached_property
    def columns(self) -> sparse.csc_array:
        return self.rows.tocsc()

    @cached_property
    def is_switch(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.homes)), np.concatenate([[], *self.switches]))

    @cached_property
    def most_in_plans(self) -> Vector:
        most = self.most.copy()
        most[self.ghosts] = 0
        return most

    def keeping(self, goal: Vector, value: float) -> "Matrix":
        """The same, for plans that reach at least this value of a goal."""
        if value == 0 and np.all(goal <= 0):
            return replace(self, most=np.where(goal < 0, 0, self.most))
        step = np.gcd.reduce(goal.astype(np.int64)) or 1
        return self.with_rows(sparse.csr_array(-goal[None, :] / step), np.array([-value / step]))

    def alone(self, free: Indices) -> Part:
        """The free columns, with every other at whichever bound helps each row most."""
        others = np.ones(len(self.most))
        others[free] = 0
        least, most = self.rows.minimum(0) @ (self.most * others), self.rows.maximum(0) @ (self.most * others)
        part = Part(
            self.columns[:, free].tocsr(), self.low - most, self.high - least, self.least[free], self.most[free]
        )
        return part.without_slack_rows()

    def around(self, free: Indices, x: Vector, activity: Vector) -> tuple[Part, Indices]:
        """What is left to decide when all but the free columns keep their values in x, and the rows that it has."""
        columns = self.columns[:, free]
        touched = np.unique(columns.indices)
        rows = columns.tocsr()[touched]
        held = activity[touched] - rows @ x[free]
        part = Part(
            rows, self.low[touched] - held, self.high[touched] - held, self.least[free], self.most_in_plans[free]
        )
        return part, touched
