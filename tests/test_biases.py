"""For each bias, a scene that fails without it and succeeds with it."""

import itertools

import numpy as np
import pytest
from answers import agreement, cliques, marks_at

import popout as po
from popout import examples
from popout.examples import iou
from popout.rounding import hard_hints

STRIPES, OUTER = examples.stripes()
TWO_DISCS = examples.discs(0, ((26, 32, 15, 0.55), (72, 32, 17, 1.0)), (64, 100), 0.05)
FAINT = TWO_DISCS.truth == 1


def sparse_preference():
    values = np.zeros(STRIPES.shape)
    values[4::8, [4, 44]], values[4::8, 24] = 1, -1
    return values


def equal_means():
    return po.Constraint((np.arange(48) < 16) * np.ones((48, 1)) - (np.arange(48) >= 32))


STRIPE_BIASES = {
    "marks": lambda: po.Marks(marks_at(STRIPES.shape, np.s_[20:28, [4, 44]], np.s_[20:28, 24])),
    "preference": lambda: po.Preference(sparse_preference()),
    "must-link": lambda: po.MustLink([[(24, 4), (24, 44)]]),
    "must-link set": lambda: po.MustLink(sets=[[4, 44, 100]]),
    "cannot-link": lambda: po.CannotLink([(4, 24), (24, 44)]),
    "constraint": equal_means,
    "subspace": lambda: po.Subspace(
        np.stack([np.roll(OUTER, shift, 1) for shift in (-5, 0)], axis=-1)
    ),
}


@pytest.mark.parametrize("method", [None, "ncut"])
@pytest.mark.parametrize("name", STRIPE_BIASES)
def test_a_bias_joins_the_outer_stripes(name, method):
    scene = po.Image(STRIPES)
    assert agreement(po.groups(scene, k=2, method=method).labels, OUTER) < 0.3
    assert (
        agreement(po.groups(scene, STRIPE_BIASES[name](), k=2, method=method).labels, OUTER) > 0.95
    )


@pytest.mark.parametrize("method", [None, "pinned", "ncut", "mrf", "gibbs"])
def test_a_noisy_preference_is_cleaned_by_the_affinities(method):
    values = np.where(FAINT, 1, -1) * np.where(
        np.random.default_rng(0).random(FAINT.shape) < 0.25, -1, 1
    )
    assert iou(values, FAINT) < 0.5
    assert (
        iou(po.figure(po.Image(TWO_DISCS.data), po.Preference(values), method=method).labels, FAINT)
        > 0.9
    )


@pytest.mark.parametrize("method", [None, "ncut"])
@pytest.mark.parametrize(
    "name", ["marks", "one click", "box", "attention", "one-sided preference", "colour"]
)
def test_a_bias_picks_the_fainter_disc(name, method):
    scene = po.Image(TWO_DISCS.data)
    bias = {
        "marks": lambda: po.Marks(
            marks_at(scene.shape, np.s_[28:36, 22:30], np.s_[5:60:2, [3, 50, 72]])
        ),
        "one click": lambda: po.Marks(marks_at(scene.shape, (32, 26))),
        "box": lambda: po.Box(6, 12, 46, 52),
        "attention": lambda: po.Attention.spot(scene, 26, 32, 16),
        "one-sided preference": lambda: po.Preference(marks_at(scene.shape, np.s_[26:38, 20:32])),
        "colour": lambda: po.ColourModel([0.55], [0, 1]),
    }[name]()
    assert iou(po.figure(scene, method=method).labels, FAINT) < 0.6
    assert iou(po.figure(scene, bias, method=method).labels, FAINT) > 0.9


def test_a_preference_by_repulsion_joins_the_outer_stripes():
    assert (
        iou(
            po.figure(po.Image(STRIPES), po.Preference(sparse_preference(), by="repulsion")).labels,
            OUTER,
        )
        > 0.99
    )


def test_a_red_foreground():
    colours = np.array([[0.5, 0.6, 0.5], [0.65, 0.15, 0.12], [0.1, 0.1, 0.9]])
    scene = po.Image(
        colours[TWO_DISCS.truth] + np.random.default_rng(0).normal(0, 0.04, (64, 100, 3))
    )
    assert (
        iou(po.figure(scene).labels, FAINT)
        < 0.6
        < 0.95
        < iou(po.figure(scene, po.ColourModel("red")).labels, FAINT)
    )


def test_repulsion_binds_an_unlike_ground():
    image, truth = examples.quiet_figure()
    assert iou(po.figure(po.Image(image), method="ncut").labels, truth) < 0.5
    assert iou(po.figure(po.Image(image, repulsion=True)).labels, truth) > 0.95


