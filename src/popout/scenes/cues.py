"""What tells one region of an image from the next: gradients, colour words and texture words."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.cells import Cells

_BLURS = (1.5, 4.0)
_WORDS = 32
_SAMPLE = 8000
_PHOTO_PIXELS = 150_000  # Blurs are in pixels of a picture of this size.


def _blurred(cells: Cells, values: Array, width: float) -> Array:
    zoom = np.clip((cells.grid.size / _PHOTO_PIXELS) ** (1 / cells.grid.ndim), 0.3, None)
    widths = width * zoom * cells.steps.min() / cells.steps
    return ndimage.gaussian_filter(values, widths, truncate=2.5, axes=range(cells.grid.ndim))


def gradients(cells: Cells) -> Array:
    """(borders, cues): the step across each border in the first channel and in the others, at
    several blurs, each over its mean along all borders."""
    found, spreads = [], np.ptp(cells.colours, axis=0)
    # In a grey image that is stored as colour, the other channels hold only rounding.
    others = slice(1, None) if spreads[1:].sum() > 1e-3 * spreads[0] else slice(1)
    for width in _BLURS:
        smooth = _blurred(cells, cells.working, width)
        steps = [np.diff(smooth, axis=axis) for axis in range(cells.grid.ndim)]
        for channels in (slice(1), others):
            found.append(
                cells.borders.relative(
                    cells.along_borders(
                        [np.linalg.norm(step[..., channels], axis=-1) for step in steps]
                    )
                )
            )
    return np.column_stack(found)


def colour_words(cells: Cells) -> Array:
    """(cells, words): histograms of the image's own colours, with shading played down."""
    shading = np.array([0.5, 1, 1, 1], np.float32)[: cells.working.shape[-1]]
    return _histograms(cells, cells.working * shading)


def texture_words(cells: Cells) -> Array:
    """The same for the local energy of the first channel, by scale and direction."""
    energies = []
    for width in (0.7, 2.0):
        smooth = _blurred(cells, cells.working[..., 0], width)
        slopes = [
            np.diff(smooth, axis=axis, append=smooth.take([-1], axis))
            for axis in range(smooth.ndim)
        ]
        slopes += [(slopes[-1] + sign * slopes[-2]) * 0.7 for sign in (1, -1)]
        energies += [ndimage.uniform_filter(np.abs(slope) * width, 5) for slope in slopes]
    stacked = np.stack(energies, axis=-1)
    return _histograms(cells, np.log(np.maximum(stacked, 0) + 0.2 * stacked.mean() + 1e-6))


def fit_words(sample: Array, count: int) -> Array:
    """k-means, started evenly along the main axis of variation so that no seed is needed."""
    axis = np.linalg.eigh(np.atleast_2d(np.cov(sample.T, bias=True)))[1][:, -1]
    words = sample[np.argsort(sample @ axis)[np.linspace(0, len(sample) - 1, count).astype(int)]]
    for _ in range(10):
        chosen = np.eye(count, dtype=np.float32)[_nearest(sample, words)]
        words = (chosen.T @ sample + 1e-3 * words) / (chosen.sum(axis=0)[:, None] + 1e-3)
    return words


def _nearest(points: Array, words: Array) -> Array:
    return (points @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1)


def _histograms(cells: Cells, values: Array) -> Array:
    kept = cells.grid >= 0
    rows = values[kept]
    words = fit_words(rows[:: 1 + len(rows) // _SAMPLE], _WORDS)
    counts = np.bincount(
        cells.grid[kept] * _WORDS + _nearest(rows, words), minlength=cells.count * _WORDS
    ).reshape(-1, _WORDS)
    squares = ((words[:, None] - words) ** 2).sum(axis=-1)
    spread = np.exp(-squares / (2 * np.median(np.sort(squares)[:, 1]) + 1e-12))
    counts = counts @ (spread / spread.sum(axis=1, keepdims=True))
    return counts / counts.sum(axis=1, keepdims=True)
