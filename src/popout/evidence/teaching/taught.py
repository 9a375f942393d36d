"""A model's evidence on one image, as the other hints correct it."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage
from scipy.special import softmax
from skimage import measure

from popout.bias.bias import TaughtBias, only_model
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.evidence.teaching.exposure import exposed
from popout.evidence.teaching.lesson import Lesson, Reading
from popout.levels.linked import LinkEnds
from popout.levels.tiled import Tiled
from popout.problem import Outcome, Problem
from popout.rounding.hard_hints import enforce
from popout.scenes.image import Image
from popout.scenes.reduction import expanded
from popout.scenes.tiling import Tile, places_in, tiles, widened, within

_SHARPENING = 8.0  # Of the log odds, so that only pixels in real doubt are solved for.
_UNTAUGHT = -8.0  # The log odds of a class that only marks name.
_PREFERENCE = 25.0  # Log odds for each degree; a dense preference at weight 1 has 0.1 degrees.
_REACH = {2: 16.0, 3: 6.0}  # The deviation, in pixels, of what a mark that disagrees turns.
_MARGIN, _ALIKE = 3.0, 1.5  # The log odds that it then has; and the scale of colours that follow.


def lesson_of(problem: Problem) -> Lesson | None:
    model = only_model(problem, TaughtBias, "give one Model; learn can take several images")
    return None if model is None else model.lesson


@dataclass(frozen=True, eq=False)
class Taught:
    lesson: Lesson
    reading: Reading
    columns: Array  # The problem's class, from 0, for each of the model's; -1 leaves one out.
    count: int
    preference: Array | None = None  # On the image's blocks.
    ends: Array = field(default_factory=lambda: np.zeros((2, 0), int))  # Pixels, and their classes.
    strength = 0.2  # Of a sure pixel's link to its class, in degrees.
    name = "what the model was taught"

    @classmethod
    def of(cls, lesson: Lesson, image: Tiled, coarse: Image, problem: Problem) -> "Taught":
        reading = exposed(lesson, image, coarse)
        return cls(lesson, reading, _columns(lesson, problem), len(problem.class_ids))

    def steered(self, image: Tiled, problem: Problem) -> "Taught":
        """With the preferences of a problem on the blocks, and the classes that links ask for."""
        coarse = problem.nodes
        assert isinstance(coarse, Image)
        if problem.attention is not None:
            raise InputError("a Model takes no Attention; use a Preference or a Box")
        preference = None if problem.preference is None else coarse.scatter(problem.preference)
        taught, ends = replace(self, preference=preference), LinkEnds(image)
        if not len(ends.pixels):
            return taught
        jobs = [(tile, taught, ends.pixels) for tile in tiles(image.shape)]
        found = Outcome.of_scores(np.sum(image.map("reading links", _at_pixels, jobs), axis=0))
        return replace(
            taught, ends=np.array([ends.pixels, enforce(ends.problem, found, self.count)])
        )

    def _odds(self, features: Array) -> Array:
        """(classes, pixels), which is the quicker layout for so few classes."""
        own = np.ascontiguousarray(self.lesson.classifier.odds(features).T)
        own, columns = own[self.columns >= 0], self.columns[self.columns >= 0]
        odds = np.full((self.count, own.shape[1]), -np.inf, np.float32)
        for column, values in zip(columns, own - own.max(axis=0), strict=True):
            odds[column] = np.maximum(odds[column], values)
        odds[np.setdiff1d(range(self.count), self.columns)] = _UNTAUGHT
        return odds

    def chances(self, image: Tiled, box: Tile) -> Array:
        """(*box, classes), by the model alone."""
        shape = [span.stop - span.start for span in box]
        chances = softmax(self._odds(self.reading.features(image, box)), axis=0)
        return np.moveaxis(chances.reshape(-1, *shape), 0, -1)

    def own_chances(self, image: Tiled, box: Tile) -> Array:
        """(*box, the model's own classes)."""
        own = replace(self, columns=np.arange(len(self.columns)), count=len(self.columns))
        return own.chances(image, box)

    def shares(self, image: Tiled, box: Tile) -> Array:
        """`chances`, with the hints."""
        outer = widened(box, int(3 * _REACH[len(box)]), image.shape)[0]
        marks, (is_in, places) = image.marks(outer), places_in(self.ends[0], image.shape, outer)
        outer = box if marks is None and not is_in.any() else outer
        shape = [span.stop - span.start for span in outer]
        features = self.reading.features(image, outer)
        odds = np.moveaxis(self._odds(features).reshape(-1, *shape), 0, -1)
        if self.preference is not None:
            sides = image.blocks.factors
            along = [np.arange(s.start, s.stop) // n for s, n in zip(outer, sides, strict=True)]
            odds += _PREFERENCE * expanded(self.preference, along)
        if marks is not None or is_in.any():
            marks = np.zeros(shape, int) if marks is None else marks.astype(int)
            marks[tuple(places[is_in].T)] = self.ends[1, is_in]
            colours = features[:, : len(self.reading.order)].reshape(*shape, -1)
            _heed(odds, marks, colours, np.divide(image.spacing, min(image.spacing)))
        return softmax(_SHARPENING * odds[within(box, outer)], axis=-1)


def _heed(odds: Array, marks: Array, colours: Array, steps: Array) -> None:
    """A mark that disagrees lifts its class nearby, among the like colours of its own region."""
    labels = odds.argmax(axis=-1) + 1
    if not (wrong := (marks > 0) & (marks != labels)).any():
        return
    regions, best = measure.label(labels), odds.max(axis=-1)
    for label in np.unique(marks[wrong]):
        distances, nearest = ndimage.distance_transform_edt(
            ~(wrong & (marks == label)), steps, return_indices=True
        )
        own, at = odds[..., label - 1], tuple(nearest)
        unlikeness = ((colours - colours[at]) ** 2).mean(axis=-1) / _ALIKE**2
        near = np.exp(-((distances / _REACH[len(steps)]) ** 2 + unlikeness) / 2)
        own += ((best - own)[at] + _MARGIN) * near * (regions == regions[at])


def _at_pixels(image: Tiled, tile: Tile, taught: Taught, pixels: Array) -> Array:
    is_in, places = places_in(pixels, image.shape, tile)
    found = np.zeros((len(pixels), taught.count))
    if is_in.any():
        found[is_in] = taught.shares(image, tile)[tuple(places[is_in].T)]
    return found


def _columns(lesson: Lesson, problem: Problem) -> Array:
    """For figures and objects, one class is the ground, and all the others are the figure.
    Among groups, a class whose id is 0 is left out."""
    if not problem.is_figure:
        return np.searchsorted(problem.class_ids, lesson.ids, "right") - 1
    return np.isin(lesson.ids, lesson.grounds()) * 1
