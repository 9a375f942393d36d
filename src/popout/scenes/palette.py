"""Which class a pixel's colour speaks for, by smoothed histograms of examples."""

import numpy as np
from scipy import ndimage

from popout.engine.arrays import Array
from popout.scenes.axes import principal_axes

_BINS = 32
_UNSEEN = 1e-6  # The likelihood of a colour that no example has.


class Palette:
    """`colours` are rows of the whole image, and `examples` holds such rows for each class."""

    def __init__(self, colours: Array, examples: list[Array]) -> None:
        sample = colours[:: 1 + len(colours) // 20_000]
        self._axes = principal_axes(sample, 3).astype(np.float32)
        places = sample @ self._axes
        self._shape = (_BINS * 4 if places.shape[1] == 1 else _BINS,) * places.shape[1]
        self._low = places.min(axis=0)
        self._gains = (self._shape[0] - 1) / (np.ptp(places, axis=0) + 0.2 * np.ptp(places) + 1e-9)
        likelihoods, width = [], self._shape[0] / _BINS
        for rows in examples:
            counts = np.bincount(self._bins(rows), minlength=np.prod(self._shape))
            histogram = counts.reshape(self._shape) / max(len(rows), 1)
            near, far = (ndimage.gaussian_filter(histogram, width * n) for n in (0.8, 3))
            likelihoods.append((near + 0.1 * far).ravel() + _UNSEEN)
        totals = np.sum(likelihoods, axis=0)
        self._shares = (likelihoods / totals).T.astype(np.float32)
        seen = np.sort(totals[self._bins(np.concatenate(examples))])
        # The share of the image whose colours the examples show.
        self.coverage = float((totals[self._bins(sample)] > seen[len(seen) // 100] / 3).mean())

    def _bins(self, colours: Array) -> Array:
        places = np.moveaxis((colours @ self._axes - self._low) * self._gains + 0.5, -1, 0)
        return np.ravel_multi_index(tuple(places.astype(np.intp)), self._shape, "clip")

    def shares(self, colours: Array) -> Array:
        """With classes in place of channels, on the last axis."""
        return self._shares.take(self._bins(colours), axis=0)
