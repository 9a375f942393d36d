"""A scene whose affinities the user brings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import inlined, kernel
from popout.engine.limits import check_edges, check_elements
from popout.engine.memory import copied
from popout.engine.sparse import canonical, entry_rows, from_entries, side_of, split_diagonal
from popout.engine.threads import each_chunk
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes.checks import numeric
from popout.scenes.dense_affinity import FEWER_EDGES, ROUNDING, dense_affinity, is_skewed
from popout.scenes.points import Points
from popout.scenes.scene import Scene
from popout.scenes.similarities import described_places


class Graph(Scene):
    """A square matrix S of affinities: dense, SciPy sparse, a DataFrame or a NetworkX graph.

    Positive entries attract and negative ones repel; `repulsion` gives a further matrix R >= 0,
    whose nodes are matched by name if it has names. `names` labels the nodes in messages and
    files. An asymmetric S stays directed for `figure`, and is averaged with its transpose
    otherwise.
    """

    def __init__(
        self, S: Any, repulsion: Any = None, *, names: Sequence[Any] | None = None
    ) -> None:
        S, nodes = _with_nodes(S)
        names = nodes if names is None else names
        matrix = square_matrix(S, "the affinity")
        if _holds_distances(matrix):
            raise InputError(
                "the matrix looks like distances, in which large means unlike, but a graph takes "
                "affinities; give np.exp(-(D / np.median(D)) ** 2), or the points themselves"
            )
        self.shape = (matrix.shape[0],)
        if names is not None and len(names) != self.size:
            raise InputError(f"{len(names)} names for {self.size} nodes")
        self.names = None if names is None else tuple(names)
        if repulsion is not None:
            repulsion = _repulsion(repulsion, self.size, nodes, names)
        own = dense_affinity(matrix) if isinstance(matrix, np.ndarray) else _affinity(matrix)
        self._is_steered = repulsion is not None  # A few such entries would be lost among points.
        self._affinity = own if repulsion is None else own.with_repulsion(repulsion)

    def _build(self) -> Affinity:
        return self._affinity

    @cached_property
    def points(self) -> Points | None:
        """Those that the matrix describes, if it is a full table of similarities."""
        places = None if self._is_steered else described_places(self.graph)
        return None if places is None else Points(places, standardise=False, names=self.names)


def _with_nodes(given: Any) -> tuple[Any, list[Any] | None]:
    """The matrix with its columns in the order of its rows, and its nodes if it names them."""
    if hasattr(given, "adj"):
        return given, list(given.nodes)
    if hasattr(given, "columns") and set(given.columns) == set(given.index):
        return given.loc[:, given.index], list(given.index)
    return given, None


def square_matrix(given: Any, what: str) -> Array | Sparse:
    """Checked: the caller's own dense table, or a sparse copy."""
    if hasattr(given, "adj"):
        import networkx

        if not len(given):
            raise InputError(f"{what} has no nodes")
        try:
            given = networkx.to_scipy_sparse_array(given, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"the weights of {what} must be numbers ({error})") from None
    if not scipy.sparse.issparse(given):
        given = numeric(given, what)
    elif given.dtype.kind not in "biuf":
        raise InputError(f"{what} must hold real numbers, not {given.dtype}")
    if given.ndim != 2 or given.shape[0] != given.shape[1] or not given.shape[0]:
        raise InputError(f"{what} must be a square matrix, but its shape is {given.shape}")
    check_elements(given.shape[0])
    if not scipy.sparse.issparse(given):
        _check_weights(given, what)
        return given
    check_edges(given.nnz, FEWER_EDGES)
    rows = scipy.sparse.csr_array(given)
    parts = map(copied, (rows.data, rows.indices, rows.indptr), (float, np.int32, np.int32))
    matrix = scipy.sparse.csr_array(tuple(parts), rows.shape)
    matrix.sum_duplicates()
    _check_weights(matrix, what)
    return matrix


def _check_weights(matrix: Array | Sparse, what: str) -> None:
    """They have to be finite, and so does their sum."""
    weights = matrix if isinstance(matrix, np.ndarray) else matrix.data
    largest = max(float(weights.max(initial=0)), -float(weights.min(initial=0)))
    if np.isfinite(largest * weights.size):
        return
    if np.isfinite(largest):
        raise InputError(
            f"{what} reaches {largest:.3g}, which is too large to add up; "
            "divide it by its largest entry"
        )
    first = int(np.isfinite(weights).argmin())
    if isinstance(matrix, np.ndarray):
        place = divmod(first, len(matrix))
    else:
        place = int(entry_rows(matrix)[first]), int(matrix.indices[first])
    raise InputError(f"{what} is {weights.flat[first]} at {place}; use 0 for no edge")


