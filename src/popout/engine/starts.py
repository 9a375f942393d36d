"""Starting vectors for LOBPCG: the coarser level's answer, an earlier answer, or noise."""

import numpy as np

from popout.engine import blocks, smoother
from popout.engine.arrays import Array
from popout.engine.cycle import Cycle
from popout.engine.devices import Device, Vectors
from popout.engine.lanes import WIDTH
from popout.engine.laplacian import Laplacian
from popout.engine.lobpcg import ZERO, lobpcg
from popout.engine.memory import aligned_empty, aligned_zeros
from popout.engine.multigrid import Multigrid
from popout.engine.steering import PlainSteering
from popout.engine.threads import each_chunk, sharing_threads

_STEPS_PER_LEVEL = 2
_DENSE_BLOCKS = 6  # A level of so many nodes for each vector is solved sooner densely.
NOISE = 0.1
_MOST_ON_HOST = 300_000  # Numbers in a block. Past that, a device's extra steps are quicker.


def random_start(level: Laplacian, width: int) -> Array:
    panels = aligned_zeros((width // WIDTH, level.size, WIDTH), level.precision)
    for seed, panel in enumerate(panels):
        blocks.fill_noise(panel, 1 / level.mass, seed)
        panel /= blocks.norms(panel, level.mass)
    return panels


def put_in_front(panels: Vectors, known: Array, mass: Array, device: Device) -> None:
    """Start from the `known` columns. A trace of the others stays, in case they are dependent."""
    for column, vector in enumerate(known.T[: len(panels) * WIDTH]):
        if (length := np.sqrt(vector**2 @ mass)) > 0:
            target = panels[column // WIDTH, :, column % WIDTH]
            target[:] = device.put(vector / length) + 1e-4 * target


def coarse_start(multigrid: Multigrid, width: int, device: Device) -> Vectors:
    """Solve on each level in turn, from the coarsest that is large enough to hold the block."""
    levels = multigrid.levels
    first = max(depth for depth, level in enumerate(levels) if depth == 0 or level.size > 3 * width)
    if first == 0:
        return device.put_block(random_start(levels[0], width))
    if (level := levels[first]) is levels[-1] or level.size <= _DENSE_BLOCKS * width:
        values, modes = multigrid.eigenpairs(first)
        values = values[1 : width + 1]
        vectors = blocks.to_panels(modes[:, 1 : width + 1], level.precision)
    else:
        start = random_start(level, width)
        found = lobpcg(level, PlainSteering(multigrid, first), start, width, None, 8)
        values, vectors = found.values, found.vectors
    for depth in range(first - 1, -1, -1):
        if device.lifted is not None and (depth == 0 or levels[depth].size * width > _MOST_ON_HOST):
            return device.lifted(multigrid, depth + 1, vectors, values[-1])
        vectors = _refine(multigrid, depth, vectors, values)
        if depth:
            steering = PlainSteering(multigrid, depth)
            found = lobpcg(levels[depth], steering, vectors, width, None, _STEPS_PER_LEVEL)
            values, vectors = found.values, found.vectors
    return vectors


def _refine(multigrid: Multigrid, depth: int, coarse: Array, values: Array) -> Array:
    """The next coarser level's vectors on level `depth`: noisy, then smoothed.

    Coarse levels overrate smooth modes beside local ones, so the block may lack a wanted mode.
    The noise holds some of every low mode, and the iteration cannot settle while it holds that one.
    """
    level, transfer = multigrid.levels[depth], multigrid.transfers[depth]
    panels = aligned_zeros((len(coarse), level.size, WIDTH), level.precision)
    nothing = np.zeros((level.size, WIDTH), level.precision)  # Never written, it takes no memory.
    sweep = (level.edges, level.diagonal, level.ground, level.mass, nothing[:1]), transfer.parents

    def refine(seed: int, panel: Array, source: Array) -> None:
        if values[-1] < 0.1 * transfer.lowest_lost:
            source += _smooth_noise(multigrid, depth + 1, values[-1], seed)
        else:
            panel += _smooth_noise(multigrid, depth, values[-1], seed)
        spare = aligned_empty(panel.shape, panel.dtype)
        each_chunk(smoother.sweep_backward, level.size, *sweep, source, nothing, panel, spare)
        each_chunk(smoother.sweep_backward, level.size, *sweep, nothing, nothing, spare, panel)

    sharing_threads(refine, list(zip(range(len(panels)), panels, coarse, strict=True)))
    return panels


def _smooth_noise(multigrid: Multigrid, depth: int, highest: float, seed: int) -> Array:
    level = multigrid.levels[depth]
    white, smooth = aligned_zeros((2, level.size, WIDTH), level.precision)
    blocks.fill_noise(white, level.mass, seed)
    Cycle(multigrid, (WIDTH,), depth)(white, max(highest / 2, ZERO), smooth)
    blocks.add_scaled(smooth, NOISE / blocks.norms(smooth, level.mass), smooth, 0.0)
    return np.asarray(smooth)
