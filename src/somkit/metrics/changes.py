"""Which columns of new rows differ from the normal ones, and how."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ..engine.statistics import Moments
from ..estimators.som import SOM
from ..estimators.training_rows import TrainingRows
from ..novelty.detector import LEADING_SHARE
from ..novelty.sample import Blame

_FALSE_ALARMS = 0.005
_LEAST_SHIFT, _PLAIN_SHIFT = 0.5, 1  # in standard deviations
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
    offset : how far it lies, in those rows, above what the other columns suggest; 0 unless that is steady
    """

    name: str
    before: float
    after: float
    shift: float
    spread: float
    novelty: float
    offset: float

    def __str__(self) -> str:
        moved = f"from {self.before:.5g} to {self.after:.5g}"
        if not np.isfinite(self.spread):
            return f"{self.name}, which never varied, has moved {moved}."
        way, facts = "up" if self.shift > 0 else "down", []
        if abs(self.shift) >= _LEAST_SHIFT:
            facts.append(f"is {way} by {abs(self.shift):,.1f} standard deviations, {moved}")
        if self.spread >= _LEAST_SPREAD:
            facts.append(f"varies {self.spread:,.1f} times as widely")
        if self.offset and self.novelty >= LEADING_SHARE and self.shift * np.sign(self.offset) < _PLAIN_SHIFT:
            way = "higher" if self.offset > 0 else "lower"
            return f"{self.name} is {abs(self.offset):.3g} {way} than the other columns suggest."
        return f"{self.name} {', and '.join(facts) or 'is out of step with the other columns'}."


def changed_columns(
    som: SOM, before: TrainingRows | None, after: Moments, chance: float, blame: Blame | None
) -> tuple[Change, ...]:
    """The features that have changed, the greatest change first.

    `chance` is the standard error of a difference of means, in standard deviations. There is `blame` where
    too many rows are unusual, and then the columns that make them so come first.
    """
    if som.features_.embedding:
        return ()
    schema, means = som.features_, np.where(after.weight > 0, after.mean, 0)
    novelty, offsets = (
        np.zeros((2, len(means))) if blame is None else (blame.shares[schema.owners], blame.offsets)
    )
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
    wider = (spread >= _LEAST_SPREAD) & (blame is not None)
    # Of rows that follow each other, a run seldom has the mean of all, whatever is wrong with it.
    is_run = blame is not None and som.require_detector().correlation_time > 1
    least = np.maximum(clear * np.maximum(spread, 1), _PLAIN_SHIFT if is_run else _LEAST_SHIFT)
    moved, sizes = (np.abs(shift) >= least) & np.isfinite(spread), np.hypot(shift, spread)
    blamed = novelty >= LEADING_SHARE
    for place in schema.categories:  # the category that has changed the most stands for its column
        blamed[schema.span(place)] &= np.arange(len(own := sizes[schema.span(place)])) == own.argmax()
    places = np.flatnonzero(((moved | wider) & (som.space_.scale > 0)) | blamed)
    places = places[np.lexsort((-sizes[places], -(novelty * blamed)[places]))][:_MOST_COLUMNS]
    earlier, now, likeliest = schema.to_own_units(np.array([earlier, means, means - offsets]))
    figures = np.array([earlier, now, shift, spread, novelty, now - likeliest])
    return tuple(Change(schema.feature_names[place], *figures[:, place].tolist()) for place in places)
