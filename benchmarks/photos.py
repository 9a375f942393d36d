"""Photos with no hints, by colour alone and with DINOv2."""

from functools import partial

import empty_frames
import numpy as np
import scipy.io
import scipy.linalg
from cases import cropped, in_margin, in_noise, in_oval, photos, regions, scribbled
from common import compare, region_scores, table, timed
from drawings import charts, compressed, details, drawing_scores, drawings, shape_scores, shapes
from eigenvectors import by_sklearn
from hard_graphs import photo_graph
from hints import score, with_marks
from scipy import ndimage
from skimage.segmentation import felzenszwalb

import popout as po
from popout.examples import iou

REGION_SCORES = ("Covering", "PRI", "VI")
SPOILT = {
    "In a white border": partial(in_margin, shares=(0.1, 0.1), tone=250),
    "Between black bars": partial(in_margin, shares=(1 / 6, 0), tone=0),
    "In an oval field": in_oval,
    "In heavy noise": in_noise,
}


def colour(data):
    salient = photos(data / "salient")
    finders = {
        "popout": lambda case: po.figure(po.Image(case["image"])).labels,
        "The whole frame": lambda case: np.ones(case["truth"].shape, int),
    }
    compare("The salient object by colour", salient, finders, score)
    compare("The same, in a tight frame", cropped(salient, is_close=False), finders, score)
    compare("The same, close up", cropped(salient, is_close=True), finders, score)
    cases = regions(data)
    methods = {"popout": lambda case: po.groups(po.Image(case["image"])).labels}
    for scale in (200, 350, 500, 800):
        methods[f"Felzenszwalb, scale {scale}"] = lambda case, scale=scale: felzenszwalb(
            case["image"], scale, 0.8, 500
        )
    compare("Regions by colour", cases, methods, region_scores, REGION_SCORES)
    compare("Plain shapes", shapes(), methods, shape_scores, ("Covering", "Miscount"))
    for name, drawn in (
        ("Drawings", drawings),
        ("Compressed drawings", compressed),
        ("Pale bands and dots", details),
        ("Bar charts", charts),
    ):
        compare(name, drawn(), methods, drawing_scores, ("Overlap", "Miscount"))
    seconds = [timed(by_sklearn, photo_graph(case["image"]), 6)[1] for case in cases[:3]]
    print(f"\nARPACK needs {np.mean(seconds):.2f} s for six eigenvectors of such a photo.")


def frames(data):
    """Seeds from 200 on were not seen while the thresholds were set."""
    rows = []
    for name in empty_frames.FAMILIES:
        scenes = (empty_frames.drawn(name, seed) for seed in range(200, 240))
        masks = [(po.figure(po.Image(image)).labels > 0, truth) for image, truth in scenes]
        scores = [iou(*each) if each[1].any() else float(not each[0].any()) for each in masks]
        rows.append([name, float(np.mean(scores))])
    table("Nothing, or a faint disc, over 40 seeds", ["Scene", "IoU, or share left empty"], rows)
    rows = []
    for name in empty_frames.EMPTY:
        images = (empty_frames.drawn(name, seed)[0] for seed in range(200, 240))
        rows.append([name, sum(not po.objects(po.Image(each)).labels.any() for each in images)])
    table("Objects in nothing, over 40 seeds", ["Scene", "Left empty"], rows)
    cases, finders = (
        scribbled(data, "sparse"),
        {"popout": lambda case: po.figure(po.Image(case["image"])).labels},
    )
    compare("The photos as they are", cases, finders, score)
    for name, spoil in SPOILT.items():
        compare(name, [spoil(case) for case in cases], finders, score)
    noisy = [in_noise(case) for case in cases]
    compare("In heavy noise, with sparse marks", noisy, {"popout": with_marks}, score)


def tokencut(case):
    """Wang et al., 2022: a graph of cosines above 0.2, cut at the second eigenvector's mean."""
    grid = case["features"].shape[:2]
    tokens = case["features"].reshape(np.prod(grid), -1)
    tokens = tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
    graph = np.where(tokens @ tokens.T > 0.2, 1, 1e-5)
    degrees = np.diag(graph.sum(axis=1))
    y = scipy.linalg.eigh(degrees - graph, degrees, subset_by_index=(1, 1))[1][:, 0]
    seed = np.abs(y).argmax()
    parts = ndimage.label(((y > y.mean()) == (y[seed] > y.mean())).reshape(grid))[0]
    return ndimage.zoom(
        parts == parts.flat[seed],
        np.divide(case["truth"].shape, grid),
        order=0,
        mode="nearest",
        grid_mode=True,
    )


def deep(data):
    """The network runs once a photo and is timed apart, so the tables show popout's own share."""
    seconds = []

    def with_features(cases):
        for case in cases:
            case["features"], took = timed(
                lambda case=case: po.Image(case["image"], features="dinov2").features
            )
            seconds.append(took)
        return cases

    def scene(case):
        return po.Image(case["image"], features=case["features"])

    methods = {"popout": lambda case: po.figure(scene(case)).labels, "TokenCut's recipe": tokencut}
    compare(
        "The salient object with DINOv2", with_features(photos(data / "salient")), methods, score
    )
    sparse = with_features(scribbled(data, "sparse"))
    dense = [
        case | {"features": same["features"]}
        for case, same in zip(scribbled(data, "dense"), sparse, strict=True)
    ]
    for kind, cases in (("Sparse", sparse), ("Dense", dense)):
        compare(
            f"{kind} marks with DINOv2",
            cases,
            {"popout": lambda case: with_marks(case, features=case["features"])},
            score,
        )
    compare(
        "Regions with DINOv2",
        with_features(regions(data)),
        {"popout": lambda case: po.groups(scene(case)).labels},
        region_scores,
        REGION_SCORES,
    )
    table(
        "The network",
        ["Model", "Seconds each"],
        [["facebook/dinov2-small", float(np.median(seconds))]],
    )
