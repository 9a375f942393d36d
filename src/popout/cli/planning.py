"""Which files a command reads, where each one's results go, and which hints are its own."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from popout.cli.job import Job
from popout.cli.options import Options
from popout.errors import InputError
from popout.files.h5ad import H5AD
from popout.files.hints import PICTURES
from popout.files.networks import NETWORKS
from popout.files.outputs import check_outputs
from popout.files.painting import hints_file
from popout.files.rasters import NIFTI, NRRD, TIFF, reading, stem_of, suffix_of
from popout.files.read import ARRAYS
from popout.files.table import TABLES, read_table
from popout.files.zarrs import ZARR, is_zarr

SUMMARY = "summary.csv"
_RASTERS = (*PICTURES, *NIFTI, *NRRD, ZARR)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not is_zarr(path)


def expanded(path: Path) -> list[Path]:
    """The files that match a pattern such as *.png, which the shells of Windows leave to us."""
    return [path] if path.exists() else [*map(Path, sorted(glob.glob(str(path))))] or [path]


def _listed(folder: Path) -> list[Path]:
    """In the order in which people count them."""
    known = (*_RASTERS, *TABLES, *NETWORKS, *ARRAYS, H5AD)
    files = [
        path
        for path in folder.iterdir()
        if suffix_of(path) in known and not is_folder(path) and not path.name.startswith(".")
    ]
    return sorted(
        files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name)
    )


def scene_files(folder: Path, say: Callable[[str], None]) -> list[Path]:
    files = _listed(folder)
    if not files:
        raise InputError(f"{folder} holds no pictures, volumes, tables or matrices")
    tables = [path for path in files if suffix_of(path) in TABLES]
    if tables and any(suffix_of(path) in _RASTERS for path in files):
        say(
            f"{folder}: the tables beside its pictures are left out ({len(tables)}, such as "
            f"{tables[0].name})"
        )
        return [path for path in files if suffix_of(path) not in TABLES]
    return files


def plan(
    verb: str,
    given: list[Path],
    wanted: list[tuple[str, str]],
    options: Options,
    settings: dict[str, Any],
    say: Callable[[str], None],
) -> list[Job]:
    many = len(given) > 1 or is_folder(given[0])
    sources = [
        file for path in given for file in (scene_files(path, say) if is_folder(path) else [path])
    ]
    stems = Counter(
        [Path(SUMMARY).stem] * many + [stem_of(source).casefold() for source in sources]
    )
    # Where a model or the data can do without them, only some files need corrections.
    optional = ("marks", "must_link", "cannot_link") * bool(options.model or verb == "objects")
    matcher, jobs = Matcher(options, optional), []
    for source in sources:
        name = stem_of(source) if stems[stem_of(source).casefold()] == 1 else source.name
        outputs = tuple(
            (what, _output(what, pattern, source, name, many)) for what, pattern in wanted
        )
        try:
            jobs.append(Job(verb, source, outputs, matcher.options_for(source), settings))
        except InputError as error:
            jobs.append(Job(verb, source, outputs, options, settings, fault=str(error)))
    # Results among the inputs would replace files of like names, or pass for inputs the next time.
    held = [*filter(is_folder, [*given, options.hints or given[0]]), *matcher.folders]
    for place, (_, pattern) in enumerate(wanted):
        is_plain = _names_a_folder(pattern, many)
        parents = {job.written[place].parent for job in jobs}
        taken = {
            folder.resolve()
            for folder in [*held * many, *(source.parent for source in sources if is_plain)]
        }
        for folder in (parent for parent in parents if parent.resolve() in taken):
            raise InputError(f"{folder} holds inputs; write the results to another folder")
        for parent in parents if is_plain or "{name}" in pattern else ():
            parent.mkdir(parents=True, exist_ok=True)
    summary = [summary_file(wanted[0][1])] if many and wanted else []
    check_outputs(
        [path for job in jobs for path in job.written] + summary,
        {path for job in jobs for path in job.read},
    )
    return jobs


def summary_file(pattern: str) -> Path:
    """In the deepest folder that all the results of one output share."""
    if "{name}" not in pattern:
        return Path(pattern, SUMMARY)
    return Path(pattern.split("{name}")[0] + "name").with_name(SUMMARY)


def _names_a_folder(pattern: str, many: bool) -> bool:
    path = Path(pattern)
    is_plain = pattern.endswith(("/", os.sep)) or path.is_dir() or (many and not path.suffix)
    return is_plain and "{name}" not in pattern and suffix_of(path) != ZARR and not is_zarr(path)


def _output(what: str, pattern: str, source: Path, name: str, many: bool) -> Path:
    if _names_a_folder(pattern, many):
        return Path(
            pattern, name + _usual_suffix(what, ZARR if is_zarr(source) else suffix_of(source))
        )
    if many and "{name}" not in pattern:
        raise InputError(
            "with several inputs, each output is a folder or has {name} in it, as in -o masks/ or "
            "-o 'masks/{name}.png'"
        )
    return Path(pattern.replace("{name}", name))


def _usual_suffix(what: str, suffix: str) -> str:
    if what in ("vectors", "table"):
        return ".npy" if what == "vectors" else ".csv"
    if what != "overlay" and suffix in (*TIFF, *NIFTI, ZARR):
        return ".tif" if what == "cutout" and suffix == ZARR else suffix
    if what != "overlay" and suffix in NRRD:
        return ".nrrd"
    if what == "labels" and suffix == H5AD:
        return H5AD
    if what == "labels" and suffix in (*TABLES, *NETWORKS, *ARRAYS):
        return ".npy" if suffix in ARRAYS else ".csv"
    return ".png"


class Matcher:
    """Where an option names a folder, each input takes the file in it that has its own name.
    An input may lack one for the options that are `optional`."""

    def __init__(self, options: Options, optional: tuple[str, ...] = ()) -> None:
        self._options, self._optional = options, optional
        names = ("marks", "mask", "background", "prefer", "features", "must_link", "cannot_link")
        given = [getattr(options, name) or [] for name in names]
        paths = [
            Path(each)
            for value in given
            for each in (value if isinstance(value, list) else [value])
        ]
        # A folder with a config.json is a model.
        self.folders = [
            path for path in paths if is_folder(path) and not (path / "config.json").exists()
        ]
        self._names, self._files = names, dict[tuple[Path, str], list[Path]]()
        for folder in set(self.folders):
            for file in _listed(folder):
                self._files.setdefault((folder, stem_of(file).casefold()), []).append(file)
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
            found = self._files.get((Path(value), source.name.casefold())) or self._files.get(
                (Path(value), stem_of(source).casefold()), []
            )
            if not found and name in self._optional:
                return None
            if len(found) != 1:
                raise InputError(
                    f"{value} holds {' and '.join(file.name for file in found) or 'no file'} for "
                    f"{source.name}, where one is needed"
                )
            return type(value)(found[0])

        changed = {name: own(getattr(self._options, name), name) for name in self._names}
        changed["box"] = self._options.box
        hints = self._options.hints
        if self._optional and hints and hints.is_dir() and not hints_file(source, hints).exists():
            changed["hints"] = None
        if self._boxes is not None:
            boxes = self._boxes.get(source.name) or self._boxes.get(stem_of(source), [])
            if not boxes:
                raise InputError(f"{changed['box'][0]} has no row for {source.name}")
            changed["box"] = boxes
        return replace(self._options, **changed)


def _boxes(path: Path, decimal: str | None) -> dict[str, list[str]]:
    with reading(path):
        table = read_table(path, None, decimal)
        columns = list(map(table.pick, ("name", "x0", "y0", "x1", "y1")))
        boxes: dict[str, list[str]] = {}
        for name, *corners in zip(
            table.cells[columns[0]], *map(table.numbers, columns[1:]), strict=True
        ):
            boxes.setdefault(name, []).append(",".join(map(str, corners)))
        return boxes
