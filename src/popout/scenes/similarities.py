"""The points that a full table of similarities describes.

Kernels, cosines and correlations link every pair, mostly far ones, so their edges say little about
groups. They keep the distances, though, and classical scaling turns those back into points.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.problem import Affinity
from popout.scenes.dense_affinity import ROUNDING, strips

# From a similarity that is 1 at no distance, to the distance or its square.
_LAWS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda similarity: 1 - similarity,
    "exponential": lambda similarity: -np.log(similarity),
    "inverse": lambda similarity: 1 / similarity - 1,
}
_FEWEST = 10  # Nodes. Fewer points could hardly show groups.
_FULL = 0.9  # The share of the pairs that need an entry.
_SAMPLE = 300  # Nodes on which the laws are tried.
_LOCAL = 1e-4  # Below this median, a kernel tells far pairs apart only by their logarithms.
_OVER, _ODD = 1.001, 0.001  # Beyond rounding, only this share of the similarities may pass 1.
_NEAREST = 0.3  # With no diagonal, the median node needs a similarity this high.
# The warp is the most negative variance along an axis, over the greatest. Rounding leaves up to
# the second of these, and measures that are not quite Euclidean up to the third.
_EXACT, _ROUNDED, _WARPED = 1e-6, 0.02, 0.15
_MOST_AXES, _SPARE_AXES = 100, 10
_PASSES = 3
_FEW_AXES = 1 / 6  # The summed squares of their shares, above which they cannot show noise.
_DIGITS = 8  # So that equal rows get equal places.
_CLEAR = 1.1  # Times the variance that noise reaches.


@dataclass(frozen=True)
class _Table:
    """The entries over both nodes' `scales`, plus `shift`, are 1 at no distance."""

    graph: Affinity
    scales: Array
    shift: float = 0.0
    is_guessed: bool = False  # Whether there was no diagonal to give the scales.

    def rows(self, nodes: Array) -> Array:
        rows = self.graph.attraction[nodes].toarray()
        if self.graph.repulsion is not None:
            rows -= self.graph.repulsion[nodes].toarray()
        rows = rows / self.scales / self.scales[nodes, None] + self.shift
        rows[np.arange(len(nodes)), nodes] = 1
        return rows


def described_places(graph: Affinity) -> Array | None:
    """A row for each node, of NaN if it has no edge; None unless the graph is such a table."""
    sides = [each for each in (graph.attraction, graph.repulsion) if each is not None]
    counts = np.sum([np.diff(each.indptr) for each in sides], axis=0)
    size = np.count_nonzero(kept := counts > 0)
    if size < _FEWEST or counts.sum() < _FULL * size * (size - 1):
        return None
    if (places := _places(graph if kept.all() else graph.part(kept))) is None:
        return None
    return np.where(kept[:, None], places[kept.cumsum() - 1], np.nan)


def _places(graph: Affinity) -> Array | None:
    if (table := _table(graph)) is None or (found := _law(table)) is None:
        return None
    law, power = found
    places = _scaled(graph.size, lambda nodes: _LAWS[law](table.rows(nodes).clip(max=1)) ** power)
    if not places.size:
        return None
    places = np.round((places - places.mean(axis=0)) / places[:, 0].std(), _DIGITS)
    # Blocks of equal entries are plain as a graph, and too few places to show any valley.
    return places if 3 * len(np.unique(places, axis=0)) > graph.size else None


def _table(graph: Affinity) -> _Table | None:
    size, attraction, repulsion = graph.size, graph.attraction, graph.repulsion
    own = np.zeros(size) + graph.loops - graph.repulsion_loops
    if repulsion is not None and not attraction.nnz and not own.any():  # Negative distances.
        return _Table(graph, np.full(size, np.sqrt(repulsion.data.max())), 1.0)
    if np.abs(own).max() > ROUNDING * attraction.data.max(initial=0):
        return _Table(graph, np.sqrt(own)) if own.min() > 0 else None
    return _Table(graph, np.ones(size), is_guessed=True)


