"""The Chebyshev route, on the graphs that it is for and on those that it has to give up."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from answers import dense_spectrum, rough_grid
from graph_kinds import by_lanczos, dense_matrix
from hard_graphs import dense_values, excess, from_edges
from networks import block_model, factions, power_law

import popout as po


def weakly_joined():
    parts = sp.block_diag([block_model(200, 2)] * 3, "csr")
    return parts + from_edges(600, [0, 250], [201, 401], [1e-5, 1e-7])


GRAPHS = {
    "blocks": lambda: block_model(900, 6),
    "power law": lambda: power_law(900),
    "one value 119 times": lambda: nx.to_scipy_sparse_array(nx.windmill_graph(120, 6)) * 1.0,
    "complete": lambda: sp.csr_array(1 - np.eye(400)),
    "bipartite": lambda: nx.to_scipy_sparse_array(nx.hypercube_graph(9)) * 1.0,
    "tiny values": weakly_joined,
}


@pytest.mark.parametrize("count", [1, 10, 30])
@pytest.mark.parametrize("name", GRAPHS)
def test_values_and_vectors_match_a_dense_solve(name, count):
    graph = GRAPHS[name]()
    found = po.embed(po.Graph(graph), n=count)
    assert found.report.routes == ("chebyshev",)
    assert excess(found.values, dense_values(graph, count)) <= 0.2
    degrees, y = graph.sum(axis=1), found.vectors
    residuals = (degrees[:, None] * y * (1 - found.values) - graph @ y) / np.sqrt(degrees)[:, None]
    assert np.linalg.norm(residuals, axis=0).max() < 1.1e-4


@pytest.mark.parametrize("tolerance", [1e-4, 1e-9])
def test_repulsion_keeps_the_balance(tolerance):
    graph = factions(600, 3)
    found = po.embed(po.Graph(graph), n=5, tolerance=tolerance)
    assert found.report.routes == ("chebyshev",)
    truth = dense_spectrum(graph)[0]
    np.testing.assert_allclose(found.values, truth[:5], rtol=tolerance)
    assert np.abs(abs(graph).sum(axis=1) @ found.vectors).max() < 1e-4


def test_a_large_network_takes_few_steps_on_any_number_of_threads(monkeypatch):
    graph, results = block_model(60_000, 10), []
    for threads in "13":
        monkeypatch.setenv("POPOUT_THREADS", threads)
        results.append(po.embed(po.Graph(graph), n=9))
    np.testing.assert_array_equal(results[0].vectors, results[1].vectors)
    np.testing.assert_allclose(results[0].values, by_lanczos(graph, 9), rtol=1e-4)
    assert results[0].report.iterations < 36


def test_a_picture_with_a_faint_hub_goes_on_to_the_multigrid():
    grid = rough_grid(4, 500)
    graph = grid + from_edges(2000, np.zeros(2000), np.arange(2000), np.full(2000, 1e-7))
    found = po.embed(po.Graph(graph))
    assert found.report.routes == ("multigrid",)
    assert excess(found.values, dense_values(graph, 6)) <= 1


def copies_taken(verb, kind):
    verb(po.Graph(dense_matrix(kind, 400)))
    matrix = dense_matrix(kind, 3000)
    tracemalloc.start()
    try:
        verb(po.Graph(matrix))
        return tracemalloc.get_traced_memory()[1] / matrix.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("verb", [po.embed, po.groups, po.figure])
def test_a_dense_affinity_is_copied_once(verb):
    assert copies_taken(verb, "plain") < 2


@pytest.mark.parametrize(("kind", "most"), [("directed", 2.9), ("outlying", 2.9), ("signed", 3.5)])
def test_other_dense_affinities_are_held_in_one_more_form_at_most(kind, most):
    assert copies_taken(po.groups, kind) < most


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sp.csr_array])
def test_a_directed_affinity_is_given_back_exactly(form):
    full = np.random.default_rng(0).random((400, 400))
    for table in (full, np.triu(full), full - np.eye(400) / 2):
        assert (po.Graph(form(table)).affinity().toarray() == table).all()


@pytest.mark.parametrize("dtype", [np.float32, np.int8, bool])
def test_a_dense_table_gives_the_graph_that_a_sparse_one_does(dtype):
    table = np.random.default_rng(0).integers(-1, 3, (500, 500)).astype(dtype)
    dense, sparse = (po.Graph(each).graph for each in (table, sp.csr_array(table)))
    for part in (type(dense).whole_attraction, type(dense).whole_repulsion, lambda g: g.directed):
        assert part(dense) is part(sparse) or not (part(dense) != part(sparse)).nnz


def test_faint_repulsion_keeps_its_small_values():
    ends = sp.triu(power_law(700, 3)).nonzero()
    signs = np.where(np.random.default_rng(0).random(len(ends[0])) < 0.2, -1e-5, 1)
    graph = from_edges(700, *ends, signs)
    assert excess(po.embed(po.Graph(graph)).values, dense_spectrum(graph)[0][:6]) <= 0.2
