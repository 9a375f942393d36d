"""Places in the plane for a graph's nodes: its lowest eigenvectors, then attraction along its edges
against repulsion between all. Two eigenvectors alone pile most groups on top of each other."""

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.engine.eigen import eigenpairs
from popout.engine.jit import kernel
from popout.engine.sparse import entry_rows
from popout.engine.system import System
from popout.problem import Affinity
from popout.rounding.moves import Network, moved

_MOST_NODES = 30_000  # A larger graph is laid out by small groups of its nodes.
_ROUNDS = 120
_PULLS = 6  # On each node in each round.
_PUSHES = 5  # For each pull.


def layout(graph: Affinity) -> Array:
    """(nodes, 2). It knows nothing of the groups, so the picture is a check on them."""
    random = np.random.default_rng(0)
    network, pieces = Network.with_edges(graph.attraction), np.arange(graph.size)
    resolution = _MOST_NODES / 4
    while network.size > _MOST_NODES and resolution > 1:
        groups = moved(network, np.arange(network.size), resolution)
        network, pieces, resolution = network.contracted(groups), groups[pieces], resolution / 2
    edges, size = network.edges, network.size
    places = random.normal(0, 1 + 0.1 * size**0.5 * (not edges.nnz), (size, 2))
    if edges.nnz and size > 3:
        degrees = edges.sum(axis=1)
        # Raised degrees keep the vectors off dangling trees and stray components.
        extra = np.full(size, degrees.mean())
        vectors = eigenpairs(System(edges, degrees + extra, extra / 20), 2, tolerance=1e-2).vectors
        places = 0.3 * places + 12 * (vectors.argsort(axis=0).argsort(axis=0) / size - 0.5)
        # Each node pulls about as often, so hubs do not draw all into one knot.
        rows = entry_rows(edges)
        roots = np.sqrt(edges.data)
        totals = np.bincount(rows, roots, size)
        chances = roots / np.sqrt(totals[rows] * totals[edges.indices])
        drawn = np.searchsorted(
            chances.cumsum() / chances.sum(), np.linspace(0, 1, 8 * edges.nnz + 2)[1:-1]
        )
        for step in range(_ROUNDS):
            checkpoint("laying out")
            pulls = random.choice(drawn, max(_PULLS * size, 3000))
            others = random.integers(size, size=(len(pulls), _PUSHES))
            _settle(
                places,
                rows[pulls],
                edges.indices[pulls],
                others,
                0.6 * (1 - step / _ROUNDS),
                1 + 1500 / size,
            )
    places = places[pieces] + random.normal(0, 0.1 * (size < graph.size), (graph.size, 2))
    # Stray components are pushed ever further; draw them in to the rim.
    places -= np.median(places, axis=0)
    radii = np.linalg.norm(places, axis=1, keepdims=True) + 1e-9
    rim = 1.2 * np.quantile(radii, 0.9)
    return places * np.where(radii > rim, rim * (1 + 0.2 * np.tanh(radii / rim - 1)) / radii, 1)


@kernel
def _settle(
    places: Array, firsts: Array, seconds: Array, others: Array, rate: float, spread: float
) -> None:
    """Few nodes need to `spread` more, or each group shrinks to a dot."""
    for pull in range(len(firsts)):
        i = firsts[pull]
        for push in range(-1, others.shape[1]):
            j = seconds[pull] if push < 0 else others[pull, push]
            x, y = places[j, 0] - places[i, 0], places[j, 1] - places[i, 1]
            square = x * x + y * y
            force = rate / (1 + square) * (1.0 if push < 0 else -spread / (0.1 * spread + square))
            places[i, 0] += force * x
            places[i, 1] += force * y
            if push < 0:
                places[j, 0] -= force * x
                places[j, 1] -= force * y
