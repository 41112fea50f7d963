"""What the page needs to list the rows most like a given one.

script/distances.js measures the distances that have a kernel. For all others the nearest rows are found here.
"""

from collections.abc import Iterator

import numpy as np

from ..clustering.rows import Placed, Rows
from ..engine.search import Search
from ..engine.source import Source
from ..estimators.som import SOM
from ..types import Indices
from .columns import Column
from .packing import Payload, coarse

N_SIMILAR = 8
_MOST_DIFFERENCES = 200_000_000  # pairs of rows times features: about a second's work
_FEWEST_CANDIDATES = 200


def is_measured_in_page(som: SOM) -> bool:
    """Whether the page can work out the map's distance from the values that it lists."""
    return som.space_.has_kernel and not som.features_.embedding


def distances(som: SOM, placed: Placed, columns: list[Column], chosen: Indices) -> Payload:
    """The map's metric and its scaled columns or, for another distance, each listed row's nearest rows."""
    scaled = [] if som.features_.embedding else list(_scaled_columns(som, placed, columns, chosen))
    found: Payload = {"metric": som.space_.metric, "columns": scaled, "nSimilar": N_SIMILAR}
    return found if is_measured_in_page(som) else found | _nearest(placed, chosen)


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


def _nearest(placed: Placed, chosen: Indices) -> Payload:
    """For each listed row, the places of the nearest others and their distances; -1 where there are none."""
    cells = np.asarray(placed.winners[chosen])
    on_map = np.flatnonzero(cells >= 0)
    nearest, lengths = np.full((len(chosen), N_SIMILAR), -1), np.zeros((len(chosen), N_SIMILAR))
    rows = Rows(placed.search, Source(placed.source.take(chosen[on_map]).all_rows()), cells[on_map])
    values = rows.all_completed()
    most = max(_MOST_DIFFERENCES // max(values.size, 1), _FEWEST_CANDIDATES)
    for asking, candidates in _searches(rows, most) if len(rows) > 1 else ():
        k = min(N_SIMILAR + 1, len(candidates))
        found, apart = Search(values[candidates], rows.search.space).winners(rows.source.take(asking), k)
        found = np.where(found < 0, -1, on_map[candidates[found]])
        others = np.argsort(found == on_map[asking, None], axis=1, kind="stable")[:, :-1]
        nearest[on_map[asking], : k - 1] = np.take_along_axis(found, others, axis=1)
        lengths[on_map[asking], : k - 1] = np.take_along_axis(apart, others, axis=1)
    return {"nearest": nearest, "distances": coarse(lengths, 11), "partial": most < len(rows)}


def _searches(rows: Rows, most: int) -> Iterator[tuple[Indices, Indices]]:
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
