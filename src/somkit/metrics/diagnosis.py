"""A verdict on a map in plain words, with what to change."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..engine.threads import serial_blas
from ..estimators.parts import parts_of
from ..features.names import listed
from .evidence import Evidence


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


@dataclass(frozen=True)
class Diagnosis:
    """What `diagnose` found. Printing it gives the verdict and the advice.

    Attributes
    ----------
    verdict : one or two plain sentences
    findings : causes before their effects; empty for a good map
    measures : "quantization_error", "topographic_error", "explained_variance", "order",
        "rows_per_unit", and "rows_measured", the size of the sample that they come from
    """

    verdict: str
    findings: tuple[Finding, ...]
    measures: dict[str, float]

    @property
    def good(self) -> bool:
        return not self.findings

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(f"- {found.message} {found.advice}" for found in self.findings)])


_HEADLINES = {
    "outliers": "is distorted by a few extreme rows",
    "dominant_column": "reflects too few of the columns",
    "unfamiliar_rows": "does not fit these rows",
    "twisted": "is twisted",
    "undertrained": "is undertrained",
    "too_large": "is too large for the data",
    "too_small": "is too small for the data",
}


def diagnose(model: Any, X: Any) -> Diagnosis:
    """Judge a map on the rows that it was trained on, or on others like them.

    A table of more than 10,000 rows is judged on a fixed sample, so the result is repeatable.
    """
    som = parts_of(model).som_
    with serial_blas():
        seen = Evidence(som, X)
        findings = [found for check in (_outliers, _dominant_column) if (found := check(seen))]
        # A map that was never shown such rows is not to blame for fitting them badly.
        if unfamiliar := _unfamiliar_rows(seen):
            findings = [unfamiliar]
        elif len(seen.rows) >= _FEWEST_ROWS_FOR_TRIALS:
            findings += [found for check in (_twisted, _undertrained, _too_small) if (found := check(seen))]
        findings += [found] if (found := _too_large(seen)) else []
    measures = {
        "quantization_error": seen.quantization_error,
        "topographic_error": seen.topographic_error,
        "explained_variance": seen.explained_variance,
        "order": seen.order,
        "rows_per_unit": seen.n_rows / som.grid_.n_units,
        "rows_measured": len(seen.rows),
    }
    return Diagnosis(_verdict(seen, findings), tuple(findings), measures)


_FEWEST_ROWS_FOR_TRIALS = 20


def _verdict(seen: Evidence, findings: list[Finding]) -> str:
    figures = (
        f"It captures {max(seen.explained_variance, 0):.0%} of the variation in the rows, and for "
        f"{1 - seen.topographic_error:.0%} of them the two best cells are neighbours."
    )
    if not findings:
        return f"The map is sound. {figures}"
    *others, last = (_HEADLINES[found.code] for found in findings)
    return f"The map {', '.join(others)}{' and ' if others else ''}{last}. {figures}"


def _training_rows(seen: Evidence) -> int:
    return int(seen.som.metadata_.get("training", {}).get("rows", seen.n_rows))


def _usual_units(seen: Evidence) -> int:
    return round(5 * _training_rows(seen) ** 0.5)


def _outliers(seen: Evidence) -> Finding | None:
    """A column whose spread is nearly all due to the outermost hundredth of its values."""
    som, moments, n_rows = seen.som, seen.moments, len(seen.rows)
    if n_rows < _FEWEST_ROWS_FOR_TRIALS or som.space_.metric == "cosine":
        return None
    ordered = np.sort(seen.rows[:: -(-n_rows // 2000)], axis=0).astype(np.float64)
    last = np.maximum((~np.isnan(ordered)).sum(axis=0) - 1, 0)
    trim = np.minimum(np.maximum(last // 50, 1), last // 2)
    low, lower, upper, high = np.take_along_axis(
        ordered, np.array([trim, last // 4, last - last // 4, last - trim]), axis=0
    )
    # The middle 96% of a normal distribution span about four deviations.
    squeeze = moments.deviation / np.where(upper > lower, (high - low) / 4, np.inf)
    variances = (moments.deviation * som.space_.scale) ** 2
    squeezed = np.flatnonzero((squeeze > 4) & (variances > 0.1 * variances.mean()))
    if not len(squeezed):
        return None
    worst = squeezed[squeeze[squeezed].argmax()]
    extreme = max(moments.low[worst], moments.high[worst], key=lambda value: abs(value - lower[worst]))
    others = f" {len(squeezed) - 1:,} more columns are like it." if len(squeezed) > 2 else ""
    return Finding(
        "outliers",
        f"In {som.features_.feature_names[worst]!r} nearly all values lie between {low[worst]:.4g} and "
        f"{high[worst]:.4g}, but a few reach {extreme:.4g} and drown the differences among the rest.{others}",
        "Correct or drop those rows, declare the value as missing if it is a code, or take logarithms.",
    )


def _dominant_column(seen: Evidence) -> Finding | None:
    som = seen.som
    if som.scale == "standard" or som.feature_weights is not None or som.space_.metric == "cosine":
        return None
    variances = np.bincount(som.features_.owners, (seen.moments.deviation * som.space_.scale) ** 2)
    n_varying = np.count_nonzero(variances)
    if n_varying < 2:
        return None
    largest = np.argsort(-variances)[: np.clip(n_varying // 4, 1, 3)]
    shares = np.cumsum(variances[largest]) / variances.sum()
    enough = shares > (0.9 if n_varying > 2 else 0.98)
    if not enough.any():
        return None
    count = int(enough.argmax()) + 1
    names = listed([som.features_.column_names[place] for place in largest[:count]])
    return Finding(
        "dominant_column",
        f"{names} {'makes' if count == 1 else 'make'} up {shares[count - 1]:.1%} of the spread between rows, "
        "so the other columns have almost no say.",
        "Unless the columns share one unit, train with the standard scale.",
    )


def _unfamiliar_rows(seen: Evidence) -> Finding | None:
    errors = seen.som.history_["quantization_error"]
    if not errors or not seen.quantization_error > 2 * errors[-1] > 0 or seen.explained_variance > 0.99:
        return None
    return Finding(
        "unfamiliar_rows",
        f"They lie {seen.quantization_error / errors[-1]:.1f} times as far from it as its training rows.",
        "Check that the columns have the same units as in training; if the data have changed, train again.",
    )


def _twisted(seen: Evidence) -> Finding | None:
    if seen.som.grid_.n_units < 9 or (seen.order > 0.9 and seen.topographic_error < 0.25):
        return None
    order, error = seen.fresh_order
    if not (seen.order < order - 0.2 or seen.topographic_error > error + 0.3):
        return None
    return Finding(
        "twisted",
        "Similar rows land in distant parts of the map.",
        "Train again from the pca start with the automatic radius.",
    )


def _undertrained(seen: Evidence) -> Finding | None:
    before, after = seen.after_more_training()
    if after - before < 0.1:
        return None
    return Finding(
        "undertrained",
        f"A few more epochs would raise the variation captured from {max(before, 0):.0%} to {after:.0%}.",
        "Train for more epochs, and let the radius end below 1.",
    )


def _too_large(seen: Evidence) -> Finding | None:
    n_units, n_rows, usual = seen.som.grid_.n_units, _training_rows(seen), _usual_units(seen)
    if n_units <= max(2 * n_rows, 2 * usual):
        return None
    return Finding(
        "too_large",
        f"It has {n_units:,} units for {n_rows:,} rows, so most cells are empty and few rows share one.",
        f"Unless you want a cell for each row, use about {usual:,} units, as the automatic shape does.",
    )


def _too_small(seen: Evidence) -> Finding | None:
    n_units, usual = seen.som.grid_.n_units, _usual_units(seen)
    side = min(round(usual**0.5), 12)
    if 4 * n_units > side**2 or (larger := seen.with_more_units(side)) < seen.explained_variance + 0.15:
        return None
    return Finding(
        "too_small",
        f"With {n_units} units it lumps unlike rows together; {side**2} would capture {larger:.0%} of the "
        "variation.",
        f"Use more units; the automatic shape gives about {usual:,}.",
    )
