"""The ways in which the votes for a kind go wrong: for shadows, holes, the ground, or the cores of
wider things."""

from dataclasses import replace

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from popout.evidence.objects.kind import Kind
from popout.evidence.objects.views import View
from popout.evidence.objects.votes import EVEN, smoothed
from popout.levels.samples import Sample
from popout.methods.objects.roundness import moments, roundness
from popout.scenes.patch import on_frame

_SHADOW = 0.12  # How far shadows move their objects' centres, in radii.
_ONE_SHADE = 1.7  # Their darkest pixel over their median one.
_THICK, _MUCH = 2.4, 0.22  # A side in radii, and a share of the image.
_WIDER = 2.5  # The area of things over that of their cores.


def has_shadows(dark: Kind, tinted: Kind, whole: Sample) -> bool:
    """Whether each dark thing of some size has a tinted part, and the rest is of one shade and lies
    to one side."""
    heights, is_tinted = dark.heights(whole), tinted.heights(whole) > 0
    parts = ndimage.label(heights > 0)[0]
    shades = 0.5 + heights[(parts > 0) & ~ndimage.binary_dilation(is_tinted, iterations=2)]
    if not len(shades) or shades.max() > _ONE_SHADE * np.median(shades):
        return False
    sums = moments(parts)
    own = moments(parts * is_tinted, len(sums))
    is_large = sums[:, 0, 0] > (tinted.radius / whole.steps / 2).prod()
    if not is_large.any() or (own[:, 0, 0] < sums[:, 0, 0] / 5)[is_large].any():
        return False
    sums, own = sums[is_large, 0], own[is_large, 0]
    offsets = np.median(sums[:, 1:] / sums[:, :1] - own[:, 1:] / own[:, :1], axis=0)
    return bool(np.linalg.norm(offsets * whole.steps) > _SHADOW * tinted.radius)


def are_holes(kind: Kind, whole: Sample) -> bool:
    """The insides of rings and letters are round too, but no higher than one wide ground."""
    heights = kind.heights(whole)
    sides = np.ceil(_THICK * kind.radius / whole.steps).astype(int)
    is_wide = ndimage.grey_opening(heights > 0, sides, mode="constant")
    largest = np.bincount(ndimage.label(heights > 0)[0].ravel())[1:].max(initial=0) / heights.size
    return bool(largest > 2 * _MUCH and (is_wide & (np.abs(heights - 0.5) < 0.4)).mean() > _MUCH)


def is_ground(kind: Kind, whole: Sample) -> bool:
    """The gaps between things that are not round can be rounder than they are."""
    heights = kind.heights(whole)
    # The kind may be mere ripples in the ground, beside things that are far bolder.
    parts = ndimage.label(heights > min(0.1 * np.quantile(heights, 0.02) + 0.3, 0))[0]
    is_largest = parts == np.bincount(parts.ravel(), minlength=2)[1:].argmax() + 1
    return bool(is_largest.mean() > 0.55 and on_frame(is_largest).mean() > 0.8)


def by_silhouette(view: View, whole: Sample) -> Kind:
    """With nothing round to go by, the radius is that of the discs that fit in what stands out."""
    heights = smoothed(view, whole, EVEN)[0]
    chosen = heights > (level := float(threshold_otsu(heights.ravel())))
    depths = ndimage.distance_transform_edt(chosen, whole.steps)
    radius = 1.2 * np.quantile(depths[chosen & (ndimage.maximum_filter(depths, 5) == depths)], 0.75)
    contrast = np.median(heights[chosen]) - np.median(heights[~chosen])
    return Kind(view, float(radius), float(contrast), level)


def wider_things(kind: Kind, whole: Sample) -> Kind | None:
    """The wider things, such as cells around their nuclei, if the figure marks lie on those."""
    if not (marked := whole.marks > 0).any():
        return None
    heights = kind.heights(whole)
    top, ground = float(np.median(heights[marked])), float(np.quantile(heights, 0.15))
    parts = ndimage.label(chosen := heights > (top + ground) / 2)[0]
    if len(own := np.setdiff1d(parts[marked], 0)) < 2 or top - ground < 0.05:
        return None
    # Dim objects that touch bright ones make ragged clumps.
    if roundness(moments(parts))[own].min() < 0.85:
        return None
    peaks = np.array(ndimage.maximum(heights, parts, own))
    depths = ndimage.distance_transform_edt(chosen, whole.steps)
    radius = float(np.median(ndimage.maximum(depths, parts, own)))
    is_usual = chosen.sum() > _WIDER * (heights > (top + np.median(peaks)) / 2).sum()
    if not (
        is_usual and (top - ground < 0.6 * (peaks - ground)).all() and radius < 8 * kind.radius
    ):
        return None
    contrast = kind.contrast * (top - ground)
    level = kind.level + kind.contrast * (top + ground) / 2
    return replace(kind, radius=radius, contrast=contrast, level=level, faintest=1.0, ceiling=0.5)
