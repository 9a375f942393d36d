"""One open input: its scene, its saved hints and its latest result."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import popout as po
from popout.bias.strokes import Stroke
from popout.errors import InputError
from popout.files.painting import Painting
from popout.scenes.image import Image
from popout.scenes.points import Points
from popout.verbs.results import Embedding, Grouping

_LARGE = 1_000_000  # Elements: past this, the coarse scene answers first.


class Document:
    def __init__(
        self, path: Path, hints: Path, read: Callable[[Path], Any], features: str | None
    ) -> None:
        scene = read(path)
        if not (
            isinstance(scene, Image)
            or (
                isinstance(scene, Points)
                and isinstance(scene.coordinates, np.ndarray)
                and scene.coordinates.shape[1] == 2
            )
        ):
            raise InputError(f"{path.name}: only pictures, volumes and 2-D points can be painted")
        if isinstance(scene, Points) and scene.mask is not None:
            raise InputError(f"{path.name}: rows with gaps cannot be painted; remove or fill them")
        self.path, self.hints, self.scene = path, hints, scene
        self.is_large = isinstance(scene, Image) and scene.size > _LARGE
        self.result: Grouping | None = None
        self.step = ""
        self._blank = Painting(scene.shape, features=features or "colour")
        self._scenes: dict[str, Any] = {"colour": scene}
        self._embeddings: dict[str, Embedding] = {}
        self._revision = 0
        self._editing, self._solving = threading.Lock(), threading.Lock()
        self._checked(self.painting())

    def painting(self) -> Painting:
        """From the file each time, so that a second page or server builds on this one's strokes."""
        return Painting.load(self.hints) if self.hints.exists() else self._blank

    def _checked(self, painting: Painting) -> Painting:
        if painting.shape != self.scene.shape:
            raise InputError(
                f"{self.hints.name} was painted on shape {painting.shape}, not {self.scene.shape}; "
                "move it away to start afresh"
            )
        return painting

    def edit(self, change: dict[str, Any]) -> Painting:
        with self._editing:
            painting = self._checked(self.painting())
            try:
                if "stroke" in change:
                    painting = painting.add(Stroke(**change["stroke"]))
                elif "settings" in change:
                    allowed = {
                        name: change["settings"][name]
                        for name in ("verb", "k", "features", "classes")
                        if name in change["settings"]
                    }
                    painting = replace(painting, **allowed)
                else:
                    painting = {"undo": painting.undo, "redo": painting.redo}[change["history"]]()
            except (TypeError, KeyError):
                raise InputError("that is not a change that popout knows") from None
            painting.save(self.hints)
            self.supersede()
            return painting

    def supersede(self) -> None:
        """Stop any solve that is running or waiting."""
        self._revision += 1

    def solve(self, coarse: bool) -> Grouping:
        """Starts from the last result, and raises Cancelled once a newer edit arrives."""
        revision = self._revision
        with self._solving:
            self.result = self._run(coarse, self.result, lambda: self._revision != revision)
            return self.result

    def solve_cold(self) -> Grouping:
        """As the command line would."""
        return self._run(False, None, None)

    def embedding(self) -> Embedding:
        features = self.painting().features
        if features not in self._embeddings:
            scene = self._scene(features, self.is_large)
            self._embeddings[features] = po.embed(scene, n=min(6, scene.size - 1))
        return self._embeddings[features]

    def _run(
        self, coarse: bool, last: Grouping | None, cancel: Callable[[], bool] | None
    ) -> Grouping:
        painting = self.painting()
        scene = self._scene(painting.features, coarse and self.is_large)
        options = {"k": painting.k} if painting.verb == "groups" else {}
        start = last if last is not None and last.scene is scene else None
        return getattr(po, painting.verb)(
            scene,
            *painting.biases(scene),
            start=start,
            cancel=cancel,
            progress=self._note,
            **options,
        )

    def _note(self, step: str) -> None:
        self.step = step

    def _scene(self, features: str, coarse: bool) -> Any:
        if features not in self._scenes:
            if not isinstance(self.scene, Image):
                raise InputError("features are for pictures")
            self._scenes[features] = self.scene.with_features(features)
        return self._scenes[features].coarse if coarse else self._scenes[features]
