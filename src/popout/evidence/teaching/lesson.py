"""What a model knows, and how it reads an image: its channels and its pixel size."""

from dataclasses import dataclass

import numpy as np

from popout.bias.marks import is_ground
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.errors import InputError
from popout.levels.tiled import Tiled
from popout.methods.classifier import Classifier
from popout.problem import GROUND
from popout.scenes.description import converted, measured_unit
from popout.scenes.features import unit_features
from popout.scenes.filters import reach_of, responses
from popout.scenes.image import Image
from popout.scenes.reduction import interpolated
from popout.scenes.tiling import Tile, corner, tiles, widened

_SAMPLE = 30_000
_TAIL = 0.002
_MOST_ZOOM = 8


@dataclass(frozen=True, eq=False)
class Lesson:
    ids: tuple[int, ...]
    names: dict[int, str]
    steps: tuple[float, ...]  # The teaching image's spacing.
    unit: str | None
    is_colour: bool
    channel_names: tuple[str, ...]
    tones: Array  # The teaching image's `tones_of`.
    network: str | None  # The source of further features: a name, or "array".
    projection: Array | None  # (the network's features, the classifier's).
    classifier: Classifier

    def grounds(self) -> list[int]:
        """The ids that are the ground of figures and objects."""
        named = [id for id, name in self.names.items() if is_ground(name)]
        if not named and GROUND not in set(self.ids) - set(self.names):
            raise InputError(
                "this model has no ground: name a class ground or background, or leave the id 2 "
                "without a name; groups takes any classes"
            )
        return named or [GROUND]


def _shown(image: Tiled, pixels: Array) -> Array:
    """In the file's own units, between the black and the white level. Opacity is left out."""
    pixels = np.clip(pixels, *image.levels, dtype=np.float32)
    return pixels[..., :3] if image.is_colour else pixels


def tones_of(image: Tiled) -> Array:
    """Rows of channels: the mean, the deviation, a low value, the span up to a high one, and the
    median."""
    stride = max(int(np.prod(image.shape)) // _SAMPLE, 1)
    rows = np.concatenate(image.map("surveying", _some, [(t, stride) for t in tiles(image.shape)]))
    low, middle, high = np.quantile(rows, [_TAIL, 0.5, 1 - _TAIL], axis=0)
    tones = np.array(
        [rows.mean(axis=0, dtype=float), rows.std(axis=0, dtype=float), low, high - low, middle]
    )
    tones[1::2] = np.where(tones[1::2] > 0, tones[1::2], np.maximum(tones[1], tones[1] == 0))
    return tones


def _some(image: Tiled, tile: Tile, stride: int) -> Array:
    window, random = image.read(tile), np.random.default_rng(corner(tile))
    count = window.kept.size
    drawn = random.integers(count, size=1 + count // stride) if stride > 1 else np.arange(count)
    places = np.unravel_index(drawn, window.shape)
    return _shown(image, window.pixels[places][window.kept[places]])


@dataclass(frozen=True, eq=False)
class Reading:
    """From one image's pixels to a classifier's features."""

    exposure: Array
    order: Array  # The image's channel for each of the model's.
    steps: Array  # Of the axes that are filtered, in the teaching image's finest pixels.
    across: int | None  # The axis of slices, if a volume is read one picture at a time.
    grid: Array | None  # A network's projected features, on a grid that covers the image.

    def features(self, image: Tiled, box: Tile) -> Array:
        """(pixels, features) in the box."""
        margins = reach_of(self.steps)
        if self.across is not None:
            margins.insert(self.across, 0)
        outer, inner = widened(box, margins, image.shape)
        values = (
            _shown(image, image.read(outer).pixels)[..., self.order] - self.exposure[0]
        ) / self.exposure[1]
        if self.across is None:
            found = responses(values, self.steps, image.is_colour, inner)
        else:
            inner = inner[: self.across] + inner[self.across + 1 :]
            slices = np.moveaxis(values, self.across, 0)
            found = np.stack(
                [responses(each, self.steps, image.is_colour, inner) for each in slices],
                self.across + 1,
            )
        rows = found.reshape(len(found), -1).T
        if self.grid is None:
            return rows
        places = [
            (np.arange(span.start, span.stop) + 0.5) * cells / n - 0.5
            for span, cells, n in zip(box, self.grid.shape, image.shape, strict=False)
        ]
        return np.c_[rows, interpolated(self.grid, places).reshape(len(rows), -1)]


def _is_stated(spacing: tuple[float, ...], unit: str | None) -> bool:
    return set(spacing) != {1} if unit is None else measured_unit(unit) is not None


def reading_of(lesson: Lesson, image: Tiled, coarse: Image) -> Reading:
    """As the teaching image was exposed. Raises if the image does not suit the model."""
    said, ndim, channels = image.description, len(lesson.steps), lesson.tones.shape[1]

    def listed(count: int, is_colour: bool) -> str:
        return "RGB colour" if is_colour else f"{count} channel{'s' * (count > 1)}"

    wanted, own = listed(channels, lesson.is_colour), listed(len(image.levels[0]), image.is_colour)
    if wanted != own:
        raise InputError(f"the model was taught on {wanted}, but this image has {own}")
    if ndim > len(image.shape):
        raise InputError("the model was taught on a volume, but this image is flat")
    order = np.arange(channels)
    if lesson.channel_names and sorted(lesson.channel_names) == sorted(set(said.channel_names)):
        order = np.array([said.channel_names.index(name) for name in lesson.channel_names])
    across = int(np.argmax(image.spacing)) if ndim < len(image.shape) else None
    spacing = np.delete(image.spacing, [] if across is None else across)
    steps = spacing / spacing.min()
    if _is_stated(image.spacing, said.unit) and _is_stated(lesson.steps, lesson.unit):
        steps = np.array([converted(each, said.unit, lesson.unit) for each in spacing]) / min(
            lesson.steps
        )
    if not 1 / _MOST_ZOOM <= (zoom := steps.min()) <= _MOST_ZOOM:
        raise InputError(
            f"this image's pixels are {zoom:.3g} times the size of those that the model was taught "
            "on; if they are not, give their size with spacing= or --spacing"
        )
    if abs(zoom - 1) > 0.02:
        note(f"pixels are {zoom:.3g} times the size of the model's, which was allowed for")
    return Reading(lesson.tones[:2].astype(np.float32), order, steps, across, _grid(lesson, coarse))


def _grid(lesson: Lesson, coarse: Image) -> Array | None:
    if lesson.projection is None:
        return None
    if not coarse.has_features and lesson.network == "dinov2":
        coarse = coarse.with_features(lesson.network)
    features = None if coarse.features is None else unit_features(coarse.features)
    if features is None or features.shape[-1] != len(lesson.projection):
        raise InputError(
            f"the model was taught with the features {lesson.network!r}; give this image the same, "
            "with features= or --features"
        )
    return features @ lesson.projection
