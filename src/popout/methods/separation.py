"""Which pieces of a point set are truly apart.

Pieces of one cluster share a border about as wide and dense as a cut through the middle of either
piece. A neck, a valley in the density or a gap makes it far weaker. Merging the least separated
pair again and again gives a hierarchy, and the significant separations give k.
"""

from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array, Sparse
from popout.engine.eigen import eigenpairs
from popout.engine.sparse import entry_rows, with_entries
from popout.engine.system import System
from popout.problem import Affinity
from popout.rounding.sweep import between_groups, cuts_along

_CERTAIN = 7.0
_WIDTH_POWER = 0.65
_FULL_SIZE = 30  # The evidence of a smaller piece counts in proportion.
_CURVE_DOUBT = 2.0  # Random points along a curve leave wide gaps by chance.


@dataclass(frozen=True)
class Merges:
    """`hosts[m]` maps pieces to groups after m merges, and `separations[m]` is the next merge's."""

    pieces: Array
    hosts: list[Array]
    separations: Array

    def significant_count(self) -> int:
        """The groups at the first merge that stands clear of those before it."""
        chance = np.maximum(self.separations, 0)
        levels = np.array(
            [chance[max(m - 3, 0) : m].mean() if m else 1 for m in range(len(chance))]
        )
        return len(self.hosts) - int(
            np.argmax(self.separations > np.minimum(0.9 + 1.6 * levels, _CERTAIN))
        )

    def separation(self, k: int) -> float:
        return float(self.separations[len(self.hosts) - k])

    def labels(self, k: int) -> Array:
        return np.unique(self.hosts[len(self.hosts) - k], return_inverse=True)[1][self.pieces] + 1


def merge_pieces(graph: Affinity, spacing: Array, on_curve: Array, labels: Array) -> Merges:
    pieces = np.unique(labels, return_inverse=True)[1]
    links, density = graph.attraction, np.median(spacing) / spacing
    flows = with_entries(links, links.data * density[entry_rows(links)] * density[links.indices])
    sizes = np.bincount(pieces).astype(float)
    curves = np.bincount(pieces, on_curve)
    inner = [_middle_cuts(links, flows, np.flatnonzero(pieces == p)) for p in range(len(sizes))]
    # `widths` count the points along a cut: the more there are, the surer a weak border is.
    capacities, widths = np.transpose(inner) / [[1], [graph.degrees.mean()]]
    borders, lengths = (
        between_groups(flows, pieces),
        between_groups(links, pieces) / graph.degrees.mean(),
    )

    hosts, separations = [np.arange(len(sizes))], []
    for _ in range(len(sizes) - 1):
        alive = hosts[-1] == hosts[0]
        a, b = np.nonzero(np.triu(np.outer(alive, alive), 1))
        weakness = np.log(np.minimum(capacities[a], capacities[b])) - np.log(borders[a, b] + 1e-300)
        sureness = np.maximum(np.minimum(widths[a], widths[b]), 0.05) ** _WIDTH_POWER
        sureness *= np.minimum(np.minimum(sizes[a], sizes[b]) / _FULL_SIZE, 1)
        sureness /= 1 + _CURVE_DOUBT * np.minimum(curves[a] / sizes[a], curves[b] / sizes[b])
        scores = np.where(weakness > 0, weakness * sureness, weakness)
        best = np.where(borders[a, b] > 0, scores, 1e9 + scores).argmin()
        keep, drop = a[best], b[best]
        separations.append(scores[best])
        capacities[keep] = max(capacities[keep], capacities[drop], borders[keep, drop])
        widths[keep] = max(widths[keep], widths[drop], lengths[keep, drop])
        for table in (borders, lengths, borders.T, lengths.T, sizes, curves):
            table[keep] += table[drop]
        hosts.append(np.where(hosts[-1] == drop, keep, hosts[-1]))
    return Merges(pieces, hosts, np.array([*separations, np.inf]))


def _middle_cuts(links: Sparse, flows: Sparse, nodes: Array) -> tuple[float, float]:
    """The mean flow and weight across the middle half of a piece's own Fiedler order."""
    if len(nodes) < 4:
        return flows[nodes].sum() / 2 + 1e-300, 0.0
    own = links[nodes][:, nodes]
    degrees = own.sum(axis=1)
    degrees += 1e-3 * degrees.mean() + 1e-12
    order = np.argsort(
        eigenpairs(System(own, degrees), 1, tolerance=1e-2).vectors[:, 0], kind="stable"
    )
    first, last = np.searchsorted(np.cumsum(degrees[order]) / degrees.sum(), [0.25, 0.75])
    flow, weight = (
        cuts_along(m, order)[first : max(last, first + 1)].mean()
        for m in (flows[nodes][:, nodes], own)
    )
    return flow + 1e-300, weight
