"""What a training run is told, and what it records."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.space import Space
from ..grid import Grid
from ..schedules import Schedule


@dataclass(frozen=True)
class Plan:
    """Everything about a run but its rows and its length, with no "auto" left.

    `extent`, shape (2, n_features), holds the least and the greatest value of each feature.
    """

    grid: Grid
    space: Space
    neighborhood: str
    schedule: Schedule
    radius: tuple[float, float]
    learning_rate: tuple[float, float]
    extent: NDArray[np.float64]

    @property
    def repels(self) -> bool:
        """Whether the neighbourhood pushes some units away, which must not carry them out of the data."""
        return self.neighborhood == "mexican_hat"


class Epoch(NamedTuple):
    """The values at an epoch's end, and the mean distance of its rows to their winners.

    Online training takes many short epochs in one go; they all carry the codebook after the last.
    """

    codebook: NDArray[np.float64]
    radius: float
    learning_rate: float
    quantization_error: float
