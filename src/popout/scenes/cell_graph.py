"""An image's cells as a scene: how they look, how they bind, and the paths between them."""

import copy
from functools import cached_property

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.sparse.csgraph import dijkstra

from popout.engine.arrays import Array
from popout.engine.banded import Banded
from popout.engine.jit import kernel
from popout.engine.sparse import from_entries, from_pairs
from popout.engine.threads import in_parallel
from popout.fitted.images import FITTED
from popout.problem import Affinity, Outcome
from popout.scenes.even_light import evened
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_NOISE_WIDTHS = 3.0  # Looks within this many deviations of the noise are alike.
_SUREST = 2.5  # The most log odds from colour or features, so that neither silences the other.
_FLAT = 1.5  # Colours within this many deviations of the noise are one plain colour.
_CLEAR = 1.9  # A step this many times as large is a clear edge.
_FEW = 5  # Fewer pixels or cells are a speck.
_LEAST_SPREAD = 1.0  # Of the colours of a picture that shows anything, where white is 100.
_PARTS, _COMPOSED = 8, 0.06  # Along each axis; and their least share of the looks' variance.
_GRAINY, _ROUGHER = 2.0, 0.08  # A texture's noise; and a spread in its look that no light explains.
_UNSEEN = 1e-5  # The likelihood of a look that no example has.


