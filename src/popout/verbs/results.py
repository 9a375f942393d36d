"""What the verbs return."""

import os
import pathlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from popout.bias.bias import Bias
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.levels.tiled import InMemory
from popout.problem import Problem
from popout.rounding.groups import named
from popout.scenes.image import Image
from popout.scenes.scene import Scene
from popout.verbs.report import Report, reporting

if TYPE_CHECKING:
    import pandas as pd

Path = str | os.PathLike[str]


class Rounder(Protocol):
    """Rounds a solution again, and knows the hints that it has to obey."""

    @property
    def problem(self) -> Problem: ...

    def __call__(self, k: int | None, level: float | None) -> "Grouping": ...


@dataclass(frozen=True, eq=False, repr=False)
class Grouping:
    """The result of `figure`, `groups` or `objects`. Arrays are shaped like the scene.

    Attributes
    ----------
    labels : 0 is ground, masked out or unassigned; groups count from 1.
    confidence : a margin in [0, 1], not a probability.
    saliency : the continuous solution that `figure` cut at `level`; None for `groups`.
    strengths : each figure's saliency as a whole, in the order of their ids.
    class_names : each id's name, if the marks or a model gave names.
    """

    scene: Scene
    labels: Array
    confidence: Array
    report: Report
    saliency: Array | None = None
    level: float | None = None
    strengths: Array | None = None
    _recut: Rounder | None = None
    _warm: Array | None = None
    class_names: dict[int, str] = field(default_factory=dict)
    _hints: tuple[Bias, ...] = ()  # They may name the figures' classes.

    @property
    def names(self) -> Array:
        """Each element's class by name; by its id if the marks gave it none, and "" for 0."""
        return named(self.labels, self.class_names)

    def __repr__(self) -> str:
        return f"<Grouping of {self.scene!r} by {self.report.method}>"

    def cut(self, k: int | None = None, level: float | None = None) -> "Grouping":
        """Round the same solution again: into `k` groups or figures, or at another `level`."""
        if (k is None) == (level is None):
            raise InputError("cut takes either k or level")
        if self._recut is None:
            raise InputError(
                f"method {self.report.method!r} fixes its groups, so it has no other cut"
            )
        return replace(self._recut(k, level), _hints=self._hints)

    def matte(self) -> Array:
        """Alpha from 0 to 1 for all that is labelled, in float32 and shaped like the 2-D image.

        Marks that cover a quarter of both sides are a trimap, and all the rest is solved for.
        Otherwise a band along the border is, which widens where the edge is soft.
        """
        from popout.verbs.matte import matte_of

        problem = self._recut.problem if self._recut else Problem(self.scene)
        # Objects keep no problem, but their marked pixels are among the certain ones.
        held = self._recut is None and self.confidence >= 1
        with reporting(None, None, None):
            return matte_of(self._picture("a matte"), self.labels > 0, problem, held)

    def table(self) -> "pd.DataFrame":
        """One row a group, with its `label` and `size`; docs/objects.md lists the other columns."""
        from popout.measures.elements import element_table
        from popout.measures.regions import region_table

        if isinstance(self.scene, Image):
            rows = region_table(InMemory(self.scene, Problem(self.scene)), self.labels)
        else:
            rows = element_table(self.scene, self.labels)
        return with_names(rows, self.class_names)

    def cutout(self, backdrop: str | None = None, hard_edges: bool = False) -> Array:
        """The 2-D image without its ground: RGBA, or RGB on a `backdrop` such as "white".

        Its alpha is the `matte`, and the ground's colour is taken out of the fringe.
        """
        from popout.files.images.cutout import cutout_pixels
        from popout.verbs.saving import alpha_of

        return cutout_pixels(self._picture("a cut-out"), alpha_of(self, hard_edges), backdrop)

    def save(self, path: Path, run_lengths: bool = False) -> None:
        """Write the labels; the suffix picks the format. `run_lengths` replace COCO's polygons."""
        self._save("labels", path, run_lengths=run_lengths)

    def save_cutout(
        self, path: Path, backdrop: str | None = None, hard_edges: bool = False
    ) -> None:
        """Write the `cutout`, with the input's profile and dpi. TIFF and scans stay exact."""
        self._save("cutout", path, backdrop=backdrop, hard_edges=hard_edges)

    def _save(self, what: str, path: Path, **style: Any) -> None:
        from popout.verbs.saving import Style, writers

        _write(self.scene, writers(self, what, pathlib.Path(path), Style(**style)))

    def _picture(self, what: str) -> Image:
        if not (isinstance(self.scene, Image) and len(self.scene.shape) == 2):
            raise InputError(f"{what} needs a 2-D image")
        return self.scene

    def plot(self, ax: Any = None) -> Any:
        """Draw the groups over the scene, and return the Matplotlib axes."""
        from popout.plot import draw_groups

        return draw_groups(self.scene, self.labels, ax, self.class_names)


@dataclass(frozen=True, eq=False)
class Embedding:
    """The result of `embed`.

    Attributes
    ----------
    values : the mu of (D - W) y = mu D y, ascending, with the constant vector left out.
    vectors : (elements, n), D-orthonormal; masked elements hold 0.
    residuals : |(D - W) y - mu D y| in the norm of 1/D.
    """

    values: Array
    vectors: Array = field(repr=False)
    residuals: Array
    scene: Scene
    report: Report = field(repr=False)
    _warm: Array | None = field(default=None, repr=False)

    def save(self, path: Path) -> None:
        """Write the vectors; the suffix picks the format, and .png draws them."""
        from popout.files.write import check_format, write_vectors

        check_format("vectors", self.scene, file := pathlib.Path(path))
        _write(self.scene, {file: partial(write_vectors, self.scene, self.values, self.vectors)})

    def plot(self, figure: Any = None) -> Any:
        """Draw each vector on the scene, and return the Matplotlib figure."""
        from popout.plot import draw_vectors

        return draw_vectors(self.scene, self.values, self.vectors, figure)


def with_names(rows: "pd.DataFrame", names: dict[int, str]) -> "pd.DataFrame":
    if names:
        rows.insert(1, "name", named(rows["label"].to_numpy(), names))
    return rows


def _write(scene: Scene, writers: dict[pathlib.Path, Callable[[pathlib.Path], object]]) -> None:
    from popout.files.outputs import write_all

    write_all(writers, [scene.source.path] if scene.source else [])


def warm_start(start: Any, scene: Scene) -> Array | None:
    if start is None:
        return None
    if not isinstance(start, Grouping | Embedding):
        raise InputError(f"start must be an earlier result, not {type(start).__name__}")
    if start.scene.shape != scene.shape:
        raise InputError(
            f"start is a result for shape {start.scene.shape}, but the scene's is {scene.shape}"
        )
    return start._warm
