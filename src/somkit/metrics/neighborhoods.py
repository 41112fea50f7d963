"""Whether what is near in the data is near on the map, and the other way round."""

import numpy as np

from ..checks import whole_number
from ..data.dataset import Data
from ..estimators.model import AnyModel, map_of
from ..sampling import stratified
from ..types import Floats
from .distances import between_rows, sample_of, sum_over_distances

_MOST_UNIT_PAIRS = 2_000_000
_FEWEST_UNITS = 16
_LEAST_RATIO = 1e-12  # equal units would make a ratio 0/0
_LOG_STEP = 1e-10


def trustworthiness(som: AnyModel, X: Data, k: int = 10, *, sample: int = 2000) -> float:
    """How far a row's `k` nearest rows on the map are near in the data too; 1 at best, 0.5 by chance.

    The measure is Venna and Kaski's (2001). Rows in one cell tie on the map, so it is the mean over all ways
    to order the ties. A table of more than `sample` rows is measured on a fixed sample.
    """
    in_data, on_map = row_distances(som, X, sample)
    return rank_agreement(on_map, in_data, k)


def continuity(som: AnyModel, X: Data, k: int = 10, *, sample: int = 2000) -> float:
    """How far a row's `k` nearest rows in the data are near on the map too; see `trustworthiness`."""
    in_data, on_map = row_distances(som, X, sample)
    return rank_agreement(in_data, on_map, k)


def row_distances(som: AnyModel, X: Data, sample: int) -> tuple[Floats, Floats]:
    """The distances among sampled rows in the data and on the grid; each row's own is below all others."""
    som = map_of(som)
    rows, units, _ = sample_of(som, X, sample)
    in_data = between_rows(som, rows)
    used, places = np.unique(units, return_inverse=True)
    on_map = som.grid_.distances(used[:, None], used)[places][:, places]
    np.fill_diagonal(in_data, -1)
    np.fill_diagonal(on_map, -1)
    return in_data, np.ascontiguousarray(on_map)


def rank_agreement(chosen_by: Floats, ranked_by: Floats, k: int) -> float:
    """Venna and Kaski's measure: the `k` nearest by one distance pay for each rank past `k` by the other."""
    n_rows = len(chosen_by)
    if 2 * whole_number("k", k, 1) >= n_rows:
        raise ValueError(f"k must be less than half of the {n_rows} usable rows, not {k}.")
    penalty = 0.0
    for chooser, ranker in zip(chosen_by, ranked_by, strict=True):
        edge, ordered = np.partition(chooser, k)[k], np.sort(ranker)
        near = np.flatnonzero(chooser <= edge)
        tied = chooser[near] == edge
        chances = np.where(tied, (k + 1 - np.count_nonzero(~tied)) / np.count_nonzero(tied), 1)
        # Tied rows take each rank from `first` up to `stop` equally often; sum the excess over those.
        first, stop = np.searchsorted(ordered, ranker[near]), np.searchsorted(ordered, ranker[near], "right")
        low, high = np.maximum(first - k, 0), np.maximum(stop - k, 0)
        penalty += chances @ ((high - low) * (high + low - 1) / 2 / (stop - first))
    return float(1 - 2 * penalty / (n_rows * k * (2 * n_rows - 3 * k - 1)))


def topographic_product(som: AnyModel) -> float:
    """Whether the grid has the dimension of the data; 0 is a match (Bauer and Pawelzik 1992).

    It is negative where the sheet folds to fill more dimensions, and positive where the data have fewer.
    Ties in either order are broken by the other. On a map of more than 1,400 units it is the mean
    over a fixed sample of them.
    """
    som = map_of(som)
    grid, codebook, everyone = som.grid_, som.search_.codebook, np.arange(som.grid_.n_units)
    if grid.n_units < 2:
        return 0.0
    n_chosen = min(grid.n_units, max(_MOST_UNIT_PAIRS // grid.n_units, _FEWEST_UNITS))
    chosen = stratified(grid.n_units, n_chosen)

    apart, offsets = grid.offset_distances
    log_apart = np.log(apart, where=apart > 0, out=np.zeros(len(apart)))

    def add(part: slice, in_data: Floats) -> float:
        own = chosen[part, None]
        on_grid, others = offsets.take(grid.offset_places(own, everyone)), everyone != own
        in_data = np.nan_to_num(in_data[others])
        ratios = np.maximum(in_data / np.maximum(in_data.max(), 1e-300), _LEAST_RATIO)
        in_data = np.rint(np.log(ratios / _LEAST_RATIO) / _LOG_STEP).astype(np.int64).reshape(len(own), -1)
        on_grid, n_steps = on_grid[others].astype(np.int64).reshape(len(own), -1), in_data.max() + 1
        # Both distances in one integer, since sorting values is many times faster than finding an order.
        grid_1, data_1 = np.divmod(np.sort(on_grid * n_steps + in_data), n_steps)
        data_2, grid_2 = np.divmod(np.sort(in_data * len(apart) + on_grid), len(apart))
        steps = (data_1 - data_2).sum(axis=0) * _LOG_STEP + (log_apart[grid_1] - log_apart[grid_2]).sum(
            axis=0
        )
        return float((steps.cumsum() / (2 * everyone[1:])).sum())

    return sum_over_distances(som, codebook[chosen], codebook, add) / (n_chosen * (grid.n_units - 1))
