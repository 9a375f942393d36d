"""Products of small dense tiles, summed in the processor's widest registers."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from popout.engine.arrays import Array
from popout.engine.jit import inlined
from popout.engine.lanes import PAIR, WIDTH, Lanes, converted

TILE = 64  # Rows handled at once, so that every pass over them stays in the first-level cache.


@inlined
def new_rows(count: int, like: Array) -> Array:
    """Scratch rows of 8 lanes, from the start of a cache line."""
    memory = np.empty((count + 2) * WIDTH, like.dtype)
    offset = -np.int64(memory.ctypes.data) % 64 // like.itemsize
    return memory[offset : offset + count * WIDTH].reshape((count, WIDTH))


def _span(context: Any) -> int:
    """Columns summed at a time. Eight sums of 16 fit only in the registers of AVX-512."""
    *_, features = context.codegen().magic_tuple()
    return PAIR if "+avx512f" in features else WIDTH


@intrinsic
def add_product(_: Any, out: Any, a: Any, b: Any, places: Any, steps: Any, count: Any) -> Any:
    """OUT += A B, where OUT is 8 x 16 and B is `count` x 16, both stored row by row.

    `places` says where the three start in their flattened arrays, and `steps` how far apart A's
    rows and columns lie. The product is summed in the precision of A and B.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def entry(start: Any, offset: Any, kind: Any = None) -> Any:
            offset = context.get_constant(types.intp, offset) if type(offset) is int else offset
            address = builder.gep(start, [offset])
            if kind is None:
                return address
            return builder.bitcast(address, context.get_value_type(kind).as_pointer())

        span = _span(context)
        summed, kept = Lanes(b.dtype, span), Lanes(out.dtype, span)
        arrays = zip((out, a, b), values, cgutils.unpack_tuple(builder, values[3]), strict=False)
        of_out, of_a, of_b = (
            entry(context.make_array(kind)(context, builder, array).data, place)
            for kind, array, place in arrays
        )
        down, across = cgutils.unpack_tuple(builder, values[4])
        rows = [entry(of_a, builder.mul(down, down.type(r))) for r in range(WIDTH)]
        zero = ir.Constant(context.get_value_type(summed), None)
        for first in range(0, PAIR, span):
            totals = [cgutils.alloca_once_value(builder, zero) for _ in rows]
            with cgutils.for_range(builder, values[5]) as loop:
                k = loop.index
                right = entry(entry(of_b, builder.mul(k, k.type(PAIR))), first, summed)
                right = builder.load(right, align=4)
                for row, total in zip(rows, totals, strict=True):
                    left = builder.load(entry(row, builder.mul(k, across)))
                    left = converted(context, builder, left, a.dtype, summed)
                    term = builder.fmul(left, right, flags=("contract",))
                    builder.store(
                        builder.fadd(builder.load(total), term, flags=("contract",)), total
                    )
            for r, total in enumerate(totals):
                target = entry(of_out, r * PAIR + first, kept)
                term = converted(context, builder, builder.load(total), summed, kept)
                builder.store(builder.fadd(builder.load(target, align=4), term), target, align=4)

    indices = types.UniTuple(types.intp, 3), types.UniTuple(types.intp, 2), types.intp
    return types.void(out, a, b, *indices), emit
