"""What one input gave, in a line to print and as plain data for a folder's record."""

import math
from dataclasses import dataclass
from typing import Any

from popout.files.datasets.instances import Annotated
from popout.verbs.report import Report


@dataclass(frozen=True)
class Finding:
    words: str
    method: str
    seconds: float
    notes: tuple[str, ...]
    groups: int = 0
    labelled: int = 0
    elements: int = 0
    shape: tuple[int, ...] = ()
    table: dict[str, list[Any]] | None = None
    instances: Annotated | None = None

    def __str__(self) -> str:
        return f"{self.words} ({self.method}, {self.seconds:.2f} s)"

    @classmethod
    def of_groups(
        cls, verb: str, sizes: list[int], shape: tuple[int, ...], report: Report
    ) -> "Finding":
        noun, elements = verb.removesuffix("s"), math.prod(shape)
        listed = ", ".join(map(str, sizes[:8])) + ", ..." * (len(sizes) > 8)
        words = (
            f"{len(sizes)} {noun}{'s' * (len(sizes) > 1)} with {listed} of {elements} elements"
            if sizes
            else f"no {noun}"
        )
        others = ", ".join(map(str, report.counts))
        counts = (f"other well-supported numbers of groups, for -k: {others}",) * bool(others)
        return cls(
            words,
            report.method,
            round(report.seconds, 3),
            report.notes + counts,
            len(sizes),
            sum(sizes),
            elements,
            shape,
        )
