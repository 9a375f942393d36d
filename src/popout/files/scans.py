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
from popout.errors import InputError
from popout.files.stored import ChannelAxis, StoredImage
from popout.scenes.description import Axis, Description, converted, unit_named

_NIFTI_UNITS = {"m": "meter", "mm": "mm", "um": "micron"}
# The signs that turn an NRRD space into right, anterior, superior. ITK takes any other as LPS.
_LPS = (-1, -1, 1, 1)
_TO_RAS = dict.fromkeys(("ras", "right-anterior-superior"), (1, 1, 1, 1)) | dict.fromkeys(
    ("las", "left-anterior-superior"), (-1, 1, 1, 1)
)
_NRRD_COLOURS = {3: "RGB-color", 4: "RGBA-color"}


def scan_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            "NIfTI and NRRD files need nibabel and pynrrd: "
            'run pip install ".[medical]" in popout\'s folder'
        ) from None


def _axes(steps: Any, unit: str | None, affine: Array | None) -> list[Axis]:
    """Other formats can keep the position only if the axes are those of the body."""
    is_upright = affine is not None and np.allclose(
        affine[: len(steps), : len(steps)], np.diag(steps)
    )
    origins = affine[:3, 3].tolist() if affine is not None and is_upright else [None] * 3
    return [
        Axis(name, float(step) if 0 < step < math.inf else 1.0, unit, origin)
        for name, step, origin in zip("xyz", steps, origins, strict=False)
    ]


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
    axes = _axes(header.get_zooms()[:3], unit_named(header.get_xyzt_units()[0]), affine)
    description = Description(is_colour=is_colour, affine=affine, header=header)
    return StoredImage.of(pixels.reshape(*space, -1), [*axes, Axis("c")], channel_axis, description)


def read_nrrd(path: Path, channel_axis: ChannelAxis) -> StoredImage:
    nrrd = scan_module("nrrd")
    header = nrrd.read_header(str(path))
    count, directions = header["dimension"], header.get("space directions")
    kinds = header.get("kinds", ["domain"] * count)
    space = [k for k in range(count) if kinds[k] in ("domain", "space", "???", "none")]
    if directions is not None:
        space = [k for k in range(count) if np.isfinite(np.array(directions[k], float)).all()]
    space = space[:3]
    check_elements(math.prod(header["sizes"][space].tolist()))
    affine, steps = None, np.take(header.get("spacings", np.ones(count)), space)
    if directions is not None:
        affine, columns = np.eye(4), np.transpose([directions[k][:3] for k in space])
        affine[: len(columns), : len(space)] = columns
        affine[: len(columns), 3] = header.get("space origin", np.zeros(len(columns)))[:3]
        if len(columns) > len(space):
            affine[:3, 2] = np.cross(*(columns / np.linalg.norm(columns, axis=0)).T)
        signs = _TO_RAS.get(header.get("space", "").lower().removesuffix("-time"), _LPS)
        affine, steps = np.diag(signs) @ affine, np.linalg.norm(columns, axis=0)
    units = header.get("space units") or header.get("units", [""] * count)[space[0] :]
    own = iter(_axes(np.abs(steps), unit_named(units[0]), affine))
    axes = [next(own) if k in space else Axis("c") for k in range(count)]
    description = Description(is_colour=bool({*kinds} & {*_NRRD_COLOURS.values()}), affine=affine)
    return StoredImage.of(nrrd.read(str(path))[0], axes, channel_axis, description)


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
    if time and time.step:
        image.header["pixdim"][4] = converted(time.step, time.unit, "s")
        time_unit = time.unit and "sec"
    image.header.set_xyzt_units(_NIFTI_UNITS.get(description.unit or ""), time_unit)
    # `to_filename` leaves the file open when a write fails.
    with scan_module("nibabel.openers").ImageOpener(str(path), "wb") as file:
        image.to_stream(file.fobj)


def write_nrrd(array: Array, description: Description, path: Path) -> None:
    """`array` has its channels last. In the file they come first, and time last."""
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
