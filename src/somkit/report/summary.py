"""The report's opening, in words for someone who has never seen a map."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..columns.chunked import total
from ..metrics.diagnosis import Diagnosis
from ..metrics.likeness import correlations
from ..types import Floats
from .columns import Column
from .disclosure import FEWEST_ROWS
from .payload import Overview

_CLEAR_TREND = 0.6


class Name(NamedTuple):
    """The user's own text within a sentence, which the page sets apart."""

    name: str


Sentence = list[str | Name]


@dataclass(frozen=True)
class _Trend:
    name: Name
    correlation: float


def observations(overview: Overview) -> list[Sentence]:
    """What stands out on the map: its clusters, the way its columns run, and how the label lies on it."""
    found = [_clusters(overview), *_trends(overview), _agreement(overview) or _separation(overview)]
    return [sentence for sentence in found if sentence] or [
        ["The small maps show where each column is high or low, and so which columns go together."]
    ]


def measures(diagnosis: Diagnosis, overview: Overview, weighted: bool) -> list[tuple[str, str, str]]:
    """Each measure's name, its value and its meaning."""
    found, hits = diagnosis.measures, overview.hits
    n_measured = int(found["rows_measured"])
    basis = f" Measured on {n_measured:,} rows." if n_measured < hits.sum() else ""
    basis += " Here each row counts by its weight; in the cells it counts once." * weighted
    return [
        (
            "Variation captured",
            _share(max(found["explained_variance"], 0)),
            f"How much of the differences between rows the cells account for. Higher is better.{basis}",
        ),
        (
            "Topographic error",
            f"{found['topographic_error']:.1%}",
            f"Rows whose two best cells do not touch. Lower is better.{basis}",
        ),
        (
            "Quantization error",
            f"{found['quantization_error']:.3g}",
            f"The mean distance from a row to its cell, after scaling. Lower is better.{basis}",
        ),
        ("Rows per cell", f"{hits.mean():,.1f}", f"On average. The fullest cell holds {hits.max():,}."),
        ("Empty cells", _share((hits == 0).mean()), "Some are normal: they lie between groups."),
    ]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _with_role(overview: Overview, role: str) -> Column | None:
    return next((column for column in overview.columns if column.role == role), None)


def _clusters(overview: Overview) -> Sentence:
    if (column := _with_role(overview, "cluster")) is None:
        return []
    sizes = column.category_sizes()
    low, high = sizes[sizes > 0].min(), sizes.max()
    if high == sizes.sum():
        return ["The rows form a single cluster."]
    span = f"{low:,} to {high:,} rows" if low < high else f"{counted(int(high), 'row')} each"
    return [f"The rows fall into {np.count_nonzero(sizes):,} clusters of {span}."]


def _trends(overview: Overview) -> list[Sentence]:
    """The columns that rise or fall most steadily along each direction that does not wrap around."""
    grid = overview.som.grid_
    places = [p for p, column in enumerate(overview.columns) if column.numeric and column.role == "feature"]
    if not places:
        return []
    with_axes = correlations(grid.positions.T, overview.patterns[places], overview.hits)
    directions = "From left to right", "From top to bottom"
    sentences = []
    for direction, is_joined, along in zip(directions, grid.joined, with_axes, strict=True):
        strongest = [k for k in np.argsort(-np.abs(along))[:2] if abs(along[k]) >= _CLEAR_TREND]
        if not is_joined and strongest:
            trends = [_Trend(Name(overview.columns[places[k]].name), along[k]) for k in strongest]
            sentences.append([f"{direction}, ", *_trend_words(trends), "."])
    return sentences


def _trend_words(trends: list[_Trend]) -> Sentence:
    verbs = ["rise" if trend.correlation > 0 else "fall" for trend in trends]
    if len(trends) == 1:
        return [trends[0].name, f" {verbs[0]}s"]
    if verbs[0] == verbs[1]:
        return [trends[0].name, " and ", trends[1].name, f" {verbs[0]}"]
    return [trends[0].name, f" {verbs[0]}s while ", trends[1].name, f" {verbs[1]}s"]


def _agreement(overview: Overview) -> Sentence:
    label, prediction = _with_role(overview, "label"), _with_role(overview, "prediction")
    if label is None or prediction is None:
        return []
    known = overview.tallies[[column is label for column in overview.columns].index(True)]
    if known.n_missing is None or not known.deviation_known:  # withheld, for one or two rows' sake
        return []
    if overview.private and (label.merged or prediction.merged):
        return []  # rare classes can no longer be told apart
    places = {name: place for place, name in enumerate(prediction.categories)}
    as_predicted = np.array([places.get(name, -1) for name in label.categories], np.intp)

    def add(known: np.ndarray, predicted: np.ndarray) -> Floats:
        both = ~np.isnan(known - predicted) if label.numeric else (known >= 0) & (predicted >= 0)
        known, predicted = known[both], predicted[both]
        return np.array(
            [
                (np.abs(known - predicted) if label.numeric else (as_predicted[known] == predicted)).sum(),
                len(predicted),
            ]
        )

    summed, n_rows = total(add, label.values, prediction.values)
    if n_rows < (FEWEST_ROWS if overview.private else 1):
        return []
    if label.numeric:
        error = np.format_float_positional(summed / n_rows, 3, fractional=False, trim="-")
        result = f" is off by {error} on average"
    else:
        result = f" is right for {_share(summed / n_rows)} of these rows"
    return ["The predicted ", Name(label.name), result, " (rows used in training flatter a model)."]


def _separation(overview: Overview) -> Sentence:
    """How often two rows of one cell have the same label, beside how often any two rows do."""
    for column, tally in zip(overview.columns, overview.tallies, strict=True):
        if column.role == "label" and not column.numeric and not overview.private:
            counts = tally.sums[: overview.splits[0].n_buckets].astype(float)
            shared = counts[counts.sum(axis=1) > 1]
            if len(shared) and len(column.categories) > 1:
                near, anywhere = _same_share(shared), _same_share(counts.sum(axis=0, keepdims=True))
                chances = f" {_share(near)} of the time, against {_share(anywhere)} for any two rows."
                return ["Two rows in one cell have the same ", Name(column.name), chances]
    return []


def _same_share(counts: np.ndarray) -> float:
    sizes = counts.sum(axis=1)
    return float(np.average((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1)), weights=sizes))


def _share(fraction: float) -> str:
    return "over 99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"
