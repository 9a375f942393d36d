"""Many inputs: each on its own, with a record from which a stopped run resumes."""

import contextlib
import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import popout as po
from popout.batch.workers import as_done, workers
from popout.cli.gathering import Gathered
from popout.cli.job import Job
from popout.engine.control import checkpoint
from popout.errors import InputError
from popout.files.outputs import remove_drafts, write_all
from popout.files.tables.sheets import write_rows

_RECORD = ".popout-done.jsonl"
_COLUMNS = ("input", "status", "groups", "labelled", "elements", "method", "seconds", "message")


class Tally(NamedTuple):
    rows: dict[Path, dict[str, Any]]  # By input: its status and message, and what was found.
    failure: Exception | None = None  # What the command ends with, if any input failed.


def run_all(
    jobs: list[Job],
    summary: Path | None,
    gathered: Gathered,
    scheduler: str | None,
    say: Callable[[str], None],
) -> Tally:
    if summary is not None and summary.exists() and not is_summary(summary):
        raise InputError(
            f"{summary} is not a summary of popout's, and would be replaced; move it, or write to "
            "another folder"
        )
    earlier = _recorded(summary.with_name(_RECORD)) if summary else {}
    keys = list(map(_fingerprint, jobs))
    rows: list[dict[str, Any]] = [{"status": "not run"} for _ in jobs]
    for k, job in enumerate(jobs):
        if (entry := earlier.get(keys[k])) and entry["outputs"] == _stamps(job.written):
            rows[k] = entry["row"]
    waiting = [k for k, row in enumerate(rows) if row["status"] != "done"]
    if len(waiting) < len(jobs):
        say(f"{len(jobs) - len(waiting):,} of {len(jobs):,} inputs are done already")
    remove_drafts(path for k in waiting for path in jobs[k].written)
    failures: list[BaseException] = []
    with workers(scheduler) as submit, contextlib.ExitStack() as stack:
        if summary:
            stack.callback(_summarise, jobs, rows, summary)
            record = stack.enter_context(summary.with_name(_RECORD).open("a", encoding="utf-8"))
        tasks = [partial(_run, jobs[k].anchored() if scheduler else jobs[k]) for k in waiting]
        for place, future in as_done(submit, "files", tasks):
            k = waiting[place]
            if error := future.exception():
                failures.append(error)
                rows[k] = {
                    "status": "failed",
                    "message": " ".join(str(error).split()) or type(error).__name__,
                }
                print(
                    f"popout: {jobs[k].source.name} failed: {rows[k]['message']}", file=sys.stderr
                )
                continue
            say(f"{jobs[k].source}: {future.result()}")
            found = asdict(future.result())
            rows[k] = {"status": "done", "message": "; ".join(found.pop("notes"))} | found
            if summary:
                # On a line of its own, even after one that a kill cut short.
                entry = {"job": keys[k], "outputs": _stamps(jobs[k].written), "row": rows[k]}
                print(f"\n{json.dumps(entry)}", end="", file=record, flush=True)
    checkpoint("gathering the results")
    gathered.write(jobs, rows)
    for note in gathered.notes(jobs, rows):
        say(f"note: {note}")
    kind = InputError if all(isinstance(error, InputError) for error in failures) else RuntimeError
    told = f"{len(failures):,} of {len(jobs):,} inputs failed" + f"; see {summary}" * bool(summary)
    by_input = {job.source: row for job, row in zip(jobs, rows, strict=True)}
    return Tally(by_input, kind(told) if failures else None)


def is_summary(path: Path) -> bool:
    return path.read_bytes().startswith(",".join(_COLUMNS).encode())


def _run(job: Job) -> Any:
    return job.run(lambda line: None)


def _stamps(paths: list[Path]) -> list[Any]:
    """What changes when a file, or anything in a Zarr folder, does."""
    stamps = []
    for path in paths:
        statuses = [
            file.stat() for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()
        ]
        stamps.append(
            [
                str(path.resolve()),
                sum(each.st_size for each in statuses),
                max((each.st_mtime_ns for each in statuses), default=None),
            ]
        )
    return stamps


def _fingerprint(job: Job) -> str:
    options = asdict(job.options) | {"quiet": None}
    described = (
        po.__version__,
        job.verb,
        options,
        job.settings,
        job.outputs,
        job.keeps_table,
        job.keeps_instances,
        job.style,
        job.names,
        job.fault or _stamps(job.read),
    )
    return hashlib.sha256(repr(described).encode()).hexdigest()


def _recorded(path: Path) -> dict[str, Any]:
    entries = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with contextlib.suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            entries[entry["job"]] = entry
    return entries


def _summarise(jobs: list[Job], rows: list[dict[str, Any]], path: Path) -> None:
    table = [
        [str(job.source), *(row.get(name, "") for name in _COLUMNS[1:])]
        for job, row in zip(jobs, rows, strict=True)
    ]
    write_all({path: partial(write_rows, _COLUMNS, table)}, [])
