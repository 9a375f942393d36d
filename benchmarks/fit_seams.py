"""Choose the threshold for ringing: python benchmarks/fit_seams.py FOLDER

It is tried at a few values on every other photo and drawing, by the scores of `fit.py`. The best is
chosen among those that cost no set more than `LOSS`, beside the first and mildest value.
"""

import sys
from functools import partial
from pathlib import Path

import cases as sets
import drawings
import fit
import numpy as np
from fitting import write_back

from popout.fitted.images import FITTED

TRIED = (0.1, 0.3, 0.5, 0.7, 1.0)
LOSS = 0.003

if __name__ == "__main__":
    drawn = partial(fit.drawn, drawings.drawing_scores)
    kinds = drawings.drawings, drawings.compressed, drawings.details, drawings.charts
    tasks = [(fit.regions, sets.regions(Path(sys.argv[1]))), *((drawn, each()) for each in kinds)]
    scores = {}
    for value in TRIED:
        FITTED.ringing = value
        scores[value] = [
            np.mean([score(case) for case in cases if case["is_fitted"]]) for score, cases in tasks
        ]
        print(value, np.round(scores[value], 3), flush=True)
    harmless = [v for v in TRIED if np.subtract(scores[TRIED[0]], scores[v]).max() < LOSS]
    write_back(FITTED, "ringing", max(harmless, key=lambda v: sum(scores[v])))
