"""Hints on scenes where a careless use of them gives a worse result than none."""

import tracemalloc

import numpy as np
import PIL.Image
import pytest
import skimage.data
from answers import agreement, dense_spectrum, marks_at
from links import block_model, corrective_links, overlapping_blobs, true_links
from scipy import ndimage
from sklearn.datasets import load_iris, make_blobs

import popout as po
from popout import examples
from popout.bias.bias import pose
from popout.demo.bias import photo_and_marks
from popout.evidence import shape
from popout.examples import iou
from popout.fitted.images import FITTED
from popout.methods.groups.cutters import GraphCutter
from popout.methods.groups.judge import Judge

TWINS = examples.discs(0, ((30, 32, 15, 1.0), (72, 32, 15, 1.0)), (64, 104), 0.05)


def test_the_defaults_for_images_have_at_most_60_fitted_numbers():
    assert len(vars(FITTED)) <= 60


@pytest.mark.parametrize(
    "scene",
    [
        overlapping_blobs(600, [(0, 0), (3.5, 0), (1.75, 3)], 1),
        overlapping_blobs(1200, [(0, 0), (4, 0), (0, 4), (4, 4)], 1),
        block_model(600, 3, 8, 5, 1),
    ],
    ids=["three blobs", "four blobs", "blocks"],
)
@pytest.mark.parametrize("kind", ["either", "must", "cannot"])
def test_true_links_never_harm_and_many_help(scene, kind):
    scene, truth = scene
    none, *linked = (
        agreement(
            po.groups(scene, *true_links(truth, count, kind, 1), k=truth.max() + 1).labels, truth
        )
        for count in (0, 10, 100, 1000)
    )
    assert min(linked) > none - 0.02 and linked[-1] > none + 0.02


@pytest.mark.parametrize("method", [None, "ncut"])
def test_true_sets_of_five_help(method):
    (scene, truth), random = (
        overlapping_blobs(600, [(0, 0), (3.5, 0), (1.75, 3)]),
        np.random.default_rng(0),
    )
    sets = [random.choice(np.flatnonzero(truth == k % 3), 5) for k in range(120)]
    none, few, many = (
        agreement(
            po.groups(scene, po.MustLink(sets=sets[:count]), k=3, method=method).labels, truth
        )
        for count in (0, 5, 120)
    )
    assert few > none - 0.02 and many > none + 0.04


def test_ncut_takes_must_links_into_its_eigenproblem():
    steps = np.where(np.isin(np.arange(59), (19, 39)), 0.05, 1)
    path, link = np.diag(steps, 1) + np.diag(steps, -1), np.eye(60)[5] - np.eye(60)[54]
    labels = po.groups(po.Graph(path), po.MustLink([(5, 54)]), k=2, method="ncut").labels
    assert agreement(labels, dense_spectrum(path, link)[1][:, 0] > 0) == 1


def test_one_marked_class_leaves_the_other_groups_and_joins_what_it_spans():
    points, truth = make_blobs(
        500, centers=10 * np.indices((3, 2)).reshape(2, -1).T, random_state=0
    )
    scene, first, second = po.Points(points), np.flatnonzero(truth == 0), np.flatnonzero(truth == 1)
    assert agreement(po.groups(scene, po.Marks(marks_at(500, first[:4]))).labels, truth) == 1
    both = po.groups(scene, po.Marks(marks_at(500, np.r_[first[:2], second[:2]]))).labels
    assert agreement(both, np.maximum(truth, 1)) == 1


def test_links_under_figure_move_whole_parts():
    image, truth = examples.discs(0, ((30, 32, 16, 1.0), (78, 32, 12, 0.25)), (64, 104), 0.03)
    scene = po.Image(image)
    assert iou(po.figure(scene).labels, truth == 1) > 0.95
    assert iou(po.figure(scene, po.MustLink([[(32, 30), (32, 78)]])).labels, truth) > 0.95
    image, truth = examples.discs(0, ((38, 32, 17, 1.0), (66, 32, 13, 0.7)), (64, 104), 0.03)
    scene, click = po.Image(image), po.Marks(marks_at(truth.shape, (32, 36)))
    assert iou(po.figure(scene, click).labels, truth) > 0.95
    assert (
        iou(po.figure(scene, click, po.CannotLink([[(32, 36), (32, 68)]])).labels, truth == 1) > 0.9
    )


