"""The radial basis function (RBF) network behind the smooth vote, and the scores that it gives to points."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..linalg import terms_of
from ..types import Floats, Indices
from .mixture import Mixture, MixtureScorer
from .responses import Responder, project

_CACHED_RESPONSES = 1 << 16


@dataclass(frozen=True)
class RBFNetwork:
    """A radial basis function network (Broomhead and Lowe 1988) whose centres start at a map's units.

    A centre responds to a point by 1 / (1 + distance^2), and its vote counts that much.

    Attributes
    ----------
    metric : the distance between two scaled points is the length of ``project(first - second, metric)``
    units : the units that have a centre
    shifts : (len(units), n_features), from each of them to its centre, after `project`
    votes : (len(units), n_outputs), the output weights
    base : (n_outputs,), the scores of a point to which no centre responds
    mixture : the density of each class, whose logarithm is added to the votes; or None
    """

    metric: Floats
    units: Indices
    shifts: Floats
    votes: Floats
    base: Floats
    mixture: Mixture | None = None

    def times(self, factor: float | Floats, plus: float | Floats = 0.0) -> RBFNetwork:
        """The same network with its scores stretched and moved. A mixture takes one factor for all."""
        mixture = self.mixture and replace(self.mixture, weight=float(self.mixture.weight * factor))
        return replace(self, votes=self.votes * factor, base=self.base * factor + plus, mixture=mixture)

    def centres(self, unit_points: Floats) -> Floats:
        return project(unit_points[self.units], self.metric) + self.shifts


class Scorer:
    """Gives a network's scores for scaled points, (n_points, n_outputs)."""

    def __init__(self, network: RBFNetwork, unit_points: Floats) -> None:
        centres = network.centres(unit_points)
        self.network, self._responder = network, Responder(centres)
        self._mixture = network.mixture and MixtureScorer(network.mixture, centres, len(network.base))

    def __call__(self, points: NDArray[np.floating]) -> Floats:
        network, step = self.network, max(128, _CACHED_RESPONSES // len(self.network.units))
        scores = np.empty((len(points), len(network.base)))
        for start in range(0, len(points), step):
            terms = terms_of(project(points[start : start + step], network.metric))
            theirs = np.matmul(
                self._responder.of_terms(terms), network.votes, out=scores[start : start + step]
            )
            if self._mixture:
                theirs += self._mixture.of_terms(terms)
        return scores + network.base
