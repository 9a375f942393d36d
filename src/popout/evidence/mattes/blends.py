"""What a pixel's colour says of its alpha: how well known colours and their blends explain it."""

import numpy as np
from scipy.spatial import KDTree

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.threads import each_chunk
from popout.fitted.mattes import FITTED

_SQUARE = 8  # The pixels of a square of this side share their samples.
_STRIDES = (2, 6, 18)  # Samples are the nearest known pixels on each of these grids.
_NEAREST = 8


def blend_evidence(
    colours: Array, band: Array, figure: Array, ground: Array
) -> tuple[Array, Array]:
    """The likely alpha of each pixel of the band, and how sure that is.

    `figure` and `ground` are where the known pixels lie.
    """
    y, x = np.nonzero(band)
    across = band.shape[1] // _SQUARE + 1
    squares = y // _SQUARE * across + x // _SQUARE
    order = np.argsort(squares, kind="stable")
    used, starts = np.unique(squares[order], return_index=True)
    centres = (np.column_stack(np.divmod(used, across)) + 0.5) * _SQUARE - 0.5
    samples = [_samples(colours, side, centres) for side in (figure, ground)]
    moments = np.empty((3, len(y)))
    pixels = colours[y, x], order, np.r_[starts, len(y)]
    each_chunk(_explain, len(used), *pixels, *samples, FITTED.noise, FITTED.blending, moments)
    fit, mean, variance = moments
    return mean, fit / (variance + FITTED.doubt)


def _samples(colours: Array, known: Array, centres: Array) -> Array:
    """(centres, samples, 3): some from close by, and some from further and further away."""
    chosen = []
    for stride in _STRIDES:
        places = np.argwhere(known[::stride, ::stride]) * stride
        places = places if len(places) else np.argwhere(known)
        tree = KDTree(places, balanced_tree=False, compact_nodes=False)
        ranks = np.arange(_NEAREST) % len(places) + 1
        chosen.append(places[tree.query(centres, ranks)[1]])
    y, x = np.concatenate(chosen, axis=1).transpose(2, 0, 1)
    return colours[y, x]


@kernel
def _explain(
    start: int,
    stop: int,
    colours: Array,
    order: Array,
    starts: Array,
    figures: Array,
    grounds: Array,
    noise: float,
    blending: float,
    moments: Array,
) -> None:
    """How well the pairs fit each pixel, and the mean and variance of its alpha."""
    count, sharpness = figures.shape[1], np.float32(noise**-2)
    zero, one = np.float32(0), np.float32(1)
    for square in range(start, stop):
        own = order[starts[square] : starts[square + 1]]
        # The pixels run in the innermost loop, which then compiles to vector instructions.
        red, green, blue = colours[own, 0], colours[own, 1], colours[own, 2]
        fits, total, first, second = np.zeros((4, len(own)), np.float32)
        for f in figures[square]:
            for b in grounds[square]:
                b0, b1, b2 = b[0], b[1], b[2]
                d0, d1, d2 = f[0] - b0, f[1] - b1, f[2] - b2
                length = d0 * d0 + d1 * d1 + d2 * d2
                per_length = one / (length + np.float32(1e-9))
                prior = np.float32(blending * noise / (noise + np.sqrt(length)) / count)
                for k in range(len(own)):
                    e0, e1, e2 = red[k] - b0, green[k] - b1, blue[k] - b2
                    alpha = min(max((e0 * d0 + e1 * d1 + e2 * d2) * per_length, zero), one)
                    e0, e1, e2 = e0 - alpha * d0, e1 - alpha * d1, e2 - alpha * d2
                    near = one / (one + (e0 * e0 + e1 * e1 + e2 * e2) * sharpness)
                    weight = prior * near * near * near
                    fits[k] += near * near * near
                    total[k] += weight
                    first[k] += weight * alpha
                    second[k] += weight * alpha * alpha
        for k, pixel in enumerate(own):
            solid = _likelihood(colours[pixel], figures[square], sharpness)
            clear = _likelihood(colours[pixel], grounds[square], sharpness)
            whole = total[k] + solid + clear
            mean = (first[k] + solid) / whole
            moments[0, pixel], moments[1, pixel] = fits[k] / count**2, mean
            moments[2, pixel] = (second[k] + solid) / whole - mean * mean


@kernel
def _likelihood(colour: Array, samples: Array, sharpness: np.float32) -> float:
    total = 0.0
    for s in range(len(samples)):
        distance = 0.0
        for c in range(3):
            distance += (colour[c] - samples[s, c]) ** 2
        total += 1 / (1 + distance * np.float64(sharpness)) ** 3
    return total
