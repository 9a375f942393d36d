"""One input, from its file to its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import popout as po
from popout.cli.inputs import files_named, read_biases, read_scene
from popout.cli.options import Options
from popout.files import write
from popout.files.outputs import Writer, check_outputs, write_all
from popout.files.painting import Painting, hints_file
from popout.scenes.scene import Scene


@dataclass(frozen=True)
class Job:
    verb: str
    source: Path
    outputs: tuple[tuple[str, Path], ...]  # What to write, and where.
    options: Options
    settings: dict[str, Any]  # For the verb.

    def run(self, say: Callable[[str], None]) -> str:
        """Returns a one-line summary."""
        inputs = [self.source, *files_named(self.options)]
        check_outputs([path for _, path in self.outputs], inputs)
        options, settings, painting = self.options, self.settings, None
        if options.hints is not None:
            painting = Painting.load(hints_file(self.source, options.hints))
            if options.features is None and painting.features != "colour":
                options = replace(options, features=painting.features)
            if self.verb == painting.verb == "groups" and settings["k"] is None:
                settings = settings | {"k": painting.k}
        scene = read_scene(self.source, options)
        assert scene.source is not None
        say(f"{self.source}: {'; '.join([_described(scene), *scene.source.notes])}")
        for what, path in self.outputs:
            write.check_format(what, scene, path)
        biases = read_biases(scene, options, self.verb, say)
        biases += painting.biases(scene, self.verb) if painting else []
        result = getattr(po, self.verb)(scene, *biases, **settings)
        for note in result.report.notes:
            say(f"note: {note}")
        write_all({path: _writer(what, result) for what, path in self.outputs}, inputs)
        return f"{self._found(result)} ({result.report.method}, {result.report.seconds:.2f} s)"

    def _found(self, result: Any) -> str:
        if self.verb == "embed":
            return f"eigenvalues {', '.join(f'{value:.4g}' for value in result.values)}"
        sizes = np.unique(result.labels[result.labels > 0], return_counts=True)[1]
        noun = "figure" if self.verb == "figure" else "group"
        if not len(sizes):
            return f"no {noun}"
        listed = ", ".join(map(str, sizes[:8])) + ", ..." * (len(sizes) > 8)
        noun += "s" * (len(sizes) > 1)
        return f"{len(sizes)} {noun} with {listed} of {result.labels.size} elements"


def _described(scene: Scene) -> str:
    if len(scene.shape) == 1:
        return f"{scene.size:,} {type(scene).__name__.lower().replace('graph', 'nodes')}"
    return f"{' x '.join(map(str, scene.shape[::-1]))} pixels"


def _writer(what: str, result: Any) -> Writer:
    if what == "vectors":
        return partial(write.write_vectors, result.scene, result.values, result.vectors)
    if what == "labels":
        return partial(write.write_labels, result.scene, result.labels, result.confidence)
    return partial(
        write.write_overlay if what == "overlay" else write.write_cutout,
        result.scene,
        result.labels,
    )
