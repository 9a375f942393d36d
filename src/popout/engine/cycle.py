"""The multigrid cycle on the processor: large levels on all cores, small ones in one kernel."""

import itertools
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.lanes import WIDTH
from popout.engine.memory import aligned_zeros
from popout.engine.multigrid import DOWN, UP, Multigrid
from popout.engine.smoother import (
    combine,
    restrict_residual,
    solve_coarsest,
    sweep_backward,
    sweep_forward,
)
from popout.engine.threads import each_chunk, sharing_threads


class Cycle:
    """Approximates (L + shift M)^-1 on level `top`, for rows of shape `lanes`: () or (8,).

    It is symmetric and positive definite. It owns scratch space, so each solve makes its own.
    """

    def __init__(self, multigrid: Multigrid, lanes: tuple[int, ...], top: int = 0) -> None:
        self._grid, self._top = multigrid, top
        levels, small = multigrid.levels, multigrid.first_small
        self._shift = np.zeros((1, *lanes), levels[0].precision)
        # Each level's x, b and two corrections. An extra row stays zero: it is the parent of
        # nodes that have no aggregate.
        ends = np.cumsum([0, *(level.size + 1 for level in levels[small:])])
        self._packed = aligned_zeros((4, ends[-1], *lanes), levels[0].precision)
        self._scratch = {
            depth: list(self._packed[:, first:last])
            for depth, (first, last) in enumerate(itertools.pairwise(ends), small)
        }
        for depth in range(top, small):
            shape = (1 if depth == top else 4, levels[depth].size + 1, *lanes)
            self._scratch[depth] = list(aligned_zeros(shape, levels[0].precision))
        runs = itertools.groupby(multigrid.steps(top), lambda step: step[1] >= small)
        self._runs: list[tuple[bool, Any]] = [
            (is_small, np.array(list(steps)) if is_small else list(steps))
            for is_small, steps in runs
        ]

    def __call__(self, b: Array, shift: float | Array, out: Array) -> Array:
        grid, top = self._grid, self._scratch[self._top]
        self._shift[:] = shift
        if self._top < grid.first_small:
            top[1:] = b, out
        else:
            top[1][:-1] = b
        for is_small, steps in self._runs:
            if is_small:
                _run_small(steps, grid.first_small, *grid.packed, self._shift, self._packed)
            else:
                for step in steps:
                    self._run_large(*step)
        if self._top >= grid.first_small:
            out[:] = top[2][:-1]
        return out

    def _run_large(self, kind: int, depth: int, again: int) -> None:
        grid = self._grid
        level, transfer, size = (
            grid.levels[depth],
            grid.transfers[depth],
            grid.levels[depth + 1].size,
        )
        shifted = level.edges, level.diagonal, level.ground, level.mass, self._shift
        (x, b, *corrections), (_, coarse_b, first, second) = (
            self._scratch[depth],
            self._scratch[depth + 1],
        )
        if kind == DOWN:
            each_chunk(sweep_forward, level.size, shifted, bool(again), corrections[0], b, x)
            lists = transfer.parents, transfer.offsets, transfer.ascending
            each_chunk(restrict_residual, size, level.edges, lists, x, coarse_b)
        else:
            combine(size, first, second, grid.visits[depth + 1] == 2, grid.factors[depth + 1])
            each_chunk(
                sweep_backward,
                level.size,
                shifted,
                transfer.parents,
                first,
                b,
                x,
                corrections[again],
            )


class BlockCycle:
    """The cycle on every panel of a block, several at once."""

    def __init__(self, multigrid: Multigrid, top: int = 0) -> None:
        self._grid, self._top = multigrid, top
        self._idle: list[Cycle] = []

    def __call__(self, b: Array, shift: float, out: Array) -> None:
        sharing_threads(self._on_panel, list(zip(b, itertools.repeat(shift), out)))

    def _on_panel(self, b: Array, shift: float, out: Array) -> None:
        try:
            cycle = self._idle.pop()
        except IndexError:
            cycle = Cycle(self._grid, (WIDTH,), self._top)
        cycle(b, shift, out)
        self._idle.append(cycle)


@kernel
def _run_small(
    steps: Array,
    small: int,
    table: Array,
    factors: Array,
    arrays: tuple[Any, ...],
    modes: Array,
    values: Array,
    shift: Array,
    scratch: Array,
) -> None:
    """`Cycle._run_large` for levels of one chunk, where calls from Python would cost the most."""
    parts, columns, weights, diagonal, ground, mass, parents, offsets, ascending = arrays
    for kind, depth, again in steps:
        size, row, edge, _ = table[depth - small]
        x, b, out = scratch[0, row:], scratch[1, row:], scratch[2 + again, row:]
        if kind != DOWN and kind != UP:
            solve_coarsest(modes, values, shift, b, out)
            continue
        edges = parts[3 * row :], columns[edge:], weights[edge:]
        shifted = edges, diagonal[row:], ground[row:], mass[row:], shift
        count, below, _, visits = table[depth - small + 1]
        if kind == DOWN:
            sweep_forward(0, size, shifted, again == 1, scratch[2, row:], b, x)
            lists = parents[row:], offsets[row:], ascending[row:]
            restrict_residual(0, count, edges, lists, x, scratch[1, below:])
        else:
            combine(count, scratch[2, below:], scratch[3, below:], visits == 2, factors[depth + 1])
            sweep_backward(0, size, shifted, parents[row:], scratch[2, below:], b, x, out)
