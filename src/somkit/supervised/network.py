"""The radial basis function (RBF) network of the method "smooth", and the scores that it gives to points."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..linalg import terms_of
from ..types import Floats, Indices, Rows
from .mixture import Mixture, MixtureScorer
from .responses import Responder, project

_BYTES_OF_A_CENTRE = 1024  # of its responses at once, so that all stay in the processor's cache
_TERMS_WORTH_A_SCREEN = 1 << 20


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
    """Gives a network's scores for scaled points, (n_points, n_outputs), worked out in this precision."""

    def __init__(
        self, network: RBFNetwork, unit_points: Floats, dtype: type[np.floating] = np.float64
    ) -> None:
        self.network, self._unit_points, self._dtype = network, unit_points, dtype
        centres = network.centres(unit_points)
        self._reach = np.linalg.norm(centres, axis=1).max()
        self._metric, self._votes = network.metric.astype(dtype), network.votes.astype(dtype)
        self._responder = Responder(centres.astype(dtype))
        self._mixture = network.mixture and MixtureScorer(network.mixture, centres, len(network.base), dtype)

    def __call__(self, points: Rows) -> Floats:
        return self._with_squares(points)[0]

    def ranking(self, points: Rows) -> Floats:
        """Scores that put the same class first, in about half the time.

        They are in single precision, but for the points whose first two classes are within its error.
        """
        if points.size * len(self._votes) < _TERMS_WORTH_A_SCREEN or len(self.network.base) < 2:
            return self(points)
        with np.errstate(all="ignore"):  # a far point overflows, and is scored again
            scores, squares = self._screen._with_squares(points)
            leaders = np.arange(len(scores)), scores.argmax(axis=1)
            least = scores[leaders] - 2 * self._screen._errors(squares)
            doubtful = np.count_nonzero(scores < least[:, None], axis=1) < scores.shape[1] - 1
        scores[doubtful] = self(points[doubtful])
        return scores

    def _with_squares(self, points: Rows) -> tuple[Floats, Rows]:
        """The scores, and the squared length of each point after `project`."""
        terms = terms_of(project(points.astype(self._dtype, copy=False), self._metric))
        scores, step = (
            np.empty((len(points), len(self.network.base)), self._dtype),
            _BYTES_OF_A_CENTRE // terms.itemsize,
        )
        for start in range(0, len(points), step):
            here = slice(start, start + step)
            np.matmul(self._responder.of_terms(terms[here]), self._votes, out=scores[here])
            if self._mixture:
                scores[here] += self._mixture.of_terms(terms[here])
        return scores + self.network.base, terms[:, -2]

    def _errors(self, squares: Rows) -> Floats:
        """A bound on the rounding error in the scores of points of these squared lengths.

        That of a sum grows with the root of its length (Higham and Mary 2019), and no response passes 1.
        """
        in_distances = np.sqrt(len(self._metric) + 4) * (1 + (np.sqrt(squares) + self._reach) ** 2)
        errors = np.abs(self._votes).sum(axis=0).max() * (in_distances + np.sqrt(len(self._votes)))
        if self._mixture:
            errors += self._mixture.steepness * in_distances
        return np.finfo(self._dtype).eps * errors

    @cached_property
    def _screen(self) -> Scorer:
        return Scorer(self.network, self._unit_points, np.float32)
