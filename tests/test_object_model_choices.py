"""What an ObjectModel makes of proposals that mislead as a real segmenter's do."""

import json

import numpy as np
import pytest
from scipy import ndimage

import popout as po
from popout.evidence.object_model import segmented
from popout.examples import iou
from popout.scenes.image import connected_parts

SIDE = 128
Y, X = np.indices((SIDE, SIDE))
NOISE = np.random.default_rng(0).normal(size=(SIDE, SIDE, 3))


def disc(row, column, radius):
    return np.hypot(Y - row, X - column) < radius


def sure(mask):
    return np.where(mask, 8.0, -8.0)


def clicks(*given, scale=1):
    marks = np.zeros((scale * SIDE,) * 2, np.uint8)
    for row, column, id in given:
        marks[scale * row, scale * column] = id
    return po.Marks(marks)


def photo_of(*things):
    """Later things are brighter, and in front."""
    ids = np.max([id * each for id, each in enumerate(things, 1)], axis=0)
    return np.uint8(50 + 40 * ids[..., None] + 3 * NOISE)


@pytest.fixture
def solve(monkeypatch):
    """`answer` gives the stand-in's logits for a prompt."""

    def solved(answer, photo, *hints, verb=po.figure):
        class Scripted:
            shape = (SIDE, SIDE)

            def __init__(self, name, read):
                pass

            def propose(self, prompt):
                logits = np.float32(answer(prompt))
                return logits, np.full(len(logits), 0.9)

        monkeypatch.setattr(segmented, "Segmenter", Scripted)
        return verb(po.Image(photo), *hints, po.ObjectModel())

    return solved


def under(*things):
    """Answers with the things that hold the first figure point, however many points there are."""

    def answer(prompt):
        place = tuple(np.rint(prompt.figure[0]).astype(int))
        return [sure(each) for each in things if each[place]]

    return answer


def echoing(answer):
    """A model that is shown a mask with a box gives it back."""
    return lambda prompt: (
        [np.frombuffer(prompt.earlier, np.float32).reshape(SIDE, SIDE)]
        if prompt.earlier and prompt.box
        else answer(prompt)
    )


def test_a_box_takes_the_head_that_fills_it_and_not_the_crisper_hair(solve):
    head, hair = disc(64, 64, 40), disc(64, 64, 40) & (Y < 58)
    answer = echoing(lambda _: [np.where(head, np.where(Y > 98, 0, 4), -8), sure(hair)])
    assert iou(solve(answer, photo_of(head, hair), po.Box(20, 20, 108, 108)).labels, head) > 0.97


def test_unlike_proposals_are_not_blended(solve):
    left, right = disc(64, 44, 30), disc(64, 84, 30)
    answer = echoing(lambda _: [sure(left), sure(right)])
    labels = solve(answer, photo_of(left | right), po.Box(10, 30, 118, 98)).labels
    assert max(iou(labels, left), iou(labels, right)) > 0.95


def test_a_box_at_the_frame_keeps_what_runs_up_to_it(solve):
    thing = disc(110, 15, 90)

    def answer(prompt):
        (top, left), (bottom, right) = prompt.box
        return [sure(thing & (top <= Y) & (bottom >= Y) & (left <= X) & (right >= X))]

    labels = solve(echoing(answer), photo_of(thing), po.Box(0, 12, 114, 128)).labels
    assert iou(labels, thing) > 0.995 and labels[30:, 0].all() and labels[-1, :100].all()


@pytest.mark.parametrize("place", [(64, 108), (30, 112)])
def test_a_click_on_a_second_thing_adds_it_and_loses_nothing(solve, place):
    first, second = disc(64, 40, 32), (abs(X - 108) < 9) & (abs(Y - 64) < 45)
    marks, photo = clicks((64, 40, 1), (*place, 1)), photo_of(first, second)
    assert iou(solve(under(first, second), photo, marks).labels, first | second) > 0.97


