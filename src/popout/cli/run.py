"""Running a verb on its inputs."""

from pathlib import Path
from typing import Any

from popout.cli.folders import run_all
from popout.cli.options import Options
from popout.cli.planning import expanded, is_folder, plan, summary_file
from popout.cli.progress import showing_progress
from popout.errors import InputError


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
        jobs = plan(verb, sources, wanted, options, settings, say)
        if len(sources) > 1 or is_folder(sources[0]):
            return run_all(jobs, summary_file(wanted[0][1]) if wanted else None, scheduler, say)
        if scheduler is not None and not jobs[0].is_chunked:
            raise InputError(
                "--scheduler is for several inputs, or for Zarr in and Zarr out with no hints but "
                "Zarr marks, a Zarr mask or a box"
            )
        finding = jobs[0].run(say, scheduler)
        say(f"{sources[0]}: {finding}{'' if wanted else '; give -o FILE to keep the result'}")
