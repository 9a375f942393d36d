"""The two papers' scenes, and a few more, as seeded generators with their planted truth."""

from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy import ndimage

from popout.engine.arrays import Array, Sparse


class Example(NamedTuple):
    """`data` is an image, points, a matrix, or edgels as x, y, angle. 0 in `truth` is ground."""

    data: Array
    truth: Array


def iou(found: Array, truth: Array) -> float:
    """The overlap of two figures, each being whatever is above 0."""
    return float(((found > 0) & (truth > 0)).sum() / max(((found > 0) | (truth > 0)).sum(), 1))


def _stacked(*parts: Array, first_label: int = 1) -> Example:
    return Example(
        np.concatenate(parts),
        np.repeat(np.arange(len(parts)) + first_label, [len(part) for part in parts]),
    )


def clusters(seed: int = 0) -> Example:
    """A tight cluster, and two looser ones."""
    normal = np.random.default_rng(seed).normal
    return _stacked(
        normal((0.25, 0.7), 0.03, (70, 2)),
        normal((0.7, 0.7), 0.06, (50, 2)),
        normal((0.5, 0.2), 0.07, (50, 2)),
    )


def rings(count: int = 60, radii: tuple[float, ...] = (1, 3)) -> Example:
    turns = np.arange(count) * 2 * np.pi / count
    return _stacked(*(radius * np.column_stack([np.cos(turns), np.sin(turns)]) for radius in radii))


def blob_in_clutter(
    seed: int = 0, blob: int = 40, clutter: int = 200, spread: float = 0.03
) -> Example:
    random = np.random.default_rng(seed)
    return _stacked(
        random.random((clutter, 2)), random.normal((0.55, 0.45), spread, (blob, 2)), first_label=0
    )


def contour_in_clutter(
    seed: int = 0,
    length: int = 20,
    clutter: int = 200,
    closed: bool = False,
    spacing: float = 1.4,
    jitter: float = 0.05,
) -> Example:
    """Edgels one unit apart on a smooth curve, among random ones with `spacing`^2 of area each, or
    more where the curve needs room. `jitter` is the noise in their positions and angles."""
    random = np.random.default_rng(seed)
    t, phases = np.linspace(0, 1, 40 * length), 2 * np.pi * random.random(2)
    if closed:
        lobes = 0.15 * np.sin(6 * np.pi * t + phases[0]) + 0.1 * np.sin(4 * np.pi * t)
        curve = (1 + lobes * (length > 40)) * np.exp(2j * np.pi * t)
    else:
        bends = random.uniform(0, 1.2) * np.sin(t * random.uniform(2, 4 + length / 25) + phases[0])
        curve = np.cumsum(np.exp(1j * (phases[1] + bends)))
    arc = np.r_[0, np.cumsum(np.abs(np.diff(curve)))]
    at = np.searchsorted(arc, (np.arange(length) + 0.5) * arc[-1] / length)
    xy = np.column_stack([curve[at].real, curve[at].imag]) * length / arc[-1]
    xy -= (xy.min(axis=0) + xy.max(axis=0)) / 2
    side = max(spacing * np.sqrt(clutter), 1.05 * np.ptp(xy, axis=0).max())
    planted = np.column_stack([xy, np.angle(curve[at] - curve[at - 1])]) + random.normal(
        0, jitter, (length, 3)
    )
    noise = (random.random((clutter, 3)) - 0.5) * (side, side, np.pi)
    return _stacked(noise, planted, first_label=0)


def mondrian(seed: int = 0, noisy_ground: bool = False, small: bool = False) -> Example:
    """Perona and Freeman's Fig. 12; the larger rectangle is 1."""
    random = np.random.default_rng(seed)
    truth = np.zeros((30, 30), int)
    truth[(slice(4, 14), slice(5, 17)) if small else (slice(2, 20), slice(2, 28))] = 1
    truth[22:28, 8:22] = 2
    lows, spans = np.array([0, 2, 3]), np.array([10 if noisy_ground else 0.1, 0.1, 0.3])
    return Example(lows[truth] + spans[truth] * random.random(truth.shape), truth)


def discs(
    seed: int = 0,
    places: tuple[tuple[float, float, float, float], ...] = ((32, 32, 16, 1),),
    shape: tuple[int, int] = (64, 64),
    noise: float = 0.1,
) -> Example:
    """Each of `places` is a disc's x, y, radius and brightness, on a ground of 0."""
    y, x = np.indices(shape)
    truth = np.zeros(shape, int)
    for label, (at_x, at_y, radius, _) in enumerate(places, 1):
        truth[np.hypot(x - at_x, y - at_y) < radius] = label
    tones = np.array([0, *(place[3] for place in places)])
    return Example(tones[truth] + np.random.default_rng(seed).normal(0, noise, shape), truth)