def test_a_link_moves_the_end_that_is_not_the_marked_thing_nor_the_ground_itself():
    image, truth = examples.discs(0, ((38, 32, 17, 1.0), (66, 32, 13, 0.7)), (64, 104), 0.03)
    click, apart = po.Marks(marks_at(truth.shape, (32, 26))), po.CannotLink([[(40, 42), (32, 68)]])
    assert iou(po.figure(po.Image(image), click, apart).labels, truth == 1) > 0.9
    linked = po.figure(po.Image(TWINS.data), po.MustLink([[(32, 72), (4, 50)]])).labels
    assert iou(linked, TWINS.truth == 1) > 0.95


def test_true_cannot_links_leave_a_right_normalized_cut():
    points, truth = make_blobs(
        500, centers=[(0, 0), (5, 0), (0, 5), (5, 5), (10, 2)], random_state=1
    )
    found = po.groups(po.Points(points), *true_links(truth, 50, "cannot", 0), k=5, method="ncut")
    assert agreement(found.labels, truth) > 0.93


def test_cannot_links_show_a_further_group():
    points, truth = load_iris(return_X_y=True)
    assert po.groups(po.Points(points)).labels.max() == 2
    assert (
        agreement(po.groups(po.Points(points), *true_links(truth, 40, "cannot", 0)).labels, truth)
        > 0.7
    )


def test_boxes_with_other_hints_and_within_each_other():
    scene, boxes = po.Image(TWINS.data), (po.Box(10, 12, 50, 52), po.Box(52, 12, 92, 52))
    for biases in (
        [*boxes, po.Attention.spot(scene, 72, 32, 14)],
        [boxes[0], po.Box(2, 2, 100, 62)],
    ):
        assert (po.figure(scene, *biases).labels == TWINS.truth).mean() > 0.995
    with pytest.raises(po.InputError, match="figures of two boxes"):
        po.figure(scene, *boxes, po.MustLink([[(32, 30), (32, 72)]]))
    faint = po.Preference(marks_at(scene.shape, (32, 72)), 1e-9)
    assert np.array_equal(po.figure(scene, faint).labels, po.figure(scene).labels)


def test_a_preference_steers_edgels_by_its_weight():
    edgels, truth = examples.contour_in_clutter(3, 60, 300, True)
    scene, wanted = po.Edgels(edgels[:, :2], edgels[:, 2]), (truth > 0) & (edgels[:, 0] > 0)
    faint, firm = (
        po.figure(scene, po.Preference(2 * wanted - 1, weight)).labels for weight in (1e-6, 30)
    )
    assert np.array_equal(faint, po.figure(scene).labels) and iou(faint, wanted) < 0.6 < 0.9 < iou(
        firm, wanted
    )


@pytest.mark.parametrize("order", [1, -1])
def test_each_box_gives_a_figure_in_its_order(order, cli):
    boxes = [(10, 12, 50, 52), (46, 12, 92, 52)][::order]
    wanted = np.array([0, *[1, 2][::order]])[TWINS.truth]
    assert (
        po.figure(po.Image(TWINS.data), *(po.Box(*box) for box in boxes)).labels == wanted
    ).mean() > 0.995
    np.save("twins.npy", TWINS.data)
    options = [word for box in boxes for word in ("--box", ",".join(map(str, box)))]
    assert cli("figure", "twins.npy", "--as", "image", *options, "-o", "ids.npy")[0] == 0
    assert (np.load("ids.npy") == wanted).mean() > 0.995


@pytest.mark.parametrize("thing", [1, 2])
def test_attention_chooses_between_like_things(thing):
    scene = po.Image(TWINS.data)
    spot = po.Attention.spot(scene, (30, 72)[thing - 1], 32, 14)
    assert iou(po.figure(scene, spot).labels, TWINS.truth == thing) > 0.95


@pytest.mark.parametrize("lowest", [-1, 0])
def test_a_rough_mask_snaps_to_the_disc(lowest):
    image, truth = examples.discs(noise=0.05)
    rough = np.where(np.roll(truth, 8, 1), 1, lowest)
    assert (
        iou(rough, truth)
        < 0.6
        < 0.93
        < iou(po.figure(po.Image(image), po.Preference(rough)).labels, truth)
    )


