"""The communities that a network shows, if any, and so their number.

1. Moves and merges run at several resolutions. The groups that shorten a description of the
   network most are taken.
2. If none shorten it, soft moves look for faint groups, which have to beat chance by set odds.
3. If the borders run through a continuum, as in a mesh, only those weaker than chance count.
4. In a small network, close circles are kept apart.
"""

from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import note
from popout.engine.sparse import with_entries
from popout.engine.threads import in_parallel
from popout.methods.groups.agglomeration import agglomerated
from popout.methods.groups.eigengap import count_by_gap
from popout.methods.groups.recuts import Recuts
from popout.methods.ncut import FlatCuts
from popout.methods.networks.circles import cliques_of, with_close_circles
from popout.methods.networks.continuum import has_valleys, is_continuum, is_of_neighbours, parts_of
from popout.methods.networks.planted import edge_unit, likeliest_resolution, savings
from popout.methods.networks.soft_moves import SoftMoves
from popout.problem import Affinity
from popout.rounding.moves import Network, agreed, moved, numbered

QUICK = 3_000_000  # Edges times groups or runs: further work on so few is hardly felt.
_STEP = 3.0  # Between the two resolutions that run side by side.
_MOST_ROUNDS = 5
_ODDS = np.log(100)  # The log odds by which groups have to beat none.
_DOUBTFUL = 3.0  # In nats, times log(nodes): a group that saves no more may be noise.
_SLIGHT = 0.3  # Groups that save fewer nats a node are slight.
_FEW = 25  # Nodes: too few for such odds.
_CLEAR_GAP = 2.5  # There, a gap in the spectrum by this factor counts,
_HARDLY = 0.12  # or with repulsion, groups that less than this share of the weight goes against.


@dataclass(frozen=True)
class _Trial:
    saving: float
    groups: Array
    resolution: float  # The likeliest for these groups.
    pieces: Array  # Before any were merged.


def is_small(network: Network) -> bool:
    """Whether ten more runs of moves would hardly be felt."""
    return 10 * network.edges.nnz < QUICK


def shown_groups(soft_moves: SoftMoves) -> Array:
    """The communities of a connected network, numbered from 0."""
    network, weights = soft_moves.network, soft_moves.network.edges.data
    if not network.edges.nnz:
        return np.zeros(network.size, int)
    repels = weights.min() < 0
    if len(weights) < 2.1 * network.size and not repels and np.ptp(weights):
        return parts_of(network)  # With no cycles, only weights can show a border.
    trials = _trials(network)
    best = max(trials, key=lambda trial: trial.saving)
    if not repels and _is_mesh(network, trials[0].pieces, best.saving):
        if best.saving > _ODDS or _faint(soft_moves, trials[0].pieces).any():
            return parts_of(network)
        groups = 0 * best.groups
    else:
        bare = _by_edges_alone(soft_moves, best.saving)
        groups = _checked(soft_moves, best, trials[0].pieces) if bare is None else bare
    if not groups.any() and not repels and is_small(network):
        groups = cliques_of(network)
    if not groups.any():
        return _plain_to_see(network, trials[0].pieces) if network.size <= _FEW else groups
    if repels:
        return groups * (soft_moves.suits(1) or has_valleys(network, groups))
    return groups


def _is_mesh(network: Network, pieces: Array, saving: float) -> bool:
    is_slight = saving < _SLIGHT * network.size
    return is_continuum(network, pieces) or (
        is_small(network) and is_of_neighbours(network, pieces, is_slight)
    )


def _checked(soft_moves: SoftMoves, best: _Trial, pieces: Array) -> Array:
    network = soft_moves.network
    groups = _fewest(soft_moves, best.groups) if best.saving > _ODDS else _faint(soft_moves, pieces)
    is_open = groups.any() and is_small(network) and network.balance == 1
    return with_close_circles(network, groups) if is_open else groups


