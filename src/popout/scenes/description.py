"""What an image file says about itself: axes, units, position, channels and colour."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from popout.engine.arrays import Array

# Each unit under popout's name for it: its size in metres or seconds, its name in OME-Zarr, and
# the other ways in which files spell it.
_LENGTHS = {
    "pm": (1e-12, "picometer"),
    "angstrom": (1e-10, "angstrom", "å", "a", "ångström"),
    "nm": (1e-9, "nanometer", "nanometre"),
    "um": (1e-6, "micrometer", "micrometre", "micron", "\N{GREEK SMALL LETTER MU}m"),
    "mm": (1e-3, "millimeter", "millimetre"),
    "cm": (1e-2, "centimeter", "centimetre"),
    "dm": (1e-1, "decimeter"),
    "inch": (0.0254, "inch", "in", "inche"),
    "m": (1.0, "meter", "metre"),
    "km": (1e3, "kilometer", "kilometre"),
}
_TIMES = {
    "ns": (1e-9, "nanosecond"),
    "us": (1e-6, "microsecond", "usec", "\N{GREEK SMALL LETTER MU}s"),
    "ms": (1e-3, "millisecond", "msec"),
    "s": (1.0, "second", "sec"),
    "min": (60.0, "minute"),
    "h": (3600.0, "hour", "hr"),
    "d": (86400.0, "day"),
}
_UNITS: dict[str, tuple[Any, ...]] = _LENGTHS | _TIMES
_SPELLINGS = {spelling: unit for unit, row in _UNITS.items() for spelling in (unit, *row[1:])}
_NO_UNIT = ("", "pixel", "px", "unknown", "none", "frame", "reference frame")


def unit_named(spelling: object) -> str | None:
    """A unit that is not known keeps its spelling."""
    folded = str(spelling).strip().casefold()
    if folded.removesuffix("s") in _NO_UNIT and folded != "s":
        return None
    return _SPELLINGS.get(folded) or _SPELLINGS.get(folded.removesuffix("s"), str(spelling))


def unit_in_full(unit: str) -> str:
    return _UNITS[unit][1] if unit in _UNITS else unit


def measured_unit(unit: str | None) -> str | None:
    """Dots per inch are more often a default than a measure."""
    return None if unit == "inch" else unit


def converted(value: float, unit: str | None, wanted: str | None) -> float:
    """Unchanged, unless both units are known."""
    if unit == wanted or unit not in _UNITS or wanted not in _UNITS:
        return value
    return float(f"{value * _UNITS[unit][0] / _UNITS[wanted][0]:.12g}")


@dataclass(frozen=True)
class Axis:
    """`step` is the size of a pixel or the time between frames, and `origin` the place of the
    first one, both in `unit`. What a file does not state is None."""

    name: str  # t, z, y or x; c for channels; empty if unknown.
    step: float | None = None
    unit: str | None = None
    origin: float | None = None

    def in_unit(self, unit: str | None) -> "Axis":
        step, origin = (
            value and converted(value, self.unit, unit) for value in (self.step, self.origin)
        )
        is_known = self.unit in _UNITS and unit in _UNITS
        return Axis(self.name, step, unit, origin) if is_known else self


@dataclass(frozen=True, kw_only=True)
class Description:
    axes: tuple[Axis, ...] = ()  # One for each axis of the scene.
    has_named_axes: bool = False  # A bare array's axes are only named by their places.
    starts_at_zero: bool = False  # Whether an origin that is not stated is 0, as in ImageJ.
    is_colour: bool = False  # Whether the channels are RGB or RGBA.
    channel_names: tuple[str, ...] = ()
    # From the indices of a scan's voxels to right, anterior and superior.
    affine: Array | None = field(default=None, compare=False)
    profile: bytes | None = field(default=None, repr=False)  # ICC.
    dpi: tuple[float, float] | None = None  # Across, then down.
    header: Any = field(default=None, repr=False)  # A NIfTI header.
    # All the axes of an OME-Zarr image, with None in the place of the scene's.
    ome_axes: tuple[Axis | None, ...] = ()

    @property
    def axis_names(self) -> str:
        return "".join(axis.name for axis in self.axes)

    @property
    def time(self) -> Axis | None:
        return next((axis for axis in self.axes if axis.name == "t"), None)

    @property
    def unit(self) -> str | None:
        """Of the spacing: micrometres, where the axes have unlike units."""
        units = {axis.unit for axis in self.axes if axis.unit and axis.name != "t"}
        if len(units) > 1:
            return "um" if units <= set(_LENGTHS) else None
        return next(iter(units), None)

    @property
    def spacing(self) -> tuple[float, ...]:
        """Time is no length, so frames lie as far apart as the pixels of the last axis, and so do
        slices of unknown thickness."""
        steps = [None if axis.name == "t" else axis.in_unit(self.unit).step for axis in self.axes]
        usual = next(filter(None, reversed(steps)), 1.0)
        return tuple(abs(step or usual) for step in steps)

    def with_spacing(self, spacing: tuple[float, ...]) -> Self:
        """With the spacing that a scene has, which a user may have given in place of the file's."""
        if spacing == self.spacing:
            return self
        axes = [
            axis
            if axis.name == "t"
            else replace(axis.in_unit(self.unit), step=step, unit=self.unit)
            for axis, step in zip(
                self.axes or map(Axis, "zyx"[-len(spacing) :]), spacing, strict=True
            )
        ]
        return replace(self, axes=tuple(axes))