def test_hints_that_agree_leave_a_photo_s_figure():
    photo, marks = photo_and_marks()
    scene = po.Image(photo[::2, ::2])
    plain, marks = po.figure(scene).labels > 0, po.Marks(marks[::2, ::2])
    core = ndimage.distance_transform_edt(plain) > 25
    row, shorter = (marks_at(scene.shape, np.s_[:0], np.s_[0, start:]) for start in (0, 1))
    for bias in (
        po.Preference(core & (np.arange(300) % 40 == 0)),
        po.Marks(row),
        po.Marks(shorter),
    ):
        assert iou(po.figure(scene, bias).labels, plain) > 0.97
    assert np.array_equal(
        po.figure(scene, marks, po.ColourModel()).labels, po.figure(scene, marks).labels
    )


def test_a_first_ground_click_shrinks_the_figure_near_it():
    scene = po.Image(skimage.data.astronaut()[::2, ::2])
    marks = marks_at(scene.shape, ([60, 130, 190, 200], [110, 80, 60, 120]))
    before = po.figure(scene, po.Marks(marks)).labels > 0
    free = ndimage.distance_transform_edt(before) * (
        ndimage.distance_transform_edt(marks == 0) > 35
    )
    marks.flat[free.argmax()] = 2
    after = po.figure(scene, po.Marks(marks)).labels > 0
    assert (
        (after & ~before).sum() < 0.08 * before.sum() < (before & ~after).sum() < 0.7 * before.sum()
    )


def test_a_photo_s_groups_are_the_same_flipped_or_with_a_hot_pixel():
    photo = skimage.data.astronaut()[::2, ::2].astype(np.uint16) * 16
    hot = photo.copy()
    hot[9, 9] = 65535
    plain, flipped, turned = (
        po.groups(po.Image(each), k=8).labels
        for each in (photo, photo[:, ::-1], photo.swapaxes(0, 1))
    )
    assert min(agreement(plain, flipped[:, ::-1]), agreement(plain, turned.T)) > 0.99
    assert iou(*(po.figure(po.Image(each)).labels for each in (photo, hot))) > 0.97
    assert np.array_equal(po.Image(hot).levels, po.Image(photo).levels)


def test_small_bright_objects_are_not_taken_for_hot_pixels():
    image = np.random.default_rng(0).normal(100, 2, (200, 200))
    image[50:53, 60:63] = 4000
    assert (
        po.Image(image).levels[1] == 4000
        and po.figure(po.Image(image), prior="none").labels.sum() == 9
    )


@pytest.mark.parametrize("move", [(0, 3), (2.5, -4), "turn"])
def test_a_background_is_aligned(move):
    (frame, truth), wall = examples.visitor()
    if move == "turn":
        moved = ndimage.rotate(wall, 2, reshape=False, order=1, mode="nearest")
    else:
        moved = ndimage.shift(wall, (*move, 0), order=1, mode="nearest")
    found = po.figure(po.Image(frame), po.Background(moved))
    assert iou(found.labels, truth) > 0.93 and found.report.scales["camera_shift"] > 1


def test_eigenshapes_complete_what_is_hidden(monkeypatch):
    y, x = np.mgrid[-50:50, -70:70]

    def cross(long, tall):
        return ((np.abs(x) < long) & (np.abs(y) < 9)) | ((np.abs(y) < tall) & (np.abs(x) < 9))

    model = po.Shape(
        [cross(long, tall) for long in range(18, 52, 6) for tall in range(18, 48, 6)], mirror=False
    )
    truth, hidden = cross(48, 42), (x > 12) | (y > 24)
    image = np.where(hidden, 0.5, truth) + np.random.default_rng(0).normal(0, 0.1, x.shape)
    solved = iou(po.figure(po.Image(image), model).labels, truth)
    monkeypatch.setattr(shape._Fit, "follow", lambda *_: None)
    assert solved > max(0.7, iou(po.figure(po.Image(image), model).labels, truth) + 0.03)


def test_a_stroke_picks_one_solid_ball_from_a_noisy_clump():
    z, y, x = np.indices((26, 40, 64))
    balls = [np.hypot(np.hypot(z - 13, y - 20), x - at) < 9 for at in (15, 32, 49)]
    volume = np.any(balls, axis=0) + np.random.default_rng(0).normal(0, 0.35, z.shape)
    labels = po.figure(
        po.Image(volume, None), po.Marks(marks_at(z.shape, np.s_[13, 20, 29:36]))
    ).labels
    assert iou(labels, balls[1]) > 0.8 and np.array_equal(labels, ndimage.binary_fill_holes(labels))


