"""Linear systems (L_A + diag(ground) + R) x = b, by conjugate gradients on the multigrid."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from popout.engine import blocks
from popout.engine.arrays import Array
from popout.engine.control import checkpoint, record
from popout.engine.devices import Device, Vectors, device_for
from popout.engine.lanes import WIDTH
from popout.engine.system import System
from popout.engine.threads import single_threaded_blas
from popout.errors import ConvergenceError

TOLERANCE = 1e-4
# Keeps the cycle finite. A region tied to the rest by less than this stays where it started.
_SHIFT = 1e-13
_SINGLE_PRECISION_STEPS = 60
_MOST_STEPS = 2000


@dataclass(frozen=True)
class Solution:
    """`error` estimates the largest error of any entry, relative to the largest entry."""

    x: Array
    error: float
    iterations: int


def solve(
    system: System, b: Array, start: Array | None = None, tolerance: float = TOLERANCE
) -> Solution:
    """Solve for the columns of `b`, (nodes x k). The matrix has to be positive semi-definite."""
    if tolerance < 1e-6:
        system = system.in_double_precision
    count, device = b.shape[1], device_for(system.size)
    with single_threaded_blas():
        residuals = device.put_block(_as_rows(system.inward(b) * system.scale))
        if start is None:
            x = device.zeros_like(residuals)
        else:
            x = device.put_block(_as_rows(system.inward(start).copy()))
        cycle = device.cycle(system.multigrid, () if count == 1 else (WIDTH,))
        runs = [
            _conjugate_gradients(system, device, cycle, part, residual, tolerance)
            for part, residual in device.parts(x, residuals)
        ]
    errors, steps = zip(*runs, strict=True)
    columns = device.get(x).T if count == 1 else device.columns(x, count)
    found = Solution(system.outward(columns), float(np.max(errors)), max(steps))
    if found.error <= tolerance:
        record(device.named("multigrid"), found.iterations, found.error)
        return found
    if system.precision == np.float32:
        return solve(system.in_double_precision, b, start, tolerance)
    raise ConvergenceError(f"the linear solve did not converge in {found.iterations} steps", found)


def _as_rows(columns: Array) -> Array:
    """One column as a plain vector, which costs an eighth of a panel; more as panels."""
    single = columns.shape[1] == 1
    return np.ascontiguousarray(columns.T, np.float64) if single else blocks.to_panels(columns)


def _conjugate_gradients(
    system: System,
    device: Device,
    cycle: Callable[..., Vectors],
    x: Vectors,
    r: Vectors,
    tolerance: float,
) -> tuple[float, int]:
    """Improve `x` in place; `r` comes in as b. The flexible form forgives a float32 cycle."""
    operator, dots = system.operator, device.kept_dots
    limit = _SINGLE_PRECISION_STEPS if system.precision == np.float32 else _MOST_STEPS
    rounded, z = device.zeros((2, *x.shape), system.precision)
    direction, product = device.zeros((2, *x.shape))
    if x.any():
        r -= device.multiply(operator, x, product)
    curvature = 1.0
    for step in range(limit + 1):
        rounded[:] = r
        cycle(rounded, _SHIFT, z)
        # The preconditioned residual is the cycle's estimate of the error itself.
        change, largest = device.peaks(z, x)  # The one time in a step that the host waits.
        error = float(change) / max(float(largest), 1e-200)
        if not error > tolerance / 4 or step == limit:
            break
        checkpoint(f"linear solve: step {step + 1}, error {min(error, 1):.0e}")
        device.add_scaled(direction, -dots(product, z) / curvature if step else 0.0, z, 1.0)
        curvature = dots(direction, device.multiply(operator, direction, product))
        curvature = device.where(curvature > 0, curvature, np.inf)
        length = dots(direction, r) / curvature
        device.add_scaled(x, 1.0, direction, length)
        device.add_scaled(r, 1.0, product, -length)
    return error, step
