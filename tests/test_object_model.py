"""An ObjectModel's logic, on a stand-in that knows the things; then tiny and real SAMs."""

import sys

import numpy as np
import PIL.Image
import pytest
import transformers
import zarr
from tiny_models import saved_sam

import popout as po
from popout.demo.bias import photo_and_marks
from popout.evidence.object_model import segmented
from popout.examples import iou
from popout.scenes import segmenter
from popout.scenes.image import connected_parts

MODEL = po.ObjectModel()
GRID = 128


def things(scale=1):
    """A red and blue thing, one just like it that touches it, and a red one in two parts."""
    y, x = np.indices((120 * scale, 180 * scale)) / scale
    truth = (abs(y - 50) < 28) * (abs(x - 68) < 56) * (1 + (x > 68))
    truth[(abs(x - 155) < 14) & (abs(abs(y - 60) - 24) < 18)] = 3
    tints = np.uint8([(60, 90, 60), (220, 60, 50), (60, 80, 220)])
    return tints[(truth > 0) * (1 + ((y > 50) & (truth < 3)))], truth


PHOTO, TRUTH = things()


class StandIn:
    """It proposes what the first figure point or the box's middle lies on, that thing's upper part,
    and, faintly, a neighbour too. Like a real one, it is coarse and deaf to ground points."""

    made = 0
    shape = (GRID, GRID)

    def __init__(self, name, read):
        StandIn.made += 1
        self.picture = read()
        self.ids = np.asarray(
            PIL.Image.fromarray(np.uint8(TRUTH)).resize(self.shape, PIL.Image.Resampling.NEAREST)
        )

    def propose(self, prompt):
        places = prompt.figure or [np.mean(prompt.box, axis=0)]
        own = np.isin(self.ids, self.ids[tuple(np.rint(places).astype(int).T)])
        upper, wide = own & (np.arange(GRID) < 54)[:, None], own | np.isin(self.ids, (1, 2))
        logits = np.where([own, upper, wide], np.where(own, 6, -0.5), -8)
        return logits.astype(np.float32), np.array([0.95, 0.6, 0.3])


@pytest.fixture
def scene(monkeypatch):
    monkeypatch.setattr(segmented, "Segmenter", StandIn)
    monkeypatch.setattr(StandIn, "made", 0)
    return po.Image(PHOTO)


def clicks(*given, scale=1):
    marks = np.zeros(np.multiply(TRUTH.shape, scale), np.uint8)
    for row, column, id in given:
        marks[scale * row - 1 : scale * row + 2, scale * column - 1 : scale * column + 2] = id
    return po.Marks(marks)


def found(scene, *hints):
    return po.figure(scene, *hints, MODEL).labels


def test_a_click_gives_the_object_that_colour_cannot(scene):
    for place, thing in (((40, 40), 1), ((36, 155), 3)):
        assert iou(found(scene, clicks((*place, 1))), thing == TRUTH) > 0.97
        assert iou(po.figure(scene, clicks((*place, 1))).labels, thing == TRUTH) < 0.7
    assert StandIn.made == 1


def test_clicks_that_agree_change_nothing(scene):
    first = found(scene, clicks((45, 40, 1)))
    assert (found(scene, clicks((45, 40, 1), (65, 35, 1), (100, 20, 2))) == first).all()


def test_each_click_mends_towards_its_own_side(scene):
    first = found(scene, clicks((45, 40, 1)))
    more = found(scene, clicks((45, 40, 1), (50, 96, 1)))
    assert iou(more, np.isin(TRUTH, (1, 2))) > 0.95
    # The stand-in ignores it, but it still takes more than its own pixels, and nothing far away.
    less = found(scene, clicks((45, 40, 1), (28, 40, 2)))
    assert (less <= first).all() and not less[24:31, 37:44].any() and (less == first)[45:].all()


def test_a_ground_click_does_not_collapse_the_figure(scene, monkeypatch):
    speck, plain = np.full((1, GRID, GRID), -8, np.float32), StandIn.propose
    speck[:, 46:51, 26:31] = 6
    monkeypatch.setattr(
        StandIn,
        "propose",
        lambda self, prompt: (speck, np.ones(1)) if prompt.ground else plain(self, prompt),
    )
    assert iou(found(scene, clicks((45, 40, 1), (58, 40, 2)))[:45], TRUTH[:45] == 1) > 0.9


