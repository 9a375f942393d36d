"""scikit-learn's spectral clustering, with its defaults, on popout's eigensolver."""

from typing import Any, Self

import numpy as np
import scipy.linalg
import sklearn.cluster
from sklearn.utils.validation import check_random_state, validate_data

from popout.engine.arrays import Array
from popout.rounding.rotation import group_scores
from popout.scenes.graph import Graph
from popout.sklearn.affinities import affinity_matrix
from popout.sklearn.embedding import lowest_vectors


class SpectralClustering(sklearn.cluster.SpectralClustering):
    """scikit-learn's estimator, parameter for parameter. One solver serves every `eigen_solver`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self._validate_params()
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
        self.affinity_matrix_ = affinity_matrix(X, self)
        graph, count = Graph(self.affinity_matrix_).graph, self.n_components or self.n_clusters
        self.labels_ = assigned(lowest_vectors(graph, count, self.eigen_tol), graph.degrees, self)
        return self


def spectral_clustering(
    affinity: Any,
    *,
    n_clusters: int = 8,
    n_components: int | None = None,
    eigen_solver: str | None = None,
    random_state: Any = None,
    n_init: int = 10,
    eigen_tol: float | str = "auto",
    assign_labels: str = "kmeans",
    verbose: bool | int = False,
) -> Array:
    """The labels that `SpectralClustering` gives to a matrix of affinities."""
    settings = locals() | {"affinity": "precomputed"}  # Every argument is the estimator's too.
    return SpectralClustering(**settings).fit(affinity).labels_


def assigned(vectors: Array, degrees: Array, settings: SpectralClustering) -> Array:
    """Labels from 0. Only k-means can make another number of clusters than there are vectors."""
    if settings.verbose:
        print(f"Computing label assignment using {settings.assign_labels}")
    if settings.assign_labels == "discretize":
        return group_scores(vectors[:, 1:], degrees).argmax(axis=1)
    if settings.assign_labels == "cluster_qr":
        # Damle, Minden and Ying (2019): turn the rows that pivoted QR picks onto the axes.
        pivots = scipy.linalg.qr(vectors.T, mode="r", pivoting=True)[1][: vectors.shape[1]]
        return np.abs(vectors @ scipy.linalg.polar(vectors[pivots].T)[0]).argmax(axis=1)
    # scikit-learn draws its solver's start first. Doing so too makes a seed give the same labels.
    random = check_random_state(settings.random_state)
    random.uniform(size=len(vectors))
    means = sklearn.cluster.KMeans(
        settings.n_clusters, n_init=settings.n_init, random_state=random, verbose=settings.verbose
    )
    return means.fit_predict(vectors)
