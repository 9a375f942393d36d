"""The versioned file that keeps a model: JSON, with numbers and names only."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from popout.errors import InputError
from popout.files.outputs import write_all
from popout.files.reading import reading

_FORMAT, _VERSION = "popout-model", 1


def write_model(fields: dict[str, Any], path: Path) -> None:
    saved = {"format": _FORMAT, "version": _VERSION} | fields
    text = json.dumps(saved, default=np.ndarray.tolist, allow_nan=False)
    write_all({path: lambda draft: draft.write_text(text, encoding="utf-8")}, [])


def read_model(path: Path) -> dict[str, Any]:
    with reading(path):
        content = path.read_bytes()
        saved = json.loads(content) if _FORMAT.encode() in content else None
        if not isinstance(saved, dict) or saved.pop("format", None) != _FORMAT:
            raise InputError("it is not one of popout's models")
        if (version := saved.pop("version")) != _VERSION:
            raise InputError(
                f"its model is of version {version}, and this popout reads {_VERSION}; upgrade it"
            )
        return saved
