import numpy as np
import pytest

from somkit.linalg import principal_axes
from somkit.sampling import stratified


@pytest.mark.parametrize("count", [1000, 2000, 20_000])
def test_periodic_rows_are_drawn_by_their_weights(count):
    kinds = np.arange(20_000) % 10
    weights = 1.0 + kinds % 2
    shares = np.bincount(kinds[stratified(len(kinds), count, weights=weights)], minlength=10) / count
    np.testing.assert_allclose(shares, np.bincount(kinds, weights) / weights.sum(), atol=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_a_row_comes_about_as_often_as_it_weighs(seed):
    rng = np.random.default_rng(seed)
    weights, count = rng.integers(0, 4, 50) * rng.random(50) ** (seed % 3), rng.integers(1, 300)
    drawn = stratified(50, count, rng, weights)
    assert len(drawn) == count
    assert (np.diff(drawn) >= 0).all()
    assert weights[drawn].all()
    assert np.abs(np.bincount(drawn, minlength=50) - count * weights / weights.sum()).max() < 2


@pytest.mark.parametrize("count", [0, 1, 7, 99, 100, 500])
def test_without_weights_no_row_comes_twice(count):
    drawn = stratified(100, count)
    assert len(np.unique(drawn)) == len(drawn) == min(count, 100)


@pytest.mark.parametrize("n_features", [2, 30, 400])
def test_principal_axes_are_the_singular_vectors(n_features):
    rows = np.random.default_rng(0).standard_normal((300, n_features)) * 0.6 ** np.arange(n_features)
    sums, axes = principal_axes(rows, 3)
    _, values, vectors = np.linalg.svd(rows, full_matrices=False)
    np.testing.assert_allclose(sums, values[:3] ** 2)
    np.testing.assert_allclose(np.abs(axes @ vectors[:3].T), np.eye(len(axes)), atol=1e-6)
