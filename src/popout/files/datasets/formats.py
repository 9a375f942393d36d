"""The formats of data sets, and the files that each one writes."""

import json
from functools import partial
from pathlib import Path

from popout.errors import InputError
from popout.files.datasets.coco import coco_document
from popout.files.datasets.geojson import geojson_document
from popout.files.datasets.instances import Annotated
from popout.files.datasets.yolo import yolo_texts
from popout.files.datasets.yolo_record import Sources
from popout.files.outputs import Writer
from popout.files.suffixes import suffix_of

COCO, YOLO = ".json", (".yaml", ".yml")
FOR_MANY = (COCO, *YOLO)
DATASETS = (*FOR_MANY, ".geojson")


def dataset_writers(
    pictures: dict[str, Annotated],
    path: Path,
    run_lengths: bool = False,
    sources: Sources | None = None,
) -> dict[Path, Writer]:
    """`pictures` are listed by their files' names."""
    if suffix_of(path) in YOLO:
        texts = yolo_texts(pictures, path, sources or {})
        if path.parent.is_dir():
            path.with_name("labels").mkdir(exist_ok=True)
    elif suffix_of(path) == COCO:
        texts = {path: json.dumps(coco_document(pictures, run_lengths))}
    elif suffix_of(path) in DATASETS and len(pictures) == 1:
        texts = {path: json.dumps(geojson_document(*pictures.values()))}
    else:
        raise InputError(f"{path}: a data set can be written as {', '.join(FOR_MANY)}")
    return {file: partial(_write_text, text) for file, text in texts.items()}


def _write_text(text: str, path: Path) -> None:
    path.write_bytes(text.encode())
