"""Turns lengths into scores from 0 to 1."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Ranking:
    """Gives the share of `reference` below each length, joined smoothly, and rising towards 1 beyond it."""

    def __init__(self, reference: Floats) -> None:
        if not len(reference):
            raise ValueError("This map has seen no rows. Call calibrate_novelty with some normal ones first.")
        self._known, counts = np.unique(np.append(reference, 0), return_counts=True)
        self._ranks = (np.cumsum(counts) - counts) / (len(reference) + 1)

    def __call__(self, lengths: Floats) -> Floats:
        ranks = np.interp(lengths, self._known, self._ranks)
        beyond = ~(lengths <= self._known[-1])  # with NaN, which `interp` loses where one length is known
        ranks[beyond] = 1 - (1 - self._ranks[-1]) * (self._known[-1] / lengths[beyond]) ** 4
        return ranks
