"""Rows that every whole solution keeps and a fractional one breaks: mixed-integer roundings of the narrow limits.

A solver finds few of them by itself, as the model counts full racks less the servers that are left out. Here each row
is rounded in units of a server, after a change of variables to servers and servers left out, which are whole too.
"""

import numpy as np
from scipy import sparse

from optimizer.search.matrix import Indices, Matrix, Vector

# A cut's factors are rounded down to so many parts of its unit, which keeps them small whole numbers.
PARTS = 120
DIVISORS = (1, 2, 3)
LEAST_FRACTION = 0.01  # of a unit. Nearer to a whole number, a row's room is not worth rounding, nor safe to.
LEAST_DEPTH = 0.01  # of a server, by which a cut must be broken
LEAST_CUT_OFF = 0.1  # of what the racks behind a switch could take


class Rounding:
    def __init__(self, matrix: Matrix) -> None:
        slots, size = matrix.slots, len(matrix.most)
        paired = np.flatnonzero(np.diff(slots.count.indptr) == 2)
        racks, full = slots.column[paired], slots.full[paired]
        placed = sparse.csr_array((np.ones(len(racks)), (racks, np.arange(len(racks)))), shape=(size, len(racks)))
        per_rack = np.ones(size)
        per_rack[racks] = full
        left_out = -(placed @ slots.count[paired]).minimum(0)
        self.to_servers = sparse.csr_array(sparse.diags_array(per_rack) - left_out)
        self.from_servers = sparse.diags_array(1 / per_rack) @ (sparse.eye_array(size) + left_out)

    def cuts(self, rows: sparse.csr_array, high: Vector, x: Vector) -> tuple[sparse.csr_array, Vector]:
        """The deepest cut that was found for each row, if any."""
        slack, rows, y = high - rows @ x, sparse.csr_array(rows @ self.from_servers), self.to_servers @ x
        rows.eliminate_zeros()
        filled = np.flatnonzero(np.diff(rows.indptr))
        rows, high, slack = rows[filled], high[filled], slack[filled]
        if len(filled):
            used = np.maximum.reduceat(np.abs(rows.data) * (y[rows.indices] > 1e-6), rows.indptr[:-1])
            rows, high = rows[slack < used], high[slack < used]
        if not len(high):
            return sparse.csr_array((0, len(x))), high
        row_of, held = np.repeat(np.arange(len(high)), np.diff(rows.indptr)), y[rows.indices]
        sizes = np.abs(rows.data)
        server = _at_largest(sizes * held, sizes, rows.indptr)
        units = [server, _at_largest(sizes * np.abs(held - np.round(held)), sizes, rows.indptr)]
        units.append(np.minimum.reduceat(np.where(sizes > server[row_of] / 4, sizes, np.inf), rows.indptr[:-1]))
        deepest, factors, rooms = np.full(len(high), LEAST_DEPTH), np.zeros(len(sizes)), np.zeros(len(high))
        for unit in (unit / divisor for unit in units for divisor in DIVISORS):
            room, rest = np.divmod(high / unit, 1)
            whole, part = np.divmod(rows.data / unit[row_of], 1)
            fit = (rest > LEAST_FRACTION) & (rest < 1 - LEAST_FRACTION)
            share = np.maximum(0, part - rest[row_of]) / np.maximum(1 - rest, LEAST_FRACTION)[row_of]
            rounded = np.floor((whole + share) * PARTS + 1e-7)
            depth = fit * (np.bincount(row_of, rounded * held) / PARTS - room) * unit / server
            better = depth > deepest * 1.001
            deepest[better], rooms[better] = depth[better], room[better] * PARTS
            factors = np.where(better[row_of], rounded, factors)
        found = deepest > LEAST_DEPTH
        cuts = sparse.csr_array((factors, rows.indices, rows.indptr), shape=rows.shape)[found]
        return sparse.csr_array(cuts @ self.to_servers), rooms[found]


def gate_cuts(matrix: Matrix) -> tuple[sparse.csr_array, Vector]:
    """The racks behind a switch that is half on take half of a limit at most, such as an air zone or a liquid loop."""
    rounding, switches = Rounding(matrix), np.flatnonzero(matrix.is_switch)
    racks = sparse.csr_array(matrix.behind[switches] > 0, dtype=float)
    rows, most = sparse.csr_array(matrix.rows @ rounding.from_servers), rounding.to_servers.maximum(0) @ matrix.most
    usable = np.flatnonzero((rows.minimum(0).sum(axis=1) > -1e-9) & (matrix.high > 0))
    load = (rows[usable] @ sparse.diags_array(most) @ racks.T).tocoo()
    covered = ((rows[usable] > 0) @ racks.T)[load.row, load.col] / racks.sum(axis=1)[load.col] if load.nnz else 0
    row, switch = usable[load.row], load.col
    deep = (1 - matrix.high[row] / load.data) * covered >= LEAST_CUT_OFF
    row, switch = row[deep], switch[deep]
    columns = (racks @ abs(rounding.to_servers)) > 0  # with the servers that are left out
    cuts = sparse.csr_array(matrix.rows[row].multiply(columns[switch]))
    cuts.eliminate_zeros()
    steps = np.gcd.reduceat(cuts.data.astype(np.int64), cuts.indptr[:-1]) if len(row) else np.ones(0)
    cuts.data /= np.repeat(steps, np.diff(cuts.indptr))
    gates = sparse.csr_array((matrix.high[row] // steps, (np.arange(len(row)), switches[switch])), shape=cuts.shape)
    return cuts - gates, np.zeros(len(row))


def _at_largest(keys: Vector, values: Vector, starts: Indices) -> Vector:
    """In each run, the value whose key is the largest."""
    largest = np.repeat(np.maximum.reduceat(keys, starts[:-1]), np.diff(starts))
    return np.maximum.reduceat(values * (keys == largest), starts[:-1])
