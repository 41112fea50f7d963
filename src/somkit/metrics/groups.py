"""Groups of rows, such as samples, seasons or shops, counted in each cluster or unit."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import comb
from typing import Literal

import numpy as np
import pandas as pd

from .. import checks
from ..columns import Schema
from ..columns.chunked import Column, derived, each, factorized, looked_up, total
from ..columns.encoding import category_text
from ..columns.names import free_names, listed, natural_order
from ..data.dataset import Data, Labels, Weights
from ..engine.source import Source
from ..estimators.model import AnyModel, Model
from ..notes import warn
from ..types import Floats, Indices, Numbers
from .cells import column_of, winners_of
from .medians import medians_by_label

type OfGroups = Mapping[Hashable, Hashable] | pd.Series

_MOST_COUNTS = 50_000_000
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class ByGroup:
    """What `by_group` counted. A part is a cluster or a unit.

    Attributes
    ----------
    counts : frame with a row for each group and a column for each part; sums of weights if rows have any
    shares : the same, with each group's row adding up to 1
    medians : frame with a row for each group in each part, and a column for each numeric feature
    """

    counts: pd.DataFrame
    _schema: Schema = field(repr=False)
    _values: Source = field(repr=False)
    _pairs: Column = field(repr=False)  # each row's place in the flattened counts, or -1

    @property
    def shares(self) -> pd.DataFrame:
        return self.counts.div(self.counts.sum(axis="columns"), axis="index")

    @cached_property
    def medians(self) -> pd.DataFrame:
        schema, index = self._schema, pd.MultiIndex.from_product(self.counts.axes)
        numeric = [place for place in range(schema.n_columns) if place not in schema.categories]
        found = medians_by_label(self._values, self._pairs, len(index))[:, np.take(schema.firsts, numeric)]
        return pd.DataFrame(found, index, [schema.column_names[place] for place in numeric])

    def table(self, medians: bool = True) -> pd.DataFrame:
        """A row for each group in each part, with its `count`, its `share` and any medians."""
        sizes = {"count": self.counts.to_numpy().ravel(), "share": self.shares.to_numpy().ravel()}
        table = pd.DataFrame(sizes, pd.MultiIndex.from_product(self.counts.axes))
        table = table.join(self.medians.add_prefix("median ")) if medians else table
        return table.reset_index(names=free_names(map(str, table.index.names), table.columns))

    def compare(self, conditions: OfGroups, pairs: OfGroups | None = None) -> pd.DataFrame:
        """How each part's share differs between two conditions, tested over groups and not over rows.

        The test is Mann and Whitney's, or with `pairs` Wilcoxon's signed-rank test. `q` is the p-value after
        Benjamini and Hochberg's (1995) correction for testing all the parts.

        Parameters
        ----------
        conditions : each group's condition, one of two. The first to appear is the reference.
            A group that it lacks is left out.
        pairs : what ties a group of one condition to a group of the other, such as the patient

        Returns
        -------
        A row for each part, with its mean share under each condition, `change`, `log2_ratio`, `p` and `q`.
        """
        from scipy import stats

        shares = self.shares.dropna()
        names, first, second = _two_sides(shares, conditions, pairs)
        p = np.ones(shares.shape[1])
        for part, (before, after) in enumerate(zip(first.T, second.T, strict=True)):
            if pairs is None:  # one by one, since a tie in one part would cost all of them the exact test
                p[part] = stats.mannwhitneyu(after, before).pvalue if np.ptp([*before, *after]) else 1
            elif (after != before).any():
                p[part] = stats.wilcoxon(after, before).pvalue
        n_orders = 2 ** len(first) if pairs is not None else comb(len(first) + len(second), len(first))
        if 2 / n_orders > _LEVEL:
            warn(
                f"With {len(first)} and {len(second)} groups a rank test gives no p below "
                f"{min(2 / n_orders, 1):.2g}, however large the change."
            )
        before, after, q = first.mean(axis=0), second.mean(axis=0), np.ones(len(p))
        tested = before + after > 0
        q[tested] = stats.false_discovery_control(p[tested])
        with np.errstate(divide="ignore", invalid="ignore"):
            found = {"change": after - before, "log2_ratio": np.log2(after / before), "p": p, "q": q}
        return pd.DataFrame({f"share {names[0]}": before, f"share {names[1]}": after} | found, shares.columns)


def by_group(
    model: AnyModel,
    X: Data,
    groups: Labels = "source",
    *,
    by: Literal["cluster", "unit"] | None = None,
    sample_weight: Weights | None = None,
) -> ByGroup:
    """The rows of each group in each cluster or unit: counts, shares, and the medians of each column.

    A row without a group, or without a usable value, is not counted.

    Parameters
    ----------
    groups : each row's group, or the name of the column of `X` that has it. `source` is a row's file.
    by : by default "cluster" if the model has clusters, and else "unit"

    Examples
    --------
    >>> by_group(model, "samples/").shares  # doctest: +SKIP
    >>> by_group(model, sales, "shop").compare({"A": "town", "B": "town", "C": "mall"})  # doctest: +SKIP
    """
    whole = Model.of(model)
    som, clustering = whole.som_, whole.clustering_
    by = by or ("cluster" if clustering else "unit")
    checks.one_of("by", by, ("cluster", "unit"))
    data = som.dataset(X, groups if isinstance(groups, str) else None, sample_weight)
    parts: Column
    if by == "unit":
        parts, n_parts = winners_of(som, data), som.grid_.n_units
    elif clustering is None:
        raise ValueError("This model has no clusters. Train it with some, or count by unit.")
    else:
        parts = clustering.label_column(clustering.placed(data))
        n_parts = clustering.n_clusters_
    codes, names = group_codes(data.y if isinstance(groups, str) else groups, len(data))
    if (size := len(names) * n_parts) > _MOST_COUNTS:
        raise ValueError(f"{len(names):,} groups are too many to count in each of {n_parts:,} {by}s.")
    pairs = derived(
        lambda group, part: np.where(np.minimum(group, part) < 0, -1, group * n_parts + part), codes, parts
    )
    values = data.values(som.n_jobs)
    if data.weights is not None:  # as given, since the engine keeps only their ratios
        values = values.for_job(np.full(len(data), data.weights, np.float64), values.n_jobs)

    def count(some: Indices, weights: Floats | None = None) -> Numbers:
        return np.bincount(some + 1, weights, size + 1)[1:]

    counts = total(count, pairs) if values.weights is None else total(count, pairs, values.weights)
    names = names.rename(groups) if isinstance(groups, str) else names
    frame = pd.DataFrame(counts.reshape(-1, n_parts), names, pd.RangeIndex(n_parts, name=by))
    return ByGroup(frame, data.schema, values, pairs)


def group_codes(groups: Labels, n_rows: int) -> tuple[Column, pd.Index]:
    """Each row's place among the groups, or -1, and the groups in order: s2 comes before s10."""
    column = column_of(groups, n_rows, "groups")
    codes, names = factorized(column, sort=True)
    if not len(names):
        raise ValueError("No row has a group.")
    if pd.api.types.is_string_dtype(names) and not isinstance(names, pd.CategoricalIndex):
        order = sorted(range(len(names)), key=lambda place: natural_order(names[place]))
        codes, names = looked_up(np.argsort(order), codes), names[order]
    return codes, pd.Index(list(names), name=column.name or "group")


