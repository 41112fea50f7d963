"""Maps of dissimilarities: the rows are embedded, an ordinary map is trained, and each unit gets a medoid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..columns import Schema
from ..columns.embedding import PRECOMPUTED, Embedding, warping_distances
from ..data.dataset import Dataset
from ..engine.search import Search
from ..engine.source import Source
from ..engine.space import Space
from ..sampling import stratified
from ..types import Floats, Indices
from .parameters import Parameters

_LANDMARKS, _LANDMARK_SERIES = 512, 64
_CANDIDATES, _CANDIDATE_SERIES = 256, 12  # of a unit's rows, the nearest to it, for its medoid


def embedded(data: Dataset, parameters: Parameters) -> tuple[Dataset, Parameters]:
    """The rows under a schema that embeds them, and the parameters of a map of those coordinates."""
    schema, metric = data.schema, str(parameters.metric)
    given = {name: getattr(parameters, name) for name in ("transforms", "feature_weights", "layers")}
    given |= {"scale": None if parameters.scale == "auto" else parameters.scale, "errors": data.errors}
    if unfit := [name for name, value in given.items() if value is not None]:
        raise ValueError(f"The {metric} metric compares whole rows as they are, so it takes no {unfit[0]}.")
    if schema.categories:
        name = schema.column_names[min(schema.categories)]
        raise ValueError(f"The {metric} metric takes only numbers. Make {name!r} the index, or leave it out.")
    if schema.embedding is None or schema.embedding.metric != metric:
        learn = _of_matrix if metric == PRECOMPUTED else _of_series
        data = data.under(replace(schema, embedding=learn(data, metric)))
    if (embedding := data.schema.embedding) and embedding.points is None:
        points = np.array(data.source().all_rows(), np.float64)
        data = data.under(replace(schema, embedding=replace(embedding, points=points)))
    return data, replace(parameters, metric=Space.unscaled(data.schema.axes.n_columns), scale=None)


def _of_matrix(data: Dataset, metric: str) -> Embedding:
    if len(data) != data.schema.n_columns:
        raise ValueError(
            "Precomputed dissimilarities are a square table, with a column for each row, but this one has "
            f"{len(data):,} rows and {data.schema.n_columns:,} columns of numbers."
        )
    chosen = stratified(len(data), min(len(data), _LANDMARKS))
    between = np.asarray(data.values().take(chosen).all_rows()[:, chosen], np.float64)
    if not (np.isfinite(between) & (between >= 0)).all():
        raise ValueError("Precomputed dissimilarities cannot be missing, negative or infinite.")
    rounding = 1e-3 * between.max()
    if between.diagonal().max() > rounding:
        raise ValueError(
            "Each row must be 0 from itself, with the rows in the order of the columns. "
            "For similarities from 0 to 1, pass 1 minus them."
        )
    if np.abs(between - between.T).max() > rounding:
        raise ValueError("The dissimilarities are not symmetric. Pass their mean with their transpose.")
    return Embedding.learn(metric, chosen, (between + between.T) / 2)


def _of_series(data: Dataset, metric: str) -> Embedding:
    series = _plain(data, stratified(len(data), min(len(data), _LANDMARK_SERIES)))
    if not len(series := series[~np.isnan(series).all(axis=1)]):
        raise ValueError("No row has a usable value.")
    embedding = Embedding.learn(metric, series, warping_distances(series, series, metric))
    return replace(embedding, points=embedding.forward(series), series=_padded(series))


def _plain(data: Dataset, rows: Indices) -> Floats:
    """Some rows as they are before the embedding."""
    return np.asarray(
        replace(data.schema, embedding=None).to_features(data.raw.take(rows).all_rows()), np.float64
    )


def _padded(series: Floats) -> Floats:
    """A missing cell repeats its neighbour, which warping all but ignores."""
    return pd.DataFrame(series).ffill(axis=1).bfill(axis=1).to_numpy()


def with_medoids(data: Dataset, source: Source, search: Search) -> Schema:
    """The schema of `data`, whose embedding knows each unit's medoid. `source` holds the coordinates.

    That is the one of its rows that is least unlike the others or, if it has none, the row nearest to it.
    """
    embedding = data.schema.embedding
    assert embedding is not None
    points, is_matrix = np.asarray(source.all_rows(), np.float64), embedding.metric == PRECOMPUTED
    weights = np.ones(len(points)) if source.weights is None else source.weights
    usable = np.flatnonzero(~np.isnan(points[:, 0]) & (weights > 0))
    units, distances = (found[:, 0] for found in search.winners(source.take(usable)))
    medoids = usable[Search(points[usable], search.space).predict(Source(search.codebook))]
    order = np.lexsort((distances, units))
    for places in np.split(order, np.flatnonzero(np.diff(units[order])) + 1):
        rows = usable[places[: _CANDIDATES if is_matrix else _CANDIDATE_SERIES]]
        values = _plain(data, rows)
        between = values[:, rows] if is_matrix else warping_distances(values, values, embedding.metric)
        medoids[units[places[0]]] = rows[(between @ weights[rows]).argmin()]
    embedding = replace(embedding, medoids=medoids, names=_names(data, medoids, is_matrix))
    if not is_matrix:
        embedding = replace(
            embedding, points=np.array(search.codebook), series=_padded(_plain(data, medoids))
        )
    return replace(data.schema, embedding=embedding)


def _names(data: Dataset, rows: Indices, is_matrix: bool) -> list[str]:
    if is_matrix and data.schema.names:
        return [data.schema.names[row] for row in rows]
    index = getattr(getattr(data.table, "data", None), "index", None)
    is_named = isinstance(index, pd.Index) and not pd.api.types.is_integer_dtype(index)
    return [str(index[row]) if is_named else f"row {row}" for row in rows]  # type: ignore[index]
