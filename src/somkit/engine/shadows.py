"""Finds the few axes along which a codebook of long units differs most, and how many of them pay."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .index import Layout, as_points, parts, scattered
from .kernels.screen import Points
from .kernels.search import Index
from .kernels.shadow import Shadows

Floats = NDArray[np.float64]

_RANKS = np.array([12, 24, 36, 48])
PROBES = 16
_UNITS_PER_AXIS = 4


def planning(n_units: int, n_features: int) -> float:
    """The time that `shadows_of` takes, in multiplications."""
    return 7e7 + 1.5e5 * n_units + (500 * n_units + 1000 * min(n_units, 200)) * n_features


def likely_cost(n_units: int, n_features: int, live: float) -> float:
    """What a row costs where shadows work, in units scored over the `live` share of the features."""
    return _cost(n_units, n_features, live, 30, 1.5)


def _cost(n_units: int, n_features: int, live: float, rank: Any, n_settled: Any) -> Any:
    """Float64 takes one row at a time, so settling a unit costs as much as screening 16 and more."""
    fetching = min(n_units / 400, 100)  # a large codebook is not in the cache
    return rank + (n_units * (rank + 6) / n_features + (16 + 500 / n_features + fetching) * n_settled) / live


def shadows_of(
    layout: Layout, sample: NDArray[Any], k: int, budget: float, live: float = 1
) -> tuple[Index, Shadows] | None:
    """Shadows for rows like `sample`, if a row would then cost less than scoring `budget` units."""
    weights, lengths = parts(layout.points)
    n_units, n_features = weights.shape
    rows = (sample[:PROBES] - layout.frame[0]) * layout.frame[1]
    if not (np.abs(rows) < 1e6).all():
        return None
    n_axes = min(_RANKS[-1], n_features // 2, n_units // 4)
    axes = _principal_axes(weights[scattered(min(n_units, _UNITS_PER_AXIS * n_axes), n_units)], n_axes)
    if not len(axes):
        return None
    shadows = (weights.astype(np.float64) @ axes.T) / -2
    ranks = np.minimum(_RANKS, len(axes))
    limits = np.partition((weights @ rows.astype(np.float32).T).T + lengths, k - 1)[:, k - 1, None]
    squares = (rows**2).sum(axis=1)
    seen, units = _with_rests(rows @ axes.T, squares, ranks), _with_rests(shadows, lengths, ranks)
    # Each coordinate is a rounded sum, and a row's own length no longer cancels between two units.
    errors = (np.sqrt(ranks) + 1) * layout.index.error + layout.index.growth / 3
    sizes = 9 * squares[:, None] + 3 * limits
    n_settled = [
        (lengths - 2 * x @ w.T <= limits + error * sizes).sum() / len(rows)
        for x, w, error in zip(seen, units, errors, strict=True)
    ]
    costs = _cost(n_units, n_features, live, ranks, np.array(n_settled))
    if costs.min() > budget:
        return None
    rank, chosen, error = ranks[best := costs.argmin()], units[best], float(errors[best])
    index = layout.index._replace(error=error, growth=3 * error)
    table = _with_lengths(chosen, lengths).table
    return index, Shadows(_with_lengths(axes[:rank] / -2, 0), table, float(chosen[:, -1].max()))


def _with_lengths(points: Floats, lengths: Any) -> Points:
    laid_out = as_points(points)
    parts(laid_out)[1][:] = lengths
    return laid_out


def _with_rests(shadows: Floats, lengths: NDArray[Any], ranks: NDArray[np.intp]) -> list[Floats]:
    """For each rank, that many coordinates and a length that the rest does not exceed."""
    squares = lengths[:, None] * (1 + 2e-6) - shadows**2 @ (np.arange(shadows.shape[1])[:, None] < ranks)
    rests = np.sqrt(np.maximum(squares, 0))
    return [np.hstack([shadows[:, :rank], rests[:, place, None]]) for place, rank in enumerate(ranks)]


def _principal_axes(points: NDArray[np.float32], n_axes: int) -> Floats:
    """Orthonormal rows, the weightiest first: one step of the power method from the first points."""
    axes = _spread(points[:n_axes] @ points.T) @ points
    sizes, mixtures = np.linalg.eigh(_gram(axes))
    # Directions too faint to be told from rounding are dropped, so the rest are orthogonal to 1e-8.
    clear = np.flatnonzero(sizes > 1e-7 * sizes[-1])[::-1]
    return (mixtures[:, clear] / np.sqrt(sizes[clear])).T @ axes


def _spread(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Roughly orthonormal rows with the same span."""
    gram = _gram(vectors)
    gram.flat[:: len(gram) + 1] += 1e-9 * gram.max() + 1e-30
    return np.linalg.inv(np.linalg.cholesky(gram)).astype(np.float32) @ vectors


def _gram(vectors: NDArray[np.float32]) -> Floats:
    wide = vectors.astype(np.float64)
    return wide @ wide.T
