"""From a dense square table to sparse rows, strip by strip, with no copy but the result."""

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.limits import MOST_EDGES, check_edges
from popout.engine.sparse import with_entries
from popout.problem import Affinity

FEWER_EDGES = "keep only each node's strongest edges"
ROUNDING = 1e-6  # A kernel that matrix products made is symmetric only up to this.
_ENTRIES = 100_000  # In a strip.


def dense_affinity(table: Array) -> Affinity:
    """Averaged with its transpose."""
    attraction, diagonal = positive_part(table, has_loops=False), table.diagonal().astype(float)
    directed = _directed(table, attraction) if is_skewed(table) else None
    if table.min() < 0:
        repulsion, within = positive_part(table, -1, has_loops=False), np.maximum(-diagonal, 0)
        if repulsion.nnz or within.any():
            return Affinity(attraction, np.maximum(diagonal, 0), repulsion, within, directed)
    return Affinity(attraction, diagonal, directed=directed)


def _directed(table: Array, attraction: Sparse) -> Sparse:
    """If every pair attracts both ways, it shares the attraction's columns."""
    size = len(table)
    positives = sum(np.count_nonzero(table[own] > 0) for own in strips(size))
    if not positives - np.count_nonzero(table.diagonal() > 0) == attraction.nnz == size**2 - size:
        return positive_part(table, is_averaged=False, has_loops=False)
    entries, every = np.empty((size, size - 1)), np.arange(size)
    for own in strips(size):
        entries[own] = table[own][every != every[own, None]].reshape(-1, size - 1)
    return with_entries(attraction, entries.ravel())


def strips(size: int) -> list[slice]:
    step = max(_ENTRIES // size, 16)
    return [slice(first, first + step) for first in range(0, size, step)]


def is_skewed(table: Array) -> bool:
    most = ROUNDING / 2 * max(float(table.max()), -float(table.min()))
    return any(
        np.abs(table[own, own.start :] / 2.0 - table[own.start :, own].T / 2.0).max() > most
        for own in strips(len(table))
    )


def positive_part(
    table: Array, sign: float = 1.0, is_averaged: bool = True, has_loops: bool = True
) -> Sparse:
    """Of `sign` times the table."""
    size, end = len(table), 0
    # Room that is never written takes no memory.
    entries, columns = (np.empty(min(size**2, MOST_EDGES), each) for each in (float, np.int32))
    counts, every = [np.zeros(1, int)], np.arange(size, dtype=np.int32)
    for own in strips(size):
        rows = np.multiply(table[own], sign / (1 + is_averaged), dtype=float)
        if is_averaged:
            rows += np.multiply(table[:, own], sign / 2, dtype=float).T
        if not has_loops:
            np.fill_diagonal(rows[:, own], 0)
        counts.append(np.count_nonzero(kept := rows > 0, axis=1))
        start, end = end, end + int(counts[-1].sum())
        check_edges(end, FEWER_EDGES)
        entries[start:end] = rows[kept]
        columns[start:end] = np.broadcast_to(every, kept.shape)[kept]
    entries.resize(end, refcheck=False)
    columns.resize(end, refcheck=False)
    pointers = np.concatenate(counts).cumsum().astype(np.int32)
    return scipy.sparse.csr_array((entries, columns, pointers), (size, size))
