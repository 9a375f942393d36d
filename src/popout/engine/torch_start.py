"""Starting vectors for LOBPCG, carried to the finest level on the device."""

import torch

from popout.engine.arrays import Array
from popout.engine.devices import Vectors
from popout.engine.lanes import WIDTH
from popout.engine.lobpcg import ZERO
from popout.engine.multigrid import Multigrid
from popout.engine.starts import NOISE
from popout.engine.torch_cycle import TorchCycle
from popout.engine.torch_memory import Memory, as_panels

_DAMPING, _SWEEPS = 0.7, 4


def lifted(memory: Memory, grid: Multigrid, top: int, coarse: Array, highest: float) -> Vectors:
    """The panels of level `top`, smoothed on each finer one, with noise as in `starts`."""
    x = torch.hstack(list(memory.put(coarse)))
    for depth in reversed(range(top)):
        level = memory.level(grid.levels[depth])
        x = memory.transfer(grid.levels[depth], grid.transfers[depth])[1] @ x
        gain = -_DAMPING / (level.diagonal + ZERO * level.mass)
        for _ in range(_SWEEPS):
            x.addcmul_(level.matrix @ x, gain)
    noise = memory.noise(*x.shape).mul_(level.mass.sqrt())
    TorchCycle(memory, grid, ())(noise, max(highest / 2, ZERO), noise)
    x.addcmul_(noise, NOISE / (level.mass.T @ noise**2).sqrt())
    return as_panels(x, WIDTH)
