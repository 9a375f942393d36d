"""Belief propagation on a planted partition (Decelle and others, 2011).

A node belongs to each group by degrees, and hears each neighbour as if their own edge were not
there. So noise is not taken for structure, and faint structure grows.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.jit import kernel
from popout.engine.sparse import canonical, entry_rows
from popout.methods.networks.planted import coupling
from popout.rounding.moves import Network

_MOST_MESSAGES = 100_000_000
_DENSE = 0.4  # The share of pairs that are linked.
_MOST_SWEEPS = 40
_SETTLED = 1e-3  # The mean change in a node's beliefs.
_LINK = 8.0  # The log odds of a must-link or a cannot-link.
_RUN = 12  # So many factors can be multiplied with no overflow.


@dataclass(frozen=True)
class Beliefs:
    groups: Array  # Each node's likeliest, from 0.
    evidence: float  # The log odds for such groups against none, in Bethe's approximation.


class SoftMoves:
    def __init__(self, network: Network) -> None:
        self.network, self.unit = network, network.total * (network.squares or 1.0)

    def suits(self, count: int) -> bool:
        """Not in a dense network, where a neighbour's belief is not independent of the others'."""
        entries, size = self.network.edges.nnz, self.network.size
        return entries < _DENSE * size**2 and (entries + 4 * size) * count <= _MOST_MESSAGES

    def __call__(
        self,
        groups: Array,
        priors: Array | None = None,
        links: Sparse | None = None,
        to_beat: float = -np.inf,
    ) -> Beliefs:
        """From the `groups`, which count from 0. `priors` are logarithms, (nodes, groups). The ends
        of `links` all but have to agree, or if negative, to differ. It gives up once the evidence
        is not on its way `to_beat` that."""
        network, volumes, total = self.network, self.network.volumes, self.network.total
        edges, signs = _with_links(network.edges, links)
        reverse, arrays = _reverse(edges), replace(network, edges=edges).arrays
        count = int(groups.max()) + 1 if priors is None else priors.shape[1]
        priors = np.zeros((1, count)) if priors is None else priors
        chances = 0.9 * (groups[:, None] == np.arange(count)) + 0.1 / count
        messages = chances.astype(np.float32)[edges.indices]
        inner, weights = network.contracted(groups).modularity(0), edges.data / self.unit
        if signs is None and (weights == weights[:1]).all():
            weights = weights[:1]  # One coupling serves every edge.
        copies, evidence = edges.nnz / max(len(weights), 1), -np.inf
        for sweep in range(_MOST_SWEEPS):
            checkpoint("soft moves")
            totals = volumes @ chances
            chance = (totals / total) @ (totals / total)
            strength = np.clip(coupling(inner, chance, network.balance), 0.01, 7)
            rises = np.expm1(np.clip(strength * weights, -12, 12))
            # This repulsion keeps the expected weight of the edges as it is.
            repulsion = copies * max((rises / (1 + rises * chance)).sum(), 0) / total / total
            ungrouped = copies * np.log1p(rises * chance).sum()
            rises = rises if signs is None else np.where(signs, np.expm1(_LINK * signs), rises)
            logs = priors + np.log(chances.mean(axis=0) + 1e-9)
            inner, change, free = _sweep(
                *arrays, rises, reverse, volumes, messages, chances, totals, logs, repulsion
            )
            # The sweep counted the repulsion twice. The rest is the same sum with no groups.
            inside = totals @ totals - np.einsum("i,ij,ij", volumes**2, chances, chances)
            inside += chance * (total**2 - volumes @ volumes)
            last, evidence = evidence, free + (repulsion * inside - ungrouped) / 2
            inner /= total
            hope = evidence + 2 * (_MOST_SWEEPS - sweep) * abs(evidence - last)
            if change < _SETTLED * network.size or (sweep > 4 and hope < to_beat):
                break
        hinted = np.flatnonzero(priors.any(axis=1))
        return Beliefs(_with_neighbours(edges, chances.argmax(axis=1), hinted), evidence)


def _with_neighbours(edges: Sparse, groups: Array, fixed: Array) -> Array:
    """A node with light edges hears mostly the groups' sizes. If it is drawn to none in its own
    group, it follows its strongest edge."""
    rows, is_drawn = entry_rows(edges), edges.data > 0
    friends = np.bincount(
        rows[is_drawn & (groups[rows] == groups[edges.indices])], minlength=len(groups)
    )
    alone = np.flatnonzero(
        (friends == 0) & (np.bincount(rows[is_drawn], minlength=len(groups)) > 0)
    )
    alone = np.setdiff1d(alone, fixed)
    if len(alone):
        groups[alone] = groups[edges[alone].argmax(axis=1)]
    return groups


def _with_links(edges: Sparse, links: Sparse | None) -> tuple[Sparse, Array | None]:
    """With an entry for each link too; and each entry's sign as a link."""
    if links is None or not links.nnz:
        return edges, None
    # As complex numbers, the two keep their own values on one pattern of entries.
    both = scipy.sparse.csr_array(edges + 1j * links)
    return canonical(both.real), np.sign(both.data.imag)


