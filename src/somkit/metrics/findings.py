"""What can be wrong with a map, and how each shows. `benchmarks/verdicts.py` measures the thresholds."""

from dataclasses import dataclass

import numpy as np

from ..checks import is_auto
from ..columns.names import listed
from ..engine.source import Source
from ..novelty.scores import UNFAMILIAR_SHARE
from .evidence import Evidence
from .shifts import remembered_hits, unusual_share

_FEWEST_ROWS_TO_TELL = 20
_OUTLIER_SAMPLE = 2000
# How many times wider a few rows make one column, or all of them together.
_COLUMN_STRETCH, _OVERALL_STRETCH = 5, 2
_DOMINANT_SHARE, _DOMINANT_SHARE_OF_TWO = 0.9, 0.98
_STRAY_DISTANCE = 5
_EXTRA_TOPOGRAPHIC_ERROR = 0.2
_FOLDED_SHARE = 0.05
# Shares of the variance.
_GAIN_FROM_TRAINING, _GAIN_FROM_UNITS = 0.07, 0.15
_LEAST_GAIN, _SHARE_OF_THE_REST = 0.03, 0.78
_FEW_EPOCHS, _SHARE_AFTER_FEW_EPOCHS, _NO_GAIN = 3, 0.15, 0.001
_LARGEST_TRIAL_SIDE = 12


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong with a map.

    Attributes
    ----------
    code : "outliers", "dominant_column", "unfamiliar_rows", "twisted", "undertrained", "too_large"
        or "too_small"
    message : what is wrong, and how that shows
    advice : what to change
    """

    code: str
    message: str
    advice: str


def find_faults(seen: Evidence) -> list[Finding]:
    # A map that was never shown such rows is not to blame for fitting them badly.
    if unfamiliar := _unfamiliar_rows(seen):
        return [unfamiliar]
    if len(seen.rows) < _FEWEST_ROWS_TO_TELL:
        found = [_too_large(seen)]
    elif extremes := _outliers(seen) or _stray_rows(seen):
        # The variance is nearly all theirs, so measures of it say nothing about the rest.
        found = [extremes, _too_large(seen)]
    else:
        found = [check(seen) for check in (_dominant_column, _twisted, _undertrained, _too_small, _too_large)]
    return [finding for finding in found if finding]


def _unfamiliar_rows(seen: Evidence) -> Finding | None:
    rows = Source(seen.rows, n_jobs=seen.source.n_jobs)
    share, too_many = unusual_share(seen.som, rows, seen.units, seen.distances)
    if not too_many or share < UNFAMILIAR_SHARE:
        return None
    return Finding(
        "unfamiliar_rows",
        f"{share:.0%} of the rows lie farther from the map than nearly all that it was trained on.",
        "Check that the columns have the same units as in training; if the data have changed, train again.",
    )


def _stray_rows(seen: Evidence) -> Finding | None:
    """A few rows, far beyond any that the map knows, that make up most of its error."""
    limit = _STRAY_DISTANCE * seen.som.normal_distances_.max(initial=0)
    far, errors = seen.distances > limit, seen.distances**2
    if not limit or errors[far].sum() <= errors.sum() / 2 or seen.explained_variance > 0.99:
        return None
    return Finding(
        "unfamiliar_rows",
        f"{far.mean():.2%} of the rows lie far beyond all that it knows, and make up most of its error.",
        "Look for mistakes in the rows that lie farthest from their units.",
    )


def _outliers(seen: Evidence) -> Finding | None:
    """Columns whose spread is nearly all due to the outermost 2% of their values on each side."""
    som, moments, scale = seen.som, seen.moments, seen.som.space_.scale
    if som.space_.metric == "cosine":
        return None
    ordered = np.sort(seen.rows[:_OUTLIER_SAMPLE], axis=0).astype(np.float64)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    trim = np.minimum(np.maximum(last // 50, 2), last // 4)
    ranks = np.array([trim, last // 4, last - last // 4, last - trim])
    low, lower, upper, high = np.take_along_axis(ordered, ranks, axis=0)
    # The middle 96% of a normal distribution span about four deviations. A column that mostly holds one
    # value, such as a rare flag, has no bulk to compare with.
    whole = np.nan_to_num(moments.deviation * scale)
    bulk = np.where(upper > lower, (high - low) / 4 * scale, whole)
    stretch = whole / np.where(bulk > 0, bulk, np.inf)
    # Extremes that are only in these rows, and were not in training, have done the map no harm.
    harmed = (np.ptp(som.search_.codebook, axis=0) > 2.5 * (high - low)) & (whole > 0.3 * whole.mean())
    overall = np.linalg.norm(whole) > _OVERALL_STRETCH * np.linalg.norm(bulk)
    stretched = np.flatnonzero(harmed & (stretch > (_OVERALL_STRETCH if overall else _COLUMN_STRETCH)))
    if not len(stretched):
        return None
    worst, n_more = stretched[stretch[stretched].argmax()], len(stretched) - 1
    extreme = max(moments.low[worst], moments.high[worst], key=lambda value: abs(value - lower[worst]))
    others = f" The same goes for {n_more:,} more column{'s' if n_more > 1 else ''}." if n_more else ""
    return Finding(
        "outliers",
        f"In {som.features_.feature_names[worst]!r} nearly all values lie between {low[worst]:.5g} and "
        f"{high[worst]:.5g}, but a few reach {extreme:.5g} and drown the differences among the rest.{others}",
        "Correct or drop those rows, declare the value as missing if it is a code, or take logarithms.",
    )


def _dominant_column(seen: Evidence) -> Finding | None:
    """Up to three columns, and no more than a quarter of all, that hold nearly all the variance."""
    som = seen.som
    if som.scale in ("auto", "standard") or som.feature_weights is not None:
        return None  # the columns count equally, or as the user has asked
    spreads = seen.moments.deviation * som.space_.scale
    variances = np.bincount(som.features_.owners, (spreads / (spreads.max() or 1)) ** 2)
    if (n_varying := np.count_nonzero(variances)) < 2:
        return None
    largest = np.argsort(-variances)[: np.clip(n_varying // 4, 1, 3)]
    shares = np.cumsum(variances[largest]) / variances.sum()
    enough = shares > (_DOMINANT_SHARE if n_varying > 2 else _DOMINANT_SHARE_OF_TWO)
    if not enough.any():
        return None
    count = int(enough.argmax()) + 1
    names = listed([som.features_.column_names[place] for place in largest[:count]])
    return Finding(
        "dominant_column",
        f"{names} {'makes' if count == 1 else 'make'} up {shares[count - 1]:.1%} of the spread between rows, "
        "so the other columns have almost no say.",
        "Unless that is what you want, train with the standard scale.",
    )


def _twisted(seen: Evidence) -> Finding | None:
    """Some data cannot be laid flat at all, so the yardstick is a fresh map of the same rows."""
    grid, error = seen.som.grid_, seen.topographic_error
    if grid.n_units < 9 or (seen.order > 0.9 and error < _EXTRA_TOPOGRAPHIC_ERROR):
        return None
    fresh_order, fresh_error = seen.fresh_order
    # The worse the data fit the grid, the more two sound maps differ.
    allowed = min(0.12 + 0.6 * (1 - fresh_order), 0.28) + (0.12 if grid.wrap or min(grid.shape) == 1 else 0)
    usual_error = max(fresh_error + _EXTRA_TOPOGRAPHIC_ERROR, 2 * fresh_error) + 2 / len(seen.rows) ** 0.5
    if seen.order < fresh_order - allowed:
        sign = (
            f"Distances on the map follow those in the data with a correlation of only {seen.order:.2f}, "
            f"where a fresh map reaches {fresh_order:.2f}."
        )
    # A finer map than the fresh one follows more of the noise, which alone parts a new row's two best cells.
    elif error > usual_error and seen.folded_share > _FOLDED_SHARE:
        sign = f"{error:.0%} of the rows have their two best cells apart; on a fresh map, {fresh_error:.0%}."
    else:
        return None
    return Finding(
        "twisted",
        f"Similar rows land in different parts of the map. {sign}",
        "Train in batch from the pca start, with the radius and the epochs left automatic.",
    )


def _undertrained(seen: Evidence) -> Finding | None:
    som = seen.som
    batch_epochs = len(som.history_["radius"]) if som.algorithm == "batch" else 0
    cut_short = 0 < batch_epochs <= _FEW_EPOCHS
    # What more training gains on a map that had the full course is only a fit to other rows.
    full_course = (
        batch_epochs and som.neighborhood == "gaussian" and is_auto(som.radius) and is_auto(som.n_epochs)
    )
    if full_course or som.grid_.n_units < 9 or (seen.explained_variance > 1 - _LEAST_GAIN and not cut_short):
        return None
    # Other rows than the map was trained on, learned by heart, would always seem a gain.
    before, after = seen.after_more_training(hold_out=seen.is_sample or seen.n_rows != _training_rows(seen))
    # In few dimensions even a shrunken map captures most, so there the share of the rest that goes counts.
    rest = 1 - before
    enough = np.clip(_SHARE_OF_THE_REST * rest, _LEAST_GAIN, _GAIN_FROM_TRAINING)
    if cut_short:
        enough = np.clip(_SHARE_AFTER_FEW_EPOCHS * rest, _NO_GAIN, _LEAST_GAIN)
    if after - before < enough:
        return None
    style = ".0%" if after - before > 0.02 else ".1%"
    return Finding(
        "undertrained",
        "A few more epochs at a small radius would raise the variation captured from "
        f"{max(before, 0):{style}} to {after:{style}}.",
        "Train for more epochs and end with a smaller radius, or leave epochs, radius and neighbourhood "
        "at their defaults.",
    )


def _too_large(seen: Evidence) -> Finding | None:
    n_units, n_rows, usual = seen.som.grid_.n_units, _training_rows(seen), _usual_units(seen)
    uncounted = remembered_hits(seen.som) is None and seen.n_rows < n_rows
    if uncounted or n_units <= 2 * max(n_rows, usual):
        return None
    return Finding(
        "too_large",
        f"It has {n_units:,} units for {n_rows:,} rows, so most cells are empty and few rows share one.",
        f"Unless you want a cell for each row, use about {usual:,} units, as the automatic shape does.",
    )


def _too_small(seen: Evidence) -> Finding | None:
    n_units, usual = seen.som.grid_.n_units, _usual_units(seen)
    side = min(round(usual**0.5), _LARGEST_TRIAL_SIDE)
    if 4 * n_units > side**2:
        return None
    if (larger := seen.with_more_units(side)) < seen.explained_variance + _GAIN_FROM_UNITS:
        return None
    return Finding(
        "too_small",
        f"It lumps unlike rows together: {side**2} units in place of {n_units} would capture {larger:.0%} of "
        "the variation.",
        f"Use more units; the automatic shape gives about {usual:,}.",
    )


def _training_rows(seen: Evidence) -> int:
    """Exact where the map remembers its hits; otherwise at least those behind its novelty, or these."""
    if (hits := remembered_hits(seen.som)) is not None:
        return int(hits.sum())
    return max(seen.n_rows, len(seen.som.normal_distances_))


def _usual_units(seen: Evidence) -> int:
    return round(5 * _training_rows(seen) ** 0.5)
