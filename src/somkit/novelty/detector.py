"""A row's distance from the normal rows, its rank among theirs, and the columns behind it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..engine.block_space import BlockSpace, space_from_state
from ..engine.search import Search
from ..engine.source import Block, Source, as_kernel_rows, refuse_infinity
from ..engine.space import Space
from ..engine.threads import serial_blas
from .history import moving_mean, with_history

Floats = NDArray[np.float64]
Rows = NDArray[np.floating]

UNUSUAL = 0.99  # 1% of normal rows score more
UNFAMILIAR_SHARE = 0.3  # of unusual rows, from which the map does not stand for a table
LEADING_SHARE = 0.15  # of a row's novelty, from which a column is named for it
_FARTHEST = 1e100  # its square is still a number
_TAIL_POWER = 4
_SERIAL_RUN = 3
_MOST_SOLVED_CELLS = 1 << 22


@dataclass(frozen=True)
class Detector:
    """What a map knows of normal rows. `calibration` makes it.

    Attributes
    ----------
    space : the metric and the scaling
    centres : (n_centres, n_features), the means of the normal rows around the units that won some
    normal : the `distances` of normal rows that the rest was not learned from
    whitening : (n_features, n_features) or None; it makes scaled residuals uncorrelated, of variance 1
    spreads : like `centres`, or None; the usual size of a residual, after any whitening
    window : the rows of history; above 1 the features are those of `history.with_history`
    correlation_time : how many consecutive normal rows are worth one independent row
    """

    space: Space
    centres: Floats
    normal: Floats = field(default_factory=lambda: np.empty(0))
    whitening: Floats | None = None
    spreads: Floats | None = None
    window: int = 1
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
        return self.whitening is None and self.spreads is None and self.window == 1

    def scores(self, source: Source, previous: Rows | None = None) -> Floats:
        """Each row's novelty, from 0 to 1; NaN for a row with no usable value.

        `previous` are the rows just before these, of which a window needs the last `memory`.
        """
        return self.rank(self.distances(source, previous))

    def remembered(self, source: Source, previous: Rows | None = None) -> Rows:
        """The `previous` for the rows that come after these."""
        last = source.block(max(source.n_rows - self.memory, 0), source.n_rows).rows
        return last if previous is None else np.vstack([previous, last])[-self.memory :]

    def alarms(self, source: Source) -> NDArray[np.bool_]:
        """Whether each row is `UNUSUAL`."""
        if self.is_plain:
            return self.scores(source) > UNUSUAL
        found = np.empty(source.n_rows, bool)
        self._fill(found, source, None, lambda rows: self.rank(self.smoothed(self._lengths(rows))) > UNUSUAL)
        return found

    def distances(self, source: Source, previous: Rows | None = None) -> Floats:
        """How far each row lies from its nearest centre, by any whitening and spreads."""
        if self.is_plain:
            return self._search.winners(source)[1][:, 0]
        found = np.empty(source.n_rows)
        self._fill(found, source, previous, lambda rows: self.smoothed(self._lengths(rows)))
        return found

    def rank(self, distances: Floats) -> Floats:
        """The share of `normal` below each distance, joined smoothly, and rising towards 1 beyond it."""
        known, ranks = self._ranks
        scores = np.interp(distances, known, ranks)
        beyond = ~(distances <= known[-1])  # with NaN, which `interp` loses where one distance is known
        scores[beyond] = 1 - (1 - ranks[-1]) * (known[-1] / distances[beyond]) ** _TAIL_POWER
        return scores

    @property
    def limit(self) -> float:
        """The distance past which a row is `UNUSUAL`."""
        known, ranks = self._ranks
        beyond = max((1 - ranks[-1]) / (1 - UNUSUAL), 1) ** (1 / _TAIL_POWER)
        return float(np.interp(UNUSUAL, ranks, known) * beyond)

    def column_shares(self, source: Source, owners: NDArray[np.intp], previous: Rows | None = None) -> Floats:
        """Each column's share of each row's squared distance. `owners` gives the column of each feature.

        A feature's part is its residual times the gradient there, which is its Shapley value (the partial
        decomposition of Alcala and Qin 2011). Parts that lessen the distance count as 0.
        """
        starts = np.flatnonzero(np.diff(owners, prepend=-1))

        def shares(rows: Rows) -> Floats:
            parts = self._parts(rows)
            if self.window > 1:
                parts = parts[:, : len(owners)] + parts[:, len(owners) :]
                parts = np.where(np.isnan(means := moving_mean(parts, self.window)), parts, means)
            parts = np.add.reduceat(parts, starts, axis=1).clip(0)
            parts /= np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
            parts[np.isnan(rows[:, : len(owners)]).all(axis=1)] = np.nan
            return parts

        self._fill(found := np.empty((source.n_rows, len(starts))), source, previous, shares)
        return found

    def _lengths(self, rows: Rows) -> Floats:
        """The root mean square of each row's residuals, over the cells present.

        The rows are normalized, and have their history if there is a window.
        """
        missing, present = np.isnan(rows), 1.0
        _, standard, _ = self._residuals(rows, missing)
        if missing.any():
            present = np.where((shares := ~missing @ self.space.shares) > 0, shares, np.nan)
        with np.errstate(over="ignore"):
            return np.sqrt(np.einsum("ij,ij->i", standard, standard) / present / rows.shape[1])

    def smoothed(self, lengths: Floats) -> Floats:
        """The root mean square of `lengths` over the window, in which a small rise in noise stands out."""
        if self.window == 1:
            return lengths
        usual = np.full(self.window - 1, np.median(self.normal) if len(self.normal) else np.nan)
        squares = moving_mean(np.concatenate([usual, lengths.clip(0, _FARTHEST)]) ** 2, self.window)
        return np.where(np.isnan(lengths), np.nan, np.sqrt(squares[len(usual) :]))

    def _fill(
        self, found: np.ndarray, source: Source, previous: Rows | None, measure: Callable[[Rows], np.ndarray]
    ) -> None:
        def fill(block: Block) -> int:
            refuse_infinity(rows := block.rows)
            if self.window > 1:
                rows = source.block(max(block.start - self.memory, 0), block.span.stop).rows
                if previous is not None and block.start < self.memory:
                    rows = np.vstack([previous[block.start - self.memory :], rows])
                rows = with_history(rows, self.window)
            found[block.span] = measure(self.space.normalize(rows))[-len(block.rows) :]
            return 0

        with serial_blas():
            source.total(fill, self.centres.size, "Measuring novelty")

    def _parts(self, rows: Rows) -> Floats:
        residuals, standard, nearest = self._residuals(rows, missing := np.isnan(rows))
        if self.whitening is not None:
            gradients = standard if self.spreads is None else standard / self.spreads[nearest]
            parts = residuals * (gradients @ self.whitening.T) * ~missing
        elif isinstance(self.space, BlockSpace):
            parts = self.space.blame(rows, self._search.units[nearest])
        else:
            sizes = np.abs(standard)
            widest = np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
            metric = self.space.metric if self.spreads is None else "euclidean"
            parts = (sizes / widest) ** {"manhattan": 1, "chebyshev": np.inf}.get(metric, 2)
        parts[nearest < 0] = np.nan
        return parts

    def _residuals(self, rows: Rows, missing: NDArray[np.bool_]) -> tuple[Floats, Floats, NDArray[np.intp]]:
        """Each row's scaled residuals, the same whitened and in spreads, and its nearest centre."""
        if self.whitening is None:
            nearest = _nearest(self._search, rows)
            with np.errstate(over="ignore"):
                residuals = (rows - self._search.units[nearest]) * self.space.scale
            standard = residuals = np.nan_to_num(residuals, copy=False)
        else:
            scaled = self._scaled(rows)
            if len(holed := np.flatnonzero(missing.any(axis=1))):
                start = self._scaled_centres[_nearest(self._search, rows[holed])]
                scaled[holed] = start + _completed(scaled[holed] - start, self._precision)
            standard = scaled @ self.whitening
            nearest = _nearest(self._white_search, standard)
            standard -= self._white_search.codebook[nearest]
            residuals = np.subtract(scaled, self._scaled_centres[nearest], out=scaled)
        if self.spreads is not None:
            with np.errstate(over="ignore"):
                standard = (standard / self.spreads[nearest]).clip(-_FARTHEST, _FARTHEST)
        return residuals, standard, nearest

    def _scaled(self, rows: Rows) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (rows - self._search.units[0]) * self.space.scale
        return scaled.clip(-_FARTHEST, _FARTHEST, out=scaled)

    @cached_property
    def _search(self) -> Search:
        return Search(self.centres, self.space)

    @cached_property
    def _scaled_centres(self) -> Floats:
        return self._scaled(self._search.units)

    @cached_property
    def _white_search(self) -> Search:
        return Search(self._scaled_centres @ self.whitening, Space.unscaled(self.centres.shape[1]))

    @cached_property
    def _precision(self) -> Floats:
        assert self.whitening is not None
        return self.whitening @ self.whitening.T

    @cached_property
    def _ranks(self) -> tuple[Floats, Floats]:
        known, counts = np.unique(np.append(self.normal, 0), return_counts=True)
        return known, (np.cumsum(counts) - counts) / (len(self.normal) + 1)

    def to_state(self) -> dict[str, Any]:
        names = "centres", "normal", "whitening", "spreads", "window", "correlation_time"
        return self.space.to_state() | {name: getattr(self, name) for name in names}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], n_features: int) -> Self:
        """The inverse of `to_state`, for a map of `n_features`. It refuses what does not fit."""
        window, time = int(state["window"]), float(state["correlation_time"])
        width, n_centres = n_features * (2 if window > 1 else 1), len(state["centres"])

        def numbers(name: str, *shape: int, least: float = -np.inf) -> Floats:
            values = np.array(state[name], np.float64)
            if (
                values.shape != shape
                or not values.size
                or not (np.isfinite(values) & (values >= least)).all()
            ):
                raise ValueError(f"The {name} of its novelty do not fit the map.")
            return values

        if not (window >= 1 and 1 <= time < np.inf):
            raise ValueError("The window and the correlation time of its novelty must be at least 1.")
        return cls(
            space_from_state({**state, "scale": numbers("scale", width)}),
            numbers("centres", n_centres, width),
            numbers("normal", len(state["normal"]), least=0),
            None if state["whitening"] is None else numbers("whitening", width, width),
            None if state["spreads"] is None else numbers("spreads", n_centres, width, least=1e-308),
            window,
            time,
        )


def _nearest(search: Search, rows: Rows) -> NDArray[np.intp]:
    return search.predict(Source(as_kernel_rows(rows), n_jobs=1))


def _completed(residuals: Floats, precision: Floats) -> Floats:
    """Residuals with each missing one at its likeliest value, given the others of its row."""
    missing = np.isnan(residuals)
    residuals, n_missing = np.where(missing, 0, residuals), missing.sum(axis=1)
    gradients = residuals @ precision
    for count in np.unique(n_missing[n_missing < missing.shape[1]]):
        alike = np.flatnonzero(n_missing == count)[:, None]
        for rows in np.array_split(alike, 1 + len(alike) * count**2 // _MOST_SOLVED_CELLS):
            cells = np.nonzero(missing[rows[:, 0]])[1].reshape(len(rows), count)
            systems = precision[cells[:, :, None], cells[:, None, :]]
            residuals[rows, cells] = -np.linalg.solve(systems, gradients[rows, cells, None])[:, :, 0]
    return residuals