def _law(table: _Table) -> tuple[str, int] | None:
    """Of the laws and powers that give Euclidean distances, the one that needs the fewest axes."""
    size = table.graph.size
    some = np.random.default_rng(0).permutation(size)[:_SAMPLE]
    sample = np.vstack([table.rows(some[part])[:, some] for part in strips(size)])
    if np.mean(sample > _OVER) > _ODD or sample.min() > 1 - 1e-9:
        return None
    # Flows that were divided by the largest look like similarities, but few come near 1.
    if table.is_guessed and np.median(np.sort(sample)[:, -2]) < _NEAREST:
        return None
    is_local = np.median(np.abs(sample)) < _LOCAL
    is_positive = table.graph.repulsion is None and table.graph.attraction.nnz == size * (size - 1)
    usable = {"linear": not is_local, "exponential": is_positive}
    usable["inverse"] = is_positive and table.graph.attraction.data.min() > _LOCAL**2
    fits = []
    for law, power in product(filter(usable.get, usable), (1, 2)):
        squares = _LAWS[law](sample.clip(max=1)) ** power
        squares -= squares.mean(axis=0)
        variances = np.linalg.eigvalsh(squares.mean(axis=1, keepdims=True) - squares)
        if variances[-1] > 0:
            warp = -variances[0] / variances[-1]
            warp = _EXACT if warp < _EXACT else max(warp, _ROUNDED)
            fits.append((warp, np.abs(variances).sum() ** 2 / (variances @ variances), law, power))
    most = _ROUNDED if table.is_guessed or is_local else _WARPED
    return min(fits)[2:] if fits and min(fits)[0] <= most else None


def _scaled(size: int, squares_of: Callable[[Array], Array]) -> Array:
    """Classical scaling by a block Krylov method, which reads the table strip by strip."""
    width, nodes = _MOST_AXES + _SPARE_AXES, np.arange(size)
    count = min(size - 1, _PASSES * width)
    basis, images = np.zeros((size, count)), np.random.default_rng(0).normal(size=(size, count))
    sums, power = np.empty(size), 0.0
    for first in range(0, count, width):
        checkpoint("placing the nodes")
        block = images[:, max(first - width, 0) :][:, : min(width, count - first)]
        for _ in range(2):  # Once is not enough if the table has few axes.
            block = np.linalg.qr(block - block.mean(axis=0) - basis @ (basis.T @ block))[0]
        columns = slice(first, first + width)
        basis[:, columns] = block
        for part in strips(size):
            squares = squares_of(nodes[part]) / -2
            images[part, columns] = squares @ block
            if not first:
                sums[part], power = squares.sum(axis=1), power + np.vdot(squares, squares)
    variances, turns = np.linalg.eigh(basis.T @ images)
    variances, turns, total = variances[::-1], turns[:, ::-1], -sums.sum() / size
    power += total**2 - 2 * sums @ sums / size
    count = _above_noise(variances[variances > 1e-9 * variances[0]], total, power, size)
    # What warps the table one way does so about as much the other way.
    count = min(count, int(np.count_nonzero(variances > -2 * variances[-1])))
    return images @ turns[:, :count] / np.sqrt(variances[:count])


def _above_noise(variances: Array, total: float, power: float, size: int) -> int:
    """How many axes count, given the sum of all variances and of their squares. Later ones that are
    as alike as noise would leave them are dropped (Marchenko and Pastur, 1967)."""
    for count in range(min(len(variances) - 1, _MOST_AXES, size // 3), 0, -1):
        rest, even = total - variances[:count].sum(), 1 / (size - 1 - count)
        if rest <= 0 or (spread := (power - (variances[:count] ** 2).sum()) / rest**2) > _FEW_AXES:
            continue
        if variances[count - 1] > _CLEAR * rest * (even**0.5 + max(spread - even, 0) ** 0.5) ** 2:
            if variances[count - 1] > _CLEAR * variances[count]:
                return count
            break  # With no step down, many weak axes may pass for noise.
    return min(len(variances), _MOST_AXES)
