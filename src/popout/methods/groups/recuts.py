"""Any number of groups from those that a scene shows, by merges and moves, with no eigenvectors."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from popout.engine.arrays import Array
from popout.engine.sparse import canonical
from popout.methods.groups.agglomeration import Agglomeration, agglomerated, raised_cut
from popout.methods.networks.planted import likeliest_resolution
from popout.rounding.moves import Network, agreed, agreement, by_group, communities, moved

_SPARE = 1.2  # Pieces for each group, so that the merges have a choice.
_STRAY = 0.2  # A group below this share of the mean volume may join another.


class Recuts:
    def __init__(self, network: Network, shown: Array, nearness: Array | None = None) -> None:
        """`nearness` is added to the weight between each two of the groups that are `shown`."""
        self.network, self.shown, self.count = network, shown, int(shown.max()) + 1
        self._nearness = nearness

    @cached_property
    def _tree(self) -> Agglomeration:
        groups = self.network.contracted(self.shown)
        if self._nearness is not None:
            groups = replace(groups, edges=canonical(groups.edges + self._nearness))
        return agglomerated(groups)

    def scaled_count(self, resolution: float) -> float:
        """Strays, such as tiny components, are not multiplied; and finer groups leave them be."""
        volumes = self._tree.network.volumes
        strays = np.count_nonzero(
            volumes < _STRAY / 10 * np.average(volumes, weights=volumes + 1e-99)
        )
        return (self.count - strays) * resolution + strays * (resolution > 1)

    def groups(self, k: int, keeps_strays: bool = False) -> Array:
        """From 0. There are fewer than `k` only if there are fewer nodes."""
        network, pieces, tree = self.network, self.shown, self._tree
        if k == self.count:
            return pieces
        if k > self.count:
            pieces = self._pieces(k)
            # The groups that were shown are only divided, unless they are strays.
            is_kept = tree.network.volumes >= _STRAY * network.total / k * (not keeps_strays)
            homes = by_group((self.shown + 1) * is_kept[self.shown], pieces)
            tree = agglomerated(network.contracted(pieces), homes)
        merged = tree.groups(min(k, tree.network.size))
        groups = tree.network.contracted(merged)
        resolution = likeliest_resolution(groups)
        # Greedy merges pair off leftovers, so whole pieces move first, as their bonds say.
        between = max(groups.balance - groups.modularity(0), 0) / max(1 - groups.chance, 1e-9)
        swapped = moved(tree.network, merged, min(resolution, 2 * between), keeps_count=True)
        typical = groups.edges.sum() / groups.size
        if raised_cut(tree.network.contracted(swapped), typical) < raised_cut(groups, typical):
            merged = swapped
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
        groups = self._tree.network
        resolutions = likeliest_resolution(groups) / 2.0 ** np.arange(8 * bool(groups.edges.nnz))
        return _lasting([communities(groups, each) for each in resolutions], 3)

    def finer_counts(self) -> list[int]:
        resolutions = max(likeliest_resolution(self._tree.network), 1) * 2.0 ** np.arange(1, 5)
        found = [agreed(self.network, each, self.shown) for each in resolutions]
        return [count for count in _lasting(found, 2) if count < self.network.size / 3]


def _lasting(found: list[Array], times: int) -> list[int]:
    """The counts of the groups that come out so many `times` in a row."""
    runs = (found[first : first + times] for first in range(len(found) - times + 1))
    return [
        int(run[0].max()) + 1
        for run in runs
        if all(each.max() == run[0].max() and agreement(each, run[0]) > 0.9 for each in run)
    ]
