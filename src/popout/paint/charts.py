"""How a scene is laid before the user: an image's planes, or places for points and nodes."""

from typing import Any

import numpy as np

from popout import plot
from popout.bias.strokes import plane_axes
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.methods.layout import layout
from popout.scenes.graph import Graph
from popout.scenes.image import Image
from popout.scenes.scene import Scene

_MOST_COLUMNS, _MOST_EDGES, _MOST_NAMES = 200, 6000, 50_000
_ANATOMICAL = ("Sagittal", "Coronal", "Axial")
_BODY_ENDS = ("LR", "PA", "IS")


def planes_of(scene: Image) -> list[dict[str, Any]]:
    """The one to open on comes first: across the thickest slices, or else across z."""
    if len(scene.shape) == 2:
        return [_plane(scene, 0)]
    planes = [_plane(scene, axis) for axis in range(3)]
    return sorted(planes, key=lambda p: (-round(scene.spacing[p["axis"]], 3), not p["is_usual"]))


def _plane(scene: Image, axis: int) -> dict[str, Any]:
    """`across` and `down` are the screen's steps for a step in x and in y."""
    ndim, source = len(scene.shape), scene.source
    rows, columns = plane_axes(axis, ndim)
    across, down = np.diag([1, scene.spacing[rows] / scene.spacing[columns]])
    names = source.axis_names if source and len(source.axis_names) == ndim else "zyx"[-ndim:]
    name, is_usual, ends = f"{names[columns]}{names[rows]}".upper(), names[axis] in "zt", ""
    if ndim == 3 and source and source.affine is not None and not source.time:
        body = np.abs(source.affine[:3, :3]).argmax(axis=0)
        if len(set(body)) == 3:
            # The body's right is to the right, and its front or top is up.
            signs = np.sign(source.affine[body, range(3)])
            turn = np.diag([1, -1]) if body[columns] < body[rows] else np.array([[0, -1], [1, 0]])
            across, down = across @ turn * signs[columns], down @ turn * signs[rows]
            name, is_usual = _ANATOMICAL[body[axis]], bool(body[axis] == 2)
            ends = "".join(_BODY_ENDS[each] for each in sorted(body[[rows, columns]]))
    return {
        "axis": axis,
        "name": name,
        "is_usual": is_usual,
        "width": scene.shape[columns],
        "height": scene.shape[rows],
        "slices": scene.shape[axis] if ndim == 3 else 1,
        "across": across.tolist(),
        "down": down.tolist(),
        "ends": ends,
    }


class Chart:
    """Points by two of their columns, or by the layout of their graph."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._layout: Array | None = None
        values = getattr(scene, "coordinates", None)
        count = values.shape[1] if isinstance(values, np.ndarray) else 0
        usual = "xyz"[:count] if count <= 3 else [f"column {k + 1}" for k in range(count)]
        names = getattr(scene, "measures", ()) or usual
        self.columns = {k: name for k, name in enumerate(names[:_MOST_COLUMNS]) if name and count}
        self.usual = list(self.columns)[:2] if not plot.is_laid_out(scene) else []
        if getattr(scene, "chart", None) is not None:
            self.usual.sort(key=lambda k: "lat" in self.columns[k].casefold())

    def described(self) -> dict[str, Any]:
        scene, edges = self._scene, []
        if isinstance(scene, Graph):
            pairs = np.transpose(scene.affinity().nonzero())
            pairs = pairs[pairs[:, 0] < pairs[:, 1]]
            edges = pairs[:: 1 + len(pairs) // _MOST_EDGES].tolist()
        has_names = scene.names is not None and scene.shape[0] <= _MOST_NAMES
        return {
            "columns": list(self.columns.items()),
            "axes": self.usual,
            "is_scaled": bool(scene.notes) and getattr(scene, "chart", None) is None,
            "edges": edges,
            "names": list(map(str, scene.names or ())) if has_names else None,
            "noun": "node" if isinstance(scene, Graph) else "point",
        }

    def places(self, axes: list[int] | None = None) -> Array:
        """(elements, 2), and NaN for a row with a gap. No axes mean the layout, and a lone column
        stands against the rows' numbers."""
        scene, axes = self._scene, self.usual if axes is None else axes
        if not set(axes) <= set(self.columns):
            raise InputError("there is no such column")
        if axes:
            values = vars(scene)["coordinates"][:, axes]
            places = np.column_stack([values, np.arange(1, len(values) + 1)])[:, :2]
        else:
            if self._layout is None:
                self._layout = scene.scatter(layout(scene.graph))
            places = self._layout
        return places if scene.mask is None else np.where(scene.mask[:, None], places, np.nan)
