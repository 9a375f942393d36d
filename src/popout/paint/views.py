"""What the page draws: a picture for an image's slice, and a colour for each point."""

import io
from typing import Any

import matplotlib
import numpy as np
import PIL.Image

from popout import plot
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.paint.document import Document
from popout.scenes.image import Image


def backdrop(scene: Image, depth: int, low: float, high: float) -> bytes:
    """`low` and `high` window the range from black to white."""
    pixels = _plane(scene, scene.pixels, depth)
    black, white = scene.levels
    if pixels.dtype == np.uint8 and scene.is_colour and (low, high) == (0, 1):
        return _png(PIL.Image.fromarray(pixels))
    unit = (pixels.astype(np.float32) - black.astype(np.float32)) / (white - black).astype(
        np.float32
    )
    unit = unit[..., :3] if scene.is_colour else unit.mean(axis=-1)
    return _png(
        PIL.Image.fromarray(
            (255 * np.clip((unit - low) / max(high - low, 1e-6), 0, 1)).astype(np.uint8)
        )
    )


def layer(document: Document, view: str, depth: int) -> bytes:
    """A PNG over the slice; for points, one pixel each."""
    if view.startswith("vector") and view[6:].isdigit():
        found = document.embedding()
        scene, vector = found.scene, found.vectors[:, (int(view[6:]) - 1) % len(found.values)]
        return _shaded(_plane(scene, plot.centred(vector).reshape(scene.shape), depth), "coolwarm")
    if document.result is None or view not in ("mask", "confidence"):
        raise InputError("there is nothing to show yet")
    scene = document.result.scene
    if view == "confidence":
        return _shaded(_plane(scene, document.result.confidence, depth), "magma")
    labels = _plane(scene, document.result.labels, depth)
    ids = np.where(labels > 0, (labels - 1) % 127 + 1, 0).astype(np.uint8)
    colours = plot.colours_of(np.arange(256) % 128)
    if not isinstance(scene, Image):
        return _indexed(ids, np.r_[[(150, 155, 165)], colours[1:]], np.full(256, 255))
    # The ground is dimmed, groups are tinted, and indices from 128 are their opaque outlines.
    tint = 0 if document.result.saliency is not None and labels.max() < 2 else 70
    return _indexed(
        ids + np.uint8(128) * plot.outline(ids), colours, np.r_[115, [tint] * 127, [255] * 128]
    )


def _plane(scene: Any, values: Array, depth: int) -> Array:
    if len(scene.shape) == 3:
        step = scene.block_sides[0]
        return values[min(max(depth, 0) // step, len(values) - 1)]
    if len(scene.shape) == 2:
        return values
    # Browsers limit a picture's height, so points are folded into rows.
    return np.pad(values, (0, -len(values) % 1024)).reshape(-1, 1024)


def _shaded(unit: Array, colour_map: str) -> bytes:
    colours = matplotlib.colormaps[colour_map](np.arange(256), bytes=True)[:, :3]
    # The picture shows through a little, so that there is something to aim at.
    return _indexed((255 * unit).astype(np.uint8), colours, np.full(256, 205))


def _indexed(indices: Array, colours: Array, alphas: Array) -> bytes:
    picture = PIL.Image.fromarray(indices)
    picture.putpalette(np.column_stack([colours, alphas]).astype(np.uint8).tobytes(), "RGBA")
    return _png(picture)


def _png(picture: PIL.Image.Image) -> bytes:
    picture.save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return buffer.getvalue()
