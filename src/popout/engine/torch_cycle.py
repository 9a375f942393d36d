"""The multigrid cycle in PyTorch, in few calls: on a GPU a small level costs as much as a large."""

from itertools import pairwise

import numpy as np
import torch

from popout.engine.arrays import Array
from popout.engine.devices import Vectors
from popout.engine.multigrid import Multigrid
from popout.engine.torch_memory import Level, Memory, holding, rows_of

# Gauss-Seidel is sequential. Two Jacobi steps with Chebyshev's weights for [1/2, 2] damp as much.
# Together they add (_SUM - _PRODUCT J) r, for the matrix J and residual r divided by the diagonal.
_SUM, _PRODUCT = 0.5617 + 1.3895, 0.5617 * 1.3895
# The level solved densely has at most so many nodes, and entries for each one of the top level.
_DENSE_NODES, _DENSE_ENTRIES = 4096, 8
_RUNG = 4.0  # Shifts are rounded to its powers, so that one factorisation serves many steps.
_KEPT_SHIFTS = 6
_RIDGES = 10.0 ** np.arange(-15, 6, 2)


class TorchCycle:
    """Approximates (L + shift M)^-1 on level `top`. It is symmetric and positive definite."""

    def __init__(
        self, memory: Memory, grid: Multigrid, lanes: tuple[int, ...], top: int = 0
    ) -> None:
        most = min(_DENSE_NODES, (_DENSE_ENTRIES * grid.levels[top].edge_count) ** 0.5)
        last = top + sum(level.size > most for level in grid.levels[top:-1])
        self._levels = [memory.level(level) for level in grid.levels[top : last + 1]]
        self._transfers = [
            memory.transfer(grid.levels[depth], grid.transfers[depth]) for depth in range(top, last)
        ]
        # The exact solve takes the place of the hierarchy's own: one visit, and the same factor.
        self._plan = [(grid.visits[d], float(grid.factors[d])) for d in range(top + 1, last)]
        self._plan.append((1, float(grid.factors[-1])))
        self._shifted: dict[float, _Shifted] = {}

    def __call__(self, b: Vectors, shift: float | Array, out: Vectors) -> Vectors:
        rungs = np.round(np.log(np.nan_to_num(shift, nan=1.0, posinf=1.0)) / np.log(_RUNG))
        rungs = np.broadcast_to(rungs, b.shape[1])
        # Under repulsion each column has its own shift. Neighbours that agree share a cycle.
        edges = [0, *np.flatnonzero(np.diff(rungs)) + 1, len(rungs)]
        for first, end in pairwise(edges):
            out[:, first:end] = self._at(_RUNG ** float(rungs[first])).apply(b[:, first:end])
        return out

    def _at(self, shift: float) -> "_Shifted":
        found = self._shifted.pop(shift, None)
        if len(self._shifted) == _KEPT_SHIFTS:
            del self._shifted[next(iter(self._shifted))]  # The one unused for longest.
        self._shifted[shift] = found or _Shifted(self._levels, self._transfers, self._plan, shift)
        return self._shifted[shift]


class _Shifted:
    """The cycle for one shift, made on the device.

    The sparse levels' equations are divided by their diagonal, which makes smoothing one call.
    """

    def __init__(
        self,
        levels: list[Level],
        transfers: list[tuple[Vectors, Vectors]],
        plan: list[tuple[int, float]],
        shift: float,
    ) -> None:
        diagonals = [torch.add(level.diagonal, level.mass, alpha=shift)[:, 0] for level in levels]
        self._half = _half_inverse(levels[-1].matrix, diagonals[-1].sqrt()[:, None])
        diagonals[-1] = torch.ones_like(diagonals[-1])
        self._plan, self._diagonal = plan, diagonals[0][:, None]
        self._steps = []
        for depth, (sums, spread) in enumerate(transfers):
            matrix, fine, coarse = levels[depth].matrix, diagonals[depth], diagonals[depth + 1]
            rows = rows_of(matrix)
            divided = torch.where(rows == matrix.col_indices(), 1.0, matrix.values() / fine[rows])
            shares = fine[sums.col_indices()] / coarse[rows_of(sums)]
            self._steps.append((holding(matrix, divided), holding(sums, shares), spread))

    def apply(self, b: Vectors) -> Vectors:
        return self._visit(0, b / self._diagonal)

    def _visit(self, depth: int, b: Vectors) -> Vectors:
        if depth == len(self._steps):
            return self._half.T @ (self._half @ b)
        (matrix, restrict, spread), (visits, factor) = self._steps[depth], self._plan[depth]
        x = torch.addmm(b, matrix, b, beta=_SUM, alpha=-_PRODUCT)
        coarse_b = restrict @ torch.addmm(b, matrix, x, alpha=-1)
        coarse_x = self._visit(depth + 1, coarse_b)
        if visits == 2:
            left = torch.addmm(coarse_b, self._steps[depth + 1][0], coarse_x, alpha=-1)
            coarse_x += self._visit(depth + 1, left)
        x = torch.addmm(x, spread, coarse_x, alpha=factor)
        left = torch.addmm(b, matrix, x, alpha=-1)
        return x.add_(torch.addmm(left, matrix, left, beta=_SUM, alpha=-_PRODUCT))


def _half_inverse(matrix: Vectors, root: Vectors) -> Vectors:
    """H such that H'H inverts `matrix` with the diagonal `root`^2.

    The product of the halves is positive definite however it rounds; a whole inverse is not.
    """
    scaled = matrix.to_dense().div_(root).div_(root.T)
    for ridge in _RIDGES:
        # Rounding can leave a nearly singular level slightly indefinite.
        scaled.fill_diagonal_(1 + ridge)
        lower, failure = torch.linalg.cholesky_ex(scaled)
        if not failure:
            break
    return torch.linalg.solve_triangular(lower, torch.diag(1 / root[:, 0]), upper=False)
