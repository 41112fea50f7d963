"""What sets each cluster apart, in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..columns import Schema
from ..columns.dates import date_text, holds_dates

Floats = NDArray[np.float64]

# In standard deviations of the whole table; Cohen's bound for a small effect.
_LEAST_DIFFERENCE = 0.2


@dataclass(frozen=True)
class Profiles:
    """The size and the feature means of each cluster, and the mean and deviation of all the rows."""

    sizes: NDArray[np.intp]
    means: Floats
    overall: Floats
    deviation: Floats

    def describe(self, features: Schema, n_traits: int) -> pd.DataFrame:
        traits = [self._traits(means, features, n_traits) for means in self.means]
        table = pd.DataFrame({"size": self.sizes, "share": self.sizes / self.sizes.sum(), "traits": traits})
        return table.rename_axis("cluster")

    def _traits(self, means: Floats, features: Schema, n_traits: int) -> str:
        own_means, usual_means = features.to_own_units(np.array([means, self.overall]))
        above = features.to_own_units((self.overall + self.deviation)[None])[0]
        if np.isnan(means).all():
            return "none of its rows has any weight"
        effects = np.nan_to_num((means - self.overall) / np.where(self.deviation > 0, self.deviation, np.inf))
        categorical = np.isin(features.owners, list(features.categories))
        # A cluster is better told by the category that it has than by one that it lacks.
        strengths = np.where(categorical, effects, np.abs(effects))
        phrases: dict[int, str] = {}
        for feature in np.argsort(-strengths, kind="stable"):
            if strengths[feature] < _LEAST_DIFFERENCE or len(phrases) == n_traits:
                break
            name, own, usual = features.feature_names[feature], own_means[feature], usual_means[feature]
            if categorical[feature]:
                phrase = f"{name} ({own:.0%} against {usual:.0%})"
            elif holds_dates(features, int(feature), usual):
                level = "late" if own > usual else "early"
                phrase = f"{level} {name} ({date_text(own)} against {date_text(usual)})"
            else:
                level, spread = "high" if own > usual else "low", max(abs(above[feature] - usual), 1e-300)
                phrase = f"{level} {name} ({_rounded(own, spread)} against {_rounded(usual, spread)})"
            phrases.setdefault(features.owners[feature], phrase)
        return "; ".join(phrases.values()) or "close to the average in every column"


def _rounded(value: float, deviation: float) -> str:
    """With the digits that the column's spread makes meaningful, however large its offset."""
    decimals = 1 - int(np.floor(np.log10(deviation / 2)))
    commas = "," if abs(value) >= 10_000 else ""  # a year has none
    return f"{value:z{commas}.{max(decimals, 0)}f}" if -12 < decimals < 9 else f"{value:.6g}"
