"""Alpha by a pinned solve on the matting Laplacian (Levin, Lischinski and Weiss, 2008, Eq. 12)."""

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array
from popout.engine.jit import kernel
from popout.engine.linear import solve
from popout.engine.system import System
from popout.fitted.mattes import FITTED

_TOLERANCE = 0.025
_LEAST_PULL = 1e-5  # Settles a pixel that no window ties to a known one.


def solve_alpha(
    colours: Array, kept: Array, alpha: Array, band: Array, wanted: Array, pull: Array
) -> Array:
    """`alpha`, with the `band` solved for: the least of a'La + sum pull (a - wanted)^2.

    `colours` is (rows, columns, 3). `wanted` and `pull` have an entry for each pixel of the band.
    Pixels that are not `kept` take no part.
    """
    count = len(wanted)
    nodes = np.full(band.shape, -1, np.int32)
    nodes[band] = np.arange(count)
    stencils = np.zeros((count, 25), np.float32)
    _add_windows(colours, kept, nodes, FITTED.flatness, stencils)
    ground = np.maximum(pull, _LEAST_PULL, dtype=float)
    sources = ground * wanted
    links = scipy.sparse.csr_array(_links(stencils, nodes, alpha, ground, sources), (count, count))
    # Some weights are negative, but the whole is positive definite, which is all that it takes.
    system = System(links, np.ones(count), ground)
    # The tolerance is relative, so solve for alpha + 1, which is never near zero.
    found = solve(system, (sources + ground)[:, None], wanted[:, None] + 1, _TOLERANCE)
    solved = alpha.copy()
    solved[band] = np.clip(found.x[:, 0] - 1, 0, 1)
    return solved


@kernel
def _add_windows(
    colours: Array, kept: Array, nodes: Array, flatness: float, stencils: Array
) -> None:
    """Each 3 x 3 window adds (1 + u_i . u_j) / 9 to its pairs, for its whitened colours u."""
    u = np.empty((3, 9))
    for y in range(nodes.shape[0] - 2):
        for x in range(nodes.shape[1] - 2):
            last, is_whole = -1, True
            for k in range(9):
                last = max(last, nodes[y + k // 3, x + k % 3])
                is_whole &= kept[y + k // 3, x + k % 3]
            if last < 0 or not is_whole:
                continue
            for c in range(3):
                mean = 0.0
                for k in range(9):
                    u[c, k] = colours[y + k // 3, x + k % 3, c]
                    mean += u[c, k] / 9
                for k in range(9):
                    u[c, k] -= mean
            _whiten(u, flatness)
            for i in range(9):
                node = nodes[y + i // 3, x + i % 3]
                if node >= 0:
                    first = 12 - 5 * (i // 3) - i % 3
                    for j in range(9):
                        weight = 1 / 9 + u[0, i] * u[0, j] + u[1, i] * u[1, j] + u[2, i] * u[2, j]
                        stencils[node, first + 5 * (j // 3) + j % 3] += weight


@kernel
def _whiten(u: Array, flatness: float) -> None:
    """Divide the columns by the Cholesky factor of uu' + flatness I."""
    rr = gg = bb = flatness
    rg = rb = gb = 0.0
    for k in range(9):
        r, g, b = u[0, k], u[1, k], u[2, k]
        rr, gg, bb = rr + r * r, gg + g * g, bb + b * b
        rg, rb, gb = rg + r * g, rb + r * b, gb + g * b
    per_r = 1 / np.sqrt(rr)
    rg, rb = rg * per_r, rb * per_r
    per_g = 1 / np.sqrt(gg - rg * rg)
    gb = (gb - rg * rb) * per_g
    per_b = 1 / np.sqrt(bb - rb * rb - gb * gb)
    for k in range(9):
        u[0, k] *= per_r
        u[1, k] = (u[1, k] - rg * u[0, k]) * per_g
        u[2, k] = (u[2, k] - rb * u[0, k] - gb * u[1, k]) * per_b


@kernel
def _links(
    stencils: Array, nodes: Array, alpha: Array, ground: Array, sources: Array
) -> tuple[Array, Array, Array]:
    """The band's own links, as CSR. Those to known pixels go into `ground` and `sources`."""
    weights, columns = np.empty(stencils.size), np.empty(stencils.size, np.int32)
    starts, end = np.zeros(len(stencils) + 1, np.int32), 0
    for y in range(nodes.shape[0]):
        for x in range(nodes.shape[1]):
            node = nodes[y, x]
            if node < 0:
                continue
            for k in range(25):
                weight = stencils[node, k]
                if k == 12 or weight == 0:
                    continue
                row, column = y + k // 5 - 2, x + k % 5 - 2
                if nodes[row, column] < 0:
                    ground[node] += weight
                    sources[node] += weight * alpha[row, column]
                else:
                    weights[end], columns[end] = weight, nodes[row, column]
                    end += 1
            starts[node + 1] = end
    return weights[:end], columns[:end], starts
