"""Small inputs on which grouping tools often fail, and properties that hold for any input."""

import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import skimage.data
from answers import agreement, cliques, marks_at, rough_grid

import popout as po
from popout import examples
from popout.examples import iou


@pytest.mark.parametrize("unit", [0.01, 1, 1000])
@pytest.mark.parametrize("k", [2, None])
def test_two_rings_at_any_scale(unit, k):
    points, truth = examples.rings()
    np.testing.assert_array_equal(po.groups(po.Points(points * unit), k=k).labels, truth)


@pytest.mark.parametrize("grey", [False, True])
def test_dtype_and_units_do_not_matter(grey):
    photo = skimage.data.chelsea()[::4, ::4, 1 if grey else slice(None)]
    marks = po.Marks(marks_at(photo.shape[:2], np.s_[30:40, 50], np.s_[5, 90:]))
    results = [
        (
            po.figure(scene).labels,
            po.figure(scene, marks).labels,
            po.groups(scene).labels,
            po.groups(scene, k=3, method="ncut").labels,
        )
        for scene in map(
            po.Image, (photo, photo.astype(np.uint16) * 257, photo / 255, photo / 255 * 1000)
        )
    ]
    for other in results[1:]:
        np.testing.assert_array_equal(other, results[0])


def test_two_triangles_with_a_bridge_and_a_repulsion():
    graph = cliques(3, 3, link=1)
    graph[0, 5] = graph[5, 0] = -3
    found = po.groups(po.Graph(graph), k=2)
    assert found.labels.tolist() == [1, 1, 1, 2, 2, 2] and np.isfinite(found.confidence).all()


def test_copies_share_a_label_unless_parted():
    points = np.repeat(np.random.default_rng(0).random((40, 2)), 3, axis=0)
    assert np.ptp(po.groups(po.Points(points), k=7).labels.reshape(40, 3), axis=1).max() == 0
    labels = po.groups(po.Points(points), po.CannotLink([(0, 1)]), k=2).labels
    assert labels[0] != labels[1] and np.ptp(labels[3:].reshape(39, 3), axis=1).max() == 0
    assert po.groups(po.Points(np.ones((8, 2)))).labels.tolist() == [1] * 8
    with pytest.raises(po.InputError, match="1 distinct"):
        po.groups(po.Points(np.ones((8, 2))), k=2)


@pytest.mark.parametrize(
    "scene",
    [
        po.Graph(np.zeros((5, 5))),
        po.Image(np.ones((9, 9))),
        po.Points([[1, 2]]),
        po.Image([[1]]),
        po.Graph([[0]]),
    ],
    ids=repr,
)
def test_no_structure_is_reported(scene):
    for verb, label in ((po.groups, 1), (po.figure, 0)):
        found = verb(scene)
        assert (found.labels == label).all() and "no structure" in found.report.notes[0]


def test_a_minimum_size_sets_a_stray_pair_aside():
    scene = po.Graph(sp.block_diag([cliques(6, 5, link=0.2), cliques(2)]))
    assert po.groups(scene, k=2, method="ncut").labels.tolist() == [1] * 11 + [2] * 2
    found = po.groups(scene, k=2, min_size=3)
    assert found.labels.tolist() == [1] * 6 + [2] * 5 + [0] * 2 and found.report.components == (
        11,
        2,
    )


