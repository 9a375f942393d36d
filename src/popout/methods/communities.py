"""The communities that a network shows, if any, and so their number.

1. Moves and merges run at several resolutions. The groups that shorten a description of the
   network most are taken.
2. If none shorten it, soft moves look for faint groups, which have to beat chance by set odds.
3. If the borders run through a continuum, as in a mesh or a graph of neighbours, only necks count.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.special import softmax

from popout.engine.arrays import Array, Sparse
from popout.engine.control import note
from popout.engine.sparse import from_pairs, membership
from popout.engine.threads import in_parallel
from popout.methods.agglomeration import agglomerated
from popout.methods.cutters import Cutter
from popout.methods.eigengap import count_by_gap
from popout.methods.ncut import FlatCuts
from popout.methods.planted import coupling, edge_unit, likeliest_resolution, savings
from popout.methods.recuts import Recuts
from popout.methods.separation import Separation
from popout.methods.soft_moves import SoftMoves
from popout.problem import Affinity, BareNodes, Outcome, Problem
from popout.rounding.moves import Network, agreed, by_group, common, moved, numbered

_STEP = 3.0  # Between the two resolutions that run side by side.
_MOST_ROUNDS = 5
_ODDS = np.log(100)
_SMALL_SHARE, _SMALL_SIZE = 0.05, 200  # A component under both is one group.
_QUICK = 3_000_000  # Edges times groups: further work on so few is hardly felt.
_FIRM = 30.0  # A mark's log odds.
_CONTINUUM = (
    0.1  # Networks of people and papers are under this, and graphs of neighbours near 0.25.
)
_MANY_DIMENSIONS = 2.7
_FEW, _CLEAR_GAP, _HARDLY = 25, 2.5, 0.12
_PROBES = 20_000


class CommunityCutter(Cutter):
    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self._graph = problem.graph
        self.network = Network.of(problem.graph)
        self.soft_moves = SoftMoves(self.network)

    @cached_property
    def _recuts(self) -> Recuts:
        graph, components = self._graph, self._graph.components
        if not components.any():
            return Recuts(self.network, _shown(graph, self.soft_moves))
        groups, sizes = components.astype(np.int64), np.bincount(components)
        for component in np.flatnonzero(sizes >= min(_SMALL_SHARE * graph.size, _SMALL_SIZE)):
            part = graph.part(inside := components == component)
            groups[inside] = groups.max() + 1 + _shown(part, SoftMoves(Network.of(part)))
        return Recuts(self.network, numbered(groups))

    def count(self) -> int:
        return self._recuts.count

    def other_counts(self) -> list[int]:
        is_quick = 10 * self.network.edges.nnz < _QUICK
        return self._recuts.coarser_counts() + (self._recuts.finer_counts() if is_quick else [])

    def cut(self, k: int) -> Outcome:
        groups = self._recuts.groups(k)
        if k not in (1, self.count()):
            softened = _softened(self.soft_moves, groups)
            groups = softened if softened.max() == groups.max() else groups
        return Outcome(groups + 1, self.network.margins(groups) * ~self._are_adrift(groups))

    def _are_adrift(self, groups: Array) -> Array:
        """The nodes that no path joins to the bulk of their group."""
        if not self._graph.components.any():
            return np.zeros(len(groups), bool)
        parts = common(groups, self._graph.components)
        sizes, hosts = np.bincount(parts), by_group(groups, parts)
        order = np.argsort(sizes, kind="stable")
        adrift = by_group(order, hosts[order])[groups] != parts
        if adrift.any():
            note("components that were joined to others, to make k groups, have confidence 0")
        return adrift

    def chances(self, own: Sparse) -> Array:
        network, volumes = self.network, self.network.volumes
        groups = network.contracted(own.argmax(axis=1))
        strength = min(float(coupling(groups.modularity(0), groups.chance, groups.balance)), 3)
        repulsion = likeliest_resolution(groups) * np.outer(volumes, volumes @ own) / network.total
        pulls = (network.edges @ own).toarray() - repulsion
        return softmax(strength * pulls / self.soft_moves.unit, axis=1)

    def steered(self, problem: Problem, labels: Array) -> Array:
        """Soft moves, with marks and preferences as priors, and links as strong edges."""
        count, network = max(int(labels.max()), len(problem.class_ids)), self.network
        if (
            network.edges.nnz * count > 10 * _QUICK
            or count == 1
            or not self.soft_moves.suits(count)
        ):
            return labels
        priors, (nodes, classes, firmness) = np.zeros((network.size, count)), problem.votes()
        priors[nodes, classes - 1] = _FIRM * firmness
        pairs = np.r_[problem.together, problem.apart]
        signs = np.where(np.arange(len(pairs)) < len(problem.together), 1.0, -1.0)
        links = from_pairs(network.size, pairs[:, 0], pairs[:, 1], signs)
        beliefs = self.soft_moves(labels - 1, priors, links)
        return beliefs.groups + 1 if len(np.unique(beliefs.groups)) == count else labels


@dataclass(frozen=True)
class _Trial:
    saving: float
    groups: Array
    resolution: float  # The likeliest for these groups.
    pieces: Array  # Before any were merged.


def _shown(graph: Affinity, soft_moves: SoftMoves) -> Array:
    network = soft_moves.network
    if not network.edges.nnz:
        return np.zeros(network.size, int)
    if (
        network.edges.nnz < 2.1 * network.size
        and graph.repulsion is None
        and np.ptp(network.edges.data)
    ):
        return _in_continuum(graph, network)  # With no cycles, only weights can show a border.
    trials = _trials(network)
    best = max(trials, key=lambda trial: trial.saving)
    if best.saving > _ODDS:
        groups = _fewest(soft_moves, best.groups)
    else:
        groups = _faint(soft_moves, trials[0].pieces)
    if not groups.any() and network.size <= _FEW:
        return _plain_to_see(graph, network, trials[0].pieces)
    if groups.any() and graph.repulsion is None and _is_continuum(network, trials[0].pieces):
        return _in_continuum(graph, network)
    return groups


def _plain_to_see(graph: Affinity, network: Network, pieces: Array) -> Array:
    """Two triangles on a bridge are too few nodes for any odds. Such groups count if they leak more
    slowly than they mix; or with repulsion, if hardly an edge goes against them."""
    if graph.repulsion is None:
        cuts = FlatCuts(Problem(BareNodes(graph)))
        return cuts.cut(count_by_gap(cuts, graph.size // 3, 3, _CLEAR_GAP)).labels - 1
    against = (1 + network.balance) / 2 - network.contracted(pieces).modularity(0)
    return pieces * (against < _HARDLY)


def _in_continuum(graph: Affinity, network: Network) -> Array:
    """Necks part it. In many dimensions groups touch on all sides, and have none; but there chance
    leaves no cracks, so any border counts that is not a broad front."""
    separation = Separation(FlatCuts(Problem(BareNodes(graph))))
    bodies = separation.bodies(may_grow=True)
    probes = np.linspace(0, graph.size - 1, 30).astype(int)
    steps = dijkstra(graph.attraction, True, probes, unweighted=True, limit=4)
    if np.count_nonzero(steps <= 4) < 2**_MANY_DIMENSIONS * np.count_nonzero(steps <= 2):
        return bodies
    return separation.without_fronts(agreed(network, 1.0, bodies))


def _trials(network: Network) -> list[_Trial]:
    unit, resolution = edge_unit(network), max(network.balance, 0.0)
    trials: list[_Trial] = []
    tried: list[float] = []
    # In a large network, only a resolution beyond those tried is worth another round.
    is_quick = network.edges.nnz * 10 < _QUICK
    for _ in range(_MOST_ROUNDS):
        tried += [resolution, _STEP * max(resolution, (1 + network.balance) / 2)]
        trials += in_parallel(_trial, [(each,) for each in tried[-2:]], network, unit)
        best = max(trials, key=lambda trial: trial.saving)
        resolution = best.resolution if best.saving > _ODDS else _STEP**2
        is_near = np.isclose(tried, resolution, 0.06, 0.01).any()
        if is_near or not (is_quick or resolution > max(tried)):
            break
    return trials


def _trial(resolution: float, network: Network, unit: float) -> _Trial:
    pieces = agreed(network, resolution)
    tree = agglomerated(network.contracted(pieces))
    saved = savings(tree, unit)
    merges = int(saved.argmax())
    merged = tree.groups(len(saved) - merges)
    resolution = likeliest_resolution(tree.network.contracted(merged))
    if not merges or not merged.any():
        return _Trial(saved[merges], merged[pieces], resolution, pieces)
    groups = moved(network, merged[pieces], resolution, keeps_count=True)
    tree = agglomerated(network.contracted(groups))
    return _Trial(savings(tree, unit)[0], groups, likeliest_resolution(tree.network), pieces)


def _softened(soft_moves: SoftMoves, groups: Array) -> Array:
    """Soft moves change only the nodes in doubt, so a large network with few of those is spared."""
    network, count = soft_moves.network, int(groups.max()) + 1
    work = network.edges.nnz * count
    if work > _QUICK and (work > 10 * _QUICK or (network.margins(groups) < 0.2).mean() < 0.02):
        return groups
    if not soft_moves.suits(count):
        return groups
    beliefs = soft_moves(groups)
    return numbered(beliefs.groups) if beliefs.evidence > _ODDS else groups


def _fewest(soft_moves: SoftMoves, groups: Array) -> Array:
    """Softened, and without the groups that hard moves drew from noise."""
    network = soft_moves.network
    if network.edges.nnz * (groups.max() + 1) > _QUICK / 3 or not soft_moves.suits(1):
        return _softened(soft_moves, groups)
    if (beliefs := soft_moves(groups)).evidence < _ODDS:
        return groups
    while (groups := numbered(beliefs.groups)).max() > 1:
        enough = beliefs.evidence - np.log(network.size) / 2
        beliefs = soft_moves(Recuts(network, groups).groups(groups.max()), to_beat=enough)
        if beliefs.evidence < enough:
            break
    return groups


def _faint(soft_moves: SoftMoves, pieces: Array) -> Array:
    """More and more groups, for as long as the evidence for them grows."""
    network = soft_moves.network
    recuts, best, most, count = Recuts(network, pieces), 0 * pieces, _ODDS, 2
    while count <= recuts.count and soft_moves.suits(count):
        beliefs = soft_moves(recuts.groups(count), to_beat=most)
        if beliefs.evidence > most:
            best, most = numbered(beliefs.groups), beliefs.evidence + np.log(network.size) / 2
        elif count > best.max() + 2 + (network.edges.nnz * 10 < _QUICK):
            break
        count += 1 + count // 12
    return best


def _is_continuum(network: Network, groups: Array) -> bool:
    """Between communities, edges land anywhere. In a continuum they land along a border, so
    neighbours in one group are alike in where else their edges go. This is Moran's I of that."""
    edges, count = network.edges, int(groups.max()) + 1
    random = np.random.default_rng(0)
    drawn = random.integers(edges.nnz, size=_PROBES)
    if edges.data.max() > 2 * edges.data.mean():
        drawn = random.choice(edges.nnz, _PROBES, p=edges.data / network.total)
    ends = np.array([np.searchsorted(edges.indptr, drawn, "right") - 1, edges.indices[drawn]])
    ends = ends[:, groups[ends[0]] == groups[ends[1]]]
    own, sums = groups[ends[0]], membership(groups, count).T
    one, other = (edges[nodes] @ sums / network.volumes[nodes, None] for nodes in ends)
    inside = membership(own, count).T
    one, other = (each.tocsr() - each.multiply(inside) for each in (one, other))
    means = inside.T @ (one + other) / 2
    squared_means = (means**2).sum(axis=1) @ (1 / np.maximum(np.bincount(own, minlength=count), 1))
    covariance = one.multiply(other).sum() - squared_means
    variance = ((one**2).sum() + (other**2).sum()) / 2 - squared_means
    return bool(covariance > variance * (_CONTINUUM + 2 / np.sqrt(min(edges.nnz / 2, _PROBES))))
