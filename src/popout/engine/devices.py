"""Where the solvers' vectors live. The solvers are written against `Device` alone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from popout.engine import blocks
from popout.engine.cycle import BlockCycle, Cycle
from popout.engine.laplacian import Laplacian
from popout.engine.memory import aligned_zeros
from popout.engine.recurrence import Recurrence
from popout.errors import InputError, missing_extra

Vectors = Any  # A device's own arrays. What the host decides by comes back in NumPy.
_FEWEST_NODES = 5000  # Fewer are solved sooner than they are sent.


def _peaks(*vectors: Vectors) -> list[float]:
    """The largest magnitude in each."""
    return [float(max(each.max(), -each.min())) for each in vectors]


class Device:
    """The processor, by the Numba kernels. Each attribute has a second form in `TorchDevice`."""

    place: Any = "cpu"  # Where a network runs.
    out_of_memory: tuple[type[Exception], ...] = ()
    put: Callable[[Any], Vectors] = staticmethod(lambda matrix: matrix)
    get: Callable[[Vectors], Any] = staticmethod(np.asarray)
    zeros: Callable[..., Vectors] = staticmethod(aligned_zeros)
    # A block is an array of panels. It is worked on in `parts`: here, one panel at a time.
    put_block: Callable[[Any], Vectors] = staticmethod(lambda panels: panels)
    zeros_like: Callable[[Vectors], Vectors] = staticmethod(
        lambda x: aligned_zeros(x.shape, x.dtype)
    )
    parts: Callable[..., list[Any]] = staticmethod(lambda *each: list(zip(*each, strict=True)))
    columns: Callable[..., Any] = staticmethod(blocks.to_columns)
    multiply: Callable[..., Vectors] = staticmethod(Laplacian.multiply)
    gram: Callable[..., Any] = staticmethod(blocks.gram)
    recombine: Callable[..., None] = staticmethod(blocks.recombine)
    residual: Callable[..., Any] = staticmethod(blocks.residual)
    dots: Callable[..., Any] = staticmethod(blocks.dots)
    # Dots that stay on the device, for `where` and `add_scaled`: to fetch one is to wait for it.
    kept_dots: Callable[..., Vectors] = staticmethod(blocks.dots)
    where: Callable[..., Vectors] = staticmethod(np.where)
    peaks: Callable[..., Any] = staticmethod(_peaks)
    norms: Callable[..., Any] = staticmethod(blocks.norms)
    add_scaled: Callable[..., None] = staticmethod(blocks.add_scaled)
    cycle: Callable[..., Callable[..., Vectors]] = Cycle
    block_cycle: Callable[..., Callable[..., Any]] = BlockCycle
    recurrence: Callable[..., Any] = Recurrence
    # A start on the finest level, straight from any coarser one. The kernels go level by level.
    lifted: Callable[..., Vectors] | None = None

    def named(self, route: str) -> str:
        """A solver's name in the report."""
        return route


PROCESSOR = Device()
_chosen: ContextVar[Device] = ContextVar("device", default=PROCESSOR)


@contextmanager
def computing_on(device: Any) -> Iterator[None]:
    """None or "cpu" for the kernels; else PyTorch, on a device such as "cuda" or "torch:cpu"."""
    chosen = PROCESSOR if device in (None, "cpu") else _opened(device)
    token = _chosen.set(chosen)
    try:
        yield
    except chosen.out_of_memory:
        raise InputError(
            f"device {device!r} has too little free memory for this; "
            "ask for fewer vectors or groups, or leave the device out"
        ) from None
    finally:
        _chosen.reset(token)


def device_for(size: int) -> Device:
    return _chosen.get() if size >= _FEWEST_NODES else PROCESSOR


def torch_place() -> Any:
    """Where a network should run."""
    return _chosen.get().place


def _opened(device: Any) -> Device:
    try:
        from popout.engine.torch_device import opened
    except ImportError:
        raise missing_extra(f"device {device!r} needs PyTorch", "deep") from None
    return opened(device.removeprefix("torch:") if isinstance(device, str) else device)
