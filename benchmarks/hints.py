"""Photos with hints: marks, boxes, a background frame and a shape model."""

from unittest import mock

import cv2
import numpy as np
from cases import HARM, boxed, clicked, frames, horses, scribbled, silhouettes, things
from common import compare, mask_iou
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.segmentation import random_walker

import popout as po


def score(labels, case):
    return mask_iou(labels, case["truth"])


def grabcut(case):
    cv2.setRNGSeed(0)
    if "box" in case:
        x0, y0, x1, y1 = case["box"]
        if (y1 - y0, x1 - x0) == case["truth"].shape:
            x0, y0, x1, y1 = 1, 1, x1 - 1, y1 - 1  # grabCut needs some ground.
        mask, window, mode = (
            np.zeros(case["truth"].shape, np.uint8),
            (x0, y0, x1 - x0, y1 - y0),
            cv2.GC_INIT_WITH_RECT,
        )
    else:
        mask, window, mode = (
            np.uint8([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD])[case["marks"]],
            None,
            cv2.GC_INIT_WITH_MASK,
        )
    return cv2.grabCut(case["image"], mask, window, None, None, 5, mode)[0] & 1


def with_marks(case, **options):
    return po.figure(po.Image(case["image"], **options), po.Marks(case["marks"])).labels


def marks(data):
    for kind in ("sparse", "dense", "hard"):
        compare(
            f"{kind.title()} marks",
            scribbled(data, kind),
            {"popout": with_marks, "OpenCV grabCut": grabcut},
            score,
        )


def walker(data):
    methods = {
        "popout": with_marks,
        "random_walker": lambda case: (
            random_walker(case["image"], case["marks"], channel_axis=-1) == 1
        ),
    }
    for kind in ("sparse", "dense"):
        compare(
            f"{kind.title()} marks, every fifth photo", scribbled(data, kind)[::5], methods, score
        )


def box(data):
    methods = {
        "popout": lambda case: po.figure(po.Image(case["image"]), po.Box(*case["box"])).labels,
        "OpenCV grabCut": grabcut,
    }
    compare("A box alone", boxed(data), methods, score)
    compare("A box around an everyday thing", things(data), methods, score)


def clicks(data):
    def by_popout(case):
        scene = po.Image(case["image"])
        return clicked(lambda marks: po.figure(scene, po.Marks(marks)).labels, case, 10)

    compare(
        "Clicks on an everyday thing",
        things(data),
        {"popout": by_popout},
        lambda scores, case: [*scores[[0, 2, 4, 9]], (np.diff(scores) < -HARM).mean()],
        ("1 click", "3", "5", "10", "Harmful"),
    )


def background(data):
    def otsu(case):
        difference = np.linalg.norm(case["image"] - case["empty"].astype(float), axis=-1)
        return difference > threshold_otsu(difference)

    methods = {
        "popout": lambda case: (
            po.figure(po.Image(case["image"]), po.Background(case["empty"])).labels
        ),
        "Otsu on the difference": otsu,
    }
    compare("A background frame", frames(data), methods, score)
    moved = [
        case | {"empty": ndimage.shift(case["empty"], (2, 3, 0), order=0, mode="nearest")}
        for case in frames(data)
    ]
    compare("The same, with the camera moved", moved, methods, score)


def shape(data):
    model = po.Shape(silhouettes(data))

    def by_template(case):
        with mock.patch("popout.evidence.shape._Fit.follow"):
            return po.figure(po.Image(case["image"]), model).labels

    methods = {
        "popout with Shape": lambda case: po.figure(po.Image(case["image"]), model).labels,
        "the same without y = Qz": by_template,
        "popout without Shape": lambda case: po.figure(po.Image(case["image"])).labels,
    }
    for title, cases in zip(("Horses", "Partly hidden horses"), horses(data), strict=True):
        compare(title, cases, methods, score)


def random_field(data):
    """One problem, marks and their colour model, by both of the slides' approaches."""
    from popout.bias.bias import pose
    from popout.methods.mrf import energy

    def biases(case):
        return po.Marks(case["marks"]), po.ColourModel()

    def both(labels, case):
        return score(labels, case), energy(
            pose(po.Image(case["image"]), biases(case), "figure"), 2 - labels.ravel()
        )

    methods = {
        name: lambda case, name=name: (
            po.figure(po.Image(case["image"]), *biases(case), method=name).labels
        )
        for name in ("pinned", "ncut", "mrf", "gibbs")
    }
    compare(
        "Spectral and MRF on one problem, every tenth photo",
        scribbled(data, "dense")[::10],
        methods,
        both,
        ("IoU", "MRF energy"),
    )
