"""How closely a map fits rows. Rows with no usable value are left out."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from ..columns.chunked import Column, kept_together, total
from ..data.dataset import Data, Weights
from ..engine.block_space import BlockSpace
from ..engine.chunks import SourceChunks
from ..engine.search import Search
from ..engine.source import Block, Source, as_kernel_rows
from ..engine.tally import Tally, tally
from ..estimators.model import AnyModel, map_of
from ..estimators.som import SOM
from ..schedules import neighborhood_weights
from ..types import Floats, Units
from .cells import side_distances
from .distances import squared
from .kernels import fill_distortions, fill_path_lengths

_NEGLIGIBLE_WEIGHT = 1e-12


def quantization_error(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> float:
    """The mean distance from a row to its winner, in the scaled space."""
    return -map_of(som).score(X, sample_weight=sample_weight)


def topographic_error(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> float:
    """The share of rows whose two nearest units do not touch (Kiviluoto 1996).

    A unit touches 6 others on hexagons, and 8 on rectangles.
    """
    return both_errors(som, X, sample_weight).topographic_error


def both_errors(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> Tally:
    """The hits and the two errors, counted where the rows are."""
    som = map_of(som)
    return tally(som.search_, som.rows(X, sample_weight), som.grid_)


def explained_variance(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> float:
    """One minus the mean squared distance to the winner over that to the mean row; 1 is a perfect fit."""
    return Fit(som, X, sample_weight, k=1).explained_variance


def kaski_lagus_error(som: AnyModel, X: Data, sample_weight: Weights | None = None) -> float:
    """The mean length of the way from a row to its winner, and along the map to its second nearest unit.

    It grows with both errors: with a loose fit, and with a fold (Kaski and Lagus 1996). The way along the
    map is the shortest through cells that share a side, measured in the scaled space.
    """
    return Fit(som, X, sample_weight).kaski_lagus_error


def distortion(
    som: AnyModel, X: Data, sample_weight: Weights | None = None, *, radius: float | None = None
) -> float:
    """The mean over rows of their squared distances to all units, weighted by the winner's neighbourhood.

    This is about what training minimises (Kohonen 2001). `radius` is by default the last that the map was
    trained with, or 1 for a map that has no history.
    """
    return Fit(som, X, sample_weight, k=1).distortion(radius)


class Fit:
    """One search for the `k` nearest units of some rows, and all the errors that follow from it.

    `winners`, `seconds` and `distances` are arrays or, for millions of rows, long columns.
    """

    def __init__(self, model: AnyModel, X: Data, sample_weight: Weights | None = None, k: int = 2) -> None:
        self.som: SOM = map_of(model)
        self.source = self.som.rows(X, sample_weight)

        def search(rows: Source) -> tuple[Units, Units, Floats]:
            units, distances = self.som.search_.winners(rows, min(k, self.som.grid_.n_units))
            return units[:, 0], units[:, -1], distances[:, 0]

        self.winners, self.seconds, self.distances = kept_together(
            search, SourceChunks(self.source), task="Measuring"
        )

    def _mean(self, function: Callable[..., Floats], *columns: Column) -> float:
        """The weighted mean of what `function` gives row by row, where that is not NaN."""

        def sums(*parts: np.ndarray) -> Floats:
            values = function(*parts[:-1])
            known = ~np.isnan(values)
            weights = known if parts[-1] is None else parts[-1] * known
            return np.array([(np.where(known, values, 0) * weights).sum(), weights.sum()])

        summed, weight = total(sums, *columns, self.source.weights)
        if not weight:
            raise ValueError("No row has a usable value.")
        return float(summed / weight)

    @cached_property
    def tally(self) -> Tally:
        """The hits, the quantization error and the topographic error."""
        grid = self.som.grid_

        def count(winners: Units, seconds: Units, distances: Floats, weights: Floats | None) -> Tally:
            return Tally.of(
                (winners, seconds, distances), 1.0 if weights is None else weights, grid.n_units, grid
            )

        return total(count, self.winners, self.seconds, self.distances, self.source.weights)

    @cached_property
    def variance(self) -> float:
        """The mean squared distance from the mean row."""
        space, anywhere = self.som.space_, self.som.search_.codebook[:1]
        centre = Search(Search(anywhere, space).accumulate(self.source).means(keep=anywhere), space)
        return self._mean(
            lambda rows: squared(space, centre.winners(rows)[1][:, 0]), SourceChunks(self.source)
        )

    @property
    def explained_variance(self) -> float:
        left = self._mean(partial(squared, self.som.space_), self.distances)
        return 1 - left / self.variance if self.variance else float(left == 0)

    @property
    def kaski_lagus_error(self) -> float:
        neighbors, n_units, sides = self.som.grid_.neighbors, self.som.grid_.n_units, side_distances(self.som)

        def ways(winners: Units, seconds: Units, distances: Floats) -> Floats:
            first, second = winners.clip(0), seconds.clip(0)
            keys = np.minimum(first, second) * n_units + np.maximum(first, second)
            pairs, pair_of_row = np.unique(keys, return_inverse=True)
            lengths, room = np.empty(len(pairs)), neighbors.size + 1
            scratch = np.empty(n_units), np.full(n_units, -1), np.empty(room), np.empty(room, np.intp)
            fill_path_lengths(*np.divmod(pairs, n_units), neighbors, sides, scratch, lengths)
            return distances + lengths[pair_of_row]

        return self._mean(ways, self.winners, self.seconds, self.distances)

    def distortion(self, radius: float | None = None) -> float:
        som, space = self.som, self.som.space_
        radius = [1.0, *som.history_["radius"]][-1] if radius is None else radius
        if not 0 <= radius < np.inf:
            raise ValueError(f"radius must be a number of at least 0, not {radius!r}.")
        apart, table = som.grid_.offset_distances
        weights = neighborhood_weights(som.neighborhood, apart, radius)
        weights = np.where(np.abs(weights) > _NEGLIGIBLE_WEIGHT, weights, 0)[table]
        units, reached = as_kernel_rows(space.normalize_units(som.search_.codebook)), weights.any(axis=(0, 2))
        params, zoom = space.stand_in.params_around(units)

        def distortions(source: Source, found: Units) -> Floats:
            values, winners = np.empty(source.n_rows), np.ascontiguousarray(found)

            def fill(block: Block) -> int:
                rows, here = space.normalize(block.rows), block.span
                if isinstance(space, BlockSpace):
                    values[here] = _in_blocks(som, space, rows, winners[here], weights) * zoom**2
                else:
                    fill_distortions(rows, winners[here], units, params, weights, reached, values[here])
                return len(rows)

            source.total(fill, np.count_nonzero(weights[0]) * units.shape[1] * 4)
            return values

        return self._mean(distortions, SourceChunks(self.source), self.winners) / zoom / zoom


def _in_blocks(som: SOM, space: BlockSpace, rows: Floats, winners: Units, weights: Floats) -> Floats:
    """As `fill_distortions`, for a distance that has no kernel."""
    values, everyone = np.full(len(rows), np.nan), np.arange(som.grid_.n_units)
    for unit in np.unique(winners[winners >= 0]):
        around = weights.take(som.grid_.offset_places(unit, everyone))
        distances = space.pairwise(rows[winners == unit], som.search_.units[around != 0])
        values[winners == unit] = space.as_score(distances) @ around[around != 0]
    return values
