"""Every kind of scene with three things in it, and every bias that asks for given labels."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import ndimage

import popout as po
from popout import examples

KINDS = ("photo", "objects", "volume", "points", "edgels", "graph")
BIASES = (
    *("marks", "ground marks", "box", "links", "preference", "sparse preference", "attention"),
    *("colours", "background", "shape", "subspace"),
)


@dataclass(frozen=True)
class Case:
    """In `truth` the things count from 1. For `figure` there is clutter or a ground, which is 0."""

    kind: str
    data: np.ndarray
    truth: np.ndarray

    def scene(self, data=None, **options):
        data = self.data if data is None else data
        if self.kind == "edgels":
            return po.Edgels(data[:, :2], data[:, 2], **options)
        if self.kind == "volume":
            return po.Image(data, None, **options)
        return {"points": po.Points, "graph": po.Graph}.get(self.kind, po.Image)(data, **options)

    def cores(self, thing):
        """The flat indices of a thing's elements, innermost first."""
        inside = self.truth == thing
        if inside.ndim > 1:
            depths = ndimage.distance_transform_edt(np.pad(inside, 1))[(np.s_[1:-1],) * inside.ndim]
        elif self.kind == "points":
            centres = [self.data[self.truth == each].mean(axis=0) for each in (1, 2, 3)]
            nearest = np.linalg.norm(self.data[:, None] - centres, axis=2).min(axis=1)
            depths = -nearest if thing else nearest
        else:
            depths = np.zeros(len(inside))
        elements = np.flatnonzero(inside)
        return elements[np.argsort(-depths.ravel()[elements], kind="stable")]


@cache
def case_of(kind, verb, seed):
    random, clutter = np.random.default_rng(seed), verb == "figure"
    if kind in ("photo", "objects"):
        places = [(60, 45, 19, 1), (24, 28, 13, 1), (100, 62, 11, 1)]
        if kind == "objects" and clutter:
            places = [(14 + 23 * (k % 5), 22 + 44 * (k // 5), 8, 1) for k in range(10)]
        truth = examples.discs(0, tuple(places), (90, 124)).truth
        tints = np.array(
            [(0.2, 0.3, 0.2), (0.9, 0.3, 0.2), (0.3, 0.4, 0.95), *[(0.9, 0.9, 0.3)] * 8]
        )
        return Case(kind, tints[truth] + random.normal(0, 0.03, (*truth.shape, 3)), truth)
    if kind == "volume":
        z, y, x = np.indices((20, 30, 60))
        balls = [
            np.hypot(np.hypot(z - 10, y - 15), x - at) < r for at, r in ((30, 8), (10, 7), (50, 6))
        ]
        truth = np.tensordot([1, 2, 3], balls, 1)
        return Case(
            kind, np.array([0, 1, 0.7, 1.4])[truth] + random.normal(0, 0.06, truth.shape), truth
        )
    sizes = [60 * 2 * clutter, 90, 70, 50]
    truth, centres = (
        np.repeat(np.arange(4), sizes),
        np.array([(0, 0), (0.25, 0.3), (0.75, 0.3), (0.5, 0.8)]),
    )
    if kind == "graph":
        chances = np.where(
            (truth == truth[:, None]) & (truth > 0), 30 / np.take(sizes, truth), 0.002
        )
        upper = np.triu(random.random(chances.shape) < chances, 1)
        ring = np.roll(np.eye(len(truth)), 1, 0) * 0.1
        return Case(kind, upper + upper.T + ring + ring.T, truth)
    if kind == "points":
        data = centres[truth] + random.normal(0, 0.025, (len(truth), 2))
    else:
        turns = np.concatenate([np.arange(n) * 2 * np.pi / max(n, 1) for n in sizes])
        circles = (
            0.002 * np.take(sizes, truth)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
        )
        data = np.column_stack([centres[truth] + circles, turns + np.pi / 2])
    data[truth == 0] = random.random((sizes[0], data.shape[1])) * [1, 1, np.pi][: data.shape[1]]
    return Case(kind, data, truth)


def asking_for(name, case, verb, classes):
    """Biases of one kind that ask for a class for each thing, and for the ground at index 0; or
    None where that kind has no way to say it. For `figure`, 1 is figure and 2 is ground."""
    classes, shape, is_image = np.array(classes), case.truth.shape, case.truth.ndim > 1
    things = [thing for thing in range(len(classes)) if (case.truth == thing).any()]
    wanted, figure = classes[case.truth], classes[case.truth] == 1
    heads = {thing: case.cores(thing)[:3] for thing in things}
    marks = np.zeros(shape, int)
    for thing, elements in heads.items():
        marks.flat[elements] = classes[thing]
    maps = np.stack([wanted == label for label in range(1, classes.max() + 1)], axis=-1) * 1.0
    if name == "marks":
        return [po.Marks(marks)]
    if name == "links":
        pairs = np.array([(heads[a][0], heads[b][1]) for a in things for b in things if a < b])
        same = wanted.flat[pairs[:, 0]] == wanted.flat[pairs[:, 1]]
        # Links do not say which side is the figure, so one mark does.
        anchor = [po.Marks((marks == 1) & (case.truth == np.argmax(classes == 1)))] * (
            verb == "figure"
        )
        return [po.MustLink(pairs[same]), po.CannotLink(pairs[~same]), *anchor]
    if name == "preference":
        return [po.Preference(maps)]
    if name == "sparse preference":
        some = np.concatenate(
            [case.cores(thing)[: max(12, case.truth.size // 300)] for thing in things]
        )
        return [po.Preference(maps * np.isin(np.arange(wanted.size), some).reshape(*shape, 1))]
    if name == "subspace":
        return [po.Subspace(maps)] if verb == "groups" or figure.mean() < 0.5 else None
    if verb == "groups":
        return None
    if name == "ground marks":
        return [po.Marks(marks * (marks == 2))]
    if name == "attention":
        return [
            po.Attention(0.02 + (ndimage.gaussian_filter(figure * 1.0, 3) if is_image else figure))
        ]
    if name == "box" and case.kind != "graph":
        x, y = np.indices(shape)[:-3:-1] if is_image else case.data.T[:2]
        spans = [
            (x[case.truth == thing], y[case.truth == thing])
            for thing in np.flatnonzero(classes == 1)
        ]
        margin = 4 if is_image else 0.02
        return [
            po.Box(x.min() - margin, y.min() - margin, x.max() + margin, y.max() + margin)
            for x, y in spans
        ]
    if name == "colours" and is_image:
        tints = np.array([case.data[case.truth == thing].mean(axis=0) for thing in things])
        return [po.ColourModel(tints[classes == 1], tints[classes == 2])]
    if name == "background" and is_image:
        empty = case.data.copy()
        empty[figure] = case.data[case.truth == 0][: figure.sum()]
        return [po.Background(empty)]
    if name == "shape" and case.kind == "photo" and (classes == 1).sum() == 1:
        return [po.Shape([figure])]
    return None
