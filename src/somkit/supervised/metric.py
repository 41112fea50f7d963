"""Learns in which directions distance matters for a target."""

import numpy as np
from numpy.typing import NDArray

from .fields import Fields, Responder, project
from .sample import Sample

Floats = NDArray[np.float64]

MOST_FEATURES_FOR_A_MATRIX = 512
_WHITENING_DAMPER = 3.0
_OFF_DIAGONAL_TRUST = 0.3
_LEAST_RELEVANCE = 0.02
_MEAN_SQUARED_DISTANCE = 1.5


def first_metric(sample: Sample) -> Floats:
    """Damp the directions in which a class varies most, so that correlated columns do not outvote others."""
    n_features = sample.points.shape[1]
    if n_features > MOST_FEATURES_FOR_A_MATRIX:
        return np.ones(n_features)
    members = sample.outputs() if sample.n_classes else np.ones((len(sample), 1))
    shares = members * sample.weights[:, None]
    means = shares.T @ sample.points / np.maximum(shares.sum(axis=0), 1e-300)[:, None]
    residuals = (sample.points - members @ means) * np.sqrt(sample.weights)[:, None]
    scatter = residuals.T @ residuals
    if np.trace(scatter) <= 1e-20 * sample.weights.sum():
        return np.eye(n_features)
    return _power(scatter, _WHITENING_DAMPER, -0.5)


def next_metric(first: Floats, fields: Fields, unit_points: Floats, sample: Sample) -> Floats:
    """Stretch `first` along the directions in which the scores of `fields` change fastest.

    This is the mean outer product of the gradients. For classes, the score is a point's own class less
    its strongest rival, as in generalised matrix LVQ.
    """
    centres, points = fields.centres(unit_points), project(sample.points, fields.metric)
    responses = Responder(centres)(points)
    votes = fields.votes.T
    if sample.n_classes:
        others = np.where(sample.outputs() > 0, -np.inf, responses @ fields.votes + fields.base)
        votes = (sample.outputs() - np.eye(sample.n_classes)[others.argmax(axis=1)]) @ votes
    # The gradient of 1 / (1 + |p - c|^2) is 2 (c - p) times its square.
    pulls = np.multiply(np.square(responses, out=responses), votes, out=responses)
    slopes = (pulls @ centres - pulls.sum(axis=1, keepdims=True) * points) * np.sqrt(sample.weights)[:, None]
    if not np.abs(slopes).max() > 1e-100:
        return first
    if first.ndim == 1:
        relevance = ((slopes * fields.metric) ** 2).sum(axis=0)
        return np.sqrt(relevance / relevance.mean() + _LEAST_RELEVANCE)
    slopes = slopes @ np.linalg.solve(first, fields.metric).T
    relevance = _OFF_DIAGONAL_TRUST * (slopes.T @ slopes)
    relevance[np.diag_indices(len(first))] /= _OFF_DIAGONAL_TRUST
    return first @ _power(relevance, _LEAST_RELEVANCE, 0.5)


def sized(metric: Floats, sample: Sample) -> Floats:
    """The multiple of `metric` under which a field is about as wide as the sample."""
    shares = sample.weights / sample.weights.sum()
    points = project(sample.points - shares @ sample.points, metric)
    variance = shares @ np.einsum("ij,ij->i", points, points)
    return metric * np.sqrt(_MEAN_SQUARED_DISTANCE / 2 / max(variance, 1e-8))


def _power(matrix: Floats, floor: float, exponent: float) -> Floats:
    """A power of a scatter matrix, after its eigenvalues are given a mean of 1 and raised by `floor`."""
    values, vectors = np.linalg.eigh(matrix / np.trace(matrix) * len(matrix))
    return (vectors * (values.clip(0) + floor) ** exponent) @ vectors.T
