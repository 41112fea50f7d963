"""Measurement errors: finding them beside the rows, and turning them into a weight for each cell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

import numpy as np

from ..columns import Schema, column_weights, fold
from ..columns.chunk_file import RowIndex
from ..columns.frames import Frame
from ..columns.layers import balanced, only_columns
from ..columns.names import listed
from ..columns.requests import numeric_places
from ..engine.chi_square import ErrorSource
from ..engine.kernels.chi_square import fill_weights
from ..engine.source import Block, Matrix, Source, as_kernel_rows
from ..engine.space import Space
from ..types import Floats, Indices
from . import adapters
from .dataset import Data, Dataset, Errors, Labels, Weights

type Named = str | Sequence[str] | Mapping[str, str]  # columns of errors, perhaps by their features

_ROWS_FOR_THE_MEDIAN = 4096
_STEP = 1e-3  # of an error, over which a transform's slope is measured
_NO_SLOPE = "rank", "presence"


def read_with_errors(
    X: Data, schema: Schema | None, y: Labels | None, weights: Weights | None, errors: Errors | None
) -> Dataset:
    """`adapters.read`, with `errors` as `SOM.fit` takes them; by default with any that the schema names."""
    if errors is None and not (schema and schema.errors):
        return adapters.read(X, schema, y, weights)
    if errors is None:
        data = adapters.read(X, schema, y, weights)
    elif _are_names(errors):  # a file is read whole, as its columns are not known before
        data = _named(adapters.read(X, None, y, weights), errors, schema)
    else:
        data = adapters.read(X, schema and replace(schema, errors={}), y, weights)
        return replace(data, schema=schema or data.schema, errors=_given(data, errors))
    if data.errors is not None or not data.schema.errors or data.table is None:
        return data
    if isinstance(data.table, Frame) and data.table.names is None:
        return data
    names = data.schema.error_columns
    matrix = adapters.read(data.table, Schema(len(names), names)).raw.matrix
    columns = {data.schema.firsts[place]: names.index(name) for place, name in data.schema.errors.items()}
    return replace(data, errors=_Spread(matrix, columns, data.raw.n_features))


def _are_names(errors: object) -> TypeGuard[Named]:
    is_list = isinstance(errors, list | tuple) and all(isinstance(one, str) for one in errors)
    return is_list or isinstance(errors, str | Mapping)


def _given(data: Dataset, errors: Errors) -> Matrix:
    """An array or a frame of the shape of `X`. A frame's columns go by name where they have the same ones."""
    schema, table = data.schema, Frame.of(adapters.on_host(errors))
    if table.data.shape != (len(data), schema.n_columns):
        raise ValueError(
            f"errors must have the shape of X, {len(data), schema.n_columns}, not {table.data.shape}."
        )
    names = schema.names if schema.names and set(schema.names) == set(table.names or ()) else None
    matrix = adapters.read(table, Schema(schema.n_columns, names)).raw.matrix
    numeric = {first: place for place, first in enumerate(schema.firsts) if place not in schema.categories}
    return _Spread(matrix, numeric, data.raw.n_features) if schema.categories else matrix


def _named(data: Dataset, errors: Named, fitted: Schema | None) -> Dataset:
    """Under a schema that names the columns of errors, which in training are then no features."""
    schema, offered = fitted or data.schema, getattr(data.table, "names", None)
    if not (schema.names and offered):
        raise ValueError("Errors can be given by name only in a frame or a file whose columns have names.")
    numeric = [name for place, name in enumerate(schema.names) if place not in schema.categories]
    pairs = paired(errors, numeric, offered)
    if fitted is None:
        kept = [place for place, name in enumerate(schema.names) if name not in pairs.values()]
        schema = only_columns(schema, kept)
        schema = replace(
            schema, left_out=schema.left_out | dict.fromkeys(pairs.values(), "measurement error")
        )
    schema = replace(schema, errors={schema.column_names.index(name): own for name, own in pairs.items()})
    return replace(adapters.read(data, schema, data.y, data.weights), errors=None)


def error_columns(errors: Named, offered: Sequence[str]) -> list[str]:
    """Those of a table's columns that `errors` names, in its order."""
    keys = [errors] if isinstance(errors, str) else errors.values() if isinstance(errors, Mapping) else errors
    places = numeric_places(Schema(len(offered), list(offered)), tuple(keys))
    return [offered[place] for place in places]


def paired(errors: Named, features: Sequence[str], offered: Sequence[str]) -> dict[str, str]:
    """The column of errors for each feature that has one: as given, by their names, or else in order."""
    if isinstance(errors, Mapping):
        return {
            error_columns(name, features)[0]: error_columns(own, offered)[0] for name, own in errors.items()
        }
    columns = error_columns(errors, offered)
    features = [name for name in features if name not in columns]
    by_words = {_words(name): name for name in features}
    pairs = {by_words[_words(own)]: own for own in columns if _words(own) in by_words}
    if len(pairs) == len(columns):
        return pairs
    if len(columns) != len(features) or any(
        features.index(name) != columns.index(own) for name, own in pairs.items()
    ):
        unpaired = [own for own in columns if own not in pairs.values()]
        raise ValueError(
            f"It is not clear whose errors {listed(unpaired, 4)} hold. Name one column for each of the "
            f"{len(features)} numeric features, in their order, or pairs such as u=u_err."
        )
    return dict(zip(features, columns, strict=True))


