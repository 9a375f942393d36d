import logging
import signal

import numpy as np
import pytest
from easels import DISCS, save_photo

from popout.cli import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command line in a scratch folder; gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    monkeypatch.setattr(logging, "disable", lambda *_: None)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return stop.value.code, out, err

    return run


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes to a scratch file, and gives its path."""

    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.fixture
def folder(tmp_path):
    """Three photos to paint on."""
    (tmp_path / "in").mkdir()
    for seed, name in enumerate("abc"):
        save_photo(tmp_path / "in" / f"{name}.png", np.roll(DISCS, 3 * seed, axis=0), seed)
    return tmp_path / "in"


@pytest.fixture
def photo(folder):
    return folder / "a.png"
