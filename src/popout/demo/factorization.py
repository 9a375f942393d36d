"""Perona and Freeman's experiments."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import adjusted_rand_score

import popout as po
from popout import examples
from popout.demo.exhibit import Exhibit, Panel, labelled, picture, plain_cut, scored
from popout.engine.arrays import Array
from popout.scenes.scene import Scene


def exhibits() -> Iterator[Exhibit]:
    yield from _points()
    yield from _lines()
    yield from _mondrians()


def _both(scene: Scene, truth: Array, default: Scene | None = None) -> list[Panel]:
    panels = [
        labelled("Truth", scene, truth),
        scored("Factorization", scene, po.figure(scene, method="factorization").labels, truth),
    ]
    if default is not None:
        panels.append(scored("popout's default", scene, po.figure(default).labels, truth))
    return [*panels, plain_cut(scene, truth)]


def _points() -> Iterator[Exhibit]:
    points, truth = examples.clusters()
    scene = po.Points(points, scale=0.08)
    found = {
        "Factorization": po.figure(scene, method="factorization").labels,
        "popout's groups, k chosen": po.groups(po.Points(points)).labels,
        "Normalized cuts, k = 3": po.groups(scene, k=3, method="ncut").labels,
    }
    yield Exhibit(
        "Point clusters",
        "Where every point is in a cluster, normalized cuts do well. Factorization finds one "
        "cluster, the most coherent.",
        [
            labelled("Truth", scene, truth),
            *(
                labelled(name, scene, labels, adjusted_rand_score(truth, labels))
                for name, labels in found.items()
            ),
        ],
        "ARI",
    )

    points, truth = examples.blob_in_clutter()
    scene = po.Points(points, scale=0.03)
    yield Exhibit(
        "A blob in clutter",
        "Normalized cuts need both sides to be groups, and clutter is not one. The paper's scale "
        "is set by hand here; the default finds its own.",
        _both(scene, truth, po.Points(points)),
    )
    matrix = scene.affinity().toarray()
    p = po.factorize(matrix)
    order = np.argsort(p)
    fit = np.outer(p, p)
    cut = np.argsort(po.embed(scene, n=1).vectors[:, 0])
    style = {"vmin": 0, "vmax": 1}
    yield Exhibit(
        "The sorted A beside pp'",
        "For the same scene, pp' accounts for "
        f"{1 - ((matrix - fit) ** 2).sum() / (matrix**2).sum():.0%} of the sum of squares of A. "
        "It fits the foreground's block, and leaves the clutter's own affinities out.",
        [
            picture("A, sorted by p", matrix[order][:, order], **style),
            picture("pp'", fit[order][:, order], **style),
            picture("|A - pp'|", np.abs(matrix - fit)[order][:, order], **style),
            picture("A, sorted by normalized cuts", matrix[cut][:, cut], **style),
        ],
    )


def _lines() -> Iterator[Exhibit]:
    for title, length, clutter, closed, text in (
        (
            "The emergent line",
            20,
            200,
            False,
            "Twenty edgels among 200, with the co-circular affinity of Eq. 10.",
        ),
        (
            "A long contour",
            150,
            1500,
            True,
            "The paper's claim holds for short contours only: on a long one, p gathers in one "
            "stretch. The default's iteration saturates, and keeps it whole.",
        ),
    ):
        edgels, truth = examples.contour_in_clutter(0, length, clutter, closed)
        xy, angles = edgels[:, :2], edgels[:, 2]
        yield Exhibit(
            title,
            text,
            _both(
                po.Edgels(xy, angles, scale=4, collinearity=0.35, cocircularity=0.15),
                truth,
                po.Edgels(xy, angles),
            ),
        )


def _mondrians() -> Iterator[Exhibit]:
    for title, noisy, small, text in (
        (
            "Mondrian on quiet ground",
            False,
            False,
            "With Eq. 12, p fades towards the rectangle's edges, but log p is sharp. The truth "
            "is the larger rectangle.",
        ),
        (
            "Mondrian on noisy ground",
            True,
            False,
            "Normalized cuts split off a few stray pixels; factorization keeps to the larger "
            "rectangle.",
        ),
        (
            "Mondrian with small rectangles",
            False,
            True,
            "Factorization finds the most coherent group, which need not be an object. With "
            "small rectangles on quiet ground, it is the ground.",
        ),
    ):
        image, truth = examples.mondrian(0, noisy, small)
        scene = po.Image(image, distance_scale=3, value_scale=1)
        logs = po.factorize(scene.affinity(), log=True).reshape(image.shape)
        yield Exhibit(
            title,
            text,
            [
                picture("Image", image),
                picture("log p", logs, cmap="magma"),
                *_both(scene, (truth == 1).astype(int))[1:],
            ],
        )
