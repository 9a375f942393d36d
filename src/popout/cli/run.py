"""Running a verb on its inputs."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from popout.cli.folders import run_all
from popout.cli.options import Options
from popout.cli.planning import expanded, is_folder, plan, summary_file
from popout.cli.progress import showing_progress
from popout.errors import InputError
from popout.files.outputs import check_outputs
from popout.files.rasters import suffix_of
from popout.files.sheets import SHEETS


def run(
    verb: str,
    sources: list[Path],
    outputs: list[tuple[str, str | None]],
    options: Options,
    scheduler: str | None = None,
    **settings: Any,
) -> None:
    sources = [path for given in sources for path in expanded(given)]
    wanted = [(what, pattern) for what, pattern in outputs if pattern is not None]
    with showing_progress(options.quiet) as say:
        if len(sources) > 1 or is_folder(sources[0]):
            return _run_many(verb, sources, wanted, options, scheduler, settings, say)
        jobs = plan(verb, sources, wanted, options, settings, say)
        if scheduler is not None and not jobs[0].is_chunked:
            raise InputError(
                "--scheduler is for several inputs, or for Zarr in and Zarr out with no hints but "
                "Zarr marks, a Zarr mask or a box"
            )
        finding = jobs[0].run(say, scheduler)
        say(f"{sources[0]}: {finding}{'' if wanted else '; give -o FILE to keep the result'}")


def _run_many(
    verb: str,
    sources: list[Path],
    wanted: list[tuple[str, str]],
    options: Options,
    scheduler: str | None,
    settings: dict[str, Any],
    say: Callable[[str], None],
) -> None:
    """A table with no {name} in its own is one for all the inputs."""
    shared = [each for each in wanted if each[0] == "table" and "{name}" not in each[1]]
    own, table = (
        [each for each in wanted if each not in shared],
        Path(shared[0][1]) if shared else None,
    )
    jobs, summary = (
        plan(verb, sources, own, options, settings, say),
        summary_file(own[0][1]) if own else None,
    )
    if table is not None:
        if suffix_of(table) not in SHEETS:
            raise InputError(f"{table}: a table can be written as {', '.join(SHEETS)}")
        written = [*filter(None, [summary]), *(path for job in jobs for path in job.written)]
        check_outputs([table, *written], {path for job in jobs for path in job.read})
        jobs = [replace(job, keeps_table=True) for job in jobs]
    run_all(jobs, summary, table, scheduler, say)
