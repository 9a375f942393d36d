"""The bodies of a continuum: the parts that only necks and gaps join.

Normalized cuts make pieces. Merging the least separated pair again and again gives a hierarchy, and
the first separation that stands clear of those before it ends the merging.
"""

from dataclasses import dataclass

import numpy as np

from popout.engine.arrays import Array
from popout.methods.groups.borders import Borders
from popout.methods.groups.hierarchy import merged_hosts
from popout.methods.ncut import FlatCuts
from popout.rounding.moves import numbered

_PIECES, _MOST_PIECES = 22, 100
_PIECE_SIZE = 15  # The fewest nodes in a piece, on average.
_REAL = 2.3  # A separation above this is a neck, if k bears it out.
_CERTAIN = 7.0  # One above this parts two bodies, whatever came before it.


@dataclass(frozen=True)
class Merges:
    """`separations[m]` is that of the pair `merges[m]`, with a last one that is infinite."""

    pieces: Array
    merges: Array
    separations: Array

    @property
    def most(self) -> int:
        return len(self.separations)

    def significant_count(self) -> int:
        """The groups that are left when a separation first stands clear of the three before it."""
        chance = np.maximum(self.separations, 0)
        levels = np.array([chance[max(m - 3, 0) : m].mean() if m else 1 for m in range(self.most)])
        return self.most - int(
            np.argmax(self.separations > np.minimum(0.9 + 1.6 * levels, _CERTAIN))
        )

    def groups(self, k: int) -> Array:
        return merged_hosts(self.merges[: self.most - k], self.most)[self.pieces]


class Separation:
    def __init__(
        self, cuts: FlatCuts, density: Array | None = None, on_curve: Array | None = None
    ) -> None:
        self.cuts, size = cuts, cuts.problem.size
        self._density = np.ones(size) if density is None else density
        self._on_curve = np.zeros(size) if on_curve is None else on_curve
        self._most = size // _PIECE_SIZE
        self._merges: dict[int, Merges] = {}

    def borders(self, pieces: Array) -> Borders:
        return Borders(self.cuts.problem.graph, self._density, self._on_curve, pieces)

    def merged(self, count: int) -> Merges:
        """From about `count` pieces."""
        count = max(min(count, self._most), 2)
        if count not in self._merges:
            pieces = numbered(self.cuts.cut(count).labels - 1)
            self._merges[count] = _merged(self.borders(pieces), pieces)
        return self._merges[count]

    def bodies(self, may_grow: bool = False) -> Array:
        """If the number of pieces `may_grow`, it doubles while most of them are bodies."""
        count = _PIECES
        while (found := self.merged(count).significant_count()) > count / 2:
            if not may_grow or count >= min(_MOST_PIECES, self._most):
                break
            count *= 2
        return self.merged(count).groups(found)

    def at_necks(self, k: int) -> Array | None:
        """k groups, if their borders are real and weaker than any within them."""
        merges = self.merged(_PIECES)
        inside, between = np.split(merges.separations, [max(merges.most - k, 0)])
        is_clear = len(inside) > k and between.min() > max(_REAL, inside.max())
        return merges.groups(k) if is_clear else None

    def apart_by(self, pieces: Array, least: float) -> Array:
        """The pieces, merged until none have a lower separation."""
        merges = _merged(self.borders(pieces), pieces)
        return merges.groups(merges.most - int(np.argmax(merges.separations > least)))


def _merged(borders: Borders, pieces: Array) -> Merges:
    alive, merges, separations = np.ones(len(borders.sizes), bool), [], []
    for _ in range(len(alive) - 1):
        a, b = np.nonzero(np.triu(np.outer(alive, alive), 1))
        scores = borders.separation(a, b)
        best = np.where(borders.flows[a, b] > 0, scores, 1e9 + scores).argmin()
        merges.append((a[best], b[best]))
        separations.append(scores[best])
        borders.join(a[best], b[best])
        alive[b[best]] = False
    return Merges(pieces, np.array(merges).reshape(-1, 2), np.array([*separations, np.inf]))
