"""The neighbours of pixels, and how much each pair of them differs."""

import itertools

import numpy as np
import scipy.sparse

from popout.engine.arrays import Array, Sparse
from popout.engine.jit import kernel
from popout.engine.lanes import load
from popout.engine.limits import check_edges
from popout.engine.threads import each_chunk

_REMEDY = "use a smaller radius, a mask or a smaller image"


def nearest_offsets(ndim: int) -> Array:
    """8 neighbours in a picture, 6 in a volume."""
    steps = np.array(list(itertools.product((-1, 0, 1), repeat=ndim)))
    moved = np.abs(steps).sum(axis=1)
    return np.asarray(steps[(moved > 0) & (moved <= (2 if ndim == 2 else 1))])


def offsets_within(radius: float, spacing: Array, shape: tuple[int, ...]) -> Array:
    reach = np.minimum(radius / spacing, np.array(shape) - 1).astype(int)
    check_edges(int(np.prod(2 * reach + 1.0)) * 10, "use a smaller radius")
    steps = np.indices(2 * reach + 1).reshape(len(shape), -1).T - reach
    lengths = np.linalg.norm(steps * spacing, axis=1)
    return np.asarray(steps[(lengths > 0) & (lengths <= radius)])


def differences(values: Array, kept: Array | None, offsets: Array) -> tuple[Sparse, Array]:
    """Squared differences between the `kept` pixels at `offsets`, and each entry's offset.

    `values` is (*shape, channels). Equal pixels stay in the matrix as explicit zeros.
    """
    shape = values.shape[:-1]
    if kept is None:
        pixels = numbers = np.arange(np.prod(shape), dtype=np.int32)
        check_edges(int(np.prod(np.maximum(shape - np.abs(offsets), 0), axis=1).sum()), _REMEDY)
    else:
        pixels = np.flatnonzero(kept).astype(np.int32)
        check_edges(len(pixels) * min(len(offsets), len(pixels)), _REMEDY)
        numbers = np.full(kept.size, -1, np.int32)
        numbers[pixels] = np.arange(len(pixels))
    size = len(pixels)
    steps = np.zeros((len(offsets), 3), np.int64)
    steps[:, -len(shape) :] = offsets
    whole, reach = (1, *shape)[-3:], np.abs(steps).max(axis=0, initial=0)
    jumps = steps @ [whole[1] * whole[2], whole[2], 1]
    grid = whole, steps, jumps, reach, pixels, numbers, values.reshape(-1), values.shape[-1]
    pointers = np.zeros(size + 1, np.int32)

    def arrays(count: int) -> tuple[Array, Array, Array]:
        return np.empty(count, np.int32), np.empty(count), np.empty(count, np.int32)

    each_chunk(_visit, size, *grid, False, pointers, *arrays(0))
    np.cumsum(pointers, out=pointers)
    columns, squares, kinds = arrays(int(pointers[-1]))
    each_chunk(_visit, size, *grid, True, pointers, columns, squares, kinds)
    return scipy.sparse.csr_array((squares, columns, pointers), shape=(size, size)), kinds


@kernel
def _visit(
    start: int,
    stop: int,
    shape: tuple[int, int, int],
    steps: Array,
    jumps: Array,
    reach: Array,
    pixels: Array,
    numbers: Array,
    values: Array,
    channels: int,
    fill: bool,
    pointers: Array,
    columns: Array,
    squares: Array,
    kinds: Array,
) -> None:
    """Count each row's neighbours into `pointers` or, with `fill`, write them."""
    depth, height, width = shape
    for i in range(start, stop):
        pixel = np.uint32(pixels[i])
        row, x = pixel // np.uint32(width), pixel % np.uint32(width)
        z, y = row // np.uint32(height), row % np.uint32(height)
        inner = (reach[0] <= z < depth - reach[0]) & (reach[1] <= y < height - reach[1])
        inner &= reach[2] <= x < width - reach[2]
        place = np.uint64(pointers[i] if fill else 0)
        for k in range(len(jumps)):
            if not inner and not (
                0 <= np.int64(z) + steps[k, 0] < depth
                and 0 <= np.int64(y) + steps[k, 1] < height
                and 0 <= np.int64(x) + steps[k, 2] < width
            ):
                continue
            other = np.int64(pixel) + jumps[k]
            j = load(numbers, other)
            if j < 0:
                continue
            if fill:
                total, channel = 0.0, 0
                while channel < channels:
                    here = load(values, np.int64(pixel) * channels + channel)
                    total += (here - load(values, other * channels + channel)) ** 2
                    channel += 1
                columns[place], squares[place], kinds[place] = j, total, k
            place += np.uint64(1)
        if not fill:
            pointers[i + 1] = place
