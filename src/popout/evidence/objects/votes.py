"""The votes of clear objects for a radius, a contrast and a level."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.objects.views import View
from popout.levels.samples import Sample
from popout.methods.objects.clear_objects import ClearObjects, clear_objects
from popout.methods.objects.packed_objects import packed_objects
from popout.scenes.blur import blurred
from popout.scenes.patch import grain_of
from popout.scenes.shading import Shading

OCTAVE = 3.0  # The least radius, in pixels, for which a level of the pyramid speaks.
EVEN = Shading()
# What pixels add to an object's marks, where a figure mark adds 1. Each outweighs those before it.
GROUND_MARK, OUTSIDE = -1e6, -1e18
_BLUR, _STEP_FALL = 0.95, 0.3  # In pixels; and the steepness that it leaves of a step of 1.
_NOISE_FALL = 0.15
_ROUND = 40  # The power of roundness in a vote.
_WIDTH = 0.35  # In octaves.
_FEW = 4  # Fewer objects than this may be debris, or the dish that holds the rest.
_LEAST_ROUND = 0.002  # So that ragged things outvote noise.
_PACKED_PIXELS = 80_000  # Packed objects are sought once, on the first sample that is this small.
_CUT = 0.3  # The say of one that had to be cut from its neighbours.
_CLUTTER = 50.0  # A clear object's least contrast, over the lower quartile of the pixels' steps.
_TEXTURE = 0.8  # The share of texture's votes that is taken back.
_NUMBERS = ("weight", "radius", "contrast", "level", "roundness")
_VOTE = np.dtype([*((name, float) for name in _NUMBERS), ("is_clear", bool)])


def smoothed(view: View, sample: Sample, shading: Shading) -> tuple[Array, float]:
    """The heights, and their noise before the blur."""
    heights = sample.evened(view.heights(sample.pixels), shading)
    return blurred(heights, _BLUR * sample.step / sample.steps), grain_of(heights)


def votes_in(
    view: View, samples: list[Sample], shading: Shading = EVEN, is_marked: bool = False
) -> Array:
    """A record for each clear object, or for each that `is_marked` as figure."""
    steps, parts = np.unique([sample.step for sample in samples]), [np.zeros(0, _VOTE)]
    least_marks = 0.5 if is_marked else OUTSIDE / 2
    small = next((each for each in samples if each.marks.size <= _PACKED_PIXELS), None)
    for sample in (each for each in samples if each.marks.max() > 0 or not is_marked):
        smooth, noise = smoothed(view, sample, shading)
        steps_along = np.abs(np.diff(smooth))
        clutter = (
            _CLUTTER * np.quantile(steps_along.ravel()[::7], 0.25) if steps_along.size else 0.0
        )
        found = clear_objects(smooth, sample.steps, sample.marks, least_marks)
        # Each level of the pyramid speaks for the radii that no coarser one can show.
        least = OCTAVE * sample.step * (sample.step > steps[0])
        most = OCTAVE * steps[steps > sample.step].min(initial=np.inf)
        is_own = (found.radius >= least) & (found.radius < most)
        parts.append(_votes(found, sample, noise, clutter, is_own))
        if sample is small:
            found, edges = packed_objects(smooth, sample.steps, sample.marks)
            says = np.where(edges < 1, _CUT * edges, 1) * (found.marks >= least_marks)
            parts.append(_votes(found, sample, noise, clutter, says))
    return _without_glare(np.concatenate(parts))


def _votes(found: ClearObjects, sample: Sample, noise: float, clutter: float, says: Array) -> Array:
    falls = np.maximum(found.steepness - _NOISE_FALL * noise, 0)
    weights = says * falls**2 * found.radius * found.evenness / sample.share
    weights *= found.roundness**_ROUND + _LEAST_ROUND
    contrasts = found.steepness / _STEP_FALL
    is_clear = (found.roundness > 0.97) & (contrasts > clutter) & (found.radius > 2 * sample.step)
    columns = weights, found.radius, contrasts, found.level, found.roundness, is_clear
    return np.rec.fromarrays(columns, _VOTE)[weights > 0]


def _without_glare(votes: Array) -> Array:
    """A few objects that outshine many clear ones count as if they were only a little brighter."""
    if len(contrasts := np.sort(votes["contrast"][votes["is_clear"]])) > 2 * _FEW:
        votes["weight"] *= np.minimum(5 * contrasts[-2 * _FEW] / votes["contrast"], 1) ** 2
    return votes


def nearness(votes: Array, radius: Any) -> Array:
    return np.exp(-(np.log2(votes["radius"] / radius) ** 2) / (2 * _WIDTH**2))


def elected(votes: Array, polarities: Sequence[Array] = ()) -> tuple[float, float]:
    """The radius with the most votes near it, and their weight.

    Texture has as many dark blobs as bright ones, so what both `polarities` have counts little.
    """
    if not len(votes):
        return 1.0, 0.0
    octaves = np.log2(votes["radius"])
    radii = 2 ** np.arange(octaves.min(), octaves.max() + 0.01, 0.05)
    shares = nearness(votes, radii[:, None]) * votes["weight"]
    totals = shares.sum(axis=1)
    voters = totals**2 / ((shares**2).sum(axis=1) + 1e-300)
    if polarities:
        both = [nearness(each, radii[:, None]) @ each["weight"] for each in polarities]
        totals -= _TEXTURE * np.minimum(np.min(both, axis=0), totals)
    totals *= np.minimum(voters / _FEW, 1)
    return float(radii[totals.argmax()]), float(totals.max())


def typical(votes: Array, name: str, radius: float) -> float:
    weights = votes["weight"] / votes["contrast"] * nearness(votes, radius) + 1e-300
    return float(np.quantile(votes[name], 0.5, weights=weights, method="inverted_cdf"))
