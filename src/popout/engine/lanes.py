"""A SIMD value for kernels: one row of a block of 8 vectors.

`load` gives a scalar from a 1-D array and 8 lanes from an (n, 8) array, and arithmetic works on
both, so one kernel serves single vectors and blocks. LLVM's own vectoriser does not find this form:
it works along the edge loop, which is too short. Arrays must be C-contiguous; rows are not checked.
A pair is a row of 16 lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

WIDTH, PAIR = 8, 16
_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int = WIDTH) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _row_type(array: Any) -> Any:
    if array.layout != "C":
        raise TypeError("kernels need C-contiguous arrays")
    return array.dtype if array.ndim == 1 else Lanes(array.dtype)


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    chosen = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, chosen)


def converted(context: Any, builder: Any, value: Any, source: Any, target: Any) -> Any:
    """In another precision. A scalar goes into every lane."""
    if not isinstance(target, Lanes):
        return context.cast(builder, value, source, target)
    vector = context.get_value_type(target)
    if not isinstance(source, Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(ir.Constant(vector, None), scalar, _INDEX(0))
        return _pick(builder, first, [0] * target.width)
    if source.dtype == target.dtype:
        return value
    resize = builder.fpext if target.dtype == types.float64 else builder.fptrunc
    return resize(value, vector)


def _address(context: Any, builder: Any, signature: Any, values: Any, row: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, values[0]).data
    rows = builder.bitcast(data, context.get_value_type(row).as_pointer())
    return builder.gep(rows, [context.cast(builder, values[1], index, types.intp)])


def _loading(row: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, row), align=4)

    return row(array, index), emit


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Row `index` of `array`."""
    return _loading(_row_type(array), array, index)


@intrinsic
def load_pair(_: Any, array: Any, index: Any) -> Any:
    """Row `index` of an (n, 16) array."""
    return _loading(Lanes(_row_type(array).dtype, PAIR), array, index)


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write row `index` of `array`, in the array's precision."""
    row = Lanes(array.dtype, value.width) if isinstance(value, Lanes) else _row_type(array)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        written = converted(context, builder, values[2], value, row)
        builder.store(written, _address(context, builder, signature, values, row), align=4)

    return types.void(array, index, value), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for row `index` of `array` to be brought into the cache."""
    row = _row_type(array)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, row)
        address = builder.bitcast(address, ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # Read, keep, data.

    return types.void(array, index), emit


@intrinsic
def widen(_: Any, value: Any) -> Any:
    """`value` in float64."""
    wide = Lanes(types.float64, value.width) if isinstance(value, Lanes) else types.float64
    return wide(value), lambda c, builder, _, values: converted(c, builder, values[0], value, wide)


@intrinsic
def lane_sum(_: Any, value: Any) -> Any:
    """The sum of the 8 lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = values[0]
        for half in (4, 2, 1):
            low, high = (_pick(builder, total, list(range(k, k + half))) for k in (0, half))
            total = builder.fadd(low, high)
        return builder.extract_element(total, _INDEX(0))

    return value.dtype(value), emit


@intrinsic
def zero_row(_: Any, array: Any) -> Any:
    """A row of zeros like those of `array`."""
    row = _row_type(array)
    return row(array), lambda context, *_: context.get_constant_null(row)


@intrinsic
def zero_pair(_: Any, array: Any) -> Any:
    """16 zeros in the precision of `array`."""
    row = Lanes(array.dtype, PAIR)
    return row(array), lambda context, *_: context.get_constant_null(row)


def _define(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        vectors = [side for side in (left, right) if isinstance(side, Lanes)]
        result = max(vectors, key=lambda side: side.dtype.bitwidth)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            a = converted(context, builder, values[0], left, result)
            b = converted(context, builder, values[1], right, result)
            return getattr(builder, instruction)(a, b, flags=("contract",))

        return result(left, right), emit

    # Numba compares the two signatures, annotations included, and a lambda can have none.
    def choose(left, right):  # type: ignore[no-untyped-def]
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)
        return None

    for function in operators:
        overload(function)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)
