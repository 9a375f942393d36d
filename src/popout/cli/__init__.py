"""The command line."""

import functools
import gc
import inspect
import io
import logging
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from popout import __version__
from popout.cli.options import Options, Outputs
from popout.errors import InputError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT", help="Images, volumes, tables, matrices or folders.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask cluster, for folders and Zarr.")
]
Method = Annotated[str | None, Option(metavar="NAME", help="An algorithm in place of the default.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"popout {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find what stands out from clutter, and divide scenes into groups."""


def _command(*only: str) -> Callable[[Callable[..., None]], None]:
    """Register a command, with an option for each field of `Options`, or `only` for some.

    The command gets them gathered in its parameter `options`, and likewise any `outputs`.
    """
    shared = [
        p for p in inspect.signature(Options).parameters.values() if p.name in only or not only
    ]

    def register(command: Callable[..., None]) -> None:
        listed = inspect.signature(command).parameters
        own = [p for p in listed.values() if p.name not in ("options", "outputs")]
        written = [*inspect.signature(Outputs).parameters.values()] if "outputs" in listed else []

        @functools.wraps(command)
        def expanded(**given: Any) -> None:
            if written:
                given["outputs"] = Outputs(**{p.name: given.pop(p.name) for p in written})
            command(options=Options(**{p.name: given.pop(p.name) for p in shared}), **given)

        every = own[:1] + written + own[1:] + shared
        expanded.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        expanded.__annotations__ = {p.name: p.annotation for p in every}
        app.command()(expanded)

    return register


def _run(*arguments: Any, **settings: Any) -> None:
    # The libraries' objects live until exit, so scanning them for garbage only slows the start.
    gc.disable()
    # Numba loads a tenth of a second sooner here than from deep within other imports.
    import numba  # noqa: F401

    from popout.cli.run import run

    gc.freeze()
    gc.enable()
    if (tally := run(*arguments, **settings)) and tally.failure:
        raise tally.failure


@_command()
def figure(
    inputs: Inputs,
    options: Options,
    outputs: Outputs,
    method: Method = None,
    prior: Annotated[
        str, Option(metavar="auto|centre|none", help="Where an image's figure is expected.")
    ] = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Find what stands out from the ground."""
    _run("figure", inputs, outputs, options, scheduler=scheduler, method=method, prior=prior)


@_command()
def groups(
    inputs: Inputs,
    options: Options,
    outputs: Outputs,
    k: Annotated[
        int | None, Option("-k", metavar="K", help="The number of groups; chosen if left out.")
    ] = None,
    resolution: Annotated[
        float, Option(metavar="R", help="Without -k: above 1 for more groups, below for fewer.")
    ] = 1.0,
    min_size: Annotated[int, Option(metavar="N", help="The fewest elements in a group.")] = 1,
    method: Method = None,
    scheduler: Scheduler = None,
) -> None:
    """Divide a scene into groups."""
    _run(
        "groups",
        inputs,
        outputs,
        options,
        scheduler=scheduler,
        k=k,
        resolution=resolution,
        min_size=min_size,
        method=method,
    )


_IMAGES = (
    "page",
    "channel_axis",
    "rgb",
    "spacing",
    "mask",
    "mask_nan",
    "kind",
    "features",
)
_MARKS = ("marks", "figure_colour", "hints", "quiet")


@_command(*_IMAGES, *_MARKS, "model", "box", "must_link", "cannot_link", "prefer", "background")
def objects(
    inputs: Inputs,
    options: Options,
    outputs: Outputs,
    min_size: Annotated[
        int | None, Option(metavar="N", help="The fewest pixels in an object; chosen if left out.")
    ] = None,
    split: Annotated[bool, Option(help="Part objects that touch.")] = True,
    scheduler: Scheduler = None,
) -> None:
    """Find, count and measure every object of a kind."""
    settings = {"scheduler": scheduler, "min_size": min_size, "split": split}
    _run("objects", inputs, outputs, options, **settings)


@_command(*_IMAGES, *_MARKS)
def learn(
    inputs: Inputs,
    options: Options,
    output: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The model, as JSON.")],
    names: Annotated[
        str | None, Option(metavar="A,B,...", help="The classes' names, in the order of their ids.")
    ] = None,
) -> None:
    """Learn classes from marked or painted images, for --model."""
    from popout.cli.learn import teach

    teach(inputs, output, names, options)


@_command()
def embed(
    source: Annotated[Path, Argument(metavar="INPUT", help="An image, volume, table or matrix.")],
    options: Options,
    output: Annotated[
        list[str],
        Option(
            "-o",
            "--output",
            metavar="OUT",
            help="Vectors, as npy, npz, tif, nii, nrrd or csv; png draws them.",
        ),
    ],
    n: Annotated[int, Option("-n", metavar="N", help="The number of eigenvectors.")] = 6,
    overlay: Annotated[str | None, Option(metavar="FILE", help="A picture of the vectors.")] = None,
) -> None:
    """Compute the spectral coordinates."""
    _run("embed", [source], Outputs(output, overlay), options, n=n)


_READING = (*_IMAGES, "columns", "decimal", "header", "metric", "standardise", "directed")


@_command(*_READING, "hints", "quiet")
def replay(
    inputs: Inputs,
    options: Options,
    outputs: Outputs,
    only_done: Annotated[bool, Option("--only-done", help="Leave out untouched inputs.")] = False,
) -> None:
    """Give the labels that popout paint shows."""
    _run("replay", inputs, outputs, options, only_done=only_done)


@_command(*_READING, "hints")
def paint(
    source: Annotated[
        Path, Argument(metavar="INPUT", help="A picture, volume, table, network or folder.")
    ],
    options: Options,
    port: Annotated[
        int, Option(metavar="N", help="A free one if left out.", show_default=False)
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Paint hints on a local page, and watch the groups follow."""
    from popout.cli.paint import serve

    serve(source, port, not no_browser, options)


@app.command()
def demo(output: Annotated[Path, Option("-o", "--output", metavar="DIR")] = Path("demo")) -> None:
    """Recompute the two papers' experiments as a picture gallery."""
    from popout.cli.progress import showing_progress
    from popout.demo.page import write_gallery

    with showing_progress(quiet=False) as say:
        say(str(write_gallery(output, say)))


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 on success, 2 for bad input and 1 otherwise, with one line and no traceback."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a file name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.disable(logging.WARNING)  # The image libraries log what their errors then repeat.
    # As Ctrl-C does, so that drafts of outputs are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = typer.main.get_command(app).main(
            arguments or ["--help"], "popout", standalone_mode=False
        )
        # Typer turns Ctrl-C into the status 130.
        status, message = (1, "interrupted") if status == 130 else (status or 0, "")
    except (KeyboardInterrupt, typer.Abort):
        status, message = 1, "interrupted"
    except MemoryError:
        status, message = 1, "out of memory"
    except Exception as error:
        if hasattr(error, "format_message"):  # Typer's error for a mistake in the options.
            status, message = 2, error.format_message()
        else:
            status = 2 if isinstance(error, InputError) else 1
            message = str(error) or type(error).__name__
    if message:
        print(f"popout: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(status)
