import naive
import numpy as np
import pytest

from somkit import SOM


def start(rows, shape=(4, 6), **options):
    return SOM(shape, n_epochs=0, random_state=0, **options).fit(rows).codebook_


@pytest.mark.parametrize("scale", ["standard", None])
def test_points_on_a_line_put_all_units_on_it(scale):
    codebook = start(np.linspace(0, 1, 50)[:, None] * [1, 2, 3], scale=scale)
    np.testing.assert_allclose(codebook, codebook[:, :1] * [1, 2, 3], atol=1e-12)
    assert np.ptp(codebook[:, 0]) > 0.5


def test_fewer_rows_than_columns():
    rows = naive.blobs(3, 10)
    assert np.linalg.matrix_rank(np.vstack([start(rows), rows]) - rows.mean(axis=0), tol=1e-9) == 2


@pytest.mark.parametrize("n_features", [5, 300])
@pytest.mark.parametrize("shape", [(3, 7), (7, 3)])
def test_the_first_axis_runs_along_the_longer_side(n_features, shape):
    rows = np.random.default_rng(0).standard_normal((500, n_features)) * [4, 12, *[0.3] * (n_features - 2)]
    sheet = start(rows, shape, scale=None, topology="rectangular").reshape(*shape, -1)
    along = np.diff(sheet, axis=int(np.argmax(shape)))[0, 0]
    assert along[1] / np.linalg.norm(along) > 0.99


def test_sample_takes_rows_that_have_weight_and_uniform_fills_the_range():
    rows = naive.blobs(60, 3)
    som = SOM((4, 6), n_epochs=0, init="sample").fit(rows, sample_weight=np.arange(60) < 24)
    assert sorted(map(tuple, som.codebook_)) == sorted(map(tuple, rows[:24]))
    shares = (start(rows, (30, 30), init="uniform") - rows.min(axis=0)) / np.ptp(rows, axis=0)
    assert 0 <= shares.min() < 0.01
    assert 0.99 < shares.max() <= 1


def test_auto_shape_follows_the_rows_and_their_spread():
    rows = np.random.default_rng(0).standard_normal((1600, 2)) * [2, 1]
    n_rows, n_columns = SOM(scale=None, topology="rectangular", n_epochs=0).fit(rows).grid_.shape
    assert (n_rows, n_columns) == (10, 20)
    assert SOM(wrap=True, n_epochs=0).fit(rows[:345]).grid_.shape[0] % 2 == 0


def test_round_data_start_the_same_way_round():
    first, second = (start(rows) for rows in np.random.default_rng(0).random((2, 2000, 3)))
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.9


def test_auto_shape_stops_growing():
    rows = np.broadcast_to(np.arange(9_000_000, dtype=np.float32)[:, None], (9_000_000, 1))
    assert SOM(n_epochs=0).fit(rows).grid_.n_units == 10_000
