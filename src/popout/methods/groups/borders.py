"""How weak the border between two pieces is, beside a cut through the middle of either.

Pieces of one cluster share a border about as wide and dense as such a cut. A neck, a valley in the
density or a gap makes it far weaker.
"""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import entry_rows, with_entries
from popout.problem import Affinity
from popout.rounding.sweep import between_groups, cuts_along

_WIDTH_POWER = 0.65  # A border's sureness grows as this power of its width.
_FULL_SIZE = 30  # The evidence of a smaller piece counts in proportion.
_CURVE_DOUBT = 2.0  # Random points along a curve leave wide gaps by chance.
_STEPS = (60, 300)  # Of smoothing. A larger piece needs more.


class Borders:
    """`pieces` count from 0. Each node has a `density`, and is `on_curve` from 0 to 1."""

    def __init__(self, graph: Affinity, density: Array, on_curve: Array, pieces: Array) -> None:
        links, degree = graph.attraction, graph.degrees.mean()
        flows = with_entries(
            links, links.data * density[entry_rows(links)] * density[links.indices]
        )
        self.sizes, self._curves = np.bincount(pieces).astype(float), np.bincount(pieces, on_curve)
        self._capacities, widths = _middle_cuts(links, flows, pieces)
        # Widths count the points along a cut: the more there are, the surer a weak border is.
        self._widths, self._lengths = widths / degree, between_groups(links, pieces) / degree
        self.flows = between_groups(flows, pieces)
        np.fill_diagonal(self.flows, 0)

    def weakness(self, a: Array | int, b: Array | int) -> Array:
        least = np.minimum(self._capacities[a], self._capacities[b])
        return np.log(least + 1e-300) - np.log(self.flows[a, b] + 1e-300)

    def sureness(self, a: Array | int, b: Array | int, doubt: float = _CURVE_DOUBT) -> Array:
        """One over the spread of the weakness by chance."""
        sizes, curves = self.sizes, self._curves
        sureness = np.maximum(np.minimum(self._widths[a], self._widths[b]), 0.05) ** _WIDTH_POWER
        sureness *= np.minimum(np.minimum(sizes[a], sizes[b]) / _FULL_SIZE, 1)
        return sureness / (1 + doubt * np.minimum(curves[a] / sizes[a], curves[b] / sizes[b]))

    def separation(self, a: Array | int, b: Array | int) -> Array:
        weakness = self.weakness(a, b)
        return np.where(weakness > 0, weakness * self.sureness(a, b), weakness)

    def join(self, keep: int, drop: int) -> None:
        for own, shared in ((self._capacities, self.flows), (self._widths, self._lengths)):
            own[keep] = max(own[keep], own[drop], shared[keep, drop])
            for table in (shared, shared.T):
                table[keep] += table[drop]
                table[drop] = 0
            shared[keep, keep] = 0
        for sums in (self.sizes, self._curves):
            sums[keep] += sums[drop]


def _middle_cuts(links: Sparse, flows: Sparse, pieces: Array) -> tuple[Array, Array]:
    """The mean flow and weight across the middle half of each piece, taken from end to end."""
    links, flows = (
        with_entries(each, each.data * (pieces[entry_rows(each)] == pieces[each.indices]))
        for each in (links, flows)
    )
    along, lasts = np.zeros(len(pieces)), np.bincount(pieces).cumsum() - 1
    for _ in range(2):  # The node furthest from any other lies at an end.
        ends = np.lexsort((along, pieces))[lasts]
        along = np.nan_to_num(dijkstra(links, True, ends, unweighted=True, min_only=True), posinf=0)
    degrees = links.sum(axis=1)
    degrees += 1e-3 * degrees.mean() + 1e-12
    volumes = np.bincount(pieces, degrees)
    # Towards each piece's Fiedler vector.
    for _ in range(int(np.clip(len(pieces) / len(volumes) / 2.5, *_STEPS))):
        along = 0.2 * along + 0.8 * (links @ along) / degrees
        along -= (np.bincount(pieces, degrees * along) / volumes)[pieces]
    order = np.lexsort((along, pieces))
    ranked = pieces[order]
    reached = (degrees[order].cumsum() - (volumes.cumsum() - volumes)[ranked]) / volumes[ranked]
    is_middle = (reached > 0.25) & (reached <= 0.75)
    counts = np.maximum(np.bincount(ranked, is_middle), 1)
    flow, weight = (
        np.bincount(ranked, is_middle * cuts_along(each, order)) / counts for each in (flows, links)
    )
    return flow, weight
