"""Kernels: compiled on first use, cached on disk, and run without the GIL."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` for calls from Python."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # With nowhere to write, the kernel still works; each process compiles it again.
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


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
