"""A codebook laid out for the online kernel, and the way back."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..grid import Grid
from ..types import Floats, Indices
from .buffers import aligned
from .kernels.online import Lesson, Sheet, learn
from .kernels.vector import LANES
from .space import Space

# Distances this far below the codebook's size leave float32 too few digits for a small step.
_FLOAT32_RESOLUTION = 1e-4
_MOST_PULLS_TO_KEEP = 1 << 15


class Learner:
    """Takes Kohonen's steps on a copy of `codebook`.

    Parameters
    ----------
    extent : (2, n_features), the least and greatest values among the rows to come
    confine : whether to hold the weights within `extent`, as a neighbourhood that repels needs
    dtype : the precision to begin with; float32 gives way to float64 where the data need it
    """

    def __init__(
        self, codebook: Floats, space: Space, grid: Grid, extent: Floats, confine: bool, dtype: DTypeLike
    ) -> None:
        if codebook.shape != (grid.n_units, len(space.scale)):
            raise ValueError(f"A codebook of shape {codebook.shape} does not fit the grid and the features.")
        self._start, self._space, self._grid = space.normalize_units(codebook), space, grid
        self._params, self._zoom = space.params_around(self._start, extent)
        if space.metric == "cosine":
            self._params.origin[:] = 0
        # A feature of weight 0 must still learn: it gets a scale too small to sway any winner.
        scale, sizes = (
            self._params.scale,
            np.abs(np.vstack([self._start, extent]) - self._params.origin).max(axis=0),
        )
        scale[scale == 0] = 1e-12 / np.where(sizes > 0, sizes, 1)[scale == 0]
        self._limits = self._scaled(extent if confine and space.metric != "cosine" else extent[:0])
        self._conscience, self._first_wins = (0.0, 0.0), np.empty(0)
        self._lay_out(dtype)

    def wake_conscience(self, wins: Floats, memory: float, bias: float) -> None:
        """From now on follow DeSieno's rule, from these shares of the wins, with B and C as given."""
        zoom = self._zoom ** (2 if self._space.metric == "euclidean" else 1)
        self._conscience, self._first_wins = (float(memory), float(bias * zoom)), wins
        self._lay_out(self._sheet.weights.dtype)

    @property
    def wins(self) -> Floats:
        return self._sheet.wins.ravel()[: len(self._start)].astype(np.float64)

    def present(self, rows: NDArray[np.floating], rates: Floats, stages: Indices, profiles: Floats) -> Floats:
        """Learn from each row in turn, and return how far each was from its winner.

        Row i has the learning rate ``rates[i]``, and the neighbourhood ``profiles[stages[i]]``, given at
        each of the grid's distinct distances.
        """
        n_distances = len(self._grid.offset_distances[0])
        if rows.shape != (len(rates), len(self._space.scale)) or len(stages) != len(rates):
            raise ValueError("Each step needs a row, a rate and a stage.")
        if profiles.shape[1] != n_distances or not 0 <= stages.min() <= stages.max() < len(profiles):
            raise ValueError("Each stage needs a profile over the grid's distances.")
        dtype, errors = self._sheet.weights.dtype, np.empty(len(rows))
        # Units that would hardly move are better left still: the sweep then only reads them.
        audible = np.where(np.abs(profiles) < (1e-6 if dtype == np.float32 else 1e-100), 0, profiles)
        before = self._sheet.weights.copy() if dtype == np.float32 else None
        lesson = Lesson(rates.astype(dtype), stages, audible.astype(dtype), *self._conscience)
        learn(self._space.normalize(rows), self._params, self._sheet, lesson, errors)
        if before is not None and len(rows) >= 64 and self._too_fine(errors[-64:]):
            self._sheet.weights[:] = before
            self._start, self._first_wins = self.codebook(), self.wins
            self._lay_out(np.float64)
            return self.present(rows, rates, stages, profiles)
        return errors / self._zoom

    def codebook(self) -> Floats:
        """The codebook now, in the user's own units. Whatever has not moved keeps all its digits."""
        n_units, n_features = self._start.shape
        now = self._sheet.weights.transpose(0, 2, 1).reshape(-1, n_features)[:n_units]
        moved = now != self._scaled(self._start).astype(now.dtype)
        return np.where(moved, now / self._params.scale + self._params.origin, self._start)

    def _too_fine(self, errors: Floats) -> bool:
        resolution = _FLOAT32_RESOLUTION ** (2 if self._space.metric == "cosine" else 1)
        return bool((errors < resolution).mean() > 0.5)

    def _scaled(self, values: Floats) -> Floats:
        return (values - self._params.origin) * self._params.scale

    def _lay_out(self, dtype: DTypeLike) -> None:
        n_units, n_features = self._start.shape
        n_blocks = -(-n_units // LANES)
        numbers = np.arange(n_blocks * LANES).reshape(n_blocks, LANES)
        units = numbers.clip(max=n_units - 1)
        weights = aligned((n_blocks, n_features, LANES), dtype)
        weights[:] = self._scaled(self._start)[units].transpose(0, 2, 1)
        offsets = self._grid.offset_distances[1]
        n_strips = self._grid.shape[1] * self._grid.row_period
        n_strips *= n_strips * n_units <= _MOST_PULLS_TO_KEEP
        self._sheet = Sheet(
            weights=weights,
            numbers=units.astype(dtype),
            padding=np.where(numbers < n_units, 0, np.inf).astype(dtype),
            limits=self._limits.astype(dtype),
            offsets=offsets,
            by_offset=np.zeros(offsets.size + LANES, dtype),
            strips=np.zeros((max(n_strips, 1), 2 * n_units + LANES), dtype),
            strip_stages=np.empty(n_strips, np.intp),
            inputs=np.zeros((2, n_features), dtype),
            scores=np.zeros(numbers.shape, dtype),
            wins=self._first_wins[units if len(self._first_wins) else units[:0]].astype(dtype),
        )
