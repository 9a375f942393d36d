"""A blur for pictures whose noise would hide what they show."""

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.blur import blurred, noise_left, width_leaving
from popout.scenes.colour import noise_of

# Contrasts, in deviations of the noise: one that needs no blur, and one that a blur aims for.
_ENOUGH, _CLEAR = 4.0, 10.0
_SPREAD, _PEAK = 1.2, 5.5  # What noise alone may reach, in the deviations that a blur leaves.
_WIDEST = 2.5  # In pixels. The band around a border has to be able to take it back.
_SAMPLE, _RARE, _RARE_NOISE = 20_000, 0.999, 3.3  # Pixels; a quantile, and that of the noise.


def denoised(colours: Array, kept: Array, spacing: Array) -> tuple[Array, float]:
    """And the deviation of the noise that is left."""
    noise, pixel = noise_of(colours), spacing.min() / spacing
    if (
        _contrast(colours, kept) >= (_ENOUGH + _RARE_NOISE) * noise
        or (contrast := _contrast(blurred(colours, pixel), kept)) >= _ENOUGH * noise
        or all(_is_mere_noise(each, kept, _WIDEST * pixel) for each in np.moveaxis(colours, -1, 0))
    ):
        return colours, noise
    width = width_leaving(contrast / (_CLEAR * noise), kept.ndim)
    # Rounded, so that a flip or a small crop leaves it as it is.
    widths = min(np.round(4 * width) / 4, _WIDEST) * pixel
    return blurred(colours, widths), noise * noise_left(widths)


def _is_mere_noise(channel: Array, kept: Array, widths: Array) -> bool:
    """A blur would only give it shapes."""
    rims = np.minimum(2 * widths, np.divide(kept.shape, 4)).astype(int)
    inner = tuple(map(slice, rims, kept.shape - rims))
    if len(values := blurred(channel, widths)[inner][kept[inner]]) < 2:
        return True
    left = np.diff(channel[kept]).std() / np.sqrt(2) * noise_left(widths) + 1e-3
    return bool(values.std() < _SPREAD * left and np.ptp(values) < 2 * _PEAK * left)


def _contrast(colours: Array, kept: Array) -> float:
    """How far the boldest parts are from the usual colour."""
    places = np.flatnonzero(kept)
    rows = colours.reshape(kept.size, -1)[places[:: 1 + len(places) // _SAMPLE]]
    return float(np.quantile(np.linalg.norm(rows - np.median(rows, axis=0), axis=1), _RARE))
