"""How much each feature counts in a distance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..types import Floats
from .names import match_columns
from .schema import Schema

SCALES = ("auto", "standard", "range", None)
# Two categories differ in two features. These make that difference 1 under each metric.
_ONE_HOT = {"manhattan": 0.5, "chebyshev": 1.0}
_POWER_OF_AREA = {"manhattan": 1.0, "chebyshev": 0.0}


def column_weights(features: Schema, given: object) -> Floats:
    """One weight a column, from None, a sequence, or a mapping by name in which the unnamed weigh 1."""
    weights = np.ones(features.n_columns)
    if features.gridded and (isinstance(given, Mapping) or hasattr(given, "dims")):
        weights = features.gridded.weights_by_variable(given)  # type: ignore[arg-type]
    elif isinstance(given, Mapping | pd.Series):
        by_name = {str(name): weight for name, weight in given.items()}
        names = features.names or [str(place) for place in range(features.n_columns)]
        try:
            weights[match_columns(list(by_name), names)] = list(by_name.values())
        except ValueError as error:
            raise ValueError(f"feature_weights do not fit. {error}") from None
    elif given is not None:
        weights = np.array(given, np.float64)
        if weights.shape != (features.n_columns,):
            raise ValueError(f"feature_weights needs one number for each of {features.n_columns} columns.")
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError("feature_weights must be finite, not negative, and not all zero.")
    return weights


def scale_factors(
    features: Schema, method: str | None, metric: str, weights: Floats, deviation: Floats, extent: Floats
) -> tuple[Floats, Floats]:
    """What each feature is multiplied by, and its share of a row.

    A categorical column counts as one numeric column: under "standard" its features have a variance
    of 1 between them, and otherwise two categories lie 1 apart. A constant is left unscaled.
    """
    spread = {"range": extent, None: np.ones(len(extent))}.get(method, deviation).copy()
    divisors = _own_divisors(features, deviation) if method == "auto" else {}
    spread[[features.span(place).start for place in divisors]] = list(divisors.values())
    pools = [np.array(features.firsts)[layer.places] for layer in features.layers.values() if layer.pooled]
    if features.gridded:  # its cells get a scale each only where "standard" or "range" asks for that
        pools = [np.r_[span] for span in features.gridded.spans.values() if method == "auto"]
    for pooled in pools:
        spread[pooled] = np.sqrt(np.mean(spread[pooled] ** 2))
    for place in features.categories:
        span = features.span(place)
        apart = np.linalg.norm(deviation[span]) / 2**0.5 if method in ("auto", "standard") else 1.0
        spread[span] = divisors.get(place, apart) / _ONE_HOT.get(metric, 0.5**0.5)
    owners = features.owners
    shares = ((weights > 0) / np.bincount(owners))[owners]
    scale = weights[owners] / np.where(spread > 1e-300, spread, 1)
    if features.gridded:  # a cell adds to the distance in proportion to its area
        areas = features.gridded.areas
        scale, shares = scale * areas ** _POWER_OF_AREA.get(metric, 0.5), shares * areas
    return scale, shares / shares.sum()


def _own_divisors(schema: Schema, deviation: Floats) -> dict[int, float]:
    """Under "auto", the columns that are not divided by their own deviation, and what they are divided by."""
    divisors = {
        place: value for rule, place, value in schema.decisions if rule != "code" and value is not None
    }
    divisors |= dict.fromkeys(schema.channels, 1.0)  # an unstained one would have its noise blown up
    for transform in schema.transforms:
        if transform.JOINT:  # its distance is the point of it, so its columns keep their proportions
            variances = deviation[np.array(schema.firsts)[list(transform.columns)]] ** 2
            divisors |= dict.fromkeys(transform.columns, float(np.sqrt(variances.mean())))
    return divisors
