"""Perona and Freeman's experiments."""

from collections.abc import Iterator

import numpy as np

import popout as po
from popout import examples
from popout.demo.drawings import heat_map
from popout.demo.exhibit import Exhibit, Panel
from popout.demo.panels import found_figure, found_groups, given, plain_cut, right_answer
from popout.demo.scores import MATCH, Answer
from popout.engine.arrays import Array
from popout.scenes.scene import Scene

TITLE = "Finding what stands out"
INTRODUCTION = (
    "These follow Perona and Freeman's paper, A Factorization Approach to Grouping. Their method, "
    "factorization, gives each element one number: its strength, which they call p. That is high "
    "in the most tightly knit group. Here its figure is whatever has over a tenth of the highest "
    "strength."
)


def exhibits() -> Iterator[Exhibit]:
    yield _clusters()
    yield from _blob()
    yield _contour(
        "The emergent line",
        "Twenty short dashes form a line, among 200 random ones. Two dashes have a high affinity "
        "if they are near and one smoothly continues the other. Factorization picks out the line; "
        "normalized cuts split off hardly anything.",
        *examples.contour_in_clutter(0, 20, 200),
    )
    yield _contour(
        "A long contour",
        "The same task, with a loop of 150 dashes among 1,500. The strength gathers in one "
        "stretch, so factorization finds only that. popout's default passes evidence along the "
        "chain of dashes, and follows the loop.",
        *examples.contour_in_clutter(0, 150, 1500, closed=True),
    )
    yield _mondrian(
        "Mondrian on quiet ground",
        "Two rectangles lie on an even ground, and the larger is the one to find. Pixels have a "
        "high affinity if they are near and alike in brightness. The strength fades towards the "
        "rectangle's edges, but its logarithm shows them sharply. Normalized cuts take both "
        "rectangles.",
        *examples.mondrian(),
    )
    yield _mondrian(
        "Mondrian on noisy ground",
        "The same rectangles lie on random pixels. Factorization keeps to the larger one. "
        "Normalized cuts only split off a few stray pixels, so their better side is nearly the "
        "whole image.",
        *examples.mondrian(noisy_ground=True),
    )
    yield _mondrian(
        "Mondrian with small rectangles",
        "The most tightly knit group need not be an object. When both rectangles are small it is "
        "the even ground, and factorization takes a part of that for the figure.",
        *examples.mondrian(small=True),
    )


def _factorized(scene: Scene, answer: Answer) -> Panel:
    labels = po.figure(scene, method="factorization").labels
    return found_figure("Factorization", scene, labels, answer)


def _compared(by_hand: Scene, automatic: Scene, truth: Array) -> list[Panel]:
    """The papers' methods take scales that are set by hand, and the default finds its own."""
    answer = Answer(truth)
    return [
        right_answer(by_hand, answer),
        _factorized(by_hand, answer),
        plain_cut(by_hand, answer),
        found_figure("popout's default", by_hand, po.figure(automatic).labels, answer),
    ]


def _clusters() -> Exhibit:
    points, truth = examples.clusters()
    scene, answer = po.Points(points, scale=0.08), Answer(truth, MATCH)
    found = {
        "Factorization": po.figure(scene, method="factorization"),
        "Normalized cuts": po.groups(scene, k=3, method="ncut"),
        "popout's default": po.groups(po.Points(points)),
    }
    return Exhibit(
        "Point clusters",
        "Every point is in one of three clusters, and near points have a high affinity. "
        "Factorization finds only the tightest cluster. Normalized cuts find all three when told "
        "how many there are, and popout's default counts them itself.",
        [
            right_answer(scene, answer),
            *(found_groups(name, scene, each.labels, answer) for name, each in found.items()),
        ],
    )


def _blob() -> Iterator[Exhibit]:
    points, truth = examples.blob_in_clutter()
    scene = po.Points(points, scale=0.03)
    yield Exhibit(
        "A blob in clutter",
        "A dense blob of 40 points lies among 200 scattered ones. Factorization finds it. "
        "Normalized cuts look for two groups, and the clutter is not one, so they split off hardly "
        "anything, and their better side is nearly all the points. Both methods are told what "
        "distance counts as near; popout's default works that out.",
        _compared(scene, po.Points(points), truth),
    )

    affinity = scene.affinity().toarray()
    strengths = po.factorize(affinity)
    products = np.outer(strengths, strengths)
    explained = 1 - ((affinity - products) ** 2).sum() / (affinity**2).sum()
    by_strength, by_cut = np.argsort(strengths), np.argsort(po.embed(scene, n=1).vectors[:, 0])
    tables = {
        "Affinities": (affinity, by_strength),
        "Products of strengths": (products, by_strength),
        "Their difference": (np.abs(affinity - products), by_strength),
        "Affinities, reordered": (affinity, by_cut),
    }
    yield Exhibit(
        "Inside factorization",
        "Each table has a row and a column for every point of the scene above. The first three "
        "run from the weakest point to the strongest, so the blob is the dark corner. "
        "Factorization chooses the strengths so that multiplying two comes as close as it can to "
        "that pair's affinity. The products roughly match the blob and leave the clutter out; in "
        f"all they explain {explained:.0%} of the table's sum of squares. The last table has the "
        "order in which normalized cuts line the points up before cutting.",
        [
            given(title, heat_map(table[np.ix_(order, order)], "A pair's value", "Greys", 0, 1))
            for title, (table, order) in tables.items()
        ],
    )


def _contour(title: str, text: str, edgels: Array, truth: Array) -> Exhibit:
    xy, angles = edgels[:, :2], edgels[:, 2]
    by_hand = po.Edgels(xy, angles, scale=4, collinearity=0.35, cocircularity=0.15)
    return Exhibit(title, text, _compared(by_hand, po.Edgels(xy, angles), truth))


def _mondrian(title: str, text: str, image: Array, truth: Array) -> Exhibit:
    scene, answer = po.Image(image, distance_scale=3, value_scale=1), Answer((truth == 1) * 1)
    logs = po.factorize(scene.affinity(), log=True).reshape(image.shape)
    strengths = np.exp(logs)
    return Exhibit(
        title,
        text,
        [
            given("Image", heat_map(image, "Brightness", "gray", 0, image.max())),
            right_answer(scene, answer),
            given("Strength", heat_map(strengths, "Strength", "viridis", 0, strengths.max())),
            given(
                "Its logarithm", heat_map(logs, "Its logarithm", "magma", logs.min(), logs.max())
            ),
            _factorized(scene, answer),
            plain_cut(scene, answer),
        ],
    )
