"""The exceptions that popout raises."""

from typing import Any


class InputError(ValueError):
    """The input cannot be used as given. The message names the cause."""


class ConvergenceError(RuntimeError):
    """A solve stopped short of its tolerance. `partial` holds what it had reached."""

    def __init__(self, message: str, partial: Any = None) -> None:
        super().__init__(message)
        self.partial = partial


class Cancelled(Exception):
    """The call's `cancel=` asked it to stop."""


def missing_extra(need: str, extra: str) -> InputError:
    """`need` says what needs which library."""
    return InputError(f'{need}: run pip install ".[{extra}]" in popout\'s folder')
