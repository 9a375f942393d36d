"""The ids of the groups that each input was last shown or exported with, which a new class avoids.

Only a solve tells them, so a folder keeps them beside its hints for the servers that come after.
"""

import json
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from popout.errors import InputError
from popout.files.hints.together import write_together

_NAME = ".popout-ids.json"


class SeenIds:
    """By the inputs' names. If the file is damaged or cannot be written, memory serves alone."""

    def __init__(self, folder: Path, is_kept: bool) -> None:
        self._file, self._is_kept = folder / _NAME, is_kept
        self._own: dict[str, list[int]] = {}
        self._lock = threading.Lock()

    def note(self, seen: Mapping[str, set[int]]) -> None:
        listed = {name: sorted(ids) for name, ids in seen.items()}
        with self._lock:
            if listed.items() <= self._own.items():
                return
            self._own |= listed
            stored = self._stored()
            if self._is_kept and not listed.items() <= stored.items():
                with suppress(OSError, InputError):
                    write_together({self._file: json.dumps(stored | listed).encode()})

    def all(self) -> set[int]:
        with self._lock:
            return set[int]().union(*(self._stored() | self._own).values())

    def _stored(self) -> dict[str, list[int]]:
        """Read each time, since another server may have added to it."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            saved = json.loads(self._file.read_bytes())
            return {name: list(map(int, ids)) for name, ids in saved.items()}
        return {}
