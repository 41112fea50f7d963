"""Faults of the table that spoil a map: a code for a missing value, wild cells, a dominant column.

They are told by the tests of `scale="auto"`. What is measured here is whether they have done harm.
"""

import shlex
from typing import NamedTuple

import numpy as np

from ..columns.automatic import LONGEST_STEP
from ..columns.names import listed
from ..engine.chi_square import ErrorSource
from .evidence import Evidence
from .finding import Finding

# How many times wider a few cells make a column: enough to matter among few columns, and among any number.
_SOME_STRETCH, _GREAT_STRETCH = 2, 5
_SLIGHT_SPREAD = 0.3  # of the mean scaled deviation
_LOST_SHARE, _RARE_SHARE = 0.05, 1 / 3
_DOMINANT_SHARE, _DOMINANT_SHARE_OF_TWO = 0.9, 0.98
_FOLLOWED = 0.4  # of a column's deviation is left around the units
_REMEDIES = {"wild": "tails", "skewed": "arcsinh"}


class _Bulk(NamedTuple):
    """A column without its extremes: how many times wider those make it, and its ends."""

    stretch: float
    low: float
    high: float


def extremes(seen: Evidence) -> Finding | None:
    """Columns whose spread is mostly due to one far value that recurs, or to a few cells."""
    schema, choices, spreads = seen.som.features_, seen.choices, seen.spreads
    codes = {place: doubt.value for place, doubt in choices.doubts.items()}
    codes |= {place: value for rule, place, value in choices.decisions if rule == "code" and value}
    remedies = {place: _REMEDIES[rule] for rule, place, _ in choices.decisions if rule in _REMEDIES}
    harmed, lost = dict[int, _Bulk](), 0.0
    for place in {*codes, *remedies}:
        feature = schema.firsts[place]
        if spreads[feature] > _SLIGHT_SPREAD * spreads.mean() and (
            bulk := _bulk(seen, feature, codes.get(place))
        ):
            harmed[place] = bulk
            lost += spreads[feature] ** 2 * (1 - bulk.stretch**-2) / (spreads @ spreads)
    if not harmed or (lost < _LOST_SHARE and max(harmed.values()).stretch < _GREAT_STRETCH):
        return _rare_values(seen)
    worst = max(harmed, key=lambda place: (place in codes, harmed[place]))
    name, (_, low, high), feature = schema.column_names[worst], harmed[worst], schema.firsts[worst]
    if worst in codes:
        culprit = f"{codes[worst]:.10g} drowns"
        option = shlex.quote(f"{name}=missing:{codes[worst]:.10g}")
        advice = f"If {codes[worst]:.10g} marks a missing value, train with --transform {option}."
    else:
        ends = seen.moments.low[feature], seen.moments.high[feature]
        culprit = f"a few reach {max(ends, key=lambda end: abs(end - (low + high) / 2)):.6g} and drown"
        advice = f"Correct those rows, or train with --transform {shlex.quote(f'{name}={remedies[worst]}')}."
    n_more = len(harmed) - 1
    others = f" The same goes for {n_more:,} more column{'s' if n_more > 1 else ''}." if n_more else ""
    return Finding(
        "outliers",
        f"In {name!r} most values lie between {low:.5g} and {high:.5g}, but {culprit} the differences "
        f"among them.{others}",
        advice + " --scale auto treats all such columns." * (seen.som.scale != "auto"),
    )


def _bulk(seen: Evidence, feature: int, code: float | None) -> _Bulk | None:
    """None where the extremes have done no harm."""
    column = seen.rows[:, feature]
    values = column[~np.isnan(column) & (code is None or column != column.dtype.type(code))].astype(
        np.float64
    )
    if len(values) < 2:
        return None
    tail = np.clip(3 / len(values), 0.05, 0.25)
    low, high = np.quantile(values, [tail, 1 - tail], method="nearest")
    # Extremes that are only in these rows, and were not in training, have not stretched the map.
    reached = seen.is_training or np.ptp(seen.som.search_.codebook[:, feature]) > 2.5 * (high - low)
    if not reached or low == high:
        return None
    stretch = seen.moments.deviation[feature] / values.clip(low, high).std()
    return _Bulk(stretch, low, high) if stretch > _SOME_STRETCH else None


