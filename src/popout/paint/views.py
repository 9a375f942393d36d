"""What the page draws: a picture for an image's slice, and RGBA bytes for points."""

import io
from typing import Any

import matplotlib
import numpy as np
import PIL.Image
from PIL import ImageColor, ImageDraw
from PIL.Image import Transpose

from popout import plot
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.paint.charts import Chart, planes_of
from popout.paint.document import Document
from popout.scenes.image import Image
from popout.scenes.scene import Scene

COLOUR_MAPS = {"confidence": "magma", "vector": "coolwarm"}
_CLIPPED = 0.001  # Of the pixels, at each end of the contrast.
_THUMBNAIL = 160
_UNGROUPED = (120, 125, 135)
_DIMMING = 115  # The alpha of the black over the ground.
_HALF = 128  # Of a palette.


def backdrop(
    scene: Image, axis: int, depth: int, low: float = 0, high: float = 1
) -> PIL.Image.Image:
    """`low` and `high` are black and white, where 0 and 1 are the automatic ones."""
    pixels, (black, white) = _plane(scene, scene.pixels, axis, depth), scene.remembered(_contrast)
    shown = pixels[..., : len(black)]
    if pixels.dtype != np.uint8 or (low, high) != (0, 1) or (white - black < 255).any():
        unit = (shown.astype(np.float32) - black) / (white - black)
        shown = 255 * np.clip((unit - low) / max(high - low, 1e-6), 0, 1)
    if not scene.is_colour:
        return PIL.Image.fromarray(shown.mean(axis=-1).astype(np.uint8))
    alpha = 255.0 * pixels[..., 3:] / scene.levels[1][3:]
    return PIL.Image.fromarray(np.dstack([shown.astype(np.uint8), alpha.astype(np.uint8)]))


def _contrast(scene: Image) -> tuple[Array, Array]:
    """Each channel's black and white. A picture in 8 bits that is not dim is shown as it is."""
    rows = scene.pixels.reshape(-1, scene.pixels.shape[-1])[:, : 3 if scene.is_colour else None]
    some = rows[np.random.default_rng(0).integers(len(rows), size=200_000)].astype(np.float32)
    black, white = np.quantile(some, [_CLIPPED, 1 - _CLIPPED], axis=0).astype(np.float32)
    if scene.is_colour:
        black[:], white[:] = min(black.min(), 0), white.max()
    if rows.dtype == np.uint8 and white.min() >= 128:
        black[:], white[:] = 0, 255
    return black, np.where(white > black, white, np.maximum(rows.max(axis=0), black + 1e-6))


def layer(document: Document, view: str, axis: int, depth: int, picked: int) -> bytes:
    if view.startswith("vector") and view[6:].isdigit():
        found = document.embedding()
        if not 0 < int(view[6:]) <= len(found.values):
            raise InputError("this scene is too small to have so many patterns")
        vector = plot.centred(found.vectors[:, int(view[6:]) - 1]).reshape(found.scene.shape)
        return _shaded(_plane(found.scene, vector, axis, depth), "vector")
    if view not in ("result", "cutout", "confidence"):
        raise InputError("there is no such view")
    # A tab may ask for what an earlier server had found.
    answer = document.answer or document.settled()
    result = answer.result
    if view == "cutout":
        return png(PIL.Image.fromarray(_eight_bits((document.coarse or answer).result.cutout())))
    if view == "confidence":
        return _shaded(_plane(result.scene, result.confidence, axis, depth), view)
    labels = _plane(result.scene, result.labels, axis, depth)
    colours = answer.colours(document.painting)
    table = np.full((max(colours, default=0) + 1, 3), _UNGROUPED, np.uint8)
    for id, colour in colours.items():
        table[id] = ImageColor.getrgb(colour)
    if labels.ndim == 1:
        return np.column_stack([table, np.full(len(table), 255, np.uint8)])[labels].tobytes()
    tints = {"figure": (0, 0), "objects": (70, 190), "groups": (70, 70)}[answer.verb]
    return _outlined(labels, table, tints, picked)


