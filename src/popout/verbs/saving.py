"""A result's files, each with its writer, for Python, the command line and the page alike."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from popout.bias.marks import is_ground
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files import write
from popout.files.datasets.formats import DATASETS, dataset_writers
from popout.files.datasets.instances import Annotated, Meaning, annotated
from popout.files.hints.annotated import with_classes
from popout.files.images.zarrs import is_zarr
from popout.files.outputs import Writer, write_all
from popout.files.suffixes import NIFTI, NRRD, TIFF, suffix_of
from popout.files.tables.sheets import write_table
from popout.scenes.image import Image
from popout.verbs.results import Grouping


@dataclass(frozen=True)
class Style:
    """How cut-outs and data sets are written."""

    hard_edges: bool = False
    backdrop: str | None = None
    run_lengths: bool = False


def writers(
    result: Grouping, what: str, path: Path, style: Style, meaning: Meaning | None = None
) -> dict[Path, Writer]:
    """`what` is "labels", "table", "overlay" or "cutout"."""
    scene, labels, names = result.scene, result.labels, result.class_names
    write.check_format(what, scene, path, style.backdrop)
    if what == "table":
        return {path: partial(write_table, result.table())}
    if what == "overlay":
        return {path: partial(write.write_overlay, scene, labels, names)}
    if what == "cutout":
        alpha = alpha_of(result, style.hard_edges or suffix_of(path) in write.RASTERS)
        return {path: partial(write.write_cutout, scene, alpha, backdrop=style.backdrop)}
    if suffix_of(path) in DATASETS:
        pictures = {_file_name(result): instances_of(result, meaning)}
        sources = {_file_name(result): scene.source.path} if scene.source else {}
        return dataset_writers(pictures, path, style.run_lengths, sources)
    return {path: partial(write.write_labels, scene, labels, result.confidence, names)}


def alpha_of(result: Grouping, hard_edges: bool) -> Array:
    """Measurements are not blends of a figure and a ground, so their edges are always hard."""
    scene, path = result.scene, result.scene.source and result.scene.source.path
    assert isinstance(scene, Image)
    if grounds := [id for id, name in result.class_names.items() if is_ground(name)]:
        result = replace(result, labels=result.labels * ~np.isin(result.labels, grounds))
    is_stored = path and (suffix_of(path) in (*TIFF, *NIFTI, *NRRD) or is_zarr(path))
    return (
        result.labels > 0 if hard_edges or (is_stored and not scene.is_colour) else result.matte()
    )


def meaning_of(result: Grouping) -> Meaning:
    """Marks and models make the labels of `groups` classes. Any other label is one thing."""
    if result.saliency is not None:
        return with_classes(Meaning("figure"), result._hints)
    if result.report.method == "objects":
        return Meaning("object")
    marked = [id for id in result._recut.problem.class_ids if id] if result._recut else []
    if result.report.method in ("model", "pinned", "mrf", "gibbs"):  # These only spread classes.
        marked = np.unique(result.labels[result.labels > 0]).tolist()
    names = {id: f"class {id}" for id in marked} | result.class_names
    return Meaning("group", names, are_classes=bool(names))


def instances_of(result: Grouping, meaning: Meaning | None = None) -> Annotated:
    if len(result.scene.shape) != 2:
        raise InputError("a data set is made of 2-D images")
    meaning = meaning or meaning_of(result)
    if result.class_names and not meaning.are_classes:
        meaning = replace(meaning, names=result.class_names)
    return annotated(result.labels, meaning)


def save_dataset(
    results: Iterable[Grouping] | Mapping[str, Grouping],
    path: str | os.PathLike[str],
    run_lengths: bool = False,
) -> None:
    """Write many pictures' instances as one data set: COCO for .json, and YOLO for .yaml.

    Each picture is named after its file, or by its key in a dict.
    """
    pairs = (
        results.items() if isinstance(results, Mapping) else ((_file_name(r), r) for r in results)
    )
    pictures, sources = {}, dict[str, Path]()
    for name, result in pairs:
        if name in pictures:
            raise InputError(f"two pictures are named {name}; give a dict of results by name")
        pictures[str(name)] = instances_of(result)
        sources |= {str(name): result.scene.source.path} if result.scene.source else {}
    write_all(dataset_writers(pictures, Path(path), run_lengths, sources), sources.values())


def _file_name(result: Grouping) -> str:
    return result.scene.source.path.name if result.scene.source else "image"
