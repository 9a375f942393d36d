"""Figures and groups with nothing given, against planted truth."""

import io

import numpy as np
import PIL.Image
import pytest
import skimage.data
from answers import agreement, cliques, rough_grid
from scipy import ndimage
from sklearn.datasets import make_blobs, make_moons

import popout as po
from popout import examples
from popout.engine.control import logging
from popout.examples import iou


def test_every_dense_figure_comes_whole_and_strongest_first():
    random = np.random.default_rng(0)
    turns = 2 * np.pi * random.random(1500)
    ring = (
        0.5
        + 0.35 * np.column_stack([np.cos(turns), np.sin(turns)])
        + random.normal(0, 0.008, (1500, 2))
    )
    truth = np.repeat([1, 2, 0], [1500, 200, 600])
    found = po.figure(
        po.Points(np.r_[ring, random.normal(0.5, 0.025, (200, 2)), random.random((600, 2))])
    )
    assert (found.labels == truth).mean() > 0.93 and found.labels.max() == 2
    assert found.strengths[0] > found.strengths[1] > 0
    np.testing.assert_array_equal(found.cut(k=1).labels, found.labels == 1)
    np.testing.assert_array_equal(found.cut(level=0.3).labels > 0, found.saliency > 0.3)


@pytest.mark.parametrize(
    ("length", "times", "closed"),
    [(20, 20, False), (20, 10, True), (200, 20, True), (500, 5, False)],
)
def test_a_contour_comes_whole(length, times, closed):
    edgels, truth = examples.contour_in_clutter(3, length, length * times, closed)
    labels = po.figure(po.Edgels(edgels[:, :2], edgels[:, 2])).labels
    assert iou(labels, truth) > 0.85 and labels.max() == 1


def test_a_picture_s_contour_lies_on_its_object():
    scene = po.Edgels.from_image(examples.discs(0, ((60, 50, 30, 1),), (100, 120), 0.2).data)
    on = scene.coordinates[po.figure(scene).labels == 1] - (60, 50)
    assert np.abs(np.hypot(*on.T) - 30).max() < 2
    assert np.histogram(np.arctan2(*on.T), 12, (-np.pi, np.pi))[0].all()


