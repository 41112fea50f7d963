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
_FEWEST_POOLED_ROWS = 16384
_FEWEST_ROWS = 2048
# Beside the passes over all rows, this share of them costs nothing to speak of.
_FREE_SHARE = 1 / 8
_N_FINISHING = 8
FINISHING_RADIUS = 0.35
# Moments of an even schedule. Short last strides fit the rows better, but a narrow neighbourhood
# then lets the map crinkle.
_BRIEF_MOMENTS = [0, 2, 4, 5, 6, 7, 8, 9, 10, 11]
_BRIEF_MOMENTS_IF_NARROW = [0, 3, 6, 8, 9, 10, 11, 12, 14, 16]
_NARROW_RADIUS = 0.8
# Near their own radius, two finishing epochs before the last one lower both errors.
_RADII_TO_FINISH = 0.25, 0.4
_BRIEF_MOMENTS_IF_FINISHED = [0, 2, 3, 4, 5, 6, 7, 8, 9, 9]
_BRIEF_ROWS_PER_UNIT = 12


class Epoch(NamedTuple):
    radius: float
    rows: Source
    pullers: Source | None = None  # in a finishing epoch, the rows that pull on their winner's neighbour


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

    def sampled_epochs(self, radii: Floats, n_full: int) -> list[Epoch]:
        """An epoch for each radius: the last `n_full` on all rows, the others on a generous sample."""
        return self._epochs(radii, n_full, _ROWS_PER_UNIT)

    def finishing_epochs(self) -> list[Epoch]:
        """For a map that is in order. The last sees every row."""
        sample = replace(self.pool, n_passes=_N_FINISHING)
        last = sample if self.pool is self.source else self.source
        return [Epoch(FINISHING_RADIUS, rows, sample) for rows in [sample] * (_N_FINISHING - 1) + [last]]

    def brief_run(self) -> list[Epoch]:
        """A whole Gaussian run: small samples at first, whose faults the later, full epochs mend."""
        plan, (least, most) = self._plan, _RADII_TO_FINISH
        if least <= plan.radius[1] < most and plan.grid.n_units > 2:
            *early, first, second, last = self._radii(_BRIEF_MOMENTS_IF_FINISHED)
            plain = self._epochs(np.array([*early, last]), n_full=2, per_unit=_BRIEF_ROWS_PER_UNIT)
            sample = replace(self.pool, n_passes=2)
            return [*plain[:-1], Epoch(first, sample, sample), Epoch(second, sample, sample), plain[-1]]
        moments = _BRIEF_MOMENTS_IF_NARROW if plan.radius[1] < _NARROW_RADIUS else _BRIEF_MOMENTS
        return self._epochs(self._radii(moments), n_full=3, per_unit=_BRIEF_ROWS_PER_UNIT)

    def _radii(self, moments: list[int]) -> Floats:
        return self._plan.radii(moments[-1] + 1)[moments]

    def _epochs(self, radii: Floats, n_full: int, per_unit: int) -> list[Epoch]:
        sizes = [self._size(radius, per_unit) for radius in radii[: len(radii) - n_full]] + [None] * n_full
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
        return size if self.apply and 2 * size <= self.source.n_rows else None


def _sample(source: Source, n_rows: int) -> Source:
    if 2 * n_rows > source.n_rows:
        return source
    return source.sample_by_weight(n_rows).ready_for_many_passes()