def test_a_second_click_brings_its_own_thing_and_no_neighbour(solve):
    orange, lemon, lime = disc(64, 36, 32), disc(92, 96, 24), disc(52, 96, 20)

    def answer(prompt):
        is_both = len(prompt.figure) > 1
        return 3 * [sure(orange | lemon | lime)] if is_both else under(orange, lemon)(prompt)

    marks = clicks((64, 36, 1), (92, 96, 1))
    labels = solve(answer, photo_of(orange, lime, lemon), marks).labels
    assert iou(labels, orange | lemon) > 0.97


def test_a_click_on_a_small_thing_does_not_give_the_whole_picture(solve):
    sweet = disc(70, 50, 7)
    labels = solve(under(sweet, Y >= 0), photo_of(sweet), clicks((70, 50, 1))).labels
    assert iou(labels, sweet) > 0.9


@pytest.mark.parametrize("margin", [0, 3])
@pytest.mark.parametrize("is_plain", [True, False])
def test_a_box_around_the_whole_picture_means_its_subject(solve, margin, is_plain):
    thing = disc(54, 50, 26) if is_plain else disc(64, 64, 26)
    backdrop = ~thing & (is_plain | (Y > 45))

    def answer(prompt):
        """The subject is all that is not the backdrop, or else only a smaller box finds it."""
        if not prompt.box:
            return [sure(disc(64, 64, 4))]
        return [sure(thing if prompt.box[0][0] > 20 and not is_plain else backdrop)]

    box = po.Box(margin, margin, SIDE - margin, SIDE - margin)
    assert iou(solve(echoing(answer), photo_of(thing), box).labels, thing) > 0.97


WHOLE = po.Box(0, 0, SIDE, SIDE)


@pytest.mark.parametrize("column", [64, 40])
def test_a_sky_is_not_the_subject_however_thin_the_mast_in_it(solve, column):
    mast = (abs(X - column) < 3) & (abs(Y - 60) < 30)
    sky = (Y < 100) & (abs(X - 64) < 58) & ~mast

    def answer(prompt):
        return [sure(sky)] if prompt.box else under(sky, mast)(prompt)

    assert iou(solve(echoing(answer), photo_of(sky, mast), WHOLE).labels, mast) > 0.9


def test_a_face_that_fills_the_picture_is_its_subject(solve):
    face, nose = (Y < 100) & (abs(X - 64) < 58), disc(64, 64, 9)
    answer = echoing(lambda prompt: [sure(face if prompt.box else nose)])
    assert iou(solve(answer, photo_of(face, nose), WHOLE).labels, face) > 0.97


def test_a_field_is_not_the_subject_if_colour_shows_one(solve):
    tower, field = disc(50, 64, 12), (Y > 64) & (abs(X - 64) < 50) & (Y < 104)

    def answer(prompt):
        return [sure(field), np.where(tower, 8.0, -8.0)][:: 1 if prompt.box else -1]

    photo = photo_of(field) // 8 + photo_of(Y < 0, Y < 0, Y < 0, tower)
    assert iou(solve(echoing(answer), photo, WHOLE).labels, tower) > 0.9


def test_the_whole_picture_is_not_its_own_subject(solve):
    coins = disc(30, 30, 14) | disc(30, 98, 14) | disc(98, 30, 14) | disc(98, 98, 14)

    def answer(prompt):
        """The backdrop is in doubt here and there, and the whole picture nowhere."""
        return [np.where(coins, -8, np.where(X % 64 < 12, 0.0, 8)) if prompt.box else sure(Y >= 0)]

    labels = solve(echoing(answer), photo_of(coins), WHOLE).labels
    assert iou(labels, coins) > 0.9


def test_a_subject_has_its_separate_parts_but_no_corner_of_the_picture(solve):
    things, floor = disc(64, 64, 30) | disc(112, 110, 9), X + Y < 36
    answer = echoing(lambda prompt: [sure(~things & ~floor if prompt.box else disc(64, 64, 4))])
    assert iou(solve(answer, photo_of(things, floor), WHOLE).labels, things) > 0.97


def test_a_click_that_slips_off_a_toy_does_not_bring_the_lawn(solve):
    toy, lawn = disc(80, 40, 14), Y > 20

    def answer(prompt):
        return under(toy)(prompt) or [sure(lawn)]

    labels = solve(answer, photo_of(lawn, toy), clicks((80, 40, 1), (80, 55, 1))).labels
    assert labels[toy].all() and labels.sum() < 2 * toy.sum()


