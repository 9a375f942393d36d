"""Writing TIFF: ImageJ's where it can hold the array, and OME's otherwise or by the name."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from popout import plot
from popout.engine.arrays import Array
from popout.files.images.pictures import profile_for
from popout.files.images.stored import in_order
from popout.scenes.description import Description, converted

_OME_UNITS = {"um": "µm", "angstrom": "Å", "inch": "in", None: "pixel"}


def write_tiff(array: Array, description: Description, path: Path, is_labels: bool) -> None:
    """`array` has its channels last."""
    array, description = in_order(array, description, "tzyx")
    letters = ("TYX" if description.time else "ZYX")[1 - array.ndim :]
    is_colour, channels = description.is_colour, array.shape[-1]
    fits = array.dtype == np.uint8 or (array.dtype in (np.uint16, np.float32) and not is_colour)
    is_imagej = fits and ".ome." not in path.name.lower()
    metadata = _imagej(array.shape, description) if is_imagej else _ome(description)
    if is_imagej and array.dtype != np.uint8:
        metadata |= {"min": 0, "max": 255} if is_labels else _contrast(array)
    if is_colour:
        letters += "S"
    elif channels > 1:
        array, letters = np.moveaxis(array, -1, -3), f"{letters[:-2]}CYX"
    else:
        array = array[..., 0]
    if is_imagej and letters.endswith("X") and array.shape[-1] == 1:
        # tifffile would take a width of 1 for the samples.
        array, letters = array[..., None], f"{letters}S"
    options: dict[str, Any] = {"photometric": "rgb" if is_colour else "minisblack"}
    if is_labels and (is_imagej or array.dtype == np.uint8):
        options["colormap"] = plot.colours_of(np.arange(256)).T * np.uint16(257)
        options["photometric"] = "palette" if array.dtype == np.uint8 else "minisblack"
    tifffile.imwrite(
        path,
        array,
        imagej=is_imagej,
        ome=not is_imagej,
        metadata=metadata | {"axes": letters},
        compression="zlib",
        iccprofile=profile_for("RGB" if is_colour else "GRAY", description.profile),
        **_resolution(description),
        **options,
    )


def _is_calibrated(description: Description) -> bool:
    return description.unit is not None or set(description.spacing) != {1}


def _resolution(description: Description) -> dict[str, Any]:
    if description.dpi and not _is_calibrated(description):
        return {"resolution": description.dpi, "resolutionunit": "inch"}
    tagged = {"inch": "inch", "cm": "centimeter"}.get(description.unit or "", "none")
    *_, y, x = description.spacing
    return {"resolution": (1 / x, 1 / y), "resolutionunit": tagged}


def _imagej(shape: tuple[int, ...], description: Description) -> dict[str, Any]:
    unit, time, spacing = description.unit, description.time, description.spacing
    said: dict[str, Any] = {}
    if len(spacing) == 3 and not time and _is_calibrated(description):
        said["spacing"] = spacing[0]
    if unit:
        said["unit"] = unit.encode("unicode_escape").decode().replace("\\x", "\\u00")
    if time and time.step:
        said |= {
            "finterval": time.step,
            "tunit": {"s": "sec", None: "frame"}.get(time.unit, time.unit),
        }
    for axis, step in zip(description.axes, spacing, strict=True):
        is_placed = axis.origin is not None and (axis.step or 1) > 0
        if is_placed and axis.name != "t" and description.affine is None:
            said[f"{axis.name}origin"] = 0 - (axis.in_unit(unit).origin or 0) / step
    if description.channel_names and not description.is_colour:
        said["Labels"] = [*description.channel_names] * math.prod(shape[:-3])
    return said


def _contrast(array: Array) -> dict[str, Any]:
    """Each channel's display range. ImageJ would take one from the first slice, often blank."""
    ranges = []
    for channel in np.moveaxis(array, -1, 0):
        values = channel[channel != 0]
        low, high = np.quantile(values, [0.001, 0.999]).tolist() if values.size else (0.0, 1.0)
        ranges += [min(low, 0.0), high]
    return {"min": ranges[0], "max": ranges[1]} | ({"Ranges": ranges} if len(ranges) > 2 else {})


def _ome(description: Description) -> dict[str, Any]:
    unit, time, said = description.unit, description.time, dict[str, Any]()
    if _is_calibrated(description):
        for letter, step in zip("XY" if time else "XYZ", description.spacing[::-1], strict=False):
            said[f"PhysicalSize{letter}"] = step
            said[f"PhysicalSize{letter}Unit"] = _OME_UNITS.get(unit, unit)
    if time and time.step and time.unit:
        said["TimeIncrement"] = converted(time.step, time.unit, "s")
    if description.channel_names and not description.is_colour:
        said["Channel"] = {"Name": list(description.channel_names)}
    return said
