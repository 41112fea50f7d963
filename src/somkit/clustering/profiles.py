"""What sets each cluster apart, in words."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..columns import Schema
from ..columns.chunked import counts
from ..columns.dates import date_text, holds_dates
from ..engine.statistics import measure
from .rows import Column, Floats, Indices, Placed, sums_by_label

# In standard deviations of the whole table; Cohen's bound for a small effect.
_LEAST_DIFFERENCE = 0.2


class Trait(NamedTuple):
    """Such as "high income", and "90,120 against 50,034"."""

    words: str
    figures: str


@dataclass(frozen=True)
class Profiles:
    """The size and the feature means of each cluster, and the mean and deviation of all the rows.

    `weights` has the weight behind each of the `means`.
    """

    sizes: Indices
    means: Floats
    weights: Floats
    overall: Floats
    deviation: Floats

    @classmethod
    def of(cls, table: Placed, labels: Column, n_clusters: int) -> "Profiles":
        sums, whole = sums_by_label(table, labels, n_clusters), measure(table.source)
        means = sums.means(np.full((n_clusters, len(whole.mean)), np.nan))
        return cls(counts(labels, n_clusters), means, sums.weights.copy(), whole.mean, whole.deviation)

    def renumbered(self, numbers: Indices) -> "Profiles":
        """Cluster i becomes ``numbers[i]``, so those of one number are merged."""
        members = numbers == np.arange(numbers.max() + 1)[:, None]
        weights = members @ self.weights
        sums = members @ np.nan_to_num((self.means - self.overall) * self.weights)
        means = self.overall + sums / np.where(weights > 0, weights, np.nan)
        return Profiles(members @ self.sizes, means, weights, self.overall, self.deviation)

    @property
    def effects(self) -> Floats:
        """How far each cluster's mean lies from that of all rows, in their standard deviations."""
        return np.nan_to_num(
            (self.means - self.overall) / np.where(self.deviation > 0, self.deviation, np.inf)
        )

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
        """The `given` names, and for an empty one the cluster's strongest traits. No two are equal."""
        names = list(given)
        for cluster, traits in enumerate(self._traits(features, 3)):
            words = [trait.words for trait in traits] or ["average" if len(names) > 1 else "all rows"]
            choices = ", ".join(words[:2]), ", ".join(words), f"{', '.join(words[:2])} ({cluster})"
            names[cluster] = names[cluster] or next(
                (name for name in choices if name not in names), choices[-1]
            )
        return names

    def _traits(self, features: Schema, n_traits: int) -> list[list[Trait]]:
        points = np.vstack([self.overall, self.overall + self.deviation, self.means])
        usual, above, *own = features.to_own_units(points)
        categorical, effects = np.isin(features.owners, list(features.categories)), self.effects
        # A cluster is better told by the category that it has than by one that it lacks.
        strengths = np.where(categorical, effects, np.abs(effects))

        def trait(cluster: int, feature: int) -> Trait:
            name, pair = features.feature_names[feature], (own[cluster][feature], usual[feature])
            if categorical[feature]:
                return Trait(name, "{:.0%} against {:.0%}".format(*pair))
            is_above = bool(effects[cluster, feature] > 0)
            if holds_dates(features, feature, pair[1]):
                return Trait(f"{('early', 'late')[is_above]} {name}", " against ".join(map(date_text, pair)))
            # On a compressed scale the values that matter are far smaller than a deviation above the mean.
            spread = max(abs(above[feature] - pair[1]), 1e-300)
            if features.transforms_of(int(features.owners[feature])):
                spread = min(spread, max(min(map(abs, pair)), spread / 1000))
            figures = " against ".join(_rounded(value, spread) for value in pair)
            return Trait(f"{('low', 'high')[is_above]} {name}", figures)

        def strongest(cluster: int) -> list[Trait]:
            order = np.argsort(-strengths[cluster], kind="stable")
            order = order[strengths[cluster, order] >= _LEAST_DIFFERENCE]
            one_a_column = np.sort(np.unique(features.owners[order], return_index=True)[1])
            return [trait(cluster, feature) for feature in order[one_a_column][:n_traits].tolist()]

        return [strongest(cluster) for cluster in range(len(self.sizes))]


def _rounded(value: float, deviation: float) -> str:
    """With the digits that the column's spread makes meaningful, however large its offset."""
    decimals = 1 - int(np.floor(np.log10(deviation / 2)))
    commas = "," if abs(value) >= 10_000 else ""  # a year has none
    return f"{value:z{commas}.{max(decimals, 0)}f}" if -12 < decimals < 9 else f"{value:.6g}"
