"""Which of the things that stand out are objects, and which are specks or clutter."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.fitted_objects import FITTED
from popout.methods.clumps import patch_of, typical_size
from popout.methods.roundness import aspects, moments, roundness
from popout.problem import FIGURE, GROUND, Outcome, Places, Problem
from popout.scenes.patch import borders

_AROUND = 5.0  # The side, in typical radii, of the square in which clutter is measured.
_SHARP = 0.5  # Steepness over rise, in typical radii. A swell in the light has far less.
_PLAIN = 8.0
_OVER_FLOOR = 1.1  # Noise passes its floor here and there, but only just, or in one pixel.
_STOUT, _SLENDER = 2.0, 5.0  # Among stout objects, a slender one is a fibre or a dish's rim.
_VAST = 25
_CUT_OFF = 3.0  # An object on the frame may be this many times as large as it looks.
# A mean preference; a dense one at weight 1 has 0.1. It rejects, or else adds to the score.
_DISLIKED, _LIKING = -0.03, 15.0
_BRIGHT, _LEEWAY = (
    0.7,
    4,
)  # A clear object with this rise may be so many times smaller than a speck.
# Two looks are 1 apart if they differ by so much in log size, log rise, roundness or a channel's
# share of the colour.
_UNLIKE = (1.4, 1.1, 0.25, 0.2)
_ALIKE = 0.5


class Traits(NamedTuple):
    """Of each candidate, in typical sizes, contrasts and radii."""

    size: Array
    rise: Array
    standing: Array  # Its height over a typical border.
    steepness: Array
    roundness: Array
    aspect: Array
    clutter: Array  # The rise of the ground around it.
    is_noise: Array
    is_cut: Array
    leaning: Array
    side: Array  # FIGURE or GROUND if marks say so, or 0.
    colour: Array


def traits_of(problem: Problem, labels: Array, frame: Array) -> Traits:
    """Row 0 is the ground's. `frame` is true on the image's outermost pixels."""
    patch, flat, count = patch_of(problem), labels.ravel(), int(labels.max()) + 1
    inside, sums = np.flatnonzero(flat), moments(labels)

    def means(values: Array) -> Array:
        totals = np.bincount(flat[inside], values.ravel()[inside], count)
        return totals / np.maximum(sums[:, 0, 0], 1)

    first, second = borders(labels)
    first, second = np.r_[first, second], np.r_[second, first]
    first, second = first[flat[second] == 0], second[flat[second] == 0]
    falls = np.bincount(flat[first], patch.smooth.flat[first] - patch.smooth.flat[second], count)
    is_free = (~ndimage.maximum_filter(labels > 0, patch.window(1))).astype(np.float32)
    clutter, free = (
        means(ndimage.uniform_filter(each, patch.window(_AROUND)))
        for each in (np.abs(patch.rise) * is_free, is_free)
    )
    side = np.zeros(count, int)
    if (ground := problem.pinned_to(GROUND) & (flat > 0)).any():
        is_inner = labels > 0
        is_inner.flat[np.concatenate(borders(labels))] = False
        depths = patch.depths(is_inner).ravel()
        side[flat[ground & (depths > 1.2 * means(depths)[flat])]] = GROUND
        side[means(ground) > 0.5] = GROUND
    side[flat[problem.pinned_to(FIGURE)]] = FIGURE
    return Traits(
        (sums[:, 0, 0] / typical_size(patch)) ** (2 / labels.ndim),
        np.maximum(means(patch.rise), 1e-3),
        means(patch.smooth),
        falls / np.maximum(np.bincount(flat[first], minlength=count), 1) / patch.steps.min(),
        roundness(sums),
        aspects(sums, patch.steps),
        (clutter + 1e-4) / (free + 1e-3),
        means(patch.rise) < (_OVER_FLOOR + 1 / np.maximum(sums[:, 0, 0], 1)) * patch.noise_floor,
        means(frame) > 0,
        means(problem.leaning),
        side,
        np.column_stack([means(plane) for plane in np.moveaxis(patch.colours, -1, 0)]),
    )


@dataclass(eq=False)
class Candidates(Places):
    traits: Traits
    pixels: Array
    min_size: int | None
    is_taught: bool

    def __post_init__(self) -> None:
        super().__init__(len(self.pixels))


def without_specks(problem: Problem, _: Outcome | None) -> Outcome:
    """FIGURE for the candidates that are objects."""
    if not problem.size:
        return Outcome(np.zeros(0, int), np.zeros(0))
    nodes = problem.nodes
    assert isinstance(nodes, Candidates)
    traits = nodes.traits
    sizes = np.where(
        traits.is_cut, np.maximum(np.minimum(_CUT_OFF * traits.size, 1), traits.size), traits.size
    )
    score = (
        FITTED.keep
        + FITTED.standing * np.clip(traits.standing, -1, 1)
        + FITTED.steep * np.log(np.maximum(traits.steepness, 1e-3))
        + FITTED.plain * np.log(np.clip(traits.rise / traits.clutter / _PLAIN, 0.25, 2))
        + _LIKING * np.maximum(traits.leaning - np.median(traits.leaning).clip(0), 0)
        - FITTED.ragged * (1 - traits.roundness)
        + FITTED.small * np.log(np.minimum(sizes, 1)) * (nodes.min_size is None)
        - FITTED.large * np.log(np.maximum(sizes, 1))
    )
    is_sharp = traits.steepness > _SHARP * traits.rise
    is_clear = nodes.is_taught | (is_sharp & (traits.rise > FITTED.clear * traits.clutter))
    kept = ((score > 0) | is_clear) & ~traits.is_noise & (traits.leaning > _DISLIKED)
    # What lies around the scene, such as the dark beyond a dish, is no object.
    kept &= nodes.is_taught | ~traits.is_cut | (traits.size < _VAST) | (traits.roundness > 0.8)
    if not nodes.is_taught and kept.any() and np.median(traits.aspect[kept]) < _STOUT:
        kept &= traits.aspect < _SLENDER
    leeway = np.where(is_clear & (traits.rise > _BRIGHT) & (not nodes.is_taught), _LEEWAY, 1)
    is_large = (
        leeway * sizes > FITTED.speck if nodes.min_size is None else nodes.pixels >= nodes.min_size
    )
    kept = _like_examples(traits, kept & is_large) & (is_large | (nodes.min_size is None))
    labels = np.where(traits.side > 0, traits.side, np.where(kept, FIGURE, GROUND))
    return Outcome(labels, np.ones(len(labels)))


def _like_examples(traits: Traits, kept: Array) -> Array:
    """A mark that goes against the verdict turns the candidates that look like its own. It may be
    a lone exception, so to drop others it has to look unlike every figure mark's."""
    shares = traits.colour / (traits.colour.sum(axis=1, keepdims=True) + 1e-9)
    looks = np.column_stack([np.log(traits.size), np.log(traits.rise), traits.roundness, shares])
    looks /= np.r_[_UNLIKE[:3], _UNLIKE[3:] * shares.shape[1]]

    def distances(examples: Array) -> Array:
        return KDTree(looks[examples]).query(looks)[0] if examples.any() else np.inf + 0 * kept

    wanted, unwanted = traits.side == FIGURE, traits.side == GROUND
    to_wanted = distances(wanted)
    to_rejected = distances(unwanted & kept & (to_wanted > 1) & wanted.any())
    is_dropped = to_rejected < np.minimum(to_wanted, 1)
    is_added = distances(wanted & ~kept) < np.minimum(distances(unwanted), _ALIKE)
    return (kept | is_added) & ~is_dropped
