"""Graphs in which any compact set of nodes passes for a community: meshes, graphs of neighbours,
and the cosines between vectors."""

from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial.distance import pdist, squareform

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.engine.sparse import from_pairs, membership, with_entries
from popout.methods.ncut import FlatCuts
from popout.methods.points.separation import Separation
from popout.methods.points.valleys import valley
from popout.problem import Affinity
from popout.rounding.moves import Network, agreed, common

_ALIKE = 0.1  # Moran's I. Networks of people and papers have less, graphs of neighbours 0.25.
_PROBES = 20_000  # Edges on which it is measured.
_NEAREST = 20  # Edges that each node of a wide continuum keeps.
_STRIP = 1 << 17  # Entries that are summed at a time.
_AT_LEAST = 0.1  # In a graph of neighbours, this share of the nodes has the least degree,
_TRIANGLES = 1.3  # and there are this many times the triangles that the groups explain.
# The separation that chance leaves in the neighbours of structureless points. It falls with their
# dimension, which shows in how many more nodes lie within two steps than within one.
_GROWTHS, _BY_CHANCE = (2.6, 3.0, 3.6, 6.5), (3.0, 1.0, 0.0, -0.5)
_DIP = 1.1  # In standard errors, over the fourth root of a group's size.
_STRAY = 0.05  # Of the weight within a typical group.


def thinned(network: Network) -> Network:
    """A continuum whose weights reach far blurs its own borders. Each node then keeps only its
    strongest edges, which count by their rank."""
    edges = network.edges
    is_wide = edges.nnz > 2 * _NEAREST * network.size and network.balance == 1
    if not (is_wide and np.ptp(edges.data) and is_continuum(network, network.pieces)):
        return network
    note(f"the weights fall off smoothly, so only each node's {_NEAREST} strongest edges counted")
    kept = [
        first + np.argsort(-edges.data[first:end], kind="stable")[:_NEAREST]
        for first, end in pairwise(edges.indptr)
    ]
    counts = [len(each) for each in kept]
    ranks = np.concatenate([np.arange(count) for count in counts])
    ends = np.repeat(np.arange(network.size), counts), edges.indices[np.concatenate(kept)]
    # As between points in a plane, whose squared distances grow with the rank.
    return Network.with_edges(from_pairs(network.size, *ends, (1 + 0.12 * (ranks + 1)) ** -6))


def parts_of(network: Network) -> Array:
    """The bodies, divided wherever a border is weaker than chance would leave one."""
    separation = Separation(FlatCuts.of_graph(Affinity(network.edges)))
    pieces = agreed(network, 1.0, bodies := separation.bodies(may_grow=True))
    probes = np.linspace(0, network.size - 1, 60).astype(int)
    steps = dijkstra(network.edges, True, probes, unweighted=True, limit=2)
    growth = np.count_nonzero(steps <= 2) / np.count_nonzero(steps <= 1)
    least = float(np.interp(growth, _GROWTHS, _BY_CHANCE))
    return common(bodies, separation.apart_by(pieces, least))


def has_valleys(network: Network, groups: Array) -> bool:
    """Whether most groups of a dense matrix stand apart from the nearest. The cosines between any
    vectors have some blocks, but on their leading axes those run into each other."""
    from sklearn.utils.extmath import randomized_svd

    # Outliers and noise make slight groups, which would hide the valleys between the real ones.
    inner = np.maximum(network.contracted(groups).inner, 0) / network.total
    typical = np.average(inner, weights=inner + 1e-300)
    judged = np.flatnonzero(inner >= min(_STRAY * typical, np.sort(inner)[-2]))
    count = len(judged)
    axes, strengths, _ = randomized_svd(network.edges, count + 1, random_state=0)
    sets = [(axes * strengths)[groups == group] for group in judged]
    apart = squareform(pdist([each.mean(axis=0) for each in sets])) + np.diag([np.inf] * count)
    dips = [
        valley(own, sets[other], 0.5) / len(own) ** 0.25
        for own, other in zip(sets, apart.argmin(axis=1), strict=True)
    ]
    return bool(np.median(dips) > _DIP)


def is_of_neighbours(network: Network, groups: Array, is_slight: bool) -> bool:
    """In many dimensions all points lie near a border, and `is_continuum` fails. A graph of their
    neighbours still shows: many nodes have just the least degree, and unless the groups are slight,
    there are more triangles than those explain."""
    edges = with_entries(network.edges, np.ones(network.edges.nnz))
    degrees = edges.sum(axis=1)
    counts = np.bincount(degrees.astype(int))
    is_common = counts[int(degrees.min())] >= max(4 + _AT_LEAST * network.size, counts.max() / 2)
    if not (is_common and 3 <= degrees.min() < degrees.max() / 1.5):
        return False
    sums = membership(groups, groups.max() + 1)
    rates = (sums @ edges @ sums.T).toarray() / np.outer(*[sums @ degrees] * 2)
    expected = np.trace(np.linalg.matrix_power(rates * (sums @ (degrees * (degrees - 1))), 3))
    return is_slight or bool((edges @ edges).multiply(edges).sum() > _TRIANGLES * expected)


def is_continuum(network: Network, groups: Array) -> bool:
    """Between communities, edges land anywhere. In a continuum they land along a border, so
    neighbours in one group are alike in where else their edges go. This is Moran's I of that."""
    edges, count = network.edges, int(groups.max()) + 1
    random = np.random.default_rng(0)
    drawn = random.integers(edges.nnz, size=_PROBES)
    if edges.data.max() > 2 * edges.data.mean():
        drawn = _by_weight(edges.data, network.total * random.random(_PROBES))
    ends = np.array([np.searchsorted(edges.indptr, drawn, "right") - 1, edges.indices[drawn]])
    ends = ends[:, groups[ends[0]] == groups[ends[1]]]
    own, sums = groups[ends[0]], membership(groups, count).T
    # In a small graph the probes repeat, and their rows would outweigh it.
    known = edges @ sums if network.size < _PROBES else None
    one, other = (
        (edges[nodes] @ sums if known is None else known[nodes]) / network.volumes[nodes, None]
        for nodes in ends
    )
    inside = membership(own, count).T
    one, other = (each.tocsr() - each.multiply(inside) for each in (one, other))
    means = inside.T @ (one + other) / 2
    squared_means = (means**2).sum(axis=1) @ (1 / np.maximum(np.bincount(own, minlength=count), 1))
    covariance = one.multiply(other).sum() - squared_means
    variance = ((one**2).sum() + (other**2).sum()) / 2 - squared_means
    least = variance * (_ALIKE + 2 / np.sqrt(min(edges.nnz / 2, _PROBES)))
    return bool(covariance > least + 1e-9 * squared_means)  # Equal rows differ only by rounding.


def _by_weight(weights: Array, amounts: Array) -> Array:
    """The entries at which the running sum passes the `amounts`; in strips, to spare a copy."""
    places, reached = np.zeros(len(amounts), int), 0.0
    for first in range(0, len(weights), _STRIP):
        sums = reached + weights[first : first + _STRIP].cumsum()
        places, reached = places + np.searchsorted(sums, amounts, "right"), sums[-1]
    return np.minimum(places, len(weights) - 1)
