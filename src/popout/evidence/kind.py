"""The kind of object that an image holds: how it shows, how large and how high it is.

The clear objects vote, in each view and at each scale. Figure marks choose another kind if they lie
on clear objects of that kind, and not on those that won.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.evidence.plain_ground import shading_of
from popout.evidence.shading import Shading
from popout.evidence.taught import Taught
from popout.evidence.views import View, finer_views, first_views
from popout.levels.samples import Sample, busiest, pyramid, unit_pixels
from popout.levels.tiled import Tiled
from popout.methods.clear_objects import clear_objects
from popout.problem import FIGURE, GROUND, Problem
from popout.scenes.blur import blurred
from popout.scenes.colour import noise_of
from popout.scenes.image import Image
from popout.scenes.tiling import Tile, whole_of

_BLUR, _STEP_FALL = 0.95, 0.3  # In pixels; and the steepness that it leaves of a step of 1.
_OCTAVE = (3.0, 6.0)  # The radii, in pixels, for which each level of the pyramid speaks.
_NOISE_FALL = 0.15
_ROUND, _SIZE = 40, 0.75  # The powers of roundness and radius in a vote.
_WIDTH = 0.35  # In octaves.
_HANDICAP = 0.6  # Of the views after bright and dark.
_STAIN_BONUS = 1.2
_SAME_KIND = 2.5  # A ratio of radii.
_WINDOW, _WINDOWS = {2: 384, 3: 56}, 3
_EVEN = Shading()
_VOTE = np.dtype(
    [
        (name, float)
        for name in ("weight", "radius", "contrast", "level", "marks", "roundness", "step")
    ]
)


@dataclass(frozen=True)
class Kind:
    view: View | Taught
    radius: float  # In the units of the spacing.
    contrast: float = 1.0
    level: float = 0.5  # Of a typical border.
    faintest: float = 1.0  # The contrast of the faintest example, over the typical one.
    shading: Shading = _EVEN
    ceiling: float = np.inf  # What is higher lies within an object, as a nucleus does in a cell.

    def read(self, image: Tiled, box: Tile) -> tuple[Array, Array]:
        """Heights in contrasts over the level; and the channels, from 0 to 1."""
        unit = unit_pixels(image, image.read(box).pixels)
        if isinstance(self.view, Taught):
            return self.view.chances(image, box)[..., 0] - self.level, unit
        heights = self.shading.removed(self.view.heights(unit)[..., None], image.shape, box)
        return np.minimum((heights[..., 0] - self.level) / self.contrast, self.ceiling), unit


def kind_of(image: Tiled, problem: Problem, taught: Taught | None) -> Kind:
    """`problem` is on the image's blocks."""
    coarse = problem.nodes
    assert isinstance(coarse, Image)
    pins = np.zeros(coarse.shape, int) if problem.pins is None else coarse.scatter(problem.pins)
    is_whole, side = coarse.shape == image.shape, _WINDOW[len(image.shape)]
    fallback = 5 * min(image.spacing)
    boxes, share = busiest(image, coarse, side, _WINDOWS, pins == FIGURE)
    if taught is not None:
        windows = image.map("surveying", _window, [(box, share, taught) for box in boxes])
        votes = _votes(View("taught", (1.0,)), [each for one in windows for each in pyramid(one)])
        votes = votes[votes["contrast"] > 0.6]
        return Kind(taught, _radius(votes)[0] if len(votes) else fallback)
    whole = _sample(image, coarse.pixels, pins, whole_of(image.shape))
    whole = replace(whole, sides=image.blocks.factors)
    samples = list(pyramid(whole))
    jobs = [] if is_whole else [(box, share, None) for box in boxes]
    for window in image.map("surveying", _window, jobs):
        samples += [each for each in pyramid(window) if each.step < 0.9 * whole.step]
    rows = coarse.gather(whole.pixels, "pixels")
    views = first_views(rows[:: 1 + len(rows) // 20_000], image.is_colour)
    polls = [_votes(view, samples) for view in views]
    for votes in polls[2:]:
        votes["weight"] *= _HANDICAP
    if not any(map(len, polls)):
        # Nothing is round, so whatever differs from the ground has to do.
        view = View("unlike the ground", (), tuple(np.median(rows, axis=0)))
        return Kind(view, fallback, top := float(view.heights(rows).max()) or 1.0, top / 2)
    winner, radius, is_marked = _chosen(polls)
    near = [s for s in samples if _OCTAVE[0] / 2 < radius / s.step < 2 * _OCTAVE[1]] or samples[:1]
    kept = np.ones(coarse.shape, bool) if coarse.mask is None else coarse.mask
    kinds = [
        _measured(view, radius, near, whole, kept)
        for view in finer_views(views[winner], rows.shape[1] == 3 and image.is_colour)
    ]
    return replace(max(kinds, key=lambda pair: pair[0])[1], ceiling=0.7 if is_marked else np.inf)


def _window(image: Tiled, box: Tile, share: float, taught: Taught | None) -> Sample:
    sample = replace(_sample(image, image.read(box).pixels, image.marks(box), box), share=share)
    if taught is None:
        return sample
    return replace(sample, pixels=taught.chances(image, box)[..., :1])


def _sample(image: Tiled, pixels: Array, pins: Any, box: Tile) -> Sample:
    """One ground mark outweighs any figure marks."""
    marks = np.zeros(pixels.shape[:-1], np.float32) + (pins == FIGURE) - 1e6 * (pins == GROUND)
    return Sample(unit_pixels(image, pixels), marks, image.shape, image.spacing, box)


def _votes(view: View, samples: list[Sample], shading: Shading = _EVEN) -> Array:
    parts, finest = [], min(sample.step for sample in samples)
    for sample in samples:
        heights = sample.evened(view.heights(sample.pixels), shading)
        smooth = blurred(heights, _BLUR * sample.step / sample.steps, 3)
        found = clear_objects(smooth, sample.steps, sample.marks)
        falls = np.maximum(found.steepness - _NOISE_FALL * noise_of(heights[..., None]), 0)
        weights = falls**2 * found.radius**_SIZE * found.roundness**_ROUND * found.evenness
        columns = (
            weights / sample.share,
            found.radius,
            found.steepness / _STEP_FALL,
            found.level,
            found.marks,
            found.roundness,
            np.full(len(falls), sample.step),
        )
        parts.append(np.rec.fromarrays(columns, _VOTE))
    votes = np.concatenate(parts)
    # Each level of the pyramid speaks for the radii that no coarser one can show.
    steps = np.unique(votes["step"])
    coarser = np.append(steps, 2 * steps[-1:])[np.searchsorted(steps, votes["step"]) + 1]
    is_own = (votes["radius"] >= _OCTAVE[0] * votes["step"]) | (votes["step"] == finest)
    return votes[is_own & (votes["radius"] < _OCTAVE[0] * coarser) & (votes["weight"] > 0)]


def _nearness(votes: Array, radius: Any) -> Array:
    return np.exp(-(np.log2(votes["radius"] / radius) ** 2) / (2 * _WIDTH**2))


def _radius(votes: Array) -> tuple[float, float]:
    """The one with the most votes near it, and their weight."""
    if not len(votes):
        return 1.0, 0.0
    radii = np.geomspace(votes["radius"].min(), votes["radius"].max(), 64)
    weights = _nearness(votes, radii[:, None]) @ votes["weight"]
    return float(radii[weights.argmax()]), float(weights.max())


def _median(votes: Array, name: str, radius: float) -> float:
    weights = votes["weight"] / votes["contrast"] * _nearness(votes, radius) + 1e-300
    return float(np.quantile(votes[name], 0.5, weights=weights, method="inverted_cdf"))


def _examples(votes: Array, radius: float, contrast: float) -> Array:
    """The marked objects of about that size, unless they are mere specks beside that contrast."""
    is_near = np.abs(np.log(votes["radius"] / radius)) < np.log(_SAME_KIND)
    return votes[(votes["marks"] > 0) & is_near & (votes["contrast"] > 0.02 * contrast)]


def _chosen(polls: list[Array]) -> tuple[int, float, bool]:
    """The view, the radius, and whether marks chose them."""

    def best(among: list[Array]) -> tuple[int, float]:
        radii, weights = np.transpose([_radius(votes) for votes in among])
        return int(weights.argmax()), float(radii[weights.argmax()])

    view, radius = best(polls)
    contrast = _median(polls[view], "contrast", radius)
    marked = [
        votes[
            (votes["marks"] > 0) & (votes["roundness"] > 0.85) & (votes["contrast"] > contrast / 5)
        ]
        for votes in polls
    ]
    other, other_radius = best(marked)
    held, usual = (
        len(_examples(votes, each, 7 * contrast))
        for votes, each in ((marked[other], other_radius), (polls[view], radius))
    )
    return (other, other_radius, True) if held > 2 * usual else (view, radius, False)


def _measured(
    view: View, radius: float, samples: list[Sample], whole: Sample, kept: Array
) -> tuple[float, Kind]:
    """The weight of the votes in this view, and its kind."""
    smooth = blurred(view.heights(whole.pixels), np.ones(kept.ndim), 3)
    shading = shading_of(smooth[..., None], kept)
    if not len(votes := _votes(view, samples, shading)):
        return 0.0, Kind(
            view, radius, float(np.ptp(smooth)) or 1.0, float(smooth.max() + smooth.min()) / 2
        )
    contrast, level = (_median(votes, name, radius) for name in ("contrast", "level"))
    faintest = _examples(votes, radius, contrast)["contrast"].min(initial=contrast) / contrast
    kind = Kind(view, radius, contrast, level, float(faintest), shading)
    gain = (_STAIN_BONUS if "stain" in view.name else 1) / smooth[kept].var()
    return float(gain * votes["weight"] @ _nearness(votes, radius)), kind
