"""What `somkit.train` found out about a model as it made it."""

from dataclasses import dataclass, field
from typing import Literal, NotRequired, TypedDict


class StoredFinding(TypedDict):
    """A fault of the map, as `metrics.diagnose` names it."""

    code: str
    message: str
    advice: str


class TuningChoice(TypedDict):
    """The best of the `candidates` that `metrics.tune` tried, with its errors on held-out rows."""

    shape: tuple[int, int]
    radius: tuple[float, float] | str
    quantization_error: float
    topographic_error: float
    cost: float
    candidates: int


class CrossValidation(TypedDict):
    """A predictor's `score` on `rows` that it had not seen, and the score of always `guessing` the same."""

    measure: Literal["accuracy", "r2"]
    score: float
    folds: int  # 1 is a single hold-out
    rows: int
    guessing: NotRequired[float]
    in_blocks: NotRequired[bool]  # of consecutive rows, since those resemble each other


@dataclass(frozen=True)
class Summary:
    """A model's training rows, its errors on them, and the verdict. None stands for what was not measured.

    Attributes
    ----------
    rows, rows_without_values : all the rows, and those with no usable value
    quantization_error : the mean distance from a row to its unit
    topographic_error : the share of rows whose two nearest units do not touch
    good, verdict, findings : whether the map is sound, that in words, and each fault with advice
    tuning, cross_validation : how the size was chosen, and how well the model predicts
    sample_rows : how many rows the predictor and the clusters were made from, if not all
    """

    rows: int
    rows_without_values: int
    quantization_error: float
    topographic_error: float
    good: bool | None = None
    verdict: str | None = None
    findings: list[StoredFinding] = field(default_factory=list)
    tuning: TuningChoice | None = None
    cross_validation: CrossValidation | None = None
    sample_rows: int | None = None
