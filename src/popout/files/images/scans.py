"""NIfTI and NRRD, in which an affine places each voxel in the body."""

import importlib
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from popout.engine.arrays import Array
from popout.engine.limits import check_elements
from popout.errors import missing_extra
from popout.files.images.stored import ChannelAxis, StoredImage, in_order
from popout.scenes.description import Axis, Description, converted, unit_named

_NIFTI_UNITS = {"m": "meter", "mm": "mm", "um": "micron"}
# The signs that turn an NRRD space into right, anterior, superior. ITK takes any other as LPS.
_LPS = (-1, -1, 1, 1)
_TO_RAS = dict.fromkeys(("ras", "right-anterior-superior"), (1, 1, 1, 1)) | dict.fromkeys(
    ("las", "left-anterior-superior"), (-1, 1, 1, 1)
)
_TIME_SERIES = 2001  # NIfTI's intent code. Many programs state seconds for any fourth axis.
_NRRD_COLOURS = {3: "RGB-color", 4: "RGBA-color"}


def scan_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise missing_extra("NIfTI and NRRD files need nibabel and pynrrd", "medical") from None


def _axes(steps: Any, units: list[str | None], affine: Array | None) -> list[Axis]:
    """Other formats can keep the position only if the axes are those of the body."""
    is_upright = affine is not None and np.allclose(
        affine[: len(steps), : len(steps)], np.diag(steps)
    )
    origins = affine[:3, 3].tolist() if affine is not None and is_upright else [None] * 3
    return [
        Axis(name, float(step) if 0 < step < math.inf else 1.0, unit, origin)
        for name, step, unit, origin in zip("xyz", steps, units, origins, strict=False)
    ]


def _time_axis(step: float, unit: object) -> Axis:
    is_stated = 0 < step < math.inf and (step != 1 or unit_named(unit))
    return Axis("t", float(step) if is_stated else None, unit_named(unit))


def read_nifti(path: Path, channel_axis: ChannelAxis) -> StoredImage:
    image = scan_module("nibabel").load(path, mmap=False)
    header, space = image.header, image.shape[:3]
    check_elements(math.prod(space))
    pixels = np.asanyarray(image.dataobj)
    if is_colour := bool(pixels.dtype.names):
        pixels = recfunctions.structured_to_unstructured(pixels)
    # Whole numbers that were scaled to fill an integer type come back up to half a step off.
    slope = abs(image.dataobj.slope)
    if slope < 0.5 and np.abs(pixels - pixels.round()).max() < 0.51 * slope:
        pixels = pixels.round()
    affine = image.affine if header["sform_code"] or header["qform_code"] else None
    unit, time_unit = header.get_xyzt_units()
    axes = _axes(header.get_zooms()[:3], [unit_named(unit)] * 3, affine)
    description = Description(is_colour=is_colour, affine=affine, header=header)
    is_film = header["intent_code"] == _TIME_SERIES and image.ndim > 3 and space[2] == 1
    if is_film and channel_axis == "auto":
        frames = np.moveaxis(pixels.reshape(*space[:2], image.shape[3], -1), 2, 0)
        time = _time_axis(header["pixdim"][4], time_unit)
        return StoredImage.of(frames, [time, *axes[:2], Axis("c")], channel_axis, description)
    return StoredImage.of(pixels.reshape(*space, -1), [*axes, Axis("c")], channel_axis, description)


def read_nrrd(path: Path, channel_axis: ChannelAxis) -> StoredImage:
    nrrd = scan_module("nrrd")
    header = nrrd.read_header(str(path))
    count, directions = header["dimension"], header.get("space directions")
    kinds = header.get("kinds", ["domain"] * count)
    space = [k for k in range(count) if kinds[k] in ("domain", "space", "???", "none")]
    if directions is not None:
        space = [k for k in range(count) if np.isfinite(np.array(directions[k], float)).all()]
    space = [k for k in space if kinds[k] != "time"][:3]
    check_elements(math.prod(header["sizes"][space].tolist()))
    spacings, spellings = (
        header.get("spacings", [np.nan] * count),
        header.get("units", [""] * count),
    )
    affine, steps = None, np.take(spacings, space)
    units = [unit_named(spellings[k]) for k in space]
    if "space units" in header:
        units = [unit_named(spelling) for spelling in header["space units"][:3]]
    if directions is not None:
        affine, unit = _nrrd_affine(header, [directions[k][:3] for k in space], units)
        steps, units = np.linalg.norm(affine[:3, : len(space)], axis=0), [unit] * 3
    own = iter(_axes(np.abs(steps), units, affine))
    axes = [next(own) if k in space else Axis("c") for k in range(count)]
    description = Description(is_colour=bool({*kinds} & {*_NRRD_COLOURS.values()}), affine=affine)
    pixels = nrrd.read(str(path))[0]
    if len(space) == 2 and "time" in kinds and channel_axis == "auto":
        time = kinds.index("time")
        pixels = np.moveaxis(pixels, time, 0)
        axes = [_time_axis(spacings[time], spellings[time]), *axes[:time], *axes[time + 1 :]]
    return StoredImage.of(pixels, axes, channel_axis, description)


