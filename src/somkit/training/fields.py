"""Receptive fields: a unit responds to a point by 1 / (1 + distance^2), and its vote counts that much."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_CACHED_RESPONSES = 1 << 16


@dataclass(frozen=True)
class Fields:
    """What the units of a map have learned about a target.

    Attributes
    ----------
    metric : the distance between two scaled points is the length of ``project(first - second, metric)``
    units : the units that vote
    shifts : (len(units), n_features), from each of them to the middle of its field, after `project`
    votes : (len(units), n_outputs)
    base : (n_outputs,), the scores of a point to which no unit responds
    """

    metric: Floats
    units: NDArray[np.intp]
    shifts: Floats
    votes: Floats
    base: Floats

    def times(self, factor: float, plus: float = 0.0) -> "Fields":
        """The same fields with their scores stretched and moved."""
        return replace(self, votes=self.votes * factor, base=self.base * factor + plus)

    def centres(self, unit_points: Floats) -> Floats:
        return project(unit_points[self.units], self.metric) + self.shifts

    def scores(self, points: Floats, responder: "Responder") -> Floats:
        """The sum of the votes, each weighted by its unit's response; (n, n_outputs)."""
        points, scores = project(points, self.metric), np.empty((len(points), len(self.base)))
        step = max(64, _CACHED_RESPONSES // len(self.units))
        for start in range(0, len(points), step):
            np.matmul(responder(points[start : start + step]), self.votes, out=scores[start : start + step])
        return scores + self.base


class Responder:
    """Gives the response of fields with these centres to projected points, (n_points, n_centres)."""

    def __init__(self, centres: Floats) -> None:
        # 1 + |p - c|^2 = (p, |p|^2, 1) . (-2 c, 1, 1 + |c|^2), which is one matrix product.
        self._factors = np.vstack([-2 * centres.T, np.ones(len(centres)), 1 + _squares(centres)])

    def __call__(self, points: Floats) -> Floats:
        terms = np.empty((len(points), points.shape[1] + 2))
        terms[:, :-2], terms[:, -2], terms[:, -1] = points, _squares(points), 1
        responses = terms @ self._factors
        return np.divide(1.0, responses, out=responses)


def project(points: Floats, metric: Floats) -> Floats:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


def _squares(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points)