@pytest.mark.parametrize("doubt", [0, 1])
def test_a_ground_stroke_drops_the_whole_thing_that_it_lies_on(solve, doubt):
    """The model takes the two together, but may leave out what is right under the stroke."""
    first, second = disc(64, 36, 30), disc(64, 94, 30)
    marks = np.zeros((SIDE, SIDE), np.uint8)
    marks[50:80, 36], marks[42, 82:106] = 1, 2

    def answer(prompt):
        if len(prompt.figure) > 1 and prompt.figure[0][1] > 70:
            return [sure(second)]
        return [np.where(second & (Y > 46), 4 - 2 * doubt, sure(first | second & (not doubt)))]

    assert iou(solve(answer, photo_of(first, second), po.Marks(marks)).labels, first) > 0.97


@pytest.mark.parametrize("knows_shirt", [True, False])
def test_a_ground_stroke_through_a_box_s_figure_gives_the_other_thing(solve, knows_shirt):
    first, second = disc(64, 38, 28), disc(64, 90, 24)
    shirt, wall = first & (abs(Y - 64) < 18) & knows_shirt, ~first & ~second
    marks = np.zeros((SIDE, SIDE), np.uint8)
    marks[50:78, 38] = 2

    def answer(prompt):
        return [sure(first)] if prompt.box else under(shirt, first, second, wall)(prompt)

    photo, box = photo_of(first, second), po.Box(6, 32, 118, 96)
    assert iou(solve(echoing(answer), photo, box, po.Marks(marks)).labels, second) > 0.95


def test_a_ground_stroke_along_a_box_s_figure_only_trims_it(solve):
    first, second = disc(64, 38, 28), disc(64, 90, 24)
    marks = np.zeros((SIDE, SIDE), np.uint8)
    marks[52:76, 15] = 2

    def answer(prompt):
        return [sure(first)] if prompt.box else under(first, second, ~first & ~second)(prompt)

    photo, box = photo_of(first, second), po.Box(6, 32, 118, 96)
    assert iou(solve(echoing(answer), photo, box, po.Marks(marks)).labels, first) > 0.8


def test_a_ground_stroke_beside_a_sure_figure_takes_nothing_from_it(solve):
    thing = disc(64, 50, 40)
    marks = np.zeros((SIDE, SIDE), np.uint8)
    marks[50:80, 30], marks[20:100, 115] = 1, 2

    def answer(prompt):
        return [sure(X > 60 if prompt.figure[0][1] > 60 else thing)]

    assert iou(solve(answer, photo_of(thing), po.Marks(marks)).labels, thing) > 0.97


def test_a_ground_click_drops_the_part_that_it_lies_on(solve):
    coat, badge = disc(64, 64, 55), (abs(X - 84) < 14) & (abs(Y - 64) < 5)
    marks = clicks((64, 50, 1), (64, 84, 2))
    labels = solve(under(coat, badge), photo_of(coat, badge), marks).labels
    assert iou(coat & (labels == 0), badge) > 0.85


def test_a_ground_click_takes_a_clear_thing_over_a_vague_patch_around_it(solve):
    cup, both = disc(64, 100, 21), disc(64, 64, 58)
    patch = np.where(disc(64, 28, 12), -6, np.where(disc(64, 28, 20), -1.6, 8))

    def answer(prompt):
        if prompt.ground:
            return [np.where(both, patch, -8)]
        return [sure(both if prompt.box else both & ~cup)]

    labels = solve(answer, photo_of(both, cup), po.Box(4, 10, 124, 118), clicks((64, 28, 2))).labels
    assert iou(labels, cup) > 0.9


@pytest.mark.parametrize("fur", [(50, 62), (80, 70)])
def test_a_click_means_the_whole_until_a_ground_click_says_that_it_meant_the_part(solve, fur):
    cat, pupil = disc(64, 64, 55), disc(50, 50, 7)
    answer, photo = under(cat, pupil), photo_of(cat, pupil)
    assert iou(solve(answer, photo, clicks((50, 50, 1))).labels, cat) > 0.97
    assert iou(solve(answer, photo, clicks((50, 50, 1), (*fur, 2))).labels, pupil) > 0.9


