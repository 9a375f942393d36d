"""The products, the smoother and the transfers in PyTorch, all in float64."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import torch

from popout.engine.arrays import Array
from popout.engine.devices import Device, Vectors
from popout.engine.lanes import WIDTH
from popout.engine.laplacian import Laplacian
from popout.engine.multigrid import DOWN, UP, Multigrid
from popout.errors import InputError

# Gauss-Seidel is sequential. Two Jacobi steps with Chebyshev's weights for [1/2, 2] damp as much.
_DAMPINGS = (0.5617, 1.3895)


def opened(name: Any) -> Device:
    """The device, once it has shown that it works."""
    try:
        place = torch.device(name)
        if place.type == "cuda" and not torch.cuda.is_available():
            raise RuntimeError("PyTorch sees no GPU")
        torch.zeros(1, device=place).cpu()
        # Apple's GPU has no float64, so it runs networks and leaves the solves to the kernels.
        device = Device() if place.type == "mps" else TorchDevice(place)
    except (RuntimeError, TypeError, AssertionError, ImportError) as error:
        raise InputError(f"device {name!r} cannot be used: {str(error).splitlines()[0]}") from None
    device.place = place
    return device


class TorchDevice(Device):
    def __init__(self, place: Any) -> None:
        self.place = place
        self.get(self.put(scipy.sparse.eye_array(1)) @ self.zeros((1, 1)))
        self.route = f"multigrid on {self.place}"
        self.cycle = partial(_Cycle, self)
        self._sent: dict[Laplacian, tuple[Vectors, Vectors, Vectors]] = {}

    def put(self, matrix: Any) -> Vectors:
        if not scipy.sparse.issparse(matrix):
            return torch.tensor(
                np.ascontiguousarray(matrix), dtype=torch.float64, device=self.place
            )
        rows = scipy.sparse.csr_array(matrix, dtype=float, copy=True)
        rows.sum_duplicates()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            parts = map(torch.from_numpy, (rows.indptr, rows.indices, rows.data))
            return torch.sparse_csr_tensor(
                *parts, rows.shape, device=self.place, check_invariants=False
            )

    def get(self, vectors: Vectors) -> Array:
        return vectors.cpu().numpy()

    def zeros(self, shape: tuple[int, ...], dtype: Any = None) -> Vectors:
        return torch.zeros(tuple(shape), dtype=torch.float64, device=self.place)

    def level(self, operator: Laplacian) -> tuple[Vectors, Vectors, Vectors]:
        """The matrix, and its diagonal and masses as columns."""
        if operator not in self._sent:
            matrix = operator.matrix()
            columns = (self.put(each[:, None]) for each in (matrix.diagonal(), operator.mass))
            self._sent[operator] = self.put(matrix), next(columns), next(columns)
        return self._sent[operator]

    def multiply(self, operator: Laplacian, x: Vectors, out: Vectors) -> Vectors:
        return out.copy_((self.level(operator)[0] @ x.reshape(len(x), -1)).reshape(x.shape))

    def gram(
        self, operator: Laplacian, x: Vectors, p: Vectors, w: Vectors
    ) -> tuple[Array, Array, Array]:
        (matrix, _, mass), basis, new = self.level(operator), _columns(x, p, w), _columns(w)
        products = self.get(basis.T @ torch.hstack([matrix @ new, mass * new, mass]))
        return products[:, : new.shape[1]], products[:, new.shape[1] : -1], products[:, -1]

    def recombine(
        self, x: Vectors, p: Vectors, w: Vectors, coefficients: Array, offsets: Array
    ) -> None:
        both = _columns(x, p, w) @ self.put(coefficients) + self.put(offsets)
        x[:], p[:] = both.reshape(len(both), 2, -1, WIDTH).permute(1, 2, 0, 3)

    def residual(
        self, operator: Laplacian, x: Vectors, values: Array, out: Vectors
    ) -> tuple[Array, Array]:
        matrix, _, mass = self.level(operator)
        for panel, own, target in zip(x, self.put(values.reshape(-1, WIDTH)), out, strict=True):
            target.copy_(matrix @ panel - mass * panel * own)
        norms, excesses = self.get(torch.stack([(out**2 / mass).sum(1).sqrt(), (out * x).sum(1)]))
        return norms.ravel(), excesses.ravel()

    def dots(self, a: Vectors, b: Vectors) -> Array:
        return self.get((a * b).sum(0))

    def norms(self, panel: Vectors, mass: Vectors) -> Array:
        return self.get((mass @ panel**2).sqrt())

    def add_scaled(self, x: Vectors, keep: Array | float, y: Vectors, gain: Array | float) -> None:
        x.mul_(self.put(keep)).addcmul_(y, self.put(gain))


def _columns(*groups: Vectors) -> Vectors:
    return torch.hstack([panel for panels in groups for panel in panels])


class _Cycle:
    """The steps of `Multigrid.steps`, as `Cycle` takes them."""

    def __init__(
        self, device: TorchDevice, grid: Multigrid, lanes: tuple[int, ...], top: int = 0
    ) -> None:
        self._device, self._grid, self._top = device, grid, top
        self._levels = list(map(device.level, grid.levels))
        sums = [transfer.matrix() for transfer in grid.transfers]
        self._transfers = [(device.put(each), device.put(each.T)) for each in sums]
        self._modes, self._values = device.put(grid.modes), device.put(grid.values[:, None])

    def __call__(self, rows: Vectors, shift: float | Array, out: Vectors) -> Vectors:
        grid, shifts = self._grid, self._device.put(shift)
        extras = [mass * shifts for _, _, mass in self._levels]
        inverses = [
            1 / (level[1] + extra) for level, extra in zip(self._levels, extras, strict=True)
        ]
        b, x, found = {self._top: rows.reshape(len(rows), -1)}, {}, dict[int, Vectors]()

        def left(depth: int, guess: Vectors) -> Vectors:
            return b[depth] - self._levels[depth][0] @ guess - extras[depth] * guess

        for kind, depth, again in grid.steps(self._top):
            if kind == DOWN:
                b[depth] = left(depth, found[depth]) if again else b[depth]
                x[depth] = _DAMPINGS[0] * inverses[depth] * b[depth]
                x[depth].addcmul_(inverses[depth], left(depth, x[depth]), value=_DAMPINGS[1])
                b[depth + 1] = self._transfers[depth][0] @ left(depth, x[depth])
            elif kind == UP:
                x[depth] += self._transfers[depth][1] @ (grid.factors[depth + 1] * found[depth + 1])
                for damping in _DAMPINGS:
                    x[depth].addcmul_(inverses[depth], left(depth, x[depth]), value=damping)
                found[depth] = found[depth] + x[depth] if again else x[depth]
            else:
                found[depth] = self._modes @ (self._modes.T @ b[depth] / (self._values + shifts))
        return out.copy_(found[self._top].reshape(out.shape))
