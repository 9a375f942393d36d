"""Alpha on one grid: in a trimap's unknown part, or in a band along a figure's soft edges."""

import math

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.evidence.mattes.blends import blend_evidence
from popout.fitted.mattes import FITTED
from popout.methods.matting import solve_alpha
from popout.methods.unmixing import Layers
from popout.scenes.colour import noise_of
from popout.scenes.tiling import whole_of

_LEAST_REACH = 2
_WIDENINGS = (3, 6)  # In reaches.
# Across the band, alpha's mean change is 0.25 for a ramp that fills it, and near 0.05 for an edge.
_SOFT = 0.15
_SIGNIFICANT = 4.0  # Times the noise.
_RIM_STEP = 12  # Times the change of colour within the rim.
_LEAST_RIM = 55  # Pixels. Hair has flat spots too, but short ones.


def in_trimap(colours: Array, kept: Array, hard: Array, band: Array) -> Array:
    return _solved(colours, kept, hard, band, FITTED.trust, 0.0)


def around_figure(colours: Array, kept: Array, hard: Array, free: Array) -> tuple[Array, Array]:
    """Alpha, and the band in which it was solved. Only `free` pixels may leave their side."""
    reach = max(_LEAST_REACH, round(FITTED.reach * math.sqrt(hard.size)))
    depth, is_core = _depths(hard, kept, reach)
    free = free & ~is_core
    band = free & (depth <= reach)
    alpha = _solved(colours, kept, hard, band, FITTED.band_trust, FITTED.hold)
    for times in _WIDENINGS:
        is_soft = ndimage.uniform_filter(np.abs(alpha - hard), 2 * reach + 1) > _SOFT
        added = ndimage.maximum_filter(is_soft, times * reach + 1) & free & ~band
        if not added.any():
            break
        band |= added
        alpha = _solved(colours, kept, hard, band, FITTED.band_trust, FITTED.hold)
    layers = Layers.of(colours, alpha, kept).within(whole_of(hard.shape))
    alpha = beyond_noise(alpha, hard, layers, noise_of(colours))
    return np.where(_rims(colours, alpha, hard), 1, alpha), band


def _rims(colours: Array, alpha: Array, hard: Array) -> Array:
    """The figure's strips of one colour beside a sharp step. A blend would change across them."""
    window = (2, 2, 1)
    span = ndimage.maximum_filter(colours, window) - ndimage.minimum_filter(colours, window)
    span = span.max(axis=-1)
    is_flat = _RIM_STEP * ndimage.minimum_filter(span, 2, origin=-1) < ndimage.maximum_filter(
        span, 5
    )
    strips, _ = ndimage.label(hard & is_flat & (alpha > 0.1) & (alpha < 0.8), np.ones((3, 3)))
    is_long = (np.bincount(strips.ravel()) >= _LEAST_RIM)[strips] & (strips > 0)
    return hard & ndimage.maximum_filter(is_long, 3)


def beyond_noise(alpha: Array, hard: Array, layers: tuple[Array, Array], noise: float) -> Array:
    """Alpha leaves `hard` only where that explains more colour than noise does.

    So a hard edge stays hard, and so does one between two like colours.
    """
    change = alpha - hard
    size = np.maximum(np.abs(change), 2 * np.abs(ndimage.uniform_filter(change, 3)))
    explained = size * np.linalg.norm(layers[0] - layers[1], axis=-1)
    return hard + change * np.clip(explained / (_SIGNIFICANT * max(noise, 1e-3)) - 1, 0, 1)


def _depths(hard: Array, kept: Array, reach: int) -> tuple[Array, Array]:
    """Each pixel's distance from the other side, and whether it is its side's deepest nearby.

    Those stay known, so that a thin or small thing keeps samples of its colour.
    """
    depth, is_core = np.zeros(hard.shape, np.int32), np.zeros(hard.shape, bool)
    for side in (hard, ~hard):
        own = ndimage.distance_transform_cdt(side | ~kept) * (side & kept)
        depth += own
        is_core |= side & (own == ndimage.maximum_filter(own, 4 * reach + 1))
    # A sliver along the mask is no thin thing.
    return depth, is_core & ndimage.minimum_filter(kept, 3)


def _solved(
    colours: Array, kept: Array, hard: Array, band: Array, trust: float, hold: float
) -> Array:
    alpha, figure, ground = hard.astype(np.float32), hard & kept & ~band, ~hard & kept & ~band
    if not (band.any() and figure.any() and ground.any()):
        return alpha
    likely, sureness = blend_evidence(colours, band, figure, ground)
    pull = trust * sureness + hold
    wanted = likely + (hard[band] - likely) * hold / pull
    return solve_alpha(colours, kept, alpha, band, wanted, pull)
