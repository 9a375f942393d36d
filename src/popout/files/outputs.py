"""Writing files whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from popout.errors import InputError
from popout.files.images.zarrs import is_own, is_zarr
from popout.files.suffixes import ZARR

Writer = Callable[[Path], object]


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    sources, seen = {_identity(path) for path in inputs if path.exists()}, set()
    for path in outputs:
        if path.exists() and _identity(path) in sources:
            raise InputError(f"{path} is an input, and would be overwritten; choose another name")
        if any(
            _identity(folder) in sources and is_zarr(folder)
            for folder in path.resolve().parents
            if folder.exists()
        ):
            raise InputError(f"{path} lies inside an input; choose another place")
        if path.suffix.lower() == ZARR and path.exists() and not is_own(path):
            raise InputError(
                f"{path} exists, and popout did not write it; remove it or choose another name"
            )
        if path.is_dir() and path.suffix.lower() != ZARR:
            raise InputError(f"{path} is a folder; give a file's name")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}")
        if not os.access(path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written: its folder is read-only")
        if path.resolve() in seen:
            raise InputError(f"{path} is named for two outputs")
        seen.add(path.resolve())


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def write_all(writers: Mapping[Path, Writer], inputs: Iterable[Path]) -> None:
    """Each writer fills a hidden file beside its target; only when all have done are they moved."""
    check_outputs(writers, inputs)
    drafts = {path: draft_of(path) for path in writers}
    try:
        for path, write in writers.items():
            write(drafts[path])
        for path, draft in drafts.items():
            _move(draft, path.resolve())
    except OSError as error:
        # The system's own message names the draft, or no file at all.
        raise OSError(f"{path} cannot be written: {error.strerror or error}") from error
    finally:
        for draft in drafts.values():
            remove(draft)


def _move(draft: Path, target: Path) -> None:
    if target.is_file():
        with suppress(OSError):  # Not every file system has permissions.
            shutil.copymode(target, draft)
    if not target.is_dir():
        draft.replace(target)
        return
    # A folder cannot be replaced in one step, so the old one is kept until the new one is in place.
    old = draft_of(target)
    try:
        target.rename(old)
        draft.replace(target)
    finally:
        if not target.exists():
            old.rename(target)
        remove(old)


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"the folder {path} cannot be made: {error.strerror}") from None


def draft_of(path: Path) -> Path:
    return path.resolve().with_name(f".{uuid.uuid4().hex[:8]}-{path.name[-100:].lower()}")


def remove_drafts(paths: Iterable[Path]) -> None:
    """What a killed run left of these outputs. Each folder is listed once, however many it has."""
    wanted = {(path.parent, path.name[-100:].lower()) for path in paths}
    for folder in {folder for folder, _ in wanted}:
        for draft in folder.glob(f".{'[0-9a-f]' * 8}-*"):
            if (folder, draft.name.partition("-")[2]) in wanted:
                remove(draft)


def remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)
