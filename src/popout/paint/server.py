"""The routes of the page. Inputs are addressed by number, so no request can name a path."""

import mimetypes
import tempfile
import threading
from collections.abc import Awaitable, Callable
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from popout import plot
from popout.errors import Cancelled, InputError
from popout.files import write
from popout.files.rasters import stem_of
from popout.paint import views
from popout.paint.document import Document
from popout.scenes.image import Image
from popout.verbs.saving import Style, meaning_of, writers

_PAGE = {"": "index.html"} | {
    name: name for name in ("style.css", "app.js", "server.js", "stage.js", "pen.js")
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_KEPT_OPEN = 2


class Library:
    """The inputs, of which the latest few stay open."""

    def __init__(self, paths: list[Path], open_document: Callable[[Path], Document]) -> None:
        self.paths, self._open_document = paths, open_document
        self._documents: dict[int, Document] = {}
        self._lock = threading.Lock()

    def __getitem__(self, number: int) -> Document:
        if not 0 <= number < len(self.paths):
            raise InputError("there is no such input")
        with self._lock:
            if number not in self._documents:
                self._documents[number] = self._open_document(self.paths[number])
            self._documents[number] = self._documents.pop(number)  # Now the latest.
            for old in list(self._documents)[:-_KEPT_OPEN]:
                self._documents.pop(old).supersede()
            return self._documents[number]


def make_app(library: Library, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    @app.middleware("http")
    async def guard(request: Request, handle: Callable[[Request], Awaitable[Response]]) -> Response:
        headers = request.headers
        origin = headers.get("origin", f"http://{headers.get('host')}")
        foreign = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site") and request.url.path != "/"
        )
        if headers.get("host") not in hosts or origin != f"http://{headers['host']}" or foreign:
            return JSONResponse({"error": "only popout's own page may ask"}, 403)
        try:
            response = await handle(request)
        except Cancelled:
            response = JSONResponse({"superseded": True})
        except Exception as error:
            response = JSONResponse(
                {"error": str(error) or type(error).__name__},
                400 if isinstance(error, InputError) else 500,
            )
        response.headers.update(_HEADERS)
        return response

    @app.get("/inputs")
    def inputs() -> Any:
        return {
            "names": [path.name for path in library.paths],
            "colours": plot.colours_of(np.arange(256)).tolist(),
        }

    @app.get("/inputs/{number}")
    def describe(number: int) -> Response:
        document = library[number]
        scene, common = (
            document.scene,
            {"painting": document.painting().as_json(), "hints": str(document.hints)},
        )
        if isinstance(scene, Image):
            return JSONResponse(
                common
                | {"aspect": scene.spacing[-2] / scene.spacing[-1], "large": document.is_large}
            )
        return JSONResponse(common | {"points": scene.coordinates.tolist()})

    @app.post("/inputs/{number}/edit")
    def edit(number: int, change: dict[str, Any]) -> Response:
        return JSONResponse(library[number].edit(change).as_json())

    @app.post("/inputs/{number}/solve")
    def solve(number: int, coarse: bool = False) -> Any:
        result = library[number].solve(coarse)
        sizes = np.bincount(result.labels.ravel())[1:]
        return {
            "count": int(np.count_nonzero(sizes)),
            "share": float(sizes.sum() / result.labels.size),
            "notes": result.report.notes,
        }

    @app.get("/inputs/{number}/step")
    def step(number: int) -> Any:
        return {"step": library[number].step}

    @app.get("/inputs/{number}/view/{view}")
    def view(number: int, view: str, slice: int = 0, low: float = 0, high: float = 1) -> Response:
        document = library[number]
        if view == "backdrop" and isinstance(document.scene, Image):
            return Response(
                views.backdrop(document.scene, slice, low, high), media_type="image/png"
            )
        return Response(views.layer(document, view, slice), media_type="image/png")

    @app.get("/inputs/{number}/export/{what}")
    def export(number: int, what: str) -> Response:
        name, content = _export(library[number], what)
        return Response(
            content,
            headers={"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}"},
            media_type="application/octet-stream",
        )

    @app.get("/{name:path}")
    def page(name: str) -> Response:
        if name not in _PAGE:
            return JSONResponse({"error": "there is no such page"}, 404)
        kind = "text/javascript" if name.endswith(".js") else mimetypes.guess_type(_PAGE[name])[0]
        return Response(
            resources.files("popout.paint").joinpath("page", _PAGE[name]).read_bytes(),
            media_type=kind,
        )

    return app


def _export(document: Document, what: str) -> tuple[str, bytes]:
    if what not in ("labels", "cutout", "coco"):
        raise InputError("the exports are labels, cutout and coco")
    scene, path = document.scene, document.path
    volume = ".nii.gz" if scene.source and scene.source.affine is not None else ".tif"
    suffix = ".json" if what == "coco" else {1: ".csv", 2: ".png", 3: volume}[len(scene.shape)]
    name = f"{stem_of(path)}-{what}{suffix}"
    kind = "cutout" if what == "cutout" else "labels"
    write.check_format(kind, scene, Path(name))
    result, classes = document.solve_cold(), document.painting().classes
    meaning = meaning_of(result).called(dict(enumerate(classes, 1)))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / f"export{suffix}"
        writers(result, kind, file, Style(), meaning)[file](file)
        return name, file.read_bytes()
