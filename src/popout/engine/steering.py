"""How LOBPCG is preconditioned and constrained, for plain and for general problems."""

import itertools

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array, Sparse
from popout.engine.lanes import WIDTH
from popout.engine.lobpcg import ZERO
from popout.engine.multigrid import Cycle, Multigrid
from popout.engine.projector import Projector
from popout.engine.system import System

_FEW_CONSTRAINTS = 64


def shift_for(values: Array) -> float:
    """Small beside the block's eigenvalues, yet enough to keep the cycle far from singular."""
    return max(0.1 * float(values[-1]), ZERO)


class PlainSteering:
    """One level of a connected graph without repulsion, under y'M1 = 0."""

    def __init__(self, multigrid: Multigrid, depth: int) -> None:
        self.level = multigrid.levels[depth]
        self.cycle = Cycle(multigrid, (WIDTH,), depth)

    def constrain(self, *groups: Array) -> None:
        """LOBPCG takes the means out itself, and L does not see them."""

    def residual(self, x: Array, values: Array, out: Array) -> Array:
        return blocks.residual(self.level, x, values, out)

    def precondition(self, x: Array, values: Array, residuals: Array, out: Array) -> Array:
        for residual, direction in zip(residuals, out, strict=True):
            self.cycle(residual, shift_for(values), direction)
        return np.full(len(values), shift_for(values))


class GeneralSteering:
    """Any system under C'y = 0."""

    def __init__(self, system: System, constraints: Sparse) -> None:
        self._system, self._mass = system, system.operator.mass
        self._cycle = Cycle(system.multigrid, (WIDTH,))
        self._orthogonal = self._smooth = Projector.orthogonal(constraints, self._mass)
        if system.repulsion is None and 1 < constraints.shape[1] <= _FEW_CONSTRAINTS:
            # Meeting a constraint by a local change leaves a spike, which costs many steps to
            # spread. Along the cycle's response to each constraint, it costs none.
            normals = self._orthogonal.normals.toarray()
            forces = blocks.to_panels(normals)
            shift = shift_for(np.r_[0, system.multigrid.values[:WIDTH]])
            responses = [self._cycle(force, shift, np.empty_like(force)) for force in forces]
            directions = blocks.to_columns(np.array(responses))[:, : normals.shape[1]]
            self._smooth = Projector.along(self._orthogonal.normals, directions)

    def constrain(self, *groups: Array) -> None:
        for panel in itertools.chain(*groups):
            self._orthogonal.constrain(panel)

    def residual(self, x: Array, values: Array, out: Array) -> Array:
        blocks.residual(self._system.operator, x, values, out)
        for panel in out:
            self._orthogonal.release(panel)
        return np.ravel([blocks.norms(panel, 1 / self._mass) for panel in out])

    def precondition(self, x: Array, values: Array, residuals: Array, out: Array) -> Array:
        shifts = np.full(len(values), shift_for(values))
        if self._system.repulsion is not None:
            # The matrix is indefinite, so the cycle stands in for |L - mu M| column by column.
            attraction = self._system.multigrid.levels[0]
            pulls = [blocks.dots(v, attraction.multiply(v, o)) for v, o in zip(x, out, strict=True)]
            shifts = np.max([-values, np.ravel(pulls), shifts], axis=0)
        for residual, shift, direction in zip(
            residuals, shifts.reshape(-1, WIDTH), out, strict=True
        ):
            if self._smooth is self._orthogonal:
                self._cycle(residual, shift, direction)
            else:
                self._smooth.release(residual)
                self._smooth.constrain(self._cycle(residual, shift, direction))
        return shifts
