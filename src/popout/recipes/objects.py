"""Objects anywhere on a plain ground, such as nuclei: no centre, no frame, and any number."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.engine.arrays import Array
from popout.engine.control import note, note_scales
from popout.methods.outcome import Outcome
from popout.methods.pinned import settle, to_scores
from popout.problem import FIGURE, GROUND
from popout.recipes.shading import Shading
from popout.recipes.tiled import Tiled
from popout.scenes.colour import noise_of
from popout.scenes.image import Image
from popout.scenes.pixel_affinity import PixelScales, pixel_affinity
from popout.scenes.tiling import Tile, corner, tiles, widened

_SAMPLE = 1_000_000
_FURTHEST = {2: 96, 3: 10}  # Pixels within which an object's peak is looked for.
_OVERLAP = 3  # Pixels. The preference is strong, so the solve looks no further.
_BLUR = 3.0  # In pixels, where the noise is as large as the threshold.
_MANY = 6
_STRENGTH = 1.0
_PATCH = 0.6
_HEIGHT = 0.45  # An object ends at this share of its own height over the ground.
_FAINTEST = 0.6  # But no lower than this share of the typical object's threshold.


def looks_like_objects(scene: Image) -> bool:
    """A volume, or a picture of many separate things on a ground that is plain beside them."""
    if len(scene.shape) == 3:
        return True
    cells = scene.cells
    kept = cells.grid >= 0
    smooth = _blurred(cells.working, np.ones(2))
    shading = _shading(smooth, kept)
    smooth = shading.removed(smooth, kept.shape)
    plain = _Ground.of(smooth[kept], smooth, kept)
    heights = plain.heights(smooth)
    above = (heights > plain.level) & kept
    sizes = np.bincount(ndimage.label(above)[0].ravel())[1:]
    if not len(sizes) or above.sum() > 0.6 * kept.sum():
        return False
    sizeable = sizes[sizes >= max(12, 0.03 * sizes.max())]
    ground = shading.removed(cells.working, kept.shape)[kept & ~ndimage.maximum_filter(above, 7)]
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


@dataclass(frozen=True)
class _Ground:
    """The ground's colour, and Otsu's threshold on the pixels' heights over it."""

    colour: Array
    sign: int
    level: float = 0.0

    @classmethod
    def of(cls, sample: Array, picture: Array, kept: Array) -> "_Ground":
        axis = np.linalg.eigh(np.atleast_2d(np.cov(sample.T, bias=True)))[1][:, -1].astype(
            np.float32
        )
        axis *= np.sign(axis[np.abs(axis).argmax()])
        middle = threshold_otsu(sample @ axis)
        bright = sample @ axis > middle
        is_bright = _is_ground(bright.mean(), picture @ axis > middle, kept)
        ground = cls(np.median(sample[bright == is_bright], axis=0), -1 if is_bright else 1)
        return cls(ground.colour, ground.sign, float(threshold_otsu(ground.heights(sample))))

    def heights(self, colours: Array) -> Array:
        offsets = colours - self.colour
        return (
            np.linalg.norm(offsets, axis=-1)
            if len(self.colour) > 1
            else offsets[..., 0] * self.sign
        )


def _shading(smooth: Array, kept: Array) -> Shading:
    ground = _Ground.of(smooth[kept], smooth, kept)
    return Shading.of(smooth, kept, ground.heights(smooth) <= ground.level)


def objects_anywhere(image: Tiled, coarse: Image) -> None:
    """A pinned solve whose preference is each pixel's height beside the nearest object's."""
    cores, pixel = tiles(image.shape), min(image.spacing) / np.array(image.spacing)
    kept = np.ones(coarse.shape, bool) if coarse.mask is None else coarse.mask

    shading = _shading(_blurred(coarse.colours, pixel), kept)
    evened = shading.removed(coarse.colours, coarse.shape)

    def surveyed(blurs: Array) -> tuple[Array, float, _Ground]:
        samples, noises = zip(
            *image.map("surveying", _sample, [(core, shading, blurs) for core in cores]),
            strict=True,
        )
        sample = np.concatenate(samples, axis=1)
        picture = _blurred(evened, blurs / image.blocks.factors)
        noise = np.average(noises, weights=[each.shape[1] for each in samples])
        return sample, float(noise), _Ground.of(sample[0], picture, kept)

    sample, noise, ground = surveyed(0 * pixel)
    # Blur only as far as the noise demands: one-pixel objects are real in a clean image.
    blur = float(np.clip(_BLUR * noise / (ground.level or 1), 0, 2))
    sample, _, ground = surveyed(blur * pixel)
    heights, left = ground.heights(sample), _noise_left(noise, blur * pixel)
    above = heights > ground.level
    if not above[0].any() or np.median(heights[0, above[0]]) < 2.5 * left:
        note("nothing stands out")
        least, reach = math.inf, np.zeros(len(pixel), int)
    else:
        radius = len(pixel) * above[0].sum() / max((above[1:] != above[0]).sum(axis=1) @ pixel, 1)
        note_scales(blur=blur, radius=radius)
        least = max(_FAINTEST * ground.level, 5 * left)
        reach = np.minimum(np.ceil(0.75 * radius * pixel), _FURTHEST[len(pixel)]).astype(int)
    image.map(
        "finding objects",
        _label_tile,
        [(core, shading, ground, blur * pixel, reach, least) for core in cores],
    )


