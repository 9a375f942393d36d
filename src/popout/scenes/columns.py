"""A table's columns as numbers: its gaps, its categories, and whether its units are alike."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.checks import numeric

GAPS = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "?"}
_UNLIKE, _FAR_UNLIKE = 10, 100  # Ratios of the columns' spreads.
_MANY_COLUMNS = 50  # More are taken for pixels or counts, unless a few are far wider than the rest.
_MOST_CATEGORIES = 100
_MISMATCH = 0.25  # Two categories lie this far apart, where a column's range is 1.
_UNIT = re.compile(
    r".*(?:[(\[](.+)[)\]]|[ _.]([nuµμmck]?[mgsl]|kcal|in|ft|lbs?|years?|days?|usd|eur|pct))", re.I
)
UNITS = (
    r"[%°]|°[CF]|px|pixels?|deg(rees)?|rad(ians)?|units?|a\.u\.|min|h|in|ft|lbs?|USD|EUR|[$€£]|"
    r"([nuµμmck]?(m|g|s|l|L|V|Hz)[23²³]?/?){1,4}"
)
_QUANTITY = re.compile(
    r"(?![-+\d.,' ]*$)[-(<>~]?([$€£¥] ?|USD |EUR )?[-+]?\.?\d([\d.,' ]*\d)?"
    # Any short word may be a unit, except a name such as that of a street.
    rf"(\s?({UNITS})|\s(?![A-Z]([a-z]{{2}}|\w{{3}}))[^\W\d]\S{{0,7}})?\)?"
)
_AXIS = re.compile(r"[xyz]|(pc|pca|umap|tsne|dim|component)[ _.-]?\d+", re.I)


@dataclass(frozen=True)
class Columns:
    """`values` are NaN in the gaps. A category is a number there, counted from 0."""

    values: Array
    names: tuple[str, ...] | None
    is_category: Array

    @classmethod
    def of(cls, given: Any) -> "Columns":
        if not hasattr(given, "select_dtypes"):
            values = numeric(given, "the points")
            values = values[:, None] if values.ndim == 1 else values
            values = (
                np.where(np.ma.getmask(given), np.nan, values) if np.ma.is_masked(given) else values
            )
            return cls(values, None, np.zeros(values.shape[-1:], bool))
        columns = [_as_numbers(column) for _, column in given.items()]
        is_category = np.array([column.dtype.kind not in "biuf" for column in columns], bool)
        values = np.empty(given.shape)
        for place, column in enumerate(columns):
            own = _codes(column) if is_category[place] else column.to_numpy(float, na_value=np.nan)
            values[:, place] = own
        return cls(values, tuple(map(str, given.columns)), is_category)

    def name(self, column: int) -> str:
        return f"column {column if self.names is None else repr(self.names[column])}"

    def whole_rows(self) -> Array | None:
        """Which rows have no gap; None if all."""
        gaps = np.isnan(self.values)
        if not gaps.any():
            return None
        whole: Array = gaps.sum(axis=1) == 0
        if whole.mean() < 0.5:
            worst = int(gaps.sum(axis=0).argmax())
            raise InputError(
                f"most rows have a gap, {gaps[:, worst].sum():,} of them in {self.name(worst)}; "
                "leave that column out, or fill its gaps"
            )
        return whole


def is_quantity(cell: str) -> bool:
    """A number with a unit, a currency or a bound: 12 kg, $1,200, 5%, <0.1."""
    return bool(_QUANTITY.fullmatch(cell))


def _as_numbers(column: Any) -> Any:
    """Text and objects that are mostly numbers are numbers."""
    import pandas as pd

    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    text = column.map(str).astype(object).str.strip()
    given = column.notna() & ~text.str.casefold().isin(GAPS)
    numbers = pd.to_numeric(column.astype(object).where(given), errors="coerce")
    if 2 * (numbers.notna() | text.map(is_quantity)).sum() < given.sum():
        return column
    for cell in column[given & numbers.isna()][:1]:
        raise InputError(
            f"the points: the column {column.name!r} holds {cell!r}, not a plain number"
        )
    return numbers


def _codes(column: Any) -> Array:
    codes, kinds = column.factorize()
    if column.dtype.kind in "mMc" or len(kinds) > min(_MOST_CATEGORIES, max(len(codes) / 2, 2)):
        raise InputError(
            f"the points: the column {column.name!r} is not numeric, and has too many values to "
            "hold categories; select the coordinates"
        )
    return np.where(codes < 0, np.nan, codes)


def has_unlike_units(values: Array, names: tuple[str, ...] | None) -> bool:
    """Not so for coordinates, principal components, embeddings, pixels and counts."""
    sample = values[:: 1 + len(values) // 20_000]
    low, high = _ends(sample, 0.05)
    varies = high > low
    if varies.sum() < 2 or all(map(_AXIS.fullmatch, names or [""])):
        return False
    units = [
        match and (match[1] or match[2]).casefold() for match in map(_UNIT.fullmatch, names or [""])
    ]
    if len(set(units) - {None}) > 1 or all(units):
        return len(set(units)) > 1
    sample, low, high = sample[:, varies], low[varies], high[varies]
    spreads = high - low
    if len(spreads) > _MANY_COLUMNS:
        # Pixels and counts vary in spread too, but they start from one level, or by degrees.
        is_shared = (low == np.median(low)).mean() > 0.8
        return bool(spreads.max() > _FAR_UNLIKE * np.median(spreads) and not is_shared)
    widest, ratios = spreads.argmax(), spreads.max() / spreads
    least, most = sample.min(axis=0), sample.max(axis=0)
    is_beside = (most < least[widest]) | (least > most[widest])
    is_unlike = (ratios > _FAR_UNLIKE) | (is_beside & (ratios > _UNLIKE))
    return bool(is_unlike.any()) and not _are_components(sample)


def _are_components(values: Array) -> bool:
    """Whether the columns are centred and unrelated, with the widest first."""
    spreads = values.std(axis=0)
    related = np.abs(np.corrcoef(values.T) - np.eye(len(spreads))).max()
    is_centred = (np.abs(values.mean(axis=0)) < 0.3 * spreads).all()
    return bool(is_centred and related < 0.3 and (spreads[1:] < 1.2 * spreads[:-1]).all())


def _ends(values: Array, share: float = 0.01) -> tuple[Array, Array]:
    """Each column's range, less its furthest outliers."""
    low, high = np.quantile(values, [share, 1 - share], axis=0, method="nearest")
    is_flat = low == high
    return np.where(is_flat, values.min(axis=0), low), np.where(is_flat, values.max(axis=0), high)


def standardised(values: Array) -> Array:
    """By range: a column's deviation grows with the gaps between groups, and would shrink them."""
    low, high = _ends(values)
    # A long tail widens the range, but a lone outlier only so far.
    spans = np.minimum(np.ptp(values, axis=0), 3 * (high - low))
    is_flag = ((values == low) | (values == high)).all(axis=0)
    return (
        (values - values.mean(axis=0)) / np.where(spans, spans, 1) * np.where(is_flag, _MISMATCH, 1)
    )


def with_categories(numbers: Array, codes: Array) -> Array:
    """Each category gets an axis of its own."""
    typical_range = np.median(np.subtract(*_ends(numbers)[::-1])) if numbers.size else 0
    side = _MISMATCH / 2**0.5 * (typical_range or 1)
    return np.column_stack(
        [numbers, *(side * (column[:, None] == np.unique(column)) for column in codes.T)]
    )
