"""Writing files whole or not at all, and never over an input."""

import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from popout.errors import InputError

Writer = Callable[[Path], object]


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources, seen = [path for path in inputs if path.exists()], set()
    for path in outputs:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise InputError(f"{path} is an input, and would be overwritten; choose another name")
        if path.is_dir():
            raise InputError(f"{path} is a folder; give a file's name")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written: its folder is read-only")
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs")
        seen.add(path.resolve())


def write_all(writers: Mapping[Path, Writer], inputs: Iterable[Path]) -> None:
    """Each writer fills a hidden file beside its target; only when all have done are they moved."""
    check_outputs(writers, inputs)
    drafts = {
        path: path.resolve().with_name(f".{uuid.uuid4().hex[:8]}-{path.name[-100:].lower()}")
        for path in writers
    }
    try:
        for path, write in writers.items():
            write(drafts[path])
        for path, draft in drafts.items():
            draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
