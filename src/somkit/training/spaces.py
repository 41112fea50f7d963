"""From a map's metric, layers and scaling to the space in which it measures distances."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns import Schema, fold, scale_factors
from ..columns.layers import balanced
from ..columns.names import listed
from ..columns.schema import Layer
from ..columns.transforms import Presence
from ..engine.block_space import BlockSpace, Part, name_of
from ..engine.kernels.exact import METRICS as TUNED
from ..engine.metrics import ALIASES, Between, metric_of
from ..engine.source import Source
from ..engine.space import Space
from ..engine.statistics import Moments
from ..types import Floats, Indices
from .parameters import Distance, Parameters

_ROWS_TO_BALANCE, _ROWS_FOR_COVARIANCE = 256, 16_384
_ABSENT = {"false", "no", "n", "absent"}  # two sites are not alike for lacking the same species


class _Measured(NamedTuple):
    """Columns and the metric over them."""

    name: str | Between
    places: list[int]
    weight: float


def _measured(schema: Schema, metric: Distance) -> Iterator[_Measured]:
    if isinstance(metric, Space):
        return
    for layer in schema.layers.values() or [Layer(range(schema.n_columns))]:
        name = layer.metric or metric
        yield _Measured(
            ALIASES.get(name, name) if isinstance(name, str) else name, layer.places, layer.weight
        )


def as_metrics_read(schema: Schema, metric: Distance) -> Schema:
    """The schema in which each count that is only to be present or absent becomes 1 or 0."""
    taken = {
        place for transform in schema.transforms for place in transform.columns
    } | schema.categories.keys()
    sets = (one.places for one in _measured(schema, metric) if metric_of(one.name).reads == "presence")
    columns = tuple(place for places in sets for place in places if place not in taken)
    return replace(schema, transforms=(*schema.transforms, Presence(columns))) if columns else schema


def keeping_their_shape(schema: Schema, metric: Distance) -> set[int]:
    """The columns that `scale="auto"` must not transform, as their origin or their proportions matter."""
    kept = {place for layer in schema.layers.values() if layer.pooled for place in layer.places}
    for name, places, _ in _measured(schema, metric):
        kept.update(places if name == "cosine" or metric_of(name).reads != "differences" else ())
    return kept


def of_counts(schema: Schema, metric: Distance) -> set[int]:
    """The columns in which `scale="auto"` looks for no codes, as 99 of a species is a count like any."""
    return {
        place
        for one in _measured(schema, metric)
        if metric_of(one.name).reads == "amounts"
        for place in one.places
    }


def space_for(
    parameters: Parameters, schema: Schema, weights: Floats, source: Source, moments: Moments
) -> Space:
    """A tuned space where one fits, and else one that is searched in blocks. `weights` go by column."""
    if isinstance(parameters.metric, Space):
        return parameters.metric
    measured = list(_measured(schema, parameters.metric))
    label = name_of(one.name for one in measured if one.weight)
    spread = moments.high - moments.low
    scale, shares = scale_factors(schema, parameters.scale, label, weights, moments.deviation, spread)
    # Only squared differences add up over layers as they do over columns.
    if label == "euclidean" or (label in TUNED and not schema.layers):
        variances = (
            _variances(scale, schema, weights, moments)
            if schema.layers and parameters.balance_layers
            else None
        )
        return Space(label, *balanced(schema, scale, shares, variances))
    if (parameters.algorithm, parameters.device) != ("batch", "cpu") or parameters.conscience:
        raise ValueError(f"The {label} distance needs batch training on the CPU, with no conscience.")
    parts = [
        _part(one, parameters, schema, weights, scale, source, moments) for one in measured if one.weight
    ]
    parts = [part for part in parts if len(part.features)]
    for part in parts:
        scale[part.features] = part.scale
    if len(parts) > 1:
        sample = source.sample_by_weight(_ROWS_TO_BALANCE).all_rows()
        usual = [_usual_square(part, sample, moments) if parameters.balance_layers else 1 for part in parts]
        parts = [replace(part, factor=part.weight / size) for part, size in zip(parts, usual, strict=True)]
    scale, shares = balanced(schema, scale, shares, _variances(scale, schema, weights, moments))
    return BlockSpace.of(parts, scale, shares)


def unscaled(schema: Schema, metric: Distance) -> Space:
    """The space of a codebook that comes without rows."""
    n_features, (one,) = len(schema.owners), _measured(schema, metric)
    if one.name in TUNED:
        return Space.unscaled(n_features, str(one.name))
    if metric_of(one.name).takes_covariance:
        raise ValueError(f"The {one.name} distance is learned from rows, and a codebook has none.")
    plain = Space.unscaled(n_features)
    return BlockSpace.of([Part(one.name, np.arange(n_features), plain.scale)], plain.scale, plain.shares)


def _variances(scale: Floats, schema: Schema, weights: Floats, moments: Moments) -> Floats:
    """Those of the scaled features, before `feature_weights`, which balancing is not to undo."""
    with np.errstate(all="ignore"):
        return np.nan_to_num(moments.deviation * scale / weights[schema.owners]) ** 2


def _part(
    measured: _Measured,
    parameters: Parameters,
    schema: Schema,
    weights: Floats,
    scale: Floats,
    source: Source,
    moments: Moments,
) -> Part:
    name, metric = measured.name, metric_of(measured.name)
    counted = np.isin(schema.owners, measured.places) & (scale > 0)
    if metric.reads in ("amounts", "presence"):
        for place, known in schema.categories.items():
            counted[schema.span(place)] &= [len(known) > 2 or fold(text) not in _ABSENT for text in known]
    features = np.flatnonzero(counted)
    own = scale[features]
    if metric.reads in ("presence", "bits"):
        if len(set(weights[schema.owners][features])) > 1:
            raise ValueError(f"The {name} distance counts all columns alike, so it takes no feature weights.")
        own = np.ones(len(features))
    elif metric.reads != "differences" and parameters.scale in ("auto", None):
        own = weights[schema.owners][features]
    _check_values(name, schema, features, moments)
    covariance = None
    if metric.takes_covariance:
        rows = (source.sample_by_weight(_ROWS_FOR_COVARIANCE).all_rows() - moments.mean)[:, features]
        covariance = np.atleast_2d(np.cov(np.nan_to_num(rows * own), rowvar=False))
    return Part(name, features, own, covariance, measured.weight)


def _check_values(name: str | Between, schema: Schema, features: Indices, moments: Moments) -> None:
    reads, mean = metric_of(name).reads, moments.mean[features]
    faulty, needed = moments.low[features] < 0, "amounts, which are never negative"
    if reads in ("presence", "bits") and not faulty.any():
        # Between 0 and 1, only a column of zeros and ones varies this much.
        faulty = (moments.high[features] > 1) | (moments.deviation[features] ** 2 < mean * (1 - mean) - 1e-9)
        needed = "zeros and ones, or categories as text"
    if reads in ("amounts", "presence", "bits") and faulty.any():
        names = listed([schema.feature_names[feature] for feature in features[faulty]], 4)
        raise ValueError(f"The {name} distance is for {needed}, unlike the values of {names}.")
    if name == "correlation" and len(features) < 3:
        raise ValueError(f"The correlation distance needs three columns or more, not {len(features)}.")


def _usual_square(part: Part, sample: NDArray[np.floating], moments: Moments) -> float:
    """Half the mean squared distance between rows, which under the Euclidean metric is their variance."""
    sample = sample[~np.isnan(sample[:, part.features]).all(axis=1)]
    others = np.where(np.isnan(sample), moments.mean, sample)
    if part.metric.reads in ("presence", "bits"):
        others = others.round()
    squares = part.squared(part.distances(sample, others))
    return float(squares[np.isfinite(squares)].sum() / max(2 * np.isfinite(squares).sum(), 1)) or 1.0
