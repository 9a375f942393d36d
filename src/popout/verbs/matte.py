"""From a hard figure to alpha: on blocks, and for a large picture then on pixels, tile by tile."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.evidence.mattes.soft_edges import around_figure, beyond_noise, in_trimap
from popout.levels.tiled import InMemory
from popout.methods.matting import solve_alpha
from popout.methods.unmixing import Layers
from popout.problem import Problem
from popout.scenes import colour
from popout.scenes.image import Image
from popout.scenes.reduction import Reduction
from popout.scenes.tiling import Tile, tiles, whole_of, widened

WORKING_PIXELS = 1_000_000
_TRIMAP_SHARE = 0.25  # Marks that cover this much of both sides are a trimap.
_SOLID = 0.02  # Alpha this near to 0 or 1 is that.
_MARGIN = 24
_BLOCKS_PULL = 0.002  # Of the blocks' answer on the pixels.
_LEAST_CONTRAST = 0.05  # Between layers that are nearer, a pixel's colour says little of its alpha.


def matte_of(scene: Image, hard: Array, problem: Problem, held: Array | bool) -> Array:
    """Alpha for the pixels in `hard`. Marks, boxes, the mask and `held` pixels keep their side."""
    everything, posed = whole_of(scene.shape), InMemory(scene, problem)
    kept, marks, pins = posed.read(everything).kept, posed.marks(everything), posed.pins(everything)
    free = kept if pins is None else kept & (pins == 0)
    free = free & np.logical_not(held)
    if not hard.any() or not (kept & ~hard).any():
        return hard.astype(np.float32)
    is_trimap = marks is not None and all(
        np.count_nonzero(marks[side]) >= _TRIMAP_SHARE * np.count_nonzero(side)
        for side in (hard, kept & ~hard & (pins == marks))
    )
    blocks = Reduction.to_fit(scene.shape, (1, 1), WORKING_PIXELS)
    means, has_pixels = blocks.masked_means(scene.pixels, scene.mask)
    colours, band = _three_channels(scene, means), blocks.sums(free) > 0
    sides = 2 * blocks.sums(hard) > blocks.sums(kept)
    if is_trimap:
        alpha = in_trimap(colours, has_pixels, sides, band)
    else:
        alpha, band = around_figure(colours, has_pixels, sides, band)
    if alpha.shape == scene.shape:
        return _solid(alpha)
    coarse, layers = _solid(alpha), Layers.of(colours, alpha, has_pixels)
    layers = Layers(_composed(blocks, layers.blocks), layers.figure, layers.ground)
    matte, reached = hard.astype(np.float32), band.astype(np.float32)
    for place, tile in enumerate(every := tiles(scene.shape), 1):
        checkpoint(f"soft edges: tile {place} of {len(every)}")
        box, inner = widened(tile, _MARGIN, scene.shape)
        if (solved := free[box] & (blocks.enlarged(reached, box) > 0)).any():
            rough = np.where(solved, blocks.enlarged(coarse, box), hard[box])
            matte[tile] = _on_pixels(scene, box, rough, solved, kept[box], layers)[inner]
    return matte


def _composed(first: Reduction, second: Reduction) -> Reduction:
    return Reduction(first.shape, tuple(np.multiply(first.factors, second.factors).tolist()))


def _on_pixels(
    scene: Image, box: Tile, rough: Array, free: Array, kept: Array, layers: Layers
) -> Array:
    """Solve again where the blocks' answer, `rough`, is not flat."""
    band = free & (ndimage.maximum_filter(rough, 5) > 0) & (ndimage.minimum_filter(rough, 5) < 1)
    if not band.any():
        return rough
    colours, both = _three_channels(scene, scene.pixels[box]), layers.within(box)
    ground, before = both[1][band], rough[band]
    line = both[0][band] - ground
    # Where a pixel's colour lies between the layers' tells its alpha, if the blocks found a blend.
    off = ((colours[band] - ground - before[:, None] * line) * line).sum(axis=1)
    step = (
        np.minimum(20 * before * (1 - before), 1)
        * off
        / ((line**2).sum(axis=1) + _LEAST_CONTRAST**2)
    )
    wanted = np.clip(before + step, 0, 1)
    alpha = solve_alpha(colours, kept, rough, band, wanted, np.full(len(wanted), _BLOCKS_PULL))
    return _solid(beyond_noise(alpha, alpha > 0.5, both, colour.noise_of(colours)))


def _solid(alpha: Array) -> Array:
    return np.where(alpha < _SOLID, 0, np.where(alpha > 1 - _SOLID, 1, alpha))


def _three_channels(scene: Image, pixels: Array) -> Array:
    """From 0 to 1, and linear in the pixels, so that blends stay blends."""
    unit = colour.to_unit(pixels, *scene.levels)
    if scene.is_colour:
        return unit if unit.shape[-1] == 3 else 1 + (unit[..., :3] - 1) * unit[..., 3:]
    three = np.zeros((*unit.shape[:-1], 3), np.float32)
    for place, group in enumerate(np.array_split(unit, min(unit.shape[-1], 3), axis=-1)):
        three[..., place] = group.mean(axis=-1)
    return three
