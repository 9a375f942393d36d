import numba
import numpy as np
import pytest
import scipy.sparse as sp
from answers import rough_grid

from popout.engine import blocks, slabs, tiles
from popout.engine.cycle import BlockCycle, Cycle
from popout.engine.sparse import canonical, side_of
from popout.engine.system import System


def grid_of(height, width):
    graph = canonical(rough_grid(height, width))
    return System(graph, graph.sum(axis=1), exact=True).multigrid


@pytest.mark.parametrize("span", [8, 16])
def test_tiles_multiply_in_registers_of_either_width(span, monkeypatch):
    monkeypatch.setattr(tiles, "_span", lambda _: span)
    random = np.random.default_rng(0)
    a, b = (random.normal(size=shape).astype("f4") for shape in [(9, 11), (12, 16)])
    out = np.ones((9, 16))
    numba.njit(lambda out, a, b: tiles.add_product(out, a, b, (16, 12, 32), (11, 1), 10))(out, a, b)
    np.testing.assert_allclose(out[1:], 1 + a[1:, 1:] @ b[2:], atol=1e-5)
    assert (out[0] == 1).all()


@pytest.mark.parametrize(("panels", "resting"), [(1, 0), (2, 0), (3, 0), (3, 2)])
def test_panels_match_plain_products(panels, resting):
    level, random = grid_of(13, 11).levels[0], np.random.default_rng(0)
    x, p, w = random.normal(size=(3, panels, 143, 8))
    new = blocks.to_columns(w[resting:])
    basis = np.hstack([blocks.to_columns(x), blocks.to_columns(p), new])
    energy, overlap, sums = blocks.gram(level, x, p, w[resting:])
    np.testing.assert_allclose(energy, basis.T @ level.matrix().toarray() @ new, atol=1e-10)
    np.testing.assert_allclose(overlap, basis.T * level.mass @ new, atol=1e-10)
    np.testing.assert_allclose(sums, level.mass @ basis, atol=1e-10)

    coefficients, offsets = (
        random.normal(size=(3, 8 * panels, 16 * panels)),
        random.random(16 * panels),
    )
    coefficients[2, : 8 * resting] = coefficients[..., 8 * (2 * panels - resting) :] = 0
    coefficients = np.vstack(coefficients)
    expected = blocks.to_columns(np.r_[x, p, w]) @ coefficients + offsets
    w[:resting] = np.nan  # What has no coefficient is not read.
    blocks.recombine(x, p, w, coefficients, offsets)
    np.testing.assert_allclose(blocks.to_columns(np.r_[x, p]), expected, atol=1e-12)


@pytest.mark.parametrize("count", [1, 3])
def test_slabs_match_plain_products(count):
    random = np.random.default_rng(0)
    x, mass = random.normal(size=(count, 143, 16)), random.random(143)
    columns, weighted = np.hstack(x), x * mass[:, None]
    np.testing.assert_allclose(
        slabs.symmetric_product(x, weighted, mass), columns.T * mass**2 @ columns, atol=1e-12
    )
    np.testing.assert_allclose(
        slabs.column_products(x, weighted, mass), [mass @ columns**2, mass**2 @ columns**2]
    )
    slabs.mix(x, coefficients := random.normal(size=(16 * count, 16 * count)))
    np.testing.assert_allclose(np.hstack(x), columns @ coefficients, atol=1e-12)


def test_cycles_side_by_side_give_what_one_does(monkeypatch):
    monkeypatch.setenv("POPOUT_THREADS", "7")
    grid = grid_of(190, 180)
    b, out = np.random.default_rng(0).normal(size=(2, 3, 190 * 180, 8))
    BlockCycle(grid)(b, 1e-4, out)
    for panel, found in zip(b, out, strict=True):
        np.testing.assert_array_equal(found, Cycle(grid, (8,))(panel, 1e-4, np.empty_like(panel)))


@pytest.mark.parametrize("shift", [-2, 0, 2])
def test_a_matrix_parts_by_sign(shift):
    matrix = canonical(sp.random_array((30, 30), density=0.2, rng=0))
    matrix.data = np.round(2 * matrix.data - 1 + shift, 1)
    for sign in (1, -1):
        side = side_of(matrix, sign)
        np.testing.assert_array_equal(side.toarray(), np.maximum(sign * matrix.toarray(), 0))
        assert side.data.all()
