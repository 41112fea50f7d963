"""What the page needs to list the rows most like a given one.

script/distances.js measures the distances that have a kernel. For all others the nearest rows are found here.
"""

from collections.abc import Iterator

import numpy as np

from ..clustering.rows import Placed, PlacedRows
from ..columns.chunked import part
from ..columns.embedding import PRECOMPUTED, Embedding, warping_distances
from ..engine.search import Search
from ..engine.source import Source
from ..estimators.som import SOM
from ..types import Floats, Indices
from .columns import Column, is_own_square
from .packing import Payload, coarse

N_SIMILAR = 8
_MOST_DIFFERENCES = 200_000_000  # pairs of rows times features: about a second's work
_FEWEST_CANDIDATES = 200
_WARPED_CANDIDATES = 3 * N_SIMILAR

# For each row, the places of some near rows and their distances; -1 and infinity where there are too few.
type Near = tuple[Indices, Floats]


def is_measured_in_page(som: SOM) -> bool:
    """Whether the page can work out the map's distance from the values that it lists."""
    return som.space_.has_kernel and not som.features_.embedding


def distances(som: SOM, placed: Placed, columns: list[Column], chosen: Indices) -> Payload:
    """The map's metric and its scaled columns and, for another distance, each listed row's nearest rows."""
    embedding = som.features_.embedding
    found: Payload = {
        "metric": (embedding or som.space_).metric,
        "columns": [] if embedding else list(_scaled_columns(som, placed, columns, chosen)),
        "nSimilar": N_SIMILAR,
    }
    if is_measured_in_page(som):
        return found
    features = [column for column in columns if column.role == "feature"]
    (places, lengths), caveat = _near(embedding, placed, features, chosen)
    lengths[(places == np.arange(len(chosen))[:, None]) | np.isnan(lengths)] = np.inf
    order = np.argsort(lengths, axis=1, kind="stable")[:, :N_SIMILAR]
    places, lengths = np.take_along_axis(places, order, axis=1), np.take_along_axis(lengths, order, axis=1)
    nearest = np.where(lengths < np.inf, places, -1)
    return found | {
        "nSimilar": order.shape[1],
        "nearest": nearest,
        "distances": coarse(lengths),
        "caveat": caveat,
    }


def _near(
    embedding: Embedding | None, placed: Placed, features: list[Column], chosen: Indices
) -> tuple[Near, str]:
    """Near rows by the true dissimilarity where that can be had, and words for any other case."""
    if embedding is None:
        near, is_exact = _by_space(placed, chosen, N_SIMILAR + 1)
        return near, "" if is_exact else "Only rows of the nearest cells were compared."
    values = np.column_stack([part(column.values, chosen) for column in features]).astype(np.float64)
    if embedding.metric != PRECOMPUTED:
        (places, lengths), _ = _by_space(placed, chosen, _WARPED_CANDIDATES)
        for row, others in enumerate(places):
            if (known := others >= 0).any():
                lengths[row, known] = warping_distances(
                    values[[row]], values[others[known]], embedding.metric
                )
        few = len(chosen) <= _WARPED_CANDIDATES
        return (places, lengths), "" if few else "Only rows that the map holds to be near were compared."
    if is_own_square(features):
        return (np.tile(np.arange(len(chosen)), (len(chosen), 1)), values[:, chosen]), ""
    near, _ = _by_space(placed, chosen, N_SIMILAR + 1)
    return near, "The table has no distances among these rows, so they are the map's estimates."


def _scaled_columns(som: SOM, placed: Placed, columns: list[Column], chosen: Indices) -> Iterator[Payload]:
    """A column that is transformed together with others has its `points`, one for each listed row."""
    schema, space = som.features_, som.space_
    joint = {own for transform in schema.transforms if transform.JOINT for own in transform.columns}
    rows = placed.source.take(chosen).all_rows() if joint else np.empty(0)
    for own, place in enumerate(p for p, column in enumerate(columns) if column.role == "feature"):
        span = schema.span(own)
        one = {"place": place, "scales": space.scale[span].tolist(), "share": space.shares[span].sum()}
        if own in schema.categories:
            one["categories"] = schema.categories[own]
        elif own in joint:
            one["points"] = coarse(rows[:, span.start])
        yield one


def _by_space(placed: Placed, chosen: Indices, k: int) -> tuple[Near, bool]:
    """Each chosen row's `k` nearest among them, itself too, and whether all pairs were compared."""
    cells = np.asarray(placed.winners[chosen])
    places, lengths = np.full((len(chosen), k), -1), np.full((len(chosen), k), np.inf)
    if not len(on_map := np.flatnonzero(cells >= 0)):
        return (places, lengths), True
    rows = PlacedRows(placed.search, Source(placed.source.take(chosen[on_map]).all_rows()), cells[on_map])
    values = rows.all_completed()
    most = max(_MOST_DIFFERENCES // values.size, _FEWEST_CANDIDATES)
    for asking, candidates in _searches(rows, most):
        search, count = Search(values[candidates], rows.search.space), min(k, len(candidates))
        found, apart = search.winners(rows.source.take(asking), count)
        places[on_map[asking], :count] = np.where(found < 0, -1, on_map[candidates[found]])
        lengths[on_map[asking], :count] = apart
    return (places, lengths), most >= len(rows)


def _searches(rows: PlacedRows, most: int) -> Iterator[tuple[Indices, Indices]]:
    """Sets of rows, each with the `most` rows to compare them with: all, or those of the nearest units."""
    if most >= len(rows):
        yield np.arange(len(rows)), np.arange(len(rows))
        return
    cells, places = np.unique(rows.winners, return_inverse=True)
    codebook = rows.search.codebook[cells]
    by_cell = np.split(np.argsort(places, kind="stable"), np.bincount(places).cumsum()[:-1])
    near, _ = Search(codebook, rows.search.space).winners(Source(codebook), min(len(cells), most))
    for cell, (asking, order) in enumerate(zip(by_cell, near, strict=True)):
        others = (by_cell[other] for other in order if other not in (cell, -1))
        yield asking, np.concatenate([asking, *others])[:most]
