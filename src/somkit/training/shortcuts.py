"""Which rows each epoch of a batch run looks at.

A neighbourhood averages over many units, and the wider it is, the fewer rows it needs for each.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.source import Source
from .plan import Plan

Floats = NDArray[np.float64]

_FEWEST_ROWS_TO_SAMPLE = 8192
_ROWS_PER_UNIT = 40
_ROWS_PER_UNIT_BEFORE_FULL_EPOCHS = 12  # those mend what a smaller sample leaves
_FEWEST_POOLED_ROWS = 16384
_FEWEST_ROWS = 2048
# Beside the passes over all rows, this share of them costs nothing to speak of.
_FREE_SHARE = 1 / 8


class Epoch(NamedTuple):
    radius: float
    rows: Source


def full_epochs(source: Source, radii: Floats) -> list[Epoch]:
    source = replace(source, n_passes=len(radii))
    return [Epoch(radius, source) for radius in radii]


class Shortcuts:
    """Samples depend on no seed, and come from one pool, so that files and clusters are asked only once."""

    def __init__(self, source: Source, plan: Plan) -> None:
        self.source, self._plan = source, plan
        self.apply = source.n_rows > _FEWEST_ROWS_TO_SAMPLE

    @cached_property
    def pool(self) -> Source:
        """Enough rows for any radius."""
        return _sample(self.source, max(_ROWS_PER_UNIT * self._plan.grid.n_units, _FEWEST_POOLED_ROWS))

    def epochs(self, radii: Floats, n_full: int) -> list[Epoch]:
        """An epoch for each radius, the last `n_full` on all rows."""
        n_sampled = max(len(radii) - n_full, 0) * self.apply
        per_unit = _ROWS_PER_UNIT_BEFORE_FULL_EPOCHS if n_full else _ROWS_PER_UNIT
        sizes = [self._size(radius, per_unit) for radius in radii[:n_sampled]]
        sizes += [None] * (len(radii) - n_sampled)
        sources = {
            size: replace(_sample(self.pool, size) if size else self.source, n_passes=count)
            for size, count in Counter(sizes).items()
        }
        return [Epoch(radius, sources[size]) for radius, size in zip(radii, sizes, strict=True)]

    def _size(self, radius: float, per_unit: int) -> int | None:
        """It changes only as the radius halves, so that several epochs share the preparing of a sample."""
        deviation = radius if self._plan.neighborhood == "gaussian" else radius / 2
        free = min(int(_FREE_SHARE * self.source.n_rows), self.pool.n_rows)
        most = max(per_unit * self._plan.grid.n_units, free)
        size = max(most // 4 ** int(np.log2(max(deviation, 1))), _FEWEST_ROWS)
        return size if 2 * size <= self.source.n_rows else None


def _sample(source: Source, n_rows: int) -> Source:
    if 2 * n_rows > source.n_rows:
        return source
    return source.sample_by_weight(n_rows, np.random.default_rng(0)).ready_for_many_passes()
