"""The sparse matrices that the engine takes, and ways to make them."""

from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import kernel
from popout.engine.threads import each_chunk


def canonical(matrix: Any) -> Sparse:
    """CSR with float64 entries and 32-bit indices. It may share memory with `matrix`."""
    result = scipy.sparse.csr_array(matrix, dtype=np.float64)
    result.indices = result.indices.astype(np.int32, copy=False)
    result.indptr = result.indptr.astype(np.int32, copy=False)
    return result


def from_entries(size: int, rows: Array, columns: Array, weights: Array | float) -> Sparse:
    """A square matrix; repeated entries add up, and zeros are dropped."""
    entries = np.broadcast_to(np.asarray(weights, np.float64), np.shape(rows))
    matrix = canonical(scipy.sparse.coo_array((entries, (rows, columns)), shape=(size, size)))
    matrix.eliminate_zeros()
    return matrix


def from_pairs(size: int, first: Array, second: Array, weights: Array | float) -> Sparse:
    """A symmetric matrix from edges that are listed one way."""
    half = from_entries(size, first, second, weights)
    return canonical(half + half.T)


def components_of_pairs(size: int, pairs: Array) -> Array:
    """Each node's set, from 0, where each of the (m, 2) `pairs` is in one."""
    edges = from_entries(size, pairs[:, 0], pairs[:, 1], 1.0)
    return np.asarray(connected_components(edges, directed=False)[1])


def with_entries(pattern: Sparse, entries: Array) -> Sparse:
    """`pattern` holding other entries, less any that are zero."""
    matrix = scipy.sparse.csr_array((entries, pattern.indices, pattern.indptr), shape=pattern.shape)
    if entries.all():
        return matrix
    matrix = matrix.copy()
    matrix.eliminate_zeros()
    return matrix


def side_of(matrix: Sparse, sign: float) -> Sparse:
    """The magnitudes of the entries that have this sign."""
    pointers = np.zeros_like(matrix.indptr)
    columns, entries = np.empty(matrix.nnz + 1, np.int32), np.empty(matrix.nnz + 1)
    _copy_side(matrix.indptr, matrix.indices, matrix.data, float(sign), pointers, columns, entries)
    for array in columns, entries:  # Room that is never written takes no memory.
        array.resize(pointers[-1], refcheck=False)
    return scipy.sparse.csr_array((entries, columns, pointers), matrix.shape)


def entry_rows(matrix: Sparse) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def split_diagonal(matrix: Sparse) -> tuple[Sparse, Array]:
    diagonal = matrix.diagonal()
    if not diagonal.any():
        return matrix, diagonal
    return with_entries(
        matrix, np.where(entry_rows(matrix) == matrix.indices, 0, matrix.data)
    ), diagonal


def membership(owners: Array, count: int) -> Sparse:
    """The 0/1 matrix (count x elements) that sums the elements of each owner."""
    size = len(owners)
    return canonical(
        scipy.sparse.csr_array((np.ones(size), owners, np.arange(size + 1)), (size, count)).T
    )


def permuted(matrix: Sparse, order: Array) -> Sparse:
    """Node k of the result is node `order[k]`."""
    rows, places = matrix[order], np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    return canonical(
        scipy.sparse.csr_array((rows.data, places.take(rows.indices), rows.indptr), matrix.shape)
    )


def submatrix(matrix: Sparse, kept: Array) -> Sparse:
    """The rows and columns where `kept` is true."""
    rows = np.flatnonzero(kept)
    numbers = np.full(len(kept), -1, np.int32)
    numbers[rows] = np.arange(len(rows))
    source = (
        matrix.indptr.view(np.uint32),
        matrix.indices.view(np.uint32),
        matrix.data,
        rows,
        numbers,
    )
    pointers = np.zeros(len(rows) + 1, np.int32)
    each_chunk(_count_kept, len(rows), *source, pointers)
    np.cumsum(pointers, out=pointers)
    columns, entries = np.empty(pointers[-1], np.int32), np.empty(pointers[-1])
    each_chunk(_copy_kept, len(rows), *source, pointers, columns, entries)
    return scipy.sparse.csr_array((entries, columns, pointers), shape=(len(rows), len(rows)))


@kernel
def _copy_side(
    pointers: Array,
    columns: Array,
    entries: Array,
    sign: float,
    new_pointers: Array,
    new_columns: Array,
    new_entries: Array,
) -> None:
    place = np.uint64(0)
    for i in range(len(pointers) - 1):
        for edge in range(np.uint64(pointers[i]), np.uint64(pointers[i + 1])):
            new_columns[place], new_entries[place] = columns[edge], sign * entries[edge]
            place += np.uint64(sign * entries[edge] > 0)
        new_pointers[i + 1] = place


@kernel
def _count_kept(
    start: int,
    stop: int,
    pointers: Array,
    columns: Array,
    _: Array,
    rows: Array,
    numbers: Array,
    out: Array,
) -> None:
    for k in range(start, stop):
        count = 0
        for edge in range(pointers[rows[k]], pointers[rows[k] + 1]):
            count += numbers[columns[edge]] >= 0
        out[k + 1] = count


@kernel
def _copy_kept(
    start: int,
    stop: int,
    pointers: Array,
    columns: Array,
    entries: Array,
    rows: Array,
    numbers: Array,
    new_pointers: Array,
    new_columns: Array,
    new_entries: Array,
) -> None:
    place = new_pointers[start]
    for k in range(start, stop):
        for edge in range(pointers[rows[k]], pointers[rows[k] + 1]):
            if numbers[columns[edge]] >= 0:
                new_columns[place], new_entries[place] = numbers[columns[edge]], entries[edge]
                place += 1
