"""Many points, large photos and volumes, and a volume on disk."""

import importlib.util
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from cases import scribbled
from common import compare, isolated, table, timed
from hints import grabcut, score, with_marks
from planted import ball_volume, spider
from skimage.segmentation import random_walker
from sklearn.cluster import SpectralClustering
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout.examples import iou


def sheet_in_64_dimensions(size):
    random = np.random.default_rng(0)
    hidden, truth = make_blobs(size, 5, centers=10, cluster_std=1.5, random_state=0)
    return hidden @ random.normal(size=(5, 64)) + random.normal(0, 0.05, (size, 64)), truth


POINTS = {
    "two moons in 2-D": lambda size: make_moons(size, noise=0.06, random_state=0),
    "five blobs in 2-D": lambda size: make_blobs(
        size, centers=[(0, 0), (5, 0), (0, 5), (5, 5), (10, 2)], random_state=0
    ),
    "ten blobs in 64-D, near a 5-D sheet": sheet_in_64_dimensions,
    "ten blobs that fill 64-D": lambda size: make_blobs(
        size, 64, centers=10, cluster_std=8, random_state=0
    ),
}


def by_ncut_pytorch(points, k):
    import torch
    from ncut_pytorch import Ncut, kway_ncut

    torch.manual_seed(0)
    return (
        kway_ncut(Ncut(n_eig=k).fit_transform(torch.tensor(points, dtype=torch.float32)))
        .argmax(1)
        .numpy()
    )


CLUSTERERS = {
    "popout": lambda points, k: po.groups(po.Points(points), k=k).labels,
    "SpectralClustering": lambda points, k: SpectralClustering(
        k, affinity="nearest_neighbors", random_state=0
    ).fit_predict(points),
    "ncut-pytorch": by_ncut_pytorch,
}


def cluster(method, kind, size):
    points, truth = POINTS[kind](size)
    k = int(truth.max()) + 1
    # popout compiles kernels as sizes call for them, so it is warmed on the whole set.
    timed(CLUSTERERS[method], points if method == "popout" else points[:2000], k)
    labels, seconds = timed(CLUSTERERS[method], points, k)
    return seconds, adjusted_rand_score(truth, labels)


def many_points(data):
    """scikit-learn's factorisation fills in on the last kind, so it gets a fifth of those."""
    rows = []
    sizes = zip(
        [*POINTS, [*POINTS][-1]], [1_000_000, 1_000_000, 100_000, 20_000, 100_000], strict=True
    )
    for place, (kind, size) in enumerate(sizes):
        for method in CLUSTERERS:
            absent = method == "ncut-pytorch" and not importlib.util.find_spec("ncut_pytorch")
            if not absent and (place, method) != (len(POINTS), "SpectralClustering"):
                (seconds, ari), peak = isolated(cluster, method, kind, size)
                rows.append([f"{size:,}, {kind}", method, seconds, f"{peak:.0f}", ari])
    table("Points to labels, told k", ["Points", "Method", "Seconds", "Peak MB", "ARI"], rows)


def enlarged(case, times):
    def resized(array, how):
        picture = PIL.Image.fromarray(array)
        return np.asarray(
            picture.resize((round(picture.width * times), round(picture.height * times)), how)
        )

    blocky, smooth = PIL.Image.Resampling.NEAREST, PIL.Image.Resampling.BICUBIC
    return {
        name: resized(case[name], smooth if name == "image" else blocky)
        for name in ("image", "marks", "truth")
    }


def grabcut_reduced(case):
    """On the blocks that popout works on. A block keeps its marks, and the mask is enlarged."""
    shape = case["marks"].shape
    size = po.Image(case["image"]).coarse.shape[::-1]

    def run(image, marks):
        shares = [
            cv2.resize(np.float32(marks == k), size, interpolation=cv2.INTER_AREA) for k in (1, 2)
        ]
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        mask = grabcut({"image": small, "marks": np.argmax([0 * shares[0], *shares], axis=0)})
        return cv2.resize(255 * mask, shape[::-1]) > 127

    return timed(run, case["image"], case["marks"])


