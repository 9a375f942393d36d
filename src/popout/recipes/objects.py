"""Objects anywhere on a plain ground, such as nuclei: no centre, no frame, and any number."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.engine.arrays import Array
from popout.engine.control import note, note_scales
from popout.methods.outcome import Outcome
from popout.methods.pinned import pinned
from popout.problem import GROUND, Problem
from popout.scenes.image import Image

_BLUR = 3.0  # In pixels, where the noise is as large as the threshold.
_MANY = 6
_STRENGTH = 1.0
_HEIGHT = 0.45  # An object ends at this share of its own height over the ground.
_FAINTEST = 0.6  # But no lower than this share of the typical object's threshold.


def looks_like_objects(scene: Image) -> bool:
    """A volume, or a picture of many separate things on a ground that is plain beside them."""
    if len(scene.shape) == 3:
        return True
    cells = scene.cells
    kept = cells.grid >= 0
    heights, level = _heights(ndimage.gaussian_filter(cells.working, 1, axes=(0, 1)), kept)
    above = (heights > level) & kept
    sizes = np.bincount(ndimage.label(above)[0].ravel())[1:]
    if not len(sizes) or above.sum() > 0.6 * kept.sum():
        return False
    sizeable = sizes[sizes >= max(12, 0.03 * sizes.max())]
    ground = cells.working[kept & ~ndimage.maximum_filter(above, 7)]
    spread = (
        np.linalg.norm(np.median(np.abs(ground - np.median(ground, axis=0)), axis=0))
        if len(ground)
        else np.inf
    )
    return bool(
        len(sizeable) >= _MANY
        and sizes.max() < 0.35 * sizes.sum()
        and spread < 0.12 * np.median(heights[above])
    )


def objects_anywhere(scene: Image, problem: Problem) -> Outcome:
    """A pinned solve whose preference is each pixel's height beside the nearest object's."""
    kept = np.ones(scene.shape, bool) if scene.mask is None else scene.mask
    pixel = min(scene.spacing) / np.array(scene.spacing)
    noise = _noise(scene.colours)
    heights, level = _heights(scene.colours, kept)
    # Blur only as far as the noise demands: one-pixel objects are real in a clean image.
    blur = float(np.clip(_BLUR * noise / (level or 1), 0, 2))
    smooth = ndimage.gaussian_filter(scene.colours, blur * pixel, axes=range(len(pixel)))
    heights, level = _heights(smooth, kept)
    above = (heights > level) & kept
    if not above.any() or np.median(heights[above]) < 2.5 * _noise_left(noise, blur * pixel):
        note("nothing stands out")
        return Outcome(np.full(problem.size, GROUND), np.zeros(problem.size))

    radius = (
        2
        * len(pixel)
        * above.sum()
        / max(
            sum(
                np.count_nonzero(np.diff(above, axis=axis)) * step
                for axis, step in enumerate(pixel)
            ),
            1,
        )
        / 2
    )
    window = 2 * np.ceil(np.minimum(0.75 * radius * pixel, scene.shape)).astype(int) + 1
    peaks = ndimage.uniform_filter(ndimage.maximum_filter(heights, window), window)
    # Haze and uneven light move the ground; inside a large object, though, there is none to see.
    troughs = np.minimum(ndimage.uniform_filter(ndimage.minimum_filter(heights, window), window), 0)
    rises = np.maximum(
        _HEIGHT * (peaks - troughs), max(_FAINTEST * level, 5 * _noise_left(noise, blur * pixel))
    )
    note_scales(blur=blur, radius=radius)
    leaning = scene.gather(np.clip(3 * (heights - troughs - rises) / rises, -1, 1), "heights")
    if problem.attention is not None:
        leaning = np.minimum(leaning, 4 * problem.attention / problem.attention.max() - 1)
    outcome = pinned(
        problem.with_preference(_STRENGTH * np.maximum(np.column_stack([leaning, -leaning]), 0))
    )
    return replace(outcome, warm=None)


def _heights(colours: Array, kept: Array) -> tuple[Array, float]:
    """How far each pixel is from the ground's colour, and Otsu's threshold on that."""
    rows = colours[kept]
    rows = rows[:: 1 + len(rows) // 200_000]
    axis = np.linalg.eigh(np.atleast_2d(np.cov(rows.T, bias=True)))[1][:, -1].astype(np.float32)
    axis *= np.sign(axis[np.abs(axis).argmax()])
    bright = rows @ axis > threshold_otsu(rows @ axis)
    is_ground = (
        bright if _is_ground(colours @ axis > threshold_otsu(rows @ axis), kept) else ~bright
    )
    offsets = colours - np.median(rows[is_ground], axis=0)
    if colours.shape[-1] > 1:
        heights = np.linalg.norm(offsets, axis=-1)
    else:
        heights = offsets[..., 0] * (-1 if is_ground is bright else 1)
    return heights, float(threshold_otsu(heights[kept]))


def _is_ground(side: Array, kept: Array) -> bool:
    """The ground is the larger side or, in a near tie, the one that is in fewer pieces."""
    share = side[kept].mean()
    if abs(share - 0.5) > 0.2:
        return bool(share > 0.5)
    largest = [
        np.bincount(ndimage.label(each & kept)[0].ravel())[1:].max() / (each & kept).sum()
        for each in (side, ~side)
    ]
    return bool(largest[0] > largest[1] if abs(largest[0] - largest[1]) > 0.2 else share > 0.6)


def _noise(colours: Array) -> float:
    """The deviation of white noise, from the median step between neighbours."""
    steps = np.abs(np.diff(colours, axis=int(np.argmax(colours.shape[:-1])))).reshape(
        -1, colours.shape[-1]
    )
    return float(np.linalg.norm(np.median(steps[:: 1 + len(steps) // 200_000], axis=0))) / 0.954


def _noise_left(noise: float, blurs: Array) -> float:
    return noise / float(np.sqrt(np.prod(np.maximum(2 * np.sqrt(np.pi) * blurs, 1))))
