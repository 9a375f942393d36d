"""Keys by which strokes find their points or nodes again after a file has been sorted."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from scipy.sparse import issparse

from popout.bias.stroke import Stroke
from popout.scenes.scene import Scene


def keyed(stroke: Stroke, scene: Scene) -> Stroke:
    is_bare = stroke.elements and not stroke.keys and max(stroke.elements) < scene.shape[0]
    key = _key_of(scene) if is_bare else None
    return replace(stroke, keys=tuple(map(key, stroke.elements))) if key else stroke


def rows_of(strokes: Sequence[Stroke], scene: Scene) -> list[list[int]]:
    """Where each stroke's elements are now. Those that are gone are left out."""
    key = _key_of(scene)

    @cache
    def rows() -> dict[str, int]:
        assert key is not None
        return {key(row): row for row in reversed(range(scene.shape[0]))}

    def found(stroke: Stroke) -> list[int]:
        if key is None or not stroke.keys:
            return list(stroke.elements)
        return [
            row if row < scene.shape[0] and key(row) == own else rows()[own]
            for row, own in zip(stroke.elements, stroke.keys, strict=True)
            if (row < scene.shape[0] and key(row) == own) or own in rows()
        ]

    return list(map(found, strokes))


def _key_of(scene: Scene) -> Callable[[int], str] | None:
    """From a row to its name, or to a digest of its values. None where only places tell."""
    names, values = scene.names, getattr(scene, "coordinates", None)
    table = scene.source and scene.source.table
    if names is not None:
        return lambda row: str(names[row])
    if values is None:
        return None
    # A category's code depends on the other rows.
    cells = table.cells.to_numpy() if table and None in getattr(scene, "measures", ()) else None

    def digest(row: int) -> str:
        own = values[[row]].toarray()[0] if issparse(values) else values[row]
        parts = [f"{value:.9g}" for value in own] if cells is None else cells[row]
        return hashlib.sha256(",".join(parts).encode()).hexdigest()[:12]

    return digest
