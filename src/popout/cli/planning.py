"""A job for each file that a command reads, with where its results go."""

import os
from collections import Counter
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from popout.cli.folders import is_summary
from popout.cli.inputs import files_named, is_annotations
from popout.cli.job import Job
from popout.cli.listing import input_files, is_folder
from popout.cli.matching import Matcher
from popout.cli.options import Options
from popout.errors import InputError
from popout.files.images.zarrs import is_zarr
from popout.files.outputs import check_outputs, make_folder
from popout.files.suffixes import (
    ARRAYS,
    H5AD,
    NETWORKS,
    NIFTI,
    NRRD,
    TABLES,
    TIFF,
    ZARR,
    stem_of,
    suffix_of,
)

SUMMARY = "summary.csv"


def plan(
    verb: str,
    given: list[Path],
    wanted: list[tuple[str, str]],
    options: Options,
    settings: dict[str, Any],
    say: Callable[[str], None],
) -> list[Job]:
    many = len(given) > 1 or is_folder(given[0])
    sources = input_files(given, say)
    # A data set may lie among its pictures, and then so does its summary.
    sources = [
        f for f in sources if f in given or f.name != SUMMARY or not is_summary(f)
    ] or sources
    # Where a model or the data can do without them, only some files need corrections.
    optional = ("marks", "must_link", "cannot_link") * bool(options.model or verb == "objects")
    matcher, jobs = Matcher(options, optional), []
    for source, name in zip(sources, _output_names(sources, many), strict=True):
        outputs = tuple(
            (what, _output(what, pattern, source, name, many)) for what, pattern in wanted
        )
        try:
            jobs.append(Job(verb, source, outputs, matcher.options_for(source), settings))
        except InputError as error:
            jobs.append(Job(verb, source, outputs, options, settings, fault=str(error)))
    is_needed = options.hints and verb != "replay" and not optional
    if is_needed and not any(job.painted for job in jobs):
        wanting = "any input" if many else sources[0].name
        raise InputError(f"{options.hints} holds no painted hints for {wanting}")
    if is_annotations(options.marks) and not any(job.options.marks for job in jobs):
        raise InputError(f"{options.marks} has no annotations for any input")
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
            make_folder(parent)
    summary = [summary_file(wanted[0][1])] if many and wanted else []
    check_outputs(
        [path for job in jobs for path in job.written] + summary,
        {*files_named(options), *(path for job in jobs for path in job.read)},
    )
    return jobs


def _output_names(sources: list[Path], many: bool) -> list[str]:
    """What {name} stands for: the stem; the whole name if stems clash; and if names do too, the
    folders that tell the inputs apart before it, as in day1_a."""
    places = [Path(os.path.abspath(source)).parts for source in sources]
    levels = zip(*(parts[:-1] for parts in places), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    repeats = Counter(source.name for source in sources)
    named = [
        Path("_".join(parts[max(shared, 1) :])) if repeats[source.name] > 1 else source
        for source, parts in zip(sources, places, strict=True)
    ]
    stems = Counter(stem_of(path).casefold() for path in named)
    stems[Path(SUMMARY).stem] += many
    return [stem_of(path) if stems[stem_of(path).casefold()] == 1 else path.name for path in named]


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