def _by_edges_alone(soft_moves: SoftMoves, to_beat: float) -> Array | None:
    """Where a few weights drown the rest, the edges without them may show groups more clearly."""
    network, weights = soft_moves.network, soft_moves.network.edges.data
    is_varied = soft_moves.suits(2) and np.abs(weights).std() > 0.7 * np.abs(weights).mean()
    if not is_varied or (to_beat > _ODDS and 10 * len(weights) > QUICK):
        return None
    bare = Network.with_edges(with_entries(network.edges, np.sign(weights)))
    best = max(_trials(bare), key=lambda trial: trial.saving)
    if best.saving <= max(to_beat, _ODDS):
        return None
    note("the edges show clearer groups without their weights, so those were left out")
    return _checked(SoftMoves(bare), best, best.pieces)


def _plain_to_see(network: Network, pieces: Array) -> Array:
    """Two triangles on a bridge are too few nodes for any odds. Such groups count if they leak more
    slowly than they mix; or with repulsion, if hardly an edge goes against them."""
    if network.edges.data.min() > 0:
        cuts = FlatCuts.of_graph(Affinity(network.edges))
        return cuts.cut(count_by_gap(cuts, network.size // 3, 3, _CLEAR_GAP)).labels - 1
    against = (1 + network.balance) / 2 - network.contracted(pieces).modularity(0)
    return pieces * (against < _HARDLY)


def _trials(network: Network) -> list[_Trial]:
    unit, resolution = edge_unit(network), max(network.balance, 0.0)
    trials: list[_Trial] = []
    tried: list[float] = []
    # In a large network, only a resolution beyond those tried is worth another round.
    for _ in range(_MOST_ROUNDS):
        tried += [resolution, _STEP * max(resolution, (1 + network.balance) / 2)]
        trials += in_parallel(_trial, [(each,) for each in tried[-2:]], network, unit)
        best = max(trials, key=lambda trial: trial.saving)
        resolution = best.resolution if best.saving > _ODDS else _STEP**2
        is_near = np.isclose(tried, resolution, 0.06, 0.01).any()
        if is_near or not (is_small(network) or resolution > max(tried)):
            break
    return trials


def _trial(resolution: float, network: Network, unit: float) -> _Trial:
    pieces = network.pieces if resolution == 1 else agreed(network, resolution)
    tree = agglomerated(network.contracted(pieces), unit=unit * (network.balance == 1))
    saved = savings(tree, unit)
    merges = int(saved.argmax())
    merged = tree.groups(len(saved) - merges)
    resolution = likeliest_resolution(tree.network.contracted(merged))
    if not merges or not merged.any():
        return _Trial(saved[merges], merged[pieces], resolution, pieces)
    groups = moved(network, merged[pieces], resolution, keeps_count=True)
    tree = agglomerated(network.contracted(groups))
    return _Trial(savings(tree, unit)[0], groups, likeliest_resolution(tree.network), pieces)


def softened(soft_moves: SoftMoves, groups: Array) -> Array:
    """Soft moves change only the nodes in doubt, so a large network with few of those is spared."""
    network, count = soft_moves.network, int(groups.max()) + 1
    work = network.edges.nnz * count
    if work > QUICK and (work > 10 * QUICK or (network.margins(groups) < 0.2).mean() < 0.02):
        return groups
    if not soft_moves.suits(count):
        return groups
    beliefs = soft_moves(groups)
    return numbered(beliefs.groups) if beliefs.evidence > _ODDS else groups


def _fewest(soft_moves: SoftMoves, groups: Array) -> Array:
    """Softened, and without the groups that hard moves drew from noise."""
    network = soft_moves.network
    if network.edges.nnz * (groups.max() + 1) > QUICK / 3 or not soft_moves.suits(1):
        return softened(soft_moves, groups)
    if (beliefs := soft_moves(groups)).evidence < _ODDS:
        return groups
    unit = edge_unit(network)
    while (groups := numbered(beliefs.groups)).max() > 1:
        # Soft moves know one rate for all groups, and would join small dense ones.
        tree = agglomerated(network.contracted(groups), unit=unit * (network.balance == 1))
        if -np.diff(savings(tree, unit))[0] > _DOUBTFUL * np.log(network.size):
            break
        enough = beliefs.evidence - np.log(network.size) / 2
        beliefs = soft_moves(tree.groups(groups.max())[groups], to_beat=enough)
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
        elif count > best.max() + 2 + is_small(network):
            break
        count += 1 + count // 12
    return best
