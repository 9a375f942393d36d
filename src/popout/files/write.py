"""Labels, vectors and pictures in each format."""

import json
from pathlib import Path

import numpy as np
import PIL.Image

from popout import plot
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files.coco import coco_document
from popout.files.h5ad import H5AD, write_h5ad_labels, write_h5ad_vectors
from popout.files.rasters import NIFTI, TIFF, nibabel_module, suffix_of
from popout.files.sheets import SHEETS, write_sheet
from popout.files.zarrs import ZARR, new_array, zarr_module
from popout.rounding.groups import named
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_NIFTI_UNITS = {"mm": "mm", "meter": "meter"} | dict.fromkeys(("um", "µm", "micron"), "micron")
_DRAWINGS = (".png", ".jpg", ".jpeg", ".webp", ".pdf", ".svg")


def check_format(what: str, scene: Scene, path: Path) -> None:
    """`what` is "labels", "vectors", "overlay" or "cutout"."""
    rasters = TIFF + NIFTI if isinstance(scene, Image) else ()
    flat = len(scene.shape) == 2
    cells = (H5AD,) * (scene.source is not None and suffix_of(scene.source.path) == H5AD)
    allowed = {
        "labels": (".png", ".json") * flat
        + rasters
        + (ZARR,) * bool(rasters)
        + (".npy", *SHEETS, *cells),
        "vectors": (".npy", ".npz", *rasters, *SHEETS, *cells, *_DRAWINGS),
        "overlay": _DRAWINGS,
        "cutout": (".png", ".webp") * flat + rasters,
    }[what]
    if not allowed:
        raise InputError("a cut-out needs an image")
    if suffix_of(path) not in allowed:
        hint = (
            "; --overlay draws a picture"
            if what == "labels" and suffix_of(path) in _DRAWINGS
            else ""
        )
        raise InputError(
            f"{path}: this scene's {what} can be written as {', '.join(allowed)}{hint}"
        )
    if suffix_of(path) in NIFTI:
        nibabel_module()
    if suffix_of(path) == ZARR:
        zarr_module()


def write_labels(
    scene: Scene, labels: Array, confidence: Array, names: dict[int, str], path: Path
) -> None:
    suffix, compact = suffix_of(path), labels.astype(np.min_scalar_type(labels.max()))
    if suffix == ".npy":
        np.save(path, labels)
    elif suffix in SHEETS:
        shown = named(labels, names) if names else labels
        write_sheet(scene, {"label": shown, "confidence": confidence.astype(float).round(4)}, path)
    elif suffix == H5AD:
        write_h5ad_labels(scene, named(labels, names), confidence, path)
    elif suffix == ".json":
        path.write_text(
            json.dumps(coco_document(labels, scene.source.path.name if scene.source else "image"))
        )
    elif suffix == ZARR and isinstance(scene, Image):
        new_array(path, scene.shape, scene.spacing, compact.dtype)[...] = compact
    elif suffix == ".png":
        palette_picture(labels).save(path)
    else:
        _write_raster(scene, compact, path)


def palette_picture(labels: Array) -> PIL.Image.Image:
    """The labels as palette indices, or as 16-bit grey past 255."""
    if labels.max() > 65535:
        raise InputError(f"a PNG cannot hold the label {labels.max():,}; write a .tif or .npy")
    picture = PIL.Image.fromarray(labels.astype(np.min_scalar_type(labels.max())))
    if labels.max() < 256:
        picture.putpalette(plot.colours_of(np.arange(256)).tobytes())
    return picture


def write_vectors(scene: Scene, values: Array, vectors: Array, path: Path) -> None:
    suffix = suffix_of(path)
    if suffix == ".npy":
        np.save(path, vectors)
    elif suffix == H5AD:
        write_h5ad_vectors(scene, vectors, path)
    elif suffix == ".npz":
        np.savez(path, values=values, vectors=vectors)
    elif suffix in SHEETS:
        write_sheet(scene, {f"vector{k + 1}": vector for k, vector in enumerate(vectors.T)}, path)
    elif suffix in _DRAWINGS:
        plot.draw_vectors(scene, values, vectors, plot.new_figure()).savefig(path)
    else:
        _write_raster(scene, vectors.reshape(*scene.shape, -1).astype(np.float32), path)


def write_overlay(scene: Scene, labels: Array, names: dict[int, str], path: Path) -> None:
    if isinstance(scene, Image) and len(scene.shape) == 2 and suffix_of(path) != ".svg":
        PIL.Image.fromarray(plot.overlay(plot.shown(scene), labels)).save(path)
    else:
        plot.draw_groups(scene, labels, plot.new_figure().subplots(), names).figure.savefig(path)


def write_cutout(scene: Scene, labels: Array, path: Path) -> None:
    """The ground is transparent in a picture, and zero in a TIFF or NIfTI file."""
    assert isinstance(scene, Image)
    kept = labels > 0
    if suffix_of(path) in TIFF + NIFTI:
        pixels = scene.pixels * kept[..., None]
        return _write_raster(
            scene, pixels[..., 0] if pixels.shape[-1] == 1 else pixels, path, scene.is_colour
        )
    # The ground's colours are blanked too: a cut-out should not carry what it seems to remove.
    PIL.Image.fromarray(
        np.dstack([plot.shown(scene), np.full(kept.shape, 255, np.uint8)]) * kept[..., None]
    ).save(path, lossless=True)


def _write_raster(scene: Scene, array: Array, path: Path, is_colour: bool = False) -> None:
    assert isinstance(scene, Image)
    source, ndim = scene.source, len(scene.shape)
    array = array.astype(np.uint8) if array.dtype == bool else array
    if suffix_of(path) in NIFTI:
        array = array[:, :, None] if ndim == 2 and array.ndim > 2 else array
        image = nibabel_module().Nifti1Image(
            array, np.diag([*scene.spacing, 1, 1][:4]), dtype=array.dtype
        )
        if source is not None and (header := source.header) is not None:
            image.set_qform(*header.get_qform(coded=True))
            image.set_sform(*header.get_sform(coded=True))
        if source is not None and source.unit in _NIFTI_UNITS:
            image.header.set_xyzt_units(_NIFTI_UNITS[source.unit])
        return image.to_filename(path)

    import tifffile

    axes = "ZYX"[-ndim:]
    if array.ndim > ndim and is_colour:
        axes += "S"
    elif array.ndim > ndim:
        array, axes = np.moveaxis(array, -1, -3), f"{axes[:-2]}CYX"
    metadata: dict[str, object] = {"axes": axes, "spacing": scene.spacing[0 if ndim == 3 else -1]}
    if source is not None and source.unit:
        metadata["unit"] = source.unit.replace("µ", "u")
    tifffile.imwrite(
        path,
        array,
        imagej=array.dtype == np.uint8
        or (array.dtype in (np.uint16, np.float32) and not is_colour),
        photometric="rgb" if is_colour else "minisblack",
        resolution=(1 / scene.spacing[-1], 1 / scene.spacing[-2]),
        resolutionunit="none",
        metadata=metadata,
        compression="zlib",
    )
