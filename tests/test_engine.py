import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import skimage.data
import threadpoolctl
from answers import cliques, dense_spectrum, rough_grid
from hard_graphs import dense_values, excess, hard_graph, photo_graph
from networks import power_law

import popout as po
from popout.engine import eigen, linear
from popout.engine.cycle import Cycle
from popout.engine.sparse import canonical, membership
from popout.engine.system import System
from popout.engine.threads import single_threaded_blas


def system_of(graph, ground=None, exact=False):
    graph = canonical(graph)
    return System(graph, graph.sum(axis=1) + (0 if ground is None else ground), ground, exact=exact)


@pytest.mark.parametrize("seed", range(45))
def test_no_eigenvector_is_missed(seed):
    graph, count = hard_graph(seed)[1], (6, 6, 1, 6, 14)[seed % 5]
    found = po.embed(po.Graph(graph), n=count)
    assert excess(found.values, dense_values(graph, count)) <= 1
    degrees, y = graph.sum(axis=1), found.vectors
    np.testing.assert_allclose(y.T * degrees @ y, np.eye(count), atol=1e-9)
    assert np.abs(degrees @ y).max() < 1e-6 * np.sqrt(degrees.sum())
    residuals = (degrees[:, None] * y * (1 - found.values) - graph @ y) / np.sqrt(degrees)[:, None]
    assert np.linalg.norm(residuals, axis=0).max() < 2e-4


def test_a_photo_matches_arpack_in_few_steps():
    graph = photo_graph(skimage.data.astronaut()[::3, ::3])
    degrees = sp.diags_array(graph.sum(axis=1))
    truth = scipy.sparse.linalg.eigsh(degrees - graph, 7, degrees, sigma=-1e-9)[0][1:]
    found = po.embed(po.Graph(graph))
    np.testing.assert_allclose(found.values, truth, rtol=1e-3)
    assert found.report.routes == ("multigrid",) and found.report.iterations <= 10


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    points, results = np.random.default_rng(0).random((40_000, 2)), []
    photo = skimage.data.chelsea()
    for threads in "125":
        monkeypatch.setenv("POPOUT_THREADS", threads)
        vectors = np.hstack([po.embed(po.Points(points), n=n).vectors for n in (6, 18)])
        results.append((vectors, po.figure(po.Image(photo)).saliency))
    for vectors, saliency in results[1:]:
        np.testing.assert_array_equal(vectors, results[0][0])
        np.testing.assert_array_equal(saliency, results[0][1])


@pytest.mark.parametrize("factor", [1e-200, 1e-20, 1e30, 1e200])
def test_the_weights_unit_does_not_matter(factor):
    graph = rough_grid(25, 30)
    np.testing.assert_allclose(
        po.embed(po.Graph(graph * factor)).values, dense_values(graph, 6), rtol=1e-3
    )


def test_a_tight_tolerance_gives_the_dense_vectors():
    graph = rough_grid(25, 30)
    values, vectors = dense_spectrum(graph)
    found = po.embed(po.Graph(graph), n=3, tolerance=1e-9)
    np.testing.assert_allclose(found.values, values[:3], rtol=1e-9)
    np.testing.assert_allclose(np.abs(found.vectors), np.abs(vectors[:, :3]), atol=1e-6)


def test_each_further_component_adds_a_zero():
    found = po.embed(po.Graph(cliques(4, 5, 1, 6)), n=4)
    np.testing.assert_allclose(found.values, [0, 0, 0, 6 / 5], atol=1e-12)
    assert found.report.components == (6, 5, 4, 1)


def test_a_weightless_node_follows_its_neighbour():
    graph = sp.block_diag([rough_grid(20, 25), [[0]]], "lil")
    graph[0, 500] = graph[500, 0] = 1e-40
    found = po.embed(po.Graph(graph), n=2)
    np.testing.assert_allclose(found.vectors[500] * (1 - found.values), found.vectors[0], rtol=1e-6)


def test_a_repeated_value_does_not_hide_behind_a_cluster():
    graph = hard_graph(203)[1]
    assert excess(po.embed(po.Graph(graph), n=14).values, dense_values(graph, 14)) <= 0.1


def test_many_vectors_of_a_photo_match_a_dense_solve():
    graph = photo_graph(skimage.data.astronaut()[::12, ::12])
    found = po.embed(po.Graph(graph), n=40)
    assert found.report.routes == ("multigrid",)
    assert excess(found.values, dense_values(graph, 40)) <= 0.2


