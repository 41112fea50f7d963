"""Which columns of new rows differ from the normal ones, and how."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from ..engine.statistics import Moments
from ..estimators.som import SOM
from ..estimators.training_rows import TrainingRows
from ..novelty.detector import LEADING_SHARE

Floats = NDArray[np.float64]

_FALSE_ALARMS = 0.005
_LEAST_SHIFT = 0.5  # in standard deviations
_LEAST_SPREAD = 2  # times the earlier standard deviation
_MOST_COLUMNS = 20


@dataclass(frozen=True)
class Change:
    """A feature that differs from the normal rows.

    Attributes
    ----------
    name : the column, or "column=category"
    before, after : its mean, in its own units; for a category, its share of the rows
    shift : how far the mean has moved, in standard deviations of the normal rows
    spread : its standard deviation, over that of the normal rows
    novelty : its column's share of what makes the unusual rows so
    """

    name: str
    before: float
    after: float
    shift: float
    spread: float
    novelty: float

    def __str__(self) -> str:
        moved = f"from {self.before:.5g} to {self.after:.5g}"
        if not np.isfinite(self.spread):
            return f"{self.name}, which never varied, has moved {moved}."
        way, facts = "up" if self.shift > 0 else "down", []
        if abs(self.shift) >= _LEAST_SHIFT:
            facts.append(f"is {way} by {abs(self.shift):,.1f} standard deviations, {moved}")
        if self.spread >= _LEAST_SPREAD:
            facts.append(f"varies {self.spread:,.1f} times as widely")
        return f"{self.name} {', and '.join(facts) or 'is out of step with the other columns'}."


def changed_columns(
    som: SOM, before: TrainingRows | None, after: Moments, chance: float, shares: Floats | None
) -> tuple[Change, ...]:
    """The features that have changed, the greatest change first.

    `chance` is the standard error of a difference of means, in standard deviations, and `shares` are those of
    the columns in the novelty of the unusual rows, if there are too many of those.
    """
    schema, means = som.features_, np.nan_to_num(after.mean)
    novelty = np.zeros(len(means)) if shares is None else shares[schema.owners]
    earlier, shift, spread = means, np.zeros(len(means)), np.ones(len(means))
    if before is not None:
        earlier, differs = before.mean, (after.weight > 0) & ((after.deviation > 0) | (means != before.mean))
        with np.errstate(all="ignore"):
            shift = np.where(differs, (means - earlier) / before.deviation, 0)
            spread = np.where(
                differs, np.where(before.deviation > 0, after.deviation / before.deviation, np.inf), 1
            )
    clear = -NormalDist().inv_cdf(_FALSE_ALARMS / 2 / len(means)) * chance
    # In a rare flag or a heavy tail, chance alone can multiply the spread. It counts where rows are unusual.
    wider = (spread >= _LEAST_SPREAD) & (shares is not None)
    moved = (np.abs(shift) >= np.maximum(clear * np.maximum(spread, 1), _LEAST_SHIFT)) & np.isfinite(spread)
    blamed = (novelty >= LEADING_SHARE) & np.isin(np.arange(len(means)), schema.firsts)
    places = np.flatnonzero(((moved | wider) & (som.space_.scale > 0)) | blamed)
    places = places[np.argsort(-np.hypot(shift, spread)[places], kind="stable")][:_MOST_COLUMNS]
    figures = np.array([*schema.to_own_units(np.array([earlier, means])), shift, spread, novelty])
    return tuple(Change(schema.feature_names[place], *figures[:, place].tolist()) for place in places)
