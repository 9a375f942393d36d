"""What lies around each point: its spacing, its direction if it is on a curve, and its links."""

from functools import cached_property

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import kernel
from popout.engine.ordering import breadth_first
from popout.engine.sparse import canonical, from_pairs
from popout.engine.threads import each_chunk
from popout.scenes.bridges import bridges
from popout.scenes.neighbours import nearest

_SPACING_NEIGHBOURS = 10
_TANGENT_NEIGHBOURS = 5
_CURVE_DIMENSIONS = 8  # Above this, six points say little about a direction.
_THIN = 0.03  # Points count as a curve if about this share of their variance lies across it.
# On a curve, squared steps across count this many times more, and those along it less: a gap in a
# curve is then crossed more readily than the space between two curves.
_ACROSS, _ALONG = 20.0, 3.0


class Neighbourhoods:
    def __init__(self, points: Array, count: int) -> None:
        self.points, self.count = points, count
        self.distances, self.indices = nearest(points, count)
        self.spacing = self.distances[:, :_SPACING_NEIGHBOURS].mean(axis=1)

    @cached_property
    def curves(self) -> tuple[Array, Array]:
        """How surely each point is on a curve, from 0 to 1, and the curve's direction there."""
        size, dimensions = self.points.shape
        if dimensions > _CURVE_DIMENSIONS or self.count < _TANGENT_NEIGHBOURS:
            return np.zeros(size), np.zeros((size, 0))
        widths, tangents = np.empty(size), np.empty((size, dimensions))
        each_chunk(_fit_lines, size, self.points, self.indices, widths, tangents)
        around = np.column_stack([widths, widths[self.indices[:, :8]]])
        return np.exp(-np.sort(around)[:, around.shape[1] // 2] / _THIN), tangents

    def graph(self) -> Sparse:
        """Each point's links to its neighbours, plus the shortest that make the graph connected."""
        size = len(self.points)
        weights = self._weights(np.arange(size), self.indices, self.distances)
        pointers = np.arange(size + 1, dtype=np.int32) * self.count
        half = scipy.sparse.csr_array(
            (weights.ravel(), self.indices.ravel(), pointers), (size, size)
        )
        graph = canonical(half + half.T)
        components = breadth_first(graph)[1]
        if not components.any():
            return graph
        first, second = bridges(self.points, components)
        lengths = np.linalg.norm(self.points[first] - self.points[second], axis=1)
        weights = self._weights(first, second[:, None].astype(np.int32), lengths[:, None])
        return canonical(graph + from_pairs(size, first, second, weights.ravel()))

    def _weights(self, rows: Array, columns: Array, distances: Array) -> Array:
        weights = np.empty(columns.shape)
        each_chunk(
            _weigh,
            len(rows),
            self.points,
            self.spacing,
            *self.curves,
            rows,
            columns,
            distances,
            weights,
        )
        return weights


@kernel
def _fit_lines(
    start: int, stop: int, points: Array, indices: Array, widths: Array, tangents: Array
) -> None:
    dimensions, count = points.shape[1], _TANGENT_NEIGHBOURS + 1
    offsets, image = np.zeros((count, dimensions)), np.empty(dimensions)
    for i in range(start, stop):
        total = 0.0
        for axis in range(dimensions):
            mean = offsets[0, axis] = 0.0
            for k in range(1, count):
                offsets[k, axis] = points[indices[i, k - 1], axis] - points[i, axis]
                mean += offsets[k, axis] / count
            tangents[i, axis] = offsets[count - 1, axis]
            for k in range(count):
                offsets[k, axis] -= mean
                total += offsets[k, axis] ** 2
        length = 0.0
        for _ in range(4):  # Power steps: few suffice wherever there is a line to find.
            image[:] = 0
            for k in range(count):
                along = 0.0
                for axis in range(dimensions):
                    along += offsets[k, axis] * tangents[i, axis]
                for axis in range(dimensions):
                    image[axis] += along * (offsets[k, axis] / total)
            length = 0.0
            for axis in range(dimensions):
                length += image[axis] ** 2
            length = np.sqrt(length) + 1e-300
            for axis in range(dimensions):
                tangents[i, axis] = image[axis] / length
        widths[i] = 1 - length


@kernel
def _weigh(
    start: int,
    stop: int,
    points: Array,
    spacing: Array,
    on_curve: Array,
    tangents: Array,
    rows: Array,
    columns: Array,
    distances: Array,
    weights: Array,
) -> None:
    for row in range(start, stop):
        i = rows[row]
        for k in range(columns.shape[1]):
            j, distance = columns[row, k], distances[row, k] + 1e-300
            at_i = at_j = 0.0
            for axis in range(tangents.shape[1]):
                step = (points[i, axis] - points[j, axis]) / distance
                at_i += step * tangents[i, axis]
                at_j += step * tangents[j, axis]
            across = (on_curve[i] * (1 - at_i**2) + on_curve[j] * (1 - at_j**2)) / 2
            stretch = (1 + _ACROSS * across) / (1 + _ALONG * (on_curve[i] + on_curve[j]) / 2)
            square = distance / (spacing[i] + 1e-300) * distance / (spacing[j] + 1e-300) * stretch
            # Near exp(-3.5 square), but with a long tail: the width of a wide gap still shows.
            weights[row, k] = max((1 + 0.6 * square) ** -6, 1e-100)
