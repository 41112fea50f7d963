"""The density of each class, as a mixture of t distributions with a few principal axes each.

Votes that are fitted together draw sharp borders where the training rows are, but say little beyond them.
The shape of a class says in which directions it goes on, and that is where a new speaker or a drifted
sensor puts its rows.
"""

from dataclasses import dataclass

import numpy as np

from ..linalg import distance_factors, principal_axes
from ..types import Floats, Indices, Rows
from .responses import Responder
from .sample import TrainingSet

_DEGREES_OF_FREEDOM = 10
_MOST_AXES = 16
_MOST_AXES_IN_ALL = 1024
_MOST_FOR_A_CLASS = 8
_ROWS_FOR_ONE = 20  # and n^2 times as many for n
_PRIOR_ROWS = 3
_LEAST_VARIANCE = 0.1  # as a share of the mean variance within components
# Shapes measured on few rows are unsure, and the more so the more features there are.
_TRUST_IN_VOLUME = 0.5
_FEATURES_FULLY_TRUSTED = 10


@dataclass(frozen=True)
class Mixture:
    """Mixture components: Student's t, stretched along a few axes and round across them.

    They are the probabilistic principal component analysers of Tipping and Bishop (1999), with heavy tails.
    The squared distance of a projected point at the offset x from a component's mean is
    ``precision * |x|^2 - |axes @ x|^2``.

    Attributes
    ----------
    classes : (n_components,), in rising order
    anchors : (n_components,), each component's busiest RBF centre
    shifts : (n_components, n_features), from that centre to the component's mean
    axes : (n_components, n_axes, n_features)
    precisions : (n_components,), one over the variance across the axes
    log_peaks : (n_components,), the logarithm of the density at the mean
    weight : what the logarithm of a class's density is multiplied by, before it joins the votes
    """

    classes: Indices
    anchors: Indices
    shifts: Floats
    axes: Floats
    precisions: Floats
    log_peaks: Floats
    weight: float


class MixtureScorer:
    """Gives each class's weighted log density, (n_points, n_classes). A class with none gets the least.

    No score changes by more than `steepness` times a change in the squared distances.
    """

    def __init__(
        self, mixture: Mixture, centres: Floats, n_classes: int, dtype: type[np.floating] = np.float64
    ) -> None:
        means = centres[mixture.anchors] + mixture.shifts
        axes = mixture.axes[:, mixture.axes.any(axis=(0, 2))]
        origins = axes @ means[:, :, None]
        along = np.concatenate([axes, np.zeros_like(origins), -origins], axis=2) / _DEGREES_OF_FREEDOM**0.5
        around = distance_factors(means) * mixture.precisions[:, None] / _DEGREES_OF_FREEDOM
        self._along, self._around = along.reshape(-1, along.shape[2]).astype(dtype), around.astype(dtype)
        self._power = (_DEGREES_OF_FREEDOM + centres.shape[1]) / 2
        self.steepness = (
            abs(mixture.weight) * self._power * (1 + mixture.precisions.max() / _DEGREES_OF_FREEDOM)
        )
        self._mixture, self._n_classes = mixture, n_classes
        self._known, self._firsts, self._owners = np.unique(
            mixture.classes, return_index=True, return_inverse=True
        )

    def of_terms(self, terms: Rows) -> Rows:
        along = (self._along @ terms.T).reshape(len(self._around), -1, len(terms))
        squares = self._around @ terms.T - np.einsum("cap,cap->cp", along, along)
        logs = np.log(1 + np.maximum(squares, 0, out=squares))
        logs *= -self._power
        logs += self._mixture.log_peaks[:, None]
        # The log of each class's sum. SciPy's logsumexp takes no runs of unequal length.
        peaks = np.maximum.reduceat(logs, self._firsts)
        logs -= peaks[self._owners]
        peaks += np.log(np.add.reduceat(np.exp(np.maximum(logs, -40, out=logs), out=logs), self._firsts))
        if len(peaks) < self._n_classes:
            known, peaks = peaks, np.tile(peaks.min(axis=0), (self._n_classes, 1))
            peaks[self._known] = known
        return self._mixture.weight * peaks.T


