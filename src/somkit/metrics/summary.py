"""All the measures of a map at once, from one search."""

import numpy as np

from ..data.dataset import Data, Labels, Weights
from ..estimators.model import AnyModel
from .cells import count_hits, purity_of
from .errors import Fit
from .neighborhoods import rank_agreement, row_distances, topographic_product


def measures(
    som: AnyModel, X: Data, labels: Labels | None = None, sample_weight: Weights | None = None
) -> dict[str, float]:
    """Each measure that is a single number, by the name of its function, with that function's defaults.

    Trustworthiness and continuity use fewer neighbours on 20 rows or fewer, and are NaN on fewer than 3.
    `sample_weight` goes to the measures that take it.
    """
    return measures_of(Fit(som, X, sample_weight), X, labels)


def measures_of(fit: Fit, X: Data, labels: Labels | None) -> dict[str, float]:
    in_data, on_map = row_distances(fit.som, X, 2000)
    k = min(10, (len(in_data) - 1) // 2)
    return {
        "quantization_error": fit.tally.quantization_error,
        "topographic_error": fit.tally.topographic_error,
        "explained_variance": fit.explained_variance,
        "kaski_lagus_error": fit.kaski_lagus_error,
        "distortion": fit.distortion(),
        "topographic_product": topographic_product(fit.som),
        "trustworthiness": rank_agreement(on_map, in_data, k) if k else np.nan,
        "continuity": rank_agreement(in_data, on_map, k) if k else np.nan,
        "empty_share": float(np.mean(count_hits(fit.som.grid_, fit.winners) == 0)),
        **({} if labels is None else {"purity": purity_of(fit.winners, labels)}),
    }
