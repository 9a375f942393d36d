"""The tests that scikit-learn and scikit-image ship, run on the stand-ins.

docs/switching.md explains each one that is left out.
"""

import importlib.util
import sys
import warnings
from pathlib import Path

import pytest
import sklearn.manifold

import popout.sklearn
from popout.skimage import random_walker

LEARN = Path(sklearn.__file__).parent
# scikit-image's wheels have held no tests since 0.26, so `make test` puts an earlier one here.
IMAGE = Path(sys.prefix, "peer-suites", "skimage")


@pytest.fixture
def global_random_seed():
    return 42


@pytest.fixture(autouse=True)
def peers_switched(monkeypatch):
    # The estimator SpectralEmbedding solves through this twin of the function.
    monkeypatch.setattr(
        sklearn.manifold._spectral_embedding,
        "_spectral_embedding",
        popout.sklearn.spectral_embedding,
    )
    # scikit-image's own switch: its tests otherwise demand the warnings of its solvers.
    monkeypatch.setenv("SKIMAGE_TEST_STRICT_WARNINGS", "0")
    # It also asks every module for its warnings, which this one of PyTorch's takes for a class.
    monkeypatch.delitem(sys.modules, "torch.classes", raising=False)


def suite(path, left_out, **stand_ins):
    """A class of the file's tests, with `stand_ins` in place of the names that it imports."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    with warnings.catch_warnings(action="ignore", category=pytest.PytestUnknownMarkWarning):
        spec.loader.exec_module(module)
    assert set(stand_ins) <= set(vars(module))
    vars(module).update(stand_ins)
    tests = {
        name: staticmethod(test)
        for name, test in vars(module).items()
        if name.startswith("test_") and name.removeprefix("test_") not in left_out
    }
    allowed = pytest.mark.filterwarnings(
        "ignore:the graph is not fully connected", "ignore:the matrix subclass"
    )
    return allowed(type("Suite", (), tests))


CLUSTERING = LEARN / "cluster/tests/test_spectral.py"
PRIVATE = [
    *("cluster_qr", "cluster_qr_permutation_invariance", "discretize"),
    *("spectral_clustering_not_infinite_loop", "sparse_graph_connected_component", "connectivity"),
]
TestSpectralClustering = suite(
    CLUSTERING,
    PRIVATE,
    SpectralClustering=popout.sklearn.SpectralClustering,
    spectral_clustering=popout.sklearn.spectral_clustering,
)
TestSpectralGrouping = suite(
    CLUSTERING,
    [*PRIVATE, "n_components", "verbose"],
    SpectralClustering=popout.sklearn.SpectralGrouping,
    spectral_clustering=popout.sklearn.spectral_clustering,
)
TestSpectralEmbedding = suite(
    LEARN / "manifold/tests/test_spectral_embedding.py",
    [*PRIVATE, "fallback_amg", "spectral_eigen_tol_auto", "error_pyamg_not_available"],
    spectral_embedding=popout.sklearn.spectral_embedding,
)
TestRandomWalker = suite(
    IMAGE / "segmentation/tests/test_random_walker.py",
    ["umfpack_import", "trivial_cases"],
    random_walker=random_walker,
)