def learn_mixture(sample: TrainingSet, centres: Floats) -> Mixture | None:
    """The mixture for a sample that is projected, as the centres are.

    There are no more components than centres, and so none where the classes outnumber those.
    """
    n_classes, n_features = sample.n_classes, centres.shape[1]
    if not 2 <= n_classes <= len(centres):
        return None
    winners = Responder(centres).nearest(sample.points)
    most = max(min(len(centres), _MOST_AXES_IN_ALL // _MOST_AXES) // n_classes, 1)
    by_class = (np.flatnonzero(sample.targets == target) for target in np.unique(sample.targets))
    groups = [rows[some] for rows in by_class for some in _divided(winners[rows], centres, most)]
    anchors = np.array([np.bincount(winners[rows]).argmax() for rows in groups])
    around = (_around(sample.take(rows), centres[at]) for rows, at in zip(groups, anchors, strict=True))
    shifts, offsets = zip(*around, strict=True)
    usual = sum(float(np.vdot(offset, offset)) for offset in offsets) / sample.points.size
    if usual < 1e-10:
        return None
    n_axes = min(_MOST_AXES, n_features, _MOST_AXES_IN_ALL // len(groups))
    shapes = [_shape(offset, n_axes, usual) for offset in offsets]
    axes, precisions, volumes = map(np.array, zip(*shapes, strict=True))
    classes = sample.targets[[rows[0] for rows in groups]]
    weights = np.array([sample.weights[rows].sum() for rows in groups])
    log_peaks = np.log(weights / np.bincount(classes, weights)[classes]) - _TRUST_IN_VOLUME * volumes
    weight = min(_FEATURES_FULLY_TRUSTED / n_features, 1) ** 0.75
    return Mixture(classes, anchors, np.array(shifts, np.float64), axes, precisions, log_peaks, weight)


def _divided(winners: Indices, centres: Floats, most: int) -> list[Indices]:
    """One class's rows in a few groups of about one size, along the first principal axis of their centres."""
    n_groups = min(most, _MOST_FOR_A_CLASS, int((len(winners) / _ROWS_FOR_ONE) ** 0.5))
    if n_groups < 2:
        return [np.arange(len(winners))]
    busy, winners, hits = np.unique(winners, return_inverse=True, return_counts=True)
    places = centres[busy] - hits @ centres[busy] / len(winners)
    along = places @ principal_axes(places * np.sqrt(hits)[:, None], 1)[1][0]
    return np.array_split(np.argsort(along[winners], kind="stable"), n_groups)


def _around(rows: TrainingSet, anchor: Floats) -> tuple[Floats, Floats]:
    """The shift from `anchor` to the mean of the rows, and their weighted offsets from that mean."""
    offsets = rows.points - anchor.astype(rows.points.dtype)
    weights = (rows.weights / rows.weights.mean()).astype(offsets.dtype)
    # A component that sat on a single row, or on copies of one, would put that row into the model.
    shift = weights @ offsets / len(rows) * np.ptp(rows.points, axis=0).any()
    return shift, (offsets - shift) * np.sqrt(weights)[:, None]


def _shape(offsets: Floats, n_axes: int, usual: float) -> tuple[Floats, float, float]:
    """A component's `axes`, its precision, and the logarithm of its volume. An axis takes two rows."""
    n_rows, n_features = offsets.shape
    n_known = min(n_axes, n_features - 1, (n_rows - 1) // 2)
    sums, directions = principal_axes(offsets, n_known)
    rest = max(float(np.vdot(offsets, offsets) - sums.sum()), 0) / (n_features - n_known)
    variances = (np.append(sums, rest).clip(rest) + _PRIOR_ROWS * usual) / (n_rows + _PRIOR_ROWS)
    variances += _LEAST_VARIANCE * usual
    along, across = variances[:-1], variances[-1]
    axes = np.zeros((n_axes, n_features))
    axes[:n_known] = directions * np.sqrt(1 / across - 1 / along)[:, None]
    return axes, 1 / across, (np.log(along).sum() + (n_features - n_known) * np.log(across)) / 2
