"""How well a map fits rows, and what it looks like. All use the map's own metric, scaling and grid.

These parameters mean the same in every function:

- `som` or `model` is a fitted map, or any model built on one.
- `X` holds rows, in any form that `SOM.fit` takes. Rows with no usable value are left out.
- `sample_weight` says how much each row counts.
- `labels` has each row's class, by position.
"""

from .alignment import align
from .cells import cell_means, class_counts, empty_share, hits, p_matrix, purity, u_matrix, u_star_matrix
from .changes import Change
from .diagnosis import Diagnosis, diagnose
from .errors import distortion, explained_variance, kaski_lagus_error, quantization_error, topographic_error
from .fields import composites, patterns
from .finding import Finding
from .groups import ByGroup, by_group, equal_weights
from .layers import by_layer
from .matching import Matching, matching_weights
from .neighborhoods import continuity, topographic_product, trustworthiness
from .profiles import profile
from .projection import sammon
from .regions import Region
from .remembered import remember_hits
from .scores import prediction_scores
from .sequences import Transitions, frequencies, transitions
from .shifts import Drift, Episode, drift
from .summary import measures
from .tree import SpanningTree, spanning_tree
from .tuning import Trial, Tuning, tune

__all__ = [
    "ByGroup",
    "Change",
    "Diagnosis",
    "Drift",
    "Episode",
    "Finding",
    "Matching",
    "Region",
    "SpanningTree",
    "Transitions",
    "Trial",
    "Tuning",
    "align",
    "by_group",
    "by_layer",
    "cell_means",
    "class_counts",
    "composites",
    "continuity",
    "diagnose",
    "distortion",
    "drift",
    "empty_share",
    "equal_weights",
    "explained_variance",
    "frequencies",
    "hits",
    "kaski_lagus_error",
    "matching_weights",
    "measures",
    "p_matrix",
    "patterns",
    "prediction_scores",
    "profile",
    "purity",
    "quantization_error",
    "remember_hits",
    "sammon",
    "spanning_tree",
    "topographic_error",
    "topographic_product",
    "transitions",
    "trustworthiness",
    "tune",
    "u_matrix",
    "u_star_matrix",
]
