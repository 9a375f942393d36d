"""Kernels: compiled on first use, cached on disk, and run without the GIL."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from popout([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` for calls from Python."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # With nowhere to write, the kernel still works; each process compiles it again.
    with contextlib.suppress(RuntimeError, OSError):
        # Numba watches only the kernel's own file, though it compiles in code and numbers from
        # others. It names the cache after the function, so the name carries their digest.
        function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename))
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@functools.cache
def _digest(source: Path) -> str:
    """Of a file, and of all that it imports from popout, directly or not."""
    files = [source]
    for file in files:
        files += [each for each in _imported(file) if each not in files]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


@functools.cache
def _imported(source: Path) -> list[Path]:
    places = []
    for module, names in _IMPORT.findall(source.read_text("utf-8")):
        home = _PACKAGE.joinpath(*module.split("."))
        places += [home, *(home / name for name in re.findall(r"\w+", names))]
    files = (file for at in places for file in (at.with_suffix(".py"), at / "__init__.py"))
    return list(dict.fromkeys(filter(Path.is_file, files)))


class _CompileNotice(event.Listener):
    """Explains the pause of a first run, once."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("popout."):
            self.said = True
            print("popout: compiling kernels; later runs reuse them", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Numba requires this method; there is nothing to add."""


event.register("numba:compile", _CompileNotice())
