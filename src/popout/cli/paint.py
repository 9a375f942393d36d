"""Starting the page's server."""

import contextlib
import shlex
import socket
import sys
import webbrowser
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from popout.cli.inputs import read_scene
from popout.cli.listing import is_folder, scene_files
from popout.cli.options import Options, Outputs
from popout.cli.run import run
from popout.errors import InputError, missing_extra
from popout.files.hints.painting_file import hints_file
from popout.files.outputs import check_outputs


def serve(source: Path, port: int, browser: bool, options: Options) -> None:
    server, listener = make_server(source, port, options)
    print(address := f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    if browser:
        webbrowser.open(address)
    with contextlib.suppress(KeyboardInterrupt):
        server.run([listener])


def make_server(source: Path, port: int, options: Options) -> tuple[Any, socket.socket]:
    try:
        from popout.paint.library import Library
        from popout.paint.paintings import NotNow, Paintings
        from popout.paint.server import Server
    except ImportError:
        raise missing_extra("paint needs FastAPI", "paint") from None
    if options.features not in (None, "colour", "dinov2"):
        raise InputError("the page goes by --features colour or dinov2")
    paths = scene_files(source, partial(print, file=sys.stderr)) if is_folder(source) else [source]
    _prepare_hints(source, paths, options.hints)
    plain = replace(options, features=None, quiet=True)

    def replay_all(outputs: list[str], table: str | None, only_done: bool) -> dict[Path, Any]:
        tally = run("replay", [source], Outputs(outputs, table=table), plain, only_done=only_done)
        return tally.rows if tally else {}

    paintings = Paintings(paths, options.hints, is_folder(source), options.features)
    library = Library(source, paintings, partial(read_scene, options=plain), replay_all)
    listener = _listener(port)
    try:
        # Bad input is refused here; in a folder, the page reports it and moves on.
        for key in () if is_folder(source) else library.paths:
            library[key]
    except NotNow as error:
        listener.close()
        raise InputError(str(error)) from None
    port = listener.getsockname()[1]
    again = shlex.join(
        ["popout", *sys.argv[1:], *["--port", str(port)] * ("--port" not in sys.argv)]
    )
    return Server(library, port, f"cd {shlex.quote(str(Path.cwd()))} && {again}"), listener


def _prepare_hints(source: Path, paths: list[Path], hints: Path | None) -> None:
    """A new name is a folder for a folder of inputs, or if it has no suffix."""
    try:
        if hints is not None and (is_folder(source) or not (hints.suffix or hints.exists())):
            if hints.is_file() or (hints.suffix == ".json" and not hints.exists()):
                raise InputError(f"{hints} is a file, and a folder of inputs needs a folder")
            if source.exists():
                hints.mkdir(parents=True, exist_ok=True)
        if source.exists():
            check_outputs([hints_file(paths[0], hints)], paths)
    except (InputError, OSError) as error:
        raise InputError(f"{error}; --hints says where to keep the strokes") from None


def _listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port {port} cannot be used ({error}); choose another with --port"
        ) from None
    # Without this, each small reply waits for the browser's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
