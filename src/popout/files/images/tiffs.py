"""Reading TIFF: plain, ImageJ's and OME's."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.files.images.pictures import (
    ORIENTATION,
    first_of,
    page_index,
    profile_for,
    read_picture,
    turned,
    turned_dpi,
    without_opaque_alpha,
)
from popout.files.images.stored import ChannelAxis, StoredImage
from popout.scenes.description import Axis, Description, converted, unit_named

_PROFILE = 34675
_SCREEN_DPI = (72, 96)  # What programs write when they know no size.
_AXES = {"C": "c", "S": "c", "T": "t", "Z": "z", "Y": "y", "X": "x"}


def read_tiff(path: Path, page: int | None, channel_axis: ChannelAxis) -> StoredImage:
    with tifffile.TiffFile(path) as tiff:
        parts, notes = _parts(tiff, page)
        first = parts[0].keyframe
        orientation = int(first.tags.valueof(ORIENTATION, 1))
        ome = _ome_pixels(tiff, page) if tiff.is_ome else None
        axes = _with_ome_axes(_tagged_axes(tiff, first), ome)
        if orientation > 4:
            axes |= {"x": replace(axes["y"], name="x"), "y": replace(axes["x"], name="y")}
        if len(parts) == 1 and parts[0].axes.strip("S") == "YX" and _needs_converting(tiff, first):
            image = read_picture(path, first.index + 1, channel_axis)
            image = replace(image, notes=())
        else:
            image = _samples(tiff, parts, orientation, _channel_names(tiff, ome), channel_axis)
        dpi, is_imagej = _dpi(first), tiff.is_imagej
    return replace(image, notes=notes + image.notes).described(
        axes=tuple(axes[axis.name] for axis in image.description.axes),
        has_named_axes=True,
        starts_at_zero=is_imagej,
        dpi=turned_dpi(dpi, orientation),
    )


def _parts(tiff: Any, page: int | None) -> tuple[list[Any], tuple[str, ...]]:
    """The pages or series, all alike, that make the image."""
    series = [each for each in tiff.series if not each.keyframe.is_reduced] or tiff.series
    if tiff.is_ome and len(series) > 1:
        return [series[page_index(page, len(series))]], first_of(len(series), "images", page)
    if page is not None:
        return [tiff.pages.get(page_index(page, len(tiff.pages)))], ()
    if len({(each.shape, each.dtype) for each in series}) > 1:
        return [tiff.pages.first], first_of(len(series), "unlike images", page)
    return series, ()


def _is_rgb(page: Any) -> bool:
    is_jpeg = page.compression == COMPRESSION.JPEG  # Its decoder gives RGB.
    return page.photometric == PHOTOMETRIC.RGB or (
        page.photometric == PHOTOMETRIC.YCBCR and is_jpeg
    )


def _needs_converting(tiff: Any, page: Any) -> bool:
    """Palettes, inks, Lab and inverted grey are Pillow's to convert."""
    if page.photometric in (PHOTOMETRIC.PALETTE, PHOTOMETRIC.MINISWHITE):
        # In microscopy, a look-up table only shows the measured values.
        is_measured = tiff.is_ome or (tiff.is_imagej and "8bitcolor" not in tiff.imagej_metadata)
        # tifffile calls every boolean array inverted, and stores True as 1 all the same.
        is_boolean = page.bitspersample == 1 and (tiff.is_shaped or "tifffile" in page.software)
        return not (is_measured or is_boolean)
    return page.photometric != PHOTOMETRIC.MINISBLACK and not _is_rgb(page)


def _samples(
    tiff: Any, parts: list[Any], orientation: int, names: tuple[str, ...], channel_axis: ChannelAxis
) -> StoredImage:
    first = parts[0].keyframe
    letters = "Q" * (len(parts) > 1) + parts[0].axes
    shape = (len(parts),) * (len(parts) > 1) + parts[0].shape
    check_elements(math.prod(n for n, axis in zip(shape, letters, strict=True) if axis not in "CS"))
    pixels = np.reshape([each.asarray() for each in parts], shape)
    if orientation > 1:
        pixels = turned(pixels, orientation, letters.index("Y"))
    if tiff.is_shaped and "Q" in letters and set(letters) <= set("QYX"):
        # tifffile stored a bare array, and took its last two axes for the pages.
        image = StoredImage.guessed(pixels, channel_axis, squeeze=True)
        return replace(image, may_follow_scene=True)
    if letters.endswith("C") and _is_rgb(first):
        letters = f"{letters[:-1]}S"
    is_colour = "S" in letters and "C" not in letters and channel_axis is not None
    if is_colour:
        samples, is_colour = _as_colour(np.moveaxis(pixels, letters.index("S"), -1), first)
        pixels = np.moveaxis(samples, -1, letters.index("S"))
    description = Description(
        is_colour=is_colour,
        channel_names=names,
        profile=profile_for("RGB GRAY", first.tags.valueof(_PROFILE)),
    )
    axes = [Axis(_AXES.get(letter, "")) for letter in letters]
    return StoredImage.of(pixels, axes, channel_axis, description, squeeze=True)


