"""Groups by moves of nodes, level by level (after Blondel and others, 2008).

The sum to raise, over pairs in one group, is attraction less repulsion. Part of the repulsion has
rank one: resolution x dd' / sum(d), for the degrees d. That sum is the modularity.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.control import checkpoint
from popout.engine.jit import kernel
from popout.engine.threads import each_chunk
from popout.problem import Affinity

_MOST_VISITS = 12  # To a node, on average, before the next level takes over.
_MOST_RUNS = 5
_EDGES_IN_ALL = 1_500_000  # Over all runs. A large network averages its own noise, and needs fewer.


@dataclass(frozen=True, eq=False)
class Network:
    """Signed `edges` without loops. Each node stands for `sizes` nodes of the first level, with
    their degrees as its `volumes`, and the weight among them, both ways, as `inner`."""

    edges: Sparse
    volumes: Array
    inner: Array
    sizes: Array
    balance: float  # Attraction less repulsion, over their sum.

    @classmethod
    def of(cls, graph: Affinity) -> "Network":
        return cls.with_edges(graph.signed_edges())

    @classmethod
    def with_edges(cls, edges: Sparse) -> "Network":
        ones = np.ones(edges.shape[0])
        if edges.data.min(initial=0) >= 0:
            return cls(edges, edges @ ones, 0 * ones, ones, 1.0)
        volumes = _absolute_sums(edges.indptr, edges.data)
        return cls(edges, volumes, 0 * ones, ones, float(edges.sum() / volumes.sum()))

    @property
    def size(self) -> int:
        return len(self.volumes)

    @cached_property
    def total(self) -> float:
        return float(self.volumes.sum()) or 1.0

    @cached_property
    def squares(self) -> float:
        """The sum of the squares of the edges' shares of the total."""
        return float(scipy.linalg.norm(self.edges.data, check_finite=False) / self.total) ** 2

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        edges = self.edges
        return edges.indptr.view(np.uint32), edges.indices.view(np.uint32), edges.data

    def contracted(self, groups: Array) -> "Network":
        """With one node for each of the `groups`, which count from 0."""
        count = int(groups.max()) + 1
        *parts, inner = _contract(*self.arrays, groups.astype(np.int32), count)
        volumes, own, sizes = (
            np.bincount(groups, each, count) for each in (self.volumes, self.inner, self.sizes)
        )
        edges = scipy.sparse.csr_array(tuple(parts), (count, count))
        return Network(edges, volumes, inner + own, sizes, self.balance)

    def modularity(self, resolution: float = 1.0) -> float:
        """With each node as a group."""
        return float(self.inner.sum() / self.total - resolution * self.chance)

    @property
    def chance(self) -> float:
        """The share of the weight that would lie within nodes, were edges drawn by degree alone."""
        return float(self.volumes @ self.volumes / self.total / self.total)

    @cached_property
    def pieces(self) -> Array:
        """The groups at resolution 1, which several tests of a network start from."""
        return agreed(self, 1.0)

    def margins(self, groups: Array) -> Array:
        """How much more each node is drawn to its own group than to any other, from 0 to 1."""
        margins = np.empty(self.size)
        each_chunk(_margins, self.size, *self.arrays, groups.astype(np.int32), margins)
        return margins


def numbered(groups: Array) -> Array:
    """From 0, with no gaps."""
    return (np.cumsum(np.bincount(groups) > 0, dtype=np.int32) - 1)[groups]


def moved(
    network: Network,
    groups: Array,
    resolution: float,
    seed: int = 0,
    hosts: Array | None = None,
    keeps_count: bool = False,
) -> Array:
    """Nodes move to their best neighbouring group until none gains. They stay within their
    `hosts`. Unless it `keeps_count`, a group may empty, and a node may start a new one."""
    checkpoint(f"moving {network.size:,} nodes")
    # Short runs of nodes in a random order: no sweep's direction shows, and the cache still helps.
    run = 1 + network.size // 2000
    starts = np.random.default_rng(seed).permutation(np.arange(0, network.size, run))
    order = (starts[:, None] + np.arange(run)).ravel()
    groups = groups.astype(np.int32)
    _move(
        *network.arrays,
        network.volumes,
        groups,
        np.zeros(0, np.int32) if hosts is None else hosts.astype(np.int32),
        order[order < network.size].astype(np.uint32),
        resolution / network.total,
        keeps_count,
    )
    return numbered(groups)


def communities(
    network: Network, resolution: float, seed: int = 0, hosts: Array | None = None
) -> Array:
    """Nodes gather, the groups gather in turn, and the nodes then move again."""
    groups = moved(network, np.arange(network.size), resolution, seed, hosts)
    if groups.max() + 1 == network.size:
        return groups
    above = None if hosts is None else by_group(hosts, groups)
    coarse = communities(network.contracted(groups), resolution, seed, above)
    return moved(network, coarse[groups], resolution, seed, hosts)


