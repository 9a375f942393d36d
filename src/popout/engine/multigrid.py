"""An aggregation hierarchy, and the plan of its cycle: the preconditioner of both solvers."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from popout.engine.arrays import Array
from popout.engine.coarsening import Transfer, coarsen
from popout.engine.control import checkpoint
from popout.engine.dense import dense_eigenpairs
from popout.engine.laplacian import Laplacian
from popout.engine.threads import chunks

DOWN, UP, SOLVE = range(3)
_COARSEST = 160
# Piecewise constant corrections are too stiff, so they fall short by about this factor.
_OVERCORRECTION = 1.6


def _solved(level: Laplacian) -> tuple[Array, Array]:
    values, modes = dense_eigenpairs(level.matrix().toarray(), level.mass)
    return np.maximum(values, 0), modes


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
        self.values, self.modes = _solved(self.levels[-1])
        self.visits = self._plan_visits()
        # Factors would compound down a chain of single visits and cost the cycle its definiteness.
        self.factors = np.where(np.r_[self.visits[:-1], 2] == 2, _OVERCORRECTION, 1.0)
        self.first_small = sum(len(chunks(level.size)) > 1 for level in self.levels)

    def _plan_visits(self) -> list[int]:
        """Two visits to a level (a W-cycle) wherever the work still shrinks from level to level."""
        visits, reached = [1], 1
        for depth, level in enumerate(self.levels[1:], 1):
            affordable = 2 * reached * level.edge_count <= 0.85**depth * self.levels[0].edge_count
            # Deep down, one visit to the level above the exact solve does as well as two.
            settled = depth >= len(self.levels) - (2 if depth > 3 else 1)
            visits.append(2 if affordable and not settled else 1)
            reached *= visits[-1]
        return visits

    def eigenpairs(self, depth: int) -> tuple[Array, Array]:
        """All those of a small level."""
        is_last = depth == len(self.transfers)
        return (self.values, self.modes) if is_last else _solved(self.levels[depth])

    def steps(self, depth: int, again: int = 0) -> Iterator[tuple[int, int, int]]:
        """One visit to a level: each step's kind and depth, and whether it is a second visit."""
        if depth == len(self.transfers):
            yield SOLVE, depth, again
            return
        yield DOWN, depth, again
        for visit in range(self.visits[depth + 1]):
            yield from self.steps(depth + 1, visit)
        yield UP, depth, again

    @cached_property
    def packed(self) -> tuple[Array, Array, tuple[Array, ...], Array, Array]:
        """The small levels end to end, each with a spare row, for one kernel to take them all."""
        levels, transfers = self.levels[self.first_small :], self.transfers[self.first_small :]
        rows = np.cumsum([0, *(level.size + 1 for level in levels)])
        edges = np.cumsum([0, *(level.edge_count for level in levels)])
        table = np.column_stack(
            [np.diff(rows) - 1, rows[:-1], edges[:-1], self.visits[self.first_small :]]
        )

        def joined(arrays: list[Array], starts: Array) -> Array:
            whole = np.zeros(starts[-1], arrays[0].dtype if arrays else np.uint32)
            for array, start in zip(arrays, starts, strict=False):
                whole[start : start + len(array)] = array
            return whole

        arrays = (
            *(
                joined([level.edges[k] for level in levels], starts)
                for k, starts in enumerate((3 * rows, edges, edges))
            ),
            *(
                joined([getattr(level, name) for level in levels], rows)
                for name in ("diagonal", "ground", "mass")
            ),
            *(
                joined([getattr(each, name) for each in transfers], rows)
                for name in ("parents", "offsets", "ascending")
            ),
        )
        return table, self.factors, arrays, np.ascontiguousarray(self.modes.T), self.values

    def __repr__(self) -> str:
        rows = zip(self.levels, self.visits, strict=True)
        lines = [
            f"{level.size:>10} {np.count_nonzero(level.edges[2]) // 2:>10} {n:>7}"
            for level, n in rows
        ]
        return "\n".join([f"{'nodes':>10} {'edges':>10} {'visits':>7}", *lines])
