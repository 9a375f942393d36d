"""How LOBPCG is preconditioned and constrained, for plain and for general problems."""

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array, Sparse
from popout.engine.devices import PROCESSOR, Device, Vectors
from popout.engine.lanes import WIDTH
from popout.engine.lobpcg import ZERO
from popout.engine.multigrid import Multigrid
from popout.engine.projector import Projector
from popout.engine.system import System

_FEW_CONSTRAINTS = 64


def shift_for(values: Array) -> float:
    """Small beside the block's eigenvalues, yet enough to keep the cycle far from singular."""
    return max(0.03 * float(values[-1]), ZERO)


class PlainSteering:
    """One level of a connected graph without repulsion, under y'M1 = 0."""

    is_semidefinite = True

    def __init__(self, multigrid: Multigrid, depth: int, device: Device = PROCESSOR) -> None:
        self.level, self.device = multigrid.levels[depth], device
        self.cycle = device.block_cycle(multigrid, depth)

    def constrain(self, *groups: Vectors) -> None:
        """LOBPCG takes the means out itself, and L does not see them."""

    def residual(self, x: Vectors, values: Array, out: Vectors) -> tuple[Array, Array]:
        return self.device.residual(self.level, x, values, out)

    def precondition(self, x: Vectors, values: Array, residuals: Vectors, out: Vectors) -> Array:
        self.cycle(residuals, shift_for(values), out)
        return np.full(len(values), shift_for(values))


class GeneralSteering:
    """Any system under C'y = 0."""

    def __init__(self, system: System, constraints: Sparse, device: Device) -> None:
        self._system, self.device = system, device
        self.is_semidefinite = system.repulsion is None
        self._lightness = device.put(1 / system.operator.mass)
        self._cycle = device.cycle(system.multigrid, (WIDTH,))
        orthogonal = Projector.orthogonal(constraints, system.operator.mass)
        self._orthogonal, self._smooth = orthogonal.on(device), None
        if system.repulsion is None and 1 < constraints.shape[1] <= _FEW_CONSTRAINTS:
            # Meeting a constraint by a local change leaves a spike, which costs many steps to
            # spread. Along the cycle's response to each constraint, it costs none.
            forces = device.put_block(blocks.to_panels(orthogonal.normals.toarray()))
            responses = device.zeros_like(forces)
            shift = shift_for(np.r_[0, system.multigrid.values[:WIDTH]])
            for force, response in device.parts(forces, responses):
                self._cycle(force, shift, response)
            directions = device.columns(responses, constraints.shape[1])
            self._smooth = Projector.along(orthogonal.normals, directions).on(device)

    def constrain(self, *groups: Vectors) -> None:
        for group in groups:
            for (part,) in self.device.parts(group):
                self._orthogonal.constrain(part)

    def residual(self, x: Vectors, values: Array, out: Vectors) -> tuple[Array, Array]:
        excesses = self.device.residual(self._system.operator, x, values, out)[1]
        norms = []
        for (part,) in self.device.parts(out):
            self._orthogonal.release(part)
            norms.append(self.device.norms(part, self._lightness))
        return np.ravel(norms), excesses

    def precondition(self, x: Vectors, values: Array, residuals: Vectors, out: Vectors) -> Array:
        shifts, device = np.full(len(values), shift_for(values)), self.device
        if self._system.repulsion is not None:
            # The matrix is indefinite, so the cycle stands in for |L - mu M| column by column.
            attraction = self._system.multigrid.levels[0]
            pulls = [
                device.dots(v, device.multiply(attraction, v, o)) for v, o in device.parts(x, out)
            ]
            shifts = np.max([-values, np.ravel(pulls), shifts], axis=0)
        parts = device.parts(residuals, out)
        for (residual, direction), shift in zip(parts, shifts.reshape(len(parts), -1), strict=True):
            if self._smooth is None:
                self._cycle(residual, shift, direction)
            else:
                self._smooth.release(residual)
                self._smooth.constrain(self._cycle(residual, shift, direction))
        return shifts
