import math

import networkx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import skimage.color
import skimage.data
from answers import cliques
from scipy.spatial.distance import cdist

import popout as po
from popout.scenes.neighbours import nearest

random = np.random.default_rng(0)


@pytest.mark.parametrize("radius", [None, math.inf])
def test_points_give_equation_1(radius):
    points = random.random((80, 3))
    found = po.Points(points, scale=0.1, radius=radius).affinity().toarray()
    np.testing.assert_allclose(
        found, np.exp(-cdist(points, points, "sqeuclidean") / 0.01), atol=1e-9
    )


@pytest.mark.parametrize("spacing", [(1, 1), (2, 0.5), (3, 1, 1)])
def test_images_give_equation_12(spacing):
    image = 4 * random.random((5, 9, 4)[: len(spacing)])
    places, tones = (
        np.indices(image.shape).reshape(image.ndim, -1).T * spacing,
        image.reshape(-1, 1),
    )
    truth = np.exp(-cdist(places, places, "sqeuclidean") / 9 - (tones - tones.T) ** 2)
    found = po.Image(image, None, spacing, distance_scale=3, value_scale=1).affinity()
    np.testing.assert_allclose(found.toarray(), truth, atol=1e-9)


def test_the_mexican_hat():
    points = random.random((40, 2))
    squares = cdist(points, points, "sqeuclidean")
    truth = np.exp(-squares / 0.01) - np.exp(-squares / 0.09) / 3
    found = po.Points(points, scale=0.1, repulsion_scale=0.3, radius=math.inf).affinity()
    np.testing.assert_allclose(found.toarray(), truth, atol=1e-12)
    pair = po.Image([[0.0, 0.3]], value_scale=0.1, repulsion_scale=0.3, distance_scale=2).affinity()
    assert pair[0, 1] == pytest.approx((np.exp(-9) - np.exp(-1) / 3) * np.exp(-1 / 4))


def test_edgels_on_one_circle_pay_only_for_distance_and_curvature():
    turns = np.array([0.2, 0.7])
    scene = po.Edgels(
        5 * np.column_stack([np.cos(turns), np.sin(turns)]),
        turns + np.pi / 2,
        scale=4,
        collinearity=0.5,
        cocircularity=0.01,
    )
    exponent = (10 * np.sin(0.25) / 4) ** 2 + (2 - 2 * np.cos(0.5)) / (1 - np.cos(1))
    assert scene.affinity()[0, 1] == pytest.approx(np.exp(-exponent))


def test_segments_become_edgels():
    scene = po.Edgels.from_segments([[0, 0, 2, 2], [4, 0, 4, 6]])
    np.testing.assert_allclose(scene.coordinates, [[1, 1], [4, 3]])
    np.testing.assert_allclose(scene.angles, [np.pi / 4, np.pi / 2])


def test_colour_is_lab():
    photo = skimage.data.astronaut()[::8, ::8]
    np.testing.assert_allclose(
        po.Image(photo, value_range=(0, 255)).colours, skimage.color.rgb2lab(photo), atol=0.05
    )


def test_a_mask_removes_nodes_and_hides_nan():
    image, mask = random.random((6, 7)), random.random((6, 7)) < 0.8
    whole = po.Image(image, value_scale=0.5).affinity().toarray()
    masked = po.Image(np.where(mask, image, np.nan), mask=mask, value_scale=0.5).affinity()
    np.testing.assert_allclose(masked.toarray(), whole[mask.ravel()][:, mask.ravel()])


def test_colours_under_transparency_have_no_say():
    one = random.random((8, 8, 4))
    one[:4, :, 3], one[7, 7] = 0, 1
    other = one.copy()
    other[:4, :, :3] = 0
    np.testing.assert_array_equal(po.Image(one).colours, po.Image(other).colours)


def test_a_scene_is_immutable_and_private():
    image, matrix = random.random((6, 7)), cliques(3, 4, link=1)
    scenes = po.Image(image), po.Points(image), po.Graph(matrix)
    truths = [
        scene.affinity().toarray()
        for scene in (po.Image(image.copy()), po.Points(image.copy()), po.Graph(matrix.copy()))
    ]
    image[:], matrix[:] = 0, 0
    for scene, truth in zip(scenes, truths, strict=True):
        scene.affinity().data[:] = 0
        np.testing.assert_array_equal(scene.affinity().toarray(), truth)
        assert scene.graph is scene.graph
        with pytest.raises(AttributeError):
            scene.shape = (1,)


