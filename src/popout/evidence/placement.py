"""Where a shape fits an image: every position at once by FFT, for each scale and mirror image."""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import fft, ndimage

from popout.bias.shape import CANVAS, Shape
from popout.engine.arrays import Array
from popout.engine.control import checkpoint
from popout.scenes.axes import principal_axes
from popout.scenes.cells import Cells
from popout.scenes.reduction import Reduction

_SEARCH_PIXELS = 9000
_SCALE_STEP = 1.14
_SMALLEST = 0.15  # Of the largest size that fits.
_LEAST_PIXELS = 12  # Of a silhouette in the reduced image.
_WORDS = 10  # Colours, at most.
SIZE_POWER = 0.3  # Favours large placements, since small ones fit by chance.
_TEMPLATES = 3


@dataclass(frozen=True)
class Placement:
    """The canvas's centre and width, in the cells' units."""

    centre: Array
    width: float
    mirrored: bool
    template: Array
    score: float = 0.0

    def sample(self, canvas: Array, places: Array) -> Array:
        """The placed canvas at `places`, which are (2, ...)."""
        offsets = (places.T - self.centre).T / self.width * CANVAS + (CANVAS - 1) / 2
        return ndimage.map_coordinates(
            canvas[:, ::-1] if self.mirrored else canvas, offsets, order=1
        )


def best_placements(cells: Cells, shape: Shape, leaning: Array, count: int) -> list[Placement]:
    """By how cheap a cut around the shape is: its inside unlike its surroundings, and its outline
    on edges. `leaning` is what other hints say of each cell, from -1 to 1."""
    search, found = _Search(cells, leaning), list[Placement]()
    for template in _templates(shape):
        spans = np.ptp(np.argwhere(template > 0.5 * template.max()), axis=0) + 1
        widest = 1.1 * (cells.extent / spans).min() * CANVAS
        for width in widest / _SCALE_STEP ** np.arange(np.log(1 / _SMALLEST) / np.log(_SCALE_STEP)):
            checkpoint(f"placing the shape: {len(found)} tried")
            for mirrored in (False, True)[: 1 + shape.mirror]:
                at_origin = Placement(np.zeros(2), width, mirrored, template)
                inside = at_origin.sample(template, search.offsets)
                if inside.sum() < _LEAST_PIXELS and found:
                    continue
                scores = search.scores(inside)
                place = np.array(np.unravel_index(scores.argmax(), scores.shape))
                centre = (place + 0.5) * search.steps
                found.append(replace(at_origin, centre=centre, score=float(scores.max())))
    return _distinct(sorted(found, key=lambda placement: -placement.score), count)


