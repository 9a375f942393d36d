"""Arrays laid out for the kernels."""

import math
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.threads import in_parallel

_LINE, _HUGE_PAGE = 64, 2 << 20


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """An array that starts on a cache line, so that no row straddles two.

    One of a few megabytes lies in whole huge pages, which NumPy asks for from 4 MB on. Faults on
    small pages would take a quarter of the solve of a small photo.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    unit = _HUGE_PAGE if _HUGE_PAGE < size < 3.5 * _HUGE_PAGE else _LINE
    memory = np.empty((-(-size // unit) + 1) * unit, np.uint8)
    offset = -memory.ctypes.data % unit
    return memory[offset : offset + size].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    return _filled(aligned_empty(shape, dtype), None)


def copied(array: Array, dtype: Any) -> Array:
    """A flat array in another type."""
    return _filled(np.empty(len(array), dtype), array)


def _filled(array: Array, source: Array | None) -> Array:
    """The first touch of a page costs more than writing it, so the threads share large arrays."""
    flat, step = array.reshape(-1), 2 * _HUGE_PAGE // array.itemsize

    def fill(span: slice) -> None:
        flat[span] = 0 if source is None else source[span]

    in_parallel(
        fill, [(slice(first, first + step),) for first in range(0, max(len(flat), 1), step)]
    )
    return array
