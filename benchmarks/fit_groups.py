"""Choose the numbers of src/popout/fitted/groups.py: python benchmarks/fit_groups.py FOLDER

One number at a time is tried at a few values, on every other file of each set and on the generated
scenes of seeds 0 and 1. The benchmarks use other seeds. Names after the folder fit only those.
"""

import sys
from pathlib import Path

import families
import numpy as np
import sets
from fitting import write_back

import popout as po
from popout.engine.threads import single_threaded_blas
from popout.fitted import groups as fitted_groups
from popout.methods.points import modes, point_cutter, ridges, strands
from popout.problem import Problem

CHOICES = {
    "halves_valley": (2.0, 2.5, 3.0),
    "valley": (2.5, 3.0, 3.5),
    "depth": (0.55, 0.65, 0.75),
    "hollow": (1.1, 1.3, 1.5),
    "gap": (4.0, 7.0, 12.0),
    "curve_doubt": (2.0, 8.0, 20.0),
    "neck": (0.0, 1.0, 1.5, 2.0, 3.0),
    "convex": (0.9, 0.95, 1.0),
    "neck_valley": (1.5, 2.0, 2.5),
    "bent": (1.05, 1.1, 1.2),
    "flank": (0.25, 0.3, 0.4),
    "ridge": (0.55, 0.62, 0.7),
    "ridge_gap": (0.25, 0.35, 0.45),
    "told_ridge": (0.7, 0.8, 0.9),
    "curves": (4.0, 8.0, 14.0),
    "lone_curve": (0.0, 3.0, 8.0),
    "loop_dip": (0.6, 0.72, 0.85),
    "slender": (1.6, 2.0, 2.5),
    "strand_chance": (0.01, 0.05, 0.15),
    "huddle_cost": (0.5, 0.65, 0.8, 1.0, 1.5),
    "huddle_odds": (1.0, 2.0, 3.0, 4.0, 6.0),
    "raised": (0.25, 0.5, 1.0, 2.0, 4.0),
    "blob": (0.9, 0.95, 1.05),
    "tails": (1.2, 1.4, 2.0),
    "leak": (1.7, 2.5, 4.0),
}
TOLD = ("raised", "blob", "tails", "leak", "told_ridge")  # These change no count.
FALSE_SPLIT = 1.5  # Its cost, in ARI.
WORTHWHILE = 0.004


def remembered(function):
    results = {}

    def recall(*arguments):
        key = tuple(hash(np.asarray(each).tobytes()) for each in arguments)
        if key not in results:
            results[key] = function(*arguments)
        return results[key]

    return recall


def cutter(points):
    return point_cutter.PointCutter(Problem(po.Points(points)))


def main(data, names):
    for module in (modes, point_cutter, ridges, strands):
        for name in {"valley", "hollowness", "gaussian_groups", "Density"} & set(vars(module)):
            setattr(module, name, remembered(getattr(module, name)))
    groups = [list(each.values())[::2] for each in sets.point_sets(data).values()]
    generated = [each for seed in (0, 1) for each in families.point_families(seed).values()]
    groups.append([(points, truth + 1) for each in generated for points, truth in each])
    groups = [[(cutter(points), truth) for points, truth in each] for each in groups]
    drawn = [each for seed in (0, 1) for each in families.structureless_points(seed).values()]
    plain = [cutter(points) for each in drawn for points in each if len(points) < 1000]

    def afresh(one):
        for name in ("_modes", "_ridges", "_stout", "_parts", "_recuts"):
            vars(one).pop(name, None)
        return one

    def score(is_told):
        def own(one, truth):
            return sets.ari(truth, one.cut(truth.max() if is_told else one.count()).labels)

        scores = [np.mean([own(afresh(one), truth) for one, truth in each]) for each in groups]
        false = 0 if is_told else np.mean([afresh(one).count() > 1 for one in plain])
        print(np.round([*scores, false], 3), flush=True)
        return np.average(scores, weights=(1, 2, 2, 2)) - FALSE_SPLIT * false

    table, best = fitted_groups.THRESHOLDS, {}
    for name in names or CHOICES:
        values, is_told, kept = CHOICES[name], name in TOLD, getattr(table, name)
        best[is_told] = best.get(is_told) or score(is_told)
        for value in sorted(set(values) - {kept}):
            setattr(table, name, value)
            print(name, value, end=" ")
            if (found := score(is_told)) > best[is_told] + WORTHWHILE:
                best[is_told], kept = found, value
        setattr(table, name, kept)
        write_back(table, name, kept)


if __name__ == "__main__":
    with single_threaded_blas():
        main(Path(sys.argv[1]), sys.argv[2:])
