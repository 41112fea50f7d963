"""Long rows on their leading principal axes, where most epochs of an automatic run take place.

A map is smooth, so its units differ mainly along those axes, and so these decide the winners.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..engine.chi_square import ErrorSource
from ..engine.source import Block, Source
from ..engine.space import Space
from ..linalg import principal_axes
from ..types import Floats, Singles
from .plan import Plan

N_AXES = 48
_MOST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS = 1024, 1 << 22
_MOST_MISSING = 0.1  # such cells count as the mean, which would blur the map if they were many


@dataclass(frozen=True)
class Subspace:
    """The way into a subspace and back, and the rows and the plan there."""

    rows: Source
    plan: Plan
    metric: str  # among all features
    mean: Floats
    inward: Floats  # (features, axes)
    outward: Floats  # (axes, features); a feature of weight 0 is left at its mean
    unit: float  # the distance that counts as 1 in the subspace
    residual: float  # the root mean square of the rows' distances from the subspace
    lost: float  # the share of the rows' variance that lies outside it

    def project(self, codebook: Floats) -> Floats:
        return (codebook - self.mean) @ self.inward

    def lift(self, points: Floats) -> Floats:
        return points @ self.outward + self.mean

    def whole_error(self, error: float) -> float:
        """About the quantization error among all features, from that in the subspace."""
        distance = float(np.hypot(error, self.residual)) * self.unit
        return distance**2 / 2 if self.metric == "cosine" else distance


def subspace_for(source: Source, plan: Plan, place: Callable[[Source], Source]) -> Subspace | None:
    """The subspace of these rows, unless they are short or projecting them would change their distances."""
    space = plan.space
    is_euclidean = space.has_kernel and space.metric in ("euclidean", "cosine")
    if source.n_features <= 2 * N_AXES or not is_euclidean or isinstance(source, ErrorSource) or plan.repels:
        return None
    if hasattr(source, "centred") and source.n_features * _MOST_SAMPLE_ROWS > _MOST_SAMPLE_CELLS:
        return None  # sparse rows this long are never made dense
    n_rows = int(np.clip(_MOST_SAMPLE_CELLS // source.n_features, 4 * N_AXES, _MOST_SAMPLE_ROWS))
    sample = space.normalize(source.sample_by_weight(n_rows).all_rows())
    present = ~np.isnan(sample)
    if present.mean() < 1 - _MOST_MISSING:
        return None
    mean = np.sum(sample, axis=0, dtype=np.float64, where=present) / np.maximum(present.sum(axis=0), 1)
    mean = np.where(present.any(axis=0), mean, plan.extent.mean(axis=0) * (space.metric != "cosine"))
    # No row is then too long for float32.
    reach = 1 if space.metric == "cosine" else (np.ptp(plan.extent, axis=0) * space.scale).max() or 1
    factors = space.scale / reach
    centred = (sample - mean.astype(sample.dtype)) * factors.astype(sample.dtype)
    centred = np.where(present, centred.astype(np.float32, copy=False), 0)
    squares, axes = principal_axes(centred, N_AXES)
    total = float(np.vdot(centred, centred))
    lost = max(1 - float(squares.sum()) / total, 0) if total else 0.0
    axes = axes.astype(np.float64)
    inward, outward = (axes * factors).T, axes / np.where(factors > 0, factors, np.inf)
    project = partial(_project, space, mean, inward.astype(sample.dtype))
    points = np.concatenate(source.total(project, inward.size))
    rows = place(Source(points, source.weights, source.n_jobs)).ready_for_many_passes()
    inside = replace(plan, space=Space.unscaled(N_AXES), extent=np.array([[-np.inf], [np.inf]]))
    return Subspace(
        rows, inside, space.metric, mean, inward, outward, reach, (lost * total / len(sample)) ** 0.5, lost
    )


def _project(space: Space, mean: Floats, inward: NDArray[np.floating], block: Block) -> list[Singles]:
    rows = space.normalize(block.rows)
    if np.isnan(rows.min()):
        rows = np.where(np.isnan(rows), mean.astype(rows.dtype), rows)
    return [(rows @ inward - mean @ inward).astype(np.float32)]
