"""Fit src/popout/fitted/objects.py: python benchmarks/fit_objects.py FOLDER [NAME ...]

One number at a time is scaled up or down, on every other file of `nuclei/` and `tissue/` and on the
generated scenes of seeds 0 and 1. The benchmarks use other seeds. Names ask for fine steps in those
numbers alone.
"""

import importlib
import multiprocessing
import sys
from pathlib import Path

import like_shapes
import numpy as np
import things
from counting import instances
from fitting import write_back

import popout as po
from popout.fitted import objects as fitted_objects
from popout.levels.patches import Patches

SHARES = {"nuclei": 0.65, "tissue": 0.15, "generated": 0.2}
WORTHWHILE = 0.0008
LAST_STAGE = (
    "keep",
    "standing",
    "steep",
    "plain",
    "ragged",
    "small",
    "large",
    "clear",
    "clear_if_typical",
    "speck",
)
CASES, KEPT = [], {}


def remember(owner, name, key):
    """Work that the numbers being tried do not change is done once."""
    function = getattr(owner, name)

    def recall(*arguments):
        scene, settings = key(*arguments)
        if KEPT.get((name, id(scene)), [None])[0] != settings:
            KEPT[name, id(scene)] = settings, function(*arguments), arguments[0]
        _, result, first = KEPT[name, id(scene)]
        if isinstance(first, Patches):
            arguments[0].found, vars(arguments[0].image)["_labels"] = (
                first.found,
                first.image._labels,
            )
        return result

    setattr(owner, name, recall)


def early(patches, *_):
    numbers = vars(fitted_objects.FITTED)
    settings = [numbers[name] for name in numbers if name not in LAST_STAGE]
    return patches.image.scene, [patches.radius, *settings]


def scores(numbers, part):
    vars(fitted_objects.FITTED).update(numbers)
    return [things.object_f1(truth, po.objects(scene).labels) for _, scene, truth in CASES[part::2]]


def main(data, chosen):
    for name in ("nuclei", "tissue"):
        own = [case for case in instances(data, name) if case["is_fitted"]]
        CASES.extend((name, po.Image(case["image"]), case["truth"]) for case in own)
    for image, truth in (each for seed in (0, 1) for each in things.generated(seed).values()):
        CASES.append(("generated", po.Image(image, None), truth))
    for name in like_shapes.FAMILIES:
        for image, truth in (like_shapes.drawn(name, seed) for seed in (0, 1)):
            CASES.append(("generated", po.Image(image), truth))
    remember(
        importlib.import_module("popout.verbs.objects"),
        "kind_and_captions",
        lambda image, *_: (image.scene, 0),
    )
    remember(Patches, "on_patches", early)
    names = np.array([name for part in (0, 1) for name, *_ in CASES[part::2]])
    pools = [multiprocessing.get_context("fork").Pool(1) for _ in range(2)]

    def score(numbers):
        runs = [pool.apply_async(scores, (numbers, part)) for part, pool in enumerate(pools)]
        found = np.concatenate([run.get() for run in runs])
        means = [found[names == name].mean() for name in SHARES]
        return np.dot(means, list(SHARES.values())), np.round(means, 3)

    numbers = dict(vars(fitted_objects.FITTED))
    best, means = score(numbers)
    print(means, flush=True)
    for ratio in (1.15,) if chosen else (1.6, 1.3, 1.15):
        for name in chosen or numbers:
            for factor in (ratio, 1 / ratio):
                start = best
                while True:
                    tried = numbers | {name: float(f"{numbers[name] * factor:.3g}")}
                    if (found := score(tried))[0] <= best + WORTHWHILE:
                        break
                    numbers, (best, means) = tried, found
                    print(name, numbers[name], means, flush=True)
                if best > start:
                    break
            write_back(fitted_objects.FITTED, name, numbers[name])


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
