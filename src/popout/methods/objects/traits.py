"""What is measured of each candidate for an object, so that specks can be told from objects."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.methods.objects.contacts import are_limbed
from popout.methods.objects.roundness import aspects, moments, roundness, typical_size
from popout.methods.objects.search import searched_patch
from popout.problem import FIGURE, GROUND, Outcome, Problem
from popout.scenes.image import connected_parts
from popout.scenes.patch import Patch, borders, free_borders, patch_of

_AROUND = 5.0  # The side, in typical radii, of the square in which clutter is measured.
_LONG = 8.0  # Along the frame, in typical radii: no object of the kind is cut off for so long.
_BESIDE = 6.0  # In typical radii, between a letter and its bar.
_LONGISH, SLENDER = 3.0, 5.0  # Lengths over widths.
_STROKES = 0.78  # A less solid thing is drawn in lines.
_LEAST_CLUTTER = 0.003  # Compression wipes out the noise, and leaves swells of a grey level or two.
_OVER_FLOOR = 1.1  # Noise passes its floor here and there, but only just, or in one pixel.


class Traits(NamedTuple):
    """Of each candidate, in typical sizes, contrasts and radii."""

    size: Array
    whole: Array  # The size of the clump that it is part of.
    share: Array  # Of that clump's pixels.
    rise: Array
    standing: Array  # Its height over a typical border.
    lift: Array  # Its height over the mean of the ground around it.
    steepness: Array
    roundness: Array
    solidity: Array  # The roundness without its filled holes.
    aspect: Array  # One that the frame cuts may be twice as wide as it looks.
    girth: Array  # Its pixels for each face on its border.
    lettering: Array  # The rise of a bar or a word nearby.
    clutter: Array  # The rise of the ground around it.
    has_limbs: Array  # Of its own, as others of its sort have.
    is_noise: Array
    is_cut: Array
    is_beyond: Array  # Whether it is part of what lies around the scene, as beyond a dish.
    leaning: Array
    side: Array  # FIGURE or GROUND if marks say so, or 0.
    colour: Array


def traits_of(problem: Problem, found: Outcome) -> Traits:
    """Row 0 is the ground's."""
    patch = searched_patch(problem)
    pieces = _Pieces(labels := found.labels.reshape(patch.shape))
    means, sums, clumps = pieces.means, pieces.sums, connected_parts(labels > 0)
    is_free = (~ndimage.maximum_filter(labels > 0, patch.window(1))).astype(np.float32)
    clutter, ground, free = (
        means(ndimage.uniform_filter(each, patch.window(_AROUND)))
        for each in (np.abs(patch.rise) * is_free, (patch.smooth + 0.5) * is_free, is_free)
    )
    pixels = pieces.sizes, means(np.bincount(clumps.ravel())[clumps])
    size, whole = ((each / typical_size(patch)) ** (2 / labels.ndim) for each in pixels)
    rise, standing, is_cut = means(patch.rise), means(patch.smooth), means(patch.frame) > 0
    assert found.saliency is not None
    drawn = _Pieces(labels * (found.saliency > 0).reshape(patch.shape), len(sums))
    aspect = _aspects(pieces, patch) / np.where(is_cut, 2, 1)
    faces, _, falls = free_borders(labels, patch.smooth)
    solidity = roundness(drawn.sums)
    return Traits(
        size,
        whole,
        pixels[0] / np.maximum(pixels[1], 1),
        np.maximum(rise, 1e-3),
        standing,
        standing + 0.5 - ground / (free + 1e-3),
        falls / patch.steps.min(),
        roundness(sums),
        solidity,
        aspect,
        pieces.sizes / np.maximum(faces, 1),
        _lettering(pieces, patch, rise, aspect > SLENDER, solidity < _STROKES),
        np.maximum((clutter + 1e-4) / (free + 1e-3), _LEAST_CLUTTER),
        are_limbed(patch, labels),
        rise < (_OVER_FLOOR + 1 / np.maximum(pieces.sizes, 1)) * patch.noise_floor,
        is_cut,
        is_cut & (means(_surroundings(patch)) > 0.5),
        means(problem.leaning),
        _sides(problem, pieces),
        np.column_stack([means(plane) for plane in np.moveaxis(patch.colours, -1, 0)]),
    )


class _Pieces:
    def __init__(self, labels: Array, count: int = 0) -> None:
        self.labels, self.flat, self._inside = labels, labels.ravel(), np.flatnonzero(labels)
        self.sums = moments(labels, count)
        self.sizes = self.sums[:, 0, 0]

    def means(self, values: Array) -> Array:
        totals = np.bincount(self.flat[self._inside], values.flat[self._inside], len(self.sums))
        return totals / np.maximum(self.sizes, 1)

    @cached_property
    def borders(self) -> tuple[Array, Array]:
        return borders(self.labels)


def _aspects(pieces: _Pieces, patch: Patch) -> Array:
    """A long piece that goes on in a slender one is part of the same fibre."""
    own = aspects(pieces.sums, patch.steps) * (np.arange(len(pieces.sums)) > 0)
    (first, second), lengthiest = pieces.flat[np.array(pieces.borders)], own.copy()
    np.maximum.at(lengthiest, np.r_[first, second], own[np.r_[second, first]])
    return np.where(own > _LONGISH, lengthiest, own)


def _lettering(pieces: _Pieces, patch: Patch, rise: Array, bars: Array, strokes: Array) -> Array:
    """A word has two `strokes` or more: one alone may be a dividing nucleus. A bar is the surer
    sign, so it counts twice and reaches further."""
    places = pieces.sums[:, 0, 1:] / np.maximum(pieces.sizes, 1)[:, None] * patch.steps
    tree, result = KDTree(places), np.zeros(len(rise))
    for drawn, reach, fewest in ((bars, _BESIDE, 1), (strokes, _BESIDE / 2, 2)):
        drawn = np.flatnonzero(drawn & (rise > 0.5))
        near = tree.sparse_distance_matrix(KDTree(places[drawn]), reach, output_type="ndarray")
        own, others = near["i"], drawn[near["j"]]
        is_enough = np.bincount(own, minlength=len(rise))[own] >= fewest
        np.maximum.at(result, own, rise[others] * is_enough * 2 / fewest)
    return result


def _sides(problem: Problem, pieces: _Pieces) -> Array:
    """A ground mark counts if it lies deep in a piece, or covers half of it."""
    flat, side = pieces.flat, np.zeros(len(pieces.sums), int)
    if (ground := problem.pinned_to(GROUND) & (flat > 0)).any():
        is_inner = pieces.labels > 0
        is_inner.flat[np.concatenate(pieces.borders)] = False
        depths = patch_of(problem).depths(is_inner).ravel()
        side[flat[ground & (depths > 1.2 * pieces.means(depths)[flat])]] = GROUND
        side[pieces.means(ground) > 0.5] = GROUND
    side[flat[problem.pinned_to(FIGURE)]] = FIGURE
    return side


def _surroundings(patch: Patch) -> Array:
    """What is raised along much of the frame, and is not round; but not what stands on that."""
    is_raised = patch.smooth > 0
    runs = ndimage.label(is_raised & patch.frame)[0]
    is_long = np.bincount(runs.ravel()) > (_LONG / patch.steps[-1]) ** (runs.ndim - 1)
    if not (along := is_long[runs] & (runs > 0)).any():
        return along
    parts = ndimage.label(is_raised)[0]
    own = parts[along]
    is_around = np.isin(parts, own[roundness(moments(parts))[own] < 0.9])
    return is_around & (patch.smooth < np.median(patch.smooth[along]) + 0.3)