def test_nested_boxes_give_one_polygon_each(solve, tmp_path):
    head, body = disc(36, 64, 24), (abs(X - 64) < 40) & (abs(Y - 88) < 32)

    def answer(prompt):
        # The two disagree on the head's outline.
        return [sure(body | disc(36, 64, 26) if prompt.box[1][0] > 90 else head)]

    boxes = po.Box(20, 6, 108, 124), po.Box(39, 8, 92, 64)
    result = solve(echoing(answer), photo_of(body | disc(36, 64, 26)), *boxes)
    result.save(tmp_path / "set.json")
    entries = json.loads((tmp_path / "set.json").read_text())["annotations"]
    assert [len(each["segmentation"]) for each in entries] == [1, 1]
    assert iou(result.labels == 1, body & ~head) > 0.95 and not (result.labels[:48] == 1).any()


def test_a_thin_part_beside_another_box_s_figure_stays_its_own(solve):
    ball, bar = disc(90, 40, 22), (abs(X - 80) < 20) & (abs(Y - 50) < 40)
    balloon = ball | (X >= 57) & (X <= 60) & (Y > 14) & (Y < 80)
    answer = echoing(lambda prompt: [sure(balloon if prompt.box[0][1] < 40 else bar)])
    boxes = po.Box(14, 10, 66, 116), po.Box(54, 6, 104, 94)
    labels = solve(answer, photo_of(balloon, bar), *boxes).labels
    assert (labels[20:60, 58:60] == 1).all()


def test_what_a_class_encloses_is_not_left_to_the_backdrop(solve):
    cup, coffee, crumb = disc(64, 50, 40), disc(64, 50, 18), disc(20, 110, 8)
    table = ~cup & ~crumb
    marks = clicks((64, 20, 1), (110, 110, 2))
    answer, photo = under(cup & ~coffee, table), photo_of(cup, coffee | crumb)
    assert iou(solve(answer, photo, marks, verb=po.groups).labels == 1, cup) > 0.98


def test_a_faint_hole_is_opaque_and_a_clear_one_is_not(solve):
    coat, strap, gap = disc(64, 64, 55), (abs(X - 80) < 4) & (abs(Y - 64) < 30), disc(64, 40, 9)
    logits = np.where(strap, -2.5, sure(coat & ~gap))
    photo = photo_of(coat & ~gap & ~strap)
    alpha = solve(echoing(lambda _: [logits]), photo, po.Box(5, 5, 123, 123)).matte()
    assert alpha[strap].min() == 1 and alpha[gap].mean() < 0.02


@pytest.mark.parametrize("scale", [1, 6])
def test_borders_follow_no_shadows_and_break_off_no_specks(solve, scale):
    saucer, spoon = disc(64, 64, 55), disc(64, 84, 12)
    shadow = (abs(Y - 64) < 1) & (X > 30) & (X < 80)
    grey = 60 + 100 * (saucer & ~spoon & ~shadow) + 25 * NOISE[..., 0]
    photo = ndimage.zoom(grey, scale, order=1, grid_mode=True, mode="nearest")
    marks = clicks((40, 60, 1), (64, 84, 2), scale=scale)
    labels = solve(under(saucer, spoon), photo, marks).labels
    assert connected_parts(labels == 1).max() == 1 and connected_parts(labels == 0).max() == 2
    assert labels[64 * scale + scale // 2, 32 * scale : 66 * scale].all()


def test_no_level_shows_the_model_s_grid(solve):
    thing = disc(64, 64, 50)
    grid = 0.8 * (-1) ** (Y + X) + 0.6 * (-1) ** (Y // 2) + 0.6 * (-1) ** (X // 2)
    logits = np.where(thing, 4 - np.hypot(Y - 64, X - 64) / 15 + grid, -8)
    result = solve(lambda _: [logits], photo_of(thing), clicks((64, 64, 1)))
    cuts = [result.cut(level=level).labels for level in (0.4, 0.5, 0.65)]
    assert cuts[0].sum() > cuts[1].sum() > cuts[2].sum() > 100
    for labels in cuts:
        assert iou(labels, disc(64, 64, np.sqrt(labels.sum() / np.pi))) > 0.95
