"""Pictures of discs, for the tests that write and read data sets."""

from pathlib import Path

import numpy as np
import PIL.Image
from pycocotools.coco import COCO

from popout.files.datasets.formats import dataset_writers
from popout.files.datasets.instances import Meaning, annotated
from popout.files.outputs import write_all

Y, X = np.mgrid[:48, :64]
COLOURS = np.uint8([(30, 30, 30), (230, 40, 40), (40, 90, 240)])


def written(labels, path, run_lengths=False):
    pictures = {"a.png": annotated(labels, Meaning("thing"))}
    write_all(dataset_writers(pictures, path, run_lengths), [])
    return path


def scene(shift):
    """Two red discs and a blue one."""
    discs = [np.hypot(X - x - shift, Y - y) < 7 for x, y in ((12, 12), (44, 14), (28, 34))]
    return 1 * (discs[0] | discs[1]) + 2 * discs[2]


def by_class(path, name):
    coco = COCO(path)
    (image,) = (id for id, each in coco.imgs.items() if each["file_name"] == name)
    masks = {}
    for entry in coco.imgToAnns[image]:
        masks.setdefault(coco.cats[entry["category_id"]]["name"], []).append(coco.annToMask(entry))
    return masks


def write_pictures():
    Path("images").mkdir()
    for shift, name in enumerate("abc"):
        PIL.Image.fromarray(COLOURS[scene(shift)]).save(f"images/{name}.png")
