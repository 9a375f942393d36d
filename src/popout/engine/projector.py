"""Projection onto the solutions of C'y = 0, with C kept sparse."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.sparse.linalg import splu

from popout.engine.arrays import Array, Sparse
from popout.engine.devices import Device, Vectors

_DENSE_CONSTRAINTS = 1000


@dataclass(frozen=True)
class Projector:
    """I - Z (C'Z)^-1 C': it meets the constraints C by moving along the directions Z."""

    normals: Sparse
    directions: Sparse | Array
    invert: Callable[[Array], Array]

    @classmethod
    def orthogonal(cls, constraints: Sparse, mass: Array) -> "Projector":
        """The M-orthogonal projector, Z = M^-1 C. Constraints may repeat or imply each other."""
        lengths = np.sqrt(constraints.power(2).T @ (1 / mass))
        normals = scipy.sparse.csr_array(constraints @ scipy.sparse.diags_array(1 / lengths))
        return cls.along(normals, scipy.sparse.diags_array(1 / mass) @ normals)

    @classmethod
    def along(cls, normals: Sparse, directions: Sparse | Array) -> "Projector":
        small = scipy.sparse.csc_array(normals.T @ directions)
        count = small.shape[0]
        if count <= _DENSE_CONSTRAINTS:
            unit = 1 / np.sqrt(small.diagonal())
            units = np.outer(unit, unit)
            inverse = scipy.linalg.pinvh(small.toarray() * units, rtol=1e-13) * units
            return cls(normals, directions, lambda forces: inverse @ forces)

        ridge = 1e-11 * scipy.sparse.eye_array(count, format="csc")
        factor = splu(small + ridge, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})

        def invert(forces: Array) -> Array:
            # The ridge admits dependent constraints; one refinement takes its bias out again.
            first = factor.solve(forces)
            return np.asarray(first + factor.solve(forces - small @ first))

        return cls(normals, directions, invert)

    def on(self, device: Device) -> "Projection":
        normals, directions = self.normals, self.directions
        sides = map(device.put, (normals, normals.T, directions, directions.T))
        return Projection(lambda forces: device.put(self.invert(device.get(forces))), *sides)


@dataclass(frozen=True)
class Projection:
    """A projector with its matrices on a device."""

    invert: Callable[[Vectors], Vectors]
    normals: Vectors
    normal_rows: Vectors
    directions: Vectors
    direction_rows: Vectors

    def constrain(self, vectors: Vectors) -> None:
        vectors -= self.directions @ self.invert(self.normal_rows @ vectors)

    def release(self, residuals: Vectors) -> None:
        """The transpose: take out of residuals the forces that the constraints exert."""
        residuals -= self.normals @ self.invert(self.direction_rows @ residuals)
