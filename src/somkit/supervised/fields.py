"""What the smooth vote has learned, and the scores that it gives to points."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.kernels.jit import kernel

Floats = NDArray[np.float64]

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


class Scorer:
    """Gives the scores of scaled points, (n_points, n_outputs)."""

    def __init__(self, fields: Fields, unit_points: Floats) -> None:
        centres = fields.centres(unit_points)
        self.fields, self._responder = fields, Responder(centres)
        self._patches = fields.patches and PatchScorer(fields.patches, centres, len(fields.base))

    def __call__(self, points: Floats) -> Floats:
        fields, step = self.fields, max(128, _CACHED_RESPONSES // len(self.fields.units))
        terms, scores = terms_of(project(points, fields.metric)), np.empty((len(points), len(fields.base)))
        for start in range(0, len(points), step):
            some, theirs = terms[start : start + step], scores[start : start + step]
            np.matmul(self._responder.of_terms(some), fields.votes, out=theirs)
            if self._patches:
                theirs += self._patches.of_terms(some)
        return scores + fields.base


class PatchScorer:
    """Gives each class's score by its patches, (n_points, n_classes). A class with none gets the least."""

    def __init__(self, patches: Patches, centres: Floats, n_classes: int) -> None:
        middles, axes = centres[patches.anchors] + patches.shifts, patches.axes
        around = np.column_stack([-2 * middles, np.ones(len(middles)), _squares(middles)])
        origins = axes @ middles[:, :, None]
        along = np.concatenate([axes, np.zeros_like(origins), -origins], axis=2).reshape(-1, around.shape[1])
        around *= patches.tightness[:, None] / _DEGREES_OF_FREEDOM
        self._factors = np.vstack([around, along[along.any(axis=1)] / _DEGREES_OF_FREEDOM**0.5])
        self._ends = len(around) + np.cumsum(along.any(axis=1).reshape(len(around), -1).sum(axis=1))
        self._patches, self._n_classes = patches, n_classes
        is_first = np.append(True, np.diff(patches.classes) > 0)
        self._firsts, self._owners = np.flatnonzero(is_first), np.cumsum(is_first) - 1

    def of_terms(self, terms: Floats) -> Floats:
        patches, products = self._patches, self._factors @ terms.T
        _subtract_squares(products, self._ends)
        logs = np.log(products[: len(self._ends)])
        logs *= -(_DEGREES_OF_FREEDOM + terms.shape[1] - 2) / 2
        logs += patches.heights[:, None]
        peaks = np.maximum.reduceat(logs, self._firsts)
        logs -= peaks[self._owners]
        peaks += np.log(np.add.reduceat(np.exp(np.maximum(logs, -40, out=logs), out=logs), self._firsts))
        if len(peaks) < self._n_classes:
            known, peaks = peaks, np.tile(peaks.min(axis=0), (self._n_classes, 1))
            peaks[patches.classes[self._firsts]] = known
        return patches.say * peaks.T


@kernel
def _subtract_squares(products: Any, ends: Any) -> None:
    """Turn each patch's row into 1 + its squared distances. The rows of its axes stop at its `ends`."""
    for patch in range(len(ends)):
        own = products[patch]
        for axis in range(ends[patch - 1] if patch else len(ends), ends[patch]):
            along = products[axis]
            for point in range(len(own)):
                own[point] -= along[point] * along[point]
        for point in range(len(own)):
            own[point] = 1 + max(own[point], 0.0)


class Responder:
    """Gives the response of fields with these centres to projected points, (n_points, n_centres)."""

    def __init__(self, centres: Floats) -> None:
        # 1 + |p - c|^2 = (p, |p|^2, 1) . (-2 c, 1, 1 + |c|^2), which is one matrix product.
        self._factors = np.vstack([-2 * centres.T, np.ones(len(centres)), 1 + _squares(centres)])

    def __call__(self, points: Floats) -> Floats:
        return self.of_terms(terms_of(points))

    def of_terms(self, terms: Floats) -> Floats:
        responses = terms @ self._factors
        return np.divide(1.0, responses, out=responses)


def project(points: Floats, metric: Floats) -> Floats:
    """`metric` is a square matrix, or only its diagonal."""
    return points @ metric if metric.ndim == 2 else points * metric


def terms_of(points: Floats) -> Floats:
    """(p, |p|^2, 1) for each point, in which any squared distance is linear."""
    terms = np.empty((len(points), points.shape[1] + 2))
    terms[:, :-2], terms[:, -2], terms[:, -1] = points, _squares(points), 1
    return terms


def _squares(points: Floats) -> Floats:
    return np.einsum("ij,ij->i", points, points)