def _rare_values(seen: Evidence) -> Finding | None:
    """Columns that nearly always hold one value, and whose other values scaling has made huge."""
    schema, scale = seen.som.features_, seen.som.space_.scale
    variances = np.bincount(schema.owners, seen.spreads**2)
    longest = 1.5 * LONGEST_STEP * np.sqrt(variances.mean())
    places = [
        place
        for rule, place, divisor in seen.choices.decisions
        if rule == "rare" and divisor and LONGEST_STEP * divisor * scale[schema.firsts[place]] > longest
    ]
    if not seen.is_training or variances[places].sum() <= _RARE_SHARE * variances.sum():
        return None
    return Finding(
        "outliers",
        f"The few rows with a rare value in {listed([schema.column_names[place] for place in places], 4)} "
        "lie so far from the others that they take up much of the map.",
        "Train with --scale auto and without --transform for those columns, or leave them out with --ignore.",
    )


def rounding_noise(seen: Evidence) -> Finding | None:
    schema, spreads = seen.som.features_, seen.spreads
    for rule, place, _ in seen.choices.decisions:
        if rule == "noise" and spreads[schema.firsts[place]] > _SLIGHT_SPREAD * spreads.mean():
            name = schema.column_names[place]
            return Finding(
                "rounding_noise",
                f"The values of {name!r} differ only in their last digits, which scaling has blown up.",
                f"Train with --ignore {shlex.quote(name)}.",
            )
    return None


def dominant_columns(seen: Evidence) -> tuple[list[str], float] | None:
    """Up to three columns, at most a quarter of all, that hold nearly all the variance; and their share."""
    schema, learned = seen.som.features_, seen.som.training_rows_ or seen.moments
    if (
        schema.layers
        or schema.embedding
        or isinstance(seen.source, ErrorSource)
        or not seen.som.space_.has_kernel
    ):
        return None  # the columns are not meant to count alike
    spreads = np.nan_to_num(learned.deviation) * seen.som.space_.scale
    variances = np.bincount(schema.owners, (spreads / (spreads.max() or 1)) ** 2)
    if (n_varying := np.count_nonzero(variances)) < 2:
        return None
    largest = np.argsort(-variances)[: np.clip(n_varying // 4, 1, 3)]
    shares = np.cumsum(variances[largest]) / variances.sum()
    if not (enough := shares > (_DOMINANT_SHARE if n_varying > 2 else _DOMINANT_SHARE_OF_TWO)).any():
        return None
    count = int(enough.argmax()) + 1
    return [schema.column_names[place] for place in largest[:count]], shares[count - 1]


def dominant_column(seen: Evidence) -> Finding | None:
    if seen.som.feature_weights is not None or not (found := dominant_columns(seen)):
        return None
    (names, share), scale = found, "standard" if seen.som.scale == "auto" else "auto"
    return Finding(
        "dominant_column",
        f"{listed(names)} {'make' if names[1:] else 'makes'} up {share:.1%} of the spread between rows, "
        "so the other columns hardly count.",
        f"Unless that is what you want, train with --scale {scale}.",
    )


def multimodal_columns(seen: Evidence) -> list[str]:
    """The columns that the map follows closely, and whose values have several well-parted modes."""
    schema, names = seen.som.features_, []
    n_bins = int(np.clip(len(seen.rows) ** 0.5 / 2, 5, 40))
    left = np.nan_to_num(seen.rows - seen.som.search_.codebook[seen.units]).std(axis=0)
    for place in np.flatnonzero((left < _FOLLOWED * seen.moments.deviation)[schema.firsts]):
        name, column = schema.column_names[place], seen.rows[:, schema.firsts[place]]
        values = np.sort(column[~np.isnan(column)])
        # Flags, grades and counts have gaps between their values, which are no groups.
        if np.count_nonzero(np.diff(values)) >= min(3 * n_bins, len(values) / 2) > 0:
            counts = np.histogram(
                values, n_bins, tuple(values[[len(values) // 200, -1 - len(values) // 200]])
            )[0]
            peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
            # Square roots of counts have the standard error 1/2.
            if ((2 * counts < peaks) & (np.sqrt(peaks) - np.sqrt(counts) > 3)).any():
                names.append(name)
    return names
