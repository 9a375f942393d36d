"""An aggregation hierarchy, and its cycle: the preconditioner of both solvers."""

import numpy as np

from popout.engine import smoother
from popout.engine.arrays import Array
from popout.engine.coarsening import Transfer, coarsen
from popout.engine.control import checkpoint
from popout.engine.dense import dense_eigenpairs
from popout.engine.lanes import aligned_zeros
from popout.engine.laplacian import Laplacian
from popout.engine.threads import each_chunk

_COARSEST = 160
# Piecewise constant corrections are too stiff, so they fall short by about this factor.
_OVERCORRECTION = 1.6


class Multigrid:
    """Levels from fine to coarse, and all the eigenpairs of the last. It never changes."""

    def __init__(self, finest: Laplacian) -> None:
        self.levels = [finest]
        self.transfers: list[Transfer] = []
        while self.levels[-1].size > _COARSEST:
            checkpoint(f"multigrid level {len(self.levels)}")
            coarse, transfer = coarsen(self.levels[-1])
            self.levels.append(coarse)
            self.transfers.append(transfer)
        values, self.modes = dense_eigenpairs(self.levels[-1].dense(), self.levels[-1].mass)
        self.values = np.maximum(values, 0)
        self.visits = self._plan_visits()

    def _plan_visits(self) -> list[int]:
        """Two visits to a level (a W-cycle) wherever the work still shrinks from level to level."""
        visits, reached = [1], 1
        for depth, level in enumerate(self.levels[1:], 1):
            affordable = 2 * reached * level.edge_count <= 0.85**depth * self.levels[0].edge_count
            visits.append(2 if affordable and level is not self.levels[-1] else 1)
            reached *= visits[-1]
        return visits

    def __repr__(self) -> str:
        rows = zip(self.levels, self.visits, strict=True)
        lines = [
            f"{level.size:>10} {np.count_nonzero(level.edges[2]) // 2:>10} {n:>7}"
            for level, n in rows
        ]
        return "\n".join([f"{'nodes':>10} {'edges':>10} {'visits':>7}", *lines])


class Cycle:
    """Approximates (L + shift M)^-1 on level `top`, for rows of shape `lanes`: () or (8,).

    It is symmetric and positive definite. It owns scratch space, so each solve makes its own.
    """

    def __init__(self, multigrid: Multigrid, lanes: tuple[int, ...], top: int = 0) -> None:
        self._multigrid, self._top = multigrid, top
        precision = multigrid.levels[0].precision
        self._shift = np.zeros((1, *lanes), precision)
        # The extra row stays zero: it is the parent of nodes that have no aggregate.
        self._scratch = {
            depth: [
                aligned_zeros((level.size + 1, *lanes), precision)
                for _ in range(1 if depth == top else 4)
            ]
            for depth, level in enumerate(multigrid.levels[top:], top)
        }

    def __call__(self, b: Array, shift: float | Array, out: Array) -> Array:
        self._shift[:] = shift
        self._descend(self._top, b, out)
        return out

    def _descend(self, depth: int, b: Array, out: Array) -> None:
        grid = self._multigrid
        level = grid.levels[depth]
        size = level.size
        if depth == len(grid.transfers):
            gains = 1 / np.add.outer(grid.values, self._shift[0])
            out[:size] = grid.modes @ (gains * (grid.modes.T @ b[:size]))
            return
        coarse, transfer = grid.levels[depth + 1], grid.transfers[depth]
        x = self._scratch[depth][0]
        _, coarse_b, correction, second = self._scratch[depth + 1]
        sweep = level.edges, level.diagonal, level.mass, self._shift, b, x

        each_chunk(smoother.sweep_forward, size, *sweep)
        each_chunk(smoother.sweep_residual, size, level.edges, x, out)
        each_chunk(
            smoother.restrict, coarse.size, transfer.offsets, transfer.members, out, coarse_b
        )
        self._descend(depth + 1, coarse_b, correction)
        twice = grid.visits[depth + 1] == 2
        if twice:
            operator = coarse.edges, coarse.ground, coarse.mass, self._shift
            each_chunk(smoother.subtract_product, coarse.size, *operator, correction, coarse_b)
            self._descend(depth + 1, coarse_b, second)
            correction += second
        # Factors would compound down a chain of single visits and cost the cycle its definiteness.
        factor = _OVERCORRECTION if twice or coarse is grid.levels[-1] else 1.0
        each_chunk(smoother.prolong, size, transfer.parents, correction, factor, x)
        each_chunk(smoother.sweep_backward, size, *sweep, out)
