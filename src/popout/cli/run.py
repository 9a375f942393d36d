"""Running a verb on its inputs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from popout.cli.folders import Tally, run_all
from popout.cli.gathering import Gathered
from popout.cli.inputs import files_named
from popout.cli.listing import expanded, is_folder
from popout.cli.meanings import one_name
from popout.cli.options import Options, Outputs
from popout.cli.planning import SUMMARY, plan, summary_file
from popout.cli.progress import showing_progress
from popout.errors import InputError
from popout.files.datasets.formats import COCO, DATASETS, YOLO
from popout.files.images.cutout import backdrop_colour
from popout.files.suffixes import suffix_of
from popout.verbs.saving import Style


def run(
    verb: str,
    sources: list[Path],
    outputs: Outputs,
    options: Options,
    scheduler: str | None = None,
    only_done: bool = False,
    **settings: Any,
) -> Tally | None:
    """A lone input raises its own error, and has no tally."""
    sources = [path for given in sources for path in expanded(given)]
    is_many, style = len(sources) > 1 or is_folder(sources[0]), _style(outputs)
    wanted = _wanted(outputs, verb)
    has_classes = verb == "groups" and (options.marks or options.hints or options.model)
    if outputs.names is not None and not has_classes:
        one_name(outputs.names)
    own = [each for each in wanted if not (is_many and Gathered.takes(*each))]
    if is_many and any(suffix_of(Path(pattern)) in YOLO for _, pattern in own):
        raise InputError("a YOLO data set has one names file; leave {name} out of it")
    with showing_progress(options.quiet) as say:
        gathered = Gathered.of([each for each in wanted if each not in own])
        jobs = [
            replace(
                job,
                style=style,
                names=outputs.names,
                keeps_table=bool(gathered.table),
                keeps_instances=bool(gathered.datasets),
            )
            for job in plan(verb, sources, own, options, settings, say)
            if not only_done or job.is_done
        ]
        if not jobs:
            raise InputError("no input is done yet: paint some with popout paint")
        if is_many:
            beside = gathered.datasets[0].with_name(SUMMARY) if gathered.datasets else None
            summary = summary_file(own[0][1]) if own else beside
            gathered.check(jobs, summary, files_named(options))
            return run_all(jobs, summary, gathered, scheduler, say)
        if scheduler is not None and not jobs[0].is_chunked:
            raise InputError(
                "--scheduler is for several inputs, or for Zarr in and Zarr out with options that "
                "work in chunks: marks, masks and the like as Zarr, and no --hints, --features or "
                "--method"
            )
        finding = jobs[0].run(say, scheduler)
        say(f"{sources[0]}: {finding}{'' if wanted else '; give -o FILE to keep the result'}")
        return None


def _wanted(outputs: Outputs, verb: str) -> list[tuple[str, str]]:
    """What to write, and where."""
    named = [("labels", path) for path in outputs.output or []]
    named += [(what, getattr(outputs, what)) for what in ("overlay", "cutout", "table")]
    return [("vectors" if verb == "embed" else what, to) for what, to in named if to is not None]


def _style(outputs: Outputs) -> Style:
    """An option that would change no output is a mistake."""
    suffixes = {suffix_of(Path(path)) for path in outputs.output or []}
    if (outputs.hard_edges or outputs.backdrop is not None) and outputs.cutout is None:
        raise InputError("--hard-edges and --backdrop go with --cutout")
    if outputs.run_lengths and COCO not in suffixes:
        raise InputError("--run-lengths goes with a COCO output, such as -o labels.json")
    if outputs.names is not None and suffixes.isdisjoint(DATASETS):
        raise InputError(f"--names goes with a data set: {', '.join(DATASETS)}")
    if outputs.backdrop is not None:
        backdrop_colour(outputs.backdrop)
    return Style(outputs.hard_edges, outputs.backdrop, outputs.run_lengths)
