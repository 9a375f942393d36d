"""Pictures and volumes."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.engine.sparse import membership
from popout.errors import InputError
from popout.problem import Affinity
from popout.scenes import colour
from popout.scenes.cells import Cells
from popout.scenes.checks import finite, frozen, numeric, positive
from popout.scenes.cues import Cues
from popout.scenes.features import checked_features, network_features, unit_features
from popout.scenes.pixel_affinity import FLOOR, PixelScales, pixel_affinity, with_features
from popout.scenes.reduction import Reduction
from popout.scenes.scene import Scene

WORKING_PIXELS = 400_000  # A larger image is first averaged into at most this many blocks.
_BATCH = 1 << 18  # Pixels that are converted at a time.
Result = TypeVar("Result")


class Image(Scene):
    """A 2-D or 3-D array of pixels, with any channels and dtype.

    Parameters
    ----------
    channel_axis : "auto" reads 2-D as grey and a last axis of 3 or 4 as RGB(A); None means no
        channels.
    rgb : whether the channels are RGB(A). By default three are. Channels that are not colour
        are each scaled to their range.
    spacing : the size of a pixel along each axis, in array order.
    mask : true where pixels take part. A masked array's own mask is used too.
    features : "colour", "dinov2", another model's name or folder, or an array (*grid, channels)
        whose grid covers the image.
    value_range : the black and the white level. By default white is the largest value, lone
        outlying pixels aside.
    value_scale, distance_scale : dI0 and d0 of Perona and Freeman's Eq. 12, in the units of the
        array and of `spacing`. Giving both gives that affinity exactly.
    radius : pixels up to this far apart are neighbours; `math.inf` joins every pair.
    floor : added to each weight, so that no pixel is cut off; 1e-3, or 0 with `value_scale`.
    repulsion, repulsion_scale : use the Mexican hat, in which unlike pixels repel.
    """

    reduced_from: Reduction | None = None  # Set on the `coarse` of a larger image.

    def __init__(
        self,
        array: Any,
        channel_axis: int | str | None = "auto",
        spacing: Sequence[float] | None = None,
        mask: Any = None,
        features: Any = "colour",
        *,
        rgb: bool | None = None,
        value_range: tuple[float, float] | None = None,
        value_scale: float | None = None,
        distance_scale: float | None = None,
        radius: float | None = None,
        floor: float | None = None,
        repulsion: bool = False,
        repulsion_scale: float | None = None,
    ) -> None:
        pixels = _channels_last(numeric(array, "the image"), channel_axis)
        self.shape = pixels.shape[:-1]
        check_elements(math.prod(self.shape))
        hidden = (
            _channels_last(np.ma.getmaskarray(array), channel_axis)
            if np.ma.is_masked(array)
            else None
        )
        self.mask = _mask(mask, hidden, self.shape)
        usual = pixels.shape[-1] == 3 or (pixels.shape[-1] == 4 and channel_axis == "auto")
        self.is_colour = checked_rgb(rgb, usual, pixels.shape[-1])
        if self.mask is not None:
            # Whatever the mask hides, NaN included, must not reach any scale or filter.
            pixels = np.where(
                self.mask[..., None],
                pixels,
                pixels[np.unravel_index(self.mask.argmax(), self.shape)],
            )
        remedy = "; leave such pixels out with mask= or np.ma.masked_invalid(image), or --mask-nan"
        finite(pixels[..., 0] if pixels.shape[-1] == 1 else pixels, "the image", remedy)
        self.pixels = frozen(pixels)
        self.spacing = checked_spacing(spacing, len(self.shape))
        if value_range is not None and not (
            np.shape(value_range) == (2,) and np.less(*finite(value_range, "value_range"))
        ):
            raise InputError(f"value_range must be (black, white), rising, not {value_range}")
        self.value_range = value_range
        self.scales = PixelScales(
            positive(value_scale, "value_scale"),
            positive(distance_scale, "distance_scale"),
            positive(radius, "radius", may_be_infinite=True),
            None if floor == (0 if value_scale else FLOOR) else floor,
            bool(repulsion) or repulsion_scale is not None,
            positive(repulsion_scale, "repulsion_scale"),
        )
        self._features = checked_features(features, self.shape)

    @cached_property
    def levels(self) -> tuple[Array, Array]:
        """Each channel's black and white level."""
        black, white = colour.levels(
            [colour.extremes(self.pixels, self.mask)],
            lambda bounds: [colour.within(self.pixels, self.mask, bounds)],
            self.is_colour,
        )
        if self.value_range is not None:
            shown = slice(3 if self.is_colour else None)
            black[shown], white[shown] = self.value_range
        return black, white

    @cached_property
    def sound_pixels(self) -> Array:
        """Without the lone outlying ones, unless the levels were given."""
        is_own = self.value_range is None and max(self.block_sides) == 1
        return colour.mended(self.pixels, *self.levels) if is_own else self.pixels

    @cached_property
    def colours(self) -> Array:
        """(*shape, channels) in float32: Lab for colour, and 0 to 100 for any other channel."""
        return colour.features(self.sound_pixels, *self.levels, self.is_colour)

    @cached_property
    def is_featureless(self) -> bool:
        rows = self.pixels.reshape(-1, self.pixels.shape[-1])
        # Most images differ among a few of their pixels.
        some = colour.features(rows[:: 1 + len(rows) // 1000], *self.levels, self.is_colour)
        return not (self.has_features or (some != some[0]).any() or (self.colours != some[0]).any())

    @cached_property
    def blocks(self) -> Reduction:
        return Reduction.to_fit(self.shape, self.spacing, WORKING_PIXELS)

    @property
    def coarse(self) -> "Image":
        """The image itself or, past 400,000 pixels, the means of its blocks."""
        return self if math.prod(self.shape) <= WORKING_PIXELS else self._reduced

    @property
    def block_sides(self) -> tuple[int, ...]:
        """How many of the full image's pixels each of this one's spans."""
        return self.reduced_from.factors if self.reduced_from else (1,) * len(self.shape)

    @cached_property
    def _reduced(self) -> "Image":
        means, kept = self.blocks.masked_means(self.pixels, self.mask)
        image = Image.of_blocks(self.blocks, means, kept, self.spacing, self.levels, self.is_colour)
        vars(image).update(
            _features=self.features, scales=self.scales.times(max(self.blocks.factors))
        )
        return image

    def with_pixels(self, pixels: Array) -> "Image":
        """On the same blocks, and with the same levels."""
        image = Image(pixels, -1, self.spacing, self.mask, rgb=self.is_colour)
        vars(image).update(reduced_from=self.reduced_from, levels=self.levels)
        return image

    def cropped(self, box: tuple[slice, ...], mask: Array | None) -> "Image":
        """With the features that lie there. Its levels are its own."""
        features = self.features
        if features is not None:
            sides = zip(box, self.shape, features.shape, strict=False)
            features = features[
                tuple(slice(s.start * m // n, -(-s.stop * m // n)) for s, n, m in sides)
            ]
        image = Image(self.sound_pixels[box], -1, self.spacing, mask, rgb=self.is_colour)
        vars(image)["_features"] = features
        return image

    @classmethod
    def of_blocks(
        cls,
        blocks: Reduction,
        means: Array,
        kept: Array,
        spacing: tuple[float, ...],
        levels: tuple[Array, Array],
        is_colour: bool,
    ) -> "Image":
        """The `coarse` of an image that has this spacing and these levels."""
        image = cls(means, -1, np.multiply(spacing, blocks.factors).tolist(), kept)
        vars(image).update(reduced_from=blocks, levels=levels, is_colour=is_colour)
        return image

    @cached_property
    def steady_colours(self) -> Array:
        """`colours`, to the last bit the same for 8-bit data in any dtype and units."""
        return colour.steady_features(self.sound_pixels, *self.levels, self.is_colour)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.steady_colours, self.mask, self.spacing)

    @cached_property
    def cues(self) -> Cues:
        return Cues(self.cells)

    def remembered(self, work: Callable[["Image"], Result]) -> Result:
        """`work(self)`, which no hint changes, and which is therefore done once."""
        results = vars(self).setdefault("_results", {})
        if work not in results:
            results[work] = work(self)
        return results[work]

    def pooled(self, values: Array) -> Array:
        blocks = self.reduced_from
        if blocks is None or values.shape[: len(self.shape)] != blocks.shape:
            return values
        means = blocks.masked_means(values.reshape(*blocks.shape, -1), None)[0]
        return means.reshape(*self.shape, *values.shape[len(self.shape) :])

    @property
    def has_features(self) -> bool:
        """Whether there are features beside colour."""
        return self._features is not None

    @property
    def feature_source(self) -> str | None:
        """A network's name, "array" for the user's own, or None."""
        return "array" if isinstance(self._features, np.ndarray) else self._features

    @cached_property
    def features(self) -> Array | None:
        """(*grid, channels) on a grid that covers the image; None for colour alone."""
        if isinstance(self._features, str):
            return frozen(network_features(self.picture(), self._features))
        return self._features

    @cached_property
    def cell_features(self) -> Array | None:
        """Each cell's mean features, as a unit vector."""
        if self.features is None:
            return None
        samples = unit_features(self.features).reshape(math.prod(self.features.shape[:-1]), -1)
        means = (self.cells.weights_of(self.features.shape[:-1]) @ samples).astype(np.float32)
        return means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-30)

    @cached_property
    def cell_cosines(self) -> Array | None:
        return None if self.cell_features is None else self.cell_features @ self.cell_features.T

    def with_features(self, features: Any) -> "Image":
        """The same image with other features. What does not depend on them is shared."""
        other = object.__new__(Image)
        stale = {
            "features",
            "cell_features",
            "cell_cosines",
            "graph",
            "is_featureless",
            "_reduced",
            "_results",
        }
        vars(other).update({name: kept for name, kept in vars(self).items() if name not in stale})
        vars(other)["_features"] = checked_features(features, self.shape)
        return other

    def picture(self) -> Array:
        """(*shape, 3) in 8-bit RGB: transparency over white, other channels as grey."""
        rows = self.pixels.reshape(-1, self.pixels.shape[-1])
        shown = np.empty((len(rows), 3), np.uint8)
        for first in range(0, len(rows), _BATCH):
            unit = colour.to_unit(rows[first : first + _BATCH], *self.levels)
            rgb = unit[:, :3] if self.is_colour else unit.mean(axis=1, keepdims=True)
            if self.is_colour and unit.shape[1] == 4:
                rgb = 1 + (rgb - 1) * unit[:, 3:]
            shown[first : first + _BATCH] = 255 * rgb + 0.5
        return shown.reshape(*self.shape, 3)

    @cached_property
    def border_gains(self) -> Array:
        """How much more each border of the cells binds under the scales that the user set."""
        borders, cells = self.cells.borders, self.cells
        if self.scales == PixelScales() or not len(borders.first):
            return np.ones(len(borders.first))
        usual = pixel_affinity(self.colours, self.mask, np.array(self.spacing), PixelScales())
        sums = membership(self.gather(cells.grid, "cells"), cells.count)
        own, default = (
            borders.relative(np.maximum((sums @ each @ sums.T)[borders.first, borders.second], 0))
            for each in (self.with_features("colour").affinity(), usual.attraction)
        )
        return np.clip(own / default, 0.01, 10)

    def parts(self, chosen: Array) -> Array:
        return self.gather(connected_parts(self.scatter(chosen)), "the parts") - 1

    def plane(self, what: str) -> tuple[Array, Array]:
        return np.arange(self.shape[-1]), np.arange(self.shape[-2])[:, None]

    def _build(self) -> Affinity:
        by_hand = self.scales.value_scale or self.scales.repulsion_scale
        values = self.pixels.astype(np.float64) if by_hand else self.colours
        graph = pixel_affinity(values, self.mask, np.array(self.spacing), self.scales)
        if self.features is None:
            return graph
        return with_features(graph, unit_features(self.features), self.shape, self.mask)


def connected_parts(chosen: Array) -> Array:
    """Numbered from 1. Pixels touch as in the graph: 8 in a picture, 6 in a volume."""
    return ndimage.label(chosen, np.ones((3, 3)) if chosen.ndim == 2 else None)[0]


def _channels_last(array: Array, channel_axis: int | str | None) -> Array:
    shape = array.shape
    if channel_axis == "auto":
        if array.ndim > 2 and shape[-1] not in (1, 3, 4):
            raise InputError(
                f"an array of shape {shape} could be a volume or have channels: "
                "pass channel_axis=None for a volume, or the axis of the channels"
            )
        channel_axis = -1 if array.ndim > 2 else None
    if channel_axis is None:
        array = array[..., None]
    elif isinstance(channel_axis, int | np.integer) and -array.ndim <= channel_axis < array.ndim:
        array = np.moveaxis(array, channel_axis, -1)
    else:
        raise InputError(f"channel_axis={channel_axis!r} is not an axis of shape {shape}")
    if array.ndim not in (3, 4) or not array.size:
        raise InputError(
            f"an image has 2 or 3 non-empty axes beside its channels, not shape {shape}"
        )
    return array


def _mask(given: Any, hidden: Array | None, shape: tuple[int, ...]) -> Array | None:
    if given is None and hidden is None:
        return None
    mask = np.ones(shape, bool) if given is None else finite(given, "the mask") != 0
    if mask.shape != shape:
        raise InputError(f"the mask's shape is {mask.shape}, but the image's is {shape}")
    if hidden is not None:
        mask &= ~hidden.any(axis=-1)
    if not mask.any():
        raise InputError("the mask leaves no pixel: it should be true where pixels take part")
    return None if mask.all() else frozen(mask)


def checked_rgb(given: bool | None, usual: bool, channels: int) -> bool:
    if given and channels not in (3, 4):
        raise InputError(f"rgb needs 3 channels, or 4 with opacity, and the image has {channels}")
    return usual if given is None else bool(given)


def checked_spacing(given: Sequence[float] | None, ndim: int) -> tuple[float, ...]:
    steps = np.ones(ndim) if given is None else finite(given, "spacing")
    if steps.shape != (ndim,) or (steps <= 0).any():
        raise InputError(f"spacing must be {ndim} positive numbers, one for each axis, not {given}")
    return tuple(map(float, steps))
