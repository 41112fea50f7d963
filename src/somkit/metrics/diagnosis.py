"""A verdict on a map in plain words, with what to change."""

from dataclasses import dataclass

from ..columns.names import listed
from ..data.dataset import Data, Weights
from ..engine.threads import serial_blas
from ..estimators.model import AnyModel, map_of
from .column_faults import dominant_columns, multimodal_columns
from .evidence import Evidence
from .finding import HEADLINES, Finding
from .map_faults import FEWEST_ROWS_TO_TELL, about_the_size, columns_are_unrelated, find_faults

_ROUGH_VARIANCE = 0.6


@dataclass(frozen=True)
class Diagnosis:
    """What `diagnose` found. Printing it gives the verdict and the advice.

    Attributes
    ----------
    verdict : a few plain sentences
    findings : causes before their effects; empty for a good map
    measures : "quantization_error", "topographic_error" and "explained_variance", all for rows that the
        map has not seen; "order", "rows_per_unit", and "rows_measured", the size of the sample
    """

    verdict: str
    findings: tuple[Finding, ...]
    measures: dict[str, float]

    @property
    def good(self) -> bool:
        """Whether no fault was found."""
        return not self.findings

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(f"- {found.message} {found.advice}" for found in self.findings)])


def diagnose(model: AnyModel, X: Data, sample_weight: Weights | None = None) -> Diagnosis:
    """Say whether a map can be trusted, and if not, what to change.

    Parameters
    ----------
    model : a fitted map, or any model built on one
    X : its training rows, whose figures are then cross-validated, or others like them. Of more than 10,000
        a fixed sample is judged.
    sample_weight : how much each row counts
    """
    som = map_of(model)
    with serial_blas():
        seen = Evidence(som, som.rows(X, sample_weight))
        findings = find_faults(seen)
        measures = seen.held_out._asdict() | {
            "order": seen.order,
            "rows_per_unit": seen.n_rows / som.grid_.n_units,
            "rows_measured": seen.n_measured,
        }
        return Diagnosis(_verdict(seen, findings), tuple(findings), measures)


def _verdict(seen: Evidence, findings: list[Finding]) -> str:
    rows = "rows that it has not seen" if seen.is_training else "these rows"
    sentences: list[str | None] = [
        f"The map {_headline(seen, findings)}.",
        f"It captures {max(seen.held_out.explained_variance, 0):.0%} of the variation in {rows}.",
    ]
    if not findings:
        if columns_are_unrelated(seen):
            names = listed(multimodal_columns(seen), 4)
            sentences.append(f"Its groups lie along {names}; it shows no link between columns.")
        sentences.append(about_the_size(seen))
    return " ".join(filter(None, sentences))


def _headline(seen: Evidence, findings: list[Finding]) -> str:
    if findings:
        *others, last = (HEADLINES[found.code] for found in findings)
        return f"{', '.join(others)}{' and ' if others else ''}{last}"
    if dominant := dominant_columns(seen):
        return f"shows little but {listed(dominant[0])}, as the weights of the columns ask"
    if len(seen.rows) < FEWEST_ROWS_TO_TELL:
        return f"cannot be judged on {len(seen.rows)} different rows"
    is_rough = seen.held_out.explained_variance < _ROUGH_VARIANCE
    return "is sound, but only a rough summary of these data" if is_rough else "is sound"
