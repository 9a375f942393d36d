"""Arrays laid out for the kernels."""

import math
from typing import Any

import numpy as np

from popout.engine.arrays import Array

_LINE, _HUGE_PAGE = 64, 2 << 20


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """It starts on a cache line, so that no row straddles two.

    One of a few megabytes lies in whole huge pages, which NumPy asks for from 4 MB on. Faults on
    small pages would take a quarter of the solve of a small photo.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    unit = _HUGE_PAGE if _HUGE_PAGE < size < 3.5 * _HUGE_PAGE else _LINE
    memory = np.empty((-(-size // unit) + 1) * unit, np.uint8)
    offset = -memory.ctypes.data % unit
    return memory[offset : offset + size].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array
