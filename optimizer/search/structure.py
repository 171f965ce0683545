"""Finds how a model falls apart: into blocks (often halls) that few rows link, and clusters within them."""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from optimizer.search.matrix import Indices, Matrix, Part, Vector
from optimizer.search.settings import Settings

MOST_LINKS = 24
USUAL_COLUMNS = 10  # of a group, at most
CLUSTER_GROUPS = 4
MOST_POD_COLUMNS = 400


class Structure:
    def __init__(self, matrix: Matrix, settings: Settings) -> None:
        self.matrix, self.groups = matrix, len(matrix.pods)
        homed = np.flatnonzero(matrix.homes >= 0)
        self.residents = _incidence(matrix.homes[homed], homed, (self.groups, len(matrix.homes)))
        self.ties = np.flatnonzero(matrix.homes < 0)
        self._index_rows()
        self.block_of_column, self.block_of_row, self.block_of_group = self._find_blocks(settings.block_groups)
        self.links = np.flatnonzero(self.block_of_row < 0)
        self.blocks = [np.flatnonzero(self.block_of_column == block) for block in np.unique(self.block_of_column)]

    def _index_rows(self) -> None:
        self.pattern = (self.matrix.rows != 0).astype(np.float32)
        self.row_groups = sparse.csr_array(self.pattern @ self.residents.T)
        self.group_rows = sparse.csr_array(self.row_groups.T)
        self.span = np.diff(self.row_groups.indptr)
        self.row_ties = sparse.csr_array(self.pattern[:, self.ties])

    def with_rows(self, rows: sparse.csr_array, high: Vector) -> "Structure":
        """The same blocks, with those of the rows that lie within one."""
        longer, blocks = copy(self), _rows_within(rows, self.block_of_column)
        longer.matrix = self.matrix.with_rows(rows[blocks >= 0], high[blocks >= 0])
        longer.block_of_row = np.concatenate([self.block_of_row, blocks[blocks >= 0]])
        longer._index_rows()
        return longer

    def scaled(self, groups: int) -> int:
        """As many groups as take the work of so many usual ones."""
        columns = self.residents.nnz - len(self.matrix.arrivals) - len(self.matrix.ghosts)
        return min(groups, max(2, round(groups * USUAL_COLUMNS * self.groups / max(1, columns))))

    def rows_of(self, block: Indices) -> Indices:
        return np.flatnonzero(self.block_of_row == self.block_of_column[block[0]])

    def block(self, columns: Indices) -> tuple[Part, Indices]:
        """A block without the rows that link it to others, and the rows that it keeps."""
        rows = self.rows_of(columns)
        part = self.matrix.cut_out(rows, columns)
        can_bind = part.can_bind()
        return part.only_rows(can_bind), rows[can_bind]

    def columns_of(self, groups: Indices) -> Indices:
        """The groups' columns, and the columns that tie them to others."""
        rows = np.unique(self.group_rows[groups].indices)
        ties = np.unique(self.row_ties[rows].indices)
        return np.sort(np.concatenate([self.residents[groups].indices, self.ties[ties]]))

    def share_of_room(self, free: Indices, x: Vector, share: float, *, whole: bool = False) -> tuple[Part, Indices]:
        """What is left to decide around x, if these columns may take only a share of the room on each link."""
        activity = self.matrix.rows @ x
        part, rows = self.matrix.around(free, x, activity)
        kept = (self.block_of_row[rows] < 0) * np.maximum(self.matrix.high[rows] - activity[rows], 0) * (1 - share)
        return replace(part, high=part.high - (np.floor(kept) if whole else kept)), rows

    def wide_switches(self) -> list[Indices]:
        """The sets of switches that act on several blocks at once."""
        columns = self.matrix.columns
        on_a_link = [
            np.any(self.block_of_row[columns[:, each].indices] < 0) for each in self.matrix.switches if len(each) > 1
        ]
        sets = [each for each in self.matrix.switches if len(each) > 1]
        return [each for each, wide in zip(sets, on_a_link, strict=True) if wide]

    def clusters(self, size: int) -> Indices:
        """For each group, its cluster: the few groups, such as those of one air zone, that narrow rows tie together."""
        pieces = _pieces(self.row_groups[self.span <= size])
        order = np.argsort(pieces, kind="stable")
        rank = np.arange(self.groups) - np.searchsorted(pieces[order], pieces[order])
        clusters = np.zeros(self.groups, np.intp)
        clusters[order] = np.cumsum(rank % size == 0) - 1
        return clusters

    def pods(self) -> tuple[list[Indices], list[Indices]]:
        """The columns of each pod, or of each run of clusters in a large one, and the rows that lie within it."""
        matrix, cluster = self.matrix, self.clusters(CLUSTER_GROUPS)
        counted = matrix.homes >= 0
        counted[matrix.arrivals] = False
        sizes, of_group = np.bincount(matrix.homes[counted], minlength=self.groups), np.zeros(self.groups, np.intp)
        for groups in _members(matrix.pods, np.unique(matrix.pods)):
            _, own = np.unique(cluster[groups], return_inverse=True)
            runs = 1 + sizes[groups].sum() // MOST_POD_COLUMNS
            of_group[groups] = of_group.max() + 1 + own * runs // (own.max() + 1)
        of_column = np.where(matrix.homes >= 0, of_group[matrix.homes], -1)
        of_column[self.ties] = _rows_within(sparse.csr_array(self.row_ties.T @ self.row_groups), of_group)
        pods = np.unique(of_column[of_column > 0])
        return _members(of_column, pods), _members(_rows_within(matrix.rows, of_column), pods)

    def cells(self, size: int) -> list[Indices]:
        """The groups block by block, with a large block cut into runs of about this size."""
        order = np.lexsort((self.matrix.pods, self.block_of_group))
        blocks = np.split(order, np.flatnonzero(np.diff(self.block_of_group[order])) + 1)
        return [cell for block in blocks for cell in np.array_split(block, max(1, round(len(block) / size)))]

    def _find_blocks(self, size: int) -> tuple[Indices, Indices, Indices]:
        """Sets the widest rows aside as links, as few as leave the rest in pieces."""
        matrix = self.matrix
        widest, across = size, _rows_within(self.row_groups, matrix.halls) < 0
        across &= np.count_nonzero(across) <= MOST_LINKS and self.groups > size
        while True:
            narrow = self.pattern[(self.span <= widest) & ~across]
            pieces = _pieces(sparse.csr_array(sparse.vstack([narrow, self.residents])))
            of_column = _merged(pieces, matrix.homes, self.groups, size // 2)
            of_row = _rows_within(matrix.rows, of_column)
            of_group, links = np.zeros(self.groups, np.intp), np.count_nonzero(of_row < 0)
            of_group[matrix.homes[matrix.homes >= 0]] = of_column[matrix.homes >= 0]
            whole_halls = len(set(zip(matrix.halls, of_group, strict=True))) <= len(set(matrix.halls)) + 1
            if links <= MOST_LINKS * (matrix.periods if whole_halls else 1):
                return of_column, of_row, of_group
            widest, across = 2 * widest, across & (widest < self.groups)


def _rows_within(rows: sparse.csr_array, piece_of_column: Indices) -> Indices:
    """For each row, the piece that holds all its columns, or -1."""
    of_row, filled = np.zeros(rows.shape[0], np.intp), np.diff(rows.indptr) > 0
    if filled.any():
        pieces, starts = piece_of_column[rows.indices], rows.indptr[:-1][filled]
        first, last = np.minimum.reduceat(pieces, starts), np.maximum.reduceat(pieces, starts)
        of_row[filled] = np.where(first == last, first, -1)
    return of_row


def _members(piece_of: Indices, pieces: Indices) -> list[Indices]:
    order = np.argsort(piece_of, kind="stable")
    starts, ends = (np.searchsorted(piece_of[order], pieces, side) for side in ("left", "right"))
    return [order[start:end] for start, end in zip(starts, ends, strict=True)]


def _incidence(rows: Indices, columns: Indices, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)


def _pieces(sets: sparse.csr_array) -> Indices:
    """For each column, its connected piece, where each row of `sets` connects its columns."""
    sizes = np.diff(sets.indptr)
    first = np.repeat(sets.indices[sets.indptr[:-1][sizes > 0]], sizes[sizes > 0])
    return connected_components(_incidence(first, sets.indices, (sets.shape[1],) * 2), directed=False)[1]


def _merged(pieces: Indices, homes: Indices, groups: int, least_groups: int) -> Indices:
    """Joins neighbouring pieces until each block is worth a solve of its own."""
    piece_of_group = np.full(groups, -1)
    piece_of_group[homes[homes >= 0]] = pieces[homes >= 0]
    sizes = np.bincount(piece_of_group[piece_of_group >= 0], minlength=pieces.max(initial=0) + 1)
    blocks, block, filled = np.zeros(len(sizes), np.intp), 0, 0
    for piece, size in enumerate(sizes):
        if size and filled >= max(1, least_groups):
            block, filled = block + 1, 0
        blocks[piece], filled = block, filled + size
    return blocks[pieces]