def equal_weights(groups: Column | Sequence[Hashable], sample_weight: Weights | None = None) -> Floats:
    """A `sample_weight` under which each group counts the same, however many rows it has.

    A row without a group gets 0. Weights that are given keep their ratios within a group.
    """
    codes, names = group_codes(groups, len(groups))
    places = np.concatenate(list(each(lambda some: some + 1, codes)))
    given = checks.sample_weights(sample_weight, len(places))
    sizes = np.bincount(places, given, len(names) + 1)[1:]
    factors = np.divide(sizes[sizes > 0].mean(), sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    weights = np.append(0, factors)[places]
    return weights if given is None else weights * given


def _two_sides(
    shares: pd.DataFrame, conditions: OfGroups, pairs: OfGroups | None
) -> tuple[list[str], Floats, Floats]:
    """The two conditions, and the shares of the groups of each; with `pairs`, in matching order."""
    condition = pd.Series(conditions).dropna()
    condition = condition[condition.index.isin(shares.index)]
    if len(names := list(map(category_text, condition.unique()))) != 2:
        known = f"they have {listed(names)}" if names else f"none is given for {listed(list(shares.index))}"
        raise ValueError(f"A comparison needs groups of two conditions, but {known}.")
    if left_out := list(shares.index.difference(condition.index)):
        warn(f"No condition is given for {listed(left_out)}, which the test leaves out.")
    first, second = (shares.loc[some.index] for _, some in condition.groupby(condition.factorize()[0]))
    if pairs is not None:
        first, second = (side.set_axis(pd.Series(pairs).reindex(side.index)) for side in (first, second))
        odd = [key for side in (first, second) for key in side.index[side.index.duplicated()]]
        if odd := odd or list(first.index.symmetric_difference(second.index)):
            raise ValueError(f"A pair needs one group of each condition, unlike {listed(odd)}.")
        second = second.loc[first.index]
    return names, first.to_numpy(), second.to_numpy()
