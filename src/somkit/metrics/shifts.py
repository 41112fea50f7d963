"""Drift: what has changed in new rows since a map was trained, when, and where on the map."""

from dataclasses import dataclass

import numpy as np

from ..columns.chunked import part
from ..data.dataset import Data, Labels, Weights
from ..engine.statistics import measure
from ..engine.threads import serial_blas
from ..estimators.model import AnyModel, map_of
from ..estimators.training_rows import TrainingRows
from ..novelty.detector import UNUSUAL, Detector
from ..novelty.episodes import episodes
from ..novelty.sample import NoveltySample
from ..types import Floats, Mask
from .cells import column_of
from .changes import Change, changed_columns
from .regions import Region, Shares, changed_regions
from .remembered import remembered_weights, weighted_hits

_MOST_UNUSUAL = 0.05
_COLUMNS_TO_PRINT = 5


@dataclass(frozen=True)
class Episode:
    """Consecutive rows of which far more than 1% are unusual.

    Attributes
    ----------
    first, last : its first and its last row, counting from 0
    unusual : the share of its rows whose novelty passes 0.99
    since, until : the times of those two rows, as text, if times were given
    """

    first: int
    last: int
    unusual: float
    since: str | None = None
    until: str | None = None

    def __str__(self) -> str:
        times = f" ({self.since} to {self.until})" if self.since else ""
        rows = f"From row {self.first:,} to row {self.last:,}"
        return f"{rows}{times}, {self.unusual:.0%} of the rows are unusual."


@dataclass(frozen=True)
class Drift:
    """What `drift` found. Printing it gives the verdict, the columns and the regions.

    Attributes
    ----------
    drifted : whether any of `episodes`, `columns` and `regions` has entries, or too many rows are unusual
    episodes : when rows were unusual, the strongest episode first
    columns : what has changed, the greatest change first: in the strongest episode, or else in all rows
    regions : the parts of the map that gained or lost rows, the largest change first
    change : (rows, columns); each cell's share of the new rows minus its share of the earlier ones
    radius : the width in cells of a smoothing that evens out chance in `change`
    unusual : the share of the new rows whose novelty passes 0.99; NaN for a map that has no novelty
    """

    regions: tuple[Region, ...]
    change: Floats
    radius: float
    unusual: float
    drifted: bool
    verdict: str
    episodes: tuple[Episode, ...] = ()
    columns: tuple[Change, ...] = ()

    def __str__(self) -> str:
        details = *self.columns[:_COLUMNS_TO_PRINT], *self.regions
        return "\n".join([self.verdict, *(f"- {detail}" for detail in details)])


def drift(
    som: AnyModel,
    X: Data,
    reference: Data | None = None,
    sample_weight: Weights | None = None,
    reference_weight: Weights | None = None,
    *,
    times: Labels | None = None,
) -> Drift:
    """Say what has changed in new rows, when, and where on the map.

    Where the training rows followed each other in time, the new ones are taken to do so too, and to leave
    that much more to chance.

    Parameters
    ----------
    som : a fitted map, or any model built on one
    X : the new rows, in order
    reference : the rows to compare with; by default those of `remember_hits` or `somkit train`
    sample_weight, reference_weight : how much each row of the two counts
    times : a time for each row of `X`, by which to name the episodes
    """
    fitted = map_of(som)
    source, detector = fitted.rows(X, sample_weight), fitted.detector_
    if reference is None:
        sums_before, normal = remembered_weights(fitted), fitted.training_rows_
    else:
        earlier = fitted.rows(reference, reference_weight)
        sums_before, normal = weighted_hits(fitted, earlier), TrainingRows.of(earlier, measure(earlier))
    sums, run = weighted_hits(fitted, source), detector.correlation_time if detector else 1.0
    before, after = Shares.of(sums_before).in_runs(run), Shares.of(sums).in_runs(run)
    with serial_blas():
        regions, radius = changed_regions(fitted, before, after)
    unusual, too_many, found, blame, n_rows = np.nan, False, tuple[Episode, ...](), None, after.n_rows
    if detector:
        alarms = detector.alarms(source) & (source.weights is None or source.weights > 0)
        weight = alarms.sum() if source.weights is None else alarms @ source.weights
        unusual = float(weight / sums[:, 0].sum())
        too_many = too_many_unusual(detector, unusual, after.n_rows)
        found = _episodes(alarms, detector, times)
        if found and (length := found[0].last + 1 - found[0].first) < source.n_rows:
            source, n_rows = source.take(np.arange(found[0].first, found[0].last + 1)), max(length / run, 1)
        if found or too_many:
            blame = NoveltySample.of(source, detector.window).blame(detector, fitted.features_.axes.owners)
    new, chance = TrainingRows.of(source, measure(source)), (1 / before.n_rows + 1 / n_rows) ** 0.5
    columns = changed_columns(fitted, normal, new, chance, blame)
    verdict = _verdict(found, unusual if too_many else None, columns, regions)
    change = (after.shares - before.shares).reshape(fitted.grid_.shape)
    drifted = bool(found or too_many or columns or regions)
    return Drift(regions, change, radius, unusual, drifted, verdict, found, columns)


def too_many_unusual(detector: Detector, share: float, n_rows: float) -> bool:
    """Whether this share of rows, worth `n_rows` independent ones, is more than calibration may be off by."""
    n_normal = max(len(detector.normal) / detector.correlation_time, 1)
    return bool(share > _MOST_UNUSUAL + 4 * np.sqrt((1 - UNUSUAL) * (1 / n_rows + 1 / n_normal)))


def _episodes(alarms: Mask, detector: Detector, times: Labels | None) -> tuple[Episode, ...]:
    column = None if times is None else column_of(times, len(alarms), "times")

    def episode(rows: range) -> Episode:
        ends, unusual = (rows[0], rows[-1]), float(alarms[rows.start : rows.stop].mean())
        if column is None:
            return Episode(*ends, unusual)
        since, until = (str(time).removeprefix("0 days ") for time in part(column, np.array(ends)))
        return Episode(*ends, unusual, since, until)

    return tuple(map(episode, episodes(alarms, detector.run_length)))


def _verdict(
    found: tuple[Episode, ...],
    unusual: float | None,
    columns: tuple[Change, ...],
    regions: tuple[Region, ...],
) -> str:
    sentences = []
    if found:
        sentences.append(str(found[0]))
        if others := len(found) - 1:
            sentences.append(f"So are many in {others} other stretch{'es' * (others > 1)}.")
    elif unusual is not None:
        sentences.append(f"{unusual:.0%} of the rows are unlike any that the map knows; 1% would be normal.")
    if columns:
        sentences.append(f"{columns[0].name} has changed the most.")
    if regions:
        changes = np.array([region.after - region.before for region in regions])
        moved = max(changes.clip(0).sum(), -changes.clip(None, 0).sum())
        sentences.append(f"About {moved:.0%} of the rows lie in other regions of the map than before.")
    return " ".join(sentences) or "No drift: the rows are spread over the map as before, within chance."
