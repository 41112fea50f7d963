"""How unusual a row is: its rank, by distance from its winner, among new and normal rows.

The distance is measured in the winner's own `Spreads`. A map that has none uses the plain distance.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..columns import Schema
from ..columns.chunked import counts
from ..engine.kernels.jit import kernel
from ..engine.search import Search
from ..engine.source import Block, Source
from ..grid import Grid
from ..sampling import stratified
from ..schedules import neighborhood_weights
from ..training import finish
from ..training.batch import smooth
from ..training.fitting import FitState
from ..training.plan import Plan
from .ranking import Ranking
from .rescaling import as_if_new
from .spreads import Spreads, can_have_spreads, learn_spreads, strangeness

Floats = NDArray[np.float64]
Units = NDArray[np.intp]

UNUSUAL = 0.99  # 1% of normal rows score more
UNFAMILIAR_SHARE = 0.3  # of unusual rows, from which the map does not stand for a table
N_REFERENCE = 4096
_LONG_ROWS = 128  # past it half as many rows do as well, and the search for them is most of the cost
_MOST_CELLS = 1 << 24
_ROWS_PER_UNIT_WITHOUT_BIAS = 200


def of_rows(
    source: Source, search: Search, spreads: Spreads | None, normal: Floats, units: Units, distances: Floats
) -> Floats:
    """`SOM.novelty` for rows whose winners and distances are known already."""
    return scores(distances, normal) if spreads is None else spreads.scores(search, source, units)


def from_training(
    search: Search, outset: FitState, radius: float, finished: bool, scale: str | None
) -> tuple[Floats, Spreads | None]:
    """The distances of normal rows and the spreads, as a sample of the training rows foretells them."""
    source, plan, n_units = outset.source, outset.plan, outset.plan.grid.n_units
    sample = source.drawn_by_weight(N_REFERENCE if source.n_features <= _LONG_ROWS else N_REFERENCE // 2)
    if has_spreads := can_have_spreads(search):  # they take several passes, so the rows are fetched once
        sample = Source(sample.all_rows(), sample.weights, sample.n_jobs)
    as_new = as_if_new(sample, outset, scale)
    k = 1 if source.n_rows > _ROWS_PER_UNIT_WITHOUT_BIAS * n_units else min(2, n_units)
    found = search.winners(as_new, k)
    units, distances = found[0].T.copy(), found[1].T.copy()
    power = 2 if plan.space.metric == "cosine" else 1  # there a distance is the square of a length
    unseen = distances[0]
    if k > 1:
        stretches = _stretches(units, source.n_rows / sample.n_rows, plan, radius, finished)
        unseen = np.minimum(*(distances * stretches**power))
    normal = unseen[units[0] >= 0]
    if not has_spreads:
        return normal, None
    ratios = np.divide(unseen, distances[0], np.ones(len(unseen)), where=distances[0] > 0) ** (1 / power)
    rows = sample.all_rows()
    moved = rows if as_new is sample else as_new.all_rows()
    return normal, learn_spreads(search, plan.grid, rows, moved, units[0], ratios)


def from_new_rows(
    source: Source, search: Search, grid: Grid, spreads: Spreads | None
) -> tuple[Floats, Spreads | None]:
    """The same from rows that the map was not trained on. Spreads that it has keep their sizes."""
    sample = source.sample(16 * N_REFERENCE)
    found = search.winners(sample)
    units, distances = found[0][:, 0].copy(), found[1][:, 0]
    if not (usable := units >= 0).any():
        raise ValueError("No row has a usable value.")
    if spreads:
        spreads = Spreads(spreads.sizes, strangeness(search, spreads.sizes, sample, units)[usable])
    elif can_have_spreads(search):
        few = stratified(sample.n_rows, _MOST_CELLS // sample.n_features)
        rows = sample.take(few).all_rows()
        spreads = learn_spreads(search, grid, rows, rows, units[few], np.ones(len(few)))
    return distances[usable], spreads


def _stretches(units: Units, rows_for_each: float, plan: Plan, radius: float, finished: bool) -> Floats:
    """How much farther each row's two nearest units would lie, had it not been trained on.

    A unit is a weighted mean. Without a row that has the share h of that weight, it lies 1 / (1 - h)
    times as far from the row. `units` and the result are (2, n_rows).
    """
    hits = np.array([counts(ranked, plan.grid.n_units) for ranked in units], np.float64)
    weights = smooth(hits[:1].T, plan, radius, sizes=True)[:, 0]
    pulls = np.abs(neighborhood_weights(plan.neighborhood, plan.grid.distances(*units), radius))
    if finished:
        weights, pulls = weights + finish.PULL * hits[1], pulls + finish.PULL
    shares = (1 / np.maximum(weights * rows_for_each, 1e-300)).take(units)
    shares[1] *= pulls
    return 1 / np.maximum(1 - shares, 1e-2)


def scores(distances: Floats, reference: Floats) -> Floats:
    """Novelty by plain distance."""
    return Ranking(reference)(distances)


def column_shares(source: Source, search: Search, spreads: Spreads | None, schema: Schema) -> Floats:
    """Each column's share of the distance by which each row is ranked; NaN for a row with no winner."""
    space, owners = search.space, schema.owners
    units, shares = search.predict(source), np.empty((source.n_rows, schema.n_columns))
    sizes = spreads.sizes if spreads else np.broadcast_to(1.0, search.codebook.shape)
    power = 2.0 if spreads else {"manhattan": 1.0, "chebyshev": np.inf}.get(space.metric, 2.0)

    def fill(block: Block) -> int:
        rows, here = space.normalize(block.rows), block.span
        ruler = search.units, space.scale, sizes
        _share_out(rows, units[here], ruler, power, owners, np.empty(len(owners)), shares[here])
        return len(rows)

    source.total(fill)
    return shares


@kernel
def _share_out(rows: Any, units: Any, ruler: Any, power: float, owners: Any, gaps: Any, shares: Any) -> None:
    codebook, scale, sizes = ruler
    for row in range(len(rows)):
        unit, widest, whole = max(units[row], 0), 1e-300, 0.0
        for feature in range(len(scale)):
            gap = abs(rows[row, feature] - codebook[unit, feature]) * scale[feature] / sizes[unit, feature]
            gaps[feature] = 0.0 if np.isnan(gap) else min(gap, 1e300)
        for gap in gaps:
            widest = max(widest, gap)
        for feature in range(len(scale)):
            gap = gaps[feature] / widest
            gaps[feature] = gap * gap if power == 2 else gap if power == 1 else gaps[feature] == widest
            whole += gaps[feature]
        for column in range(shares.shape[1]):
            shares[row, column] = np.nan if units[row] < 0 else 0.0
        for feature in range(len(scale) if whole else 0):
            shares[row, owners[feature]] += gaps[feature] / whole
