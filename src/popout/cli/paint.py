"""Starting the page's server."""

import contextlib
import socket
import sys
import webbrowser
from dataclasses import replace
from functools import partial
from pathlib import Path

from popout.cli.inputs import read_scene
from popout.cli.listing import is_folder, scene_files
from popout.cli.options import Options
from popout.errors import InputError
from popout.files.outputs import check_outputs
from popout.files.painting import hints_file


def serve(source: Path, port: int, browser: bool, options: Options) -> None:
    try:
        import uvicorn

        from popout.paint.document import Document
        from popout.paint.server import Library, make_app
    except ImportError:
        raise InputError(
            'paint needs FastAPI: run pip install ".[paint]" in popout\'s folder'
        ) from None
    paths = scene_files(source, partial(print, file=sys.stderr)) if is_folder(source) else [source]
    if is_folder(source) and options.hints is not None and not options.hints.is_dir():
        raise InputError(
            f"for a folder of inputs, --hints must be an existing folder, and {options.hints} is "
            "not"
        )
    try:
        check_outputs([hints_file(paths[0], options.hints)], paths)
    except InputError as error:
        raise InputError(f"{error}; --hints says where to keep the strokes") from None

    def open_document(path: Path) -> Document:
        plain = replace(options, features=None)
        return Document(
            path,
            hints_file(path, options.hints),
            lambda each: read_scene(each, plain),
            options.features,
        )

    library = Library(paths, open_document)
    if not is_folder(source):
        library[0]  # Bad input is refused here; in a folder, the page reports it and moves on.
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port {port} cannot be used ({error}); choose another with --port"
        ) from None
    # Without this, each small reply waits for the browser's delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port = listener.getsockname()[1]
    print(address := f"http://127.0.0.1:{port}/", flush=True)
    if browser:
        webbrowser.open(address)
    settings = uvicorn.Config(
        make_app(library, port), log_level="error", timeout_graceful_shutdown=1
    )
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.Server(settings).run([listener])
