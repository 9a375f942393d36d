"""The five laws of hints, for every scene, verb and bias, judged on the whole labelling."""

import itertools

import numpy as np
import pytest
from answers import agreement
from hinted import BIASES, KINDS, asking_for, case_of

import popout as po
from popout.examples import iou

SEEDS = (0,)
SETTINGS = {
    "photo": [{"value_scale": 0.2}, {"radius": 2}, {"floor": 0.01}, {"repulsion": True}],
    "objects": [{"value_scale": 0.2}, {"radius": 2}],
    "volume": [{"value_scale": 0.3}],
    "points": [{"neighbours": 15}, {"scale": 0.04}],
    "edgels": [{"neighbours": 24}],
    "graph": [],
}
every_scene = pytest.mark.parametrize(
    ("kind", "verb", "seed"), list(itertools.product(KINDS, ("figure", "groups"), SEEDS))
)


def solved(case, verb, *biases, scene=None, fewer=0):
    scene = scene or case.scene()
    if verb == "figure":
        return po.figure(scene, *biases)
    return po.groups(scene, *biases, k=len(np.unique(case.truth)) - fewer)


def likeness(verb, labels, other):
    return iou(labels, other) if verb == "figure" else agreement(labels, other)


def as_found(case, verb):
    """The classes that the unhinted result gives the ground and the things."""
    count = case.truth.max()
    return [2, *[1] * count] if verb == "figure" else np.arange(count + 1) + (case.truth.min() == 0)


def each_bias(case, verb, classes):
    found = {name: asking_for(name, case, verb, classes) for name in BIASES}
    return {name: biases for name, biases in found.items() if biases}


@every_scene
def test_the_scene_and_the_verb_choose_the_plan(kind, verb, seed):
    case = case_of(kind, verb, seed)
    plain = solved(case, verb)
    assert plain.report.plan and "plan: " in str(plain.report)
    assert likeness(verb, plain.labels, case.truth) > 0.85
    for name, biases in each_bias(case, verb, as_found(case, verb)).items():
        report = solved(case, verb, *biases).report
        # Only the eigenproblem can be confined to a subspace.
        assert report.plan == plain.report.plan or (name, report.method) == ("subspace", "ncut")
    for setting in SETTINGS[kind]:
        found = solved(case, verb, scene=case.scene(**setting))
        assert found.report.plan == plain.report.plan
        assert likeness(verb, found.labels, plain.labels) > 0.85, setting


@every_scene
def test_a_neutral_hint_changes_nothing(kind, verb, seed):
    case = case_of(kind, verb, seed)
    plain, shape = solved(case, verb), case.truth.shape
    neutral = [
        po.Attention(np.full(shape, 3.0)),
        po.Preference(np.zeros(shape)),
        po.MustLink([]),
        po.CannotLink([]),
        po.Constraint(np.zeros(shape)),
    ]
    for bias in neutral:
        np.testing.assert_array_equal(solved(case, verb, bias).labels, plain.labels)
        if kind != "volume":
            assert np.array_equal(
                *(po.embed(plain.scene, *each, n=2).values for each in ([], [bias]))
            )
    if len(shape) > 1:
        np.testing.assert_array_equal(
            solved(case, verb, scene=case.scene(floor=0.001)).labels, plain.labels
        )
    if verb == "figure" and kind != "graph":
        whole = solved(case, verb, po.Box(-1, -1, 1000, 1000))
        np.testing.assert_array_equal(whole.labels, plain.labels > 0)


@every_scene
def test_a_hint_that_agrees_leaves_the_result(kind, verb, seed):
    case = case_of(kind, verb, seed)
    plain = solved(case, verb).labels
    for name, biases in each_bias(case, verb, as_found(case, verb)).items():
        after = solved(case, verb, *biases).labels
        assert likeness(verb, after, case.truth) > likeness(verb, plain, case.truth) - 0.03, name


@every_scene
def test_right_marks_and_links_anywhere_do_no_harm(kind, verb, seed):
    case, random = case_of(kind, verb, seed), np.random.default_rng(seed)
    plain, wanted = solved(case, verb).labels, np.array(as_found(case, verb))[case.truth]
    pairs = random.integers(wanted.size, size=(20, 2))
    ends = case.truth.flat[pairs]
    same = ends[:, 0] == ends[:, 1]
    marks = asking_for("marks", case, verb, as_found(case, verb))[0].labels.copy()
    marks.flat[pairs] = wanted.flat[pairs]
    for biases in ([po.MustLink(pairs[same]), po.CannotLink(pairs[~same])], [po.Marks(marks)]):
        after = solved(case, verb, *biases).labels
        assert likeness(verb, after, case.truth) > likeness(verb, plain, case.truth) - 0.03


