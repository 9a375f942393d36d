"""popout's own scikit-learn estimator."""

import warnings
from typing import Any, Self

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
from popout.engine.arrays import Array, Sparse
from popout.engine.sparse import canonical, membership, split_diagonal, with_entries
from popout.errors import InputError
from popout.rounding.groups import group_ids, sizes_and_firsts
from popout.scenes.checks import whole
from popout.scenes.graph import Graph
from popout.scenes.points import Points
from popout.scenes.scene import Scene
from popout.sklearn.affinities import affinity_matrix
from popout.sklearn.clustering import SpectralClustering, assigned
from popout.sklearn.embedding import lowest_vectors
from popout.verbs.embed import embed
from popout.verbs.groups import groups
from popout.verbs.report import reporting

_VOTERS = 7
_FAINTEST = 1e-100  # Fainter edges overflow the linear solves that hints need.
_METRICS = {"precomputed_nearest_neighbors": "precomputed", "cosine": "cosine"}
_UNLABELLED_LEAD = 1.5  # In partial labels, -1 is this much commoner than any class.


class SpectralGrouping(
    ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, BaseEstimator
):
    """`SpectralClustering` with defaults from the data, and with partial labels, links, `predict`
    and `transform`. It takes all of that estimator's parameters.

    Parameters
    ----------
    n_clusters : None chooses it.
    affinity : "auto" links neighbours, with scales from the data; it is "rbf" if `gamma` is given.
    n_neighbors : by default 20 for "auto", or fewer in a small set, and else 10.
    assign_labels : None is "kmeans" for `n_clusters` on one of scikit-learn's affinities. With
        "auto", hints or a `min_cluster_size`, or with no `n_clusters`, it leaves them to `groups`.
    n_components : the vectors for `assign_labels`, and the columns of `transform`; by default as
        many as there are clusters.
    min_cluster_size : components of the graph that are smaller get the label -1.
    random_state : seeds k-means; results repeat without it.

    Attributes
    ----------
    labels_, n_clusters_, confidence_, embedding_, affinity_matrix_, report_
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        affinity: Any = "auto",
        n_neighbors: int | None = None,
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        n_components: int | None = None,
        eigen_solver: str | None = None,
        eigen_tol: float | str = "auto",
        assign_labels: str | None = None,
        n_init: int = 10,
        min_cluster_size: int = 1,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool | int = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.affinity = affinity
        self.n_neighbors = n_neighbors
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.n_components = n_components
        self.eigen_solver = eigen_solver
        self.eigen_tol = eigen_tol
        self.assign_labels = assign_labels
        self.n_init = n_init
        self.min_cluster_size = min_cluster_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = str(self.affinity).startswith("precomputed")
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        partial_labels: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> Self:
        """The result keeps `partial_labels`, in which -1 is unlabelled. Links are (m, 2) rows.

        Pipelines pass their target as `y`, so it is ignored unless it is plainly partial labels:
        two classes or more, each much rarer than -1.
        """
        settings, X = self._settings(), self._checked(X, reset=True, ensure_min_samples=2)
        if partial_labels is None and _is_partial(np.asarray(y)):
            partial_labels = y
        biases = _biases(partial_labels, must_link, cannot_link)
        is_steered = bool(biases) or self.min_cluster_size != 1
        if is_steered and self.assign_labels:
            raise InputError(
                "assign_labels does not go with partial labels, links or min_cluster_size"
            )
        scene: Scene
        if self.affinity == "auto" and self.gamma is None:
            scene = Points(X, standardise=False, neighbours=self.n_neighbors)
            self.affinity_matrix_ = scene.affinity()
        else:
            self.affinity_matrix_ = canonical(affinity_matrix(X, settings))
            scene = _as_graph(self.affinity_matrix_, _FAINTEST if biases else 0)
        if self.assign_labels or (isinstance(scene, Graph) and self.n_clusters and not is_steered):
            self._assign(scene, settings)
        else:
            self._group(scene, biases)
        self._n_features_out = self.embedding_.shape[1]
        self._search = None
        if self.affinity != "precomputed":
            self._search = NearestNeighbors(
                n_neighbors=min(_VOTERS, X.shape[0], self.n_neighbors or _VOTERS),
                metric=_METRICS.get(self.affinity, "euclidean"),
                n_jobs=self.n_jobs,
            ).fit(X)
        return self

    def fit_predict(self, X: Any, y: Any = None, **hints: Any) -> Array:
        return self.fit(X, y, **hints).labels_

    def predict(self, X: Any) -> Array:
        """The label that each row's nearest fitted points vote for; -1 if it is linked to none."""
        weights = self._weights(X)
        ids, columns = np.unique(self.labels_, return_inverse=True)
        votes = weights @ np.eye(len(ids))[columns]
        return np.where(votes.any(axis=1), ids[votes.argmax(axis=1)], -1)

    def transform(self, X: Any) -> Array:
        """Spectral coordinates, interpolated between those of the nearest fitted points."""
        return self._weights(X) @ self.embedding_

    def _settings(self) -> SpectralClustering:
        """The parameters, checked, with scikit-learn's defaults for those that were left open."""
        given = {name: value for name, value in self.get_params().items() if value is not None}
        del given["min_cluster_size"]
        given["affinity"] = "rbf" if self.affinity == "auto" else self.affinity
        settings = SpectralClustering(**{"random_state": 0} | given)
        settings._validate_params()
        return settings

    def _checked(self, X: Any, **rules: Any) -> Any:
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, **rules)

    def _group(self, scene: Scene, biases: list[Bias]) -> None:
        result = groups(scene, *biases, k=self.n_clusters, min_size=self.min_cluster_size)
        if self.verbose:
            print(f"Computing label assignment using {result.report.method}\n{result.report}")
        self.labels_ = result.labels.astype(np.int64) - 1
        self.confidence_, self.report_ = result.confidence, result.report
        self.n_clusters_ = len(np.unique(self.labels_[self.labels_ >= 0]))
        count = min(self.n_components or self.n_clusters_, scene.size - 1)
        self.embedding_ = embed(scene, n=count, start=result).vectors

    def _assign(self, scene: Scene, settings: SpectralClustering) -> None:
        """scikit-learn's clusters, largest first."""
        settings.n_clusters = self.n_clusters or int(groups(scene).labels.max())
        count, graph = self.n_components or settings.n_clusters, scene.graph
        with reporting(scene, None, None) as self.report_:
            self.report_.method = settings.assign_labels
            vectors = lowest_vectors(graph, count + (count < scene.size), self.eigen_tol)
            found = assigned(vectors[:, :count], graph.degrees, settings) + 1
        self.labels_ = group_ids(*sizes_and_firsts(found, found.max()), ())[found].astype(int) - 1
        self.n_clusters_, self.embedding_ = int(self.labels_.max()) + 1, vectors[:, 1:]
        pulls = graph.attraction @ membership(self.labels_, self.n_clusters_).T
        self.confidence_ = (pulls[np.arange(scene.size), self.labels_] / graph.degrees).clip(0, 1)

    def _weights(self, X: Any) -> Any:
        """(new, fitted), with rows that sum to 1. A fitted point has only itself."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if self._search is None:
            weights = scipy.sparse.csr_array(X).maximum(0)
        else:
            weights = scipy.sparse.csr_array(self._search.kneighbors_graph(X, mode="distance"))
            distances = weights.data.reshape(X.shape[0], -1)
            weights.data = ((distances / (distances[:, -1:] + 1e-300)) ** 2 + 1e-12).ravel() ** -1
        return scipy.sparse.diags_array(1 / (weights.sum(axis=1) + 1e-300)) @ weights


def _as_graph(matrix: Sparse, faintest: float) -> Graph:
    """Without loops, as in scikit-learn, and without edges below a share of the strongest."""
    edges = split_diagonal(matrix)[0]
    sizes = np.abs(edges.data)
    return Graph(with_entries(edges, edges.data * (sizes > faintest * sizes.max(initial=0))))


def _is_partial(y: Array) -> bool:
    if y.dtype.kind not in "if" or y.ndim != 1:
        return False
    values, counts = np.unique(y, return_counts=True)
    if len(values) < 3 or values[0] != -1 or (values != values.round()).any():
        return False
    if counts[0] > _UNLABELLED_LEAD * counts[1:].max():
        return True
    warnings.warn(
        "y was ignored, since its -1 may be a class; if it means unlabelled, give partial_labels=",
        stacklevel=3,
    )
    return False


def _biases(partial_labels: Any, must_link: Any, cannot_link: Any) -> list[Bias]:
    biases: list[Bias] = []
    if (
        partial_labels is not None
        and (marks := whole(partial_labels, "the partial labels") + 1).any()
    ):
        biases.append(Marks(marks))
    if must_link is not None:
        biases.append(MustLink(must_link))
    if cannot_link is not None:
        biases.append(CannotLink(cannot_link))
    return biases
