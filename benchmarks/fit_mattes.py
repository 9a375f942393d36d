"""Fit the numbers of src/popout/fitted/mattes.py: python benchmarks/fit_mattes.py FOLDER

One number at a time is scaled up or down, on every other file of `mattes/`; and those of the band
on every fourth of `scribbles/`, whose edges are hard, and on blurred figures too. Each error counts
by its logarithm.
"""

import sys
from pathlib import Path

import numpy as np
from cases import scribbled
from fitting import write_back
from mattes import alpha_error, blurred, figure_of, mask_error, matted

from popout.fitted.mattes import FITTED

WORTHWHILE = 0.004


def fit(names, tasks, ratio=2.0):
    numbers = vars(FITTED)

    def loss():
        logs = [
            [np.log(error(found.matte(), case)) for found, case in each] for error, each in tasks
        ]
        return np.mean([np.mean(each) for each in logs])

    best = loss()
    for name in names:
        for factor in (ratio, 1 / ratio):
            start = best
            while True:
                before, numbers[name] = numbers[name], float(f"{numbers[name] * factor:.3g}")
                if (tried := loss()) > best - WORTHWHILE:
                    numbers[name] = before
                    break
                best = tried
                print(name, numbers[name], f"{np.exp(best):.3f}", flush=True)
            if best < start:
                break
        write_back(FITTED, name, numbers[name])


def solved(cases, marks="marks"):
    return [(figure_of(case, marks), case) for case in cases if case["is_fitted"]]


if __name__ == "__main__":
    soft, hard = matted(Path(sys.argv[1])), scribbled(Path(sys.argv[1]), "sparse")[::4]
    fit(
        ("trust", "noise", "blending", "doubt", "flatness"),
        [(alpha_error, solved(soft, "outline"))],
    )
    fit(
        ("band_trust", "hold", "reach"),
        [
            (alpha_error, solved(soft)),
            (mask_error, solved(hard)),
            (alpha_error, solved(blurred(Path(sys.argv[1])))),
        ],
    )
