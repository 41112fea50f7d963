"""Pivots: points amid groups of rows, around which few units can win.

Any points give the right winners. Good ones make the shortlists short, and since they depend on the
rows alone, they serve every epoch of a fit.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .buffers import reused
from .index import Layout, scratch_for
from .kernels.exact import EUCLIDEAN
from .kernels.seeding import centre, seed
from .kernels.shortlist import N_RINGS, sort_rows
from .kernels.vector import LANES
from .source import Block, Source
from .space import Space

Floats = NDArray[np.float64]

_MOST_PIVOTS = 256
_MOST_ENTRIES = 1 << 22
_FEWEST_ROWS_PER_PIVOT = 5
_RING_QUANTILES = np.array([0.25, 0.5, 0.7, 0.85, 0.93, 0.98])
# Rows are sorted within stretches that the cache can hold. But each run of rows with one pivot ends
# in a tile that is half empty.
_STRETCH_BYTES = 1 << 17
_FEWEST_ROWS_IN_A_RUN = 5 * LANES
# The order of the rows takes two bytes each.
_MOST_ROWS_TO_REMEMBER = 1 << 25


@dataclass
class Pivots:
    """The pivots of one source, and the order that they give its blocks."""

    points: Floats  # in the user's own units
    shares: Floats  # of the rows
    radii: Floats  # how far each one's rows typically are, in the scaled space
    has_missing: bool
    layout: Layout
    rings: NDArray[np.float32]  # the scores at which the rings around a pivot begin
    run: int
    _tours: dict[tuple[int, int], Any] = field(default_factory=dict)

    def tour(self, block: Block) -> tuple[NDArray[np.uint16], NDArray[np.uint32], int]:
        """What a `RowOrder` of the block holds."""
        n_rows, row_bytes, layout = len(block.rows), block.rows[0].nbytes, self.layout
        if (tour := self._tours.get((block.start, n_rows))) is not None:
            return tour
        stretch = max(_STRETCH_BYTES // row_bytes, self.run * len(self.points)) // LANES * LANES
        keys = reused("keys", (2, n_rows), np.uint16)
        counts = np.zeros(-(-n_rows // stretch) * len(self.points) * N_RINGS, np.uint32)
        rows, frame = layout.framed(block.rows)
        scratch = scratch_for(len(self.points), rows.shape[1], 1)
        sort_rows(rows, frame, layout.ruler, layout.points, self.rings, stretch, scratch, keys, counts)
        lead = stretch if stretch * row_bytes <= 16 * _STRETCH_BYTES else 0
        tour = keys[1].copy(), counts[N_RINGS - 1 :: N_RINGS].copy(), lead
        if block.source and block.source.n_passes > 1 and block.start < _MOST_ROWS_TO_REMEMBER:
            self._tours[block.start, n_rows] = tour
        return tour


def choose_pivots(source: Source, sample: Any, space: Space, n_units: int, budget: float) -> Pivots | None:
    """Pivots for rows like `sample`, if a row would then cost less than scoring `budget` units."""
    few = sample[:15].astype(np.float64)
    ruler, zoom = space.ruler_around(np.where(np.isnan(few), 0, few))
    columns = np.empty(sample.shape[::-1], np.float32)
    np.multiply(sample - ruler.origin.astype(sample.dtype), ruler.scale, out=columns.T, casting="same_kind")
    if has_missing := not np.abs(columns).max() < 1e6:
        columns[np.abs(columns) > 1e6] = np.nan  # a far cell is no place for a pivot
    most = max(1, min(len(sample) // _FEWEST_ROWS_PER_PIVOT, _MOST_PIVOTS, _MOST_ENTRIES // n_units))
    rows_per_list = 8 + 500 / (source.n_features + 4)  # each pass queues all units for each pivot
    price = 1 / (source.n_passes * n_units) + rows_per_list / source.n_rows + 1 / 4000
    waste = LANES / 2 * source.count_blocks(n_units * source.n_features) / source.n_rows
    homes, work = np.empty(len(sample), np.uint32), np.empty((4, len(sample)), np.float32)
    count, cost = seed(columns, most, price, waste, work, homes)
    if cost * n_units > budget:
        return None

    means, squares = np.zeros((len(columns), count)), np.zeros(len(sample))
    centre(columns, homes, means, np.empty(count), squares)
    points = means.T / np.where(ruler.scale > 0, ruler.scale, np.inf) + ruler.origin
    sizes = np.bincount(homes, minlength=count)
    return Pivots(
        points,
        sizes / len(sample),
        np.sqrt(np.bincount(homes, squares, count) / np.maximum(sizes - 1, 1)) / zoom,
        has_missing,
        Layout(points, ruler._replace(metric=EUCLIDEAN)),
        np.sort(squares)[(_RING_QUANTILES * len(sample)).astype(np.intp)].astype(np.float32),
        max(_FEWEST_ROWS_IN_A_RUN, n_units // 8),
    )