@pytest.mark.parametrize(("kind", "seed"), list(itertools.product(KINDS, SEEDS)))
def test_a_ground_mark_never_grows_the_figure_nor_a_figure_mark_shrinks_it(kind, seed):
    case, random = case_of(kind, "figure", seed), np.random.default_rng(seed)
    scene, marks = case.scene(), np.zeros(case.truth.shape, int)
    marks.flat[case.cores(1)[0]] = 1
    before = po.figure(scene, po.Marks(marks)).labels > 0
    # Within the figure, beside it, and in another thing.
    for thing, label in ((1, 2), (0, 2), (0, 1), (2, 1), (2, 2)):
        more = marks.copy()
        more.flat[random.choice(case.cores(thing)[5:])] = label
        after = po.figure(scene, po.Marks(more)).labels > 0
        against = after & ~before if label == 2 else before & ~after
        assert against.sum() <= 0.02 * before.sum(), (thing, label)


@every_scene
def test_every_hint_moves_whole_things_or_is_refused(kind, verb, seed):
    case = case_of(kind, verb, seed)
    plain = solved(case, verb, fewer=1).labels
    if verb == "figure":
        classes = np.where(np.arange(case.truth.max() + 1) == 1, 1, 2)
        wanted = case.truth == 1
    else:
        # One group fewer, by joining two things that the scene by itself leaves apart.
        merges = (np.where(np.arange(4) == b, a, np.arange(4)) for a, b in ((1, 2), (1, 3), (2, 3)))
        merged = min(merges, key=lambda each: agreement(plain, each[case.truth]))
        classes = np.unique(merged, return_inverse=True)[1] + (case.truth.min() == 0)
        wanted = classes[case.truth]
    least = max(likeness(verb, plain, wanted) + 0.05, 0.82)
    for name, biases in each_bias(case, verb, classes).items():
        assert likeness(verb, solved(case, verb, *biases, fewer=1).labels, wanted) > least, name
    if case.truth.ndim == 1:
        for bias in (po.ColourModel("red"), po.Background(case.truth), po.Shape([np.eye(3)])):
            with pytest.raises(po.InputError):
                solved(case, verb, bias)


def small_changes(case, random):
    """Other data, and a function from its labels to those of the elements that `kept` picks."""
    data, everything = case.data, slice(None)
    if case.truth.ndim > 1:
        hot = data.copy()
        hot[(3,) * case.truth.ndim] = 16 * data.max()
        yield "a hot pixel", hot, everything, lambda labels: labels
        yield "a flip", data[::-1], everything, lambda labels: labels[::-1]
        yield "a transpose", data.swapaxes(0, 1), everything, lambda labels: labels.swapaxes(0, 1)
        yield "a crop", data[1:], np.s_[1:], lambda labels: labels
        return
    order, size = random.permutation(len(data)), len(data)
    if case.kind == "graph":
        yield "another order", data[order][:, order], order, lambda labels: labels
        strays = np.pad(data, (0, 3))
        strays[[0, 9, 20], size + np.arange(3)] = strays[size + np.arange(3), [0, 9, 20]] = 1
        yield "stray nodes", strays, everything, lambda labels: labels[:size]
        return
    yield "another order", data[order], order, lambda labels: labels
    yield "rounding", data.round(3), everything, lambda labels: labels
    yield "repeated rows", np.r_[data, data[order[:5]]], everything, lambda labels: labels[:size]


@every_scene
def test_a_small_change_to_the_scene_changes_few_labels(kind, verb, seed):
    case = case_of(kind, verb, seed)
    plain = solved(case, verb).labels
    for name, data, kept, back in small_changes(case, np.random.default_rng(seed)):
        assert (
            likeness(verb, back(solved(case, verb, scene=case.scene(data)).labels), plain[kept])
            > 0.95
        ), name


@every_scene
def test_a_small_change_to_the_hints_changes_few_labels(kind, verb, seed):
    case = case_of(kind, verb, seed)
    marks = asking_for("marks", case, verb, as_found(case, verb))[0].labels
    fewer = marks.copy()
    fewer.flat[case.cores(1)[0]] = 0
    assert (
        likeness(verb, *(solved(case, verb, po.Marks(each)).labels for each in (marks, fewer)))
        > 0.97
    )
