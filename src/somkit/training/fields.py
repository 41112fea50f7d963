"""What the smooth vote has learned, and the scores that it gives to points."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Scorer = Callable[[Floats], Floats]

_CACHED_RESPONSES = 1 << 16
_DEGREES_OF_FREEDOM = 10


@dataclass(frozen=True)
class Patches:
    """Each class as a few clouds of points: Student's t, stretched along a few axes and round across them.

    The squared distance of a projected point at the offset x from a patch's middle is
    ``tightness * |x|^2 - |axes @ x|^2``.

    Attributes
    ----------
    classes : (n_patches,), in rising order
    anchors : (n_patches,), each patch's busiest field, as a place in `Fields.units`
    shifts : (n_patches, n_features), from the middle of that field to the middle of the patch
    axes : (n_patches, n_axes, n_features)
    tightness : (n_patches,)
    heights : (n_patches,), the logarithm of the density at the middle
    say : what the logarithm of a class's density is multiplied by, before it joins the votes
    """

    classes: NDArray[np.intp]
    anchors: NDArray[np.intp]
    shifts: Floats
    axes: Floats
    tightness: Floats
    heights: Floats
    say: float

    def scorer(self, centres: Floats, n_classes: int) -> Scorer:
        """A function from projected points to each class's score; a class with no patch gets the least."""
        middles, n_features = centres[self.anchors] + self.shifts, centres.shape[1]
        axes = self.axes.reshape(-1, n_features)
        origins = np.einsum("paf,pf->pa", self.axes, middles).reshape(-1, 1)
        along = np.hstack([axes, np.zeros_like(origins), -origins])
        around = np.column_stack([-2 * middles, np.ones(len(middles)), _squares(middles)])
        factors = np.vstack([around * self.tightness[:, None], along]) / _DEGREES_OF_FREEDOM**0.5
        factors[: len(middles)] /= _DEGREES_OF_FREEDOM**0.5
        is_first = np.append(True, np.diff(self.classes) > 0)
        firsts, owners = np.flatnonzero(is_first), np.cumsum(is_first) - 1

        def score(points: Floats) -> Floats:
            products = factors @ _terms(points).T
            parts = products[len(middles) :].reshape(len(middles), -1, len(points))
            distances = products[: len(middles)] - np.einsum("pan,pan->pn", parts, parts)
            falls = (_DEGREES_OF_FREEDOM + n_features) / 2 * np.log(1 + np.maximum(distances, 0))
            logs = self.heights[:, None] - falls
            peaks = np.maximum.reduceat(logs, firsts)
            peaks += np.log(np.add.reduceat(np.exp(np.maximum(logs - peaks[owners], -40)), firsts))
            scores = np.tile(peaks.min(axis=0), (n_classes, 1))
            scores[self.classes[firsts]] = peaks
            return self.say * scores.T

        return score


@dataclass(frozen=True)
class Fields:
    """What the units of a map have learned about a target.

    A unit responds to a point by 1 / (1 + distance^2), and its vote counts that much.

    Attributes
    ----------
    metric : the distance between two scaled points is the length of ``project(first - second, metric)``
    units : the units that vote
    shifts : (len(units), n_features), from each of them to the middle of its field, after `project`
    votes : (len(units), n_outputs)
    base : (n_outputs,), the scores of a point to which no unit responds
    patches : the shapes of the classes, whose scores are added to the votes; or None
    """

    metric: Floats
    units: NDArray[np.intp]
    shifts: Floats
    votes: Floats
    base: Floats
    patches: Patches | None = None

    def times(self, factor: float, plus: float | Floats = 0.0) -> "Fields":
        """The same fields with their scores stretched and moved."""
        patches = self.patches and replace(self.patches, say=self.patches.say * factor)
        return replace(self, votes=self.votes * factor, base=self.base * factor + plus, patches=patches)

    def centres(self, unit_points: Floats) -> Floats:
        return project(unit_points[self.units], self.metric) + self.shifts

    def scorer(self, unit_points: Floats) -> Scorer:
        """A function from scaled points to their scores, (n, n_outputs)."""
        centres = self.centres(unit_points)
        responder, by_patches = (
            Responder(centres),
            self.patches and self.patches.scorer(centres, len(self.base)),
        )
        step = max(128, _CACHED_RESPONSES // len(self.units))

        def score(points: Floats) -> Floats:
            points, scores = project(points, self.metric), np.empty((len(points), len(self.base)))
            for start in range(0, len(points), step):
                some, theirs = points[start : start + step], scores[start : start + step]
                np.matmul(responder(some), self.votes, out=theirs)
                if by_patches:
                    theirs += by_patches(some)
            return scores + self.base

        return score


class Responder:
    """Gives the response of fields with these centres to projected points, (n_points, n_centres)."""

    def __init__(self, centres: Floats) -> None:
        # 1 + |p - c|^2 = (p, |p|^2, 1) . (-2 c, 1, 1 + |c|^2), which is one matrix product.
        self._factors = np.vstack([-2 * centres.T, np.ones(len(centres)), 1 + _squares(centres)])

    def __call__(self, points: Floats) -> Floats:
        responses = _terms(points) @ self._factors
        return np.divide(1.0, responses, out=responses)


def project(points: Floats, metric: Floats) -> Floats:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


def _terms(points: Floats) -> Floats:
    terms = np.empty((len(points), points.shape[1] + 2))
    terms[:, :-2], terms[:, -2], terms[:, -1] = points, _squares(points), 1
    return terms


def _squares(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points)