def test_dense_blocks_stand_out_of_a_sparse_graph():
    truth = np.repeat([1, 2, 0], [40, 25, 435])
    chances = np.where((truth == truth[:, None]) & (truth > 0), 0.8, 0.01)
    upper = np.triu(np.random.default_rng(0).random((500, 500)) < chances, 1)
    assert (po.figure(po.Graph(upper | upper.T)).labels == truth).mean() > 0.99


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "kind", ["points", "disc", "edgels", "graph", "grey", "colour", "volume", "ramp"]
)
def test_a_scene_with_nothing_in_it_has_no_figure(kind, seed):
    random, size = np.random.default_rng(seed), 150 * 2**seed
    square, upper = (
        random.uniform(-1, 1, (size, 2)),
        np.triu(random.random((size, size)) < 8 / size, 1),
    )
    scene = {
        "points": lambda: po.Points(square),
        "disc": lambda: po.Points(square[np.hypot(*square.T) < 1]),
        "edgels": lambda: po.Edgels(square, np.pi * random.random(size)),
        "graph": lambda: po.Graph(upper | upper.T),
        "grey": lambda: po.Image(random.normal(size=(40 + size // 8, 90))),
        "colour": lambda: po.Image(random.random((40 + size // 8, 90, 3))),
        "volume": lambda: po.Image(random.normal(size=(20, 30, 30)), None),
        "ramp": lambda: po.Image(np.add.outer(seed * np.arange(60.0), np.arange(80))),
    }[kind]()
    assert not po.figure(scene).labels.any()


@pytest.mark.parametrize(
    ("points", "truth"),
    [
        make_moons(500, noise=0.05, random_state=0),
        make_blobs([600, 150, 60, 60], centers=[(0, 0), (9, 0), (0, 9), (9, 9)], random_state=0),
        make_blobs(900, 30, centers=5, random_state=0),
        make_blobs(1800, centers=12 * np.indices((6, 5)).reshape(2, -1).T, random_state=0),
    ],
    ids=["moons", "unequal", "30-D", "thirty"],
)
def test_k_is_chosen_for_points(points, truth):
    found = po.groups(po.Points(points))
    assert agreement(found.labels, truth) > 0.98
    assert (np.diff(np.bincount(found.labels)[1:]) <= 0).all()
    assert set(found.cut(k=7).labels) == set(range(1, 8))


def test_k_is_chosen_for_graphs():
    assert (
        po.groups(po.Graph(cliques(8, 7, 6, 5, link=1))).labels.tolist()
        == [1] * 8 + [2] * 7 + [3] * 6 + [4] * 5
    )
    assert po.groups(po.Graph(rough_grid(20, 30, spread=0.2))).labels.max() == 1


def test_a_minimum_size_holds_even_against_the_data():
    points = make_blobs([170, 30], centers=[(0, 0), (12, 0)], random_state=0)[0]
    assert np.bincount(po.groups(po.Points(points), k=2, min_size=90).labels)[1:].min() >= 90
    assert po.groups(po.Points(points), min_size=40).labels.max() == 1


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [(120, 150), (30, 50, 50)])
def test_nuclei_of_unequal_brightness(shape, sign):
    random = np.random.default_rng(0)
    distances, nearest = ndimage.distance_transform_edt(
        random.random(shape) > 30 / np.prod(shape), return_indices=True
    )
    image = (distances < 6) * random.uniform(0.45, 1, shape)[tuple(nearest)]
    found = po.figure(
        po.Image(sign * ndimage.gaussian_filter(image, 0.8) + random.normal(0, 0.05, shape), None)
    )
    assert (
        found.report.prior == "none"
        and iou(found.labels, distances < 6) > 0.85
        and found.labels.max() > 8
    )


def test_several_objects_get_several_ids():
    truth = examples.discs(
        0, ((70, 60, 28, 1), (135, 40, 17, 1), (30, 95, 13, 1)), (120, 170)
    ).truth
    colours = np.array([[0.3, 0.5, 0.3], [0.9, 0.2, 0.1], [0.2, 0.2, 0.9], [0.9, 0.9, 0.2]])
    found = po.figure(
        po.Image(colours[truth] + np.random.default_rng(0).normal(0, 0.03, (120, 170, 3)))
    )
    assert found.report.prior == "centre" and (found.labels == truth).mean() > 0.99


def patchwork():
    """Sky with a gradient, grass, gravel and a disc."""
    truth = np.repeat([0, 1], 80)[:, None] + np.zeros(200, int)
    truth[80:, 110:] = 2
    truth[examples.discs(0, ((60, 40, 24, 1),), truth.shape).truth > 0] = 3
    shades = [
        np.linspace(0.7, 1, 200) + 0 * truth,
        skimage.data.grass()[:160, :200] / 200,
        skimage.data.gravel()[:480:3, :400:2] / 200,
        1 + 0 * truth,
    ]
    return np.choose(truth, shades)[..., None] * np.array(
        [[0.5, 0.7, 1], [0.3, 0.7, 0.2], [0.8, 0.4, 0.3], [1, 0.9, 0.3]]
    )[truth], truth


def test_regions_keep_a_wide_sky_and_textures_whole():
    image, truth = patchwork()
    assert agreement(po.groups(po.Image(image)).labels, truth) > 0.95


@pytest.mark.parametrize("blur", [0, 1.5, 3])
def test_the_fringe_of_an_edge_is_no_region(blur):
    y, x = np.indices((200, 300))
    truth = (np.hypot(x - 100, y - 100) < 45) + 2 * ((abs(x - 225) < 35) & (abs(y - 105) < 45))
    image = np.array([(0.4, 0.4, 0.5), (0.95, 0.9, 0.1), (0.05, 0.05, 0.05)])[truth]
    image = ndimage.gaussian_filter(image, (blur, blur, 0))
    found = po.groups(po.Image(np.random.default_rng(0).normal(image, 0.01).clip(0, 1))).labels
    assert found.max() == 3 and agreement(found, truth) > 0.95


def test_a_very_soft_edge_gives_no_ring():
    disc = np.hypot(*(np.indices((200, 300)) - np.array([100, 150])[:, None, None])) < 60
    found = po.groups(po.Image(ndimage.gaussian_filter(1.0 - disc, 9))).labels
    assert found.max() == 2 and iou(found == 2, disc) > 0.75


@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_pale_region_is_found_beside_a_black_one(noise):
    truth = np.zeros((200, 300), int)
    for label in (1, 2, 3):
        truth[40:160, 95 * label - 75 : 95 * label - 5] = label
    image = np.array([(1, 1, 1), (0, 0, 0), (0.9, 0.9, 0.9), (1, 1, 0.8)])[truth]
    found = po.groups(po.Image(np.random.default_rng(0).normal(image, noise).clip(0, 1))).labels
    assert found.max() == 4 and agreement(found, truth) > 0.99


def test_a_black_line_beside_coloured_ones_is_one_region():
    y, x = np.indices((600, 900)) / 3
    truth = np.zeros(x.shape, int)
    for label, (start, slope, width) in enumerate([(30, 0.08, 2), (100, 0, 2), (180, -0.15, 3)], 1):
        truth[(abs(y - start - slope * x) < width / 2) & (abs(x - 150) < 130)] = label
    image = np.array([(1, 1, 1), (0, 0, 0), (1, 0, 0), (0, 0, 1)])[truth]
    found = po.groups(po.Image(image.reshape(200, 3, 300, 3, 3).mean(axis=(1, 3)))).labels
    assert found.max() == 4 and agreement(found, truth[1::3, 1::3]) > 0.75


@pytest.mark.parametrize(("seed", "quality"), [(3, 75), (8, 75), (3, 60), (8, 40)])
def test_the_ringing_of_a_jpeg_is_no_region(seed, quality):
    random, image = np.random.default_rng(seed), np.full((240, 320, 3), 235, np.uint8)
    for corner in ((20, 20), (20, 180), (135, 90)):
        y, x = corner + random.integers(0, 16, 2)
        image[y : y + random.integers(50, 75), x : x + random.integers(60, 110)] = random.integers(
            0, 200, 3
        )
    PIL.Image.fromarray(image).save(saved := io.BytesIO(), "JPEG", quality=quality)
    assert po.groups(po.Image(np.asarray(PIL.Image.open(saved)))).labels.max() == 4


def test_a_pale_band_along_a_black_box_is_no_ringing():
    truth = np.zeros((240, 320), int)
    truth[50:190, 60:180], truth[50:190, 180:190] = 1, 2
    found = po.groups(po.Image(np.array([1, 0, 0.85])[truth])).labels
    assert found.max() == 3 and agreement(found, truth) > 0.99


def test_a_dim_ball_that_touches_a_bright_cube_is_no_ringing():
    places = np.indices((40, 40, 40))
    truth = (np.linalg.norm(places.T - [14, 14, 25], axis=-1).T < 5) * 2
    truth[6:22, 6:22, 6:22] = 1
    found = po.groups(po.Image(np.array([0.1, 0.9, 0.2])[truth], channel_axis=None)).labels
    assert found.max() == 3 and agreement(found, truth) > 0.99


def test_small_dots_count_beside_a_busy_half():
    y, x = np.indices((300, 300))
    image = np.random.default_rng(1).random((13, 3))[(y > 150) * (1 + x // 50 + 6 * (y > 225))]
    image[y <= 150], places = 1, [60, 120, 180, 240]
    image[np.hypot(y - 75, np.abs(x[..., None] - places).min(axis=-1)) < 3.6] = 0.8, 0.85, 0.95
    assert len(set(po.groups(po.Image(image)).labels[75, [0, *places]])) == 5


def test_what_a_mask_hides_makes_no_region_along_its_edge():
    y, x = np.indices((150, 200))
    truth = (np.hypot(y - 40, x - 45) < 25) + 2 * (np.hypot(y - 45, x - 150) < 28)
    truth[85:130, 25:80], truth[100:135, 120:185] = 3, 4
    tints = [(0.9, 0.9, 0.9), (0.8, 0.1, 0.1), (0.1, 0.6, 0.2), (0.1, 0.1, 0.6), (0.9, 0.7, 0.1)]
    image = np.random.default_rng(0).normal(np.array(tints)[truth], 0.015).clip(0, 1)
    found = po.groups(po.Image(image, mask=truth > 0)).labels
    assert found.max() == 4 and agreement(found, truth) == 1


def test_a_further_region_divides_a_ramp_and_not_the_step_beside_it():
    image = np.random.default_rng(0).normal(
        np.r_[np.linspace(0.1, 0.5, 150), [1] * 30], 0.01, (90, 180)
    )
    assert np.bincount(po.groups(po.Image(image), k=3).labels.ravel())[1:].min() > 2000


def test_a_thin_line_is_a_region():
    y, x = np.indices((200, 300))
    ring = np.abs(np.hypot(x - 150, y - 100) - 70) < 1.5
    found = po.groups(po.Image(np.random.default_rng(0).normal(0.9 - 0.8 * ring, 0.01)), k=3).labels
    assert iou(found == 3, ring) > 0.9


def test_noise_is_one_region():
    assert po.groups(po.Image(np.random.default_rng(0).random((90, 120, 3)))).labels.max() == 1


def test_the_hierarchy_is_nested_and_needs_no_new_solve():
    found = po.groups(po.Image(skimage.data.chelsea()[::2, ::2]), k=12)
    with logging() as log:
        cuts = [found.cut(k=k).labels for k in (3, 12, 40)]
        np.testing.assert_array_equal(found.cut(level=found.level).labels, found.labels)
    assert not log.solves and [labels.max() for labels in cuts] == [3, 12, 40]
    assert len(np.unique(cuts[0] * 10_000 + cuts[1] * 100 + cuts[2])) == 40


def test_the_user_s_features_part_what_colour_cannot():
    random = np.random.default_rng(0)
    coarse = examples.discs(0, ((10, 8, 5, 1),), (16, 20)).truth
    features = random.normal(size=(2, 32))[coarse] + random.normal(0, 0.2, (16, 20, 32))
    image, truth = random.normal(size=(64, 80)), np.kron(coarse, np.ones((4, 4)))
    assert iou(po.figure(po.Image(image)).labels, truth) < 0.3
    scene = po.Image(image, features=features)
    assert iou(po.figure(scene).labels, truth) > 0.8
    assert agreement(po.groups(scene, k=2).labels, truth) > 0.75
    assert iou(po.figure(scene, method="ncut").labels, truth) > 0.75


@pytest.mark.parametrize("options", [{"repulsion": True}, {"repulsion_scale": 12}])
@pytest.mark.parametrize("each", [30, 200])
def test_points_that_repel_keep_their_blobs_whole(options, each):
    truth = np.repeat(range(3), each)
    points = np.random.default_rng(0).normal(np.array([(0, 0), (8, 0), (0, 8)])[truth])
    labels = po.groups(po.Points(points, **options)).labels
    assert labels.max() == 3 and len(set(zip(truth, labels, strict=True))) == 3


def test_regions_are_less_sure_along_a_border_that_nothing_shows():
    def along_the_border(step):
        image = np.random.default_rng(0).normal(np.repeat([0.2, 0.2 + step], 60), 0.02, (90, 120))
        found = po.groups(po.Image(image), k=2)
        return found.confidence[:, :-1][np.diff(found.labels, axis=1) != 0].mean()

    assert along_the_border(0) < 0.7 < 0.9 < along_the_border(0.5)
