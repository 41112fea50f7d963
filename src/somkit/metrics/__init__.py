"""How well a map fits rows, and what it looks like. All use the map's own metric, scaling and grid."""

from .alignment import align
from .cells import cell_means, class_counts, empty_share, hits, p_matrix, purity, u_matrix, u_star_matrix
from .diagnosis import Diagnosis, Finding, diagnose
from .errors import distortion, explained_variance, kaski_lagus_error, quantization_error, topographic_error
from .matching import Matching, matching_weights
from .neighborhoods import continuity, topographic_product, trustworthiness
from .scores import prediction_scores
from .shifts import Drift, Region, drift, remember_hits
from .summary import measures
from .tuning import Trial, Tuning, tune

__all__ = [
    "Diagnosis",
    "Drift",
    "Finding",
    "Matching",
    "Region",
    "Trial",
    "Tuning",
    "align",
    "cell_means",
    "class_counts",
    "continuity",
    "diagnose",
    "distortion",
    "drift",
    "empty_share",
    "explained_variance",
    "hits",
    "kaski_lagus_error",
    "matching_weights",
    "measures",
    "p_matrix",
    "prediction_scores",
    "purity",
    "quantization_error",
    "remember_hits",
    "topographic_error",
    "topographic_product",
    "trustworthiness",
    "tune",
    "u_matrix",
    "u_star_matrix",
]
