"""One open input: its scene, its painting, and the answer that a thread keeps up with it."""

import itertools
import math
import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import popout as po
from popout.engine.control import checkpoint, watching
from popout.errors import Cancelled, InputError
from popout.files.hints.painting import Painting, Thing
from popout.paint import networks
from popout.paint.answer import Answer
from popout.paint.charts import Chart
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.results import Embedding

_LARGE = 1_000_000  # Pixels: past this, the coarse scene answers first.
_revisions = itertools.count(1)


@dataclass
class Tab:
    """What one tab paints with: a thing, a new one, or the object at an element."""

    thing: Thing | None = None
    wants_new: bool = False
    element: int | None = None


class Document:
    painting: Painting

    def __init__(self, path: Path, stamp: tuple[int, ...], scene: Scene) -> None:
        self.path, self.stamp, self.scene = path, stamp, scene
        self.answer: Answer | None = None
        self.coarse: Answer | None = None
        self.error: Exception | None = None
        self.step, self.is_busy, self.revision = "", False, 0
        self.asked_at = time.monotonic()
        self.tabs: dict[str, Tab] = defaultdict(Tab)
        self.authors: list[str] = []  # The tabs that made the last steps of the history.
        self._recipe: object = None
        self._turn = 0
        self._embeddings: dict[Scene, Embedding] = {}
        self._changed, self._solving = threading.Condition(), threading.Lock()

    @cached_property
    def chart(self) -> Chart:
        return Chart(self.scene)

    def follow(self, painting: Painting) -> None:
        with self._changed:
            if self.revision and painting == self.painting:
                return
            self.painting = painting
            settings = painting.verb, painting.k, painting.features, painting.object_model
            recipe = painting.strokes, painting.classes, painting.removed, painting.model, settings
            if recipe != self._recipe:
                self._recipe = recipe
                self.solve_again()
            self.announce()

    def solve_again(self) -> None:
        """Any solve that is running or waiting stops."""
        with self._changed:
            self._turn += 1
            self.is_busy, self.step = True, ""
            threading.Thread(
                target=self._solve, args=(self.painting, self._turn), daemon=True
            ).start()

    def close(self) -> None:
        with self._changed:
            self._turn += 1
            self.is_busy, self.error = False, Cancelled("the file was closed; try again")
            self.announce()

    def announce(self) -> None:
        with self._changed:
            self.revision = next(_revisions)
            self._changed.notify_all()

    def news(self, seen: int, seconds: float) -> tuple[int, bool]:
        """The revision and whether a solve runs, once that has got past the revision `seen`."""
        with self._changed:
            self._changed.wait_for(lambda: self.revision != seen or not self.is_busy, seconds)
            return self.revision, self.is_busy

    def wait(self, seconds: float) -> bool:
        """Whether the solve ended in time, well or not. A task that waits for it can be stopped."""
        deadline = time.monotonic() + seconds
        with self._changed:
            while not self._changed.wait_for(lambda: not self.is_busy, 0.1):
                checkpoint(self.step)
                if time.monotonic() > deadline:
                    return False
            return True

    def settled(self, seconds: float = math.inf) -> Answer:
        """The answer to the painting as it stands."""
        with self._changed:
            if not self.wait(seconds):
                raise InputError("there is no result yet; try again once it shows")
            if self.error is not None:
                raise self.error
            assert self.answer is not None
            return self.answer

    def embedding(self) -> Embedding:
        """Of the scene without hints, with the features that the result went by."""
        scene = self.answer.result.scene if self.answer else self.scene
        scene = scene.coarse if isinstance(scene, Image) else scene
        if scene not in self._embeddings:
            self._embeddings[scene] = po.embed(scene, n=min(6, scene.size - 1))
        return self._embeddings[scene]

    def _solve(self, painting: Painting, turn: int) -> None:
        def watch(step: str) -> bool:
            if turn == self._turn:
                self.step = step
            return turn != self._turn

        scene, answer, failure = self.scene, None, None
        try:
            with watching(watch):
                # Outside the lock, so that a stalled download holds up no other solve.
                networks.wait_for(painting)
                with self._solving:
                    networks.prepare(painting, scene)
                    if isinstance(scene, Image) and scene.size > _LARGE and _has_preview(painting):
                        with suppress(InputError):  # Hints may clash on blocks and not on pixels.
                            self._publish(turn, self._answer(scene.coarse, painting), None, True)
                    answer = self._answer(scene, painting)
        except Exception as error:
            failure = error
        self._publish(turn, answer, failure, False)

    def _answer(self, scene: Scene, painting: Painting) -> Answer:
        return Answer(po.replay(scene, painting), painting, self.answer)

    def _publish(
        self, turn: int, answer: Answer | None, error: Exception | None, is_coarse: bool
    ) -> None:
        with self._changed:
            if turn == self._turn:
                self.answer, self.error, self.is_busy = answer or self.answer, error, is_coarse
                if is_coarse or not _has_preview(self.painting):
                    self.coarse = answer if is_coarse else None
                self.announce()


def _has_preview(painting: Painting) -> bool:
    """Objects and models go by the pixels themselves."""
    return painting.verb != "objects" and not (painting.model or painting.object_model)