@pytest.mark.parametrize("k", [20, None])
def test_barely_chained_paths(k):
    steps = np.where(np.arange(1, 1000) % 50, 1, 1e-12)
    found = po.groups(po.Graph(sp.diags_array([steps, steps], offsets=[-1, 1])), k=k)
    np.testing.assert_array_equal(found.labels, np.arange(1000) // 50 + 1)
    assert found.report.iterations < 50


@pytest.mark.parametrize("shape", [(30, 2), (100, 2), (2000, 2), (300, 1), (400, 10)])
def test_one_blob_is_one_group(shape):
    assert po.groups(po.Points(np.random.default_rng(0).normal(size=shape))).labels.max() == 1


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("side", [0, 1])
def test_one_click_takes_its_half(side, noise):
    halves = np.repeat([0, 1], 20) + np.zeros((30, 1))
    scene = po.Image(halves + np.random.default_rng(0).normal(0, noise, halves.shape))
    np.testing.assert_array_equal(
        po.figure(scene, po.Marks(marks_at(halves.shape, (9, 5 + 30 * side)))).labels,
        halves == side,
    )


def test_marks_keep_their_numbers():
    halves = np.repeat([3, 7], 20) + np.zeros((30, 1), int)
    np.testing.assert_array_equal(
        po.groups(
            po.Image(halves), po.Marks(halves * marks_at(halves.shape, np.s_[9, [5, 35]]))
        ).labels,
        halves,
    )


@pytest.mark.parametrize("verb", [po.figure, po.groups])
@pytest.mark.parametrize("method", [None, "pinned"])
def test_what_a_mask_cuts_off_is_reported(verb, method):
    image = examples.stripes().data
    scene = po.Image(image, mask=marks_at(image.shape, np.s_[:, 36]) == 0)
    found = verb(scene, po.Marks(marks_at(image.shape, (9, 5), (9, 24))), method=method)
    assert (
        not found.labels[:, 36:].any()
        and "pixel (0, 37)" in found.report.notes[0]
        and len(found.report.components) == 2
    )


def test_nan_is_located():
    values = np.ones((5, 6))
    values[3, 4] = np.nan
    with pytest.raises(po.InputError, match=r"\(3, 4\).*mask="):
        po.Image(values)
    with pytest.raises(po.InputError, match=r"\(3, 4\)"):
        po.Points(np.nan_to_num(values, nan=np.inf))


@pytest.mark.parametrize("how", ["marks", "figure", "groups", "ncut"])
def test_a_ball_at_coarse_spacing_matches_its_twin(how):
    ball = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0) < 12
    volume, marks = (
        ball + np.random.default_rng(0).normal(0, 0.1, ball.shape),
        marks_at(ball.shape, (20, 20, 20), (0, 2, 2)),
    )
    for step in (1, 4):
        scene = po.Image(volume[::step], None, (step, 1, 1))
        if how in ("marks", "figure"):
            found = po.figure(scene, *[po.Marks(marks[::step])] * (how == "marks")).labels
        else:
            found = po.groups(scene, k=2, method="ncut" if how == "ncut" else None).labels == 2
        assert iou(found, ball[::step]) > 0.97


def test_a_dense_affinity_of_many_pixels_is_refused():
    with pytest.raises(po.InputError, match=r"57,600 x 57,600.*26\.5 GB"):
        po.Image(np.zeros((240, 240)), radius=np.inf).affinity()


@pytest.mark.parametrize("seed", range(5))
def test_permuting_and_flipping_change_no_clear_grouping(seed):
    points = examples.clusters(seed).data
    order, graph = (
        np.random.default_rng(seed).permutation(len(points)),
        po.Points(points).affinity(),
    )
    for verb in (po.figure, po.groups):
        assert (
            agreement(
                verb(po.Points(points)).labels[order],
                verb(po.Points(7 * points[order] + 100)).labels,
            )
            > 0.98
        )
    assert (
        agreement(
            po.groups(po.Graph(graph), k=3).labels[order],
            po.groups(po.Graph(graph[order][:, order]), k=3).labels,
        )
        == 1
    )
    image = examples.discs(seed, ((25, 30, 14, 1),), noise=0.05).data
    for verb in (po.figure, po.groups):
        np.testing.assert_array_equal(
            verb(po.Image(image)).labels, verb(po.Image(image[::-1].T)).labels.T[::-1]
        )