def agreed(network: Network, resolution: float, hosts: Array | None = None) -> Array:
    """What several runs keep together becomes one node, and the best run on those is taken."""
    runs = int(np.clip(_EDGES_IN_ALL // (network.edges.nnz + 1), 1, _MOST_RUNS))
    if runs == 1:
        return communities(network, resolution, 0, hosts)
    found = [communities(network, resolution, seed, hosts) for seed in range(runs)]
    cores = found[0]
    for groups in found[1:]:
        cores = common(cores, groups)
    coarse, above = network.contracted(cores), None if hosts is None else by_group(hosts, cores)
    tried = [communities(coarse, resolution, seed, above) for seed in range(runs)]
    tried += [by_group(groups, cores) for groups in found]
    best = max(tried, key=lambda groups: coarse.contracted(groups).modularity(resolution))
    return moved(network, best[cores], resolution, 0, hosts)


def common(one: Array, other: Array) -> Array:
    """The pieces that both divisions keep together."""
    return np.unique(one.astype(np.int64) * (other.max() + 1) + other, return_inverse=True)[1]


def agreement(one: Array, other: Array) -> float:
    """Of the pairs that one division keeps together, the share that the other does too."""
    both, first, second = (
        (np.bincount(each) ** 2.0).sum() for each in (common(one, other), one, other)
    )
    return float(2 * both / (first + second))


def by_group(values: Array, groups: Array) -> Array:
    """Each group's value, where its nodes share one."""
    result = np.zeros(groups.max() + 1, values.dtype)
    result[groups] = values
    return result


@kernel
def _absolute_sums(pointers: Array, weights: Array) -> Array:
    """Of each row, with no copy of the weights."""
    sums = np.zeros(len(pointers) - 1)
    for i in range(len(sums)):
        for edge in range(pointers[i], pointers[i + 1]):
            sums[i] += abs(weights[edge])
    return sums


@kernel
def _move(
    pointers: Array,
    columns: Array,
    weights: Array,
    volumes: Array,
    groups: Array,
    hosts: Array,
    queue: Array,
    repulsion: float,
    keeps_count: bool,
) -> None:
    size = len(groups)
    totals, members = np.zeros(size), np.zeros(size, np.int32)
    for i in range(size):
        totals[groups[i]] += volumes[i]
        members[groups[i]] += 1
    vacant = [group for group in range(size) if not members[group]]
    pulls, met = np.zeros(size), np.empty(len(columns) and np.diff(pointers).max() + 1, np.uint32)
    is_waiting = np.ones(size, np.bool_)
    head, tail, waiting = 0, 0, size
    for _ in range(_MOST_VISITS * size + 10_000):
        if not waiting:
            break
        i = queue[head]
        head, waiting, is_waiting[i] = (head + 1) * (head + 1 < size), waiting - 1, False
        own, count = groups[i], 0
        if keeps_count and members[own] == 1:
            continue
        for edge in range(pointers[i], pointers[i + 1]):
            j = columns[edge]
            if len(hosts) == 0 or hosts[j] == hosts[i]:
                group = np.uint32(groups[j])
                met[count] = group
                count += pulls[group] == 0
                pulls[group] += weights[edge]
        price = repulsion * volumes[i]
        staying = pulls[own] - price * (totals[own] - volumes[i])
        best, most = own, staying + 1e-12 * (abs(staying) + volumes[i])
        for k in range(count):
            group = met[k]
            gain, pulls[group] = pulls[group] - price * totals[group], 0
            if gain > most:
                best, most = np.int32(group), gain
        if most < 0 and members[own] > 1 and not keeps_count:
            best = np.int32(vacant.pop())
        if best == own:
            continue
        groups[i] = best
        totals[own] -= volumes[i]
        totals[best] += volumes[i]
        members[own] -= 1
        members[best] += 1
        if not members[own]:
            vacant.append(own)
        for edge in range(pointers[i], pointers[i + 1]):
            j = columns[edge]
            if not is_waiting[j] and (groups[j] != best) == (weights[edge] > 0):
                queue[tail], is_waiting[j] = j, True
                tail, waiting = (tail + 1) * (tail + 1 < size), waiting + 1


@kernel
def _margins(
    start: int,
    stop: int,
    pointers: Array,
    columns: Array,
    weights: Array,
    groups: Array,
    out: Array,
) -> None:
    pulls = np.zeros(groups.max() + 1)
    for i in range(start, stop):
        for edge in range(pointers[i], pointers[i + 1]):
            pulls[groups[columns[edge]]] += weights[edge]
        own, pulls[groups[i]], rival = pulls[groups[i]], 0, 0.0
        for edge in range(pointers[i], pointers[i + 1]):
            rival, pulls[groups[columns[edge]]] = max(rival, pulls[groups[columns[edge]]]), 0
        out[i] = (own - rival) / (own + rival) if own > rival else 0


@kernel
def _contract(
    pointers: Array, columns: Array, weights: Array, groups: Array, count: int
) -> tuple[Array, Array, Array, Array]:
    starts = np.zeros(count + 1, np.int32)
    for group in groups:
        starts[group + 1] += 1
    starts = np.cumsum(starts)
    members, filled = np.empty(len(groups), np.uint32), starts[:-1].copy()
    for i in range(len(groups)):
        members[filled[groups[i]]] = i
        filled[groups[i]] += 1
    most = min(len(columns), count * count) + 1
    new_pointers, new_columns = np.zeros(count + 1, np.int32), np.empty(most, np.int32)
    new_weights, inner, places = np.empty(most), np.zeros(count), np.full(count, -1, np.int32)
    end = 0
    for group in range(count):
        first = end
        for i in members[starts[group] : starts[group + 1]]:
            for edge in range(pointers[i], pointers[i + 1]):
                other = np.uint32(groups[columns[edge]])
                if other == group:
                    inner[group] += weights[edge]
                elif places[other] >= first:
                    new_weights[places[other]] += weights[edge]
                else:
                    places[other], new_columns[end], new_weights[end] = end, other, weights[edge]
                    end += 1
        new_pointers[group + 1] = end
    return new_weights[:end], new_columns[:end], new_pointers, inner
