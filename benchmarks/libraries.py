"""Each algorithm that popout writes itself, beside the library that has it."""

import numpy as np
import skimage
from common import table, timed
from hard_graphs import grid_edges
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_extraction.image import grid_to_graph

from popout.files.datasets import run_lengths
from popout.scenes import colour
from popout.scenes.axes import principal_axes
from popout.scenes.neighbours import nearest
from popout.scenes.ward import merge_adjacent


def neighbours():
    from pynndescent import NNDescent

    points = make_blobs(100_000, 64, centers=10, cluster_std=8, random_state=0)[0]
    truth = np.argsort(cdist(points[:300], points), axis=1)[:, 1:13]

    def recall(found):
        return (found[:300, :, None] == truth[:, None]).any(axis=2).mean()

    def theirs():
        return NNDescent(points, n_neighbors=30, n_jobs=-1).neighbor_graph[0][:, 1:13]

    return (
        "12 neighbours of 100k points in 64-D; recall",
        lambda: nearest(points, 12)[1],
        theirs,
        recall,
    )


def ward():
    lab = skimage.color.rgb2lab(skimage.data.chelsea())
    rows, edges = lab.reshape(-1, 3), grid_edges(lab.shape[:2], [(0, 1), (1, 0)])

    def spread(cells):
        means = np.array([np.bincount(cells, each) for each in rows.T]) / np.bincount(cells)
        return np.sqrt(((rows - means.T[cells]) ** 2).sum(axis=1).mean())

    def theirs():
        merging = AgglomerativeClustering(2000, connectivity=grid_to_graph(*lab.shape[:2]))
        return merging.fit_predict(rows)

    name = "Ward's merging of a photo into 2,000 cells; their spread in Lab"
    return name, lambda: merge_adjacent(rows, *edges, 2000), theirs, spread


def lab():
    photo = np.tile(skimage.data.astronaut(), (4, 4, 1))
    truth = skimage.color.rgb2lab(photo[:512, :512])
    return (
        "Lab of 4 megapixels; the worst error",
        lambda: colour.features(photo, np.zeros(3), np.full(3, 255.0), True),
        lambda: skimage.color.rgb2lab(np.float32(photo / 255)),
        lambda found: np.abs(found[:512, :512] - truth).max(),
    )


def runs():
    import pycocotools.mask

    disc, shape = skimage.morphology.disk(20) > 0, (4000, 4000)

    def theirs():
        whole = np.zeros(shape, np.uint8, order="F")
        whole[1000:1041, 2000:2041] = disc
        return pycocotools.mask.encode(whole)["counts"].decode()

    return (
        "COCO's run lengths of 100 small objects in 16 megapixels; whether equal",
        lambda: [run_lengths.encoded(disc, (2000, 1000), shape) for _ in range(100)],
        lambda: [theirs() for _ in range(100)],
        lambda found: float(found[0] == theirs()),
    )


def axes():
    rows = skimage.data.astronaut().reshape(-1, 3)[::14] * 1.0
    truth = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)[2][0]
    return (
        "The main axis of 19k colours, 100 times; its cosine with the SVD's",
        lambda: [principal_axes(rows, 1)[:, 0] for _ in range(100)],
        lambda: [PCA(1).fit(rows).components_[0] for _ in range(100)],
        lambda found: abs(found[0] @ truth),
    )


def libraries(data):
    rows, names = [], ["PyNNDescent", "scikit-learn", "scikit-image", "pycocotools", "scikit-learn"]
    for case, library in zip((neighbours, ward, lab, runs, axes), names, strict=True):
        name, *both, score = case()
        # The first run of each loads or compiles its code.
        found = [[timed(each) for _ in range(2)][1] for each in both]
        cells = [f"{seconds:.3g} s, {score(result):.3g}" for result, seconds in found]
        rows.append([name, cells[0], library, cells[1]])
    table("Our own code beside libraries", ["Work; score", "popout", "Library", "Its"], rows)
