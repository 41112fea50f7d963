"""Where the units start."""

from dataclasses import dataclass

import numpy as np

from ..engine.source import Source
from ..engine.space import Space
from ..grid import Grid
from ..linalg import MOST_FEATURES_FOR_A_FULL_SOLUTION, principal_axes
from ..types import Floats, Rows

_SAMPLE_CELLS, _MOST_SAMPLE_CELLS = 1 << 18, 1 << 22
_FEWEST_SAMPLE_ROWS = 1024
_AXES_THAT_MAY_TIE = 6
_TIE_BREAK = (0.3, 0.15)


@dataclass(frozen=True)
class Plane:
    """The plane through the data's mean along its first two principal axes.

    `axes`, shape (2, n_features), are in the user's own units and one standard deviation long.
    `deviations` are those two lengths in the scaled space, relative to the first.
    """

    mean: Floats
    axes: Floats
    deviations: Floats

    def codebook(self, grid: Grid) -> Floats:
        """Units spread evenly over the plane, the first axis along the grid's longer side."""
        positions = grid.positions - grid.positions.mean(axis=0)
        spreads = positions.std(axis=0)
        standard = positions / np.where(spreads > 0, spreads, 1)
        return self.mean + (standard if spreads[0] >= spreads[1] else standard[:, ::-1]) @ self.axes


def principal_plane(source: Source, space: Space, mean: Floats) -> Plane:
    """Found on a fixed sample of a large source, so it depends on no seed. Missing cells count as `mean`."""
    n_rows = min(max(_SAMPLE_CELLS // source.n_features, _FEWEST_SAMPLE_ROWS), 8192)
    if not hasattr(source, "centred"):  # only dense rows fill memory
        n_rows = min(n_rows, max(_MOST_SAMPLE_CELLS // source.n_features, _FEWEST_SAMPLE_ROWS // 4))
    sample = source if source.n_rows <= n_rows else source.sample_by_weight(n_rows)
    weights = np.ones(sample.n_rows) if sample.weights is None else sample.weights
    if hasattr(sample, "centred") and source.n_features > MOST_FEATURES_FOR_A_FULL_SOLUTION:
        mean, centred, scaled = sample.centred(space, mean, weights)
    else:
        mean, centred, scaled = _centred(sample.all_rows(), space, mean, weights)
    scores = scaled @ _leading_directions(scaled)
    deviations = np.linalg.norm(scores, axis=0)
    deviations[deviations < 1e-6 * deviations[0]] = 0  # rounding, where the data lie on a line
    axes = (scores / np.where(deviations > 0, deviations, np.inf)).T @ centred
    return Plane(mean, axes, deviations / (deviations[0] or 1))


def _centred(rows: Rows, space: Space, mean: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean, the weighted rows less that mean, and those in the scaled space at a size near 1."""
    rows = space.normalize(rows)
    if space.metric == "cosine":
        mean = weights @ np.nan_to_num(rows) / np.maximum(weights @ ~np.isnan(rows), 1e-300)
    centred = rows - mean
    centred[np.isnan(centred)] = 0
    centred *= np.sqrt(weights / max(weights.sum(), 1e-300))[:, None]
    scaled = centred * space.scale
    scaled *= 1 / max(scaled.max(), -scaled.min(), 1e-300)
    return mean, centred, scaled


def _leading_directions(rows: Floats) -> Floats:
    """The first two principal directions as columns; the second is zero where there is one feature."""
    sums, axes = principal_axes(rows, _AXES_THAT_MAY_TIE)
    gram = np.diag(sums)
    if len(gram) > 1:
        # Between axes of about equal length chance would choose; let the first two features choose.
        gram += sums[1] * (axes[:, :2] * _TIE_BREAK) @ axes[:, :2].T
    directions = (axes.T @ np.linalg.eigh(gram).eigenvectors)[:, :-3:-1]
    # An eigenvector's sign is arbitrary. Tie it to the loadings, so that similar data give the same
    # way round; earlier features count a little more, which settles a pair of equal and opposite ones.
    lean = np.linspace(1.5, 1, len(directions)) @ directions**3
    return np.pad(directions * np.where(lean < 0, -1, 1), ((0, 0), (0, 2 - directions.shape[1])))


def sampled_rows(source: Source, n_units: int, mean: Floats, rng: np.random.Generator) -> Floats:
    """Rows drawn by weight, none twice while there are enough. Missing cells take the feature's mean."""
    weights = source.weights
    n_usable = source.n_rows if weights is None else int(np.count_nonzero(weights))
    chances = None if weights is None else weights / weights.sum()
    chosen = source.take(rng.choice(source.n_rows, n_units, replace=n_usable < n_units, p=chances))
    rows = chosen.all_rows()
    return np.where(np.isnan(rows), mean, rows)


def uniform_values(extent: Floats, n_units: int, rng: np.random.Generator) -> Floats:
    """Each weight anywhere between the least and the greatest value of its feature."""
    return rng.uniform(extent[0], extent[1], (n_units, extent.shape[1]))
