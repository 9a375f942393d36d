"""Turning what callers pass into arrays and numbers, or into a clear error."""

import math
import numbers
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError


def numeric(values: Any, what: str) -> Array:
    """`values` as an array of real numbers. It may be the caller's own array."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers ({error})") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} must hold real numbers, not {array.dtype}")
    return array


def finite(values: Any, what: str, remedy: str = "") -> Array:
    array = numeric(values, what)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        bad = ~np.isfinite(array)
        place = tuple(int(k) for k in np.unravel_index(bad.argmax(), bad.shape))
        raise InputError(
            f"{what}: {array[place]} at index {place} ({bad.sum():,} not finite in all){remedy}"
        )
    return array


def whole(values: Any, what: str) -> Array:
    array = finite(values, what)
    if array.dtype.kind == "f" and (array != np.round(array)).any():
        raise InputError(f"{what} must be whole numbers")
    return array if array.dtype.kind in "iu" else array.astype(np.int64)


def zero_where_masked(values: Any) -> Any:
    """A masked array's hidden entries as 0, or as "" among names. Anything else as it is."""
    if not np.ma.isMaskedArray(values):
        return values
    return np.where(np.ma.getmaskarray(values), np.zeros((), values.dtype), values.data)


def frozen(array: Array, dtype: Any = None) -> Array:
    """A read-only copy."""
    copy = np.array(array, dtype or array.dtype.newbyteorder("="), order="C")
    copy.flags.writeable = False
    return copy


def required(value: Any, what: str) -> Any:
    if value is None:
        raise InputError(f"{what} cannot be None; leave it out for the default")
    return value


def positive(value: Any, what: str, may_be_infinite: bool = False) -> Any:
    """`value` as a float above zero. None passes."""
    if value is None:
        return None
    if not (isinstance(value, numbers.Real) and float(value) > 0) or (
        math.isinf(value) and not may_be_infinite
    ):
        raise InputError(f"{what} must be a positive number, not {value!r}")
    return float(value)


def counting(value: Any, what: str) -> Any:
    """`value` as an int of at least 1. None passes."""
    if value is None:
        return None
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or int(value) < 1:
        raise InputError(f"{what} must be a whole number of at least 1, not {value!r}")
    return int(value)