def _words(name: str) -> tuple[str, ...]:
    """A name without what marks an error, so that u_err, e_u and mag_err_u go with u and mag_u."""
    words = re.split(r"[\W_]+", re.sub("error|err|sigma", "_", fold(name)))
    return tuple(word for word in words if word not in ("", "e", "sd", "se", "std", "unc"))


@dataclass(frozen=True)
class _Spread:
    """A `Matrix` with a column for each feature, from one with some. -inf marks a feature with no errors."""

    matrix: Matrix
    columns: dict[int, int]  # by feature
    n_features: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape[0], self.n_features

    def __getitem__(self, rows: RowIndex) -> Floats:
        given = self.matrix[rows]
        spread = np.full((len(given), self.n_features), -np.inf)
        spread[:, list(self.columns)] = given[:, list(self.columns.values())]
        return spread


@dataclass(frozen=True)
class _Inverses:
    """A `Matrix` of the weights of the transformed cells, as `fill_weights` gives them."""

    data: Dataset
    errors: Matrix
    factors: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.errors.shape

    def __getitem__(self, rows: RowIndex) -> Floats:
        schema, values, errors = self.data.schema, self.data.raw.matrix[rows], self.errors[rows]
        values = schema.without_marks(values) if schema.changes_values else values
        if schema.transforms:
            with np.errstate(all="ignore"):
                steps: np.ndarray = _STEP * np.asarray(errors, np.float64)
                slopes = schema.transformed(values + steps) - schema.transformed(values - steps)
            errors = np.where(errors > 0, slopes / (2 * _STEP), errors)
        weights = np.empty(errors.shape)
        wrong = fill_weights(as_kernel_rows(values), as_kernel_rows(errors), self.factors, weights)
        if wrong >= 0:
            raise ValueError(
                f"A value of {schema.feature_names[wrong % len(self.factors)]!r} has the error "
                f"{errors.flat[wrong]:g}. Errors are standard deviations above 0; NaN or infinity makes the "
                "value count as missing."
            )
        return weights


def _factors(schema: Schema, feature_weights: object) -> Floats:
    """What the user's weights multiply each feature by. Errors leave nothing for layers to balance."""
    weights = column_weights(schema, feature_weights)[schema.owners]
    return balanced(schema, weights, np.sign(weights), None)[0]


def _check(data: Dataset, space: Space) -> None:
    data.schema.require_columns("Weighing by errors")
    if space.metric != "euclidean":
        raise ValueError(f"Measurement errors need the euclidean metric, not {space.metric}.")
    if kinds := [one.KIND for one in data.schema.transforms if one.JOINT or one.KIND in _NO_SLOPE]:
        raise ValueError(f"Measurement errors cannot be carried through the {kinds[0]} transform.")
    if adapters.adapter_name(data.table) == "dask":
        raise ValueError("Measurement errors need rows in memory or in files, not in Dask.")


def in_usual_errors(data: Dataset, space: Space, feature_weights: object) -> Space:
    """The space in which each feature is divided by its median error, for rows that come with none."""
    assert data.errors is not None
    _check(data, space)
    factors = _factors(data.schema, feature_weights)
    weights = Source(_Inverses(data, data.errors, factors))
    inverses = weights.sample(_ROWS_FOR_THE_MEDIAN).all_rows()
    if not inverses.any(axis=0).all() and not (counts := weights.total(_count_weighted)).all():
        name = data.schema.feature_names[counts.argmin()]
        raise ValueError(f"No value of {name!r} has a finite error. Give it some, or leave the column out.")
    scale = space.scale.copy()
    for feature in np.flatnonzero((data.errors[:1][0] != -np.inf) & inverses.any(axis=0) & (factors > 0)):
        scale[feature] = np.median(inverses[:, feature][inverses[:, feature] > 0]) ** 0.5
    return replace(space, scale=scale)


def _count_weighted(block: Block) -> Indices:
    return (block.rows > 0).sum(axis=0)


def with_errors(source: Source, data: Dataset, space: Space, feature_weights: object) -> Source:
    """`source`, the rows of `data`, at a chi-square distance."""
    assert data.errors is not None
    _check(data, space)
    factors = _factors(data.schema, feature_weights)
    relative = np.divide(factors, space.scale, out=np.zeros(len(factors)), where=space.scale > 0)
    weights = _Inverses(data, data.errors, relative)
    return ErrorSource(source.matrix, source.weights, source.n_jobs, source.names, cell_weights=weights)