def slide(seed: int = 0, count: int = 30, side: int = 240) -> Example:
    """An 8-bit stained slide: blue nuclei, of which some touch, among red cells and fibres."""
    random, (y, x) = np.random.default_rng(seed), np.indices((side, side))
    truth, blood = np.zeros((side, side), int), np.zeros((side, side), bool)
    while truth.max() < count:
        (at_x, at_y), radius = random.uniform(10, side - 10, 2), random.uniform(7, 10)
        turned = (x - at_x + 1j * (y - at_y)) * np.exp(2j * np.pi * random.random())
        inside = np.hypot(turned.real / 1.15, turned.imag * 1.15) < radius
        if (inside & ((truth > 0) | blood)).sum() > 0.03 * inside.sum():
            continue
        if random.random() < 0.3:
            blood |= inside & (truth == 0)
        else:
            truth[inside & ~blood] = truth.max() + 1
    fibres = ndimage.gaussian_filter(random.normal(size=truth.shape), (2, 9))
    eosin = np.clip(0.35 + 0.2 * fibres / fibres.std(), 0, None) + 1.6 * blood
    density = np.multiply.outer(eosin, (0.07, 0.99, 0.5)) + np.multiply.outer(
        truth > 0, (1, 1.05, 0.4)
    )
    light = 240 * np.exp(-random.uniform(0.7, 1.3) * ndimage.gaussian_filter(density, (1, 1, 0)))
    return Example(
        np.clip(light + random.normal(0, 4, light.shape), 0, 255).astype(np.uint8), truth
    )


def quiet_figure(seed: int = 0, size: int = 40) -> Example:
    """A square at 0 on a ground of +-U(0.4, 1), which is held together only by being unlike it."""
    random = np.random.default_rng(seed)
    truth = np.zeros((size, size), int)
    truth[size * 3 // 10 : size * 7 // 10, size * 3 // 10 : size * 7 // 10] = 1
    ground = random.choice([-1, 1], truth.shape) * random.uniform(0.4, 1, truth.shape)
    return Example(np.where(truth, random.normal(0, 0.02, truth.shape), ground), truth)


def stripes(seed: int = 0, size: int = 48) -> Example:
    """Three stripes, brighter from left to right. The truth joins the outer two, as 1."""
    columns = np.tile(np.arange(size) * 3 // size, (size, 1))
    image = np.array([0.1, 0.45, 0.9])[columns] + np.random.default_rng(seed).normal(
        0, 0.03, (size, size)
    )
    return Example(image, (columns != 1).astype(int))


def visitor(seed: int = 0) -> tuple[Example, Array]:
    """A patchwork wall with a two-coloured figure before it, and the wall alone."""
    random = np.random.default_rng(seed)
    wall = np.kron(random.uniform(0.1, 0.9, (6, 8, 3)), np.ones((16, 16, 1)))
    y, x = np.mgrid[: len(wall), : wall.shape[1]]
    truth = (np.hypot(x - 34, y - 30) < 9) | (np.hypot((x - 34) / 14, (y - 62) / 26) < 1)
    frame = np.where(
        truth[..., None], np.where(y[..., None] < 58, (0.85, 0.6, 0.45), (0.15, 0.2, 0.5)), wall
    )
    frame, empty = (each + random.normal(0, 0.02, wall.shape) for each in (frame, wall))
    return Example(frame, truth.astype(int)), empty


def shape_beside_distractor(seed: int = 0, noise: float = 0.15) -> tuple[Example, list[Array]]:
    """A faint, mirrored F beside a bright disc, and silhouettes of Fs in other sizes."""
    letter = np.zeros((30, 22), bool)
    letter[:, :7] = letter[:7] = letter[12:19, :16] = True
    image = discs(seed, ((68, 38, 18, 1.0),), (72, 104), noise).data
    truth = np.zeros(image.shape, int)
    truth[16:55, 10:39] = ndimage.zoom(letter, 1.3, order=0)[:, ::-1]
    return Example(image + 0.45 * truth, truth), [
        np.pad(ndimage.zoom(letter, zoom, order=0), 3) for zoom in (1, 1.5, 2)
    ]


def collinear_points(
    seed: int = 0, line: int = 15, clutter: int = 70
) -> tuple[Example, Array, Array]:
    """Points, with triples and their weights exp(-(least height of the triangle / 0.005)^2)."""
    random = np.random.default_rng(seed)
    example = _stacked(
        random.random((clutter, 2)),
        (0.1, 0.2) + random.random((line, 1)) * (0.8, 0.5),
        first_label=0,
    )
    i, j, k = np.indices([line + clutter] * 3)
    triples = np.argwhere((i < j) & (j < k))
    sides = np.diff((example.data @ (1, 1j))[triples[:, [0, 1, 2, 0]]])
    heights = np.abs((sides[:, 0].conj() * sides[:, 1]).imag) / np.abs(sides).max(axis=1)
    return example, triples[heights < 0.02], np.exp(-((heights[heights < 0.02] / 0.005) ** 2))


def directed_block(seed: int = 0) -> tuple[Sparse, Array]:
    """20 senders (1) that point to 20 receivers (2), beside a smaller mutual clique, in noise."""
    random = np.random.default_rng(seed)
    chances, truth = np.full((200, 200), 0.01), np.repeat([1, 2, 0], [20, 20, 160])
    chances[:20, 20:40] = chances[40:54, 40:54] = 0.9
    np.fill_diagonal(chances, 0)
    return scipy.sparse.csr_array(random.random(chances.shape) < chances, dtype=float), truth


def false_hubs(seed: int = 0, hubs: int = 20) -> Example:
    """A clique of 30 among 300, with hubs that are tied at random to a third of all the nodes."""
    random = np.random.default_rng(seed)
    chances, truth = np.full((300, 300), 0.01), np.repeat([1, 0], [30, 270])
    chances[:, -hubs:], chances[:30, :30] = 0.33, 0.95
    upper = np.triu(random.random(chances.shape) < chances, 1)
    return Example((upper | upper.T) * 1.0, truth)
