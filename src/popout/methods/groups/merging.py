"""Merging pieces into groups: first as the links vote, then as they were grouped before."""

from collections.abc import Iterator, Sequence

import numpy as np

from popout.engine.arrays import Array
from popout.problem import Affinity
from popout.rounding.sweep import signed_between

_CLEAR_VOTE = 0.2  # Fainter votes between two pieces are ignored.


def merged(
    graph: Affinity,
    groups: Array,
    finer: Array,
    together: Array,
    apart: Array,
    sureness: Array,
    fullness: Array,
    counts: Sequence[int],
) -> Iterator[Array]:
    """Labels for each of the `counts`, from the pieces into which `finer` cuts the `groups`.

    A link votes by the `sureness` of its ends, since one near a border may be an exception. A piece
    whose nodes' `fullness` sums to less than 1 is too small to stay.
    """
    keys, pieces = np.unique(
        groups.astype(np.int64) * (finer.max() + 1) + finer, return_inverse=True
    )
    count, homes = len(keys), keys // (finer.max() + 1)
    bonds, votes = signed_between(graph, pieces), np.zeros((count, count))
    for pairs, vote in ((together, 1), (apart, -1)):
        np.add.at(
            votes, (pieces[pairs], pieces[pairs[:, ::-1]]), vote * sureness[pairs].prod(1)[:, None]
        )
    sizes, volumes = np.bincount(pieces), np.bincount(pieces, graph.degrees)
    hosts, filled = np.arange(count), np.bincount(pieces, fullness)

    def keenness(a: int) -> Array:
        """For merging `a` with each other piece. In falling rank: the links' votes, being too
        small, having been in one group, together being large enough, and the bond."""
        said = np.where(np.abs(votes[a]) > _CLEAR_VOTE, votes[a], 0)
        share = said / (sizes[a] * sizes / len(pieces) ** 2 * (len(together) + len(apart)) + 1)
        bond = bonds[a] / volumes[a] + bonds[a] / volumes
        row = 40 * (np.sign(share) + 10 * share) + 16 * (np.minimum(filled[a], filled) < 1 - 1e-9)
        # Two that are too small, and together are not, cost only one group.
        fill = (np.maximum(filled[a], filled) < 1 - 1e-9) & (filled[a] + filled > 1 - 1e-9)
        row = row + 4 * (homes == homes[a]) + 2 * (fill & (bonds[a] > 0)) + bond
        return np.where((hosts == np.arange(count)) & (hosts != a), row, -np.inf)

    table = np.array([keenness(a) for a in range(count)])
    for left in range(count, min(counts) - 1, -1):
        if left in counts:
            yield np.unique(hosts, return_inverse=True)[1][pieces] + 1
        keep, drop = sorted(np.unravel_index(table.argmax(), table.shape), key=lambda a: -sizes[a])
        for sums in (bonds, votes, bonds.T, votes.T, sizes, volumes, filled):
            sums[keep] += sums[drop]
        hosts[hosts == drop] = keep
        table[drop] = table[:, drop] = -np.inf
        table[keep] = table[:, keep] = keenness(int(keep))
