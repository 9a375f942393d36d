"""The votes of clear objects for a radius, a contrast and a level."""

from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.shading import Shading
from popout.evidence.views import View
from popout.levels.samples import Sample
from popout.methods.clear_objects import clear_objects
from popout.scenes.blur import blurred
from popout.scenes.patch import grain_of

OCTAVE = 3.0  # The least radius, in pixels, for which a level of the pyramid speaks.
EVEN = Shading()
# What pixels add to an object's marks, where a figure mark adds 1. Each outweighs those before it.
GROUND_MARK, OUTSIDE = -1e6, -1e18
_BLUR, _STEP_FALL = 0.95, 0.3  # In pixels; and the steepness that it leaves of a step of 1.
_NOISE_FALL = 0.15
_ROUND, _SIZE = 40, 0.75  # The powers of roundness and radius in a vote.
_WIDTH = 0.35  # In octaves.
_FEW = 4  # Fewer objects than this may be debris, or the dish that holds the rest.
_LEAST_ROUND = 0.002  # So that ragged things outvote noise.
_COLUMNS = ("weight", "radius", "contrast", "level", "roundness", "step", "noise")
_VOTE = np.dtype([(name, float) for name in _COLUMNS])


def smoothed(view: View, sample: Sample, shading: Shading) -> tuple[Array, float]:
    """The heights, and their noise before the blur."""
    heights = sample.evened(view.heights(sample.pixels), shading)
    return blurred(heights, _BLUR * sample.step / sample.steps), grain_of(heights)


def votes_in(
    view: View, samples: list[Sample], shading: Shading = EVEN, is_marked: bool = False
) -> Array:
    """A record for each clear object, or for each that `is_marked` as figure."""
    parts, finest = [np.zeros(0, _VOTE)], min(sample.step for sample in samples)
    for sample in (each for each in samples if each.marks.max() > 0 or not is_marked):
        smooth, noise = smoothed(view, sample, shading)
        found = clear_objects(smooth, sample.steps, sample.marks, 0.5 if is_marked else OUTSIDE / 2)
        falls = np.maximum(found.steepness - _NOISE_FALL * noise, 0)
        weights = falls**2 * found.radius**_SIZE * found.evenness
        weights *= found.roundness**_ROUND + _LEAST_ROUND
        columns = (
            weights / sample.share,
            found.radius,
            found.steepness / _STEP_FALL,
            found.level,
            found.roundness,
            *np.full((len(falls), 2), (sample.step, noise)).T,
        )
        parts.append(np.rec.fromarrays(columns, _VOTE))
    votes, steps = np.concatenate(parts), np.unique([sample.step for sample in samples])
    # Each level of the pyramid speaks for the radii that no coarser one can show.
    coarser = np.append(steps, np.inf)[np.searchsorted(steps, votes["step"]) + 1]
    is_own = (votes["radius"] >= OCTAVE * votes["step"]) | (votes["step"] == finest)
    return _without_glare(
        votes[is_own & (votes["radius"] < OCTAVE * coarser) & (votes["weight"] > 0)]
    )


def _without_glare(votes: Array) -> Array:
    """A few objects that outshine many clear ones count as if they were only a little brighter."""
    is_clear = (votes["roundness"] > 0.97) & (votes["contrast"] > 4 * votes["noise"])
    if (
        len(
            contrasts := np.sort(
                votes["contrast"][is_clear & (votes["radius"] > 2 * votes["step"])]
            )
        )
        > 2 * _FEW
    ):
        votes["weight"] *= np.minimum(5 * contrasts[-2 * _FEW] / votes["contrast"], 1) ** 2
    return votes


def nearness(votes: Array, radius: Any) -> Array:
    return np.exp(-(np.log2(votes["radius"] / radius) ** 2) / (2 * _WIDTH**2))


def elected(votes: Array) -> tuple[float, float]:
    """The radius with the most votes near it, and their weight."""
    if not len(votes):
        return 1.0, 0.0
    radii = np.geomspace(votes["radius"].min(), votes["radius"].max(), 64)
    shares = nearness(votes, radii[:, None]) * votes["weight"]
    totals = shares.sum(axis=1)
    voters = totals**2 / ((shares**2).sum(axis=1) + 1e-300)
    totals *= np.minimum(voters / _FEW, 1)
    return float(radii[totals.argmax()]), float(totals.max())


def typical(votes: Array, name: str, radius: float) -> float:
    weights = votes["weight"] / votes["contrast"] * nearness(votes, radius) + 1e-300
    return float(np.quantile(votes[name], 0.5, weights=weights, method="inverted_cdf"))
