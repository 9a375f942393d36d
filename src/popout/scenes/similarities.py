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
from popout.scenes.dense_affinity import strips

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
# The warp is the most negative variance along an axis, over the greatest. Rounding leaves up to
# the first of these, and measures that are not quite Euclidean up to the second.
_EXACT, _WARPED = 0.02, 0.15
_MOST_AXES, _SPARE_AXES = 60, 10
_PASSES = 3
_LEAST_NOISE = 8  # Axes: fewer cannot show that they are noise.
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
    """A row for each node; None unless the graph is such a table."""
    if (table := _table(graph)) is None or (found := _law(table)) is None:
        return None
    law, power = found
    places = _scaled(graph.size, lambda nodes: _LAWS[law](table.rows(nodes).clip(max=1)) ** power)
    if not places.size:
        return None
    places = np.round((places - places.mean(axis=0)) / places[:, 0].std(), _DIGITS)
    # Blocks of equal entries are plain as a graph, and too few places to show any valley.
    return places if 2 * len(np.unique(places, axis=0)) > graph.size else None


def _table(graph: Affinity) -> _Table | None:
    size, attraction, repulsion = graph.size, graph.attraction, graph.repulsion
    entries = attraction.nnz + (0 if repulsion is None else repulsion.nnz)
    if size < _FEWEST or entries < _FULL * size * (size - 1):
        return None
    if (own := np.zeros(size) + graph.loops - graph.repulsion_loops).any():
        return _Table(graph, np.sqrt(own)) if own.min() > 0 else None
    if repulsion is not None and not attraction.nnz:  # Distances, with a minus sign.
        return _Table(graph, np.full(size, np.sqrt(repulsion.data.max())), 1.0)
    return _Table(graph, np.ones(size), is_guessed=True)


def _law(table: _Table) -> tuple[str, int] | None:
    """Of the laws and powers that give Euclidean distances, the one that needs the fewest axes."""
    size = table.graph.size
    some = np.random.default_rng(0).permutation(size)[:_SAMPLE]
    sample = np.vstack([table.rows(some[part])[:, some] for part in strips(size)])
    if np.mean(sample > _OVER) > _ODD or sample.min() > 1 - 1e-9:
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
            # A guessed diagonal that is too high raises all the variances.
            raised = np.median(variances) * table.is_guessed
            warp = max(max(-variances[0], raised) / variances[-1], _EXACT)
            fits.append((warp, np.abs(variances).sum() ** 2 / (variances @ variances), law, power))
    most = _EXACT if table.is_guessed or is_local else _WARPED
    return min(fits)[2:] if fits and min(fits)[0] <= most else None


def _scaled(size: int, squares_of: Callable[[Array], Array]) -> Array:
    """Classical scaling by a block Krylov method, which reads the table strip by strip."""
    width, nodes = _MOST_AXES + _SPARE_AXES, np.arange(size)
    count = min(size - 1, _PASSES * width)
    basis, images = np.zeros((size, count)), np.random.default_rng(0).normal(size=(size, count))
    for first in range(0, count, width):
        checkpoint("placing the nodes")
        block = images[:, max(first - width, 0) :][:, : min(width, count - first)]
        for _ in range(2):  # Once is not enough if the table has few axes.
            block = np.linalg.qr(block - block.mean(axis=0) - basis @ (basis.T @ block))[0]
        columns, sums, power = slice(first, first + width), np.empty(size), 0.0
        basis[:, columns] = block
        for part in strips(size):
            squares = squares_of(nodes[part]) / -2
            images[part, columns], sums[part] = squares @ block, squares.sum(axis=1)
            power += np.vdot(squares, squares)
    variances, turns = np.linalg.eigh(basis.T @ images)
    # What warps the table one way does so about as much the other way.
    is_real = variances > max(-2 * variances[0], 1e-9 * variances[-1])
    variances, turns = variances[is_real][::-1][:width], turns[:, is_real][:, ::-1]
    total = -sums.sum() / size
    count = _above_noise(variances, total, power - 2 * sums @ sums / size + total**2, size)
    return images @ turns[:, :count] / np.sqrt(variances[:count])


def _above_noise(variances: Array, total: float, power: float, size: int) -> int:
    """How many axes count, given the sum of all variances and of their squares. Later ones that are
    as alike as noise would leave them are dropped (Marchenko and Pastur, 1967)."""
    for count in range(min(len(variances) - _LEAST_NOISE, _MOST_AXES, size // 3), 0, -1):
        rest, even = total - variances[:count].sum(), 1 / (size - 1 - count)
        spread = max((power - variances[:count] @ variances[:count]) / rest**2 - even, 0)
        if variances[count - 1] > _CLEAR * rest * (even**0.5 + spread**0.5) ** 2 > 0:
            return count
    return min(len(variances), _MOST_AXES)
