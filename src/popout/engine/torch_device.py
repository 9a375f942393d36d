"""The products and the block algebra in PyTorch, all in float64."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse
import torch

from popout.engine.arrays import Array
from popout.engine.devices import Device, Vectors
from popout.engine.lanes import WIDTH
from popout.engine.laplacian import Laplacian
from popout.engine.torch_cycle import TorchCycle
from popout.engine.torch_memory import memory_of
from popout.errors import InputError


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
    where = staticmethod(torch.where)

    def __init__(self, place: Any) -> None:
        self.place = place
        # A tensor knows which GPU "cuda" stands for.
        self._memory = memory_of(self.zeros((1,)).device)
        self.put, self.cycle = self._memory.put, partial(TorchCycle, self._memory)
        self.get(self.put(scipy.sparse.eye_array(1)) @ self.zeros((1, 1)))
        self.route = f"multigrid on {self.place}"

    def get(self, vectors: Vectors) -> Array:
        return vectors.cpu().numpy()

    def zeros(self, shape: tuple[int, ...], dtype: Any = None) -> Vectors:
        return torch.zeros(tuple(shape), dtype=torch.float64, device=self.place)

    def multiply(self, operator: Laplacian, x: Vectors, out: Vectors) -> Vectors:
        matrix = self._memory.level(operator).matrix
        return out.copy_((matrix @ x.reshape(len(x), -1)).reshape(x.shape))

    def gram(
        self, operator: Laplacian, x: Vectors, p: Vectors, w: Vectors
    ) -> tuple[Array, Array, Array]:
        level, basis, new = self._memory.level(operator), _columns(x, p, w), _columns(w)
        products = self.get(
            basis.T @ torch.hstack([level.matrix @ new, level.mass * new, level.mass])
        )
        return products[:, : new.shape[1]], products[:, new.shape[1] : -1], products[:, -1]

    def recombine(
        self, x: Vectors, p: Vectors, w: Vectors, coefficients: Array, offsets: Array
    ) -> None:
        both = _columns(x, p, w) @ self.put(coefficients) + self.put(offsets)
        x[:], p[:] = both.reshape(len(both), 2, -1, WIDTH).permute(1, 2, 0, 3)

    def residual(
        self, operator: Laplacian, x: Vectors, values: Array, out: Vectors
    ) -> tuple[Array, Array]:
        level = self._memory.level(operator)
        matrix, mass = level.matrix, level.mass
        for panel, own, target in zip(x, self.put(values.reshape(-1, WIDTH)), out, strict=True):
            target.copy_(matrix @ panel - mass * panel * own)
        norms, excesses = self.get(torch.stack([(out**2 / mass).sum(1).sqrt(), (out * x).sum(1)]))
        return norms.ravel(), excesses.ravel()

    def dots(self, a: Vectors, b: Vectors) -> Array:
        return self.get(self.kept_dots(a, b))

    def kept_dots(self, a: Vectors, b: Vectors) -> Vectors:
        return (a * b).sum(0)

    def peaks(self, *vectors: Vectors) -> Array:
        return self.get(torch.stack([torch.linalg.vector_norm(each, np.inf) for each in vectors]))

    def norms(self, panel: Vectors, mass: Vectors) -> Array:
        return self.get((mass @ panel**2).sqrt())

    def add_scaled(
        self, x: Vectors, keep: Vectors | float, y: Vectors, gain: Vectors | float
    ) -> None:
        keep, gain = (self.put(f) if isinstance(f, np.ndarray) else f for f in (keep, gain))
        if torch.is_tensor(keep) or keep != 1:
            x.mul_(keep)
        if torch.is_tensor(gain):
            x.addcmul_(y, gain)
        else:
            x.add_(y, alpha=gain)


def _columns(*groups: Vectors) -> Vectors:
    return torch.hstack([panel for panels in groups for panel in panels])
