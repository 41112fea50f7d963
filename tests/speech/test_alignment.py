from functools import cache
from itertools import product

import numpy as np
import pytest

from somkit.speech.alignment import best_path, warp


def naive_warp(table):
    @cache
    def total(i, j):
        if min(i, j) < 0:
            return 0 if i == j else np.inf
        return table[i, j] + min(total(i - 1, j), total(i, j - 1), total(i - 1, j - 1) + table[i, j])

    return total(len(table) - 1, table.shape[1] - 1) / sum(table.shape)


@pytest.mark.parametrize("n_frames", [1, 2, 9])
def test_warping_matches_its_recursion(n_frames):
    rng = np.random.default_rng(n_frames)
    distances, units, bounds = rng.random((6, n_frames)), rng.integers(0, 6, 20), np.array([0, 1, 8, 20])
    warp(distances, units, bounds, np.empty(n_frames), totals := np.empty(3))
    assert np.allclose(totals, [naive_warp(distances[own]) for own in np.split(units, bounds[1:-1])])


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_all(seed):
    scores = np.random.default_rng(seed).normal(size=(6, 3))
    best_path(scores.copy(), 0.7, path := np.empty(6, np.intp))
    paths = product(range(3), repeat=6)
    assert tuple(path) == max(
        paths, key=lambda p: scores[range(6), p].sum() - 0.7 * np.count_nonzero(np.diff(p))
    )
