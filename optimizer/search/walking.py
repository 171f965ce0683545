"""A cold random walk: servers and support racks shift between nearby groups until scraps of room add up to a server.

Nearly all gains at this stage come from long chains of shifts that each gain nothing, which a solver finds slowly.
Shifts are drawn and screened by the thousand as arrays, and the few that pass are then made one by one, exactly.
"""

import numpy as np
from numpy.random import Generator
from scipy import sparse

from optimizer.search.clock import Clock
from optimizer.search.matrix import Indices, Part, Slots, Vector

BATCH = 2000
SECONDS_PER_BATCH = 0.002  # for a clock that counts work
IDLE_BATCHES = 1  # for each slot, after which a walk that gains nothing ends
# The walk values the room that it leaves on a limit at this share of its price, and takes small losses of that value.
THRIFT = 0.5
TEMPERATURE = 0.01  # in servers
# How often a shift stays within the cluster, and within the pod; and how often servers fill in within the very group.
IN_CLUSTER, IN_POD, IN_GROUP = 0.05, 0.5, 0.85


class Walk:
    def __init__(
        self, part: Part, slots: Slots, x: Vector, goal: Vector, prices: Vector, places: list[Indices]
    ) -> None:
        """`places` holds each slot's cluster, pod and a constant: three ever wider circles of neighbours."""
        self.part, self.slots, self.start, self.places = part, slots, x, places
        steps = sparse.vstack([slots.unit, slots.rack], format="csr")
        floors = np.isfinite(part.low)
        use = (part.rows @ steps.T).toarray()
        self.use = np.ascontiguousarray(np.vstack([use, -use[floors]]).T)
        activity = part.rows @ x
        self.room = np.concatenate([part.high - activity, (activity - part.low)[floors]])
        self.gain = steps @ goal
        self.worth = self.gain - THRIFT * (prices @ use)
        self.count = slots.counts(x)
        self.reach = np.abs(self.use).max(axis=0, initial=0) * 3
        self.temperature = TEMPERATURE * np.median(np.abs(self.gain[: len(self.count)][slots.kind == 0]))

    def run(self, clock: Clock, random: Generator) -> Vector:
        """The last of the best solutions met."""
        first, best, gained, most = self.count.copy(), self.count.copy(), 0.0, 0.0
        circles = [_Circle(place * (self.slots.kind.max() + 1) + self.slots.kind) for place in self.places]
        servers = [_Circle(np.where(self.slots.kind == 0, key, -1), key) for key in (self.slots.group, self.places[0])]
        idle = 0
        while not clock.over and idle < IDLE_BATCHES * len(self.count):
            idle += 1
            clock.charge(SECONDS_PER_BATCH)
            which, by = self._draw(circles, servers, random)
            least_worth = self.temperature * np.log(random.random(len(which)) + 1e-12)
            for index in self._screen(which, by, least_worth):
                gained += self._shift(which[index], by[index], least_worth[index])
                if gained >= most:
                    idle *= gained == most
                    most, best[:] = gained, self.count
        full = self.slots.full
        return self.start + (best - first) @ self.slots.unit + (-(-best // full) + -first // full) @ self.slots.rack

    def _draw(self, circles: list["_Circle"], servers: list["_Circle"], random: Generator) -> tuple[Indices, Indices]:
        """A shift takes from one slot and gives to a neighbour of its kind. Servers fill in around support racks."""
        slots, dice = self.slots, random.random((8, BATCH))
        held = [np.flatnonzero((self.count > 0) & is_support) for is_support in (slots.kind == 0, slots.kind > 0)]
        held = [each for each in held if len(each)] or [np.arange(len(self.count))]
        source = np.concatenate([random.choice(each, BATCH // len(held)) for each in held])
        near = [circle.neighbour(source, dice[0]) for circle in circles]
        target = np.where(dice[1] < IN_CLUSTER, near[0], np.where(dice[1] < IN_POD, near[1], near[2]))
        is_support = slots.kind[source] > 0
        amount = np.where(is_support | (dice[2] < 0.6), 1, np.where(dice[2] < 0.8, 2, 3))
        taken = amount * (dice[3] > np.where(is_support, 0.1, 0.2))
        given = np.where(dice[3] > 0.92, np.where(is_support, 0, amount + 1), np.where(taken > 0, amount, 1))
        which, by = [source, target], [-taken, given]
        for slot, moved, side in ((source, taken, 4), (target, -given, 6)):
            mates = [circle.neighbour(slot, dice[side]) for circle in servers]
            mate = np.where(random.random(len(slot)) < IN_GROUP, mates[0], mates[1])
            share = np.minimum(slots.size[slot] / slots.size[mate], 50) * dice[side + 1] * 1.2 + 0.7
            which.append(mate)
            by.append(moved * is_support * (slots.kind[mate] == 0) * share.astype(np.intp))
        return np.column_stack(which), np.column_stack(by)

    def _screen(self, which: Indices, by: Indices, least_worth: Vector) -> Indices:
        full, before, size = self.slots.full[which], self.count[which], len(self.count)
        after = before + by
        racks = -(-after // full) + -before // full
        passed = (self.worth[which] * by + self.worth[which + size] * racks).sum(axis=1) >= least_worth
        passed &= ((after >= 0) & (after <= self.slots.most[which])).all(axis=1) & (which[:, 0] != which[:, 1])
        left = np.flatnonzero(passed)
        factors, steps = np.hstack([by[left], racks[left]]), np.hstack([which[left], which[left] + size])
        shifts = sparse.csr_array(
            (factors.ravel().astype(float), steps.ravel(), np.arange(len(left) + 1) * 8), (len(left), 2 * size)
        )
        shifts.eliminate_zeros()
        tight = self.room < self.reach
        return left[(shifts @ self.use[:, tight] <= self.room[tight]).all(axis=1)]

    def _shift(self, which: Indices, by: Indices, least_worth: float) -> float:
        """Makes a shift if it still holds, and returns what it gains."""
        changes: dict[int, int] = {}
        for slot, amount in zip(which.tolist(), by.tolist(), strict=True):
            changes[slot] = changes.get(slot, 0) + amount
        steps, factors = [], []
        for slot, amount in changes.items():
            before, full = int(self.count[slot]), int(self.slots.full[slot])
            if not 0 <= before + amount <= self.slots.most[slot]:
                return 0
            steps += [slot, slot + len(self.count)]
            factors += [amount, -(-(before + amount) // full) + -before // full]
        moved, vector = np.array(steps), np.array(factors, float)
        room = self.room - vector @ self.use[moved]
        if room.min(initial=0) < 0 or vector @ self.worth[moved] < least_worth:
            return 0
        self.room = room
        for slot, amount in changes.items():
            self.count[slot] += amount
        return float(vector @ self.gain[moved])


class _Circle:
    """Draws for each slot one of those whose key is the one that it seeks, which by default is its own."""

    def __init__(self, keys: Indices, sought: Indices | None = None) -> None:
        self.order = np.argsort(keys, kind="stable")
        sought = keys if sought is None else sought
        self.first = np.searchsorted(keys[self.order], sought)
        self.size = np.searchsorted(keys[self.order], sought, side="right") - self.first

    def neighbour(self, slots: Indices, dice: Vector) -> Indices:
        drawn = self.first[slots] + (dice * self.size[slots]).astype(np.intp)
        return np.where(self.size[slots] > 0, self.order[np.minimum(drawn, len(self.order) - 1)], slots)
