"""Rows that follow each other in time: their recent history, and how long they resemble one another."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..checks import whole_number
from ..engine.search import Search
from ..types import Floats, Indices, Rows

MOST_WINDOW = 100
N_BLOCKS = 20
_MOST_FEATURES = 256
WINDOWS_IN_A_BLOCK = 5
# Below it, neighbouring rows share too little to flatter a model that has seen one of them.
_LEAST_AUTOCORRELATION = 0.05


def checked_window(window: object) -> int:
    if (n_rows := whole_number("window", window, 1)) > MOST_WINDOW:
        raise ValueError(f"window must be at most {MOST_WINDOW} rows. For a longer time, average rows first.")
    return n_rows


def moving_mean(values: Rows, window: int) -> Floats:
    """Each row's mean with the rows just before it, over the cells present; NaN until a window is full."""
    means, present = np.full(values.shape, np.nan), ~np.isnan(values)
    if len(values) >= window:
        sums, counts = (
            sliding_window_view(cells, window, axis=0).sum(axis=-1, dtype=np.float64)
            for cells in (np.where(present, values, 0), present)
        )
        np.divide(sums, counts, out=means[window - 1 :], where=counts > 0)
    return means


def follow_each_other(rows: Rows, units: Indices, search: Search) -> bool:
    """Whether a row's residual from its winner resembles that of the row before, by more than chance.

    Rows sorted by class resemble their neighbours too, but only in what the map explains. A column that
    the table is sorted by does not count.
    """
    some = slice(None, None, -(-rows.shape[1] // _MOST_FEATURES))
    steps = np.diff(rows[:, some], axis=0)
    residuals = (rows[:, some] - search.units[:, some][units]) * search.space.scale[some]
    residuals = np.nan_to_num(residuals[:, (steps > 0).any(axis=0) & (steps < 0).any(axis=0)])
    if not residuals.any():
        return False
    residuals /= np.abs(residuals).max()
    residuals -= residuals.mean(axis=0)
    products = (residuals[1:] * residuals[:-1]).sum(axis=1)
    least = _LEAST_AUTOCORRELATION * (residuals**2).sum()
    return bool(products.sum() > max(least, 3 * np.linalg.norm(products)))


def folds(n_rows: int, n_folds: int, serial: bool, window: int = 1) -> list[Indices]:
    """The row numbers of each fold: drawn at random, or in blocks of consecutive rows if `serial`."""
    if serial:
        n_blocks = np.clip(n_rows // (WINDOWS_IN_A_BLOCK * window), n_folds, N_BLOCKS)
        numbers = np.arange(n_rows) * n_blocks // n_rows % n_folds
    else:
        numbers = np.random.default_rng(0).permutation(n_rows) % n_folds
    return [np.flatnonzero(numbers == fold) for fold in np.unique(numbers)]


def correlation_time(values: Floats, n_rows: int) -> float:
    """How many consecutive rows tell as much about the mean of a column as one independent row, at most.

    `values` are an even sample of `n_rows` rows. The method is that of batch means (Schmeiser 1982).
    """
    blocks = np.array_split(values, min(N_BLOCKS, len(values)))
    between, overall = np.var([block.mean(axis=0) for block in blocks], axis=0, ddof=1), values.var(axis=0)
    ratio = np.divide(between, overall, out=np.zeros(len(overall)), where=overall > 1e-12).max()
    return max(1.0, float(1 + n_rows * (ratio / len(blocks) - 1 / len(values))))