def test_repulsion_outweighs_attraction_in_a_graph():
    graph = cliques(4, 4, 4, link=1)
    graph[:4, 4:8] = graph[4:8, :4] = 0.3
    hostile = np.zeros((12, 12))
    hostile[:4, 4:8] = hostile[4:8, :4] = 1
    truth = np.arange(12) < 4
    assert agreement(po.groups(po.Graph(graph), k=2).labels, truth) < 0.3
    assert agreement(po.groups(po.Graph(graph, hostile), k=2).labels, truth) == 1


def test_a_signed_graph_chooses_its_factions():
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [25, 20, 15])
    upper = np.triu(
        np.where(truth == truth[:, None], 1, -1)
        * random.choice([0, 1, -1], (60, 60), p=[0.6, 0.37, 0.03]),
        1,
    )
    assert agreement(po.groups(po.Graph(upper + upper.T)).labels, truth) == 1


@pytest.mark.parametrize("exposure", [1, 0.7, 255])
def test_a_background_frame(exposure):
    (frame, truth), wall = examples.visitor()
    assert iou(po.figure(po.Image(frame)).labels, truth) < 0.5
    assert iou(po.figure(po.Image(frame), po.Background(wall * exposure)).labels, truth) > 0.9


def test_a_shape_beats_a_stronger_distractor():
    (image, truth), silhouettes = examples.shape_beside_distractor()
    found = po.figure(po.Image(image), po.Shape(silhouettes))
    assert iou(po.figure(po.Image(image)).labels, truth) < 0.4 < 0.9 < iou(found.labels, truth)
    assert found.report.scales["shape_mirrored"]


def test_marks_cut_out_a_noisy_ball_in_three_classes():
    z, y, x = np.indices((24, 40, 40))
    truth = 1 + (np.hypot(np.hypot(z - 12, y - 20), x - 14) < 9) + 2 * (x > 30)
    volume = truth + np.random.default_rng(0).normal(0, 0.2, truth.shape)
    marks = marks_at(truth.shape, np.s_[12, 3, 3:20], np.s_[12, 20, 10:18], np.s_[12, 5:30, 36])
    assert (po.groups(po.Image(volume, None), po.Marks(marks)).labels == truth).mean() > 0.98


def test_one_mark_against_many_still_takes_its_own_cluster():
    random = np.random.default_rng(0)
    points = np.r_[random.normal(0, 1, (400, 2)), random.normal((5.5, 0), 1, (400, 2))]
    labels = po.groups(po.Points(points), po.Marks(marks_at(800, 0, np.s_[400:600]))).labels
    assert (labels == np.repeat([1, 2], 400)).mean() > 0.97
    swapped = po.groups(po.Points(points), po.Marks(marks_at(800, np.s_[400:600], 0))).labels
    assert (swapped == np.repeat([2, 1], 400)).mean() > 0.97


def test_marks_with_further_groups_keep_their_ids():
    points, truth = examples.clusters()
    labels = po.groups(po.Points(points), po.Marks(marks_at(170, [100]) * 9), k=3).labels
    assert agreement(labels, truth) == 1 and set(labels) == {1, 2, 9} and labels[100] == 9


def test_a_figure_mark_alone_selects_a_figure():
    points, truth = examples.clusters()
    assert (
        iou(po.figure(po.Points(points), po.Marks(marks_at(170, [100]))).labels, truth == 2) > 0.8
    )
    assert (
        po.figure(po.Graph(cliques(9, 5, 7, link=0.5)), po.Marks(marks_at(21, [2]))).labels.tolist()
        == [1] * 9 + [0] * 12
    )


def test_all_the_biases_at_once():
    scene = po.Image(TWO_DISCS.data)
    biases = [
        po.Marks(marks_at(scene.shape, (32, 26))),
        po.Box(2, 2, 60, 62),
        po.MustLink([[(30, 20), (34, 30)]]),
        po.CannotLink([[(32, 26), (5, 5)]]),
        po.Preference(FAINT * 0.5),
        po.Attention.spot(scene, 26, 32, 20),
        po.Background(np.zeros(scene.shape)),
    ]
    assert iou(po.figure(scene).labels, FAINT) < 0.6
    for extra in ([], [po.Shape([FAINT])]):
        assert iou(po.figure(scene, *biases, *extra).labels, FAINT) > 0.98
    # This one is solved by ncut, which keeps the rim that Background blurs.
    level = po.Constraint(marks_at(scene.shape, (1, 1)) - marks_at(scene.shape, (60, 50)))
    found = po.figure(scene, *biases, level).labels > 0
    assert found[FAINT].all() and iou(found, FAINT) > 0.85


