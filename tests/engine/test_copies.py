import numpy as np
import pytest
from sklearn.base import clone

from somkit import SOM
from somkit.engine.copies import counted_once, distinct_rows
from somkit.engine.source import Source


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_copies_are_found_in_the_order_of_the_table(dtype):
    rows = np.array([[2, np.nan], [0.0, 1], [2, -np.nan], [-1, 1], [-0.0, 1]], dtype, order="F")
    firsts, places = distinct_rows(rows)
    assert firsts.tolist() == [0, 1, 3]
    assert places.tolist() == [0, 1, 0, 2, 1]


@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_table_of_copies_is_counted_once(dtype, is_weighted):
    rng = np.random.default_rng(0)
    rows, weights = rng.integers(0, 12, (40_000, 3)).astype(dtype), rng.random(40_000)
    counted = counted_once(Source(rows, weights if is_weighted else None))
    firsts, places = distinct_rows(rows.astype(float))
    np.testing.assert_array_equal(counted.all_rows(), rows[firsts])
    np.testing.assert_allclose(counted.weights, np.bincount(places, weights if is_weighted else None))


def test_rows_that_mostly_differ_stay_as_they_are():
    rng = np.random.default_rng(0)
    source = Source(rows := rng.random((40_000, 2)))
    assert counted_once(source) is source
    rows[::3] = rng.integers(0, 20, (13_334, 2))  # these alone would make a sample look like few rows
    assert counted_once(source) is source


def test_counting_copies_once_gives_the_same_map():
    rows = np.random.default_rng(0).normal(size=(500, 3)).repeat(80, axis=0)
    rows[:160, 0] = np.nan
    som = SOM((4, 5), n_epochs=4, scale=None, init=rows[200::2000])
    np.testing.assert_allclose(som.fit(rows).codebook_, clone(som).fit(rows[::80]).codebook_, atol=1e-9)
