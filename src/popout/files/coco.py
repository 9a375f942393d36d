"""Labels as a COCO data set with run-length masks."""

from typing import Any

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array


def coco_document(labels: Array, file_name: str) -> dict[str, Any]:
    height, width = labels.shape
    ids, compact = np.unique(np.r_[0, labels.ravel()], return_inverse=True)
    compact = compact[1:].reshape(labels.shape)
    annotations = []
    for number, (rows, columns) in enumerate(ndimage.find_objects(compact), 1):
        mask = compact == number
        annotations.append(
            {
                "id": int(ids[number]),
                "image_id": 1,
                "category_id": 1,
                "segmentation": {"size": [height, width], "counts": _compressed(_runs(mask))},
                "area": int(mask.sum()),
                "bbox": [
                    columns.start,
                    rows.start,
                    columns.stop - columns.start,
                    rows.stop - rows.start,
                ],
                "iscrowd": 0,
            }
        )
    return {
        "info": {"description": "made by popout"},
        "images": [{"id": 1, "file_name": file_name, "width": width, "height": height}],
        "categories": [{"id": 1, "name": "group"}],
        "annotations": annotations,
    }


def _runs(mask: Array) -> list[int]:
    """Run lengths down the columns, beginning with a run of zeros."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return list(map(int, np.diff(changes, prepend=0, append=mask.size)))


def _compressed(runs: list[int]) -> str:
    """Each run, less the one two before it from the fourth on, in signed groups of five bits."""
    letters = []
    for place, run in enumerate(runs):
        value = run - runs[place - 2] if place > 2 else run
        while not -16 <= value < 16:
            letters.append(48 + 32 + value % 32)
            value >>= 5
        letters.append(48 + value % 32)
    return bytes(letters).decode()