def _as_colour(samples: Array, page: Any) -> tuple[Array, bool]:
    """RGB or RGBA if the samples are that; a band of any other meaning makes them channels."""
    extra, count = tuple(page.extrasamples), samples.shape[-1]
    has_alpha = extra in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))
    if count == 2 and has_alpha:
        samples = samples[..., [0, 0, 0, 1]]
    elif not _is_rgb(page):
        return samples, False
    if extra == (EXTRASAMPLE.ASSOCALPHA,):
        top = np.iinfo(samples.dtype).max if samples.dtype.kind in "iu" else 1
        plain = samples[..., :3] * (top / np.where(samples[..., 3:] > 0, samples[..., 3:], top))
        samples[..., :3] = plain if top == 1 else np.minimum(plain.round(), top)
    samples = without_opaque_alpha(samples)
    return samples, samples.shape[-1] == 3 or (count <= 4 and (has_alpha or not extra))


def _resolution_unit(page: Any) -> str | None:
    is_stated = page.resolution != (1, 1) and all(0 < each < math.inf for each in page.resolution)
    return {2: "inch", 3: "cm"}.get(int(page.resolutionunit)) if is_stated else None


def _dpi(page: Any) -> list[float]:
    unit = _resolution_unit(page)
    return [converted(density, "inch", unit) for density in page.resolution] if unit else []


def _tagged_axes(tiff: Any, page: Any) -> dict[str, Axis]:
    """From the resolution tags and ImageJ's keys, which tifffile's own metadata may hold too."""
    said = tiff.imagej_metadata or (tiff.shaped_metadata or [{}])[0]

    def number(key: str) -> float | None:
        value = said.get(key)
        return float(value) if isinstance(value, int | float) and math.isfinite(value) else None

    def unit(key: str, usual: str | None) -> str | None:
        # ImageJ escapes what is not ASCII, as in \u00B5m.
        text = re.sub(
            r"\\+u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(said.get(key))
        )
        return unit_named(text) if key in said else usual

    x, y = (1 / density if 0 < density < math.inf else 1.0 for density in page.resolution)
    own = unit("unit", _resolution_unit(page))
    is_default = any(np.allclose(_dpi(page) or 0, dpi, atol=0.05) for dpi in _SCREEN_DPI)
    # ImageJ repeats such a default as its own unit.
    if is_default and ("unit" not in said or (own == "inch" and "spacing" not in said)):
        x, y, own = 1.0, 1.0, None
    steps = {"x": x, "y": y, "z": abs(number("spacing") or (1.0 if "unit" in said else x))}
    is_placed = any(f"{name}origin" in said for name in steps)
    axes = {
        "t": Axis("t", number("finterval"), unit("tunit", "s" if "finterval" in said else None))
    }
    for name, step in steps.items():
        # ImageJ's origin is the pixel that lies at zero.
        origin = 0 - (number(f"{name}origin") or 0) * step if is_placed else None
        axes[name] = Axis(name, step, unit(f"{name}unit", own), origin)
    return axes


def _ome_pixels(tiff: Any, page: int | None) -> ElementTree.Element | None:
    """The element that describes the chosen image."""
    images = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image")
    place = (page or 1) - 1 if len(tiff.series) > 1 else 0
    if len(images) == len(tiff.series):
        return images[place].find("{*}Pixels")
    # It also describes images that other files hold.
    named = [image for image in images if image.get("Name") == tiff.series[place].name] or images
    return named[0].find("{*}Pixels") if named else None


def _with_ome_axes(tagged: dict[str, Axis], pixels: ElementTree.Element | None) -> dict[str, Axis]:
    said = {} if pixels is None else pixels.attrib

    def axis(name: str, key: str, usual: str) -> Axis:
        if key not in said:
            return Axis(name)
        return Axis(name, float(said[key]), unit_named(said.get(f"{key}Unit", usual)))

    lengths = {
        name: axis(name, f"PhysicalSize{name.upper()}", "um").in_unit("um") for name in "zyx"
    }
    time = {"t": axis("t", "TimeIncrement", "s")} if "TimeIncrement" in said else {}
    if lengths["x"].step or lengths["y"].step:
        return tagged | lengths | time
    # A thickness says nothing of the voxels' shape unless the tags measure the plane.
    if lengths["z"].step and tagged["x"].unit:
        return tagged | lengths | {name: tagged[name].in_unit("um") for name in "yx"} | time
    return tagged | time


def _channel_names(tiff: Any, ome: ElementTree.Element | None) -> tuple[str, ...]:
    if ome is not None:
        return tuple(channel.get("Name", "") for channel in ome.findall("{*}Channel"))
    # ImageJ labels planes. They name the channels if every slice repeats them.
    said = tiff.imagej_metadata or {}
    labels, count = said.get("Labels", []), said.get("channels", 1)
    labels = [label.split("\n")[0] for label in ([labels] if isinstance(labels, str) else labels)]
    return tuple(labels[:count]) if labels == labels[:count] * (len(labels) // count) else ()