class CellGraph(Scene):
    """`interest`, from 0 to 1, is where the figure may be: within the box, and under attention.

    The *window* is the rectangle that has the centre and the spread of that interest.
    """

    def __init__(self, image: Image, interest: Array) -> None:
        self.image, self.interest = image, interest
        self.found: dict[object, Outcome] = {}  # By each stage that hears no hints.
        self.cells = cells = image.cells
        self.shape, self.ends = (cells.count,), (cells.borders.first, cells.borders.second)
        moments = [
            (
                centre := np.average(cells.centres, 0, weights),
                np.average((cells.centres - centre) ** 2, 0, weights),
            )
            for weights in (cells.areas * interest, cells.areas)
        ]
        (centre, spread), (middle, whole) = moments
        # Beside the whole image's, so that full interest gives exactly the frame.
        sides = np.clip(np.sqrt((spread + 1e-9) / (whole + 1e-9)), 0.02, 1)
        self.centre, self.reach = cells.extent / 2 + centre - middle, sides * cells.extent / 2
        self.side = float(sides.prod() ** (1 / len(sides)))

    @cached_property
    def offsets(self) -> Array:
        """From the window's centre; its edges are at -1 and 1."""
        return (self.cells.centres - self.centre) / self.reach

    @cached_property
    def frame(self) -> Array:
        """Each cell's contact with the frame or the mask. Subjects often stand on the bottom."""
        cells = self.cells
        contact = cells.sides.sum(axis=(1, 2)) - cells.sides[:, -2, 1]
        if self.image.mask is not None:
            beside = (minimum_filter(cells.grid, 3) < 0).astype(np.float32)
            contact = contact + cells.means(beside) * np.sqrt(cells.areas)
        return contact * self.side**4

    @cached_property
    def element_counts(self) -> Array:
        return np.round(self.cells.areas * self.image.size) * np.prod(self.image.block_sides)

    @cached_property
    def masses(self) -> Array:
        return FITTED.strength * self.cells.areas / self.side ** len(self.centre)

    @property
    def colours(self) -> Array:
        """Under even light."""
        return self.image.remembered(_evened)

    @cached_property
    def looks(self) -> Array:
        cells = self.cells
        centred = self.colours - cells.areas @ self.colours
        spreads, axes = np.linalg.eigh(centred.T * cells.areas @ centred)
        looks = (
            centred @ axes * (spreads + 0.003 * spreads.sum() + 1e-12) ** (-FITTED.whitening / 2)
        )
        looks /= np.sqrt(cells.areas @ (looks**2).sum(axis=1)) or 1
        return np.column_stack([looks, FITTED.texture * cells.roughness])

    @cached_property
    def is_composed(self) -> bool:
        """Whether its large parts differ in look, as those of a texture in uneven light do not."""
        cells = self.cells
        spread = np.sqrt(cells.areas @ (cells.without_light(self.colours) ** 2).sum(axis=1))
        if spread < _LEAST_SPREAD:
            return False
        between, whole = self._variances
        chance = _PARTS ** len(self.centre) * cells.areas @ cells.areas
        return self.has_textures or bool(between.sum() > (_COMPOSED + chance) * whole)

    @cached_property
    def has_textures(self) -> bool:
        """Whether its large parts differ in roughness, though they may have one colour."""
        least = _ROUGHER**2 + _PARTS ** len(self.centre) / self.image.size
        return bool(self.cells.noise > _GRAINY and self._variances[0][-1] > least)

    @cached_property
    def _variances(self) -> tuple[Array, float]:
        """Of each look between the large parts, and of all looks between the cells."""
        areas, parts = self.cells.areas, self.cells.parts(_PARTS)
        looks = self.cells.without_light(self.looks)
        sums = np.array([np.bincount(parts, areas * look) for look in looks.T])
        return sums**2 @ (1 / (np.bincount(parts, areas) + 1e-12)), areas @ (looks**2).sum(axis=1)

    def _steps(self, values: Array) -> Array:
        steps = values[self.ends[0]] - values[self.ends[1]]
        return self.cells.borders.relative(np.sqrt(np.einsum("ij,ij->i", steps, steps)))

    @cached_property
    def look_steps(self) -> Array:
        return self._steps(self.looks)

    @cached_property
    def path_steps(self) -> Array:
        spans = self._steps(self.cells.centres)
        return (
            self.look_steps**2
            + FITTED.path_distance * spans
            + FITTED.feature_path * self._feature_steps**2
        )

    @cached_property
    def _feature_steps(self) -> Array | float:
        features = self.image.cell_features
        return 0.0 if features is None else self._steps(features)

    @cached_property
    def bonds(self) -> Array:
        borders = self.cells.borders
        exponents = FITTED.look_step * self.look_steps
        exponents += FITTED.edge_step * borders.relative(borders.contrasts)
        lengths = borders.lengths / self.side ** (len(self.centre) - 1)
        return lengths * (np.exp(-exponents) + FITTED.floor) * self.image.border_gains

    def loosened(self, shares: Array) -> "CellGraph":
        """With these shares of its bonds."""
        graph = copy.copy(self)
        vars(graph).update(bonds=shares * self.bonds, solver=self.solver)
        return graph

    @cached_property
    def solver(self) -> Banded:
        return Banded(from_pairs(self.size, *self.ends, 1.0), *self.ends)

    def _build(self) -> Affinity:
        return Affinity(from_pairs(self.size, *self.ends, self.bonds))

    def paths(self, seeds: Array, steps: Array) -> Array:
        """The shortest path from any seed. Where there is none, twice the longest that there is."""
        graph = from_entries(self.size, *self.ends, steps + 1e-9)
        found = dijkstra(graph, directed=False, indices=np.flatnonzero(seeds), min_only=True)
        return np.where(np.isfinite(found), found, 2 * found[np.isfinite(found)].max(initial=0) + 1)

    def plain_region(self, chosen: Array) -> Array:
        """The chosen cells and, if they have one colour, as much of it as they are joined to:
        provided that it is flat but for noise, and ends at a clear edge."""
        cells, (first, second), region = self.cells, self.ends, chosen
        if not chosen.any():
            return chosen
        if self.element_counts[chosen].sum() < _FEW:
            # A pixel or two may be mostly noise, so their neighbours give the first colour.
            region = chosen | (self.graph.attraction @ chosen.astype(float) > 0)
        for _ in range(3):
            colour = np.average(self.colours[region], 0, cells.areas[region])
            steps = np.linalg.norm(self.colours - colour, axis=1) / (_FLAT * cells.noise + 1)
            if np.median(steps[chosen]) > 2.5:
                return chosen
            parts, before = self.parts((steps < 1) | chosen), region
            if ((region := np.isin(parts, parts[chosen])) == before).all():
                break
        rest = self.parts(~region) + 1
        is_speck = (np.bincount(rest) < _FEW)[rest]
        region |= is_speck & (steps < _CLEAR)
        outer = np.where(region[first], second, first)[region[first] != region[second]]
        has_end = len(outer) and cells.areas @ (~region & ~is_speck) > 0.02
        return region if has_end and np.minimum(steps[outer], 3).mean() > _CLEAR else chosen

    def nearness(self, seeds: Array) -> Array:
        """(cells, classes): the evidence that each class's seeds are nearer than any other's."""
        steps = self.look_steps**2 + 0.1 * self.path_steps
        return FITTED.paths * leads(np.column_stack([self.paths(own, steps) for own in seeds.T]))

    @cached_property
    def _likenesses(self) -> list[tuple[float, Array]]:
        # Small cells are noisy, and one marked cell should not stand for its noise.
        looks = self.looks.T / max(FITTED.look_scale, _NOISE_WIDTHS * self.cells.relative_noise)
        looks = np.pad(looks, ((0, 5 - len(looks)), (0, 0))).astype(np.float32, order="C")
        colour = np.empty((self.size, self.size), np.float32)
        in_parallel(_likeness, [(0, self.size // 2), (self.size // 2, self.size)], looks, colour)
        if (cosines := self.image.cell_cosines) is None:
            return [(FITTED.looks, colour)]
        features = np.exp((cosines - 1) / np.float32(FITTED.feature_scale))
        np.fill_diagonal(features, 0)
        return [(FITTED.looks, colour), (FITTED.feature_looks, features)]

    def resemblance(self, examples: Array) -> Array:
        """(cells, classes): the evidence that each cell is like each class's examples.

        It compares mean likenesses, so the class with more examples gains nothing.
        """
        shares = examples / (examples.sum(axis=0) + 1e-300)
        shares = np.where(shares > 1e-15, shares, 0).T.astype(np.float32, order="C")
        total = np.zeros(examples.shape)
        for weight, likeness in self._likenesses:
            means = shares @ likeness if len(shares) > 4 else [likeness @ row for row in shares]
            logs = weight * np.log(np.transpose(means) + _UNSEEN)
            total += _SUREST * np.tanh((logs - logs.max(axis=1, keepdims=True)) / _SUREST)
        return total


def _evened(image: Image) -> Array:
    return evened(image.cells)


def margins(values: Array) -> Array:
    """How far each column is above the largest of the others."""
    second, best = np.partition(values, -2, axis=1)[:, -2:].T[..., None]
    return np.asarray(values - np.where(values == best, second, best))


def leads(lengths: Array) -> Array:
    """(p' - p) / 2 (p' + p), for each column's length p and the least of the others', p'."""
    lead = margins(-lengths)
    return lead / (2 * lengths + lead + 1e-12) / 2


@kernel
def _likeness(start: int, stop: int, looks: Array, out: Array) -> None:
    """A long-tailed kernel between all cells. None is an example for itself."""
    one = np.float32(1)
    for i in range(start, stop):
        for j in range(looks.shape[1]):
            unlike = one
            for axis in range(5):
                unlike += (looks[axis, i] - looks[axis, j]) * (looks[axis, i] - looks[axis, j])
            out[i, j] = one / (unlike * unlike * unlike)
        out[i, i] = 0
