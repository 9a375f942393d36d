import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from answers import cliques, marks_at

import popout as po
from popout import examples
from popout.examples import iou


def blob(seed=0, **sizes):
    points, truth = examples.blob_in_clutter(seed, **sizes)
    return po.Points(points, scale=0.03), truth


def large(p):
    return p > 0.1 * p.max()


@pytest.mark.parametrize("clutter", [100, 500])
def test_p_is_the_best_rank_one_fit(clutter):
    matrix = blob(clutter=clutter)[0].affinity()
    left, strengths, _ = np.linalg.svd(matrix.toarray())
    np.testing.assert_allclose(
        po.factorize(matrix), np.sqrt(strengths[0]) * np.abs(left[:, 0]), atol=1e-9
    )


@pytest.mark.parametrize("unit", [1e-250, 1e-30, 1e250])
def test_the_unit_of_the_affinity_only_scales_p(unit):
    A = blob(clutter=1100)[0].affinity()
    values, vectors = np.linalg.eigh(A.toarray())
    first = np.abs(vectors[:, -1])
    assert np.allclose(po.factorize(unit * A) / unit**0.5, values[-1] ** 0.5 * first, atol=1e-9)
    assert np.allclose(po.foreground_cut(unit * A), po.foreground_cut(A), atol=1e-8)
    assert np.isfinite(po.factorize(unit * A, iterations=3)).all()


def test_equation_11_settles_only_when_damped():
    matrix = blob()[0].affinity()
    np.testing.assert_allclose(
        po.factorize(matrix, iterations=200), po.factorize(matrix), atol=1e-8
    )
    lengths = [
        np.linalg.norm(po.factorize(matrix, iterations=steps, damping=1)) for steps in (100, 101)
    ]
    assert max(lengths) > 2 * min(lengths)


def test_log_p_is_right_far_below_underflow():
    # Along a path from a heavy loop, p falls by a constant factor that has a closed form.
    matrix = sp.block_diag(
        [
            sp.diags_array(
                [np.ones(1999), np.eye(1, 2000)[0] * 10, np.ones(1999)], offsets=[-1, 0, 1]
            ),
            [[1]],
        ]
    )
    logs = po.factorize(matrix, log=True)
    np.testing.assert_allclose(np.diff(logs[:1990]), -np.log(10), rtol=1e-9)
    assert logs[0] == pytest.approx(np.log(10.1 * 0.99) / 2) and logs[-1] == -np.inf


@pytest.mark.parametrize(
    "sizes", [{"clutter": 150}, {"clutter": 100, "blob": 1000, "spread": 0.01}]
)
def test_the_foreground_cut_follows_its_definition(sizes):
    matrix = blob(**sizes)[0].affinity()
    left, strengths, _ = np.linalg.svd(matrix.toarray())
    best = left[:, np.abs(np.sqrt(strengths) * left.sum(axis=0)).argmax()]
    np.testing.assert_allclose(po.foreground_cut(matrix), best * np.sign(best.sum()), atol=1e-7)


def test_the_foreground_cut_can_differ_from_p():
    matrix = cliques(5, 20) * np.repeat([1, 0.15], [5, 20])
    assert large(po.factorize(matrix)).sum() == 5 and large(po.foreground_cut(matrix)).sum() == 20


@pytest.mark.parametrize("method", ["factorization", "foreground-cut"])
def test_a_blob_in_clutter_that_normalized_cuts_miss(method):
    scenes = [blob(seed) for seed in range(5)]
    scores = [
        [iou(po.figure(scene, method=name).labels, truth) for name in (method, "ncut")]
        for scene, truth in scenes
    ]
    assert np.mean(scores, axis=0)[0] > 0.75 > 0.4 > np.mean(scores, axis=0)[1]


@pytest.mark.parametrize("noisy", [False, True])
def test_the_mondrians(noisy):
    image, truth = examples.mondrian(noisy_ground=noisy)
    scene = po.Image(image, distance_scale=3, value_scale=1)
    assert iou(po.figure(scene, method="factorization").labels, truth == 1) > 0.9


