"""Tells two round groups that overlap from one lump, by a Gaussian mixture.

With many columns a row's nearest rows lie far off, and their links blur a shallow valley. But the groups
still differ in many columns at once. So each column is replaced by its normal scores, which makes one lump
normal however skewed its columns are, and two components are fitted along the leading principal axes.
"""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from scipy.special import expit, ndtr, ndtri

from ..linalg import principal_axes
from ..types import Floats
from .rows import TINY
from .sample import MOST_ROUNDS

_N_AXES = 4
_FEWEST_DIMENSIONS = 3.2


@dataclass(frozen=True)
class Mixture:
    """Each row's log odds of the second component, and the log likelihood gained over one lump."""

    log_odds: Floats
    gain: float


def two_components(points: Floats, weights: Floats) -> Mixture | None:
    """Two normal groups of one covariance among these rows, or None unless they are round and clear."""
    if min(points.shape) < _N_AXES or not (spreads := points.std(axis=0)).any():
        return None
    weights = weights * (weights.sum() / (weights @ weights))  # uneven weights are worth fewer rows
    scores = _normal_scores(points, weights) * (spreads / spreads.max())
    scores -= np.average(scores, 0, weights)
    leading = scores @ principal_axes(scores * np.sqrt(weights)[:, None], _N_AXES)[1].T
    # In units of its deviation along each axis, one lump has the identity for its covariance.
    variances = np.average(leading**2, 0, weights)
    leading /= np.sqrt(variances + 1e-9 * variances.mean())
    fits = [_fitted(leading, weights, 1.0 * (start > 0)) for start in leading.T[:2]]
    if (best := max(filter(None, fits), key=lambda fit: fit.gain, default=None)) is None:
        return None
    # The halves of a bent thread or sheet are no groups, and there the links do see any valley.
    halves = points[best.log_odds > 0], points[best.log_odds <= 0]
    dimensions = sum(len(half) * _dimensions(half) for half in halves if len(half)) / len(points)
    return best if dimensions >= _FEWEST_DIMENSIONS else None


def _normal_scores(points: Floats, weights: Floats) -> Floats:
    """Each column's ranks as the quantiles of a normal distribution."""
    order, scores = np.argsort(points, axis=0), np.empty(points.shape)
    ranks = weights[order].cumsum(axis=0) + (1 - weights[order]) / 2
    np.put_along_axis(scores, order, ndtri(ranks / (weights.sum() + 1)), axis=0)
    return scores


def _fitted(points: Floats, weights: Floats, belonging: Floats) -> Mixture | None:
    """EM on whitened points. The result must beat one normal lump, and one flat lump, by Schwarz's BIC."""
    n_rows = weights.sum()
    weighted = np.vstack([points.T, np.ones(len(points))]) * (weights / n_rows)
    for _ in range(MOST_ROUNDS):
        sums = weighted @ belonging
        if not _N_AXES < n_rows * (share := float(sums[-1])) < n_rows - _N_AXES:
            return None
        apart = sums[:-1] / (share * (1 - share))
        within = max(1 - share * (1 - share) * float(apart @ apart), 1e-9)  # the variance along `apart`
        direction, separation = apart / within, sqrt(apart @ apart / within)
        log_odds = points @ direction + ((share - 0.5) * separation**2 + log(share / (1 - share)))
        belonging = expit(log_odds)
    if not _has_two_peaks(separation / 2, share):
        return None
    along = points @ direction / separation  # in deviations within a component
    both = np.log(1 - share) - (along + share * separation) ** 2 / 2 + np.logaddexp(0, log_odds)
    # One lump of the same variance: uniform rows with more or less noise on them, up to noise alone.
    deviation, noise = np.sqrt(1 + share * (1 - share) * separation**2), np.linspace(0.1, 0.999, 12)[:, None]
    standard, reach = np.abs(along) / deviation, np.sqrt(3 * (1 - noise**2))
    density = (ndtr((reach - standard) / noise) - ndtr((-reach - standard) / noise)) / (2 * reach * deviation)
    gains = (both - np.log(density * np.sqrt(2 * np.pi) + TINY)) @ weights
    is_clear = gains[-1] > (_N_AXES + 1) / 2 * np.log(n_rows) and gains.min() > np.log(n_rows) / 2
    return Mixture(log_odds, gains[-1]) if is_clear else None


def _has_two_peaks(half: float, share: float) -> bool:
    """Whether a mixture of two unit normals, each `half` from the middle, has a valley between them."""
    root = np.sqrt(max(half**2 - 1, 0))
    return bool(half > 1 and abs(np.log(share / (1 - share))) < 2 * (half * root - np.log(half + root)))


def _dimensions(points: Floats) -> float:
    """In how many directions the points spread: the participation ratio of their variances."""
    variances = principal_axes(points - points.mean(axis=0), 4 * _N_AXES)[0]
    return float(variances.sum() ** 2 / (variances @ variances or 1))
