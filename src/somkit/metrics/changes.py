"""Which columns of new rows differ from the normal ones, and how."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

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
    missing : its share of missing cells before and after, if that has changed; a new category is missing
    """

    name: str
    before: float
    after: float
    shift: float
    spread: float
    novelty: float
    offset: float
    missing: tuple[float, float] | None = None

    def __str__(self) -> str:
        if self.missing:
            before, after = self.missing
            return f"{self.name} has no usable value in {after:.0%} of the rows, against {before:.0%} before."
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
    som: SOM, before: TrainingRows | None, after: TrainingRows, chance: float, blame: Blame | None
) -> tuple[Change, ...]:
    """The features that have changed, the greatest change first.

    `chance` is the standard error of a difference of means, in standard deviations. There is `blame` where
    too many rows are unusual, and then the columns that make them so come first.
    """
    if som.features_.embedding:
        return ()
    schema, means = som.features_, after.mean
    novelty, offsets = (
        np.zeros((2, len(means))) if blame is None else (blame.shares[schema.owners], blame.offsets)
    )
    before = before or after
    differs = (after.missing < 1) & ((after.deviation > 0) | (means != before.mean))
    with np.errstate(all="ignore"):
        shift = np.where(differs, (means - before.mean) / before.deviation, 0)
        spread = np.where(differs, after.deviation / before.deviation, 1)
    spread[np.isnan(spread)] = np.inf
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
    places = places[np.lexsort((-sizes[places], -(novelty * blamed)[places]))]
    offsets = np.where(np.isin(schema.owners, list(schema.categories)), 0, offsets)
    earlier, now, likeliest = schema.to_own_units(np.array([before.mean, means, means - offsets]))
    figures = np.array(
        [earlier, np.where(after.missing < 1, now, np.nan), shift, spread, novelty, now - likeliest]
    )

    def change(place: int) -> Change:
        return Change(schema.feature_names[place], *figures[:, place].tolist())

    emptied = [
        replace(change(place), name=schema.column_names[schema.owners[place]], missing=shares)
        for place, shares in _missing_shares(som, before, after, max(clear, _LEAST_SHIFT))
    ]
    return (*emptied, *map(change, places[:_MOST_COLUMNS]))[:_MOST_COLUMNS]


def _missing_shares(
    som: SOM, before: TrainingRows, after: TrainingRows, least: float
) -> Iterator[tuple[int, tuple[float, float]]]:
    """The first feature of each column whose share of missing cells has changed, with both shares.

    The change is Cohen's h, which chance moves as much as it does a shift in standard deviations.
    """
    shares, firsts = np.array([before.missing, after.missing]), np.array(som.features_.firsts)
    sizes = 2 * np.ptp(np.arcsin(np.sqrt(shares)), axis=0) * (som.space_.scale > 0)
    for place in firsts[np.argsort(-sizes[firsts], kind="stable")][:_MOST_COLUMNS]:
        if sizes[place] >= least:
            yield place, tuple(shares[:, place].tolist())
