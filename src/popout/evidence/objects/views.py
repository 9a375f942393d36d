"""Ways to turn a pixel's channels into one height, on which objects stand over their ground."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array

_DARKEST = 0.1  # Added before the logarithm, which would magnify the noise in black.
# From the optical densities of red, green and blue (Ruifrok and Johnston, 2001).
_HAEMATOXYLIN, _EOSIN, _DAB = (1.88, -0.07, -0.6), (-1.01, 1.13, -0.48), (-0.56, -0.14, 1.57)
_BESIDE_EOSIN, _BESIDE_DAB = 1.2, 0.6  # Factors on haematoxylin's votes.
_OPAQUE = 1.4  # The same for plain darkness, which does not shrink what is opaque, as density does.
_GREY = 0.04  # A tint's share of the density.
_BROWN = 0.8  # DAB's share of a pixel's density.
_PURE = 0.5  # Thick DAB is greyer than thin, and so seems to hold some haematoxylin.
_UNSTAINED = 0.2  # Of the density. Other colours would take this much of a negative stain.
_BLEND = 5  # In pixels: the width over which two colours blend.
_REFILL = 2.0  # A valley's depth, over what cancels across it.


@dataclass(frozen=True)
class View:
    name: str
    weights: tuple[float, ...]
    origin: tuple[float, ...] | None = None  # If given, heights are distances from this colour.
    is_density: bool = False
    is_stain: bool = False
    purity: float = 0.0  # A stain that makes up less of a pixel's density counts less.
    shade: float = 1.0  # Shadows on the `origin` are at height 0, down to this much light.
    closes_blends: bool = False  # For things in two colours. It needs whole images, not rows.

    def heights(self, unit: Array) -> Array:
        """From channels that run from 0 to 1."""
        if self.origin is not None:
            offsets = self._offsets(unit)
            distances = np.linalg.norm(offsets, axis=-1)
            return _across_blends(distances, offsets) if self.closes_blends else distances
        values = _densities(unit) if self.is_density else unit
        heights = np.einsum("...c,c->...", values, np.array(self.weights, np.float32))
        if not self.purity:
            return heights
        return heights * np.clip(
            heights / (self.purity * np.linalg.norm(values, axis=-1) + 1e-6), 0, 1
        )

    def _offsets(self, unit: Array) -> Array:
        """From the `origin`, or from the shadow on it that is most like each colour."""
        ground: Array = np.array(self.origin, np.float32)
        if self.shade < 1:
            light = np.clip(unit @ ground / (ground @ ground + 1e-12), self.shade, 1)
            ground = light[..., None] * ground
        return unit - ground


def _across_blends(heights: Array, offsets: Array) -> Array:
    """Where two colours meet, they may blend into the ground's. The offsets on both sides of
    such a valley cancel, as those of a notch or a gap in one colour do not."""
    mean = ndimage.uniform_filter(offsets, _BLEND, axes=range(heights.ndim))
    lost = ndimage.uniform_filter(heights, _BLEND) - np.linalg.norm(mean, axis=-1)
    return np.minimum(heights + _REFILL * lost, ndimage.grey_closing(heights, _BLEND))


def _densities(unit: Array) -> Array:
    return np.log(np.float32(1 + _DARKEST) / (unit + np.float32(_DARKEST)))


def first_views(sample: Array, is_colour: bool) -> list[View]:
    """Bright, dark and unlike the ground; then, with several channels, each alone.
    Heights are in the same units in all."""
    count, ground = sample.shape[1], np.median(sample, axis=0)
    views = [View("bright", (count**-0.5,) * count), View("dark", (-(count**-0.5),) * count)]
    views.append(View("unlike the ground", (), tuple(ground)))
    if np.ptp(sample, axis=1).any() and (ground.mean() < 0.25 or not is_colour):
        views += [View(f"bright in channel {c + 1}", tuple(np.eye(count)[c])) for c in range(count)]
    return views


def finer_views(view: View, sample: Array, is_colour: bool) -> list[tuple[View, float]]:
    """Dark things absorb light, and their densities add up. Stained nuclei show best unmixed. Each
    view comes with a factor on its votes."""
    if view.name != "dark":
        return [(view, 1.0)]
    density = View("dark", tuple(-weight for weight in view.weights), is_density=True)
    unmixed = _unmixed(_densities(sample)) if is_colour and tinted_view(sample) else []
    return [(density, 1.0), *(unmixed or [(view, _OPAQUE)])]


def tinted_view(sample: Array) -> View | None:
    """How what is darker than the ground differs from grey, if it does. A shadow takes as much of
    each colour, so it does not show."""
    own = _densities(sample) - np.median(_densities(sample), axis=0)
    mean = np.maximum(own.mean(axis=1), 0) @ own
    if (size := np.linalg.norm(tint := mean - mean.mean())) <= _GREY * np.linalg.norm(mean):
        return None
    return View("dark and coloured", tuple(tint / size), is_density=True, is_stain=True)


def _unmixed(densities: Array) -> list[tuple[View, float]]:
    """Nothing, if these are not a slide's colours. DAB may lie on nuclei, as eosin does not."""
    stains, sizes = densities @ np.transpose([_HAEMATOXYLIN, _EOSIN, _DAB]), densities**2
    if np.linalg.norm(np.minimum(stains[:, :2], 0), axis=0).max() > _UNSTAINED * sizes.sum() ** 0.5:
        return []
    is_brown = stains[:, 2] > _BROWN * sizes.sum(axis=1) ** 0.5
    view = View("stained with haematoxylin", _HAEMATOXYLIN, is_density=True, is_stain=True)
    if sizes[is_brown].sum() > 0.05 * sizes.sum():
        return [(replace(view, purity=_PURE), _BESIDE_DAB)]
    return [(view, _BESIDE_EOSIN)]
