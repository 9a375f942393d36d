"""Any number of groups from those that a scene shows, by merges and moves, with no eigenvectors."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from popout.engine.arrays import Array
from popout.methods.agglomeration import Agglomeration, agglomerated
from popout.methods.planted import likeliest_resolution
from popout.rounding.moves import Network, agreed, agreement, by_group, moved

_SPARE = 1.2  # Pieces for each group, so that the merges have a choice.
_STRAY = 0.2  # Of the mean volume of a group.
_LASTING = 2.0  # A well-supported count lasts while the resolution grows this many times.


class Recuts:
    def __init__(self, network: Network, shown: Array) -> None:
        self.network, self.shown, self.count = network, shown, int(shown.max()) + 1

    @cached_property
    def _tree(self) -> Agglomeration:
        return agglomerated(self.network.contracted(self.shown))

    def groups(self, k: int) -> Array:
        """From 0. There are fewer than `k` only if there are fewer nodes."""
        network, pieces, tree = self.network, self.shown, self._tree
        if k == self.count:
            return pieces
        if k > self.count:
            pieces = self._pieces(k)
            # The groups that were shown are only divided, unless they are strays.
            is_kept = tree.network.volumes > _STRAY * network.total / k
            homes = by_group((self.shown + 1) * is_kept[self.shown], pieces)
            tree = agglomerated(network.contracted(pieces), homes)
        merged = tree.groups(min(k, tree.network.size))
        resolution = likeliest_resolution(tree.network.contracted(merged))
        return moved(network, merged[pieces], resolution, keeps_count=True)

    def _pieces(self, k: int) -> Array:
        least = min(_SPARE * k, self.network.size)
        resolution = max(likeliest_resolution(self._tree.network), least / 50, 1)
        while resolution < self.network.size:
            pieces = agreed(self.network, resolution, self.shown)
            if pieces.max() + 1 >= least or pieces.max() + 1 == k:
                return pieces
            resolution *= np.clip(least / (pieces.max() + 1), 1.5, 3)
        return np.arange(self.network.size)

    def coarser_counts(self) -> list[int]:
        """Those at which every merge so far had a far stronger bond than any pair left apart."""
        tree, pairs = self._tree, self._tree.network.edges.tocoo()
        volumes = tree.network.volumes / tree.network.total + 1e-100
        # The resolution below which a merge raises the modularity.
        levels = tree.bonds / tree.network.total / (tree.volumes / tree.network.total).prod(axis=1)
        bonds = pairs.data / tree.network.total / volumes[pairs.row] / volumes[pairs.col]
        weakest, counts = np.minimum.accumulate(levels), []
        for step in np.flatnonzero(weakest[:-1] > np.maximum(_LASTING * levels[1:], 1e-6)):
            hosts = tree.groups(count := int(self.count - 1 - step))
            if weakest[step] > _LASTING * bonds[hosts[pairs.row] != hosts[pairs.col]].max(
                initial=0
            ):
                counts.append(count)
        return counts

    def finer_counts(self) -> list[int]:
        """Those that moves find again at twice the resolution."""
        least = max(likeliest_resolution(self._tree.network), 1)
        found = [agreed(self.network, least * _LASTING**step, self.shown) for step in range(1, 5)]
        return [
            int(one.max()) + 1
            for one, other in pairwise(found)
            if one.max() == other.max() < self.network.size / 3 and agreement(one, other) > 0.9
        ]
