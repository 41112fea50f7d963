"""A row's distance from the nearest centre of normal rows, and each feature's part in it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..engine.block_space import BlockSpace, space_from_state
from ..engine.search import Search
from ..engine.source import Source, as_kernel_rows
from ..engine.space import Space
from ..types import Floats, Indices, Mask, Rows, State

FARTHEST = 1e100  # its square is still a number
_MOST_SOLVED_CELLS = 1 << 22


@dataclass(frozen=True)
class MixtureDistance:
    """The Mahalanobis distance from the nearest component of a mixture. `mixture` learns it.

    Attributes
    ----------
    space : the metric and the scaling
    centres : (n_centres, n_features), the means of the normal rows around the units that won some
    whitening : (n_features, n_features) or None; it makes scaled residuals uncorrelated, of variance 1
    spreads : like `centres`, or None; the usual size of a residual, after any whitening
    """

    space: Space
    centres: Floats
    whitening: Floats | None = None
    spreads: Floats | None = None

    @property
    def is_plain(self) -> bool:
        """Whether it is the map's own distance, which `search` gives."""
        return self.whitening is None and self.spreads is None

    @cached_property
    def search(self) -> Search:
        return Search(self.centres, self.space)

    def lengths(self, rows: Rows) -> Floats:
        """The root mean square of each row's residuals, over the cells present; NaN if it has none."""
        if self.is_plain:
            return self.search.winners(_one_block(rows))[1][:, 0]
        missing = np.isnan(rows := self.space.normalize(rows))
        residuals, _ = self._residuals(rows, missing)
        squares = np.einsum("ij,ij->i", residuals, residuals) / rows.shape[1]
        if missing.any():
            squares /= np.where((present := ~missing @ self.space.shares) > 0, present, np.nan)
        return np.sqrt(squares)

    def contributions(self, rows: Rows, owners: Indices) -> Floats:
        """How much nearer each row would be, in squares, with one column at its likeliest value.

        These reconstruction-based contributions (Alcala and Qin 2009) are greatest for a single faulty
        sensor, however closely others follow it. `owners` gives the column of each feature.
        """
        missing = np.isnan(rows := self.space.normalize(rows))
        residuals, nearest = self._residuals(rows, missing)
        if self.whitening is not None:
            gradients, curvatures = self._derivatives(residuals, nearest)
            parts = (gradients / np.sqrt(curvatures) * ~missing) ** 2
        elif not self.is_plain:
            parts = residuals**2
        elif isinstance(self.space, BlockSpace):
            parts = self.space.blame(rows, self.search.units[nearest])
        else:
            sizes = np.abs(residuals)
            widest = np.maximum(sizes.max(axis=1, keepdims=True), 1e-300)
            parts = (sizes / widest) ** {"manhattan": 1, "chebyshev": np.inf}.get(self.space.metric, 2)
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        parts = np.add.reduceat(parts, starts, axis=1)
        # A wrong category takes its row to another centre, seen from which all other columns are wrong.
        categorical = np.flatnonzero(np.bincount(owners) > 1)
        if len(categorical) and not self.is_plain:
            squares = (residuals**2).sum(axis=1)
            for column in categorical:
                gains = squares - (self._residuals_without(rows, owners == column) ** 2).sum(axis=1)
                parts[:, column] = gains.clip(0) * ~missing[:, starts[column]]
        parts[missing.all(axis=1) | (nearest < 0)] = np.nan
        return parts

    def _residuals_without(self, rows: Rows, features: Mask) -> Floats:
        """Each row's residuals from the centre that is nearest in all but these features."""
        if self.whitening is None:
            rows = np.where(features, np.nan, rows)
            return self._residuals(rows, np.isnan(rows))[0]
        free = np.linalg.qr(self.whitening[features].T)[0]
        others, rows = replace(self, whitening=self.whitening - self.whitening @ free @ free.T), rows.copy()
        rows[:, features] = 0
        return others._residuals(rows, np.isnan(rows))[0]

    def offsets(self, rows: Rows) -> Floats:
        """How far each cell lies above its likeliest value, given the rest of its row. It needs whitening."""
        gradients, curvatures = self._derivatives(*self._residuals(rows, np.isnan(rows)))
        return gradients / curvatures / np.where(self.space.scale > 0, self.space.scale, np.inf)

    def _derivatives(self, residuals: Floats, nearest: Indices) -> tuple[Floats, Floats]:
        """The first and the second, of half the squared distance, by each scaled feature."""
        assert self.whitening is not None
        weights = 1 / (np.ones(self.centres.shape) if self.spreads is None else self.spreads)
        curvatures = weights**2 @ (self.whitening**2).T
        return residuals * weights[nearest] @ self.whitening.T, curvatures[nearest]

    def _residuals(self, rows: Rows, missing: Mask) -> tuple[Floats, Indices]:
        """Each row's residuals, whitened and in spreads, and its nearest centre."""
        if self.whitening is None:
            nearest = self.search.predict(_one_block(rows))
            residuals = np.nan_to_num(self._scaled(rows, self.search.units[nearest]), copy=False)
        else:
            scaled = self._scaled(rows, self.search.units[0])
            if missing.any():
                holed = np.flatnonzero(missing.any(axis=1))
                start = self._scaled_centres[self.search.predict(_one_block(rows[holed]))]
                scaled[holed] = start + _completed(scaled[holed] - start, self.whitening @ self.whitening.T)
            residuals = scaled @ self.whitening
            nearest = self._white_search.predict(_one_block(residuals))
            residuals -= self._white_search.codebook.take(nearest, axis=0, out=scaled, mode="clip")
        if self.spreads is not None:
            with np.errstate(over="ignore"):
                residuals /= self.spreads.take(nearest, axis=0)
        return residuals.clip(-FARTHEST, FARTHEST, out=residuals), nearest

    def _scaled(self, rows: Rows, origin: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = rows - origin
            scaled *= self.space.scale
        return scaled.clip(-FARTHEST, FARTHEST, out=scaled)

    @cached_property
    def _scaled_centres(self) -> Floats:
        return self._scaled(self.search.units, self.search.units[0])

    @cached_property
    def _white_search(self) -> Search:
        assert self.whitening is not None
        return Search(self._scaled_centres @ self.whitening, Space.unscaled(self.centres.shape[1]))

    def to_state(self) -> State:
        return self.space.to_state() | {
            name: vars(self)[name] for name in ("centres", "whitening", "spreads")
        }

    @classmethod
    def from_state(cls, state: State, n_features: int) -> Self:
        """The inverse of `to_state`, for a map of `n_features`. It refuses what does not fit."""
        shape, whitening, spreads = (len(state["centres"]), n_features), state["whitening"], state["spreads"]
        return cls(
            space_from_state({**state, "scale": stored_numbers(state, "scale", shape[1:])}),
            stored_numbers(state, "centres", shape),
            None if whitening is None else stored_numbers(state, "whitening", (n_features, n_features)),
            None if spreads is None else stored_numbers(state, "spreads", shape, least=1e-308),
        )


def stored_numbers(state: State, name: str, shape: tuple[int, ...], least: float = -np.inf) -> Floats:
    values = np.array(state[name], np.float64)
    if values.shape != shape or not values.size or not (np.isfinite(values) & (values >= least)).all():
        raise ValueError(f"The {name} of its novelty do not fit the map.")
    return values


def _one_block(rows: Rows) -> Source:
    """The caller's blocks are spread over the threads already."""
    return Source(as_kernel_rows(rows), n_jobs=1)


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