def odd_scene(random):
    size = int(random.choice([4, 5, 9, 30, 120, 420]))
    tones = random.choice([2, 3, 1000])
    shape = [(1, size), (size, 2), (int(size**0.5) + 1,) * 2, (2, 2, size // 2 + 1)][
        random.integers(4)
    ]
    weights = np.triu(
        random.random((size, size)) ** 20 * (random.random((size, size)) < 4 / size), 1
    )
    signs = np.where(random.random((size, size)) < random.choice([0, 0, 0.3]), -1, 1)
    return [
        lambda: po.Points(random.integers(tones, size=(size, random.choice([1, 2, 12])))),
        lambda: po.Points(random.standard_cauchy((size, 2)), repulsion=size < 100),
        lambda: po.Graph(weights * signs + random.choice([0, 1, 1]) * (weights * signs).T),
        lambda: po.Edgels(random.integers(tones, size=(size, 2)), random.random(size)),
        lambda: po.Image(
            random.integers(tones, size=shape),
            None,
            mask=(random.random(shape) < 0.85) | (marks_at(shape, (0,)) > 0),
        ),
        lambda: po.Image(random.integers(tones, size=(*shape, random.choice([2, 3, 6]))), -1),
    ][random.integers(6)]()


@pytest.mark.parametrize("seed", range(150))
def test_odd_scenes_give_finite_answers_in_which_hard_hints_hold(seed):
    random = np.random.default_rng(seed)
    scene = odd_scene(random)
    elements = np.flatnonzero(np.ones(scene.shape) if scene.mask is None else scene.mask)
    # Hints drawn from one hidden labelling cannot contradict each other.
    hidden = np.zeros(np.prod(scene.shape), int)
    hidden[elements] = random.permutation(np.arange(len(elements)) % 2) + 1
    pairs = random.choice(elements, (random.integers(6), 2))
    same = hidden[pairs[:, 0]] == hidden[pairs[:, 1]]
    marks = hidden * np.isin(np.arange(len(hidden)), random.choice(elements, random.integers(5)))
    biases = [po.MustLink(pairs[same]), po.CannotLink(pairs[~same])]
    if marks.any():
        biases.append(po.Marks(marks.reshape(scene.shape)))
    if seed % 3 == 0:
        biases.append(po.Attention(random.random(scene.shape)))
    if seed % 4 == 0:
        biases.append(po.Preference(random.uniform(-1, 1, scene.shape)))
    chosen = [] if marks.any() else [po.groups(scene, *biases)]
    for found in (po.figure(scene, *biases), po.groups(scene, *biases, k=2), *chosen):
        labels = found.labels.ravel()
        np.testing.assert_array_equal(labels[pairs[:, 0]] == labels[pairs[:, 1]], same)
        wanted = marks if found.saliency is None else marks % 2
        np.testing.assert_array_equal(labels[marks > 0], wanted[marks > 0])
        assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
        assert found.saliency is None or np.isfinite(found.saliency).all()
    if scene.size > 1:
        assert np.isfinite(po.embed(scene, n=1).vectors).all()


def test_results_pickle_and_can_still_be_cut():
    for found in (
        po.groups(po.Points(examples.clusters().data)),
        po.groups(po.Image(examples.stripes().data)),
        po.figure(po.Image(examples.discs().data)),
    ):
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(found)).cut(k=2).labels, found.cut(k=2).labels
        )


@pytest.mark.parametrize(
    "photo", [skimage.data.chelsea()[::3, ::3], skimage.data.coins()[::2, ::2]]
)
def test_a_photo_in_float32_and_other_units_is_grouped_as_in_8_bits(photo):
    given, other = (
        po.groups(po.Image(each), k=4).labels for each in (photo, np.float32(photo * 3.7))
    )
    assert (given == other).mean() > 0.999


@pytest.mark.parametrize("seed", [9, 15, 19, 22])
def test_one_click_on_a_noisy_pixel_finds_its_whole_region(seed):
    lower = np.indices((70, 90))[0] > 40
    image = np.where(lower, 0.6, 0.3) + np.random.default_rng(seed).normal(0, 0.05, lower.shape)
    marks = np.zeros(lower.shape, int)
    marks[60, 80] = 1
    assert examples.iou(po.figure(po.Image(image), po.Marks(marks)).labels, lower) > 0.95


def test_coins_in_uneven_light_come_out_one_by_one():
    sizes = np.bincount(po.figure(po.Image(skimage.data.coins())).labels.ravel())[1:]
    assert sizes[:24].min() > 900 > 3 * sizes[24:].max(initial=0)


def test_more_nearly_separate_groups_than_the_first_vectors_show():
    weights = np.where(np.arange(999) % 40 == 39, 1e-13, 1.0)
    labels = po.groups(po.Graph(np.diag(weights, 1) + np.diag(weights, -1))).labels
    assert np.array_equal(np.diff(labels) != 0, weights < 1)


def test_a_preference_acts_alike_in_any_unit_of_weight():
    graph, leaning, marks = rough_grid(20, 30), np.zeros(600), np.zeros(600, int)
    leaning[:30], leaning[-30:], marks[[0, -1]] = 1, -1, (1, 2)
    usual, faint = (
        po.figure(po.Graph(graph * unit), po.Marks(marks), po.Preference(leaning), method="pinned")
        for unit in (1, 1e-50)
    )
    np.testing.assert_array_equal(faint.labels, usual.labels)
