"""Seeded networks, for the benchmarks of the engine."""

import numpy as np
import scipy.sparse as sp
from hard_graphs import from_edges


def unweighted(size, first, second):
    """The largest component, with its nodes in a random order."""
    order = np.random.default_rng(0).permutation(size)
    graph = from_edges(size, order[first], order[second], np.ones(len(first))).sign()
    parts = sp.csgraph.connected_components(graph)[1]
    kept = np.flatnonzero(parts == np.bincount(parts).argmax())
    return sp.csr_array(graph[kept][:, kept]).sorted_indices()


def block_ends(random, size, count, within, between):
    """The ends of the edges within blocks, and of those between them. Node i is in i % count."""
    inner, outer = (random.integers(size, size=size * degree // 2) for degree in (within, between))
    partners = random.integers(size // count, size=len(inner)) * count + inner % count
    others = (outer + random.integers(1, count, len(outer))) % count
    strangers = random.integers(size // count, size=len(outer)) * count + others
    return np.array([inner, partners]), np.array([outer, strangers])


def block_model(size, count):
    """With a mean degree of 12 within blocks and 4 between them."""
    return unweighted(size, *np.hstack(block_ends(np.random.default_rng(0), size, count, 12, 4)))


def power_law(size, links=5):
    """Barabasi and Albert's: each new node joins the ends of some earlier edges."""
    random, ends = np.random.default_rng(0), [0, 1]
    for node, draws in enumerate(random.random((size - 2, links)), 2):
        for other in {ends[k] for k in (draws * len(ends)).astype(int).tolist()}:
            ends += node, other
    return unweighted(size, ends[::2], ends[1::2])


def factions(size, count):
    """A block model whose edges between blocks repel, with a tenth of all signs turned."""
    random = np.random.default_rng(0)
    inner, outer = block_ends(random, size, count, 12, 4)
    signs = np.r_[np.ones(inner.shape[1]), -np.ones(outer.shape[1])]
    signs *= np.where(random.random(len(signs)) < 0.1, -1, 1)
    return from_edges(size, *random.permutation(size)[np.hstack([inner, outer])], signs).sign()
