"""AnnData's files: cells as points, and results added to a copy of the file."""

import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from popout.engine.arrays import Array
from popout.errors import InputError, missing_extra
from popout.scenes.scene import Scene


def _opened(path: Path, mode: str) -> tuple[Any, Any]:
    """The HDF5 file, and AnnData's reader and writer of its parts."""
    try:
        import anndata
        import h5py
    except ImportError:
        raise missing_extra("h5ad files need AnnData", "h5ad") from None
    return h5py.File(path, mode), anndata.io


def read_h5ad(path: Path, picked: Sequence[str | int] | None) -> tuple[Any, list[str], str]:
    """A matrix with a row for each cell, the cells' names, and the matrix's place in the file."""
    file, io = _opened(path, "r")
    with file, warnings.catch_warnings(action="ignore"):
        places = {"X": "X"} if "X" in file else {}
        for group in ("layers", "obsp", "obsm"):
            places |= {name: f"{group}/{name}" for name in file.get(group, ())}
        wanted = list(map(str, picked or ["X_pca" if "X_pca" in places else "X"]))
        if len(wanted) != 1 or wanted[0] not in places:
            raise InputError(
                f"it holds {', '.join(places) or 'no matrix'}; pick one with --columns"
            )
        if wanted[0].endswith("distances"):
            raise InputError(f"{wanted[0]} are not affinities; pick the connectivities")
        names = io.read_elem(file["obs"]).index.tolist()
        return io.read_elem(file[places[wanted[0]]]), names, places[wanted[0]]


def write_h5ad_labels(scene: Scene, names: Array, confidence: Array, path: Path) -> None:
    import pandas as pd

    file, io = _copied(scene, path)
    with file:
        cells = io.read_elem(file["obs"])
        order = sorted(set(names) - {""}, key=lambda name: (len(name) * name.isdigit(), name))
        classes = pd.Index(order, object)
        key = _free("popout", cells.columns)
        cells[key] = pd.Categorical.from_codes(classes.get_indexer(names), classes)
        cells[_free(f"{key}_confidence", cells.columns)] = confidence
        io.write_elem(file, "obs", cells)


def write_h5ad_vectors(scene: Scene, vectors: Array, path: Path) -> None:
    file, io = _copied(scene, path)
    with file:
        if "obsm" not in file:
            io.write_elem(file, "obsm", {})
        io.write_elem(file["obsm"], _free("X_popout", file["obsm"]), vectors)


def _copied(scene: Scene, path: Path) -> tuple[Any, Any]:
    assert scene.source is not None
    shutil.copyfile(scene.source.path, path)
    return _opened(path, "r+")


def _free(name: str, taken: Any) -> str:
    """An earlier result stays beside the new one."""
    names = [name, *(f"{name}_{number}" for number in range(2, len(taken) + 2))]
    return next(each for each in names if each not in taken)
