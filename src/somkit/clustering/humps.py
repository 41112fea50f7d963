"""Tells two round groups that overlap from one lump.

With many columns a row's nearest rows lie far off, and their links blur a shallow valley. But the groups
still differ in many columns at once. So each column is replaced by its normal scores, which makes one lump
normal however skewed its columns are, and two normal groups are fitted along the leading principal axes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr, ndtri

from .rows import Floats

_MOST_COLUMNS = 256
_MOST_AXES = 8
_ROWS_PER_AXIS = 12
_ROUNDS_OF_K_MEANS, _ROUNDS_OF_EM = 8, 40
# Leans the border towards that of k-means, away from quirks along the minor axes.
_RIDGE = 0.3

# Few single lumps pass all of these; `benchmarks/clustering.py` counts them.
_FEWEST_DIMENSIONS = 3.2
_LEAST_SHARE = 0.08
_LEAST_SEPARATION = 2.7
_LEAST_GAIN_OVER_NORMAL = 20
_LEAST_GAIN_OVER_FLAT = 4


@dataclass(frozen=True)
class Humps:
    """Two normal groups of equal spread along one direction.

    Attributes
    ----------
    places : each row's place along it, in standard deviations from halfway between the groups
    separation : the distance between their means, likewise
    share : that of the group on the positive side
    weights : how much each row counts as evidence
    """

    places: Floats
    separation: float
    share: float
    weights: Floats

    @property
    def log_odds(self) -> Floats:
        return self.places * self.separation + np.log(self.share / (1 - self.share))

    @property
    def gain(self) -> float:
        """The log likelihood, less that of one normal group."""
        return self._log_likelihood + self.weights.sum() * (
            np.log(_centred(self.places, self.weights)[1]) + 0.5
        )

    @property
    def are_clear(self) -> bool:
        """Whether they are apart, and fit the rows better than one lump does, be it normal or flat."""
        if self.separation < _LEAST_SEPARATION or self.gain < _LEAST_GAIN_OVER_NORMAL:
            return False
        # Uniform rows with more or less noise on them, of the same mean and variance.
        (gaps, deviation), noise = _centred(self.places, self.weights), np.linspace(0.1, 0.95, 12)[:, None]
        standard, reach = gaps / deviation, np.sqrt(3 * (1 - noise**2))
        inside = ndtr((reach - np.abs(standard)) / noise) - ndtr((-reach - np.abs(standard)) / noise)
        flat = (np.log(inside * np.sqrt(2 * np.pi) / (2 * reach * deviation) + 1e-300) @ self.weights).max()
        return bool(self._log_likelihood - flat >= _LEAST_GAIN_OVER_FLAT)

    @property
    def _log_likelihood(self) -> float:
        """Without the normal density's constant factor."""
        negative = np.log(1 - self.share) - (self.places + self.separation / 2) ** 2 / 2
        return float((negative + np.logaddexp(0, self.log_odds)) @ self.weights)


def two_humps(points: Floats, weights: Floats) -> Humps | None:
    """The best two groups among these rows, or None unless they are round and clear."""
    n_axes = min(_MOST_AXES, points.shape[1], len(points) // _ROWS_PER_AXIS)
    if n_axes < _FEWEST_DIMENSIONS:
        return None
    points = points[:, np.argsort(-points.std(axis=0), kind="stable")[:_MOST_COLUMNS]]
    if not (spreads := points.std(axis=0)).any():
        return None
    weights = weights * (weights.sum() / (weights @ weights))  # uneven weights are worth fewer rows
    scores = _centred(_normal_scores(points, weights), weights)[0] * (spreads / spreads.max())
    leading = scores @ np.linalg.eigh(scores.T * weights @ scores)[1][:, : -n_axes - 1 : -1]
    starts = leading[:, :2] @ [[1, 0, 1, 1], [0, 1, 1, -1]] > 0
    fits = [fit for start in starts.T if (fit := _fitted(leading, weights, start))]
    if not fits:
        return None
    best = max(fits, key=lambda fit: fit[0].gain * fit[1])[0]
    if not best.are_clear:
        return None
    side = best.log_odds > 0
    # The halves of a bent thread or sheet are no groups, and there the links do see any valley.
    dimensions = sum(len(half) * _dimensions(half) for half in (points[side], points[~side]) if len(half))
    return best if dimensions >= _FEWEST_DIMENSIONS * len(points) else None


def _centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The values less their weighted mean, and their deviation."""
    gaps = values - np.average(values, 0, weights)
    return gaps, np.sqrt(np.average(gaps**2, 0, weights))


def _normal_scores(points: Floats, weights: Floats) -> Floats:
    """Each column's ranks as the quantiles of a normal distribution. Ties are broken at random."""
    rng, scores = np.random.default_rng(0), np.empty(points.shape[::-1])
    for column, own in zip(points.T, scores, strict=True):
        shuffled = rng.permutation(len(points))
        order = shuffled[np.argsort(column[shuffled], kind="stable")]
        own[order] = ndtri((weights[order].cumsum() + (1 - weights[order]) / 2) / (weights.sum() + 1))
    return scores.T


def _fitted(points: Floats, weights: Floats, start: NDArray[np.bool_]) -> tuple[Humps, float] | None:
    """Two groups with one covariance, from centred points; and the variance that lies between them."""
    weighted = points.T * (weights / weights.sum())
    covariance, unit = weighted @ points, np.eye(points.shape[1])
    belonging: NDArray[Any] = start.astype(np.float64)
    for number in range(_ROUNDS_OF_K_MEANS + _ROUNDS_OF_EM):
        if not 0 < (share := float(np.average(belonging, 0, weights))) < 1:
            return None
        apart = weighted @ belonging / (share * (1 - share))
        between = share * (1 - share) * np.outer(apart, apart)
        within = covariance - between + 1e-9 * np.trace(covariance) * unit
        is_k_means = number < _ROUNDS_OF_K_MEANS
        ridge = _RIDGE * np.trace(within) / len(unit) * unit
        direction = apart if is_k_means else np.linalg.solve(within + ridge, apart)
        direction = direction / np.sqrt(direction @ within @ direction)
        separation = float(apart @ direction)
        humps = Humps(points @ direction - (0.5 - share) * separation, separation, share, weights)
        belonging = 1.0 * (humps.places > 0) if is_k_means else expit(humps.log_odds)
    return (humps, float(np.trace(between))) if _LEAST_SHARE < share < 1 - _LEAST_SHARE else None


def _dimensions(points: Floats) -> float:
    """In how many directions the points spread: the participation ratio of their covariance."""
    centred = points - points.mean(axis=0)
    scatter = centred.T @ centred
    return float(np.trace(scatter) ** 2 / (np.square(scatter).sum() or 1))
