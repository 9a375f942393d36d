"""Shi and Malik's rounding of one vector: the threshold with the least normalized cut."""

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import kernel
from popout.problem import Affinity


def best_threshold(graph: Affinity, y: Array, lowest: float = -np.inf) -> tuple[float, float]:
    """The level that splits `y` best, and the cost there. Equal values are never parted."""
    order = np.argsort(y, kind="stable")
    values = y[order]
    cuts = cuts_along(graph.attraction, order)[:-1]
    if graph.repulsion is not None:
        cuts = cuts - cuts_along(graph.repulsion, order)[:-1]
    degrees = graph.degrees[order]
    below, above = np.cumsum(degrees)[:-1], np.cumsum(degrees[::-1])[-2::-1]
    costs = np.where(np.diff(values) > 1e-12 * np.ptp(values), cuts / below + cuts / above, np.inf)
    costs[values[1:] < lowest] = np.inf
    if not np.isfinite(costs).any():
        return float(values[-1]), np.inf
    place = int(costs.argmin())
    return float(values[place] + values[place + 1]) / 2, float(costs[place])


def cuts_along(matrix: Sparse, order: Array) -> Array:
    """For each k, the weight between the first k + 1 nodes of `order` and the rest."""
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return _cuts(matrix.indptr, matrix.indices, matrix.data, ranks)


def between_groups(matrix: Sparse, groups: Array) -> Array:
    """The total weight between each two groups, which count from 0."""
    return _between(matrix.indptr, matrix.indices, matrix.data, groups.astype(np.int32))


def signed_between(graph: Affinity, groups: Array) -> Array:
    """The attraction less the repulsion between each two groups."""
    totals = between_groups(graph.attraction, groups)
    if graph.repulsion is not None:
        totals -= between_groups(graph.repulsion, groups)
    return totals


def conductances(graph: Affinity, groups: Array) -> Array:
    """Each group's cut, less the repulsion across it, over its volume. Their sum is the Ncut."""
    links = signed_between(graph, groups)
    np.fill_diagonal(links, 0)
    return links.sum(axis=1) / np.maximum(np.bincount(groups, graph.degrees), 1e-300)


@kernel
def _between(pointers: Array, columns: Array, weights: Array, groups: Array) -> Array:
    totals = np.zeros((groups.max() + 1, groups.max() + 1))
    for i in range(len(groups)):
        for edge in range(pointers[i], pointers[i + 1]):
            totals[groups[i], groups[columns[edge]]] += weights[edge]
    return totals


@kernel
def _cuts(pointers: Array, columns: Array, weights: Array, ranks: Array) -> Array:
    changes = np.zeros(len(ranks))
    for i in range(len(ranks)):
        total = 0.0
        for edge in range(pointers[i], pointers[i + 1]):
            total += weights[edge] * np.sign(ranks[columns[edge]] - ranks[i])
        changes[ranks[i]] = total
    # Each half is summed from its own end, so that the cut around a light node keeps its digits.
    half = len(ranks) // 2
    cuts = np.zeros(len(ranks))
    cuts[:half] = np.cumsum(changes[:half])
    cuts[half:-1] = -np.cumsum(changes[:half:-1])[::-1]
    return np.abs(cuts)
