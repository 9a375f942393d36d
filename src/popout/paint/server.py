"""The routes of the page. Inputs are addressed by key, so no request can name a path."""

import json
import logging
import socket
import uuid
from collections.abc import Awaitable, Callable
from importlib import resources
from typing import Annotated, Any
from urllib.parse import quote

import uvicorn
from fastapi import Body, FastAPI, Query, Request, Response
from fastapi.responses import JSONResponse

from popout.errors import InputError
from popout.paint import edits, exports, state, teaching, views, words
from popout.paint.document import Document
from popout.paint.library import Library
from popout.paint.paintings import NotNow
from popout.scenes.image import Image

_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_WAIT = 0.4  # Seconds that a request for the state waits for a running solve.
_BYTES = "application/octet-stream"


class Server(uvicorn.Server):
    """`command` starts it again."""

    def __init__(self, library: Library, port: int, command: str) -> None:
        app, self._library = _app(library, port, command), library
        super().__init__(
            uvicorn.Config(app, lifespan="off", log_level="error", timeout_graceful_shutdown=1)
        )

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """A running task would keep the process alive, and a request that is cut off is no fault
        to print."""
        self._library.is_stopping = True
        logging.getLogger("uvicorn.error").setLevel(logging.CRITICAL)
        await super().shutdown(sockets)


def _app(library: Library, port: int, command: str) -> FastAPI:
    app, run = FastAPI(openapi_url=None), uuid.uuid4().hex
    page = {file.name: file for file in resources.files("popout.paint").joinpath("page").iterdir()}
    _guard(app, port)

    def state_of(document: Document, tab: str, seen: int) -> dict[str, Any]:
        """The painting is left out if the tab has `seen` this revision."""
        revision, is_busy = document.news(seen, _WAIT)
        return {
            "run": run,
            "version": state.version_of(document),
            "revision": revision,
            "listing": library.changes,
            "step": words.step(document.step) if is_busy else None,
            "task": library.task,
            "painting": None if seen == revision else state.painting_state(library, document, tab),
        }

    @app.get("/inputs")
    def inputs() -> Response:
        ramps = {view: views.ramp(view) for view in views.COLOUR_MAPS}
        said = {"run": run, "command": command, "is_folder": library.paintings.is_folder}
        return _json(said | {"files": library.listing(), "ramps": ramps})

    @app.post("/survey")
    def survey() -> Response:
        return _json({"left": library.survey()})

    @app.get("/inputs/{key}")
    def describe(key: str) -> Response:
        return _json(state.scene_state(library, library[key]))

    @app.get("/inputs/{key}/state")
    def follow(key: str, tab: str = "", seen: int = 0) -> Response:
        return _json(state_of(library[key], tab, seen))

    @app.post("/inputs/{key}/edit/{action}")
    def edit(
        key: str,
        action: str,
        id: str,
        given: Annotated[dict[str, Any], Body()],
        tab: str = "",
        version: str = "",
    ) -> Response:
        reply = edits.apply(library, key, tab, id, version, action, given)
        return _json(state_of(library[key], tab, 0) | reply)

    @app.get("/inputs/{key}/thumbnail")
    def thumbnail(key: str) -> Response:
        return Response(library.thumbnail(key), media_type="image/png")

    @app.get("/inputs/{key}/places")
    def places(key: str, axes: Annotated[list[int] | None, Query()] = None) -> Response:
        if isinstance((document := library[key]).scene, Image):
            raise InputError("an image has pixels, not places")
        return Response(
            document.chart.places(axes or []).astype("<f8").tobytes(), media_type=_BYTES
        )

    @app.get("/inputs/{key}/backdrop")
    def backdrop(
        key: str, axis: int = 0, slice: int = 0, low: float = 0, high: float = 1
    ) -> Response:
        if not isinstance(scene := library[key].scene, Image):
            raise InputError("only an image has a backdrop")
        picture = views.backdrop(scene, axis, slice, low, high)
        return Response(views.png(picture), media_type="image/png")

    @app.get("/inputs/{key}/view/{view}")
    def view(key: str, view: str, axis: int = 0, slice: int = 0, picked: int = 0) -> Response:
        kind = "image/png" if isinstance((document := library[key]).scene, Image) else _BYTES
        return Response(views.layer(document, view, axis, slice, picked), media_type=kind)

    @app.post("/inputs/{key}/teach")
    def teach(key: str) -> Response:
        with library.working("Teaching"):
            return _json({"notice": teaching.teach(library, library[key])})

    @app.post("/inputs/{key}/forget")
    def forget(key: str) -> Response:
        if library.paintings.shared().model is not None:
            library.paintings.propose(None)
        library[key].announce()
        return _json({"notice": "Untouched files no longer get a proposal."})

    @app.post("/stop")
    def stop() -> Response:
        library.is_stopping = True
        return _json({})

    @app.post("/inputs/{key}/export/{what}")
    def export(key: str, what: str) -> Response:
        with library.working("Exporting"):
            return _download(exports.of_one(library, library[key], what))

    @app.post("/export/{what}")
    def export_all(what: str, only_done: bool = False) -> Response:
        with library.working("Exporting"):
            return _download(exports.of_all(library, what, only_done))

    @app.get("/{name:path}")
    def page_file(name: str) -> Response:
        if (name := name or "index.html") not in page:
            return JSONResponse({"error": "There is no such page."}, 404)
        return Response(page[name].read_bytes(), media_type=_KINDS[name.rpartition(".")[2]])

    return app


def _guard(app: FastAPI, port: int) -> None:
    """Only the page itself is answered, and any failure is one line for it to show."""
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.middleware("http")
    async def guard(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        headers = request.headers
        origin = headers.get("origin", f"http://{headers.get('host')}")
        foreign = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        )
        if headers.get("host") not in hosts or origin != f"http://{headers['host']}" or foreign:
            return JSONResponse({"error": "Only popout's own page may ask."}, 403)
        try:
            response = await handle(request)
        except Exception as error:
            status = {InputError: 400, NotNow: 503}.get(type(error), 500)
            response = _json({"error": words.error(error)}, status)
        response.headers.update(_HEADERS)
        return response


def _json(content: Any, status: int = 200) -> Response:
    """In ASCII, since a file's name need not be valid UTF-8."""
    return Response(json.dumps(content), status, media_type="application/json")


def _download(export: exports.Export) -> Response:
    said = {"name": export.name, "notice": export.notice, "has_names": export.has_names}
    headers = {"Popout-Export": quote(json.dumps(said))}
    return Response(export.content, headers=headers, media_type=_BYTES)