def test_graphs_from_networkx_and_dataframes():
    club = networkx.relabel_nodes(networkx.karate_club_graph(), lambda node: f"m{node}")
    frame = networkx.to_pandas_adjacency(club)
    for scene in (po.Graph(club), po.Graph(frame.iloc[:, ::-1])):
        assert scene.names == tuple(club)
        np.testing.assert_array_equal(scene.affinity().toarray(), frame)


def test_an_asymmetric_graph_is_averaged_and_says_so():
    matrix = random.random((12, 12))
    found = po.embed(po.Graph(matrix), n=3)
    np.testing.assert_allclose(
        found.values, po.embed(po.Graph((matrix + matrix.T) / 2), n=3).values
    )
    assert "averaged" in found.report.notes[0]


def test_near_copies_keep_their_own_neighbours():
    random = np.random.default_rng(0)
    points = random.normal(size=(200, 13)).repeat(80, 0) + random.normal(0, 1e-4, (16_000, 13))
    truth = np.sort(np.linalg.norm(points[:80, None] - points[:80], axis=2))[:, 1:11]
    np.testing.assert_allclose(nearest(points, 10)[0][:80], truth, rtol=0.01)


@pytest.mark.parametrize(
    ("size", "dimensions", "recall"), [(500, 2, 1), (500, 40, 1), (16_000, 12, 0.95)]
)
def test_neighbours_match_brute_force(size, dimensions, recall):
    points = random.normal(size=(size, dimensions))
    distances, indices = nearest(points, 10)
    truth = cdist(points[:200], points)
    assert (indices[:200, :, None] == truth.argsort()[:, None, 1:11]).any(axis=2).mean() >= recall
    np.testing.assert_allclose(distances[:200], np.take_along_axis(truth, indices[:200], 1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: po.Image(np.zeros((5, 6, 7))), "channel_axis=None"),
        (lambda: po.Image(np.zeros((5, 6)), spacing=(1, 0)), "spacing"),
        (lambda: po.Image(np.zeros((5, 6)), mask=np.zeros((5, 6))), "leaves no pixel"),
        (lambda: po.Image(np.zeros((0, 6))), "non-empty"),
        (lambda: po.Image(np.eye(6), value_range=np.uint8([200, 100])), "rising"),
        (lambda: po.Image("photo.jpg"), "numbers"),
        (lambda: po.Points(pd.DataFrame({"x": [1, 2, 3], "who": list("abc")})), "'who'"),
        (lambda: po.Points([[1, 2], [3]]), "numbers"),
        (lambda: po.Points([[1, 2]], scale=-1), "positive"),
        (lambda: po.Edgels([[0, 0], [1, 1]], [10, 170]), "degrees"),
        (lambda: po.Graph(np.ones((2, 3))), "square"),
        (lambda: po.Graph([[0, np.inf], [1, 0]]), r"inf at \(0, 1\)"),
        (lambda: po.Graph(sp.csr_array([[0, 1], [np.nan, 0]])), r"nan at \(1, 0\)"),
        (lambda: po.Graph(np.full((9, 9), 1e307)), "too large to add up; divide"),
        (lambda: po.Graph(sp.csr_array(np.full((9, 9), -1e307))), "too large to add up; divide"),
        (lambda: po.groups(np.zeros((4, 4))), "takes a scene"),
        (lambda: po.groups(po.Graph(cliques(4)), k=5), "cannot make 5"),
        (lambda: po.groups(po.Graph(cliques(4)), k=1.5), "whole number"),
        (lambda: po.groups(po.Graph(cliques(4)), progress=True), "progress must be a function"),
        (lambda: po.embed(po.Graph(cliques(4))), "at most 3"),
        (lambda: po.figure(po.Graph(cliques(4)), method="magic"), "no method"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(po.InputError, match=message):
        make()
