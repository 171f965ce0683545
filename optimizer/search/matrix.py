"""A PuLP model as sparse arrays, read once, so that thousands of parts of it can be cut out and solved quickly."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pulp
from numpy.typing import NDArray
from scipy import sparse

from optimizer.search.digits import BASE, Digits, Remainder, borrowed, carries, places_of

Vector = NDArray[np.float64]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Part:
    """Maximise a sum over whole x, with low <= rows @ x <= high and least <= x <= most.

    `fine` holds the further digits of long factors. Without them, the rows are a relaxation.
    """

    rows: sparse.csr_array
    low: Vector
    high: Vector
    least: Vector
    most: Vector
    fine: tuple[Digits, ...] = field(default=(), kw_only=True)

    def broken(self, x: Vector) -> NDArray[np.bool_]:
        """Exact for whole x, since every factor is a whole number."""
        activity = self.rows @ x + (carries(self.fine, x)[0] if self.fine else 0)
        return (activity > self.high) | (activity < self.low)

    def admits(self, x: Vector) -> bool:
        return bool(np.all(x >= self.least) and np.all(x <= self.most) and not self.broken(x).any())

    def with_rows(self, rows: sparse.csr_array, high: Vector) -> Self:
        nothing = sparse.csr_array(rows.shape)
        return replace(
            self,
            rows=sparse.vstack([self.rows, rows], format="csr"),
            low=np.concatenate([self.low, np.full(len(high), -np.inf)]),
            high=np.concatenate([self.high, high]),
            fine=tuple(
                Digits(sparse.vstack([place.rows, nothing], format="csr"), np.pad(place.high, (0, len(high))))
                for place in self.fine
            ),
        )

    def can_bind(self) -> NDArray[np.bool_]:
        rising, falling = self.rows.maximum(0), self.rows.minimum(0)
        carried = carries(self.fine, self.most)[0] if self.fine else 0
        can_bind = rising @ self.most + falling @ self.least + carried > self.high
        return can_bind | (rising @ self.least + falling @ self.most < self.low)

    def without_slack_rows(self) -> "Part":
        return self.only_rows(self.can_bind())

    def only_rows(self, kept: NDArray[np.bool_]) -> "Part":
        fine = tuple(Digits(place.rows[kept], place.high[kept]) for place in self.fine)
        return replace(self, rows=self.rows[kept], low=self.low[kept], high=self.high[kept], fine=fine)

    def rounded_up(self, x: Vector) -> "Part":
        """Rows that err on the safe side, but for leaving x itself within them."""
        if not self.fine:
            return self
        first, *later = self.fine
        longer = sum((place.rows for place in later), sparse.csr_array(self.rows.shape)) > 0
        rows = self.rows + (first.rows + longer) / BASE
        high = np.maximum(self.high + (first.high + 0.5) / BASE, rows @ x)
        return Part(rows, self.low, high, self.least, self.most)

    def spelled_out(self, chosen: NDArray[np.bool_]) -> "Part":
        """With the chosen rows exact: each further place gets a row, and a column for its carry, after all others."""
        count, depth = int(chosen.sum()), len(self.fine)
        one = sparse.eye_array(count, format="csr")
        blocks = [[self.rows, sparse.eye_array(len(chosen), format="csr")[:, chosen], *[None] * (depth - 1)]]
        for index, place in enumerate(self.fine):
            ties = [-BASE * one if other == index else one if other == index + 1 else None for other in range(depth)]
            blocks.append([place.rows[chosen], *ties])
        return Part(
            sparse.block_array(blocks, format="csr") if depth else self.rows,
            np.concatenate([self.low, np.full(count * depth, -np.inf)]),
            np.concatenate([self.high, *(place.high[chosen] for place in self.fine)]),
            np.pad(self.least, (0, count * depth)),
            self.with_carries(self.most, chosen),
        )

    def with_carries(self, x: Vector, chosen: NDArray[np.bool_]) -> Vector:
        """A solution, in the columns of `spelled_out`."""
        return np.concatenate([x, *(carry[chosen] for carry in carries(self.fine, x))])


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
    periods: int  # each has links of its own

    @classmethod
    def from_pulp(
        cls,
        constraints: Sequence[pulp.LpConstraint],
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
        remainders: Sequence[Remainder],
        periods: int,
    ) -> "Matrix":
        starts, columns, factors, low, high = [0], array("i"), array("d"), [], []
        for constraint in constraints:
            columns.extend(map(column.__getitem__, constraint.keys()))
            factors.extend(constraint.values())
            starts.append(len(columns))
            low.append(-np.inf if constraint.getLb() is None else constraint.getLb())
            high.append(constraint.getUb())
        rows = sparse.csr_array(
            (np.array(factors), np.array(columns), np.array(starts, np.int32)), shape=(len(low), len(column))
        )
        rows.eliminate_zeros()
        return cls(
            rows,
            np.array(low, float),
            np.array(high, float),
            np.zeros(len(column)),
            np.array([variable.upBound for variable in column], float),
            fine=places_of(remainders, rows.shape),
            homes=np.array(homes, np.intp),
            halls=np.array(halls, np.intp),
            pods=np.array(pods, np.intp),
            slots=slots,
            switches=tuple(np.array([column[variable] for variable in each], np.intp) for each in switches),
            arrivals=np.array([column[variable] for variable in arrivals], np.intp),
            lumps=np.array([column[variable] for variable in lumps], np.intp),
            ghosts=np.array([column[variable] for variable in ghosts], np.intp),
            periods=periods,
        )

    @cached_property
    def columns(self) -> sparse.csc_array:
        return self.rows.tocsc()

    @cached_property
    def is_switch(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self.homes)), np.concatenate([[], *self.switches]))

    @cached_property
    def behind(self) -> sparse.csr_array:
        """For each switch, the racks that need it, weighted by their size."""
        gates = ((self.rows @ sparse.diags_array(self.is_switch * 1.0)) < 0).multiply((self.high == 0)[:, None])
        sizes = np.ones(len(self.most))
        sizes[self.slots.column] = self.slots.size * self.slots.full
        return sparse.csr_array((gates.T @ (self.rows > 0) > 0) @ sparse.diags_array(sizes))

    @property
    def has_choices(self) -> bool:
        """Whether some switches exclude each other."""
        return any(len(each) > 1 for each in self.switches)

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

    def narrowed(self, free: Indices, x: Vector) -> "Matrix":
        """The model of the free columns, which must be sorted, while all others keep their values in x."""
        part, _ = self.around(free, x, self.rows @ x)
        part = part.without_slack_rows()

        def among(columns: Indices) -> Indices:
            return np.searchsorted(free, columns[np.isin(columns, free)])

        slots = self.slots.chosen(np.flatnonzero(np.isin(self.slots.column, free)), free)
        return replace(
            self,
            **{each.name: getattr(part, each.name) for each in fields(part)},
            homes=self.homes[free],
            slots=replace(slots, column=among(slots.column)),
            switches=tuple(kept for each in self.switches if len(kept := among(each))),
            arrivals=among(self.arrivals),
            lumps=among(self.lumps),
            ghosts=among(self.ghosts),
        )

    def cut_out(self, rows: Indices, columns: Indices) -> Part:
        """Rows in which no other column has a part."""
        return Part(
            self.rows[rows][:, columns], self.low[rows], self.high[rows], self.least[columns], self.most[columns]
        )

    def with_sums(self, part: Part, columns: Indices) -> Part:
        """Adds a column for the servers, and for each kind of support rack, that press on each row.

        A branch on one group only sends a fraction to its neighbour. A branch on their sum leaves it nowhere to go.
        """
        own = np.flatnonzero(np.isin(self.slots.column, columns))
        pressing = part.rows[:, np.searchsorted(columns, self.slots.column[own])].toarray() != 0
        kinds = self.slots.kind[own]
        sets = np.vstack([np.zeros((0, len(own)), bool), *(pressing & (kinds == kind) for kind in np.unique(kinds))])
        if not len(sets := sets[sets.sum(axis=1) > 1]):
            return part
        sums = sparse.csr_array(np.unique(sets, axis=0).astype(float)) @ self.slots.count[own][:, columns]
        count = sums.shape[0]
        return Part(
            sparse.block_array([[part.rows, None], [sums, -sparse.eye_array(count)]], format="csr"),
            np.pad(part.low, (0, count)),
            np.pad(part.high, (0, count)),
            np.pad(part.least, (0, count)),
            np.concatenate([part.most, sums.maximum(0) @ part.most]),
        )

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
        fixed = x.copy()
        fixed[free] = 0
        places = [Digits(place.rows[touched], place.high[touched]) for place in self.fine]
        fine, spare = borrowed([Digits(place.rows[:, free], place.high - place.rows @ fixed) for place in places])
        low, high = self.low[touched] - held, self.high[touched] - held + spare
        return Part(rows, low, high, self.least[free], self.most_in_plans[free], fine=fine), touched
