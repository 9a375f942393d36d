"""Fit `popout.fitted.images` on every other file: python benchmarks/fit.py DATA GROUP [--minutes M]

It starts from the table as it stands. Each step scores a few cases with the group's numbers moved
one way and the opposite way, and follows the difference (Spall's simultaneous perturbation). The
mean of the second half of the run is written back. It needs a system that can fork.
"""

import argparse
import multiprocessing
import os
import time
from functools import cache, partial
from pathlib import Path

import cases as sets
import drawings
import numpy as np
from common import mask_iou, region_scores
from fitting import write_back
from planted import plain_scene

import popout as po
from popout.fitted.images import FITTED

SPREAD = 0.15  # Of a perturbation, in the logarithm.
PAIRS = 16  # A step.
HARM_WEIGHT = 1.0
SCENES = {}


def scene_of(case, features="colour"):
    """Kept, since no fitted number changes the cells or a network's features."""
    key = id(case["image"]), features
    if key not in SCENES:
        SCENES[key] = po.Image(case["image"], features=features)
    return SCENES[key]


def figure(case, *biases, features="colour"):
    hints = (
        [po.Marks(case["marks"])]
        if "marks" in case
        else [po.Box(*case["box"])]
        if "box" in case
        else []
    )
    return mask_iou(po.figure(scene_of(case, features), *hints, *biases).labels, case["truth"])


def clicks(case):
    scores = sets.clicked(lambda marks: po.figure(scene_of(case), po.Marks(marks)).labels, case, 10)
    return (
        scores[[0, 2, 4, 4, 6, 9, 9]].mean() + HARM_WEIGHT * np.minimum(np.diff(scores), 0).mean()
    )


def marked_groups(case):
    return mask_iou(po.groups(scene_of(case), po.Marks(case["marks"])).labels == 1, case["truth"])


def rough_mask(case):
    shift = np.random.default_rng(len(case["image"])).integers(-20, 21, 2)
    return figure(case, po.Preference(np.roll(case["truth"] / 127.5 - 1, shift, (0, 1))))


def regions(case, features="colour"):
    return region_scores(po.groups(scene_of(case, features)).labels, case)[0]


def drawn(scores, case):
    overlap, miscount = scores(po.groups(scene_of(case)).labels, case)
    return overlap - 0.1 * miscount


def objects(case):
    return po.examples.iou(po.figure(po.Image(case["image"]), prior="none").labels, case["truth"])


def tasks_of(group, data):
    """The names to fit, and each task's weight, score and cases."""
    names, deep = list(vars(FITTED)), partial(figure, features="dinov2")
    salient = cache(lambda: sets.photos(data / "salient"))
    if group in ("figure", "box", "marks"):
        things = [
            each
            for case in sets.photos(data / "objects", None)
            for each in sets.instances(case)[:3]
        ]
        marked = [
            case for kind in ("sparse", "hard", "dense") for case in sets.scribbled(data, kind)
        ]
        if group == "box":
            return ["box", "fill", "box_depth"], [
                (1, figure, sets.boxed(data)),
                (3, figure, things),
            ]
        if group == "marks":
            return names[names.index("marked") : names.index("feature_looks")], [
                (2, figure, marked),
                (2, clicks, things),
                (1, clicks, salient()),
            ]
        return [*names[: names.index("feature_looks")], "border_colour"], [
            (8, figure, marked),
            (4, figure, sets.boxed(data)),
            (4, figure, things),
            (4, figure, salient()),
            (2, clicks, things),
            (1, figure, [plain_scene(seed) for seed in range(100)]),
            (1, rough_mask, salient()),
            (1, marked_groups, marked),
        ]
    if group == "features":
        tasks = [(1, deep, salient()), (1, deep, sets.scribbled(data, "sparse"))]
        return [name for name in names if name.startswith("feature")], tasks
    if group == "regions":
        own = [name for name in names if name.startswith("region") and "feature" not in name]
        return own, [
            (4, regions, sets.regions(data)),
            (1, partial(drawn, drawings.shape_scores), drawings.shapes()),
            (1, partial(drawn, drawings.drawing_scores), drawings.drawings()),
        ]
    if group == "region-features":
        own = [name for name in names if name.startswith("region_feature")]
        return own, [(1, partial(regions, features="dinov2"), sets.regions(data))]
    if group == "shape":
        model, (whole, hidden) = po.Shape(sets.silhouettes(data)), sets.horses(data)
        return ["shape", "shape_bonus"], [(1, lambda case: figure(case, model), whole + hidden)]
    if group == "background":
        task = 1, lambda case: figure(case, po.Background(case["empty"])), sets.frames(data)
        return ["background", "background_level"], [task]
    return [name for name in names if name.startswith("object")], [
        (1, objects, sets.photos(data / "nuclei", None))
    ]


def difference(task, case, logs, way):
    scores = []
    for sign in (1, -1):
        vars(FITTED).update(zip(NAMES, np.exp(logs + sign * SPREAD * way).tolist(), strict=True))
        scores.append(TASKS[task][1](TASKS[task][2][case]))
    return np.clip(scores[0] - scores[1], -0.1, 0.1) * way


def fit(seconds, rate):
    random, logs = np.random.default_rng(0), np.log([getattr(FITTED, name) for name in NAMES])
    weights, late, size, began = np.array([task[0] for task in TASKS]), [], None, time.time()
    with multiprocessing.get_context("fork").Pool() as pool:
        while time.time() - began < seconds or not late:
            tasks = random.choice(len(TASKS), PAIRS, p=weights / weights.sum())
            jobs = [
                (
                    task,
                    random.integers(len(TASKS[task][2])),
                    logs,
                    random.choice([-1, 1], len(logs)),
                )
                for task in tasks
            ]
            slope = np.mean(pool.starmap(difference, jobs, 1), axis=0)
            size = 0.9 * (size or np.mean(slope**2)) + 0.1 * np.mean(slope**2)
            logs = logs + rate * slope / (np.sqrt(size) + 1e-9)
            late += [logs] * (time.time() - began > seconds / 2)
    return np.exp(np.mean(late, axis=0))


def write(values):
    for name, value in zip(NAMES, values, strict=True):
        print(f"{name}: {getattr(FITTED, name)} to {(value := float(f'{value:.3g}'))}")
        write_back(FITTED, name, value)


if __name__ == "__main__":
    groups = (
        "figure",
        "box",
        "marks",
        "features",
        "regions",
        "region-features",
        "shape",
        "background",
        "objects",
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="laid out as docs/benchmarks.md says")
    parser.add_argument("group", choices=groups)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--rate", type=float, default=0.02, help="a step, in the logarithm")
    given = parser.parse_args()
    os.environ["POPOUT_THREADS"] = "1"
    NAMES, TASKS = tasks_of(given.group, given.data)
    TASKS = [
        (weight, score, [case for case in own if case["is_fitted"]]) for weight, score, own in TASKS
    ]
    if "features" in given.group:
        # The network runs before the fork, which PyTorch does not survive.
        for case in (case for _, _, own in TASKS for case in own):
            assert scene_of(case, "dinov2").features is not None
    write(fit(60 * given.minutes, given.rate))
