"""Showing that long work is going on."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from popout.engine.control import watching

_LOG_EVERY = 3.0  # Seconds between lines, where there is no terminal to redraw.


@contextmanager
def showing_progress(quiet: bool) -> Iterator[Callable[[str], None]]:
    """Shows the engine's steps on standard error, and gives a function that says a lasting line on
    standard output."""
    if quiet:
        yield lambda line: None
    elif sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        console = Console(stderr=True)
        with console.status("reading") as status, watching(lambda step: status.update(Text(step))):
            yield print
    else:
        last = time.monotonic()

        def log(step: str) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY:
                last = time.monotonic()
                print(f"popout: {step}", file=sys.stderr)

        with watching(log):
            yield print