def _reverse(edges: Sparse) -> Array:
    """For each entry, the place of the same edge the other way."""
    reverse = np.arange(edges.nnz, dtype=np.int32)
    places = scipy.sparse.csr_array((reverse.copy(), edges.indices, edges.indptr), edges.shape)
    reverse[places.sorted_indices().data] = places.T.tocsr().data
    return reverse


@kernel
def _sweep(
    pointers: Array,
    columns: Array,
    weights: Array,
    rises: Array,
    reverse: Array,
    volumes: Array,
    messages: Array,
    chances: Array,
    totals: Array,
    priors: Array,
    repulsion: float,
) -> tuple[float, float, float]:
    """`messages[edge]` is what the far end believes of itself. Returns the weight within groups,
    the change, and the log likelihood."""
    count, stride = chances.shape[1], int(len(rises) > 1)
    belief, product = np.empty(count), np.empty(count)
    inner = change = free = 0.0
    shared = 1.0  # The product of what both ends of each edge have counted.
    for i in range(len(volumes)):
        start, stop = pointers[i] + 0, pointers[i + 1] + 0  # Adding 0 makes them signed.
        for g in range(count):
            others = totals[g] - volumes[i] * chances[i, g]
            belief[g] = priors[i % len(priors), g] - repulsion * volumes[i] * others
        for first in range(start, stop, _RUN):
            product[:] = 1
            for edge in range(first, min(first + _RUN, stop)):
                for g in range(count):
                    product[g] *= 1 + rises[edge * stride] * messages[edge, g]
            for g in range(count):
                belief[g] += np.log(product[g])
        top, total = belief.max(), 0.0
        for g in range(count):
            belief[g] = np.exp(belief[g] - top)
            total += belief[g]
        free += top + np.log(total)
        for g in range(count):
            belief[g] /= total
            change += abs(belief[g] - chances[i, g])
            totals[g] += volumes[i] * (belief[g] - chances[i, g])
            chances[i, g] = belief[g]
        for edge in range(start, stop):
            rise, total, same = rises[edge * stride], 0.0, 0.0
            for g in range(count):
                product[g] = belief[g] / (1 + rise * messages[edge, g]) + 1e-30
                total += product[g]
                same += product[g] * messages[edge, g]
            for g in range(count):
                messages[reverse[edge], g] = product[g] / total
            same = min(same / total, 1.0)
            shared *= 1 + rise * same
            if not 1e-100 < shared < 1e100:
                free, shared = free - np.log(shared) / 2, 1.0
            inner += weights[edge] * (1 + rise) * same / (1 + rise * same)
    return inner, change, free - np.log(shared) / 2
