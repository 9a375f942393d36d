"""Photos with hints: marks, boxes, a background frame and a shape model."""

import cv2
import numpy as np
import pandas as pd
from common import compare, mask_iou, picture
from skimage.filters import threshold_otsu
from skimage.segmentation import random_walker

import popout as po


def scribbled(data, kind):
    folder = data / "scribbles"
    return [
        {
            "name": path.stem,
            "image": picture(path),
            "truth": picture(folder / "truth" / f"{path.stem}.png", "L"),
            "marks": picture(folder / kind / f"{path.stem}.png", None),
        }
        for path in sorted((folder / "images").iterdir())
    ]


def score(labels, case):
    return mask_iou(labels, case["truth"])


def grabcut(case):
    cv2.setRNGSeed(0)
    if "box" in case:
        x0, y0, x1, y1 = case["box"]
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
    for kind in ("sparse", "dense"):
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
    boxes = pd.read_csv(data / "scribbles" / "boxes.csv", dtype={"name": str}, index_col="name")
    cases = [
        case | {"box": boxes.loc[case["name"]].tolist()}
        for case in scribbled(data, "sparse")
        if case["name"] in boxes.index
    ]
    methods = {
        "popout": lambda case: po.figure(po.Image(case["image"]), po.Box(*case["box"])).labels,
        "OpenCV grabCut": grabcut,
    }
    compare("A box alone", cases, methods, score)


def background(data):
    cases = [
        {
            "image": picture(folder / "frame.png"),
            "empty": picture(folder / "background.png"),
            "truth": picture(folder / "truth.png", "L"),
        }
        for folder in sorted((data / "background").iterdir())
    ]

    def otsu(case):
        difference = np.linalg.norm(case["image"] - case["empty"].astype(float), axis=-1)
        return difference > threshold_otsu(difference)

    methods = {
        "popout": lambda case: (
            po.figure(po.Image(case["image"]), po.Background(case["empty"])).labels
        ),
        "Otsu on the difference": otsu,
    }
    compare("A background frame", cases, methods, score)


def shape(data):
    folder = data / "horses"
    model = po.Shape([picture(path, "L") for path in sorted((folder / "silhouettes").iterdir())])
    cases = [
        {"image": picture(path), "truth": picture(folder / "truth" / f"{path.stem}.png", "L")}
        for path in sorted((folder / "images").iterdir())
    ]
    methods = {
        "popout with Shape": lambda case: po.figure(po.Image(case["image"]), model).labels,
        "popout without": lambda case: po.figure(po.Image(case["image"])).labels,
    }
    compare("Horses", cases, methods, score)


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
