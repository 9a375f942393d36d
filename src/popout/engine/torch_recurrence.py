"""The Chebyshev recurrence in PyTorch: `Recurrence` for a whole block at once, in float64."""

import torch

from popout.engine.arrays import Array
from popout.engine.devices import Vectors
from popout.engine.slabs import SLAB
from popout.engine.system import System
from popout.engine.torch_memory import Memory, as_panels, holding, rows_of, side_by_side


class TorchRecurrence:
    def __init__(self, memory: Memory, system: System) -> None:
        level, self._memory = memory.whole(system), memory
        self.mass, self._mass = system.mass * system.scale, level.mass * float(system.scale)
        self._shares = (level.mass / level.mass.sum()).T
        rows = rows_of(level.matrix)
        self._matrix = holding(level.matrix, level.matrix.values() / level.mass[rows, 0])
        self._loops = (rows == level.matrix.col_indices()).double()

    def noise(self, count: int) -> Vectors:
        white = self._memory.noise(len(self.mass), count * SLAB)
        white /= (self._mass * len(self.mass)).sqrt()
        return as_panels(white, SLAB)

    def product(self, a: Vectors, b: Vectors) -> Array:
        found = self._memory.get(side_by_side(a).T @ (self._mass * side_by_side(b)))
        return (found + found.T) / 2

    def column_products(self, a: Vectors, b: Vectors) -> Array:
        weighted = self._mass * side_by_side(a)
        return self._memory.get(torch.stack([(weighted * side_by_side(c)).sum(0) for c in (a, b)]))

    def mix(self, x: Vectors, coefficients: Array) -> None:
        side_by_side(x).copy_(side_by_side(x) @ self._memory.put(coefficients))

    def filter(self, x: Vectors, spare: Vectors, low: float, high: float, degrees: Array) -> None:
        """All slabs get the highest of the degrees, since one wide product is the quickest."""
        centred = torch.add(self._matrix.values(), self._loops, alpha=-(low + high) / 2)
        matrix, gain, degree = holding(self._matrix, centred), 2 / (high - low), degrees.max()
        y, other = side_by_side(x), side_by_side(spare)
        for step in range(degree):
            other.addmm_(matrix, y, beta=-1 if step else 0, alpha=-2 * gain if step else -gain)
            y, other = other.sub_(self._shares @ other), y
        if degree % 2:
            x.copy_(spare)

    def residual(self, x: Vectors, values: Array, out: Vectors) -> None:
        x, out = side_by_side(x), side_by_side(out)
        torch.addcmul(self._matrix @ x, x, self._memory.put(-values), out=out)
        out -= self._shares @ out
