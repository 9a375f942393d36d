"""The products and the block algebra in PyTorch, all in float64."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from popout.engine.arrays import Array
from popout.engine.devices import Device, Vectors
from popout.engine.laplacian import Laplacian
from popout.engine.memory import aligned_zeros
from popout.engine.multigrid import Multigrid
from popout.engine.torch_cycle import TorchCycle
from popout.engine.torch_memory import memory_of, side_by_side
from popout.engine.torch_recurrence import TorchRecurrence
from popout.engine.torch_start import lifted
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
    out_of_memory = (torch.cuda.OutOfMemoryError,)
    where = staticmethod(torch.where)
    zeros_like = staticmethod(torch.zeros_like)

    def __init__(self, place: Any) -> None:
        self.place = place
        # A tensor knows which GPU "cuda" stands for.
        self._memory = memory = memory_of(self.zeros((1,)).device)
        self.put, self.get = memory.put, memory.get
        self.cycle, self.recurrence = partial(TorchCycle, memory), partial(TorchRecurrence, memory)
        self.lifted, self.block_cycle = partial(lifted, memory), self._block_cycle

    def _block_cycle(self, multigrid: Multigrid, top: int) -> Callable[..., Any]:
        cycle = self.cycle(multigrid, (), top)
        return lambda b, shift, out: cycle(side_by_side(b), shift, side_by_side(out))

    def named(self, route: str) -> str:
        return f"{route} on {self.place}"

    def zeros(self, shape: tuple[int, ...], dtype: Any = None) -> Vectors:
        return torch.zeros(tuple(shape), dtype=torch.float64, device=self.place)

    def put_block(self, panels: Array) -> Vectors:
        return self.put(panels).transpose(0, 1).contiguous().transpose(0, 1)

    def parts(self, *each: Vectors) -> list[Any]:
        return [tuple(map(side_by_side, each))]

    def columns(self, panels: Vectors, count: int, factor: float = 1.0) -> Array:
        # Into huge pages that the threads have touched: first touches cost more than the copy.
        columns = aligned_zeros((panels.shape[1], count))
        torch.from_numpy(columns).copy_(side_by_side(panels)[:, :count] * float(factor))
        return columns

    def multiply(self, operator: Laplacian, x: Vectors, out: Vectors) -> Vectors:
        return out.copy_(self._memory.level(operator).matrix @ x)

    def gram(
        self, operator: Laplacian, x: Vectors, p: Vectors, w: Vectors
    ) -> tuple[Array, Array, Array]:
        level, new = self._memory.level(operator), side_by_side(w)
        others = torch.hstack([level.matrix @ new, level.mass * new, level.mass])
        products = self.get(torch.vstack([side_by_side(each).T @ others for each in (x, p, w)]))
        return products[:, : new.shape[1]], products[:, new.shape[1] : -1], products[:, -1]

    def recombine(
        self, x: Vectors, p: Vectors, w: Vectors, coefficients: Array, offsets: Array
    ) -> None:
        x, p, w = map(side_by_side, (x, p, w))
        of_x, of_p, of_w, added = self.put(np.vstack([coefficients, offsets])).split(x.shape[1])
        x[:], p[:] = torch.addmm(added, x, of_x).addmm_(p, of_p).addmm_(w, of_w).chunk(2, 1)

    def residual(
        self, operator: Laplacian, x: Vectors, values: Array, out: Vectors
    ) -> tuple[Array, Array]:
        level, x, out = self._memory.level(operator), side_by_side(x), side_by_side(out)
        torch.addcmul(level.matrix @ x, level.mass * x, self.put(-values), out=out)
        squares, excesses = self.get(torch.stack([(out**2 / level.mass).sum(0), (out * x).sum(0)]))
        return np.sqrt(squares), excesses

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
