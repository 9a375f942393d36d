"""The eigenvectors of a graph's Laplacian, by scikit-learn's conventions."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import check_array

from popout.engine.arrays import Array
from popout.engine.eigen import TOLERANCE, eigenpairs
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes.checks import counting, positive
from popout.scenes.graph import Graph


def spectral_embedding(
    adjacency: Any,
    *,
    n_components: int = 8,
    eigen_solver: str | None = None,
    random_state: Any = None,
    eigen_tol: float | str = "auto",
    norm_laplacian: bool = True,
    drop_first: bool = True,
) -> Array:
    """The Laplacian's lowest eigenvectors, (nodes, n_components), as scikit-learn gives them.

    One solver serves every `eigen_solver`, and its result repeats without a `random_state`.
    """
    if eigen_solver not in (None, "arpack", "lobpcg", "amg"):
        raise InputError(f"eigen_solver must be 'arpack', 'lobpcg' or 'amg', not {eigen_solver!r}")
    adjacency = check_array(adjacency, accept_sparse="csr", dtype=[np.float64, np.float32])
    count = counting(n_components, "n_components") + bool(drop_first)
    vectors = lowest_vectors(Graph(adjacency).graph, count, eigen_tol, norm_laplacian)
    return vectors[:, bool(drop_first) :].astype(adjacency.dtype)


def lowest_vectors(
    graph: Affinity, count: int, tolerance: float | str, is_normalised: bool = True
) -> Array:
    """`count` of them, the constant one first, each with its largest entry positive."""
    if count > graph.size:
        raise InputError(f"{count} eigenvectors were asked of {graph.size} samples")
    if tolerance == "auto":
        tolerance = TOLERANCE
    tolerance = np.clip(positive(tolerance or 1e-10, "eigen_tol"), 1e-10, 0.1)
    if graph.directed is not None:
        warnings.warn("the affinity is not symmetric, so it was averaged", stacklevel=3)
    if graph.components.any():
        warnings.warn(
            f"the graph is not fully connected: it has {graph.components.max() + 1:,} components",
            stacklevel=3,
        )
    # Loops would drown the edges of a narrow kernel.
    graph = replace(graph, loops=0.0, repulsion_loops=0.0)
    # A node without an edge stays at the origin, so that it cannot use up a vector.
    kept = np.bincount(graph.components)[graph.components] > 1
    kept |= not is_normalised or kept.sum() < count
    graph = graph if kept.all() else graph.part(kept)
    scale = 1.0
    if not is_normalised:
        # Loops that level the degrees leave the plain Laplacian's eigenvectors.
        level = graph.degrees.max()
        pulls = sum(m.sum(axis=1) for m in (graph.attraction, graph.repulsion) if m is not None)
        graph, scale = replace(graph, loops=level - pulls), np.sqrt(level)
    vectors = np.zeros((len(kept), count))
    vectors[kept, 0] = graph.degrees.sum() ** -0.5
    if count > 1:
        vectors[kept, 1:] = eigenpairs(graph.system, count - 1, tolerance=float(tolerance)).vectors
    return vectors * scale * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
