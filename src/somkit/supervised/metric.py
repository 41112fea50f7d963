"""Learns in which directions distance matters for the targets."""

from collections.abc import Iterator

import numpy as np

from ..linalg import principal_axes
from ..types import Floats
from .network import RBFNetwork
from .responses import Responder, project
from .sample import TrainingSet

MOST_FEATURES_FOR_A_MATRIX = 512
_WHITENING_DAMPER = 3.0
_OFF_DIAGONAL_TRUST = 0.3
_LEAST_RELEVANCE = 0.02
_MEAN_SQUARED_DISTANCE = 1.5
_MOST_OUTPUTS = 8


def first_metric(sample: TrainingSet) -> Floats:
    """For numbers, damp the directions of most variance, so that correlated columns do not outvote others."""
    n_features = sample.points.shape[1]
    if n_features > MOST_FEATURES_FOR_A_MATRIX:
        return np.ones(n_features)
    if sample.n_classes or np.square(centred := sample.centred()).sum() <= 1e-20:
        return np.eye(n_features)
    return _power((centred.T @ centred).astype(np.float64), _WHITENING_DAMPER, -0.5)


def next_metric(first: Floats, network: RBFNetwork, unit_points: Floats, sample: TrainingSet) -> Floats:
    """Stretch `first` along the directions in which the network's scores change fastest.

    This is the average outer product of the gradients, as in the recursive feature machines of
    Radhakrishnan et al. (2024).
    """
    products = sum(
        np.einsum("ij,ij->j", slopes, slopes) if first.ndim == 1 else slopes.T @ slopes
        for slopes in _gradients(network, network.centres(unit_points), sample)
    )
    if not np.max(products := np.asarray(products, np.float64)) > 1e-200:
        return first
    if first.ndim == 1:
        relevance = products * network.metric**2
        return np.sqrt(relevance / relevance.mean() + _LEAST_RELEVANCE)
    since_first = np.linalg.solve(first, network.metric)
    relevance = _OFF_DIAGONAL_TRUST * (since_first @ products @ since_first.T)
    relevance[np.diag_indices(len(first))] /= _OFF_DIAGONAL_TRUST
    return first @ _power(relevance, _LEAST_RELEVANCE, 0.5)


def sized(metric: Floats, sample: TrainingSet) -> Floats:
    """The multiple of `metric` under which a centre's response is about as wide as the sample."""
    offsets = project(sample.centred(), metric.astype(sample.dtype))
    return metric * np.sqrt(_MEAN_SQUARED_DISTANCE / 2 / max(float(np.vdot(offsets, offsets)), 1e-8))


def _gradients(network: RBFNetwork, centres: Floats, sample: TrainingSet) -> Iterator[Floats]:
    """For each score, its gradient at each point, times the root of the point's weight.

    Classes have one score, a point's own class less its strongest rival, as in generalised matrix LVQ.
    The scores of many targets are their first principal components.
    """
    points, centres = sample.projected(network.metric).points, centres.astype(sample.dtype)
    responses = Responder(centres)(points)
    scores = responses @ network.votes.astype(sample.dtype) + network.base
    if sample.n_classes:
        rivals = np.where(sample.outputs() > 0, -np.inf, scores).argmax(axis=1)
        all_votes = (network.votes.T[sample.targets] - network.votes.T[rivals])[None]
    else:
        all_votes = principal_axes(scores - scores.mean(axis=0), _MOST_OUTPUTS)[1] @ network.votes.T
    # The gradient of 1 / (1 + |p - c|^2) is 2 (c - p) times its square.
    np.square(responses, out=responses)
    responses *= np.sqrt(sample.weights / sample.weights.max())[:, None]
    for votes in all_votes:
        pulls = responses * votes.astype(sample.dtype)
        yield pulls @ centres - pulls.sum(axis=1, keepdims=True) * points


def _power(matrix: Floats, floor: float, exponent: float) -> Floats:
    """A power of a scatter matrix, after its eigenvalues are given a mean of 1 and raised by `floor`."""
    values, vectors = np.linalg.eigh(matrix / np.trace(matrix) * len(matrix))
    return (vectors * (values.clip(0) + floor) ** exponent) @ vectors.T