def test_tissues_finer_than_cells_are_learnt_from_one_slice():
    random = np.random.default_rng(0)
    field = ndimage.gaussian_filter(random.normal(size=(70, 70, 70)), 2)
    truth = 1 + np.digitize(field, np.quantile(field, [0.3, 0.65]))
    marks = np.zeros_like(truth)
    marks[35, ::8] = truth[35, ::8]
    labels = po.groups(
        po.Image(truth + random.normal(0, 0.12, truth.shape), None), po.Marks(marks)
    ).labels
    assert (labels == truth).mean() > 0.9


def test_a_stroke_in_a_large_photo_leaves_no_specks():
    photo, marks = (
        np.asarray(PIL.Image.fromarray(each).resize((1800, 1200), how))
        for each, how in zip(photo_and_marks(), (PIL.Image.BICUBIC, PIL.Image.NEAREST), strict=True)
    )
    noisy = photo + np.random.default_rng(0).normal(0, 6, photo.shape)
    assert (
        ndimage.label(po.figure(po.Image(noisy), po.Marks(marks)).labels, np.ones((3, 3)))[1] == 1
    )


def test_memory_does_not_grow_with_pixels_times_classes():
    y, x = np.indices((400, 400))
    truth = y // 20 * 20 + x // 20 + 1
    scene = po.Image(np.random.default_rng(0).random((401, 3))[truth])
    tracemalloc.start()
    labels = po.groups(scene, po.Marks(truth * ((y % 20 == 10) & (x % 20 == 10)))).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (labels == truth).mean() > 0.99 and peak < truth.size * 400 * 4


@pytest.mark.parametrize("faint", [0.4, 0.5, 0.6])
def test_the_group_that_a_link_frees_goes_to_a_thing_and_not_to_a_sliver(faint):
    places = (100, 150, 60, 1.0), (310, 150, 55, faint), (410, 45, 20, 0.9)
    image, truth = examples.discs(0, places, (300, 450), 0.05)
    link = po.MustLink([np.ravel_multi_index(((150, 45), (100, 410)), truth.shape)])
    labels = po.groups(po.Image(image), link, k=3).labels
    assert agreement(labels, np.where(truth == 3, 1, truth)) > 0.97


def test_hints_do_not_shift_the_borders_of_groups_that_hold_none():
    scene, shown = po.Points(np.arange(40.0)[:, None]), np.repeat([1, 2, 3, 4], 10)
    problem = pose(scene, [po.CannotLink([(30, 39)])], "groups")
    judge = Judge(problem, GraphCutter(problem), shown, 1)
    judge.score = lambda labels: np.full(2, 100.0 * (labels[30] != labels[39]))
    shifted, divided = np.repeat([1, 2, 3, 4], [14, 21, 3, 2]), np.repeat([1, 2, 3], [30, 5, 5])
    assert (
        judge.best(iter([shifted]), False).tolist()
        == np.repeat([1, 2, 3, 4], [10, 25, 3, 2]).tolist()
    )
    assert judge.best(iter([divided, shifted]), False)[10] == 2


@pytest.mark.parametrize("seed", [10, 11, 12])
def test_cannot_links_between_two_kinds_of_iris_leave_the_third_its_group(seed):
    points, truth = load_iris(return_X_y=True)
    scene = po.Points(points)
    labels = po.groups(
        scene, corrective_links(truth, po.groups(scene).labels, 10, "cannot", seed)
    ).labels
    assert iou(labels == labels[0], truth == 0) > 0.95 and agreement(labels, truth) > 0.65


@pytest.mark.parametrize("seed", range(3))
def test_many_links_from_one_exception_move_only_that_node(seed):
    graph = block_model(120, 6, 8, 2, seed)[0]
    found = po.groups(graph).labels
    others = np.flatnonzero(found == found[1])[:8]
    labels = po.groups(graph, po.MustLink([(0, each) for each in others])).labels
    assert labels[0] == labels[1] and agreement(labels[1:], found[1:]) > 0.95


@pytest.mark.parametrize("kind", ["must", "cannot"])
@pytest.mark.parametrize("seed", range(3))
def test_links_on_the_exceptions_of_a_network_leave_its_groups(kind, seed):
    graph, truth = block_model(900, 3, 7, 3, seed)
    found = po.groups(graph).labels
    labels = po.groups(graph, corrective_links(truth, found, 10, kind, seed)).labels
    assert labels.max() == 3 and agreement(labels, found) > 0.9
