"""Samples of row numbers that cover sorted data evenly and fall into no period of it."""

import numpy as np

from .types import Floats, Indices


def stratified(
    n_rows: int,
    count: int,
    rng: np.random.Generator | None = None,
    weights: Floats | None = None,
) -> Indices:
    """Row numbers in rising order: one at random from each of `count` equal shares of the rows.

    Without `weights` no row comes twice, so there are at most `n_rows`. With them there are `count`, and a
    row comes as often as its weight deserves, give or take less than two (residual and stratified
    resampling; Douc, Cappé and Moulines 2005). Without `rng` the sample is the same every time.
    """
    rng = rng or np.random.default_rng(0)
    if weights is None:
        if count >= n_rows:
            return np.arange(n_rows)
        edges = np.arange(count + 1) * n_rows // max(count, 1)
        return edges[:-1] + (rng.random(count) * np.diff(edges)).astype(np.intp)
    due = weights * (count / weights.sum())
    heavy = np.flatnonzero(due >= 1 - 1e-9)
    whole = (due[heavy] + 1e-9).astype(np.intp)
    due[heavy] = np.maximum(due[heavy] - whole, 0)
    n_left, running = count - int(whole.sum()), np.cumsum(due, out=due)
    marks = (np.arange(n_left) + rng.uniform(1e-9, 1 - 1e-9, n_left)) / max(n_left, 1)
    drawn = np.searchsorted(running, np.minimum(marks, 1) * running[-1])
    return np.sort(np.concatenate([heavy.repeat(whole), drawn]), kind="stable")


def scattered(count: int) -> Floats:
    """Numbers from 0 to 1 in steps of the golden ratio, so that the first few are evenly spread too."""
    return np.arange(count) * (5**0.5 - 1) / 2 % 1
