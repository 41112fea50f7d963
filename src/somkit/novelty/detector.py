"""A row's novelty: its distance from normal, with its recent history, as a rank among normal rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..engine.chi_square import ErrorSource
from ..engine.source import Block, Source, refuse_infinity
from ..engine.threads import serial_blas
from ..types import Floats, Indices, Mask, Rows, State
from .distance import FARTHEST, MixtureDistance, stored_numbers
from .history import checked_window, moving_mean

UNUSUAL = 0.99  # 1% of normal rows score more
UNFAMILIAR_SHARE = 0.3  # of unusual rows, from which the map does not stand for a table
LEADING_SHARE = 0.15  # of a row's novelty, from which a column is named for it
_TAIL_POWER = 4
_SERIAL_RUN = 3


@dataclass(frozen=True)
class Detector:
    """What a map knows of normal rows. `calibration` makes it.

    Under a window it keeps two charts, and goes by the higher. One has the recent rows' distances, in which
    a rise in noise stands out, and the other the distance of their mean, in which a lasting shift does.

    Attributes
    ----------
    of_rows, of_means : the distance of a row, and under a window that of the mean of a window's rows
    normal : the `distances` of normal rows that those were not learned from
    balance : what the second chart is multiplied by, so that both have one alarm line
    correlation_time : how many consecutive normal rows are worth one independent row
    """

    of_rows: MixtureDistance
    normal: Floats = field(default_factory=lambda: np.empty(0))
    window: int = 1
    of_means: MixtureDistance | None = None
    balance: float = 1.0
    correlation_time: float = 1.0

    @property
    def memory(self) -> int:
        """How many earlier rows a row's score depends on."""
        return 2 * (self.window - 1)

    @property
    def run_length(self) -> int:
        """How many alarms in a row one chance event may raise."""
        return max(self.window, _SERIAL_RUN if self.correlation_time > 1 else 1)

    @property
    def is_plain(self) -> bool:
        """Whether it goes by the map's own distance."""
        return self.of_rows.is_plain and self.window == 1

    def scores(self, source: Source, previous: Rows | None = None) -> Floats:
        """Each row's novelty, from 0 to 1; NaN for a row with no usable value.

        `previous` are the rows just before these, of which a window needs the last `memory`.
        """
        return self._each(np.empty(source.n_rows), source, previous, self.rank)

    def alarms(self, source: Source) -> Mask:
        """Whether each row is `UNUSUAL`."""
        return self._each(np.empty(source.n_rows, bool), source, None, lambda found: found > self.limit)

    def distances(self, source: Source) -> Floats:
        """How far each row lies from normal."""
        return self._each(np.empty(source.n_rows), source, None, np.asarray)

    def remembered(self, source: Source, previous: Rows | None = None) -> Rows:
        """The `previous` for the rows that come after these."""
        last = source.block(max(source.n_rows - self.memory, 0), source.n_rows).rows
        return last if previous is None else np.vstack([previous, last])[-self.memory :]

    def rank(self, distances: Floats) -> Floats:
        """The share of `normal` below each distance, joined smoothly, and rising towards 1 beyond it."""
        known, ranks = self._ranks
        scores = np.interp(distances, known, ranks)
        beyond = ~(distances <= known[-1])  # with NaN, which `interp` loses where one distance is known
        scores[beyond] = 1 - (1 - ranks[-1]) * (known[-1] / distances[beyond]) ** _TAIL_POWER
        return scores

    @cached_property
    def limit(self) -> float:
        """The distance past which a row is `UNUSUAL`."""
        known, ranks = self._ranks
        beyond = max((1 - ranks[-1]) / (1 - UNUSUAL), 1) ** (1 / _TAIL_POWER)
        return float(np.interp(UNUSUAL, ranks, known) * beyond)

    def unusual_under(self, earlier: Detector | None) -> float | None:
        """The share of its normal rows that `earlier` finds unusual; None if that measures otherwise."""
        if earlier is None or earlier.of_rows is not self.of_rows:
            return None
        return float((self.normal > earlier.limit).mean())

    def column_shares(self, source: Source, owners: Indices, previous: Rows | None = None) -> Floats:
        """Each column's share of each row's `contributions`. `owners` gives the column of each feature."""

        def shares(rows: Rows) -> Floats:
            parts = self.of_rows.contributions(rows, owners)
            unusable = np.isnan(parts[:, 0])
            parts = self._recent(parts)
            if self.of_means is not None:
                noise, shift = self.charts(rows)
                of_means = self._recent(self.of_means.contributions(moving_mean(rows, self.window), owners))
                parts = np.where((shift * self.balance > noise)[:, None], of_means, parts)
            parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
            parts[unusable] = np.nan
            return parts

        return self._fill(np.empty((source.n_rows, owners[-1] + 1)), source, previous, shares)

    def charts(self, rows: Rows) -> tuple[Floats, Floats]:
        """The heights of both charts for consecutive rows, before the `balance`."""
        shift = np.full(len(rows), np.nan)
        if self.of_means is not None:
            shift = self.of_means.lengths(moving_mean(rows, self.window))
        return self.smoothed(self.of_rows.lengths(rows)), self.smoothed(shift, self.balance)

    def higher(self, noise: Floats, shift: Floats) -> Floats:
        return np.maximum(noise, np.nan_to_num(shift) * self.balance)

    def smoothed(self, lengths: Floats, factor: float = 1) -> Floats:
        """Their root mean square over the window. Where it lacks rows, it has usual ones."""
        usual = np.median(self.normal) / factor if len(self.normal) else np.nan
        padded = np.concatenate([np.full(self.window - 1, usual), lengths.clip(0, FARTHEST)])
        squares = moving_mean(np.where(np.isnan(padded), usual, padded) ** 2, self.window)
        return np.where(np.isnan(lengths), np.nan, np.sqrt(squares[self.window - 1 :]))

    def _recent(self, parts: Floats) -> Floats:
        if self.window == 1:
            return parts
        return np.where(np.isnan(means := moving_mean(parts, self.window)), parts, means)

    def _each[T: np.generic](
        self, found: NDArray[T], source: Source, previous: Rows | None, then: Callable[[Floats], NDArray[T]]
    ) -> NDArray[T]:
        """`found`, filled with what `then` makes of the distances."""
        # The search has its own ways for sparse rows and devices, but would weigh cells by their errors.
        if self.is_plain and not isinstance(source, ErrorSource):
            return then(self.of_rows.search.winners(source)[1][:, 0])
        if self.window == 1:
            return self._fill(found, source, None, lambda rows: then(self.of_rows.lengths(rows)))
        return self._fill(found, source, previous, lambda rows: then(self.higher(*self.charts(rows))))

    def _fill[T: np.generic](
        self, found: NDArray[T], source: Source, previous: Rows | None, measure: Callable[[Rows], NDArray[T]]
    ) -> NDArray[T]:
        def fill(block: Block) -> int:
            refuse_infinity(rows := block.rows)
            if self.window > 1:
                rows = source.block(max(block.start - self.memory, 0), block.span.stop).rows
                if previous is not None and block.start < self.memory:
                    rows = np.vstack([previous[block.start - self.memory :], rows])
            found[block.span] = measure(rows)[-len(block.rows) :]
            return 0

        with serial_blas():
            source.total(fill, self.of_rows.centres.size, "Measuring novelty")
        return found

    @cached_property
    def _ranks(self) -> tuple[Floats, Floats]:
        known, counts = np.unique(np.append(self.normal, 0), return_counts=True)
        return known, (np.cumsum(counts) - counts) / (len(self.normal) + 1)

    def to_state(self) -> State:
        return {name: vars(self)[name] for name in ("normal", "window", "balance", "correlation_time")} | {
            "of_rows": self.of_rows.to_state(),
            "of_means": self.of_means and self.of_means.to_state(),
        }

    @classmethod
    def from_state(cls, state: State, n_features: int) -> Self:
        """The inverse of `to_state`, for a map of `n_features`. It refuses what does not fit."""
        return cls(
            MixtureDistance.from_state(state["of_rows"], n_features),
            stored_numbers(state, "normal", (len(state["normal"]),), least=0),
            checked_window(state["window"]),
            state["of_means"] and MixtureDistance.from_state(state["of_means"], n_features),
            float(stored_numbers(state, "balance", (), least=1e-300)),
            float(stored_numbers(state, "correlation_time", (), least=1)),
        )
