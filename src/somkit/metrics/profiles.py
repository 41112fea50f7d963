"""Clusters by columns: what the rows of each cluster are like, in the columns' own units."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..clustering.profiles import quantiles_by
from ..clustering.rows import sums_by_label
from ..columns import Schema
from ..columns.chunked import Column
from ..columns.dates import holds_dates
from ..columns.encoding import category_text
from ..columns.frames import Frame
from ..columns.names import free_names
from ..data.dataset import Data, Dataset, Weights
from ..estimators.model import AnyModel, clustering_of
from ..types import Floats, Indices, Mask

type Statistics = Iterator[tuple[tuple[str, str], Floats | Indices]]

QUANTILES = {"5%": 0.05, "25%": 0.25, "median": 0.5, "75%": 0.75, "95%": 0.95}
_MOST_CATEGORIES = 50
_CELLS_AT_ONCE = 1 << 24


def profile(
    model: AnyModel,
    X: Data,
    sample_weight: Weights | None = None,
    *,
    others: Mapping[str, Column] | None = None,
) -> pd.DataFrame:
    """A table of clusters by columns, from the rows of `X` as they were given.

    It has a row for each cluster, by name and in the order of their numbers, and a last one for all rows.
    Its columns are pairs, as those of pandas' ``groupby().describe()`` are:

    - ``("rows", "count")`` and ``("rows", "share of total")`` give each cluster's size.
    - A numeric column has "count", "mean", "5%", "25%", "median", "75%" and "95%". Unless it has negative
      values it also has "share of total", each cluster's part of its sum. Dates are given as years.
    - A category, such as "region=north", has its "share" of the cluster, and "share of total".

    Parameters
    ----------
    model : a fitted SOMClustering, or a Model with clusters
    X : the rows. The other columns of a frame are described too, but for text with over 50 different values
    sample_weight : how much each row counts, in every figure but "count"
    others : further columns by name, with a value for each row

    Examples
    --------
    >>> table = metrics.profile(model, customers)  # doctest: +SKIP
    >>> table["income"], table.xs("median", axis="columns", level="statistic")  # doctest: +SKIP
    """
    clustering = clustering_of(model)
    data = clustering.som_.dataset(X, None, sample_weight)
    placed, schema = clustering.placed(data, data.weights), data.schema
    if not len(placed):
        raise ValueError("No row has a usable value.")
    labels = clustering.label_column(placed)[:]
    tally = _Tally(labels, clustering.n_clusters_, placed.source.weights)
    others = {**_other_columns(schema, X), **(others or {})}
    [rows] = free_names(["rows"], [*schema.feature_names, *others])
    found = {(rows, "count"): tally.counts(labels >= 0), (rows, "share of total"): _of_total(tally.sums(1.0))}
    found.update(tally.features(data))
    for name, values in others.items():
        if len(values) != len(data):
            raise ValueError(f"The column {name!r} has {len(values):,} values, for {len(data):,} rows.")
        found.update(tally.other(str(name), pd.Series(values[:]), schema))
    names = clustering.cluster_names_
    table = pd.DataFrame(found, pd.Index([*names, *free_names(["all"], names)], name="cluster"))
    return table.rename_axis(columns=["column", "statistic"])


def _other_columns(schema: Schema, X: Data) -> dict[str, pd.Series]:
    if schema.names is None or not hasattr(X, "columns") or not hasattr(X, "to_numpy"):
        return {}
    frame = Frame.of(X)
    used, left_out = set(schema.places_in(frame)), schema.left_out
    return {
        name: frame.column(place)
        for place, name in enumerate(frame.names or ())
        if place not in used and is_worth_a_profile(left_out.get(name))
    }


def is_worth_a_profile(why_left_out: str | None) -> bool:
    return why_left_out not in ("identifier", "row counter")


class _Tally:
    """Each result has a figure for each cluster and, last, one for all."""

    def __init__(self, labels: Indices, n_clusters: int, weights: Floats | None) -> None:
        self.labels, self.n_clusters, self.weights = labels, n_clusters, weights

    def counts(self, chosen: Mask) -> Indices:
        return _with_total(np.bincount(self.labels[chosen] + 1, minlength=self.n_clusters + 1)[1:])

    def sums(self, values: Floats | float) -> Floats:
        terms = np.broadcast_to(values if self.weights is None else values * self.weights, self.labels.shape)
        return _with_total(np.bincount(self.labels + 1, terms, self.n_clusters + 1)[1:])

    def features(self, data: Dataset) -> Statistics:
        """Numeric columns are read a few at a time, so that a long table need not fit in memory."""
        schema, raw = data.schema, data.values()
        if schema.categories:
            sums = sums_by_label(raw, self.labels, self.n_clusters, np.zeros(raw.n_features)).sums
        numeric = [first for place, first in enumerate(schema.firsts) if place not in schema.categories]
        columns: dict[int, Floats] = {}
        for place, first in enumerate(schema.firsts):
            if place in schema.categories:
                yield from _shares(schema.feature_names[schema.span(place)], sums[:, schema.span(place)])
                continue
            if not columns:
                some = numeric[numeric.index(first) :][: max(_CELLS_AT_ONCE // len(data), 1)]
                cells = np.vstack(raw.total(lambda block, some=some: [block.rows[:, some]]))  # type: ignore[misc]
                columns = dict(zip(some, cells.T, strict=True))
            values = columns.pop(first)
            is_date = holds_dates(schema, first, np.nan_to_num(values))
            yield from self._numbers(schema.feature_names[first], values, is_date)

    def other(self, name: str, values: pd.Series, schema: Schema) -> Statistics:
        if values.dtype.kind == "M":
            days = (values.dt.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(days=1)
            yield from self._numbers(name, days.to_numpy(), True)
        elif values.dtype.kind in "fiu":
            numbers = values.to_numpy(np.float64, na_value=np.nan)
            is_marked = np.isin(numbers, pd.to_numeric(list(schema.missing), errors="coerce"))
            yield from self._numbers(name, np.where(is_marked | np.isinf(numbers), np.nan, numbers), False)
        else:
            codes, kinds = pd.factorize(values.mask(values.isin(schema.missing)), sort=True)
            if len(kinds) <= _MOST_CATEGORIES:
                sums = np.array([self.sums(1.0 * (codes == code))[:-1] for code in range(len(kinds))]).T
                yield from (
                    _shares([f"{name}={category_text(kind)}" for kind in kinds], sums) if len(kinds) else ()
                )

    def _numbers(self, name: str, values: Floats, is_date: bool) -> Statistics:
        if not (present := ~np.isnan(values)).any():
            return
        if is_date:
            name, values = f"{name} (year)", 1970 + values.astype(np.float64) / 365.2425
        sums = self.sums(np.where(present, values, 0))
        yield (name, "count"), self.counts(present)
        yield (name, "mean"), _ratio(sums, self.sums(1.0 * present))
        levels = list(QUANTILES.values())
        found = quantiles_by(values[:, None], self.labels, self.n_clusters, self.weights, levels)[:, 0]
        yield from zip(((name, statistic) for statistic in QUANTILES), found.T, strict=True)
        if not is_date and not (values < 0).any():
            yield (name, "share of total"), _of_total(sums)


def _shares(names: list[str], sums: Floats) -> Statistics:
    """From the weight of each category in each cluster."""
    sums = _with_total(sums)
    for name, own in zip(names, sums.T, strict=True):
        yield (name, "share"), _ratio(own, sums.sum(axis=1))
        yield (name, "share of total"), _of_total(own)


def _with_total[T: np.number](figures: NDArray[T]) -> NDArray[T]:
    return np.concatenate([figures, figures.sum(axis=0)[None]])


def _of_total(sums: Floats) -> Floats:
    return _ratio(sums, sums[-1])


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes > 0, wholes, np.nan)
