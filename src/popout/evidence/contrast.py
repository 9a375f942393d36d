"""Objects anywhere on a plain ground: each pixel's height beside that of the nearest object."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import note_scales
from popout.evidence.plain_ground import Ground, shading_of
from popout.evidence.term import Term, for_figure
from popout.fitted.images import FITTED
from popout.levels.tiled import InMemory, Tiled
from popout.problem import FIGURE, Outcome, Problem
from popout.scenes.blur import blurred, noise_left
from popout.scenes.cell_graph import CellGraph
from popout.scenes.colour import noise_of
from popout.scenes.image import Image
from popout.scenes.shading import Shading
from popout.scenes.tiling import Tile, corner, tiles, whole_of, widened

_SAMPLE = 1_000_000
_FURTHEST = {2: 96, 3: 10}  # Pixels within which an object's peak is looked for.
_BLUR = 3.0  # In pixels, where the noise is as large as the threshold.
# Shares of the lowest height at which an object ends: the mean height of a dark patch on an
# object, and the height below which the ground shows.
_PATCH, _SHOWN = 0.6, 0.25
_THICK = 30  # A thing that covers this many cells is shown well by them.


class Contrast(Term):
    """Each pixel's leaning by its `Heights`, or each cell's mean of those."""

    def __init__(self, problem: Problem, found: Outcome | None) -> None:
        nodes = problem.nodes
        if isinstance(nodes, CellGraph):
            self.evidence = nodes.cells.means(nodes.image.remembered(_surveyed)[1])
        else:
            assert isinstance(nodes, Image)
            self.evidence = nodes.gather(nodes.remembered(_surveyed)[1], "the contrast")

    def apply(self, problem: Problem, last: Outcome | None) -> Problem:
        return problem.with_preference(for_figure(self.evidence))


def _surveyed(scene: Image) -> tuple["Heights", Array]:
    heights = Heights.of(image := InMemory(scene, Problem(scene)), scene)
    return heights, heights.leaning(image, whole_of(image.shape))


def where_unchanged(
    image: Tiled, problem: Problem, found: Outcome
) -> tuple["Heights", Array] | None:
    """The pixels' own contrast decides wherever the hints have changed nothing."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    cells, chosen = coarse.cells, found.labels == FIGURE
    owners = coarse.gather(cells.grid, "cells")
    # In a large image, marked things that the cells show well need only their borders placed.
    if problem.selects and max(image.blocks.factors) > 1 and chosen.any():
        sizes = np.bincount(coarse.parts(chosen)[chosen], 1 / np.bincount(owners)[owners[chosen]])
        if sizes.min() >= _THICK:
            return None
    closed = found.labels == 0
    if found.corrected is not None and found.corrected.any():
        changed = np.bincount(owners, found.corrected) > 0
        beside = np.zeros_like(changed)
        first, second = cells.borders.first, cells.borders.second
        beside[first[changed[second]]] = beside[second[changed[first]]] = True
        closed |= found.corrected | (beside[owners] & ~chosen)
    heights = (
        coarse.remembered(_surveyed)[0]
        if image.shape == coarse.shape
        else Heights.of(image, coarse)
    )
    if heights.radius:
        note_scales(blur=heights.blurs.max(), radius=heights.radius)
    return heights, coarse.scatter(~closed)


