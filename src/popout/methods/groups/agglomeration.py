"""A hierarchy of groups under the normalized cut, with every cut raised by part of a typical one.

Without that, a stray tree or two outliers, whose cut is nearly nothing, would outlast every true
group. Or the hierarchy goes by the likelihood of a planted partition.
"""

import heapq
from dataclasses import dataclass, replace

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import inlined, kernel
from popout.engine.sparse import canonical, from_pairs
from popout.fitted.groups import THRESHOLDS
from popout.methods.groups.hierarchy import merged_hosts
from popout.rounding.moves import Network


@dataclass(frozen=True)
class Agglomeration:
    """Merge m joins `merges[m, 1]` to `merges[m, 0]`. The two had the `volumes[m]`, `sizes[m]` and
    `cuts[m]`, and `bonds[m]` between them."""

    network: Network
    merges: Array
    bonds: Array
    volumes: Array
    sizes: Array
    cuts: Array

    def groups(self, count: int) -> Array:
        return merged_hosts(self.merges[: self.network.size - count], self.network.size)

    def shares(self) -> tuple[Array, Array]:
        """Before each merge and after the last: the share of the weight within groups, and the
        share that chance would put there."""
        network = self.network
        inner = network.inner.sum() + 2 * np.r_[0, self.bonds.cumsum()]
        joined = (self.volumes / network.total).prod(axis=1)
        return inner / network.total, network.chance + 2 * np.r_[0, joined.cumsum()]


def raised_cut(network: Network, typical: float) -> float:
    """The normalized cut between its nodes, where the mean cut counts as `typical`."""
    cuts = network.edges.sum(axis=1) + THRESHOLDS.raised * typical
    return float((cuts / (network.volumes + 1e-12 * network.total)).sum())


def agglomerated(network: Network, homes: Array | None = None, unit: float = 0.0) -> Agglomeration:
    """Of its nodes, down to one group. Nodes with different `homes` above 0 join last.

    Given the `unit` of weight that counts as an edge, it goes by the likelihood.
    """
    homes = np.zeros(network.size, np.int64) if homes is None else homes.astype(np.int64)
    # Faint links by size let the smallest components join each other.
    order, faint = np.lexsort((network.volumes, homes)), 1e-15 * network.total / network.size
    edges = canonical(network.edges + from_pairs(network.size, order[:-1], order[1:], faint))
    merges, facts = _merge_all(
        *replace(network, edges=edges).arrays[:2],
        edges.data.copy(),
        edges.sum(axis=1),
        network.volumes + faint,
        network.sizes.copy(),
        homes,
        THRESHOLDS.raised,
        1e6 * faint,
        unit,
        max(1 - network.modularity(0), 1e-6) / max(1 - network.chance, 1e-6) / network.total,
    )
    return Agglomeration(network, merges, facts[:, 0], facts[:, 1:3], facts[:, 3:5], facts[:, 5:])


@inlined
def _gain(cut: float, volume: float, rate: float) -> float:
    """The log likelihood that a group gains by its own rate, over the `rate` between groups."""
    expected = rate * volume * volume
    inner = max(volume - cut, expected)
    return (inner * np.log(inner / expected) - inner + expected) / 2


@kernel
def _merge_all(
    pointers: Array,
    columns: Array,
    weights: Array,
    cuts: Array,
    volumes: Array,
    sizes: Array,
    homes: Array,
    raised: float,
    least: float,
    unit: float,
    rate: float,
) -> tuple[Array, Array]:
    """A group's edges are a linked list, which is tidied whenever its best partner is sought."""
    count = len(volumes)
    following, hosts = np.arange(1, len(columns) + 1), np.arange(count)
    heads, tails = pointers[:-1].astype(np.int64), pointers[1:].astype(np.int64) - 1
    merges, facts = np.zeros((count - 1, 2), np.int64), np.zeros((count - 1, 7))
    seen, waiting = np.full(count, -1), [(-np.inf, group) for group in range(count)]
    total, step = cuts.sum(), 0
    if count > 1:
        following[tails] = -1
    while step < count - 1:
        a = heapq.heappop(waiting)[1]
        if hosts[a] != a:
            continue
        edge, last = heads[a], -1
        while edge >= 0:
            b = columns[edge] + 0  # Adding 0 makes it signed, as `hosts` are.
            while hosts[b] != b:
                hosts[b] = hosts[hosts[b]]
                b = hosts[b]
            if b != a and seen[b] >= 0:
                weights[seen[b]] += weights[edge]
            elif b != a:
                seen[b], columns[edge] = edge, b
                if last < 0:
                    heads[a] = edge
                else:
                    following[last] = edge
                last = edge
            edge = following[edge]
        following[last], tails[a] = -1, last

        extra = raised * max(total / (count - step), least)
        edge, partner, bond, lowest = heads[a], a, 0.0, np.inf
        while edge >= 0:
            b = columns[edge] + 0
            joined = (cuts[a] + cuts[b] - 2 * weights[edge] + extra) / (volumes[a] + volumes[b])
            change = joined - (cuts[a] + extra) / volumes[a] - (cuts[b] + extra) / volumes[b]
            if unit:
                cut, size = cuts[a] + cuts[b] - 2 * weights[edge], sizes[a] + sizes[b]
                lost = _gain(cuts[a], volumes[a], rate) + _gain(cuts[b], volumes[b], rate)
                lost -= _gain(cut, volumes[a] + volumes[b], rate)
                # Against the nats that it takes to tell the two apart.
                naming = sizes[a] * np.log(size / sizes[a]) + sizes[b] * np.log(size / sizes[b])
                change = lost / unit / (naming + np.log(size))
            change += 1e6 * (homes[a] * homes[b] > 0 and homes[a] != homes[b])
            if change < lowest:
                partner, bond, lowest = b, weights[edge], change
            seen[b], edge = -1, following[edge]
        if len(waiting) and lowest > waiting[0][0]:
            heapq.heappush(waiting, (lowest, a))
            continue
        b, merges[step, 0], merges[step, 1] = partner, a, partner
        for k, fact in enumerate(
            (bond, volumes[a], volumes[b], sizes[a], sizes[b], cuts[a], cuts[b])
        ):
            facts[step, k] = fact
        cuts[a] += cuts[b] - 2 * bond
        volumes[a] += volumes[b]
        sizes[a] += sizes[b]
        homes[a] = max(homes[a], homes[b])
        following[tails[a]], tails[a], hosts[b] = heads[b], tails[b], a
        total, step = total - 2 * bond, step + 1
        heapq.heappush(waiting, (-np.inf, a))
    return merges, facts
