"""The passes that carry an answer on blocks to the stored labels of an image on disk."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from popout.batch.on_disk import OnDisk
from popout.engine.arrays import Array
from popout.engine.control import note
from popout.files.outputs import draft_of, remove
from popout.files.zarrs import new_array
from popout.problem import FIGURE, GROUND
from popout.recipes.numbering import figure_ids, write_ids
from popout.recipes.objects import objects_anywhere
from popout.recipes.refine import Sketch, refine
from popout.recipes.thin_figure import is_thin, label_thin
from popout.scenes.image import WORKING_PIXELS, Image
from popout.scenes.tiling import Tile, tiles
from popout.verbs.results import Grouping


def write_labels(image: OnDisk, found: Grouping, pins: Array | None, draft: Path) -> None:
    coarse = found.scene
    assert isinstance(coarse, Image)

    def write_to(path: Path, dtype: Any, encode: Callable[[Array, Array], Array]) -> None:
        image.output, image.encode = new_array(path, image.shape, image.spacing, dtype), encode

    def label_tiles(classes: Array) -> None:
        if found.report.prior == "none":
            objects_anywhere(image, coarse)
        else:
            refine(
                image,
                Sketch.of(
                    image, coarse, classes, found.confidence, found.report.method == "hierarchy"
                ),
            )

    if found.report.prior != "none":
        for text in found.report.notes:
            note(text)
    sides = coarse.scatter(coarse.gather(np.where(found.labels, FIGURE, GROUND), "labels"))
    if math.prod(image.shape) <= WORKING_PIXELS:
        write_to(draft, np.min_scalar_type(found.labels.max()), _labels)
        image.output[...] = found.labels
    elif found.report.method == "hierarchy":
        # Ids go by size, and sizes change as the borders move.
        with _scratch(draft) as scratch:
            write_to(scratch, dtype := np.min_scalar_type(found.labels.max()), _labels)
            label_tiles(found.labels)
            sizes, regions = label_sizes(image), image.output
            free = np.setdiff1d(found.labels, np.r_[0, np.unique(0 if pins is None else pins)])
            ranked = dict(zip(sorted(free, key=lambda id: -sizes.get(id, 0)), free, strict=True))
            write_to(draft, dtype, _labels)
            image.map(
                "numbering", _renumber, [(core, regions, ranked) for core in tiles(image.shape)]
            )
    elif found.saliency is None:
        write_to(draft, np.min_scalar_type(found.labels.max()), _labels)
        label_tiles(found.labels)
    elif pins is not None:
        write_to(draft, np.uint8, _is_figure)
        if is_thin(image, coarse, pins):
            label_thin(image, coarse)
        else:
            label_tiles(sides)
    else:
        with _scratch(draft) as scratch:
            write_to(scratch, np.float32, _margins)
            label_tiles(sides)
            ids = figure_ids(image, margins := image.output)
            write_to(draft, np.min_scalar_type(max(each.max() for each in ids)), _labels)
            image.map(
                "numbering",
                write_ids,
                [(core, margins, own) for core, own in zip(tiles(image.shape), ids, strict=True)],
            )


@contextmanager
def _scratch(beside: Path) -> Iterator[Path]:
    path = draft_of(beside)
    try:
        yield path
    finally:
        remove(path)


def _renumber(image: OnDisk, tile: Tile, regions: Any, ids: dict[int, int]) -> None:
    present, places = np.unique(labels := regions[tile], return_inverse=True)
    image.output[tile] = np.array([ids.get(id, id) for id in present])[places].reshape(labels.shape)


def label_sizes(image: OnDisk) -> Counter[int]:
    counted = image.map("counting", _count, [(core,) for core in tiles(image.shape)])
    return sum(map(Counter, counted), Counter[int]())


def _labels(labels: Array, confidence: Array) -> Array:
    return labels


def _is_figure(labels: Array, confidence: Array) -> Array:
    return labels == FIGURE


def _margins(labels: Array, confidence: Array) -> Array:
    return np.where(labels == FIGURE, np.maximum(confidence, 1e-9), 0)


def _count(image: OnDisk, tile: Tile) -> dict[int, int]:
    labels = image.output[tile]
    return dict(
        zip(
            *(each.tolist() for each in np.unique(labels[labels > 0], return_counts=True)),
            strict=True,
        )
    )
