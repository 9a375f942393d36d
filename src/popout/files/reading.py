"""One kind of error for every file that cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from popout.errors import InputError
from popout.files.images.zarrs import is_zarr


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever a library raises over a missing or damaged file, as one message that names it."""
    if not (path.is_file() or is_zarr(path)):
        raise InputError(
            f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file"
        )
    try:
        yield
    except InputError as error:
        raise InputError(
            str(error) if str(error).startswith(str(path)) else f"{path}: {error}"
        ) from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read: {(str(error).splitlines() or [type(error).__name__])[0]}"
        ) from error
