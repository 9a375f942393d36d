"""Photos with an ObjectModel, beside the same SAM alone and grabCut. Each photo is encoded once."""

from dataclasses import replace

import numpy as np
from cases import HARM, clicked, photos, scribbled, things
from common import mask_iou, table, timed
from hints import grabcut
from scipy import ndimage

import popout as po
from popout.evidence.object_model.prompts import Grid, listed, spread
from popout.evidence.object_model.segmented import segmenter_of
from popout.scenes.segmenter import Prompt

MODEL = po.ObjectModel("sam2")
CLICKS = 10


def with_model(scene, *hints):
    return po.figure(scene, *hints, MODEL).labels


class Alone:
    """The model prompted plainly, as its makers advise: for one point, the best of three masks."""

    def __init__(self, scene):
        self.segmenter = segmenter_of(MODEL.name, None, scene.coarse)
        self.grid = Grid(scene, self.segmenter.shape)

    def __call__(self, prompt):
        is_ambiguous = len(prompt.figure + prompt.ground) == 1
        logits, expected = self.segmenter.propose(replace(prompt, is_ambiguous=is_ambiguous))
        return self.grid.blocks.scatter(self.grid.on_blocks(logits[expected.argmax()])) > 0

    def strokes(self, marks):
        figure, ground = (self.grid.places(np.argwhere(marks == side)) for side in (1, 2))
        return self(Prompt(spread(figure, 6), spread(ground, 5)))

    def box(self, x0, y0, x1, y1):
        return self(Prompt(box=listed(self.grid.places(np.array([(y0, x0), (y1 - 1, x1 - 1)])))))

    def clicks(self, marks):
        def middles(marked):
            pieces, count = ndimage.label(marked)
            found = ndimage.center_of_mass(marked, pieces, range(1, count + 1))
            return listed(self.grid.places(np.reshape(found, (-1, 2))))

        return self(Prompt(middles(marks == 1), middles(marks == 2)))


def on_strokes(case):
    scene = po.Image(case["image"])
    found = with_model(scene, po.Marks(case["marks"])), Alone(scene).strokes(case["marks"])
    return [[mask_iou(each, case["truth"])] for each in found]


def on_thing(case, seconds):
    scene, calls = po.Image(case["image"]), []

    def by_popout(marks):
        labels, taken = timed(with_model, scene, po.Marks(marks))
        calls.append(taken)
        return labels

    ours, alone = clicked(by_popout, case, CLICKS), Alone(scene)
    boxes = with_model(scene, po.Box(*case["box"])), alone.box(*case["box"])
    seconds.append([calls[0], np.mean(calls[1:]), max(calls[1:]), timed(grabcut, case)[1]])
    return [
        [mask_iou(boxed, case["truth"]), *scores[[0, 2, 4, 9]], (np.diff(scores) < -HARM).mean()]
        for boxed, scores in zip(boxes, (ours, clicked(alone.clicks, case, CLICKS)), strict=True)
    ]


def show(title, names, cases, scores):
    held = np.array([not case["is_fitted"] for case in cases])
    rows = [
        [method, which, *np.array(scores)[chosen, place].mean(axis=0)]
        for which, chosen in ((f"all {len(held)}", held | True), (f"{held.sum()} held out", held))
        for place, method in enumerate(("popout with ObjectModel", "SAM 2.1 tiny alone"))
    ]
    table(title, ["Method", "Photos", *names], rows)


def whole_frame(data):
    def scores(case):
        scene, box = po.Image(case["image"]), (0, 0, *case["truth"].shape[::-1])
        found = with_model(scene, po.Box(*box)), Alone(scene).box(*box)
        return [[mask_iou(each, case["truth"])] for each in found]

    cases = photos(data / "salient")
    show("The subject, from a box around the photo", ["IoU"], cases, list(map(scores, cases)))


def object_model(data):
    cases, seconds = scribbled(data, "hard"), []
    show("Hard marks", ["IoU"], cases, [on_strokes(case) for case in cases])
    cases = things(data)
    show(
        "An everyday thing",
        ["Box", "1 click", "3", "5", "10", "Harmful"],
        cases,
        [on_thing(case, seconds) for case in cases],
    )
    table(
        "Seconds a photo, with the model loaded",
        ["First click", "A further click", "The slowest further click", "OpenCV grabCut"],
        [np.mean(seconds, axis=0)],
    )
