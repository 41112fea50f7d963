"""The epochs of a batch run: the radius of each, the rows that it looks at, and how far it moves the units.

A neighbourhood averages over many units. The wider it is, the fewer rows it needs for each, the fewer
features, and the sooner the map comes to rest.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..engine.source import Source
from ..types import Floats
from .finish import FINISHING_RADIUS
from .plan import Plan
from .subspace import N_AXES, Subspace, subspace_for

_N_ORDERING, _N_FINISHING = 16, 7
_N_WITH_ALL_FEATURES = 2
_LOST_FOR_ONE_MORE = 1 / 4  # of the variance, by the subspace
_AXES_PER_UNIT = 4  # a subspace with this many holds the map so well that one such epoch is enough
_LINGERING = 1.6  # the power by which the epochs crowd towards the end of the schedule
# Successive over-relaxation: a batch epoch goes only part of the way, and any step below 2 still converges.
_LONGEST_STEP = 1.8
_LONGEST_FINISHING_STEP = 1.6  # shorter, since the pulls on neighbours change from one epoch to the next
_STEP_DECREMENT = 0.3
# A job within both of these limits takes too little time for any shortcut.
_FEW_ROWS, _FEW_TERMS = 8192, 10**8
_ROWS_PER_UNIT, _FEWEST_ROWS = 10, 2048
_FREE_SHARE = 1 / 8  # of the rows: beside the passes over all of them, it costs little
_POOLED_ROWS_PER_UNIT, _FEWEST_POOLED_ROWS = 40, 16384


class Epoch(NamedTuple):
    """One batch epoch. `step` multiplies the way that the units would move."""

    radius: float
    rows: Source
    step: float = 1.0
    pullers: Source | None = None  # in a finishing epoch, the rows that pull on their winner's neighbour
    subspace: Subspace | None = None  # where the rows are projections


def full_epochs(source: Source, radii: Floats) -> list[Epoch]:
    """Kohonen's plain batch map: every row in every epoch."""
    return [Epoch(radius, source) for radius in radii]


class AutomaticEpochs:
    """What ``n_epochs="auto"`` means for these rows.

    Samples depend on no seed, and come from one pool, so that files and clusters are asked only once.
    `place` puts new rows where the source's are worked on.
    """

    def __init__(self, source: Source, plan: Plan, place: Callable[[Source], Source] | None = None) -> None:
        self._source, self._plan, self._place = source, plan, place
        n_terms = source.n_rows * source.n_features * plan.grid.n_units
        self._is_small = source.n_rows <= _FEW_ROWS and n_terms <= _FEW_TERMS

    def ordering(self, is_all: bool) -> list[Epoch]:
        """The epochs in which the radius falls. If they are all of the run, they end on all the rows."""
        plan, left = self._plan, np.linspace(1, 0, _N_ORDERING)
        radii = plan.schedule.values(plan.radius, 1 - left**_LINGERING, 2)
        # A start may be anywhere, and the last epoch leaves each unit a mean of rows.
        steps = [1.0, *[1.0 if plan.repels else _LONGEST_STEP] * (_N_ORDERING - 2), 1.0]
        pool, subspace = self._pool if self._subspace is None else self._subspace.rows, self._subspace
        sample = cache(lambda n_rows: self._sample(pool, n_rows))
        epochs = [
            Epoch(radius, sample(self._rows_for(radius)), step, subspace=subspace)
            for radius, step in zip(radii.tolist(), steps, strict=True)
        ]
        if is_all:
            epochs[-_N_WITH_ALL_FEATURES:] = full_epochs(self._source, radii[-_N_WITH_ALL_FEATURES:])
        return epochs

    def finishing(self) -> list[Epoch]:
        """For a map in order. The steps shorten to 1 and then once more, and the last sees every row."""
        epochs, is_held = [], bool(self._subspace and _AXES_PER_UNIT * self._plan.grid.n_units <= N_AXES)
        n_more = int(self._subspace.lost / _LOST_FOR_ONE_MORE) if self._subspace else 0
        n_with_all = 1 if is_held else _N_WITH_ALL_FEATURES + n_more
        for n_left in range(_N_FINISHING, 0, -1):
            subspace = self._subspace if n_left > n_with_all else None
            pool = subspace.rows if subspace else self._pool
            step = min(1 + (n_left - 2) * _STEP_DECREMENT, _LONGEST_FINISHING_STEP)
            step = max(step, is_held)  # part of a step would give the units only part of their detail
            epochs.append(Epoch(FINISHING_RADIUS, pool if n_left > 1 else self._source, step, pool, subspace))
        return epochs

    @cached_property
    def _pool(self) -> Source:
        n_rows = max(_POOLED_ROWS_PER_UNIT * self._plan.grid.n_units, _FEWEST_POOLED_ROWS)
        return self._sample(self._source, n_rows)

    @cached_property
    def _subspace(self) -> Subspace | None:
        return (
            subspace_for(self._pool, self._plan, self._place) if self._place and not self._is_small else None
        )

    def _rows_for(self, radius: float) -> int:
        """A quarter as many for each doubling of the radius, so that several epochs share a sample."""
        deviation = radius if self._plan.neighborhood == "gaussian" else radius / 2
        n_doublings = int(np.log2(max(deviation, 1)))
        most = max(_ROWS_PER_UNIT * self._plan.grid.n_units, int(_FREE_SHARE * self._source.n_rows))
        return max(min(most, self._pool.n_rows) // 4**n_doublings, _FEWEST_ROWS)

    def _sample(self, source: Source, n_rows: int) -> Source:
        if self._is_small or 2 * n_rows > source.n_rows:
            return source
        return source.sample_by_weight(n_rows).ready_for_many_passes()