class _Search:
    """A reduced image's colours, edges and hints as spectra, to score all positions at once."""

    def __init__(self, cells: Cells, leaning: Array) -> None:
        reduction = Reduction.to_fit(cells.grid.shape, tuple(cells.steps), _SEARCH_PIXELS)
        self.steps, kept = cells.steps * reduction.factors, cells.grid >= 0
        words = np.pad(_words(cells), ((0, 1), (0, 0)))  # The last row is for masked pixels.
        maps = np.dstack([words[cells.grid], np.append(leaning, 0)[cells.grid]]).astype(np.float32)
        maps = np.moveaxis(reduction.masked_means(maps, kept)[0], -1, 0)
        self.size = np.array(maps.shape[1:])
        self.padded = [fft.next_fast_len(int(1.7 * n), real=True) for n in self.size]
        spectra = fft.rfft2(maps, self.padded)
        self.words, self.leaning = spectra[:-1], spectra[-1] if leaning.any() else None
        edges = _edge_directions(reduction.masked_means(cells.working, kept)[0])
        self.edges = fft.rfft2(edges, self.padded)
        along = [fft.fftfreq(n, 1 / n) * s for n, s in zip(self.padded, self.steps, strict=True)]
        self.offsets = np.array(np.meshgrid(*along, indexing="ij"))

    def _correlated(self, spectrum: Array, pattern: Array) -> Array:
        product = spectrum * fft.rfft2(pattern.astype(np.float32)).conj()
        return fft.irfft2(product, self.padded)[..., : self.size[0], : self.size[1]]

    def scores(self, inside: Array) -> Array:
        """At each position, for a silhouette that is drawn at `offsets`."""
        area = inside.sum()
        near = ndimage.uniform_filter(inside, int(0.6 * np.sqrt(area)) | 1, mode="wrap")
        around = np.minimum(4 * near, 1) * (1 - inside) ** 2
        within, without = (
            np.maximum(self._correlated(self.words, part), 0) for part in (inside**2, around)
        )
        seen = within.sum(axis=0) / ((inside**2).sum() + 1e-9)
        within, without = (words / (words.sum(axis=0) + 1e-6) for words in (within, without))
        unlike = ((within - without) ** 2 / (within + without + 0.02)).sum(axis=0) / 2
        outline = _directions(*np.gradient(fft.fftshift(inside)))
        on_edges = self._correlated(self.edges, fft.ifftshift(outline, (1, 2))).sum(axis=0)
        cut = unlike + on_edges / (np.hypot(*outline).sum() + 1e-9)
        scores = cut * seen**3 * (area / self.size.prod()) ** SIZE_POWER
        if self.leaning is None:
            return scores
        return scores + self._correlated(self.leaning, inside) / (area + 1e-9)


def _distinct(ranked: list[Placement], count: int) -> list[Placement]:
    chosen: list[Placement] = []
    for one in ranked:
        if len(chosen) < count and not any(
            one.mirrored == other.mirrored
            and np.linalg.norm(one.centre - other.centre) + abs(one.width - other.width) / 2
            < 0.1 * one.width
            for other in chosen
        ):
            chosen.append(one)
    return chosen


def _templates(shape: Shape) -> list[Array]:
    """The mean shape, and the means of each half along the main variations."""
    flat = shape.aligned.reshape(len(shape.aligned), -1)
    groups = [np.ones(len(flat), bool)]
    for axis in shape.eigenshapes[1 : 1 + _TEMPLATES // 2]:
        groups += [flat @ axis.ravel() > 0, flat @ axis.ravel() <= 0]
    return [shape.aligned[group].mean(axis=0) for group in groups if group.any()]


def _words(cells: Cells) -> Array:
    """Each cell's share in a few colours."""
    looks = np.column_stack([cells.colours, 20 * cells.roughness])
    sample = looks[np.searchsorted(np.cumsum(cells.areas), (np.arange(2000) + 0.5) / 2000)]
    # Started evenly along the main axis of variation, so that no seed is needed.
    order = np.argsort(sample @ principal_axes(sample, 1)[:, 0])
    starts = sample[order[np.linspace(0, len(sample) - 1, _WORDS).astype(int)]]
    words = scipy.cluster.vq.kmeans(sample, starts, thresh=1e-2)[0]
    closeness = (((looks[:, None] - words) ** 2).sum(axis=-1) + 1e-3) ** -2
    return closeness / closeness.sum(axis=1, keepdims=True)


def _directions(dy: Array, dx: Array) -> Array:
    """A gradient with its angle doubled, so that opposite gradients agree."""
    return np.array([dx**2 - dy**2, 2 * dx * dy]) / (np.hypot(dx, dy) + 1e-9)


def _edge_directions(colours: Array) -> Array:
    if min(colours.shape[:2]) < 2:
        return np.zeros((2, *colours.shape[:2]), np.float32)
    directions = _directions(
        *np.gradient(ndimage.gaussian_filter(colours, 0.7, axes=(0, 1)), axis=(0, 1))
    ).sum(axis=-1)
    sizes = np.hypot(*directions)
    return (directions / (sizes + sizes.mean() + 1e-9)).astype(np.float32)
