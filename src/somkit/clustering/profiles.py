"""What sets each cluster apart, in words and in true figures of its rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..columns import Schema
from ..columns.chunked import counts
from ..columns.dates import date_text, holds_dates
from ..engine.statistics import measure
from ..types import Floats, Indices, Rows
from .rows import Column, Placed, sums_by_label
from .sample import MOST_CELLS

# In standard deviations of the whole table; Cohen's bound for a small effect.
_LEAST_DIFFERENCE = 0.2
_LONGEST_NAME = 42  # with its number, it fits a legend


class Trait(NamedTuple):
    """Such as "high income", and "90,120 against 50,034"."""

    words: str
    figures: str


@dataclass(frozen=True)
class Profiles:
    """What the fitted rows of each cluster were like.

    Attributes
    ----------
    means, overall, deviation : of each cluster and of all rows, as the map compares them. They rank traits
    weights : the weight behind each of the `means`
    own_means : the clusters' means in the columns' own units
    medians : of each cluster and, last, of all rows. They are NaN but for transformed columns, where a mean
        says little, and for a table too large to sort or a merged cluster
    """

    sizes: Indices
    means: Floats
    weights: Floats
    overall: Floats
    deviation: Floats
    own_means: Floats
    medians: Floats

    @classmethod
    def of(cls, table: Placed, labels: Column, n_clusters: int) -> Profiles:
        sums, whole = (
            sums_by_label(table.source, labels, n_clusters, table.search.origin),
            measure(table.source),
        )
        unknown = np.full((n_clusters + 1, len(whole.mean)), np.nan)
        means = own_means = sums.means(unknown[1:])
        if table.data is not None and (schema := table.data.schema).transforms:
            raw, origin = table.data.values(table.source.n_jobs), np.zeros(len(whole.mean))
            changed = [schema.firsts[place] for transform in schema.transforms for place in transform.columns]
            own_means = means.copy()
            own_means[:, changed] = sums_by_label(raw, labels, n_clusters, origin).means(means)[:, changed]
            if raw.n_rows * len(changed) <= MOST_CELLS:
                cells = np.vstack(raw.total(lambda block: [block.rows[:, changed]]))
                unknown[:, changed] = quantiles_by(cells, labels[:], n_clusters, raw.weights, [0.5])[..., 0]
        sizes = counts(labels, n_clusters)
        return cls(sizes, means, sums.weights.copy(), whole.mean, whole.deviation, own_means, unknown)

    def renumbered(self, numbers: Indices) -> Profiles:
        """Cluster i becomes ``numbers[i]``, so those of one number are merged."""
        members = numbers == np.arange(numbers.max() + 1)[:, None]
        medians = self.medians[[*(members * self.sizes).argmax(axis=1), -1]]
        medians[:-1][np.count_nonzero(members * self.sizes, axis=1) != 1] = np.nan
        means, own_means = self._pooled(self.means, members), self._pooled(self.own_means, members)
        sizes, weights = members @ self.sizes, members @ self.weights
        return replace(self, sizes=sizes, means=means, weights=weights, own_means=own_means, medians=medians)

    def _pooled(self, means: Floats, members: np.ndarray) -> Floats:
        weights, origin = members @ self.weights, np.nan_to_num(np.fmin.reduce(means))
        sums = members @ np.nan_to_num((means - origin) * self.weights)
        return origin + sums / np.where(weights > 0, weights, np.nan)

    @property
    def effects(self) -> Floats:
        """How far each cluster's mean lies from that of all rows, in their standard deviations."""
        return np.nan_to_num(
            (self.means - self.overall) / np.where(self.deviation > 0, self.deviation, np.inf)
        )

    @property
    def own_overall(self) -> Floats:
        """The mean of all rows, in the columns' own units."""
        return self._pooled(self.own_means, np.ones((1, len(self.sizes))))[0]

    def telling(self) -> Indices:
        """The features, first those of whose variance the clusters explain most."""
        return np.argsort(-(self.sizes @ self.effects**2), kind="stable")

    def in_words(self, features: Schema, n_traits: int) -> list[str]:
        """For each cluster its traits, with their figures."""
        if len(self.sizes) == 1:
            return ["the whole table"]
        return [
            "none of its rows has any weight"
            if np.isnan(means).all()
            else "; ".join(f"{words} ({figures})" for words, figures in traits)
            or "close to the average in every column"
            for means, traits in zip(self.means, self._traits(features, n_traits), strict=True)
        ]

    def names(self, features: Schema, given: tuple[str, ...]) -> list[str]:
        """The `given` names, and for an empty one the cluster's strongest traits. No two are alike."""
        names, taken = list(given), {frozenset(name.split(", ")) for name in given}
        for cluster, traits in enumerate(self._traits(features, 4)):
            if not names[cluster]:
                words = [trait.words for trait in traits] or ["average" if len(names) > 1 else "all rows"]
                pairs = [(words[0], other) for other in words[1:]]
                # A second column that is named like the first, as CASH and CASH_COUNT are, adds little.
                brief = [pair for pair in pairs if not _stems(pair[0]) & _stems(pair[1])]
                choices = [
                    *(pair for pair in brief if len("".join(pair)) <= _LONGEST_NAME),
                    words[:1],
                    *pairs,
                ]
                numbered = [f"{words[0]} ({cluster})"]
                choice = next((some for some in choices if frozenset(some) not in taken), numbered)
                names[cluster] = ", ".join(choice)
                taken.add(frozenset(choice))
        return names

    def _traits(self, features: Schema, n_traits: int) -> list[list[Trait]]:
        if embedding := features.embedding:
            return [[Trait(f"like {embedding.nearest_medoid(mean)}", "a medoid")] for mean in self.means]
        usual = self.own_overall
        categorical, effects = np.isin(features.owners, list(features.categories)), self.effects
        by_median = (self.medians[:-1] - self.medians[-1]) * effects > 0
        # A cluster is better told by the category that it has than by one that it lacks.
        strengths = np.where(categorical, effects, np.abs(effects))
        # A few huge cells can put a mean on the other side, and then no figure would bear the trait out.
        strengths *= by_median | ((self.own_means - usual) * effects > 0)

        def trait(cluster: int, feature: int) -> Trait:
            name, pair = features.feature_names[feature], (self.own_means[cluster, feature], usual[feature])
            if categorical[feature]:
                return Trait(name, "{:.0%} against {:.0%}".format(*pair))
            if is_median := bool(by_median[cluster, feature]):
                pair = self.medians[cluster, feature], self.medians[-1, feature]
            is_above, kind = bool(pair[0] > pair[1]), "median " * is_median
            if holds_dates(features, feature, pair[1]):
                words, figures = ("early", "late"), (date_text(days) for days in pair)
            elif features.transforms_of(int(features.owners[feature])):
                texts = (_rounded(value, min(abs(value), np.ptp(pair))) for value in pair)
                words, figures = (
                    ("low", "high"),
                    (re.sub(r"\.0*$|(\.\d*?)0+$", r"\1", text) for text in texts),
                )
            else:
                words, figures = ("low", "high"), (_rounded(one, self.deviation[feature]) for one in pair)
            return Trait(f"{words[is_above]} {name}", kind + " against ".join(figures))

        def strongest(cluster: int) -> list[Trait]:
            order = np.argsort(-strengths[cluster], kind="stable")
            order = order[strengths[cluster, order] >= _LEAST_DIFFERENCE]
            one_a_column = np.sort(np.unique(features.owners[order], return_index=True)[1])
            return [trait(cluster, feature) for feature in order[one_a_column][:n_traits].tolist()]

        return [strongest(cluster) for cluster in range(len(self.sizes))]