def test_a_ground_stroke_judges_the_proposals(scene):
    marks = np.zeros_like(TRUTH)
    marks[35, 25:55], marks[65, 25:55] = 1, 2
    upper = (TRUTH == 1) & (PHOTO[..., 0] > 200)
    assert iou(found(scene, po.Marks(marks)), upper) > 0.9


def test_several_boxes_give_one_object_each(scene):
    labels = found(scene, po.Box(64, 18, 128, 82), po.Box(8, 18, 72, 82))
    assert iou(labels == 1, TRUTH == 2) > 0.95 and iou(labels == 2, TRUTH == 1) > 0.95


def test_several_classes(scene):
    marks = clicks((45, 40, 7), (45, 96, 4), (105, 60, 9))
    labels = po.groups(scene, marks, MODEL).labels
    assert iou(labels == 7, TRUTH == 1) > 0.95 and iou(labels == 4, TRUTH == 2) > 0.95
    assert (labels[TRUTH == 3] == 9).all()
    assert iou(po.groups(scene, marks).labels == 7, TRUTH == 1) < 0.8


def test_links_bring_whole_objects(scene):
    labels = found(scene, clicks((45, 40, 1)), po.MustLink([[(45, 40), (50, 96)]]))
    assert iou(labels, np.isin(TRUTH, (1, 2))) > 0.95
    labels = found(scene, clicks((45, 40, 1)), po.CannotLink([[(45, 40), (28, 40)]]))
    assert labels[45, 40] and not labels[25:31, 38:43].any()


def test_a_preference_prompts_and_can_outvote(scene):
    rough = np.full(TRUTH.shape, -0.1)
    rough[35:68, 80:112] = 1
    assert iou(found(scene, po.Preference(rough)), TRUTH == 2) > 0.95
    against = np.zeros(TRUTH.shape)
    against[51:] = -1
    assert not found(scene, clicks((40, 40, 1)), po.Preference(against, 2.5))[55:].any()


def test_a_large_photo_has_borders_at_full_resolution_in_memory_and_on_disk(scene, tmp_path):
    photo, truth = things(6)
    box = po.Box(820, 80, 1040, 380)
    labels = found(po.Image(photo), box)
    assert iou(labels, (truth == 3) & (np.arange(720) < 360)[:, None]) > 0.99
    zarr.save_array(tmp_path / "in.zarr", photo)
    stored = po.in_chunks("figure", tmp_path / "in.zarr", tmp_path / "out.zarr", box, MODEL)
    assert (stored.labels[:] == labels).all()


def test_masked_pixels_stay_out(scene):
    mask = np.broadcast_to(np.arange(180) > 30, TRUTH.shape)
    labels = found(po.Image(PHOTO, mask=mask), clicks((45, 45, 1)))
    assert iou(labels, (TRUTH == 1) & mask) > 0.97


