"""A verdict on a map in plain words, with what to change."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ..engine.threads import serial_blas
from ..estimators.model import map_of
from .evidence import Evidence
from .findings import Finding, find_faults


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


def diagnose(model: Any, X: Any, sample_weight: ArrayLike | None = None) -> Diagnosis:
    """Judge a map on the rows that it was trained on, or on others like them.

    A table of more than 10,000 rows is judged on a fixed sample, so the result is repeatable.
    """
    som = map_of(model)
    with serial_blas():
        seen = Evidence(som, som.rows(X, sample_weight))
        findings = find_faults(seen)
    measures = {
        "quantization_error": seen.quantization_error,
        "topographic_error": seen.topographic_error,
        "explained_variance": seen.explained_variance,
        "order": seen.order,
        "rows_per_unit": seen.n_rows / som.grid_.n_units,
        "rows_measured": len(seen.rows),
    }
    return Diagnosis(_verdict(seen, findings), tuple(findings), measures)


def _verdict(seen: Evidence, findings: list[Finding]) -> str:
    figures = (
        f"It captures {max(seen.explained_variance, 0):.0%} of the variation in the rows, and for "
        f"{1 - seen.topographic_error:.0%} of them the two best cells are neighbours."
    )
    if not findings:
        rough = seen.explained_variance < 0.6 or seen.topographic_error > 0.25
        return f"The map is sound{', but only a rough summary of these data' if rough else ''}. {figures}"
    *others, last = (_HEADLINES[found.code] for found in findings)
    return f"The map {', '.join(others)}{' and ' if others else ''}{last}. {figures}"
