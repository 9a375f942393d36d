"""Stand-ins for scikit-learn's spectral estimator and functions, on popout's engine."""

from popout.sklearn.clustering import SpectralClustering, spectral_clustering
from popout.sklearn.embedding import spectral_embedding
from popout.sklearn.grouping import SpectralGrouping

__all__ = ["SpectralClustering", "SpectralGrouping", "spectral_clustering", "spectral_embedding"]
