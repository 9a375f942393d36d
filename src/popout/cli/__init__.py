"""The command line."""

import functools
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
from popout.cli.options import Options
from popout.errors import InputError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Inputs = Annotated[
    list[Path], Argument(metavar="INPUT", help="Images, volumes, tables, matrices or folders.")
]
Labels = Annotated[
    list[str] | None,
    Option(
        "-o",
        "--output",
        metavar="OUT",
        help="Labels: png, tif, nii, nrrd, zarr, npy, csv, xlsx, h5ad or COCO json; or a folder.",
    ),
]
Overlay = Annotated[
    str | None, Option(metavar="FILE", help="A picture of the result on the scene.")
]
Cutout = Annotated[str | None, Option(metavar="FILE", help="The image without its ground.")]
Table = Annotated[
    str | None, Option(metavar="FILE", help="One row a group, for all inputs: csv, tsv or xlsx.")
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
    """Register a command whose `options` parameter stands for the shared options, or some."""
    shared = [
        p for p in inspect.signature(Options).parameters.values() if p.name in only or not only
    ]

    def register(command: Callable[..., None]) -> None:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]

        @functools.wraps(command)
        def expanded(**given: Any) -> None:
            command(options=Options(**{p.name: given.pop(p.name) for p in shared}), **given)

        expanded.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
        expanded.__annotations__ = {p.name: p.annotation for p in own + shared}
        app.command()(expanded)

    return register


def _run(
    verb: str,
    inputs: list[Path],
    labels: list[str] | None,
    overlay: str | None,
    cutout: str | None,
    table: str | None,
    options: Options,
    **settings: Any,
) -> None:
    from popout.cli.run import run

    outputs = [
        *(("labels", path) for path in labels or []),
        ("overlay", overlay),
        ("cutout", cutout),
        ("table", table),
    ]
    run(verb, inputs, outputs, options, **settings)


@_command()
def figure(
    inputs: Inputs,
    options: Options,
    output: Labels = None,
    overlay: Overlay = None,
    cutout: Cutout = None,
    table: Table = None,
    method: Method = None,
    prior: Annotated[
        str, Option(metavar="auto|centre|none", help="Where an image's figure is expected.")
    ] = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Find what stands out from the ground."""
    _run(
        "figure",
        inputs,
        output,
        overlay,
        cutout,
        table,
        options,
        scheduler=scheduler,
        method=method,
        prior=prior,
    )


@_command()
def groups(
    inputs: Inputs,
    options: Options,
    output: Labels = None,
    k: Annotated[
        int | None, Option("-k", metavar="K", help="The number of groups; chosen if left out.")
    ] = None,
    resolution: Annotated[
        float, Option(metavar="R", help="Without -k: above 1 for more groups, below for fewer.")
    ] = 1.0,
    min_size: Annotated[int, Option(metavar="N", help="The fewest elements in a group.")] = 1,
    overlay: Overlay = None,
    cutout: Cutout = None,
    table: Table = None,
    method: Method = None,
    scheduler: Scheduler = None,
) -> None:
    """Divide a scene into groups."""
    _run(
        "groups",
        inputs,
        output,
        overlay,
        cutout,
        table,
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
    "quiet",
)
_MARKS = ("marks", "figure_colour", "hints")


@_command(*_IMAGES, *_MARKS, "model", "box", "must_link", "cannot_link", "prefer", "background")
def objects(
    inputs: Inputs,
    options: Options,
    output: Labels = None,
    table: Table = None,
    overlay: Overlay = None,
    cutout: Cutout = None,
    min_size: Annotated[
        int | None, Option(metavar="N", help="The fewest pixels in an object; chosen if left out.")
    ] = None,
    split: Annotated[bool, Option(help="Part objects that touch.")] = True,
    scheduler: Scheduler = None,
) -> None:
    """Find, count and measure every object of a kind."""
    settings = {"scheduler": scheduler, "min_size": min_size, "split": split}
    _run("objects", inputs, output, overlay, cutout, table, options, **settings)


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
    from popout.cli.run import run

    run("embed", [source], [("vectors", path) for path in (*output, overlay)], options, n=n)


@_command(
    "hints",
    "features",
    "kind",
    "columns",
    "decimal",
    "header",
    "page",
    "channel_axis",
    "rgb",
    "spacing",
    "mask",
    "mask_nan",
)
def paint(
    source: Annotated[
        Path, Argument(metavar="INPUT", help="A photo, volume, table of 2-D points or folder.")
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
        message = "interrupted" if status == 130 else ""
    except (KeyboardInterrupt, typer.Abort):
        status, message = 1, "interrupted"
    except MemoryError:
        status, message = 1, "out of memory"
    except Exception as error:
        is_usage = hasattr(error, "format_message")
        status = 2 if is_usage or isinstance(error, InputError) else 1
        message = (
            error.format_message()
            if hasattr(error, "format_message")
            else str(error) or type(error).__name__
        )
    if message:
        print(f"popout: {' '.join(message.split())}", file=sys.stderr)
    sys.exit(min(status or 0, 2) if status != 130 else 1)
