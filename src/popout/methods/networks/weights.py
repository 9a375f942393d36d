"""A network's weights, brought to where a few nodes or edges do not drown the rest."""

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.control import note
from popout.engine.sparse import with_entries
from popout.problem import Affinity

_HEAVIEST = 5.0  # The most that an edge counts for, beside the median node's strongest.
_PROBES = 20_000  # Edges.
_NARROWER = 0.6  # Weights are levelled if that leaves at most this share of their spread.


def usable_edges(graph: Affinity) -> Sparse:
    if not (edges := graph.signed_edges()).nnz:
        return edges
    if graph.repulsion is None:
        edges = _levelled(edges)
    return _tamed(edges, edges is graph.attraction)


def _levelled(edges: Sparse) -> Sparse:
    """Flows between large nodes, as in trade, are large by chance and vary in proportion. So each
    node's weights are divided by its size, where the median weight joins two of size 1."""
    drawn = np.random.default_rng(0).integers(edges.nnz, size=_PROBES)
    if not np.ptp(probes := edges.data[drawn]):
        return edges
    degrees = edges @ np.ones(edges.shape[0])
    sizes = degrees / np.sqrt(degrees.sum()) / np.sqrt(np.median(probes))
    sizes = np.hypot(sizes, 1)  # The few counts of small nodes are mostly chance, and stay.
    rows = np.searchsorted(edges.indptr, drawn, "right") - 1
    levelled = probes / sizes[rows] / sizes[edges.indices[drawn]]
    if _spread(levelled) >= _NARROWER * _spread(probes):
        return edges
    note("the weights follow the nodes' sizes, so those between large nodes counted for less")
    weights = sizes[edges.indices]
    weights *= np.repeat(sizes, np.diff(edges.indptr))
    return with_entries(edges, np.divide(edges.data, weights, out=weights))


def _spread(weights: Array) -> float:
    """The heaviest hundredth are left to `_tamed`."""
    usual = weights.clip(max=np.quantile(weights, 0.99))
    return float((usual / usual.mean()).std())


def _tamed(edges: Sparse, is_shared: bool) -> Sparse:
    """With weights near 1, and none far above the usual strongest of a node, since one such edge
    would hold most of the volume. A dense graph is large, so weights are copied only at need."""
    starts = edges.indptr[:-1][np.diff(edges.indptr) > 0]
    strongest = np.maximum(*(abs(f.reduceat(edges.data, starts)) for f in (np.maximum, np.minimum)))
    usual = np.median(strongest)
    if is_shared and 1e-6 < usual < 1e6 and strongest.max() <= _HEAVIEST * usual:
        return edges
    weights = np.divide(edges.data, usual, out=None if is_shared else edges.data)
    heavy = (np.count_nonzero(weights > _HEAVIEST) + np.count_nonzero(weights < -_HEAVIEST)) // 2
    if heavy:
        note(f"edges far heavier than most nodes' strongest counted for less: {heavy:,} in all")
    return with_entries(edges, weights.clip(-_HEAVIEST, _HEAVIEST, out=weights))
