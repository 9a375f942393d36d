"""Pictures' instances for YOLO segmentation: a names file, and a text file each in `labels`."""

import json
import re
from pathlib import Path

from popout.errors import InputError
from popout.files.datasets.coco import MAKER
from popout.files.datasets.instances import Annotated, class_ids, outlines_of
from popout.files.datasets.outlines import as_one, corners_of, without_holes
from popout.files.datasets.yolo_record import Record, Sources

_HEAD = f"# {MAKER}\ntrain: images\nval: images\nnames:\n"


def label_files(path: Path, sources: Sources) -> list[Path]:
    """For the names file at `path`. Labels that popout did not write are never replaced."""
    files: dict[str, Path] = {}
    for name in sources:
        file = path.with_name("labels") / f"{Path(name).stem}.txt"
        if files.setdefault(file.name.casefold(), file) is not file:
            raise InputError(f"two pictures would share {file}; rename {name}")
    is_own = path.is_file() and MAKER.encode() in path.read_bytes()
    taken = [file for file in (path, *path.with_name("labels").glob("*.txt")) if file.exists()]
    if taken and not is_own:
        raise InputError(f"{taken[0]} belongs to another data set; write to another folder")
    record = Record(path.parent)
    for file, source in zip(files.values(), sources.values(), strict=True):
        record.check(file, source)
    return list(files.values())


def yolo_texts(pictures: dict[str, Annotated], path: Path, sources: Sources) -> dict[Path, str]:
    """A names file that is there already keeps its numbers, which earlier labels go by."""
    files, ids = (
        label_files(path, {name: sources.get(name) for name in pictures}),
        class_ids(pictures),
    )
    head, names = _earlier(path) if path.exists() else (_HEAD, [])
    names += [name for name in ids if name not in names]
    listed = (f"  {k}: {json.dumps(name, ensure_ascii=False)}\n" for k, name in enumerate(names))
    texts, record = {path: head + "".join(listed)}, Record(path.parent)
    for file, (name, picture) in zip(files, pictures.items(), strict=True):
        texts[file] = _rows(picture, names)
        record.add(file, texts[file], sources.get(name))
    return texts | {record.path: record.text()}


def _earlier(path: Path) -> tuple[str, list[str]]:
    """The lines above the names, which the user may have changed; and the names."""
    head, key, rest = path.read_text("utf-8").partition("\nnames:\n")
    rows = [
        re.fullmatch(rf' +{k}: (".*")', row) for k, row in enumerate(rest.rstrip().splitlines())
    ]
    if not (key and all(rows)):
        raise InputError(f"{path}: its last lines should be the names, as popout wrote them")
    return head + key, [json.loads(row[1]) for row in rows if row]


def _rows(picture: Annotated, names: list[str]) -> str:
    rows = []
    for instance in picture["instances"]:
        ring = as_one([corners_of(without_holes(part)) for part in outlines_of(instance)])
        shares = " ".join(f"{share:.6f}" for share in (ring / picture["shape"][::-1]).ravel())
        rows.append(f"{names.index(instance['name'])} {shares}\n")
    return "".join(rows)