def quantiles_by(
    cells: Rows, labels: Indices, n_labels: int, weights: Floats | None, levels: Sequence[float]
) -> Floats:
    """The quantiles of each label's rows and, last, of all with a label: (labels + 1, columns, levels).

    Missing cells are left out. They are pandas' quantiles or, with weights, the inverse of the distribution.
    """
    order = np.argsort(labels.astype(np.min_scalar_type(-n_labels)), kind="stable")
    bounds, columns = np.searchsorted(labels[order], np.arange(n_labels + 1)), cells[order].T.copy()
    found = np.full((n_labels + 1, len(columns), len(levels)), np.nan)
    for label, rows in enumerate([*map(slice, bounds, bounds[1:], strict=False), slice(bounds[0], None)]):
        if not (own := columns[:, rows]).size:
            continue
        if weights is None:
            own.sort(axis=1)
            places = (np.count_nonzero(~np.isnan(own), axis=1) - 1).clip(0)[:, None] * np.array(levels)
            low, high = (np.take_along_axis(own, end(places).astype(int), 1) for end in (np.floor, np.ceil))
            found[label] = low + places % 1 * (high.astype(np.float64) - low)
        else:
            ranks = np.argsort(own, axis=1)
            own = np.take_along_axis(own, ranks, 1)
            running = np.where(np.isnan(own), 0, weights[order[rows]][ranks]).cumsum(axis=1)
            places = np.column_stack([(running < level * running[:, -1:]).sum(axis=1) for level in levels])
            found[label] = np.where(running[:, -1:] > 0, np.take_along_axis(own, places, 1), np.nan)
    return found


def _stems(words: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", words.lower())) - {"high", "early", "late"}


def _rounded(value: float, deviation: float) -> str:
    """With the digits that the column's spread makes meaningful, however large its offset."""
    decimals = 1 - int(np.floor(np.log10(deviation / 2))) if deviation else 0
    commas = "," if abs(value) >= 10_000 else ""  # a year has none
    return f"{value:z{commas}.{max(decimals, 0)}f}" if -12 < decimals < 9 else f"{value:.6g}"
