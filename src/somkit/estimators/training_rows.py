"""What a map remembers of the rows that it was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..engine.source import Source
from ..engine.statistics import Moments
from ..types import Floats, State


@dataclass(frozen=True)
class TrainingRows:
    """Their number, whether they had weights, and each feature's mean, deviation and missing share."""

    n_rows: int
    weighted: bool
    mean: Floats
    deviation: Floats
    missing: Floats

    @classmethod
    def of(cls, source: Source, moments: Moments) -> Self:
        mean = np.where(moments.weight > 0, moments.mean, 0)
        total = source.n_rows if source.weights is None else source.weights.sum()
        missing = (1 - moments.weight / total).clip(0, 1)
        return cls(source.n_rows, source.weights is not None, mean, moments.deviation, missing)

    def are(self, other: TrainingRows) -> bool:
        """Whether `other` tells of the same rows, in any order and precision, with or without weights."""
        is_near = np.abs(other.mean - self.mean) <= 1e-5 * self.deviation + 1e-6 * np.abs(self.mean)
        return self.n_rows == other.n_rows and bool(self.weighted != other.weighted or is_near.all())

    @classmethod
    def from_state(cls, state: State, n_features: int) -> Self:
        moments = np.array([state["mean"], state["deviation"], state["missing"]], np.float64)
        if moments.shape != (3, n_features):
            raise ValueError("What it remembers of its training rows does not fit its columns.")
        return cls(int(state["n_rows"]), bool(state["weighted"]), *moments)
