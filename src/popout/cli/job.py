"""One input, from its file to its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

import popout as po
from popout.bias.bias import Bias
from popout.cli.finding import Finding
from popout.cli.inputs import (
    files_named,
    is_annotations,
    is_colour,
    layout_of,
    read_biases,
    read_scene,
)
from popout.cli.meanings import meaning_for
from popout.cli.options import Options
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.files import write
from popout.files.datasets.formats import DATASETS
from popout.files.hints.annotated import NamedBox
from popout.files.hints.painting import Painting
from popout.files.hints.painting_file import file_to_replay, painting_to_replay
from popout.files.images.zarrs import is_zarr, open_zarr
from popout.files.outputs import check_outputs, write_all
from popout.files.reading import reading
from popout.files.suffixes import ZARR, suffix_of
from popout.files.tables.sheets import write_table
from popout.scenes.outline import Outline
from popout.scenes.scene import Scene
from popout.verbs.painted.first_painting import first_painting
from popout.verbs.saving import Style, instances_of, writers

# The options that do not need the whole scene in memory.
_IN_CHUNKS = (
    *("marks", "box", "must_link", "cannot_link", "prefer", "background", "shape", "attend"),
    *("model", "mask", "mask_nan", "channel_axis", "spacing", "rgb", "decimal", "quiet"),
)


@dataclass(frozen=True)
class Job:
    verb: str
    source: Path
    outputs: tuple[tuple[str, Path], ...]  # What to write, and where.
    options: Options
    settings: dict[str, Any]  # For the verb.
    fault: str | None = None  # Why it cannot run, if that is known already.
    keeps_table: bool = False  # Whether its finding holds the table, for one of many inputs.
    keeps_instances: bool = False
    style: Style = field(default_factory=Style)
    names: str | None = None  # Of the classes in a data set.

    @property
    def read(self) -> list[Path]:
        return [self.source, *files_named(self.options), *filter(None, [self.painted])]

    @property
    def painted(self) -> Path | None:
        """The painting to replay. In a folder, some inputs may have none."""
        is_asked = self.options.hints is not None or self.verb == "replay"
        return file_to_replay(self.source, self.options.hints) if is_asked else None

    @property
    def is_done(self) -> bool:
        """Whether it is done on the paint page. Damaged hints count, so that they are reported."""
        try:
            return self.painted is not None and Painting.load(self.painted).is_done
        except InputError:
            return True

    @property
    def written(self) -> list[Path]:
        return [path for _, path in self.outputs]

    @property
    def is_chunked(self) -> bool:
        """Whether it can run without reading its scene whole."""
        options, settings = self.options, self.settings
        others = [each for each in fields(options) if each.name not in _IN_CHUNKS]
        return (
            [(what, suffix_of(path)) for what, path in self.outputs if what != "table"]
            == [("labels", ZARR)]
            and all(map(is_zarr, filter(None, (self.source, *self._stored_hints.values()))))
            and all(getattr(options, each.name) == each.default for each in others)
            and not (self.keeps_instances or any(map(is_annotations, options.box or [])))
            and settings.get("method") is None
            and self.verb != "replay"
            and (self.verb != "groups" or settings["min_size"] == settings["resolution"] == 1)
        )

    @property
    def _stored_hints(self) -> dict[str, Any]:
        """The files of the hints that are as large as the image, by `in_chunks`'s keywords."""
        options, prefer = self.options, self.options.prefer
        preference = None if prefer is None or is_colour(prefer) else Path(prefer)
        return {name: getattr(options, name) for name in ("marks", "mask", "background")} | {
            "preference": preference
        }

    def anchored(self) -> "Job":
        """With absolute paths, for a worker that runs in another folder."""

        def absolute(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(absolute, value))
            is_path = isinstance(value, Path) or (
                isinstance(value, str) and Path(value) in named and Path(value).exists()
            )
            return type(value)(Path(value).absolute()) if is_path else value

        named = files_named(self.options)
        options = Options(**{name: absolute(value) for name, value in vars(self.options).items()})
        outputs = tuple((what, path.absolute()) for what, path in self.outputs)
        return replace(self, source=self.source.absolute(), outputs=outputs, options=options)

    def run(self, say: Callable[[str], None], scheduler: str | None = None) -> Finding:
        if self.fault is not None:
            raise InputError(self.fault)
        check_outputs(self.written, self.read)
        finding = self._in_chunks(say, scheduler) if self.is_chunked else self._in_memory(say)
        for note in finding.notes:
            say(f"note: {note}")
        return finding

    def _in_chunks(self, say: Callable[[str], None], scheduler: str | None) -> Finding:
        options, stored, layout = self.options, self._stored_hints, layout_of(self.options)
        with reading(self.source):
            shape = open_zarr(self.source, None, layout.get("channel_axis", "auto")).shape
        small = replace(
            options,
            marks=None,
            background=None,
            prefer=None if stored["preference"] else options.prefer,
        )
        tables = [path for what, path in self.outputs if what == "table"]
        for path in tables:
            write.check_format("table", Outline(shape), path)
        names = ("min_size", "split") if self.verb == "objects" else ("k", "prior")
        found = po.in_chunks(
            cast(Any, self.verb),
            self.source,
            self.written[0],
            *read_biases(Outline(shape), small, self._verb_for_hints, say),
            mask_nan=options.mask_nan,
            scheduler=scheduler,
            **stored,
            **layout,
            **{name: self.settings[name] for name in names if name in self.settings},
        )
        write_all({path: partial(write_table, found.table()) for path in tables}, self.read)
        return self._finding(self.verb, found, list(found.sizes.values()))

    @property
    def _lists_instances(self) -> bool:
        return self.keeps_instances or any(suffix_of(path) in DATASETS for path in self.written)

    @property
    def _verb_for_hints(self) -> str:
        """Objects take the hints of a figure."""
        return "figure" if self.verb == "objects" else self.verb

    def _finding(self, verb: str, result: Any, sizes: list[int]) -> Finding:
        finding = Finding.of_groups(verb, sizes, result.labels.shape, result.report)
        return replace(finding, table=result.table().to_dict("list") if self.keeps_table else None)

    def _in_memory(self, say: Callable[[str], None]) -> Finding:
        options, settings = self.options, self.settings
        painting = painting_to_replay(self.painted) if self.painted else None
        if painting and self.verb == "embed" and painting.features != "colour":
            options = replace(options, features=options.features or painting.features)
        scene = read_scene(self.source, options)
        assert scene.source is not None
        say(f"{self.source}: {'; '.join([_described(scene), *scene.source.notes])}")
        for what, path in self.outputs:
            write.check_format(what, scene, path, self.style.backdrop)
        biases = read_biases(scene, options, self._verb_for_hints, say)
        settings = settings | ({"device": options.device} if options.device else {})
        painting = self._painting_for(scene, painting)
        verb = painting.verb if painting and self.verb == "replay" else self.verb
        if verb == "embed":
            painted = painting.biases(scene, verb) if painting else []
            return self._embed(scene, [*biases, *painted], settings)
        result = po.replay(scene, painting, *biases, verb=verb, **settings) if painting else None
        if result:
            biases = list(result._hints)
            if self.names and verb != "groups" and len(set(result.class_names.values())) == 1:
                result = replace(result, class_names={})  # --names renames the one class.
        # Before solving, so that a mistake in --names costs no wait.
        meaning = meaning_for(verb, biases, painting, self.names) if self._lists_instances else None
        result = result or getattr(po, verb)(scene, *biases, **settings)
        instances = instances_of(result, meaning) if self.keeps_instances else None
        files = [writers(result, what, path, self.style, meaning) for what, path in self.outputs]
        write_all({path: writer for each in files for path, writer in each.items()}, self.read)
        ids, sizes = np.unique(result.labels[result.labels > 0], return_counts=True)
        finding = self._finding(verb, result, sizes.tolist())
        notes = _empty_boxes(biases, ids) if verb == "figure" else ()
        if painting and painting.verb != verb and painting.is_done:
            notes += (
                f"the hints were painted for {painting.verb}, so these are not the page's labels; "
                "popout replay gives those",
            )
        return replace(finding, instances=instances, notes=finding.notes + notes)

    def _embed(self, scene: Scene, biases: list[Bias], settings: dict[str, Any]) -> Finding:
        result = po.embed(scene, *biases, **settings)
        vectors = partial(write.write_vectors, scene, result.values, result.vectors)
        write_all(dict.fromkeys(self.written, vectors), self.read)
        values, report = ", ".join(f"{value:.4g}" for value in result.values), result.report
        return Finding(f"eigenvalues {values}", report.method, report.seconds, report.notes)

    def _painting_for(self, scene: Scene, saved: Painting | None) -> Painting | None:
        """An untouched input gets what the page shows for it."""
        if not (saved and saved.shape) and (saved or self.verb == "replay"):
            saved = first_painting(scene, saved)
        # --features is in the scene already, so the painting must not add its own.
        return replace(saved, features="colour") if saved and self.options.features else saved


def _empty_boxes(biases: list[Bias], ids: Array) -> tuple[str, ...]:
    boxes = enumerate((bias for bias in biases if isinstance(bias, po.Box)), 1)
    return tuple(
        f"{box}{f' of {box.name}' if isinstance(box, NamedBox) else ''} has no figure of its own"
        for id, box in boxes
        if id not in ids
    )


def _described(scene: Scene) -> str:
    if len(scene.shape) == 1:
        elements = "nodes" if isinstance(scene, po.Graph) else type(scene).__name__.lower()
        return f"{scene.shape[0]:,} {elements}"
    return f"{' x '.join(map(str, scene.shape[::-1]))} pixels"
