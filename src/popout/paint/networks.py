"""Loading pretrained networks on threads of their own, so that a solve can give up waiting."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import NamedTuple

from popout.engine.control import checkpoint
from popout.errors import InputError
from popout.evidence.object_model.segmented import segmenter_of
from popout.files.hints.painting import Painting
from popout.levels.tiled import InMemory
from popout.paint.paintings import stamp_of
from popout.problem import Problem
from popout.scenes.features import load_network
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.scenes.segmenter import load_segmenter

_STALLED = 5.0  # Seconds without a byte.


class _Network(NamedTuple):
    title: str
    load: Callable[[str], object]
    megabytes: int


NETWORKS = {
    "dinov2": _Network("DINOv2", load_network, 88),
    "sam2": _Network("the object model", load_segmenter, 156),
}
_loads: dict[str, tuple[Future[object], int]] = {}  # Each with the time when it began.


def wait_for(painting: Painting) -> None:
    if painting.object_model and painting.verb != "objects":
        _wait_for(painting.object_model)
    if painting.features != "colour" and (painting.verb != "objects" or painting.model):
        _wait_for(painting.features)


def prepare(painting: Painting, scene: Scene) -> None:
    """The object model reads the photo before the first click, which then is quick too."""
    if painting.object_model and painting.verb != "objects" and isinstance(scene, Image):
        segmenter_of(painting.object_model, InMemory(scene, Problem(scene)), scene.coarse)


def _wait_for(name: str) -> None:
    network = NETWORKS[name]
    fresh = Future[object]()
    load, began = _loads.setdefault(name, (fresh, time.time_ns()))
    if load is fresh:
        threading.Thread(target=_load, args=(name, load), daemon=True).start()
    received, since = 0, time.monotonic()
    while not wait([load], 0.1).done:
        if received != (received := _received(began)):
            since = time.monotonic()
        step = f"Downloading {network.title}: {received / 1e6:.0f} of {network.megabytes} MB"
        step = step if received else f"Loading {network.title}, which is downloaded on first use"
        if (idle := time.monotonic() - since) > _STALLED * (1 if received else 6):
            step += f". Nothing has come for {idle:.0f} s; choose Colour to go on without it"
        checkpoint(step)
    if (error := load.exception()) is not None:
        _loads.pop(name, None)
        raise InputError(
            f"{network.title} could not be loaded. Choose it again to retry, or choose Colour to "
            f"go on without it. The cause: {error}"
        )


def _load(name: str, load: Future[object]) -> None:
    try:
        load.set_result(NETWORKS[name].load(name))
    except Exception as error:
        load.set_exception(error)


def _received(began: int) -> int:
    """The bytes of the latest unfinished download in the hub's cache, unless it is older."""
    try:
        from huggingface_hub.constants import HF_HUB_CACHE
    except ImportError:  # The load says which extra is missing.
        return 0
    stamps = filter(None, map(stamp_of, Path(HF_HUB_CACHE).glob("*/blobs/*.incomplete")))
    changed, size, *_ = max(stamps, default=(0, 0))
    return size if changed >= began else 0
