"""The outputs that hold all the inputs: one table, and COCO and YOLO data sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from popout.cli.job import Job
from popout.errors import InputError
from popout.files.datasets.formats import FOR_MANY, YOLO, dataset_writers
from popout.files.datasets.yolo import label_files
from popout.files.datasets.yolo_record import Record
from popout.files.outputs import Writer, check_outputs, make_folder, write_all
from popout.files.suffixes import suffix_of
from popout.files.tables.sheets import SHEETS, write_table


@dataclass(frozen=True)
class Gathered:
    table: Path | None
    datasets: list[Path]

    @staticmethod
    def takes(what: str, pattern: str) -> bool:
        is_dataset = what == "labels" and suffix_of(Path(pattern)) in FOR_MANY
        return (what == "table" or is_dataset) and "{name}" not in pattern

    @classmethod
    def of(cls, wanted: list[tuple[str, str]]) -> "Gathered":
        paths = [(what, Path(pattern)) for what, pattern in wanted if cls.takes(what, pattern)]
        table = next((path for what, path in paths if what == "table"), None)
        if table is not None and suffix_of(table) not in SHEETS:
            raise InputError(f"{table}: a table can be written as {', '.join(SHEETS)}")
        return cls(table, [path for what, path in paths if what != "table"])

    def check(self, jobs: list[Job], summary: Path | None, hints: list[Path]) -> None:
        """Make the folders, and refuse before any work is done what could not be written.

        `hints` are the files that the options name, such as a table of every input's boxes.
        """
        for path in filter(None, [self.table, *self.datasets]):
            make_folder(path.parent)
        own = [path for job in jobs for path in job.written]
        shared = filter(None, [self.table, *self.datasets, summary])
        check_outputs([*shared, *own], {*hints, *(path for job in jobs for path in job.read)})
        for path in (path for path in self.datasets if suffix_of(path) in YOLO):
            label_files(path, _sources(jobs))

    def write(self, jobs: list[Job], rows: list[dict[str, Any]]) -> None:
        """From every input that is done, in this run or in one that it resumes."""
        pairs = zip(_names(jobs), rows, strict=True)
        if not (done := {name: row for name, row in pairs if row["status"] == "done"}):
            return
        writers: dict[Path, Writer] = {}
        if self.table is not None:
            writers[self.table] = partial(write_table, _joined(done))
        for path in self.datasets:
            pictures = {name: row["instances"] for name, row in done.items()}
            writers |= dataset_writers(pictures, path, jobs[0].style.run_lengths, _sources(jobs))
        write_all(writers, {path for job in jobs for path in job.read})

    def notes(self, jobs: list[Job], rows: list[dict[str, Any]]) -> Iterator[str]:
        """A trainer takes every label file that it finds, also those of earlier runs."""
        failed = [
            job.source for job, row in zip(jobs, rows, strict=True) if row["status"] != "done"
        ]
        for path in (path for path in self.datasets if suffix_of(path) in YOLO):
            if stale := Record(path.parent).stale(failed):
                listed = ", ".join(file.name for file in stale[:8]) + ", ..." * (len(stale) > 8)
                yield f"{stale[0].parent} keeps {listed}, whose pictures failed or are gone"


def _sources(jobs: list[Job]) -> dict[str, Path]:
    return dict(zip(_names(jobs), (job.source for job in jobs), strict=True))


def _names(jobs: list[Job]) -> list[str]:
    """The inputs' names; or their paths, if names repeat."""
    are_distinct = len({job.source.name for job in jobs}) == len(jobs)
    return [job.source.name if are_distinct else job.source.as_posix() for job in jobs]


def _joined(rows: dict[str, dict[str, Any]]) -> Any:
    import pandas as pd

    tables = {name: pd.DataFrame(row["table"]) for name, row in rows.items()}
    filled = {name: each for name, each in tables.items() if len(each)} or tables
    return pd.concat(filled, names=["file"]).reset_index(0)