def _outlined(labels: Array, table: Array, tints: tuple[int, int], picked: int) -> bytes:
    """A paletted picture. The palette's first half dims the ground and tints the groups, and its
    second half has their opaque outlines. `tints` are the alphas of a group and of the picked one,
    which has each half's last index and a white outline."""
    last = _HALF - 1
    colours, places = np.unique(table[1:], axis=0, return_inverse=True)
    indices = np.r_[0, places.ravel() % (last - 1) + 1].astype(np.uint8)
    indices[picked : picked + 1] = last * (picked > 0)
    palette = np.zeros((_HALF, 3), np.uint8)
    palette[1:last][: len(colours)] = colours[: last - 1]
    palette[last] = table[min(picked, len(table) - 1)]
    shown = indices[labels] + np.uint8(_HALF) * plot.outline(labels)
    alphas = np.r_[_DIMMING, [tints[0]] * (last - 1), tints[1], [255] * _HALF]
    return _indexed(shown, np.r_[palette, palette[:last], [(255, 255, 255)]], alphas)


def _eight_bits(pixels: Array) -> Array:
    return pixels if pixels.dtype == np.uint8 else (pixels >> 8).astype(np.uint8)


def thumbnail(scene: Scene) -> bytes:
    if isinstance(scene, Image):
        plane = planes_of(scene)[0]
        picture = backdrop(scene, plane["axis"], plane["slices"] // 2)
        steps = np.array([plane["across"], plane["down"]])
        if not steps[0, 0]:
            picture = picture.transpose(Transpose.TRANSPOSE)
        scales = steps.sum(axis=0)
        for flip in np.array([Transpose.FLIP_LEFT_RIGHT, Transpose.FLIP_TOP_BOTTOM])[scales < 0]:
            picture = picture.transpose(flip)
        size = np.abs(scales) * picture.size
        width, height = np.ceil(size / size.max() * _THUMBNAIL).astype(int)
        return png(picture.resize((width, height), reducing_gap=2))
    places = Chart(scene).places()[:: 1 + scene.shape[0] // 3000]
    places = places[np.isfinite(places).all(axis=1)]
    unit = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-300)
    pen = ImageDraw.Draw(picture := PIL.Image.new("RGB", (_THUMBNAIL, _THUMBNAIL), "#131518"))
    for x, y in (0.05 + 0.9 * unit) * _THUMBNAIL:
        pen.circle((x, _THUMBNAIL - y), 1.5, "#c8ccd4")
    return png(picture)


def ramp(view: str) -> list[str]:
    """A view's colours from its least to its most, for its key."""
    return [f"#{rgb.tobytes().hex()}" for rgb in _colour_map(view)[::15]]


def _plane(scene: Any, values: Array, axis: int, depth: int) -> Array:
    if len(scene.shape) < 3:
        return values
    if axis not in range(3):
        raise InputError("a volume has the axes 0, 1 and 2")
    return values.take(depth // scene.block_sides[axis], axis, mode="clip")


def _colour_map(view: str) -> Array:
    return matplotlib.colormaps[COLOUR_MAPS[view]](np.arange(256), bytes=True)[:, :3]


def _shaded(unit: Array, view: str) -> bytes:
    indices, colours = (255 * unit).astype(np.uint8), _colour_map(view)
    if unit.ndim == 1:
        return np.column_stack([colours, np.full(256, 255, np.uint8)])[indices].tobytes()
    # The picture shows through a little, so that there is something to aim at.
    return _indexed(indices, colours, np.full(256, 205))


def _indexed(indices: Array, colours: Array, alphas: Array) -> bytes:
    picture = PIL.Image.fromarray(indices)
    picture.putpalette(np.column_stack([colours, alphas]).astype(np.uint8).tobytes(), "RGBA")
    return png(picture)


def png(picture: PIL.Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return buffer.getvalue()
