"""A network's communities, cut into any number, and as hints move them."""

from functools import cached_property

import numpy as np
from scipy.special import softmax

from popout.engine.arrays import Array, Sparse
from popout.engine.control import note
from popout.engine.ordering import breadth_first
from popout.engine.sparse import from_pairs, submatrix
from popout.fitted.groups import LINK_ODDS
from popout.methods.groups.cutters import Cutter
from popout.methods.groups.recuts import Recuts
from popout.methods.networks.communities import QUICK, is_small, shown_groups, softened
from popout.methods.networks.continuum import thinned
from popout.methods.networks.planted import coupling, likeliest_resolution
from popout.methods.networks.soft_moves import SoftMoves
from popout.methods.networks.weights import usable_edges
from popout.problem import Outcome, Problem
from popout.rounding.moves import Network, by_group, common, numbered

_SMALL_SHARE, _SMALL_SIZE = 0.05, 200  # A component under both is one group.
_FIRM = 30.0  # A mark's log odds.


class CommunityCutter(Cutter):
    def __init__(self, problem: Problem, start: Array | None = None) -> None:
        self.network = thinned(Network.with_edges(usable_edges(problem.graph)))
        self._components = breadth_first(self.network.edges)[1]
        self.soft_moves = SoftMoves(self.network)

    @cached_property
    def _recuts(self) -> Recuts:
        network, components = self.network, self._components
        if not components.any():
            return Recuts(network, shown_groups(self.soft_moves))
        groups, sizes = components.astype(np.int64), np.bincount(components)
        for component in np.flatnonzero(sizes >= min(_SMALL_SHARE * network.size, _SMALL_SIZE)):
            inside = components == component
            part = Network.with_edges(submatrix(network.edges, inside))
            groups[inside] = groups.max() + 1 + shown_groups(SoftMoves(part))
        return Recuts(network, numbered(groups))

    def count(self) -> int:
        return self._recuts.count

    def other_counts(self) -> list[int]:
        finer = self._recuts.finer_counts() if is_small(self.network) else []
        return self._recuts.coarser_counts() + finer

    def scaled_count(self, resolution: float) -> float:
        return self._recuts.scaled_count(resolution)

    def cut(self, k: int, is_told: bool = True) -> Outcome:
        groups = self._recuts.groups(k, not is_told)
        if k not in (1, self.count()):
            soft = softened(self.soft_moves, groups)
            groups = soft if soft.max() == groups.max() else groups
        return Outcome(groups + 1, self.network.margins(groups) * ~self._are_adrift(groups))

    def _are_adrift(self, groups: Array) -> Array:
        """The nodes that no path joins to the bulk of their group."""
        if not self._components.any():
            return np.zeros(len(groups), bool)
        parts = common(groups, self._components)
        sizes, hosts = np.bincount(parts), by_group(groups, parts)
        order = np.argsort(sizes, kind="stable")
        adrift = by_group(order, hosts[order])[groups] != parts
        if adrift.any():
            note("there are more components than groups; those left over have confidence 0")
        return adrift

    def chances(self, own: Sparse) -> Array:
        network, volumes = self.network, self.network.volumes
        groups = network.contracted(own.argmax(axis=1))
        strength = min(float(coupling(groups.modularity(0), groups.chance, groups.balance)), 3)
        repulsion = likeliest_resolution(groups) * np.outer(volumes, volumes @ own) / network.total
        pulls = (network.edges @ own).toarray() - repulsion
        odds = strength * pulls / self.soft_moves.unit
        # Real edges are not independent: a node that is torn between groups is so at any degree.
        typical = np.ptp(odds, axis=1).sum() * volumes / network.total
        return softmax(odds / np.maximum(typical / LINK_ODDS.surest, 1)[:, None], axis=1)

    def steered(self, problem: Problem, labels: Array) -> Array:
        """Soft moves, with marks and preferences as priors, and links as strong edges."""
        count, network = max(int(labels.max()), len(problem.class_ids)), self.network
        is_large = network.edges.nnz * count > 10 * QUICK
        if is_large or count == 1 or not self.soft_moves.suits(count):
            return labels
        priors, (nodes, classes, firmness) = np.zeros((network.size, count)), problem.votes()
        priors[nodes, classes - 1] = _FIRM * firmness
        pairs = np.r_[problem.together, problem.apart]
        signs = np.where(np.arange(len(pairs)) < len(problem.together), 1.0, -1.0)
        links = from_pairs(network.size, pairs[:, 0], pairs[:, 1], signs)
        beliefs = self.soft_moves(labels - 1, priors, links)
        return beliefs.groups + 1 if len(np.unique(beliefs.groups)) == count else labels
