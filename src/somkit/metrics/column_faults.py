"""Faults of the table that spoil a map: a code for a missing value, wild cells, a dominant column."""

import shlex
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..columns.names import listed
from .evidence import Evidence
from .finding import Finding

Floats = NDArray[np.float64]

_SAMPLE = 2000
_FEWEST_VALUES = 4  # in the rest of a column, which is otherwise a flag or a grade
_CODE_GAP = 2  # between a code and the rest of its column, in ranges of that rest
# How many times wider a few cells make a column: enough to matter among few columns, and among any number.
_SOME_STRETCH, _GREAT_STRETCH = 2, 5
_LOST_SHARE = 0.05
_DOMINANT_SHARE, _DOMINANT_SHARE_OF_TWO = 0.9, 0.98
_ROUNDING = 1e-13


class _Bulk(NamedTuple):
    """Each feature without its extremes: its ends, its deviation, and any code that recurs in it (or NaN)."""

    low: Floats
    high: Floats
    deviation: Floats
    code: Floats


def extremes(seen: Evidence) -> Finding | None:
    """Columns whose spread is mostly due to one far value that recurs, or to the outermost 2% of cells."""
    som, moments, bulk = seen.som, seen.moments, _bulk(seen)
    whole = np.nan_to_num(moments.deviation) * som.space_.scale
    stretch = np.divide(moments.deviation, bulk.deviation, out=np.ones(len(whole)), where=bulk.deviation > 0)
    # Extremes that are only in these rows, and were not in training, have done the map no harm.
    reached = seen.is_training | (np.ptp(som.search_.codebook, axis=0) > 2.5 * (bulk.high - bulk.low))
    stretched = np.flatnonzero(reached & (whole > 0.3 * whole.mean()) & (stretch > _SOME_STRETCH))
    if not len(stretched) or som.space_.metric == "cosine" or not som.space_.has_kernel:
        return None
    lost = (whole[stretched] ** 2 @ (1 - stretch[stretched] ** -2.0)) / (whole @ whole)
    worst, n_more = stretched[stretch[stretched].argmax()], len(stretched) - 1
    if lost < _LOST_SHARE and stretch[worst] < _GREAT_STRETCH:
        return None
    below = bulk.low[worst] - moments.low[worst] > moments.high[worst] - bulk.high[worst]
    points = np.nan_to_num([bulk.low, bulk.high, moments.low if below else moments.high])
    low, high, extreme = som.features_.to_own_units(points)[:, worst]
    name, is_code = som.features_.feature_names[worst], not np.isnan(bulk.code[worst])
    others = f" The same goes for {n_more:,} more column{'s' if n_more > 1 else ''}." if n_more else ""
    culprit = f"{extreme:.6g} recurs and drowns" if is_code else f"a few reach {extreme:.6g} and drown"
    return Finding(
        "outliers",
        f"In {name!r} most values lie between {low:.5g} and {high:.5g}, but {culprit} the differences "
        f"among the rest.{others}",
        f"If {extreme:.10g} stands for a missing value, train with --missing={extreme:.10g}. Otherwise "
        f"correct those rows, or train with --transform {shlex.quote(f'{name}=rank')}.",
    )


def _bulk(seen: Evidence) -> _Bulk:
    rows = seen.rows[:: -(-len(seen.rows) // _SAMPLE)].astype(np.float64)
    code = np.full(rows.shape[1], np.nan)
    for end in seen.moments.low, seen.moments.high:
        is_end = rows == end
        rest = _trimmed(np.where(is_end, np.nan, rows))
        is_far = np.maximum(rest.low - end, end - rest.high) > _CODE_GAP * (rest.high - rest.low)
        # Many zeros are more often true than a code.
        is_code = is_far & (rest.deviation > 0) & (is_end.sum(axis=0) > 1) & (end != 0)
        rows, code = np.where(is_end & is_code, np.nan, rows), np.where(is_code, end, code)
    return _trimmed(rows)._replace(code=code)


def _trimmed(rows: Floats) -> _Bulk:
    ordered = np.sort(rows, axis=0)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    trim = np.minimum(np.maximum(last // 50, 2), last // 4)
    low, lower, upper, high = np.take_along_axis(
        ordered, np.array([trim, last // 4, last - last // 4, last - trim]), 0
    )
    n_values = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
    # The middle 96% of a normal distribution span about four deviations, and the middle of a few rows
    # fewer, which must not pass for a stretch. A column that mostly holds one value has no bulk.
    width = np.interp(last, [4, 30, 100], [0.5, 2, 4])
    has_bulk = (upper > lower) & (n_values >= _FEWEST_VALUES)
    return _Bulk(low, high, np.where(has_bulk, (high - low) / width, 0), np.full(len(low), np.nan))


def dominant_columns(seen: Evidence) -> tuple[str, str] | None:
    """The names of up to three columns, no more than a quarter of all, that hold nearly all the variance.

    With them comes a sentence that says so.
    """
    schema, learned = seen.som.features_, seen.som.training_rows_ or seen.moments
    spreads = np.nan_to_num(learned.deviation) * seen.som.space_.scale
    variances = np.bincount(schema.owners, (spreads / (spreads.max() or 1)) ** 2)
    if (n_varying := np.count_nonzero(variances)) < 2 or schema.layers or not seen.som.space_.has_kernel:
        return None
    largest = np.argsort(-variances)[: np.clip(n_varying // 4, 1, 3)]
    shares = np.cumsum(variances[largest]) / variances.sum()
    if not (enough := shares > (_DOMINANT_SHARE if n_varying > 2 else _DOMINANT_SHARE_OF_TWO)).any():
        return None
    count = int(enough.argmax()) + 1
    names = listed([schema.column_names[place] for place in largest[:count]])
    return (
        names,
        f"{names} {'makes' if count == 1 else 'make'} up {shares[count - 1]:.1%} of the spread between rows",
    )


def dominant_column(seen: Evidence) -> Finding | None:
    if seen.som.feature_weights is not None or not (found := dominant_columns(seen)):
        return None
    return Finding(
        "dominant_column",
        f"{found[1]}, so the other columns hardly count.",
        "Unless that is what you want, train with --scale auto.",
    )


def rounding_noise(seen: Evidence) -> Finding | None:
    moments, spreads = seen.moments, np.nan_to_num(seen.moments.deviation) * seen.som.space_.scale
    is_noise = (moments.high - moments.low < _ROUNDING * np.abs(moments.mean)) & (
        spreads > 0.3 * spreads.mean()
    )
    if not is_noise.any():
        return None
    name = seen.som.features_.feature_names[is_noise.argmax()]
    return Finding(
        "rounding_noise",
        f"The values of {name!r} differ only in their last digits, which scaling has blown up.",
        f"Train with --ignore {shlex.quote(name)}.",
    )
