"""Constrained, signed and pinned solutions against dense ones."""

import itertools

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse as sp
from answers import dense_spectrum, marks_at, rough_grid
from hard_graphs import from_edges

import popout as po
from popout.bias.bias import pose
from popout.engine import subspace
from popout.methods.pinned import propagate

SIZES = [(6, 7), (24, 25)]  # One for the dense route and one for the iterative.


def signed_grid(shape, pairs):
    size, random = np.prod(shape), np.random.default_rng(1)
    return rough_grid(*shape) - from_edges(
        size, *random.integers(size, size=(2, pairs)), random.random(pairs)
    )


def assert_same(found, truth):
    count = len(found.values)
    np.testing.assert_allclose(found.values, truth[0][:count], rtol=1e-3, atol=1e-9)
    cosine = np.corrcoef(found.vectors[:, 0], truth[1][: len(found.vectors), 0])[0, 1]
    assert abs(cosine) > 0.999


@pytest.mark.parametrize("shape", SIZES)
@pytest.mark.parametrize("pairs", [2, 400])
@pytest.mark.parametrize("count", [1, 5])
def test_repulsion(shape, pairs, count):
    signed = signed_grid(shape, pairs)
    assert_same(po.embed(po.Graph(signed), n=count), dense_spectrum(signed))
    apart = po.Graph(signed.maximum(0), repulsion=(-signed).maximum(0))
    assert_same(po.embed(apart, n=count), dense_spectrum(signed))


@pytest.mark.parametrize(
    ("shape", "count"), [((6, 7), 5), ((24, 25), 3), ((24, 25), 90), ((40, 45), 1050)]
)
@pytest.mark.parametrize("pairs", [0, 100])
def test_linear_constraints(shape, count, pairs):
    signed = signed_grid(shape, pairs)
    rules = sp.random_array((signed.shape[0], count), density=4 / signed.shape[0], rng=0).toarray()
    rules = np.column_stack([rules, rules[:, 0] - 2 * rules[:, 1]])
    found = po.embed(po.Graph(signed), po.Constraint(sp.csr_array(rules)), n=3)
    assert_same(found, dense_spectrum(signed, rules))
    assert np.abs(rules.T @ found.vectors).max() < 1e-8


@pytest.mark.parametrize("shape", SIZES)
@pytest.mark.parametrize("pairs", [0, 100])
def test_must_links_are_equalities(shape, pairs):
    signed = signed_grid(shape, pairs).tolil()
    signed[0, 40] = signed[40, 0] = -0.5 * bool(pairs)
    unit = np.eye(signed.shape[0])
    truth = dense_spectrum(
        signed, np.column_stack([unit[0] - unit[40], unit[40] - unit[9], unit[3] - unit[30]])
    )
    assert_same(po.embed(po.Graph(signed), po.MustLink([(0, 40), (40, 9), (3, 30)]), n=3), truth)
    assert_same(
        po.embed(po.Graph(signed), po.Marks(marks_at(len(unit), [0, 9, 40], [3, 30])), n=3), truth
    )


