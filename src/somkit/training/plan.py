"""What a training run is told, and what it records."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine.space import Space
from ..grid import Grid
from ..schedules import Schedule
from ..types import Floats

History = dict[str, list[float]]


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
    extent: Floats

    def radii(self, n_epochs: int) -> Floats:
        return self.schedule.values(self.radius, np.arange(n_epochs), n_epochs)

    def confined(self, codebook: Floats) -> Floats:
        """Units that have overshot, back within the extent of the rows or, under the cosine, at length 1."""
        if self.space.metric == "cosine":
            return self.space.normalize_units(codebook)
        return np.minimum(np.maximum(codebook, self.extent[0]), self.extent[1])

    @property
    def repels(self) -> bool:
        """Whether the neighbourhood pushes some units away, which must not carry them out of the data."""
        return self.neighborhood == "mexican_hat"


class Snapshot(NamedTuple):
    """A map in training. `progress` runs from 0 to 1; a batch epoch has no learning rate (NaN)."""

    codebook: Floats
    radius: float
    learning_rate: float
    progress: float


def empty_history() -> History:
    return {"radius": [], "learning_rate": [], "quantization_error": []}


def record(history: History, radius: float, learning_rate: float, error: float) -> None:
    """Note an epoch: the values at its end, and the mean distance of its rows from their winners."""
    history["radius"].append(float(radius))
    history["learning_rate"].append(float(learning_rate))
    history["quantization_error"].append(float(error))
