"""Distances from points to RBF centres, as matrix products."""

import numpy as np

from ..linalg import distance_factors, terms_of
from ..types import Indices, Rows

_CACHED_DISTANCES = 1 << 17


def project(points: Rows, metric: Rows) -> Rows:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


class Responder:
    """Gives 1 / (1 + distance^2) from projected points to these centres, (n_points, n_centres).

    It works in single precision where both are in single precision.
    """

    def __init__(self, centres: Rows) -> None:
        self._factors = distance_factors(centres).T
        self._factors[-1] += 1

    def __call__(self, points: Rows) -> Rows:
        return self.of_terms(terms_of(points))

    def of_terms(self, terms: Rows) -> Rows:
        responses = terms @ self._factors
        return np.divide(1, responses, out=responses)

    def nearest(self, points: Rows) -> Indices:
        """Each point's nearest centre, in single precision: for training, a near tie may go either way."""
        factors, step = (
            self._factors.astype(np.float32),
            max(256, _CACHED_DISTANCES // self._factors.shape[1]),
        )
        chunks = (terms_of(points[start : start + step]) for start in range(0, len(points), step))
        return np.concatenate([(terms.astype(np.float32) @ factors).argmin(axis=1) for terms in chunks])
