"""Pictures of groups and of eigenvectors. Matplotlib is imported only to draw on axes."""

import colorsys
import math
from typing import Any

import numpy as np
from scipy.sparse import issparse

from popout.engine.arrays import Array
from popout.methods.layout import layout
from popout.scenes.axes import principal_components
from popout.scenes.edgels import Edgels
from popout.scenes.image import Image
from popout.scenes.points import Points
from popout.scenes.scene import Scene

# The first few stand out on a dimmed photo; then golden-ratio steps in hue keep ids apart.
_PALETTE = np.array(
    [(255, 122, 26), (46, 160, 255), (60, 200, 90), (240, 70, 170), (235, 205, 40)]
    + [
        colorsys.hsv_to_rgb(
            (0.13 + k * 0.618034) % 1, (0.75, 0.55, 0.9)[k // 5 % 3], (255, 205)[k // 3 % 2]
        )
        for k in range(1, 251)
    ]
).astype(np.uint8)
_GROUND = 0.78
_MOST_DRAWN = 100_000
_MOST_NAMED, _MOST_NAMED_GROUPS = 60, 30


def colours_of(labels: Array) -> Array:
    """8-bit RGB for each label, with black for 0."""
    return _PALETTE[(labels.astype(np.int64) - 1) % len(_PALETTE)] * (labels > 0)[..., None]


def shown(scene: Image) -> Array:
    """8-bit RGB: the pixels themselves where they are that already."""
    pixels = scene.pixels
    if pixels.dtype != np.uint8 or not (scene.is_colour or pixels.shape[-1] == 1):
        return scene.picture()
    if pixels.shape[-1] == 4:  # Over white.
        return (255 - (255 - pixels[..., :3]) * pixels[..., 3:].astype(np.uint16) // 255).astype(
            np.uint8
        )
    return np.broadcast_to(pixels, (*scene.shape, 3))


def outline(labels: Array) -> Array:
    """The groups' own pixels along their borders, in a band that widens with the picture."""
    edge = np.zeros(labels.shape, bool)
    for step in range(1, 1 + max(1, round(max(labels.shape) / 900))):
        for marked, lines in ((edge, labels), (edge.T, labels.T)):
            differs = lines[step:] != lines[:-step]
            marked[step:] |= differs
            marked[:-step] |= differs
    return edge & (labels > 0)


def centred(vector: Array) -> Array:
    """From 0 to 1, with zero at a half. A few extreme entries do not take the whole range."""
    return np.clip(0.5 + vector / (2 * np.quantile(np.abs(vector), 0.995) or 1), 0, 1)


def overlay(picture: Array, labels: Array) -> Array:
    """Groups tinted and outlined, and the ground dimmed."""
    result = picture // 5 * np.uint8(2)
    inside = labels > 0
    tint = 0.1 if labels.max() == 1 else 0.35
    result[inside] = picture[inside] * np.float32(1 - tint) + colours_of(
        labels[inside]
    ) * np.float32(tint)
    edge = outline(labels)
    result[edge] = colours_of(labels[edge])
    return result


def new_figure() -> Any:
    """A figure that needs no display and leaves pyplot's state alone."""
    from matplotlib.figure import Figure

    return Figure(figsize=(7, 7), dpi=120, layout="constrained")


def draw_groups(
    scene: Scene, labels: Array, ax: Any = None, names: dict[int, str] | None = None
) -> Any:
    if ax is None:
        import matplotlib.pyplot

        ax = matplotlib.pyplot.subplots(layout="constrained")[1]
    if isinstance(scene, Image):
        ax.imshow(
            overlay(_sheet(scene, shown(scene)), _sheet(scene, labels)), aspect=_aspect(scene)
        )
    else:
        labels = scene.gather(labels, "the labels")
        colours = np.where(labels[:, None] > 0, colours_of(labels) / 255, _GROUND)
        places = _places(scene)
        _draw_elements(ax, scene, places, colours, labels)
        if is_laid_out(scene) or names:
            _name_groups(ax, places, labels, names or {})
    ax.set(xticks=[], yticks=[])
    return ax


def draw_vectors(scene: Scene, values: Array, vectors: Array, figure: Any = None) -> Any:
    import matplotlib

    if figure is None:
        import matplotlib.pyplot

        figure = matplotlib.pyplot.figure(layout="constrained")
    columns = math.ceil(math.sqrt(len(values)))
    rows = math.ceil(len(values) / columns)
    tall = np.clip(scene.shape[0] / scene.shape[1], 0.3, 2) if len(scene.shape) == 2 else 1
    figure.set_size_inches(3.4 * columns, (3.3 * tall + 0.35) * rows)
    if not isinstance(scene, Image):
        places, vectors = _places(scene), scene.gather(vectors, "the vectors")
    for k, vector in enumerate(vectors.T):
        ax = figure.add_subplot(
            rows,
            columns,
            k + 1,
            xticks=[],
            yticks=[],
            title=f"$\\mu_{{{k + 1}}}$ = {values[k]:.3g}",
        )
        unit = centred(vector)
        if isinstance(scene, Image):
            ax.imshow(
                _sheet(scene, unit.reshape(scene.shape)),
                cmap="coolwarm",
                vmin=0,
                vmax=1,
                aspect=_aspect(scene),
            )
        else:
            _draw_elements(ax, scene, places, matplotlib.colormaps["coolwarm"](unit), vectors[:, 0])
    return figure


def _aspect(scene: Image) -> float:
    rows, columns = (
        np.delete(scene.spacing, np.argmin(scene.shape)) if len(scene.shape) == 3 else scene.spacing
    )
    return float(rows / columns)


def _sheet(scene: Image, values: Array) -> Array:
    """A picture as it is; of a volume, four slices along its shortest axis, two by two."""
    if len(scene.shape) == 2:
        return values
    slices = np.moveaxis(values, int(np.argmin(scene.shape)), 0)
    chosen = slices[np.arange(1, 5) * len(slices) // 5]
    chosen = np.pad(chosen, [(0, 0), (1, 1), (1, 1)] + [(0, 0)] * (chosen.ndim - 3))
    return np.concatenate([np.concatenate(pair, axis=1) for pair in (chosen[:2], chosen[2:])])


def _draw_elements(ax: Any, scene: Scene, places: Array, colours: Array, keys: Array) -> None:
    """Elements with higher `keys` are drawn on top."""
    from matplotlib.collections import LineCollection

    order = np.argsort(keys, kind="stable")
    drawn = order[:: 1 + len(order) // _MOST_DRAWN]
    # Columns that were scaled fill the picture, whatever their units.
    if not (isinstance(scene, Points) and scene.notes):
        ax.set_aspect("equal", adjustable="box" if isinstance(scene, Edgels) else "datalim")
    if isinstance(scene, Edgels):
        if scene.backdrop is not None:
            ax.imshow(shown(scene.backdrop) // 3)
            drawn = drawn[keys[drawn] != 0]
        half = 0.5 * scene.spacing * np.column_stack([np.cos(scene.angles), np.sin(scene.angles)])
        ends = np.stack([scene.coordinates - half, scene.coordinates + half], axis=1)
        ax.add_collection(LineCollection(list(ends[drawn]), colors=colours[drawn], linewidths=1.5))
        return ax.autoscale_view()
    if not isinstance(scene, Points):
        _draw_edges(ax, scene, places)
    ax.scatter(
        *places[drawn].T,
        s=np.clip(ax.bbox.width**2 / 70 / len(drawn), 1.5, 40)
        * (1 if isinstance(scene, Points) else 2),
        c=colours[drawn],
        linewidths=0,
        zorder=2,
    )


def is_laid_out(scene: Scene) -> bool:
    return not isinstance(scene, Edgels | Points) or (
        isinstance(scene, Points)
        and scene.positions.shape[1] > 3
        and scene.coordinates.shape[1] > 2
    )


def _places(scene: Scene) -> Array:
    """Of the nodes, in the plane."""
    if is_laid_out(scene):
        return layout(scene.graph)
    assert isinstance(scene, Edgels | Points)
    if isinstance(scene, Points) and scene.chart is not None:
        return scene.chart
    if isinstance(scene, Points) and (
        scene.coordinates.shape[1] != 2 or issparse(scene.coordinates)
    ):
        places = principal_components(scene.positions, 2)
        return np.pad(places, ((0, 0), (0, 2 - places.shape[1])))
    return np.column_stack([scene.gather(axis, "the points") for axis in scene.plane("a picture")])


def _name_groups(ax: Any, places: Array, labels: Array, names: dict[int, str]) -> None:
    """The largest ones, each at its middle. The few nodes of a small graph have their own names."""
    from matplotlib.patheffects import withStroke

    ids, sizes = np.unique(labels[labels > 0], return_counts=True)
    largest = ids[np.argsort(-sizes, kind="stable")[:_MOST_NAMED_GROUPS]].tolist()
    taken = np.empty((0, 2))
    for id in largest if len(labels) > _MOST_NAMED or names else ():
        own = places[labels == id]
        middle = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        if (np.abs(taken - middle).max(axis=1) < np.ptp(places) / 25).any():
            continue
        taken = np.vstack([taken, middle])
        ax.text(
            *middle,
            names.get(id, str(id))[:24],
            ha="center",
            va="center",
            weight="bold",
            fontsize=10 if len(largest) < 16 else 7,
            parse_math=False,
            path_effects=[withStroke(linewidth=3, foreground="white")],
        )


def _draw_edges(ax: Any, scene: Scene, places: Array) -> None:
    from matplotlib.collections import LineCollection

    edges = scene.affinity().tocoo()
    some = slice(None, None, 1 + edges.nnz // 10_000)
    ends = np.stack([places[edges.row[some]], places[edges.col[some]]], axis=1)
    colours = np.where(edges.data[some] > 0, "#555555", "#d62728")
    alpha = min(0.4, 0.03 + 120 / max(len(ends), 1))
    ax.add_collection(LineCollection(list(ends), colors=colours, linewidths=0.6, alpha=alpha))
    for name, place in (
        zip(scene.names or (), places, strict=False) if scene.size <= _MOST_NAMED else ()
    ):
        ax.annotate(
            str(name)[:20],
            place,
            (0, 6),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            parse_math=False,
        )