@pytest.mark.parametrize(
    ("biases", "message"),
    [
        (
            [po.MustLink([(0, 1), (1, 2)]), po.CannotLink([(0, 2)])],
            "contradictory.*element 0, element 2",
        ),
        (
            [po.MustLink([(0, 7)]), po.Marks(marks_at(8, 0, 7))],
            "contradictory.*element 0, element 7",
        ),
        (
            [po.CannotLink([(0, 1)]), po.Marks(marks_at(8, [0, 1], 7))],
            "contradictory.*element 0, element 1",
        ),
        (
            [po.CannotLink([(0, 1), (1, 5), (5, 0)])],
            "contradictory.*element 0, element 1, element 5",
        ),
        ([po.CannotLink([(3, 3)])], "contradictory"),
        ([po.Marks(marks_at(8, 0, 7)), po.Marks(marks_at(8, 7, 0))], "contradictory"),
        ([po.MustLink([(0, 8)])], "outside"),
        ([po.Marks(np.ones(7))], r"\(7,\).*\(8,\)"),
        ([po.Box(0, 0, 1, 1)], "Box works with figure"),
        ([po.Subspace(np.ones(8))], "0 free directions"),
        ([po.ColourModel("red")], "needs an image"),
    ],
)
def test_hints_that_cannot_hold_are_named(biases, message):
    with pytest.raises(po.InputError, match=message):
        po.groups(po.Graph(cliques(4, 4, link=0.1)), *biases, k=2)


def test_a_bias_that_a_method_cannot_use_is_an_error():
    scene = po.Graph(cliques(4, 4, link=0.1))
    with pytest.raises(po.InputError, match="needs method='ncut'"):
        po.figure(scene, po.Constraint(np.eye(8)[0]), method="factorization")
    with pytest.raises(po.InputError, match="no preference"):
        po.figure(scene, po.Preference(np.eye(8)[0]), method="factorization")


def test_a_search_that_gives_up_is_not_called_a_contradiction(monkeypatch):
    monkeypatch.setattr(hard_hints, "_MOST_BACKTRACKS", 0)
    pairs = np.argwhere(np.triu(np.random.default_rng(0).random((60, 60)) < 0.5, 1))
    with pytest.raises(po.InputError, match=r"^no assignment found"):
        po.groups(po.Graph(cliques(60)), po.CannotLink(pairs), k=9)


@pytest.mark.parametrize("seed", range(25))
def test_cannot_links_fail_exactly_when_brute_force_does(seed):
    random = np.random.default_rng(seed)
    pairs = np.argwhere(np.triu(random.random((7, 7)) < 0.6, 1))
    colourings = np.array(list(itertools.product(range(3), repeat=7)))
    possible = (colourings[:, pairs[:, 0]] != colourings[:, pairs[:, 1]]).all(axis=1).any()
    try:
        labels = po.groups(po.Graph(cliques(3, 4, link=0.2)), po.CannotLink(pairs), k=3).labels
    except po.InputError as error:
        assert not possible and "contradictory" in str(error)
    else:
        assert possible and (labels[pairs[:, 0]] != labels[pairs[:, 1]]).all()


def test_what_a_masked_array_hides_is_no_hint():
    hidden = [False, True, False]
    assert po.Marks(np.ma.array([1, 255, 2], mask=hidden)).labels.tolist() == [1, 0, 2]
    assert po.Marks(np.ma.array(["oak", "?", "ash"], mask=hidden)).labels.tolist() == [2, 0, 1]
    for bias in (po.Preference, po.Attention):
        assert bias(np.ma.array([1, 0.25, 0.5], mask=hidden)).values.tolist() == [1, 0, 0.5]


def test_a_row_with_a_gap_does_not_disturb_a_spot_or_a_box():
    points = np.random.default_rng(0).random((50, 2))
    points[0] = np.nan
    scene = po.Points(points)
    spot = po.Attention.spot(scene, 0, 0, 1)
    assert np.allclose(spot.values[1:], np.exp(-(points[1:] ** 2).sum(axis=1) / 2))
    assert po.groups(scene, spot).labels[0] == 0
    with pytest.raises(po.InputError, match=r"x runs from 0\.0"):
        po.figure(scene, po.Box(5, 5, 6, 6))


def test_a_shape_is_placed_in_a_drawing_with_two_colours():
    drawing = np.zeros((120, 160))
    drawing[40:80, 50:110] = drawing[20:40, 50:70] = 1
    found = po.figure(po.Image(drawing), po.Shape(drawing[10:90, 40:120] > 0))
    assert examples.iou(found.labels, drawing > 0) > 0.95


def test_none_is_no_weight():
    with pytest.raises(po.InputError, match="weight cannot be None"):
        po.Preference(OUTER, weight=None)
