"""The distances that a map can use, as values. Most are SciPy's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from ..types import Floats, Mask

Pairwise = Callable[[Floats, Floats], Floats]  # from rows and units to all their distances
Between = Callable[[Floats, Floats], float]  # from one row and one unit to their distance


@dataclass(frozen=True)
class Metric:
    """How to compute a distance, and what it asks of the columns.

    Attributes
    ----------
    pairwise : gives (rows, units); under `takes_covariance` it takes that of the features too
    reads : what the cells are. Only "differences" are scaled by default; "amounts" are never negative,
        "presence" is whether they are above 0, and "bits" are 0 or 1.
    growth : a distance over the share s of the columns is multiplied by ``s ** -growth``
    is_square : whether it behaves like the square of a length
    takes_missing : whether `pairwise` leaves out missing cells itself, which is quicker than a call for each
        set of them
    """

    pairwise: Callable[..., Floats]
    reads: Literal["differences", "profiles", "amounts", "presence", "bits"]
    growth: float = 0.0
    is_square: bool = False
    takes_missing: bool = False
    takes_covariance: bool = False


def _cdist(name: str | Between, rows: Floats, units: Floats, **options: float) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(rows, units, name, **options)


def _squares(present: Mask, units: Floats) -> Floats:
    """The units' squared lengths over the cells that each row has."""
    return (units * units).sum(axis=1) if present.all() else present @ (units * units).T


def _euclidean(rows: Floats, units: Floats) -> Floats:
    if (present := ~np.isnan(rows)).all():
        return _cdist("euclidean", rows, units)
    return np.sqrt(_mean_square(rows - units[0], units - units[0]) * present.sum(axis=1, keepdims=True))


def _mean_square(rows: Floats, units: Floats) -> Floats:
    rows = np.where(present := ~np.isnan(rows), rows, 0)
    squares = _squares(present, units) - 2 * rows @ units.T + (rows * rows).sum(axis=1, keepdims=True)
    return np.maximum(squares, 0, out=squares) / present.sum(axis=1, keepdims=True)


def _correlation(rows: Floats, units: Floats) -> Floats:
    """As `cdist` gives it, by matrix products. A constant correlates with nothing."""
    present = ~np.isnan(rows)
    counts, varies = present.sum(axis=1, keepdims=True), np.fmax.reduce(rows, 1) > np.fmin.reduce(rows, 1)
    rows = np.where(present, rows - np.nansum(rows, axis=1, keepdims=True) / counts, 0)
    rows /= np.where(varies, np.linalg.norm(rows, axis=1), np.nan)[:, None]
    units = np.where(np.ptp(units, axis=1, keepdims=True) > 0, units - units.mean(1, keepdims=True), np.nan)
    distances = rows @ (units / np.linalg.norm(units, axis=1, keepdims=True)).T
    if not present.all():
        squares = _squares(present, units) - (present @ units.T) ** 2 / counts
        distances *= np.linalg.norm(units, axis=1) / np.sqrt(np.where(squares > 0, squares, np.nan))
    return np.abs(np.subtract(1, distances, out=distances), out=distances)


def _tanimoto(rows: Floats, units: Floats) -> Floats:
    """One minus x.w / (x.x + w.w - x.w), which on zeros and ones is Jaccard's distance to the last bit."""
    rows = np.where(present := ~np.isnan(rows), rows, 0)
    shared = rows @ units.T
    either = (rows * rows).sum(axis=1, keepdims=True) + _squares(present, units)
    either -= shared
    np.subtract(either, shared, out=shared)
    np.divide(shared, np.maximum(either, 1e-300, out=either), out=shared)
    return np.abs(shared, out=shared)


def _mahalanobis(rows: Floats, units: Floats, covariance: Floats) -> Floats:
    """Directions in which the training rows did not vary are left out."""
    deviations = np.sqrt(covariance.diagonal())
    deviations[deviations == 0] = 1
    variances, axes = np.linalg.eigh(covariance / deviations / deviations[:, None])
    kept = variances > 1e-12 * variances[-1]
    whitening = axes[:, kept] / np.sqrt(variances[kept]) / deviations[:, None]
    return _cdist("euclidean", (rows - units[0]) @ whitening, (units - units[0]) @ whitening)


def _standardized(rows: Floats, units: Floats, covariance: Floats) -> Floats:
    deviations = np.sqrt(np.where(covariance.diagonal() > 0, covariance.diagonal(), 1))
    return _cdist("euclidean", rows / deviations, units / deviations)


def _by_callable(between: Between, rows: Floats, units: Floats) -> Floats:
    """A missing cell takes the unit's value, so that the function finds each column in its place."""
    if not np.isnan(rows).any():
        return _cdist(between, rows, units)
    return _cdist(lambda row, unit: between(np.where(np.isnan(row), unit, row), unit), rows, units)


METRICS = {
    "euclidean": Metric(_euclidean, "differences", 0.5, takes_missing=True),
    "sqeuclidean": Metric(partial(_cdist, "sqeuclidean"), "differences", 1, is_square=True),
    "manhattan": Metric(partial(_cdist, "cityblock"), "differences", 1),
    "chebyshev": Metric(partial(_cdist, "chebyshev"), "differences"),
    "minkowski": Metric(partial(_cdist, "minkowski"), "differences", 0.5),
    "seuclidean": Metric(_standardized, "differences", 0.5, takes_covariance=True),
    "mahalanobis": Metric(_mahalanobis, "differences", 0.5, takes_covariance=True),
    "cosine": Metric(partial(_cdist, "cosine"), "differences", is_square=True),
    "correlation": Metric(_correlation, "profiles", is_square=True, takes_missing=True),
    "canberra": Metric(partial(_cdist, "canberra"), "profiles", 1),
    "braycurtis": Metric(partial(_cdist, "braycurtis"), "amounts"),
    "jensenshannon": Metric(partial(_cdist, "jensenshannon"), "amounts"),
    "tanimoto": Metric(_tanimoto, "amounts", takes_missing=True),
    "jaccard": Metric(_tanimoto, "presence", takes_missing=True),
    "dice": Metric(partial(_cdist, "dice"), "presence"),
    "russellrao": Metric(partial(_cdist, "russellrao"), "presence"),
    "sokalsneath": Metric(partial(_cdist, "sokalsneath"), "presence"),
    "yule": Metric(partial(_cdist, "yule"), "presence"),
    "rogerstanimoto": Metric(partial(_cdist, "rogerstanimoto"), "bits"),
    "hamming": Metric(_mean_square, "bits", takes_missing=True),
}
# For units that hold shares. Where those are 0 or 1 these are Jaccard's distance and Hamming's.
OF_SHARES = {"presence": METRICS["tanimoto"], "bits": Metric(_mean_square, "amounts", takes_missing=True)}
ALIASES = {"cityblock": "manhattan", "matching": "hamming"}


def metric_of(given: object) -> Metric:
    """The metric of a name, such as "braycurtis" or "minkowski:3", or of a function of two vectors."""
    if callable(given):
        return Metric(partial(_by_callable, given), "profiles", takes_missing=True)
    name, _, digits = str(given).partition(":")
    if name == "minkowski" and digits.replace(".", "", 1).isdecimal() and (power := float(digits)):
        return Metric(partial(_cdist, name, p=power), "differences", 1 / power)
    if not isinstance(given, str) or given not in METRICS:
        raise ValueError(
            f"metric must be one of {', '.join(METRICS)}, minkowski:3, or a function, not {given!r}. "
            "A whole map, but not a layer, can also have precomputed or dtw."
        )
    return METRICS[given]
