"""Running a verb on its inputs."""

from pathlib import Path
from typing import Any

from popout.cli.inputs import files_named
from popout.cli.job import Job
from popout.cli.options import Options
from popout.cli.progress import showing_progress
from popout.errors import InputError
from popout.files.outputs import check_outputs
from popout.files.rasters import suffix_of


def run(
    verb: str,
    sources: list[Path],
    outputs: list[tuple[str, str | None]],
    options: Options,
    **settings: Any,
) -> None:
    wanted = [(what, pattern) for what, pattern in outputs if pattern is not None]
    if len(sources) > 1 and not all("{name}" in pattern for _, pattern in wanted):
        raise InputError(
            "with several inputs, each output needs {name} in it, as in -o 'masks/{name}.png'"
        )
    jobs = []
    for source in sources:
        name = source.name[: len(source.name) - len(suffix_of(source))]
        paths = tuple((what, Path(pattern.replace("{name}", name))) for what, pattern in wanted)
        jobs.append(Job(verb, source, paths, options, settings))
    check_outputs(
        [path for job in jobs for _, path in job.outputs], [*sources, *files_named(options)]
    )
    for job in jobs:
        with showing_progress(options.quiet) as say:
            summary = job.run(say)
        if not options.quiet:
            print(f"{job.source}: {summary}{'' if wanted else '; give -o FILE to keep the result'}")
