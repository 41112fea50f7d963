"""Distances from points to RBF centres, as matrix products."""

import numpy as np
from numpy.typing import NDArray

from ..types import Floats, Indices

_CACHED_DISTANCES = 1 << 17


def project(points: NDArray[np.floating], metric: Floats) -> Floats:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


def terms_of(points: NDArray[np.floating]) -> Floats:
    """(p, |p|^2, 1) for each point, in which any squared distance is linear."""
    terms = np.empty((len(points), points.shape[1] + 2))
    terms[:, :-2], terms[:, -1] = points, 1
    np.einsum("ij,ij->i", terms[:, :-2], terms[:, :-2], out=terms[:, -2])
    return terms


def distance_factors(centres: Floats) -> Floats:
    """(-2 c, 1, |c|^2) for each centre, whose product with `terms_of` a point is their squared distance."""
    return np.column_stack([-2 * centres, np.ones(len(centres)), np.einsum("ij,ij->i", centres, centres)])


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
