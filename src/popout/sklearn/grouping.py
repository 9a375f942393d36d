"""The scikit-learn estimator."""

import math
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from popout.bias.bias import Bias
from popout.bias.links import CannotLink, MustLink
from popout.bias.marks import Marks
from popout.engine.arrays import Array
from popout.errors import InputError
from popout.scenes.checks import counting, positive, whole
from popout.scenes.graph import Graph
from popout.scenes.points import Points
from popout.scenes.scene import Scene
from popout.verbs.embed import embed
from popout.verbs.groups import groups

_VOTERS = 7


class SpectralGrouping(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator
):
    """In place of `SpectralClustering`, with partial labels, links, `predict` and `transform`.

    Parameters
    ----------
    n_clusters : None chooses it.
    affinity : "nearest_neighbors", with scales from the data; "rbf", exp(-gamma d^2);
        "precomputed"; or "auto", which is "rbf" if `gamma` is given.
    n_neighbors : 20 by default, or fewer in a small set.
    n_components : the columns of `transform`; by default as many as there are clusters.
    min_cluster_size : components of the graph that are smaller get the label -1.
    random_state : accepted so that calls carry over; results repeat without it.

    Attributes
    ----------
    labels_, n_clusters_, confidence_, embedding_, affinity_matrix_, report_
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        affinity: str = "auto",
        n_neighbors: int | None = None,
        gamma: float | None = None,
        n_components: int | None = None,
        min_cluster_size: int = 1,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.n_components = n_components
        self.min_cluster_size = min_cluster_size
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity == "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(
        self, X: Any, y: Any = None, *, must_link: Any = None, cannot_link: Any = None
    ) -> "SpectralGrouping":
        """`y` holds partial labels, which the result keeps, with -1 for unlabelled.

        A `y` without any -1 is ignored, as by every clusterer: pipelines pass the truth along for
        scoring. Links are (m, 2) row indices.
        """
        X = self._checked(X, reset=True, ensure_min_samples=2)
        scene, biases = self._scene(X), _biases(y, must_link, cannot_link)
        # With its kernel, scikit-learn's caller expects its criterion too.
        method = "ncut" if getattr(scene, "scale", None) and not biases else None
        result = groups(
            scene, *biases, k=self.n_clusters, min_size=self.min_cluster_size, method=method
        )
        self.labels_, self.confidence_, self.report_ = (
            result.labels.astype(np.int64) - 1,
            result.confidence,
            result.report,
        )
        self.n_clusters_ = len(np.unique(self.labels_[self.labels_ >= 0]))
        self._n_features_out = min(
            counting(self.n_components, "n_components") or self.n_clusters_, scene.size - 1
        )
        self.embedding_ = embed(scene, n=self._n_features_out, start=result).vectors
        self.affinity_matrix_ = scene.affinity()
        self._search = (
            None
            if self.affinity == "precomputed"
            else NearestNeighbors(n_neighbors=min(_VOTERS, len(X))).fit(X)
        )
        return self

    def fit_predict(self, X: Any, y: Any = None, **links: Any) -> Array:
        return self.fit(X, y, **links).labels_

    def predict(self, X: Any) -> Array:
        """The label that each row's nearest fitted points vote for; -1 if it is linked to none."""
        weights = self._weights(X)
        ids, columns = np.unique(self.labels_, return_inverse=True)
        votes = weights @ np.eye(len(ids))[columns]
        return np.where(votes.any(axis=1), ids[votes.argmax(axis=1)], -1)

    def transform(self, X: Any) -> Array:
        """Spectral coordinates, interpolated between those of the nearest fitted points."""
        return self._weights(X) @ self.embedding_

    def _checked(self, X: Any, **rules: Any) -> Any:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, **rules)
        return X.toarray() if scipy.sparse.issparse(X) and self.affinity != "precomputed" else X

    def _scene(self, X: Any) -> Scene:
        if self.affinity == "precomputed":
            return Graph(X)
        if self.affinity == "rbf" or (self.affinity == "auto" and self.gamma is not None):
            return Points(X, scale=1 / math.sqrt(positive(self.gamma, "gamma") or 1))
        if self.affinity not in ("auto", "nearest_neighbors"):
            raise InputError(
                "affinity must be 'auto', 'nearest_neighbors', 'rbf' or 'precomputed', not "
                f"{self.affinity!r}"
            )
        return Points(X, standardise=False, neighbours=self.n_neighbors)

    def _weights(self, X: Any) -> Any:
        """(new, fitted), with rows that sum to 1. A fitted point has only itself."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if self._search is None:
            weights = scipy.sparse.csr_array(X).maximum(0)
        else:
            weights = scipy.sparse.csr_array(self._search.kneighbors_graph(X, mode="distance"))
            distances = weights.data.reshape(len(X), -1)
            weights.data = ((distances / (distances[:, -1:] + 1e-300)) ** 2 + 1e-12).ravel() ** -1
        return scipy.sparse.diags_array(1 / (weights.sum(axis=1) + 1e-300)) @ weights


def _biases(y: Any, must_link: Any, cannot_link: Any) -> list[Bias]:
    biases: list[Bias] = []
    if y is not None and (unlabelled := np.asarray(y) == -1).any() and not unlabelled.all():
        biases.append(Marks(whole(y, "the partial labels") + 1))
    if must_link is not None:
        biases.append(MustLink(must_link))
    if cannot_link is not None:
        biases.append(CannotLink(cannot_link))
    return biases