def _nrrd_affine(
    header: dict[str, Any], directions: list[Any], units: list[str | None]
) -> tuple[Array, str | None]:
    """And its one unit, from those of the space's axes."""
    unit = Description(axes=tuple(Axis("", unit=each) for each in units)).unit
    affine, columns = np.eye(4), np.transpose(directions)
    rows, count = columns.shape
    scales = np.array([converted(1, each, unit) for each in [*units, unit][:rows]])
    affine[:rows, :count] = columns = columns * scales[:, None]
    affine[:rows, 3] = header.get("space origin", np.zeros(rows))[:3] * scales
    if rows > count:
        affine[:3, 2] = np.cross(*(columns / np.linalg.norm(columns, axis=0)).T)
    signs = _TO_RAS.get(header.get("space", "").lower().removesuffix("-time"), _LPS)
    return np.diag(signs) @ affine, unit


def _affine(description: Description) -> Array:
    """The scan's own, or else one from the spacing and the position."""
    if description.affine is not None:
        return description.affine
    affine, first = np.eye(4), bool(description.time)
    for k, axis in enumerate(description.axes[first:]):
        affine[k, k] = math.copysign(description.spacing[first + k], axis.step or 1)
        affine[k, 3] = axis.in_unit(description.unit).origin or 0
    return affine


def write_nifti(array: Array, description: Description, path: Path) -> None:
    """`array` has its channels last. In the file, time and then channels follow three lengths."""
    array, description = in_order(array, description, "txyz")
    header, time = description.header, description.time
    if description.unit not in _NIFTI_UNITS:
        unit = "um" if converted(1, description.unit, "mm") < 1 else "mm"
        axes = [axis if axis is time else axis.in_unit(unit) for axis in description.axes]
        description = replace(description, axes=tuple(axes))
    if description.is_colour and array.dtype == np.uint8:
        array = recfunctions.unstructured_to_structured(array, names=[*"RGBA"[: array.shape[-1]]])
    elif array.shape[-1] == 1:
        array = array[..., 0]
    if time:
        array = np.moveaxis(array, 0, 2)[:, :, None]
    elif len(description.axes) == 2 < array.ndim:
        array = array[:, :, None]
    image = scan_module("nibabel").Nifti1Image(array, _affine(description), dtype=array.dtype)
    time_unit = None
    if header is not None:
        image.set_qform(*header.get_qform(coded=True))
        image.set_sform(*header.get_sform(coded=True))
        if array.shape[3:] == header.get_data_shape()[3:]:
            image.header["pixdim"][4], time_unit = header["pixdim"][4], header.get_xyzt_units()[1]
    if time:
        image.header.set_intent(_TIME_SERIES)
    if time and time.step:
        image.header["pixdim"][4] = converted(time.step, time.unit, "s")
        time_unit = time.unit and "sec"
    image.header.set_xyzt_units(_NIFTI_UNITS.get(description.unit or ""), time_unit)
    # `to_filename` leaves the file open when a write fails.
    with scan_module("nibabel.openers").ImageOpener(str(path), "wb") as file:
        image.to_stream(file.fobj)


def write_nrrd(array: Array, description: Description, path: Path) -> None:
    """`array` has its channels last. In the file they come first, and time last."""
    array, description = in_order(array, description, "txyz")
    affine, channels = np.diag(_LPS) @ _affine(description), array.shape[-1]
    count = len(description.axes) - bool(description.time)
    # A plane of its own, as ITK writes it, unless it is tilted or raised in the body.
    rows = 2 if count == 2 and not affine[2, [0, 1, 3]].any() else 3
    kinds, directions = ["domain"] * count, [*affine[:rows, :count].T]
    header: dict[str, Any] = {"space origin": affine[:rows, 3]}
    header |= {"space": "left-posterior-superior"} if rows == 3 else {"space dimension": 2}
    if description.unit:
        header["space units"] = [description.unit] * rows
    array = np.moveaxis(array, -1, 0)
    if time := description.time:
        array = np.moveaxis(array, 1, -1)
        kinds, directions = [*kinds, "time"], [*directions, np.full(rows, np.nan)]
        others = count + (channels > 1)
        header["spacings"] = [np.nan] * others + [time.step or np.nan]
        header["units"] = [""] * others + [time.unit or ""]
    if channels > 1:
        kind = _NRRD_COLOURS[channels] if description.is_colour else "list"
        kinds, directions = [kind, *kinds], [np.full(rows, np.nan), *directions]
    header |= {"kinds": kinds, "space directions": np.array(directions)}
    scan_module("nrrd").write(str(path), array if channels > 1 else array[0], header)