@pytest.mark.parametrize("dense_columns", [1500, 0])
def test_a_subspace_with_a_constraint(monkeypatch, dense_columns):
    monkeypatch.setattr(subspace, "_DENSE_COLUMNS", dense_columns)
    graph, random = rough_grid(24, 25), np.random.default_rng(0)
    basis, rule = (
        np.eye(60)[np.arange(600) // 10] + (random.random((600, 60)) < 0.01),
        random.normal(size=600),
    )
    found = po.embed(po.Graph(graph), po.Subspace(sp.csr_array(basis)), po.Constraint(rule), n=3)
    assert_same(found, dense_spectrum(graph, rule, basis))


def test_cannot_links_repel_in_embed():
    graph = rough_grid(6, 7)
    repelled = graph - from_edges(42, [0], [41], [graph.sum() / 42])
    assert_same(po.embed(po.Graph(graph), po.CannotLink([(0, 41)]), n=2), dense_spectrum(repelled))


@pytest.mark.parametrize("shape", SIZES)
@pytest.mark.parametrize("by", ["attraction", "repulsion"])
def test_preference_is_the_slides_dummy_nodes(shape, by):
    graph = rough_grid(*shape).toarray()
    values = np.random.default_rng(0).uniform(-1, 1, len(graph))
    links = np.maximum(np.column_stack([values, -values]), 0)
    links *= 0.1 * graph.sum() / links.sum()
    side = links if by == "attraction" else -links[:, ::-1]
    expanded = np.block(
        [
            [graph, side],
            [side.T, -max(0.1 * side.sum(), 0.3 * graph.sum() / len(graph)) * (1 - np.eye(2))],
        ]
    )
    assert_same(
        po.embed(po.Graph(graph), po.Preference(values, by=by), n=1), dense_spectrum(expanded)
    )


def test_attention_is_a_power():
    graph = rough_grid(6, 7, spread=0.3).toarray()
    attention = np.random.default_rng(0).uniform(0.5, 2, 42)
    exponents = attention / attention.mean()
    raised = (graph / graph.max()) ** ((exponents + exponents[:, None]) / 2)
    assert_same(po.embed(po.Graph(graph), po.Attention(attention), n=3), dense_spectrum(raised))


def test_a_nonlinear_constraint_reaches_a_general_optimiser_s_answer():
    graph = rough_grid(4, 6)
    degrees = graph.sum(axis=1)
    laplacian, left = np.diag(degrees) - graph.toarray(), degrees * (np.arange(24) % 6 < 3)

    def psi(y):
        return left @ y**2 - 0.7, 2 * left * y

    found = po.embed(po.Graph(graph), po.Constraint(psi), n=1)
    rules = {"type": "eq", "fun": lambda y: [psi(y)[0], degrees @ y, degrees @ y**2 - 1]}
    best = scipy.optimize.minimize(
        lambda y: y @ laplacian @ y, dense_spectrum(graph)[1][:, 0], constraints=rules, tol=1e-12
    )
    assert abs(psi(found.vectors[:, 0])[0]) < 1e-6
    assert found.values[0] == pytest.approx(best.fun, rel=1e-4)


@pytest.mark.parametrize("pairs", [0, 200])
def test_the_pinned_solve_minimises_its_energy(pairs):
    signed, marks = signed_grid((24, 25), pairs).toarray(), marks_at(600, [0, 7], [599])
    matrix, free, truth = (
        np.diag(np.abs(signed).sum(axis=1)) - signed,
        marks == 0,
        np.array([0, 1.0, -1])[marks],
    )
    truth[free] = np.linalg.solve(matrix[free][:, free], -matrix[free] @ truth)
    found = propagate(pose(po.Graph(signed), [po.Marks(marks)], "figure"))
    np.testing.assert_allclose(found[:, 0], truth, atol=3e-4)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("method", ["mrf", "gibbs"])
def test_the_random_field_reaches_the_brute_force_minimum(seed, method):
    random = np.random.default_rng(seed)
    signed = np.triu(
        random.uniform(-0.5 * (method == "gibbs"), 1, (10, 10)) * (random.random((10, 10)) < 0.6), 1
    ) + np.eye(10, k=1)
    signed, values = signed + signed.T, random.uniform(-1, 1, 10)
    values[3:5] = 0.5, -0.5
    links = values * 3 * 0.1 * np.abs(signed).sum() / np.abs(values).sum()

    def energy(x):
        parted = x != x[:, None]
        return (
            signed[parted & (signed > 0)].sum() - signed[~parted & (signed < 0)].sum()
        ) / 2 + np.abs(links)[x != (links > 0)].sum()

    allowed = [
        np.array(x)
        for x in itertools.product([0, 1], repeat=10)
        if x[0] and not x[9] and x[1] == x[8]
    ]
    hints = po.Preference(values, weight=3), po.Marks(marks_at(10, 0, 9)), po.MustLink([(1, 8)])
    found = po.figure(po.Graph(signed), *hints, method=method)
    assert found.report.energy == pytest.approx(energy(found.labels), rel=1e-6)
    assert energy(found.labels) == pytest.approx(
        min(map(energy, allowed)), rel=1e-6 if method == "mrf" else 0.1
    )


def test_normalized_cut_is_the_best_threshold_of_the_dense_vector():
    graph = rough_grid(5, 7).toarray()
    y, degrees = dense_spectrum(graph)[1][:, 0], graph.sum(axis=1)

    def ncut(side):
        return graph[side][:, ~side].sum() * (1 / degrees[side].sum() + 1 / degrees[~side].sum())

    assert ncut(po.normalized_cut(graph)) == pytest.approx(
        min(ncut(y > level) for level in np.sort(y)[:-1])
    )
