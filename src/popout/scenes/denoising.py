"""A blur for pictures whose noise would hide what they show."""

import numpy as np

from popout.engine.arrays import Array
from popout.scenes.blur import blurred, noise_left, width_leaving
from popout.scenes.colour import noise_of

# Contrasts, in deviations of the noise: one that needs no blur, and one that a blur aims for.
_ENOUGH, _CLEAR = 4.0, 8.0
_SPREAD, _PEAK = 1.2, 5.5  # What noise alone may reach, in the deviations that a blur leaves.
_RANGE = 2.5  # From the darkest pixel to the brightest, in contrasts.
_KEPT = 0.6  # The share of the contrast that the widest blur has to keep.
_WIDEST = 2.5  # In pixels. The band around a border has to be able to take it back.
_SAMPLE, _RARE, _RARE_NOISE = 20_000, 0.999, 3.3  # Pixels; a quantile, and that of the noise.


def denoised(colours: Array, kept: Array, spacing: Array) -> tuple[Array, float]:
    """The colours, blurred if noise hides their contrast, and the noise that is left."""
    noise, pixel = noise_of(colours), spacing.min() / spacing
    if not (contrast := _hidden_contrast(colours, kept, noise, pixel)):
        return colours, noise
    result, left = np.empty_like(colours), []
    # A camera's tints are far noisier than its brightness.
    for channel, own in enumerate(np.moveaxis(colours[..., None], -2, 0)):
        deviation = noise_of(own) + 1e-9
        width = width_leaving(contrast / (_CLEAR * deviation * colours.shape[-1] ** 0.5), kept.ndim)
        # Rounded, so that a flip or a small crop leaves it as it is.
        widths = min(np.round(4 * width) / 4, _WIDEST) * pixel
        result[..., channel] = blurred(own[..., 0], widths)
        left.append(deviation * noise_left(widths))
    return result, float(np.linalg.norm(left))


def _hidden_contrast(colours: Array, kept: Array, noise: float, pixel: Array) -> float:
    """0 unless a blur would bring it out."""
    if _contrast(colours, kept) >= (_ENOUGH + _RARE_NOISE) * noise:
        return 0
    narrow, wide = (blurred(colours, width * pixel) for width in (1, _WIDEST))
    contrast = _contrast(narrow, kept)
    # Specks that show well need no blur, and thin things would fade with the noise.
    if max(contrast, np.ptp(narrow[kept], axis=0).max() / _RANGE) >= _ENOUGH * noise:
        return 0
    near, far = (_RARE_NOISE * noise * noise_left(width * pixel) for width in (1, _WIDEST))
    if _contrast(wide, kept) - far < _KEPT * (contrast - near):
        return 0
    channels = zip(np.moveaxis(colours, -1, 0), np.moveaxis(wide, -1, 0), strict=True)
    is_empty = all(_is_mere_noise(own, smooth, kept, _WIDEST * pixel) for own, smooth in channels)
    return 0 if is_empty else contrast


def _is_mere_noise(channel: Array, smooth: Array, kept: Array, widths: Array) -> bool:
    """A blur would only give it shapes."""
    rims = np.minimum(2 * widths, np.divide(kept.shape, 4)).astype(int)
    inner = tuple(map(slice, rims, kept.shape - rims))
    if len(values := smooth[inner][kept[inner]]) < 2:
        return True
    share = noise_left(widths * np.greater(kept.shape, 1))
    left = np.diff(channel[kept]).std() / np.sqrt(2) * share + 1e-3
    spread = _SPREAD + 1 / (share * np.sqrt(len(values)))
    return bool(values.std() < spread * left and np.ptp(values) < 2 * _PEAK * left)


def _contrast(colours: Array, kept: Array) -> float:
    """How far the boldest parts are from the usual colour."""
    places = np.flatnonzero(kept)
    rows = colours.reshape(kept.size, -1)[places[:: 1 + len(places) // _SAMPLE]]
    return float(np.quantile(np.linalg.norm(rows - np.median(rows, axis=0), axis=1), _RARE))
