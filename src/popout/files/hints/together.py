"""Saving files that have to agree with each other, such as a folder's hints."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from popout.files.outputs import check_outputs, draft_of, remove, write_all

_WRITTEN_AT_ONCE = 16  # The disk takes many in one wait.


def write_together(contents: Mapping[Path, bytes]) -> None:
    """All are on the disk before any is moved into place. If a move fails, as onto a file that is
    locked, those before it are taken back."""
    check_outputs(contents, [])
    drafts = {path: draft_of(path) for path in contents}
    try:
        with ThreadPoolExecutor(_WRITTEN_AT_ONCE) as pool:
            list(pool.map(_write_draft, contents, drafts.values(), contents.values()))
        with ExitStack() as way_back:
            for path, draft in drafts.items():
                before = path.read_bytes() if path.exists() else None
                write_all({path: draft.replace}, [])
                way_back.callback(_restore, path, before)
            way_back.pop_all()
    finally:
        for draft in drafts.values():
            remove(draft)


def _write_draft(path: Path, draft: Path, content: bytes) -> None:
    try:
        _write_flushed(content, draft)
    except OSError as error:
        raise OSError(f"{path} cannot be written: {error.strerror or error}") from error


def _write_flushed(content: bytes, path: Path) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _restore(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink()
    else:
        write_all({path: partial(_write_flushed, content)}, [])
