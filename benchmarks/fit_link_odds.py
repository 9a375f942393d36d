"""Tune `LinkOdds` in src/popout/fitted/groups.py: python benchmarks/fit_link_odds.py FOLDER

One number at a time is tried at a few values, on every other set of `corrective` and on the
generated scenes of seeds 0 to 2.
"""

import sys
from pathlib import Path

import linked_scenes
import numpy as np
from fitting import write_back
from links import changes_by_links, sets_with_errors

from popout.engine.threads import single_threaded_blas
from popout.fitted import groups as fitted
from popout.verbs.division import Division

CHOICES = {
    "rare": (2.8, 4.0, 5.6),
    "unasked": (4.0, 8.0, 14.0),
    "slack": (0.0, 0.2, 0.5),
    "strays": (0.05, 0.1, 0.2),
    "straying": (3.0, 5.0, 8.0),
    "dividing": (50.0, 100.0, 200.0),
}
HARM = 3  # A loss counts this many times.
WORTHWHILE = 0.004


def remembered(cut):
    """What a scene shows depends on no link, and on none of these numbers."""
    results = {}

    def recall(division, problem, last):
        if (key := (problem.graph.degrees.tobytes(), division.k)) not in results:
            results[key] = cut(division, problem, last), division.cutter
        found, division.cutter = results[key]
        return found

    return recall


def main(data):
    Division.cut = remembered(Division.cut)
    cases = [(scene, truth, 10) for scene, truth, _ in list(sets_with_errors(data))[::2]]
    for seed in (0, 1, 2):
        cases += [(scene, truth, seed) for _, scene, truth in linked_scenes.scenes(seed)]

    def score():
        changes = np.array([list(changes_by_links(*each).values()) for each in cases])
        total = np.minimum(changes, HARM * changes).mean()
        print(fitted.LINK_ODDS, f"{total:.4f}", changes.mean(axis=0).round(3), flush=True)
        return total

    table, best = fitted.LINK_ODDS, score()
    for name, values in CHOICES.items():
        kept = getattr(table, name)
        for value in sorted(set(values) - {kept}):
            setattr(table, name, value)
            if (found := score()) > best + WORTHWHILE:
                best, kept = found, value
        setattr(table, name, kept)
        write_back(table, name, kept)


if __name__ == "__main__":
    with single_threaded_blas():
        main(Path(sys.argv[1]))
