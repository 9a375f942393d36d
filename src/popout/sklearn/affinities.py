"""The affinities that scikit-learn's `SpectralClustering` names."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.neighbors import KDTree, NearestNeighbors

from popout.engine.arrays import Array, Sparse
from popout.engine.limits import check_edges
from popout.engine.sparse import from_entries

_MANY_ROWS = 4000
_FEW_COLUMNS = 15  # With more, a tree is slower than trying every pair.
_FAINTEST = 1e-9  # Of a point's strongest edge.


def affinity_matrix(X: Any, settings: Any) -> Any:
    """`settings` is a `SpectralClustering`."""
    kind = settings.affinity
    if kind == "precomputed":
        return X
    if kind in ("nearest_neighbors", "precomputed_nearest_neighbors"):
        search = NearestNeighbors(
            n_neighbors=settings.n_neighbors,
            metric="euclidean" if kind == "nearest_neighbors" else "precomputed",
            n_jobs=settings.n_jobs,
        )
        links = search.fit(X).kneighbors_graph(X)
        return (links + links.T) / 2
    is_tall = isinstance(X, np.ndarray) and len(X) > _MANY_ROWS and X.shape[1] <= _FEW_COLUMNS
    if kind == "rbf" and is_tall and settings.gamma:
        return _sparse_rbf(X, settings.gamma)
    check_edges(X.shape[0] ** 2, "take affinity='nearest_neighbors'")
    options = dict(settings.kernel_params or {})
    if not callable(kind):
        options |= {name: getattr(settings, name) for name in ("gamma", "degree", "coef0")}
    return pairwise_kernels(X, metric=kind, filter_params=True, **options)


def _sparse_rbf(X: Array, gamma: float) -> Sparse:
    """Without the weights that count for nothing at either of their ends."""
    tree = KDTree(X)
    radii = np.sqrt(tree.query(X, 2)[0][:, 1] ** 2 - np.log(_FAINTEST) / gamma)
    counts = tree.query_radius(X, radii, count_only=True)
    check_edges(int(counts.sum()), "take a larger gamma, or affinity='nearest_neighbors'")
    columns, distances = map(np.concatenate, tree.query_radius(X, radii, return_distance=True))
    rows = np.repeat(np.arange(len(X)), counts)
    matrix = from_entries(len(X), rows, columns, np.exp(-gamma * distances**2))
    return matrix.maximum(matrix.T)