PHOTO_CUTTERS = {
    "popout": partial(timed, with_marks),
    "OpenCV grabCut": partial(timed, grabcut),
    "grabCut on the reduced photo": grabcut_reduced,
}


def cut_photo(method, data):
    small, run = scribbled(data, "dense")[0], PHOTO_CUTTERS[method]
    run(enlarged(small, 2))
    labels, seconds = run(case := enlarged(small, (24e6 / small["truth"].size) ** 0.5))
    return seconds, score(labels, case)


def cut_volume(method, side):
    def run(volume, marks):
        if method == "popout":
            return po.figure(po.Image(volume, None), po.Marks(marks)).labels
        return random_walker(volume, marks, mode=method.split()[-1]) == 1

    timed(run, *ball_volume((80,) * 3 if method == "popout" else (20,) * 3)[:2])
    volume, marks, truth = ball_volume((side,) * 3)
    labels, seconds = timed(run, volume, marks)
    return seconds, iou(labels, truth)


def large_images(data):
    runs = [("24-megapixel photo", cut_photo, method, data) for method in PHOTO_CUTTERS]
    walkers = [f"random_walker {mode}" for mode in ("cg", "cg_j", "cg_mg")]
    runs += [("96^3 volume", cut_volume, method, 96) for method in ("popout", *walkers)]
    rows = []

    def measure(name, function, method, argument):
        (seconds, overlap), peak = isolated(function, method, argument)
        rows.append([name, method, seconds, f"{peak:.0f}", overlap])

    for run in runs:
        measure(*run)
    for method in ("popout", min(rows[-3:], key=lambda row: row[2])[1]):
        measure("256^3 volume", cut_volume, method, 256)
    table("Large images with marks", ["Scene", "Method", "Seconds", "Peak MB", "IoU"], rows)


def size_and_quality(data):
    for kind in ("sparse", "dense"):
        scores = np.array(
            [
                [score(with_marks(each), each) for each in (case, enlarged(case, 5))]
                for case in scribbled(data, kind)
            ]
        )
        rows = [[*scores.mean(axis=0), f"{(np.diff(scores) > -0.02).sum()} of {len(scores)}"]]
        table(
            f"{kind.title()} marks, on photos enlarged five times",
            ["Original IoU", "Enlarged IoU", "Lose under 0.02"],
            rows,
        )
    compare(
        "Legs 1, 2 and 4 pixels wide, in 12 megapixels",
        [spider((3000, 4000), width) for width in (1, 2, 4)],
        {"popout": lambda case: po.figure(po.Image(case[0]), po.Marks(case[1])).labels},
        lambda labels, case: (labels[case[2] == 2].mean(), iou(labels, case[2])),
        ("Share of the legs kept", "IoU"),
    )


def on_disk(data):
    import zarr
    from distributed import Client

    volume, marks, truth = ball_volume((640,) * 3)
    whole, seconds = timed(lambda: po.figure(po.Image(volume, None), po.Marks(marks)).labels)
    rows = [["in memory", seconds, 1.0, iou(whole, truth)]]
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="500MB",
            dashboard_address=None,
            host="127.0.0.1",
        ) as client,
    ):
        paths = [Path(folder) / f"{name}.zarr" for name in ("volume", "marks", "labels")]
        zarr.create_array(paths[0], data=volume.astype(np.float64), chunks=(64,) * 3)
        zarr.create_array(paths[1], data=marks, chunks=(64,) * 3)
        for name, scheduler in (("threads", None), ("two workers of 500 MB", client)):
            found, seconds = timed(
                po.in_chunks, "figure", paths[0], paths[2], marks=paths[1], scheduler=scheduler
            )
            labels = found.labels[...]
            rows.append(
                [f"from Zarr, on {name}", seconds, (labels == whole).mean(), iou(labels, truth)]
            )
    table(
        "A 640^3 volume with marks, 2.1 GB in Zarr",
        ["Run", "Seconds", "Agreement", "IoU with the truth"],
        rows,
    )