def test_a_warm_start_saves_steps():
    scene = po.Graph(rough_grid(70, 80))
    cold = po.embed(scene)
    warm = po.embed(scene, start=cold)
    assert warm.report.iterations < cold.report.iterations
    np.testing.assert_allclose(warm.values, cold.values, rtol=1e-3)


def test_cancelling_stops_a_solve_and_spoils_nothing():
    scene, stop, steps = po.Graph(rough_grid(70, 80)), threading.Event(), []
    before = threadpoolctl.threadpool_info()

    def progress(step):
        steps.append(step)
        if "eigenvectors" in step:
            stop.set()

    with pytest.raises(po.Cancelled):
        po.embed(scene, cancel=stop, progress=progress)
    assert sum("eigenvectors" in step for step in steps) == 1
    assert all(library in threadpoolctl.threadpool_info() for library in before)
    np.testing.assert_array_equal(
        po.embed(scene).values, po.embed(po.Graph(rough_grid(70, 80))).values
    )


def test_an_unconverged_solve_raises_with_its_partial_result(monkeypatch):
    for module in (eigen, linear):
        monkeypatch.setattr(module, "_SINGLE_PRECISION_STEPS", 0)
        monkeypatch.setattr(module, "_MOST_STEPS", 1)
    graph = rough_grid(40, 40)
    with pytest.raises(po.ConvergenceError) as stop:
        po.embed(po.Graph(graph))
    assert stop.value.partial.vectors.shape == (1600, 6)
    with pytest.raises(po.ConvergenceError):
        linear.solve(system_of(graph, np.eye(1600)[0]), np.ones((1600, 1)))


def test_the_check_overrules_a_false_success():
    with pytest.raises(po.ConvergenceError):
        eigen.checked(
            eigen.Eigenpairs(np.zeros(2), np.ones((4, 2)) / 2, np.zeros(2), "any"), np.ones(4), 1e-4
        )


@pytest.mark.parametrize("columns", [1, 3, 11])
@pytest.mark.parametrize("spread", [1, 4])
def test_linear_solves_match_a_direct_one(columns, spread):
    random = np.random.default_rng(columns)
    system = system_of(rough_grid(100, 90, spread=spread), (random.random(9000) < 0.002) * 1.0)
    b = system.ground[:, None] * random.uniform(-1, 1, (9000, columns))
    found = linear.solve(system, b)
    truth = scipy.sparse.linalg.spsolve(system.matrix().tocsc(), b).reshape(b.shape)
    assert np.abs(found.x - truth).max() < 3e-4 and found.iterations <= 30


def test_coarse_levels_are_galerkin_products():
    grid = system_of(rough_grid(30, 30), np.linspace(0, 1, 900), exact=True).multigrid
    for fine, coarse, transfer in zip(grid.levels, grid.levels[1:], grid.transfers, strict=False):
        sums = membership(transfer.parents, coarse.size)
        np.testing.assert_allclose(
            sums @ fine.matrix().toarray() @ sums.T, coarse.matrix().toarray(), atol=1e-12
        )
        assert coarse.size < fine.size / 2.5
    assert "900" in repr(grid)


def test_the_cycle_is_symmetric_and_positive():
    grid = system_of(rough_grid(190, 180), exact=True).multigrid
    x = np.random.default_rng(0).normal(size=(190 * 180, 8))
    products = x.T @ Cycle(grid, (8,))(x, 1e-4, np.empty_like(x))
    np.testing.assert_allclose(products, products.T, rtol=1e-7)
    assert np.linalg.eigvalsh(products).min() > 0


def test_blas_is_held_to_one_thread_whichever_thread_solves():
    def counts():
        return {
            each["num_threads"]
            for each in threadpoolctl.threadpool_info()
            if each["user_api"] == "blas"
        }

    def solving():
        with single_threaded_blas():
            return counts()

    before = counts()
    with ThreadPoolExecutor(1) as other:
        assert solving() == other.submit(solving).result() == solving() == {1}
    assert counts() == before


@pytest.mark.parametrize("seed", range(3))
def test_constraints_on_a_network_with_more_loose_nodes_than_vectors(seed):
    graph = sp.block_diag([power_law(3000), sp.csr_array((70, 70))], "csr")
    normals = np.random.default_rng(seed).normal(size=(3070, 2))
    found = po.embed(po.Graph(graph), po.Constraint(normals), n=3)
    assert found.values.max() < 1e-12 and found.report.iterations < 20
    np.testing.assert_allclose(normals.T @ found.vectors, 0, atol=1e-8)