@dataclass(frozen=True)
class Heights:
    shading: Shading
    ground: Ground
    blurs: Array
    radius: float  # Of a typical object.
    reach: Array
    least: float  # The lowest height at which an object ends.
    strength: float = 1.0

    @classmethod
    def of(cls, image: Tiled, coarse: Image) -> "Heights":
        cores, pixel = tiles(image.shape), min(image.spacing) / np.array(image.spacing)
        sides = np.ceil(np.divide(image.shape, coarse.shape))
        kept = np.ones(coarse.shape, bool) if coarse.mask is None else coarse.mask
        shading = shading_of(blurred(coarse.steady_colours, pixel), kept)
        evened = shading.removed(coarse.steady_colours, coarse.shape)

        def surveyed(blurs: Array) -> tuple[Array, float, Ground]:
            jobs = [(core, shading, blurs) for core in cores]
            samples, noises = zip(*image.map("surveying", _sample, jobs), strict=True)
            sample = np.concatenate(samples, axis=1)
            noise = np.average(noises, weights=[each.shape[1] for each in samples])
            return sample, float(noise), Ground.of(sample[0], blurred(evened, blurs / sides), kept)

        sample, noise, ground = surveyed(0 * pixel)
        # Blur only as far as the noise demands: one-pixel objects are real in a clean image.
        blur = float(np.clip(_BLUR * noise / (ground.level or 1), 0, 2))
        sample, _, ground = surveyed(blur * pixel)
        heights, left = ground.heights(sample), noise * noise_left(blur * pixel)
        above = heights > ground.level
        if not above[0].any() or np.median(heights[0, above[0]]) < 2.5 * left:
            return cls(shading, ground, 0 * pixel, 0.0, np.zeros(len(pixel), int), math.inf)
        radius = len(pixel) * above[0].sum() / max((above[1:] != above[0]).sum(axis=1) @ pixel, 1)
        least = max(FITTED.object_floor * ground.level, 5 * left)
        reach = np.minimum(np.ceil(0.75 * radius * pixel), _FURTHEST[len(pixel)]).astype(int)
        return cls(shading, ground, blur * pixel, radius, reach, least)

    def shares(self, image: Tiled, box: Tile) -> Array:
        leaning = self.leaning(image, box)
        return np.stack([1 + leaning, 1 - leaning], axis=-1) / 2

    def leaning(self, image: Tiled, box: Tile) -> Array:
        margins = (2 * self.reach + np.ceil(3 * self.blurs)).astype(int).tolist()
        outer, inner = widened(box, margins, image.shape)
        colours = self.shading.removed(image.colours(image.read(outer)), image.shape, outer)
        heights = self.ground.heights(blurred(colours, self.blurs))
        # Blurring shrinks a round object, by as much as this lowers the height at which it ends.
        shrinking = 0.15 * (len(box) - 1) * min(self.blurs.max(), 1.2) / max(self.radius, 4)
        share = FITTED.object_height - shrinking
        return _leaning(heights, 2 * self.reach + 1, self.least, share)[inner]


def _sample(image: Tiled, tile: Tile, shading: Shading, blurs: Array) -> tuple[Array, float]:
    """Some of the tile's colours, then their next pixels' along each axis; and its noise."""
    box, inner = widened(tile, 1 + math.ceil(3 * blurs.max()), image.shape)
    window = image.read(box)
    colours = blurred(shading.removed(image.colours(window), image.shape, box), blurs)
    chosen = np.flatnonzero(window.kept[inner])
    if (share := _SAMPLE / math.prod(image.shape)) < 1 and len(chosen):
        rows = colours[inner][window.kept[inner]]
        # With the extremes, so that a few small objects are not missed.
        extremes = [pick(channel) for channel in rows.T for pick in (np.argmin, np.argmax)]
        some = np.random.default_rng(corner(tile)).integers(
            len(chosen), size=round(share * len(chosen))
        )
        chosen = chosen[np.r_[extremes, some]]
    places = np.column_stack(np.unravel_index(chosen, colours[inner].shape[:-1])) + corner(inner)
    steps = np.eye(len(tile) + 1, len(tile), -1, int)
    sample = [
        colours[tuple(np.minimum(places + step, np.array(window.shape) - 1).T)] for step in steps
    ]
    return np.array(sample), noise_of(colours)


def _leaning(heights: Array, size: Array, least: float, share: float) -> Array:
    """From -1 for the ground to 1 for an object."""
    peaks = ndimage.uniform_filter(ndimage.maximum_filter(heights, size), size)
    # Haze and uneven light move the ground; inside a large object, though, there is none to see.
    troughs = np.minimum(ndimage.uniform_filter(ndimage.minimum_filter(heights, size), size), 0)
    leaning = np.clip(
        3 * (heights - troughs) / np.maximum(share * (peaks - troughs), least) - 3, -1, 1
    )
    # A small hole through which the ground does not show is only a dark patch on its object.
    gaps = ndimage.label(leaning <= 0)[0].ravel()
    sizes = np.bincount(gaps)
    patches = (sizes < size.prod()) & (
        np.bincount(gaps, heights.ravel()) / np.maximum(sizes, 1) > _PATCH * least
    )
    # Between things that touch, shadows raise the mean, but the ground still shows in the middle.
    patches &= np.bincount(gaps, heights.ravel() < _SHOWN * least) < sizes / 10
    patches[0] = False
    return np.where(patches[gaps].reshape(heights.shape), 1, leaning)
