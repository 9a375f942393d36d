"""The exposure at which a model reads an image.

An image's tones depend on what is in it as much as on how it was exposed. So several ways to match
them to the teaching image's are tried, in the busiest windows.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from popout.engine.arrays import Array
from popout.evidence.teaching.lesson import Lesson, Reading, reading_of, tones_of
from popout.levels.samples import busiest
from popout.levels.tiled import Tiled
from popout.scenes.filters import for_each_response
from popout.scenes.image import Image
from popout.scenes.tiling import Tile

_WINDOW = {2: 56, 3: 24}
_WINDOWS = 3
_SAMPLE = 1000
# Of the four ways. The last costs more, since by it a dim image would pass for an empty one.
_HANDICAPS = (1.0, 1.0, 1.0, 2.0)
_BY_RANGE, _AS_TAUGHT = 1, 2  # Two of the ways, by their places in `_exposures`.
_STRETCHES = (1.0, 1.06, 1.12)  # Of the range.
_SAME_INSTRUMENT = 0.6  # A factor on the cost of changing nothing.
_SAME_RANGE = (0.03, 0.15)  # The low value and the span, as shares of the span.
_FAMILIAR = 1.2  # A strangeness.
_UNEXPLAINED = 0.05  # Added to that share, so that strangeness still counts where it is 0.


def exposed(lesson: Lesson, image: Tiled, coarse: Image) -> Reading:
    """The reading at which the image looks most like the examples, and its classes are most
    unlike each other in colour."""
    reading = reading_of(lesson, image, coarse)
    boxes = busiest(image, coarse, _WINDOW[len(image.shape)], _WINDOWS)[0]
    choices = _exposures(own := tones_of(image)[:, reading.order], lesson.tones)
    reading = replace(reading, exposure=choices[0])
    rows = np.concatenate(image.map("surveying", _some_rows, [(reading, box) for box in boxes]))
    if len(lesson.ids) > 2:
        # The range is too short if the brightest class is scarce. A middle class shows that; with
        # two classes, any dimming would pass for more ground.
        near = [np.array(_by_range(own, lesson.tones, each), np.float32) for each in _STRETCHES]
        seen = (_exposed_again(lesson, rows, choices[0], each) for each in near)
        misfits = [_gap(lesson, each) ** 1.5 * _misfits(lesson, each)[0] for each in seen]
        choices[_BY_RANGE] = near[np.argmin(misfits)]
    strangeness, unexplained = np.transpose(
        [_misfits(lesson, _exposed_again(lesson, rows, choices[0], each)) for each in choices]
    )
    costs = strangeness * (unexplained + _UNEXPLAINED) * _HANDICAPS
    # Most images come from the instrument that taught: one with its black and white, or one that
    # looks just like its ground.
    shifts = np.abs(own[2:4] - lesson.tones[2:4]) / lesson.tones[3]
    if (shifts.max(axis=1) < _SAME_RANGE).all() or strangeness[_AS_TAUGHT] < _FAMILIAR:
        costs[_AS_TAUGHT] *= _SAME_INSTRUMENT
    return replace(reading, exposure=choices[costs.argmin()])


def _by_range(own: Array, taught: Array, stretch: float = 1.0) -> tuple[Array, Array]:
    gain = stretch * own[3] / taught[3]
    return own[2] + (taught[0] - taught[2]) * gain, taught[1] * gain


def _exposures(own: Array, taught: Array) -> list[Array]:
    """Offsets and gains that may make an image of `own` tones look like one of the `taught`: by
    the mean and the deviation, by the range, not at all, or by the median."""
    by_range = _by_range(own, taught)
    shifted = taught[0] + own[4] - taught[4], taught[1]
    return [np.array(each, np.float32) for each in (own[:2], by_range, taught[:2], shifted)]


def _some_rows(image: Tiled, reading: Reading, box: Tile) -> Array:
    rows = reading.features(image, box)[image.read(box).kept.ravel()]
    return rows[:: 1 + len(rows) // _SAMPLE | 1]


def _exposed_again(lesson: Lesson, rows: Array, before: Array, after: Array) -> Array:
    """The filters scale with the pixels, so they need not be run again."""
    gains, offsets = before[1] / after[1], (before[0] - after[0]) / after[1]
    gains = for_each_response(gains, gains, len(lesson.steps), lesson.is_colour)
    offsets = for_each_response(offsets, 0 * offsets, len(lesson.steps), lesson.is_colour)
    rows = rows.copy("F")
    rows[:, : len(gains)] = rows[:, : len(gains)] * gains + offsets
    return rows


def _gap(lesson: Lesson, rows: Array) -> float:
    """How far the rows' colours lie from the nearest class's own."""
    model, channels = lesson.classifier, lesson.tones.shape[1]
    landmarks = model.landmarks * model.spread + model.centre
    classes = model.odds(landmarks).argmax(axis=1)
    colours = [np.median(landmarks[classes == k, :channels], axis=0) for k in np.unique(classes)]
    return float(cdist(rows[:, :channels], colours).min(axis=1).mean())


def _misfits(lesson: Lesson, rows: Array) -> tuple[float, float]:
    """How strange the rows are, and the share of the colours' variance within their classes."""
    classes, colours = lesson.classifier.odds(rows).argmax(axis=1), rows[:, : lesson.tones.shape[1]]
    within = sum(
        colours[classes == own].var(axis=0).sum() * (classes == own).mean()
        for own in np.unique(classes)
    )
    unexplained = (within + 1e-12) / (colours.var(axis=0).sum() + 1e-12)
    return lesson.classifier.strangeness(rows, classes), float(unexplained)