def _holds_distances(matrix: Array | Sparse) -> bool:
    """Centred, distances have large negative eigenvalues, and affinities large positive ones."""
    size = matrix.shape[0]
    entries = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else matrix.nnz
    if size < 6 or entries < 0.6 * size * (size - 1):
        return False
    some = np.random.default_rng(0).permutation(size)[:200]
    table = canonical(matrix[some][:, some]).toarray()
    table /= np.abs(table).max() or 1
    if table.min() < 0 or table.diagonal().max() > 1e-6 or len(np.unique(table)) < 4:
        return False
    table -= table.mean(axis=0)
    values = np.linalg.eigvalsh(table - table.mean(axis=1, keepdims=True))
    bulk = -np.median(values)
    return bool(
        -values[0] - bulk > max(3 * (values[-1] + bulk), 2 * bulk) and values[-1] < -values[0] / 5
    )


def is_symmetric(matrix: Array | Sparse) -> bool:
    if isinstance(matrix, np.ndarray):
        return not is_skewed(matrix)
    return bool(abs(matrix - matrix.T).max() <= ROUNDING * abs(matrix).max())


def _repulsion(
    given: Any, size: int, nodes: Sequence[Any] | None, names: Sequence[Any] | None
) -> Sparse:
    """By name if it names its nodes, and it may then leave some out; else by place."""
    given, own = _with_nodes(given)
    matrix = canonical(square_matrix(given, "the repulsion"))
    orders = [order for order in (nodes, names, range(size)) if order is not None]
    order = next((order for order in orders if own and set(own) <= set(order)), None)
    if own and order is not None and len(set(order)) == size:
        place = {node: k for k, node in enumerate(order)}
        places = np.array([place[node] for node in own])
        matrix = from_entries(size, places[entry_rows(matrix)], places[matrix.indices], matrix.data)
    elif own and order is None and names is not None:
        known = set(orders[0])
        stranger = next(node for node in own if node not in known)
        raise InputError(f"the repulsion has the node {stranger!r}, which the affinity lacks")
    if matrix.shape != (size, size):
        raise InputError(f"the repulsion's shape is {matrix.shape}, the affinity's {size, size}")
    if matrix.data.min(initial=0) < 0:
        raise InputError(
            "the repulsion has negative entries; give its strengths as positive numbers"
        )
    return canonical((matrix + matrix.T) / 2)


def _affinity(matrix: Sparse) -> Affinity:
    """Most graphs are symmetric, positive and free of loops, and are used as they are."""
    arrays = (
        matrix.indptr.view(np.uint32),
        matrix.indices.view(np.uint32),
        matrix.data.view(np.uint64),
    )
    imbalances, oddities = zip(*each_chunk(_survey, matrix.shape[0], *arrays), strict=True)
    balanced = sum(map(int, imbalances)) % 2**64 == 0
    if balanced and not any(oddities):
        return Affinity(matrix)
    affinity = Affinity.signed(matrix if balanced else canonical((matrix + matrix.T) / 2))
    if balanced or is_symmetric(matrix):
        return affinity
    return replace(affinity, directed=split_diagonal(side_of(matrix, 1))[0])


@inlined
def _mixed(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(29))


@kernel
def _survey(
    start: int, stop: int, pointers: Array, columns: Array, bits: Array
) -> tuple[Any, bool]:
    """A sum of hashes that cancels if the matrix is symmetric, and whether an entry is a loop,
    zero or negative. One pass, where transposing takes several."""
    imbalance, odd = np.uint64(0), False
    for row in range(start, stop):
        i = np.uint64(row)
        for edge in range(pointers[row], pointers[row + 1]):
            j = np.uint64(columns[edge])
            pair = (min(i, j) << np.uint64(32) | max(i, j)) * np.uint64(0x9E3779B97F4A7C15)
            digest = _mixed(_mixed(bits[edge]) + pair)
            imbalance += digest * np.uint64(np.int64(i < j) - np.int64(i > j))
            odd |= (i == j) | (np.int64(bits[edge]) <= 0)
    return imbalance, odd