CLICK = clicks((45, 40, 1))
REFUSED = {
    "told what is meant": lambda scene: found(scene),
    "give a box, or a mark": lambda scene: found(scene, clicks((45, 40, 2))),
    "2-D image": lambda _: found(po.Image(np.ones((5, 6, 7)), None)),
    "needs a 2-D": lambda _: found(po.Points(np.eye(5))),
    "not embed": lambda scene: po.embed(scene, MODEL),
    "objects takes no ObjectModel": lambda scene: po.objects(scene, CLICK, MODEL),
    "leave out method": lambda scene: po.figure(scene, CLICK, MODEL, method="pinned"),
    "prior": lambda scene: po.figure(scene, CLICK, MODEL, prior="none"),
    "marks for each group": lambda scene: po.groups(scene, CLICK, MODEL, k=3),
    "one ObjectModel": lambda scene: found(scene, CLICK, MODEL),
    "no Attention": lambda scene: found(scene, CLICK, po.Attention.spot(scene, 40, 40, 9)),
    "no Shape": lambda scene: found(scene, CLICK, po.Shape([TRUTH == 1])),
    "no Model": lambda scene: found(scene, po.learn(scene, clicks((45, 40, 1), (99, 9, 2)))),
    "a name or a folder": lambda _: po.ObjectModel(None),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_it_cannot_use_is_refused_before_any_encoding(scene, message):
    with pytest.raises(po.InputError, match=message):
        REFUSED[message](scene)
    assert not StandIn.made


def test_a_missing_extra_or_model_is_one_line(monkeypatch, tmp_path):
    def error_of(name):
        with pytest.raises(po.InputError) as caught:
            po.figure(po.Image(PHOTO), CLICK, po.ObjectModel(name))
        assert "\n" not in str(caught.value)
        return str(caught.value)

    assert "cannot load the object model" in error_of(tmp_path / "missing")
    transformers.BertConfig().save_pretrained(tmp_path)
    assert "not a SAM" in error_of(tmp_path)
    transformers.SamConfig().save_pretrained(tmp_path)
    assert "cannot load the object model" in error_of(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert 'pip install ".[deep]"' in error_of(tmp_path)


def test_a_first_sam_from_a_folder_sees_a_padded_picture_and_obeys_hard_hints(tmp_path):
    saved_sam(tmp_path)
    marks, box = clicks((45, 40, 1), (60, 60, 2), (30, 90, 1)), po.Box(8, 18, 128, 82)
    labels = po.figure(po.Image(PHOTO), marks, box, po.ObjectModel(tmp_path)).labels
    assert labels[45, 40] and labels[30, 90] and not labels[60, 60] and not labels[82:].any()
    assert (
        po.figure(po.Image(PHOTO), po.Box(9, 9, 10, 10), po.ObjectModel(tmp_path)).labels.sum() < 2
    )
    assert segmenter.Segmenter(str(tmp_path), lambda: PIL.Image.fromarray(PHOTO)).shape == (21, 32)


def test_the_real_model_tells_the_cup_from_its_saucer_with_one_encoding(monkeypatch):
    calls, encoded = [], segmenter._encoded
    monkeypatch.setattr(segmenter, "_encoded", lambda *given: calls.append(1) or encoded(*given))
    scene, box = po.Image(photo_and_marks()[0]), po.Box(165, 12, 415, 310)
    cup, saucer = ((40, 290), (140, 290), (240, 300), (270, 205)), ((290, 180), (190, 405))
    labels, by_colour = found(scene, box), po.figure(scene, box).labels
    assert all(labels[each] for each in cup) and not any(labels[each] for each in saucer)
    assert iou(labels, by_colour) < 0.9
    marks = np.zeros(scene.shape, int)
    marks[283:288, 350:355] = 1
    spoon = found(scene, po.Marks(marks))
    assert spoon[300, 360] and not spoon[140, 290] and not spoon[300, 150]
    # The spoon and the coffee, and nothing around either.
    marks[143:148, 288:293] = 1
    both = found(scene, po.Marks(marks))
    assert both[140, 250] and not both[40, 290] and iou(both[200:], spoon[200:]) > 0.9
    whole = found(scene, outer := po.Box(75, 15, 482, 392))
    assert all(whole[each] for each in (*cup, *saucer, (300, 360)))
    nested = found(scene, outer, box)
    assert [connected_parts(nested == id).max() for id in (1, 2)] == [1, 1]
    assert len(calls) == 1
    monkeypatch.setattr(segmenter.Segmenter, "_decoded", None)  # Its answers are kept too.
    assert (found(scene, box) == labels).all()


def test_the_option_prompts_the_model(cli, monkeypatch):
    PIL.Image.fromarray(PHOTO).save("photo.png")
    call = "figure", "photo.png", "--box", "8,18,100,82", "-o", "out.npy", "--object-model"
    status, _, errors = cli(*call, "./missing")
    assert status and "cannot load the object model" in errors and "Traceback" not in errors
    monkeypatch.setattr(segmented, "Segmenter", StandIn)
    assert cli(*call, "sam2")[0] == 0
    assert iou(np.load("out.npy"), TRUTH == 1) > 0.95
