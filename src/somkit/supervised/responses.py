"""Distances from points to RBF centres, as matrix products."""

import numpy as np
from numpy.typing import NDArray

from ..linalg import distance_factors, terms_of
from ..types import Floats, Indices

_CACHED_DISTANCES = 1 << 17


def project(points: NDArray[np.floating], metric: Floats) -> Floats:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


class Responder:
    """Gives 1 / (1 + distance^2) from projected points to these centres, (n_points, n_centres)."""

    def __init__(self, centres: Floats) -> None:
        self._factors = distance_factors(centres).T.copy()
        self._factors[-1] += 1

    def __call__(self, points: NDArray[np.floating]) -> Floats:
        return self.of_terms(terms_of(points))

    def of_terms(self, terms: Floats) -> Floats:
        responses = terms @ self._factors
        return np.divide(1.0, responses, out=responses)

    def nearest(self, points: NDArray[np.floating]) -> Indices:
        """Each point's nearest centre, in single precision: for training, a near tie may go either way."""
        factors, step = (
            self._factors.astype(np.float32),
            max(256, _CACHED_DISTANCES // self._factors.shape[1]),
        )
        chunks = (points[start : start + step] for start in range(0, len(points), step))
        return np.concatenate(
            [(terms_of(some).astype(np.float32) @ factors).argmin(axis=1) for some in chunks]
        )