def _blurred(colours: Array, blurs: Array) -> Array:
    return ndimage.gaussian_filter(colours, blurs, truncate=3, axes=range(len(blurs)))


def _sample(image: Tiled, tile: Tile, shading: Shading, blurs: Array) -> tuple[Array, float]:
    """Some of the tile's colours, then their next pixels' along each axis; and its noise."""
    box, inner = widened(tile, 1 + math.ceil(3 * blurs.max()), image.shape)
    window = image.read(box)
    colours = _blurred(shading.removed(image.colours(window), image.shape, box), blurs)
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


def _leaning(heights: Array, size: Array, least: float) -> Array:
    """From -1 for the ground to 1 for an object."""
    peaks = ndimage.uniform_filter(ndimage.maximum_filter(heights, size), size)
    # Haze and uneven light move the ground; inside a large object, though, there is none to see.
    troughs = np.minimum(ndimage.uniform_filter(ndimage.minimum_filter(heights, size), size), 0)
    leaning = np.clip(
        3 * (heights - troughs) / np.maximum(_HEIGHT * (peaks - troughs), least) - 3, -1, 1
    )
    # A small hole through which the ground does not show is only a dark patch on its object.
    gaps = ndimage.label(leaning <= 0)[0].ravel()
    sizes = np.bincount(gaps)
    patches = (sizes < size.prod()) & (
        np.bincount(gaps, heights.ravel()) / np.maximum(sizes, 1) > _PATCH * least
    )
    patches[0] = False
    return np.where(patches[gaps].reshape(heights.shape), 1, leaning)


def _label_tile(
    image: Tiled,
    tile: Tile,
    shading: Shading,
    ground: _Ground,
    blurs: Array,
    reach: Array,
    least: float,
) -> None:
    solved, core = widened(tile, _OVERLAP, image.shape)
    box, inner = widened(solved, (2 * reach + np.ceil(3 * blurs)).astype(int).tolist(), image.shape)
    window = image.read(box)
    colours = shading.removed(image.colours(window), image.shape, box)
    leaning = _leaning(ground.heights(_blurred(colours, blurs)), 2 * reach + 1, least)[inner]
    if window.attention is not None:
        leaning = np.minimum(leaning, 4 * window.attention[inner] - 1)
    links = _STRENGTH * np.maximum(np.stack([leaning, -leaning], axis=-1), 0)
    if window.preference is not None:
        links += window.preference[inner]
        leaning = links[..., 0] - links[..., 1]
    labels, confidence = np.where(leaning > 0, FIGURE, GROUND), np.ones(leaning.shape, np.float32)

    # Only pixels near a doubtful one can change.
    doubtful = (ndimage.minimum_filter(leaning, 3) < 1) & (ndimage.maximum_filter(leaning, 3) > -1)
    kept = ndimage.maximum_filter(doubtful, 3) & window.kept[inner]
    if kept.any():
        graph = pixel_affinity(
            np.ascontiguousarray(colours[inner]), kept, np.array(image.spacing), PixelScales()
        )
        pins = np.where(doubtful, 0, labels)[kept]
        if window.pins is not None:
            pins = np.where(window.pins[inner][kept], window.pins[inner][kept], pins)
        found = Outcome.of_scores(
            to_scores(settle(graph, 2, pins, links[kept] * graph.degrees.mean(), None, 1e-3))
        )
        labels[kept], confidence[kept] = found.labels, found.confidence
    if window.pins is not None:
        labels = np.where(window.pins[inner], window.pins[inner], labels)
    image.write(tile, (labels * window.kept[inner])[core], confidence[core])


def _is_ground(share: float, side: Array, kept: Array) -> bool:
    """The ground is the larger side or, in a near tie, the one that is in fewer pieces."""
    if abs(share - 0.5) > 0.2:
        return bool(share > 0.5)
    largest = [
        np.bincount(ndimage.label(each & kept)[0].ravel())[1:].max(initial=0)
        / max((each & kept).sum(), 1)
        for each in (side, ~side)
    ]
    return bool(largest[0] > largest[1] if abs(largest[0] - largest[1]) > 0.2 else share > 0.6)


def _noise_left(noise: float, blurs: Array) -> float:
    return noise / float(np.sqrt(np.prod(np.maximum(2 * np.sqrt(np.pi) * blurs, 1))))
