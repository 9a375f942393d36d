"""Which hints are an input's own, where an option names a folder or a file for many."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from popout.cli.inputs import is_annotations
from popout.cli.listing import is_folder, listed
from popout.cli.options import Options
from popout.errors import InputError
from popout.files.datasets.formats import COCO
from popout.files.hints.annotations import has_annotations
from popout.files.reading import reading
from popout.files.suffixes import TABLES, name_key, stem_of, suffix_of

# The options that may name a folder.
_BY_NAME = ("marks", "mask", "background", "prefer", "features", "must_link", "cannot_link", "box")


class Matcher:
    """Where an option names a folder, each input takes the file in it that has its own name.
    An input may lack one for the options that are `optional`."""

    def __init__(self, options: Options, optional: tuple[str, ...] = ()) -> None:
        self._options, self._optional = options, optional
        given = [getattr(options, name) or [] for name in _BY_NAME]
        paths = [
            Path(each)
            for value in given
            for each in (value if isinstance(value, list) else [value])
        ]
        # A folder with a config.json is a model.
        self.folders = [
            path for path in paths if is_folder(path) and not (path / "config.json").exists()
        ]
        self._files: dict[tuple[Path, str], list[Path]] = {}
        for folder in set(self.folders):
            for file in listed(folder, COCO):
                self._files.setdefault((folder, name_key(stem_of(file))), []).append(file)
        tables = [box for box in options.box or [] if suffix_of(Path(box)) in TABLES]
        if tables and options.box != tables[:1]:
            raise InputError("--box takes one table, or else boxes that are written out")
        self._boxes = _boxes(Path(tables[0]), options.decimal) if tables else None

    def options_for(self, source: Path) -> Options:
        def own(value: Any, name: str) -> Any:
            if isinstance(value, list):
                return [found for each in value if (found := own(each, name))]
            if value is None or Path(value) not in self.folders:
                return value
            found = self._named_like(source, Path(value), name)
            if not found and name in self._optional:
                return None
            if len(found) != 1:
                raise InputError(
                    f"{value} holds {' and '.join(file.name for file in found) or 'no file'} for "
                    f"{source.name}, where one is needed"
                )
            return type(value)(found[0])

        changed = {name: own(getattr(self._options, name), name) for name in _BY_NAME}
        if "marks" in self._optional and is_annotations(marks := changed["marks"]):
            with reading(marks):
                changed["marks"] = marks if has_annotations(marks, source) else None
        if self._boxes is not None:
            name, stem = (normalize("NFC", each) for each in (source.name, stem_of(source)))
            boxes = self._boxes.get(name) or self._boxes.get(stem)
            if not boxes:
                raise InputError(f"{changed['box'][0]} has no row for {source.name}")
            changed["box"] = boxes
        return replace(self._options, **changed)

    def _named_like(self, source: Path, folder: Path, option: str) -> list[Path]:
        """labelme's files hold marks or boxes, and often lie beside their pictures."""
        for stem in (source.name, stem_of(source)):
            found = self._files.get((folder, name_key(stem)), [])
            drawn = [file for file in found if is_annotations(file) and option in ("marks", "box")]
            others = [file for file in found if not is_annotations(file) and option != "box"]
            if option == "marks":
                others = [file for file in others if file.resolve() != source.resolve()]
            if others or drawn:
                return others or drawn
        return []


def _boxes(path: Path, decimal: str | None) -> dict[str, list[str]]:
    """The boxes of each name, written out as --box takes them."""
    from popout.files.tables.table import read_table

    with reading(path):
        table = read_table(path, None, decimal)
        columns = list(map(table.pick, ("name", "x0", "y0", "x1", "y1")))
        boxes: dict[str, list[str]] = {}
        for name, *corners in zip(
            table.cells[columns[0]], *map(table.numbers, columns[1:]), strict=True
        ):
            boxes.setdefault(normalize("NFC", name), []).append(",".join(map(str, corners)))
        return boxes
