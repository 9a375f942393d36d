"""Uneven light on a plain ground, as a polynomial in the position."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array

_DEGREE = 3
_SAMPLE = 5000
_ROUNDS = 12
_WORTHWHILE = 0.7  # Of the ground's spread: if more is left, the light was even enough.
_HILL = 0.3  # How far a spot's colour lies from all those at the frame, over their whole range.
_DIMMEST, _IN_KIND = 0.25, 0.8  # The frame's brightness, over a beam's; and a cosine in colour.


@dataclass(frozen=True)
class Shading:
    coefficients: Array | None = None  # A degree for each axis, then channels.

    @classmethod
    def of(cls, picture: Array, kept: Array, ground: Array) -> "Shading":
        """`ground` is a first guess."""
        chosen = np.flatnonzero(kept)
        chosen = chosen[
            np.random.default_rng(0).integers(len(chosen), size=min(_SAMPLE, len(chosen) // 2 + 1))
        ]
        places = np.unravel_index(chosen, kept.shape)
        terms = light_terms((2 * np.transpose(places) + 1) / kept.shape - 1, _DEGREE)
        colours, used = picture[places], ground[places]
        if used.sum() < len(chosen) / 5 or min(kept.shape[-2:]) < 32:
            return cls()
        fit, misses, used = fit_to_ground(terms, colours, used)
        spread = np.median(np.linalg.norm(colours[used] - np.median(colours[used], axis=0), axis=1))
        degrees = _degrees(kept.ndim, _DEGREE)
        coefficients = np.zeros((*degrees.shape, fit.shape[1]))
        coefficients[degrees <= _DEGREE] = fit
        return cls(coefficients if np.median(misses[used]) < _WORTHWHILE * spread else None)

    def removed(
        self, colours: Array, shape: tuple[int, ...], box: tuple[slice | Array, ...] = ()
    ) -> Array:
        """`colours` are of some rows along each axis, or of the whole, of an image of `shape`."""
        if (light := self.coefficients) is None:
            return colours
        for axis, n in enumerate(shape):
            places = (2 * np.arange(n)[box[axis] if box else slice(None)] + 1) / n - 1
            light = np.moveaxis(
                np.tensordot(legendre.legvander(places, _DEGREE), light, (1, axis)), 0, axis
            )
        return colours - light.astype(np.float32)


def light_terms(places: Array, degree: int) -> Array:
    """(places, terms): the polynomials up to `degree`. Each axis runs from -1 to 1."""
    axes = places.shape[1]
    expand: Any = legendre.legvander2d if axes == 2 else legendre.legvander3d
    return expand(*places.T, [degree] * axes)[:, _degrees(axes, degree).ravel() <= degree]


def _degrees(axes: int, most: int) -> Array:
    return np.indices([most + 1] * axes).sum(axis=0)


def has_a_spot(light: Array, is_frame: Array, least: float) -> bool:
    """Whether a smooth fit holds a soft thing. A beam or a vignette only brightens the ground's
    own colour towards the middle; a stain darkens or tints it, and a glow rises from the dark.
    The first channel is the brightness, and `least` is the smallest step in colour that counts."""
    light = light[:, :3]
    rim = light[is_frame][:: 1 + is_frame.sum() // 200]
    if not len(rim):
        return False
    gaps = cdist(light := light[:: 1 + len(light) // 1000], rim)
    top = gaps.min(axis=1).argmax()
    peak, foot = light[top], rim[gaps[top].argmin()]
    if (size := gaps[top].min()) < max(least, _HILL * gaps.max()):
        return False
    rise = peak - foot
    in_kind = max(rise[0], rise @ foot / (np.linalg.norm(foot) + 1e-9))
    return bool(in_kind < _IN_KIND * size or foot[0] < _DIMMEST * peak[0])


def fit_to_ground(
    terms: Array, colours: Array, used: Array, slack: float = 4
) -> tuple[Array, Array, Array]:
    """The terms' weights, what they miss each colour by, and which colours are the ground's.
    Each round fits those that the last explained well."""
    for _ in range(_ROUNDS):
        weighted = terms.T * used
        fit = np.linalg.lstsq(weighted @ terms, weighted @ colours, 1e-6)[0]
        misses = np.linalg.norm(colours - terms @ fit, axis=1)
        used, before = misses <= slack * np.median(misses[used]), used
        if (used == before).mean() > 0.999:
            break
    return fit, misses, used