def test_three_way_affinity_finds_a_line_that_pairs_miss():
    (points, truth), triples, weights = examples.collinear_points()
    p = po.factorize_hyperedges(triples, weights)
    assert (
        iou(p > 0.3 * p.max(), truth)
        > 0.8
        > 0.4
        > iou(po.figure(po.Points(points, scale=0.1), method="factorization").labels, truth)
    )


def test_hyperedges_are_stationary_for_the_dense_tensor():
    members = np.array(list(itertools.combinations(range(6), 3)))
    weights, tensor = np.random.default_rng(0).random(len(members)), np.zeros((6, 6, 6))
    for order in itertools.permutations(range(3)):
        tensor[tuple(members[:, order].T)] = weights
    p = po.factorize_hyperedges(members, weights)
    np.testing.assert_allclose(tensor @ p @ p, (p @ p) ** 2 * p, rtol=1e-7)
    graph = cliques(4, 3, link=1)
    np.testing.assert_allclose(
        po.factorize_hyperedges(np.argwhere(np.triu(graph))), po.factorize(graph), atol=1e-7
    )


def test_directed_factorization_is_the_svd_and_beats_a_mutual_decoy():
    matrix, truth = examples.directed_block()
    p, q = po.factorize_directed(matrix)
    left, strengths, right = np.linalg.svd(matrix.toarray())
    np.testing.assert_allclose(
        np.outer(p, q), strengths[0] * np.outer(left[:, 0], right[0]), atol=1e-8
    )
    assert iou(p > 0.3 * p.max(), truth == 1) == iou(q > 0.3 * q.max(), truth == 2) == 1
    assert (
        iou(large(po.factorize(matrix + matrix.T)), truth)
        < 0.2
        < 0.8
        < iou(po.figure(po.Graph(matrix), method="factorization").labels, truth)
    )


def test_junctions_tell_stems_from_bars():
    xy = np.array([(x, 0) for x in range(-3, 4)] + [(0, y) for y in range(1, 5)])
    p, q = po.factorize_directed(po.Edgels(xy, np.repeat([0, np.pi / 2], [7, 4])).junctions())
    assert p.argmax() == 7 and q.argmax() == 3


def test_the_l1_fit_ignores_false_hubs():
    matrix, truth = examples.false_hubs()
    assert (
        iou(large(po.factorize(matrix)), truth)
        < 0.6
        < 0.9
        < iou(large(po.factorize_l1(matrix)), truth)
    )


def test_no_single_entry_improves_the_l1_fit():
    matrix = np.random.default_rng(0).random((9, 9))
    matrix = (matrix + matrix.T) * (1 - np.eye(9))
    p = po.factorize_l1(matrix)
    for i, others in enumerate(p * (1 - np.eye(9))):
        tried = np.abs(matrix[i] - np.linspace(0, 3, 600)[:, None] * others).sum(axis=1)
        assert np.abs(matrix[i] - p[i] * others).sum() <= tried.min() + 1e-6


def test_top_down_attention_finds_the_weaker_group():
    points, truth = examples.clusters()
    scene = po.Points(points, scale=0.1)
    matrix, marks = scene.affinity().toarray(), marks_at(170, np.s_[70:75])
    solved = np.linalg.solve(np.eye(170) - matrix / (1.1 * np.linalg.eigvalsh(matrix)[-1]), marks)
    np.testing.assert_allclose(
        po.factorize_around(matrix, range(70, 75)), matrix @ solved, rtol=1e-6
    )
    assert iou(po.figure(scene, method="factorization").labels, truth == 2) == 0
    assert iou(po.figure(scene, po.Marks(marks), method="factorization").labels, truth == 2) > 0.85


def test_an_images_mask_names_the_elements_to_attend():
    A, mask = cliques(6, 6), np.arange(12).reshape(3, 4) == 9
    assert (po.factorize_around(A, mask) == po.factorize_around(A, [9])).all()
    with pytest.raises(po.InputError, match="4 entries"):
        po.factorize_around(A, mask[2])
