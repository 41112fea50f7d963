"""How closely a map fits rows. Rows with no usable value are left out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine.search import Search
from ..engine.source import Block, Source, as_kernel_rows
from ..estimators.parts import parts_of
from ..estimators.som import SOM
from ..schedules import neighborhood_weights
from .cells import side_distances
from .distances import squared
from .kernels import fill_distortions, fill_path_lengths

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

_NEGLIGIBLE_WEIGHT = 1e-12


def quantization_error(som: Any, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """The mean distance from a row to its winner, in the scaled space."""
    return -parts_of(som).som_.score(X, sample_weight=sample_weight)


def topographic_error(som: Any, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """The share of rows whose two nearest units do not touch (6 do on hexagons, 8 on rectangles)."""
    return Fit(som, X, sample_weight).topographic_error


def explained_variance(som: Any, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """One minus the mean squared distance to the winner over that to the mean row; 1 is a perfect fit."""
    return Fit(som, X, sample_weight, k=1).explained_variance


def kaski_lagus_error(som: Any, X: Any, sample_weight: ArrayLike | None = None) -> float:
    """The mean length of the way from a row to its winner, and along the map to its second nearest unit.

    It grows with both errors: with a loose fit, and with a fold. The way along the map is the shortest
    through cells that share a side, measured in the scaled space.
    """
    return Fit(som, X, sample_weight).kaski_lagus_error


def distortion(
    som: Any, X: Any, sample_weight: ArrayLike | None = None, *, radius: float | None = None
) -> float:
    """The mean over rows of their squared distances to all units, weighted by the winner's neighbourhood.

    This is about what training minimises. `radius` is by default the last that the map was trained
    with, or 1 for a map that has no history.
    """
    return Fit(som, X, sample_weight, k=1).distortion(radius)


class Fit:
    """One search for the `k` nearest units of some rows, and all the errors that follow from it."""

    def __init__(self, model: Any, X: Any, sample_weight: ArrayLike | None = None, k: int = 2) -> None:
        self.som: SOM = parts_of(model).som_
        self.source = X if isinstance(X, Source) else self.som.rows(X, sample_weight)
        units, distances = self.som.search_.winners(self.source, min(k, self.som.grid_.n_units))
        self.winners, self.seconds, self.distances = units[:, 0], units[:, -1], distances[:, 0]

    @property
    def quantization_error(self) -> float:
        return self.source.mean_of(self.distances)

    @property
    def topographic_error(self) -> float:
        apart = ~self.som.grid_.touching(self.winners, self.seconds)
        return self.source.mean_of(np.where(self.winners < 0, np.nan, apart))

    @property
    def explained_variance(self) -> float:
        source, space, anywhere = self.source, self.som.space_, self.som.codebook_[:1]
        left = source.mean_of(squared(space, self.distances))
        mean = Search(anywhere, space).accumulate(source).means(keep=anywhere)
        total = source.mean_of(squared(space, Search(mean, space).winners(source)[1][:, 0]))
        return 1 - left / total if total else float(left == 0)

    @property
    def kaski_lagus_error(self) -> float:
        neighbors, n_units = self.som.grid_.neighbors, self.som.grid_.n_units
        first, second = self.winners.clip(0), self.seconds.clip(0)
        keys = np.minimum(first, second) * n_units + np.maximum(first, second)
        pairs, pair_of_row = np.unique(keys, return_inverse=True)
        lengths, room = np.empty(len(pairs)), neighbors.size + 1
        scratch = np.empty(n_units), np.full(n_units, -1), np.empty(room), np.empty(room, np.intp)
        fill_path_lengths(*np.divmod(pairs, n_units), neighbors, side_distances(self.som), scratch, lengths)
        return self.source.mean_of(self.distances + lengths[pair_of_row])

    def distortion(self, radius: float | None = None) -> float:
        som, space = self.som, self.som.space_
        radius = [1.0, *som.history_["radius"]][-1] if radius is None else radius
        if not 0 <= radius < np.inf:
            raise ValueError(f"radius must be a number of at least 0, not {radius!r}.")
        apart, table = som.grid_.offset_distances
        weights = neighborhood_weights(som.neighborhood, apart, radius)
        weights = np.where(np.abs(weights) > _NEGLIGIBLE_WEIGHT, weights, 0)[table]
        units, reached = as_kernel_rows(space.normalize_units(som.codebook_)), weights.any(axis=(0, 2))
        ruler, zoom = space.ruler_around(units)
        values, winners = np.empty(self.source.n_rows), np.ascontiguousarray(self.winners)

        def fill(block: Block) -> int:
            rows, here = space.normalize(block.rows), slice(block.start, block.start + len(block.rows))
            fill_distortions(rows, winners[here], units, ruler, weights, reached, values[here])
            return len(rows)

        self.source.total(fill, np.count_nonzero(weights[0]) * units.shape[1] * 4)
        return self.source.mean_of(values) / zoom / zoom
