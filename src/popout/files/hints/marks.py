"""Marks from label images, strokes, trimaps, tables and data sets."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ImageColor
from scipy import ndimage

from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.datasets.formats import COCO
from popout.files.hints.annotated import annotated_marks
from popout.files.hints.placement import check_reached
from popout.files.hints.strokes import coloured_strokes, is_copy, trimap
from popout.files.hints.values import element_values, placed_on
from popout.files.images.stored import StoredImage
from popout.files.images.zarrs import is_zarr
from popout.files.reading import reading
from popout.files.suffixes import ARRAYS, TABLES, suffix_of
from popout.plot import shown
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_LISTED = 24


def read_marks(
    path: str | os.PathLike[str],
    scene: Scene,
    verb: str = "figure",
    figure_colour: str | None = None,
    decimal: str | None = None,
) -> Marks:
    """Marks for `scene` and `verb`; docs/formats.md has the rules. `description` says what was
    found.

    For `figure`, strokes of several colours need `figure_colour`, a name or "#rrggbb". `decimal` is
    a table's decimal mark, where that is ambiguous.
    """
    file = Path(path)
    with reading(file):
        if suffix_of(file) == COCO:
            if figure_colour is not None:
                raise InputError("its marks go by their names, and have no figure's colour")
            marks, how = annotated_marks(file, scene, verb == "figure"), "annotations"
        elif suffix_of(file) in TABLES + ARRAYS:
            labels = element_values(file, scene, ("label", "mark", "class", "group"), decimal)
            marks, how = Marks(labels), "labels"
        else:
            labels, how = _from_image(file, scene, verb == "figure", figure_colour)
            marks = Marks(labels)
    ids, counts = np.unique(marks.labels[marks.labels > 0], return_counts=True)
    names = {1: "figure", 2: "ground"} if verb == "figure" else marks.names
    unit = "pixels" if isinstance(scene, Image) else "elements"
    found = ", ".join(
        f"{names.get(id, f'class {id}')} {count:,} {unit}"
        for id, count in zip(ids[:_LISTED], counts[:_LISTED], strict=True)
    )
    marks.description = f"{how}: {found}{', ...' * (len(ids) > _LISTED)}"
    return marks


def _from_image(
    file: Path, scene: Scene, for_figure: bool, figure_colour: str | None
) -> tuple[Array, str]:
    placed = replace(placed_on(scene, file), is_sparse=True)
    pixels, stored = placed.read(), placed.stored
    if stored.channels > 1 and (is_zarr(file) or not stored.description.is_colour):
        raise InputError(f"marks cannot have {stored.channels} channels")
    if stored.channels == 1:
        pixels = pixels[..., 0]
    if placed.matrix is not None and stored.channels == 1:
        check_reached(stored.read(), np.unique(pixels))
    # Ids that were once scaled to another type are a little off.
    if pixels.dtype.kind == "f" and np.abs(pixels - pixels.round()).max() < 0.02:
        pixels = pixels.round()
    if is_zarr(file):
        return pixels, "labels"
    if (indices := stored.indices) is not None:
        indices = replace(placed, stored=StoredImage.guessed(indices, None)).read()[..., 0]
    return _painted(pixels, indices, scene, for_figure, figure_colour)


def _painted(
    pixels: Array, indices: Array | None, scene: Scene, for_figure: bool, figure_colour: str | None
) -> tuple[Array, str]:
    if indices is not None and not figure_colour:
        hidden = pixels[..., 3] == 0 if pixels.shape[-1] == 4 else np.zeros(indices.shape, bool)
        # Indices are ids unless they look like an image editor's choice; then the colours decide.
        if (
            not indices[hidden].any()
            and ((indices > 0) & (indices < 255)).any()
            and not _is_dithered(indices, pixels)
            and not (for_figure and ((indices > 2) & (indices < 255)).any())
        ):
            # Data sets keep 255 for pixels to ignore, unless their ids run up to it.
            is_ignored = (indices == 255) & (254 not in indices)
            return np.where(is_ignored, 0, indices), "palette indices"
    assert isinstance(scene, Image)
    if pixels.ndim > len(scene.shape):
        if pixels.shape[-1] == 4 or np.ptp(pixels, axis=-1).max() > 0.03 * pixels.max():
            return _strokes(pixels, scene, for_figure, figure_colour)
        pixels = pixels[..., 0]
    if pixels.ndim == 2 and pixels.dtype == np.uint8 and len(np.unique(pixels)) > _LISTED:
        rgb = np.dstack([pixels] * 3)
        # Small ids are also near in value to a dark photo, but only a copy correlates with it.
        if (
            is_copy(rgb, photo := shown(scene))
            and np.corrcoef(rgb.ravel(), np.ravel(photo))[0, 1] > 0.5
        ):
            return _strokes(rgb, scene, for_figure, figure_colour)
    return _greys(pixels, for_figure)


def _is_dithered(indices: Array, pixels: Array) -> bool:
    """Whether most indices are shades along soft edges, as in a GIF of smooth strokes."""
    ids = np.unique(indices[indices > 0])
    if len(ids) <= 8:
        return False
    if pixels.shape[indices.ndim :] == (4,) and len(np.unique(pixels[..., 3])) > 4:
        return True
    solid = indices[ndimage.minimum_filter(indices, 3) == ndimage.maximum_filter(indices, 3)]
    thin = np.setdiff1d(ids, solid)
    highest = ndimage.maximum_filter(indices, 3)
    lowest = ndimage.minimum_filter(np.where(indices > 0, indices, ids[-1]), 3)
    return len(thin) > len(ids) / 2 and (highest != lowest)[np.isin(indices, thin)].mean() > 0.8


def _greys(pixels: Array, for_figure: bool) -> tuple[Array, str]:
    top = pixels.max()
    if top < 100 and (pixels % 1 == 0).all():
        return pixels.astype(np.int32), "a label image"
    unit = pixels / (1 if top <= 1 else 255 if top <= 255 else 65535)
    three = trimap(unit)
    if for_figure and three is not None:
        return three, "a trimap"
    if for_figure:
        if not (unit > 0.85).any():
            raise InputError(
                f"for figure, marks are 1 and 2, or black, grey and white; these reach {top}"
            )
        strokes = unit > 0.85 if np.median(unit) < 0.5 else unit < 0.15
        return strokes.astype(np.uint8), "strokes on a plain ground"
    if (
        three is not None
        and (three == 1).any()
        and not ndimage.maximum_filter(three == 1, 3)[three == 2].any()
    ):
        return three, "a trimap"
    ids = np.unique(pixels)
    solid = np.unique(
        pixels[ndimage.minimum_filter(pixels, 2) == ndimage.maximum_filter(pixels, 2)]
    )
    if len(ids) > 20 and len(solid) < len(ids) / 2:
        raise InputError(
            f"it has {len(ids)} grey levels, most of them only on soft edges; save the labels as "
            "PNG, without anti-aliasing"
        )
    return pixels, "a label image"


def _strokes(
    pixels: Array, scene: Image, for_figure: bool, figure_colour: str | None
) -> tuple[Array, str]:
    rgba = pixels if pixels.dtype == np.uint8 else (pixels * (255 / pixels.max())).astype(np.uint8)
    labels, colours, ground = coloured_strokes(rgba, shown(scene))
    names = ["#{:02x}{:02x}{:02x}".format(*colour.astype(int)) for colour in colours]
    how = f"strokes in {', '.join(names)} on {ground}"
    if not for_figure or (len(colours) == 1 and figure_colour is None):
        return labels, how
    if figure_colour is None:
        raise InputError(f"it has {how}; say which is the figure with --figure-colour")
    try:
        wanted = np.array(ImageColor.getrgb(figure_colour)[:3])
    except ValueError:
        raise InputError(f"{figure_colour!r} is not a colour's name or '#rrggbb'") from None
    distances = np.linalg.norm(colours - wanted, axis=1)
    if distances.min() > 150:
        raise InputError(f"it has {how}, and none is near {figure_colour}")
    return np.where(labels == distances.argmin() + 1, 1, 2 * (labels > 0)), how
