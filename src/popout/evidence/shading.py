"""Uneven light on a plain ground, as a cubic in the position."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from popout.engine.arrays import Array

_DEGREE = 3
_SAMPLE = 5000
_ROUNDS = 12
_WORTHWHILE = 0.7  # Of the ground's spread: if more is left, the light was even enough.


@dataclass(frozen=True)
class Shading:
    coefficients: Array | None = None  # A degree for each axis, then channels.

    @classmethod
    def of(cls, picture: Array, kept: Array, ground: Array) -> "Shading":
        """`ground` is a first guess. Each round fits the pixels that the last explained well."""
        chosen = np.flatnonzero(kept)
        chosen = chosen[
            np.random.default_rng(0).integers(len(chosen), size=min(_SAMPLE, len(chosen) // 2 + 1))
        ]
        places = np.unravel_index(chosen, kept.shape)
        axes = [(2 * place + 1) / n - 1 for place, n in zip(places, kept.shape, strict=True)]
        expand: Any = legendre.legvander2d if kept.ndim == 2 else legendre.legvander3d
        terms = expand(*axes, [_DEGREE] * kept.ndim)
        degrees = np.indices([_DEGREE + 1] * kept.ndim).sum(axis=0)
        terms, colours, used = terms[:, degrees.ravel() <= _DEGREE], picture[places], ground[places]
        if used.sum() < len(chosen) / 5 or min(kept.shape[-2:]) < 32:
            return cls()
        for _ in range(_ROUNDS):
            weighted = terms.T * used
            fit = np.linalg.lstsq(weighted @ terms, weighted @ colours, 1e-6)[0]
            misses = np.linalg.norm(colours - terms @ fit, axis=1)
            used, before = misses <= 4 * np.median(misses[used]), used
            if (used == before).mean() > 0.999:
                break
        spread = np.median(np.linalg.norm(colours[used] - np.median(colours[used], axis=0), axis=1))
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
