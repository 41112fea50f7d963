"""Drift: which regions of a map have gained or lost rows since it was trained."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from ..columns.chunked import total
from ..engine.chunks import SourceChunks
from ..engine.source import Source
from ..engine.threads import serial_blas
from ..estimators.model import map_of
from ..estimators.som import SOM
from ..grid import Grid
from ..novelty import scores as novelty
from .cells import count_hits, hits
from .errors import Fit
from .shares import Shares, weighted_hits

Floats = NDArray[np.float64]

_FALSE_ALARMS = 0.005  # for each of two smoothings
_EDGE_SCORE = 1.5
_LEAST_CHANGE = 0.01
_LEAST_RATIO = 1.25
_MOST_UNUSUAL = 0.05


@dataclass(frozen=True)
class Region:
    """Touching cells whose share of the rows has changed by more than chance explains.

    Attributes
    ----------
    units : its units
    centre : the (row, column) where the change is clearest
    before, after : its share of the rows
    traits : what sets it apart on the map, such as ("high mass", "low depth")
    """

    units: NDArray[np.intp]
    centre: tuple[int, int]
    before: float
    after: float
    traits: tuple[str, ...]

    def __str__(self) -> str:
        traits = f" ({', '.join(self.traits)})" if self.traits else ""
        way = "Up" if self.after > self.before else "Down"
        return (
            f"{way} from {self.before:.1%} to {self.after:.1%} of the rows around "
            f"row {self.centre[0]}, column {self.centre[1]}{traits}."
        )


@dataclass(frozen=True)
class Drift:
    """What `drift` found. Printing it gives the verdict and the regions.

    Attributes
    ----------
    regions : those that gained or lost, the largest change first
    change : (rows, columns); each cell's share of the new rows minus its share of the earlier ones
    radius : the width in cells of a smoothing that evens out chance in `change`
    unusual : the share of the new rows whose novelty passes 0.99; NaN for a map that has no novelty
    drifted : whether any region has changed, or too many rows are unusual
    """

    regions: tuple[Region, ...]
    change: Floats
    radius: float
    unusual: float
    drifted: bool
    verdict: str

    def __str__(self) -> str:
        return "\n".join([self.verdict, *(f"- {region}" for region in self.regions)])


def remember_hits(som: Any, X: Any, sample_weight: ArrayLike | None = None) -> None:
    """Keep the hits of these rows with the map, and in its file, for `drift` to compare with."""
    som = map_of(som)
    source = som.rows(X, sample_weight)
    som.metadata_["hits"] = hits(som, source).ravel().tolist()
    remember_weights(som, source)


def remember_weights(som: SOM, source: Source) -> None:
    """Keep, beside the hits, how much the rows of each unit weigh, unless they all count the same."""
    som.metadata_.pop("weighted_hits", None)
    if source.weights is not None:
        som.metadata_["weighted_hits"] = weighted_hits(som, source).tolist()


def remembered_hits(som: Any) -> NDArray[np.intp] | None:
    som = map_of(som)
    if (stored := som.metadata_.get("hits")) is None:
        return None
    counts = np.asarray(stored)
    if counts.shape != (som.grid_.n_units,) or counts.dtype.kind != "i" or counts.min() < 0:
        raise ValueError("The hits stored with this map do not fit its grid.")
    return counts.reshape(som.grid_.shape)


def drift(
    som: Any,
    X: Any,
    reference: Any = None,
    sample_weight: ArrayLike | None = None,
    reference_weight: ArrayLike | None = None,
) -> Drift:
    """Compare where the rows `X` land with where the `reference` rows do, each row by its weight.

    Without `reference`, the counts kept by `remember_hits` or `somkit train` stand for it.
    """
    fit = Fit(som, X, sample_weight, k=1)
    return drift_of(fit, None if reference is None else fit.som.rows(reference, reference_weight))


def _remembered_shares(som: SOM) -> Shares:
    if (counts := remembered_hits(som)) is None:
        raise ValueError("This map does not remember its training rows. Give them as the reference.")
    if (stored := som.metadata_.get("weighted_hits")) is None:
        return Shares.of_counts(counts)
    sums = np.asarray(stored)
    if sums.shape != (counts.size, 2) or sums.dtype.kind != "f" or not (sums >= 0).all():
        raise ValueError("The weighted hits stored with this map do not fit its grid.")
    return Shares.of(sums)


def drift_of(fit: Fit, reference: Source | None) -> Drift:
    som, grid = fit.som, fit.som.grid_
    before = _remembered_shares(som) if reference is None else Shares.of(weighted_hits(som, reference))
    if fit.source.weights is None:
        after = Shares.of_counts(count_hits(grid, fit.winners))
    else:
        after = Shares.of(weighted_hits(som, fit.source))
    radius = _smoothing_radius(grid, min(before.n_rows, after.n_rows))
    # A broad change in few rows stands out only under a wider smoothing.
    attempts = (_regions(som, before, after, width) for width in (radius, 2 * radius))
    with serial_blas():
        regions = next(filter(None, attempts), ())
    unusual, too_many = unusual_share(som, fit.source, fit.winners, fit.distances)
    sentences = []
    if regions:
        changes = np.array([region.after - region.before for region in regions])
        moved = max(changes.clip(0).sum(), -changes.clip(None, 0).sum())
        sentences.append(
            f"The rows have shifted: about {moved:.0%} of them lie in other regions than before."
        )
    if too_many:
        sentences.append(f"{unusual:.0%} of the rows are unlike any that the map knows; 1% would be normal.")
    verdict = " ".join(sentences) or "No drift: the rows are spread over the map as before, within chance."
    change = (after.shares - before.shares).reshape(grid.shape)
    return Drift(regions, change, radius, unusual, bool(sentences), verdict)


def unusual_share(som: SOM, source: Source, winners: Any, distances: Any) -> tuple[float, bool]:
    """The share of these rows whose novelty passes 0.99, and whether that is too many."""
    if not len(normal := som.normal_distances_):
        return np.nan, False

    def count(rows: Source, units: NDArray[np.intp], lengths: Floats) -> Floats:
        scores = novelty.of_rows(
            rows, som.search_, som.spreads_, som.normal_distances_, np.ascontiguousarray(units), lengths
        )
        weights = (units >= 0) * (1.0 if rows.weights is None else rows.weights)
        return np.array([weights[scores > novelty.UNUSUAL].sum(), weights.sum(), (weights**2).sum()])

    unusual, known, squares = total(count, SourceChunks(source), winners, distances)
    share, n_known = float(unusual / known), known**2 / squares  # unequal weights are worth fewer rows
    chance = 4 * np.sqrt((1 - novelty.UNUSUAL) * (1 / n_known + 1 / len(normal)))
    return share, bool(share > _MOST_UNUSUAL + chance)


def _smoothing_radius(grid: Grid, n_rows: float) -> float:
    """Wide enough to even out chance in single cells, the more so where they hold few rows."""
    if min(grid.shape) == 1:
        return max(1.0, grid.n_units / 40, 4 * grid.n_units / n_rows)
    return max(1.0, grid.n_units**0.5 / 20, (2 * grid.n_units / n_rows) ** 0.5)


def _regions(som: SOM, earlier: Shares, later: Shares, radius: float) -> tuple[Region, ...]:
    grid, sizes, before, after = som.grid_, (earlier.n_rows, later.n_rows), earlier.shares, later.shares
    pooled = (before * sizes[0] + after * sizes[1]) / sum(sizes)
    change, mass = grid.blur(np.column_stack([after - before, pooled]), radius).T
    # A Gaussian squared is a narrower Gaussian. The row added keeps a few stray ones from counting.
    spread = grid.blur(pooled[:, None], radius / 2**0.5)[:, 0] - mass**2 + 1 / sum(sizes)
    scores = change / np.sqrt(spread * (earlier.grain(grid, radius) + later.grain(grid, radius)))
    clear = -ndtri(_FALSE_ALARMS / 2 / max(grid.n_units / radius**2, 1))
    signs = np.sign(scores) * (
        (np.abs(scores) > _EDGE_SCORE) & (np.abs(change) > mass * (_LEAST_RATIO - 1) / 2)
    )
    pieces, regions = grid.pieces(signs), []
    for patch in np.unique(pieces[(np.abs(scores) > clear) & (signs != 0)]):
        units = np.flatnonzero(pieces == patch)
        old, new = float(before[units].sum()), float(after[units].sum())
        if (new - old) * signs[units[0]] >= _LEAST_CHANGE and max(old, new) >= _LEAST_RATIO * min(old, new):
            centre = divmod(int(units[np.abs(scores[units]).argmax()]), grid.shape[1])
            traits = _traits(som, before, units, (after if new > old else before)[units])
            regions.append(Region(units, centre, old, new, traits))
    return tuple(sorted(regions, key=lambda region: -abs(region.after - region.before)))


def _traits(som: SOM, shares: Floats, units: NDArray[np.intp], weights: Floats) -> tuple[str, ...]:
    """Up to three features in which these units lie at least half a deviation from the whole map."""
    features, offsets = som.features_, som.search_.codebook - shares @ som.search_.codebook
    deviations = np.sqrt(shares @ offsets**2)
    varies = (np.ptp(som.search_.codebook, axis=0) > 0) & (deviations > 0)
    scores = np.average(offsets[units], axis=0, weights=weights) / np.where(varies, deviations, np.inf)
    categorical = np.isin(features.owners, list(features.categories))
    sizes = np.where(categorical, scores, np.abs(scores))
    return tuple(
        ("" if categorical[place] else "high " if scores[place] > 0 else "low ")
        + features.feature_names[place]
        for place in np.argsort(-sizes, kind="stable")[:3]
        if sizes[place] >= 0.5
    )
