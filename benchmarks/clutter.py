"""Points, edgels and nuclei with no hints."""

import itertools

import numpy as np
import pandas as pd
import tifffile
from common import compare, isolated, table, timed
from skimage.filters import threshold_otsu
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout import examples


def point_sets(folder):
    frames = map(pd.read_csv, sorted(folder.glob("*.csv")))
    return [
        examples.Example(frame.drop(columns="truth").to_numpy(), frame["truth"].to_numpy())
        for frame in frames
    ]


def ari(labels, case):
    return adjusted_rand_score(case.truth, labels)


def hdbscan(case):
    return HDBSCAN(min_cluster_size=15, copy=True).fit_predict(case.data)


def points(data):
    methods = {"popout": lambda case: po.figure(po.Points(case.data)).labels, "HDBSCAN": hdbscan}
    compare("Figures in clutter", point_sets(data / "clutter"), methods, ari, ["ARI"])


def contours(data):
    def by(method):
        return lambda case: (
            po.figure(po.Edgels(case.data[:, :2], case.data[:, 2]), method=method).labels
        )

    for jitter in (0.05, 0.1):
        settings = itertools.product((20, 50, 200, 500), (2, 10, 20), (False, True))
        cases = [
            examples.contour_in_clutter(1000 + seed, n, n * times, closed, jitter=jitter)
            for seed, (n, times, closed) in enumerate(settings)
        ]
        compare(
            f"Contours with jitter {jitter}",
            cases,
            {
                "popout": by(None),
                "factorization": by("factorization"),
                "normalized cuts": by("ncut"),
            },
            lambda labels, case: examples.iou(labels, case.truth),
        )


def nuclei(data):
    methods = {
        "popout": lambda case: po.figure(po.Image(case.data, None)).labels,
        "Otsu": lambda case: case.data > threshold_otsu(case.data.ravel()),
    }
    for kind in ("2d", "3d"):
        case = examples.Example(
            *(
                tifffile.imread(data / "microscopy" / f"{name}{kind}.tif")
                for name in ("img", "mask")
            )
        )
        compare(
            f"Nuclei, {kind}",
            [case],
            methods,
            lambda labels, case: examples.iou(labels, case.truth),
        )


def many_points(method, size):
    def make(size):
        random = np.random.default_rng(0)
        blobs = [
            random.normal(centre, 0.03, (size // 6, 2))
            for centre in ((0.2, 0.3), (0.7, 0.3), (0.5, 0.8))
        ]
        order = random.permutation(3 * (size // 6) + size // 2)
        truth = np.repeat([1, 2, 3, 0], [size // 6] * 3 + [size // 2])
        return examples.Example(
            np.concatenate([*blobs, random.random((size // 2, 2))])[order], truth[order]
        )

    def run(data):
        if method == "popout":
            return po.figure(po.Points(data)).labels
        import fast_hdbscan

        return fast_hdbscan.HDBSCAN(min_samples=15, min_cluster_size=len(data) // 100).fit_predict(
            data
        )

    run(make(5000).data)
    case = make(size)
    runs = [timed(run, case.data) for _ in range(3)]
    return float(np.median([seconds for _, seconds in runs])), ari(runs[0][0], case)


def scaling(data):
    rows = []
    for size, method in itertools.product((100_000, 1_000_000), ("popout", "fast_hdbscan")):
        (seconds, score), peak = isolated(many_points, method, size)
        rows.append([f"{size:,}", method, seconds, f"{peak:.0f}", score])
    table("Three blobs in as much clutter", ["Points", "Method", "Seconds", "Peak MB", "ARI"], rows)
