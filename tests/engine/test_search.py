import tracemalloc
from contextlib import contextmanager
from unittest.mock import patch

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from screens import in_full, projected, pruned, pruned_in_floats

from somkit import SOM
from somkit.engine import index, plain
from somkit.engine.chunks import SourceChunks
from somkit.engine.search import Search
from somkit.engine.source import Source
from somkit.engine.space import Space
from somkit.engine.statistics import UnitSums, measure
from somkit.engine.tally import tally

METRICS = ["euclidean", "cosine", "manhattan", "chebyshev"]


@pytest.fixture(autouse=True, scope="module")
def kernels_at_once():
    plain.budget = plain.Budget(0)


@contextmanager
def in_numpy():
    before, plain.budget = plain.budget, plain.Budget(np.inf)
    try:
        yield
    finally:
        plain.budget = before


def searcher(codebook, metric="euclidean", scale=None):
    n_features = np.shape(codebook)[1]
    scale = np.ones(n_features) if scale is None else scale
    return Search(np.array(codebook, float), Space(metric, scale, np.full(n_features, 1 / n_features)))


def check(rows, codebook, metric="euclidean", k=3, scale=None):
    """With and without distances, against brute force; NumPy and shortcuts must give the very same bits."""
    search, source, k = searcher(codebook, metric, scale), Source(rows), min(k, len(codebook))
    found = search.winners(source, k)
    for result in search.predict(source), found:
        naive.assert_winners(result, rows, codebook, metric, 1.0 if scale is None else scale)
    for way in in_numpy, in_full, pruned, pruned_in_floats, projected:
        with way():
            search = searcher(codebook, metric, scale)
            np.testing.assert_array_equal(search.winners(source, k), found)
            np.testing.assert_array_equal(search.predict(source), found[0][:, 0])


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 2**32),
    n_rows=st.integers(1, 150),
    n_features=st.sampled_from([1, 2, 3, 4, 5, 7, 16, 33, 64, 65, 130]),
    n_units=st.sampled_from([1, 2, 5, 6, 7, 30, 97, 200]),
    metric=st.sampled_from(METRICS),
    gaps=st.sampled_from([0, 0.05, 0.6]),
    spread=st.sampled_from([0, 4, 1e4]),
    dtype=st.sampled_from([np.float32, np.float64]),
    k=st.integers(1, 9),
)
def test_winners_equal_brute_force(seed, n_rows, n_features, n_units, metric, gaps, spread, dtype, k):
    points = naive.blobs(n_rows + n_units, n_features, seed, spread=spread)
    rows = naive.with_gaps(points[:n_rows], gaps, seed).astype(dtype)
    check(rows, points[n_rows:], metric, k, np.random.default_rng(seed).uniform(0.5, 2, n_features))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("offset", "size", "dtype"),
    [
        (1e6, 1, "f4"),
        (1.7e9, 1, "f8"),
        (0, 1e-30, "f4"),
        (0, 1e30, "f4"),
        (0, 1e-120, "f8"),
        (0, 1e120, "f8"),
    ],
)
def test_any_offset_and_scale(metric, offset, size, dtype):
    points = naive.blobs(300, 5) * size + (0 if metric == "cosine" and dtype == "f8" else offset)
    check(points[:200].astype(dtype), points[200:], metric)


@pytest.mark.parametrize("size", [1e-250, 1e250])
def test_scales_whose_squares_leave_float64(size):
    points = naive.blobs(300, 5)
    units, distances = searcher(points[200:] * size).winners(Source(points[:200] * size), 2)
    naive.assert_winners((units, distances / size), points[:200], points[200:])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("n_features", [2, 20, 200])
def test_tight_groups_far_apart(metric, n_features):
    points = naive.blobs(400, n_features, n_groups=3, spread=1e7) * 1e-3
    check(points[:250], points[250:], metric)


@pytest.mark.parametrize("metric", METRICS)
def test_far_rows_and_a_far_unit(metric):
    points = naive.blobs(200, 6)
    points[[3, 40, 41]] *= [[1e12], [1e25], [1e60]]
    points[150] *= 1e9
    check(points[:100], points[100:], metric)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u4", "i8", "f2", ">f4", ">f8", "g", "?"])
@pytest.mark.parametrize("layout", ["C", "F", "strided", "reversed"])
def test_any_dtype_and_memory_order(dtype, layout):
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 2 if dtype == "?" else 127, (140, 10)).astype(dtype)
    rows = {
        "C": rows,
        "F": np.asfortranarray(rows),
        "strided": rows.repeat(2, 1)[::2, ::2],
        "reversed": rows[::-1],
    }
    check(rows[layout], rng.uniform(0, 127, (30, 10)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_exact_ties_go_to_the_lowest_unit(metric):
    rng = np.random.default_rng(1)
    rows, codebook = rng.integers(0, 5, (300, 3)), rng.integers(0, 5, (150, 3))
    expected = np.argsort(naive.distance_matrix(rows, codebook, metric), axis=1, kind="stable")
    search = searcher(codebook, metric)
    np.testing.assert_array_equal(search.predict(Source(rows)), expected[:, 0])
    np.testing.assert_array_equal(search.winners(Source(rows), 150)[0], expected)


def test_copies_of_a_unit_lose_to_the_first():
    rng = np.random.default_rng(1)
    points = rng.normal(size=(9, 6))
    rows, codebook = points[rng.integers(9, size=600)], points[rng.integers(8, size=200)]
    check(naive.with_gaps(rows, 0.01), codebook)
    expected = naive.distance_matrix(rows, codebook, "euclidean").argmin(axis=1)
    np.testing.assert_array_equal(searcher(codebook).predict(Source(rows)), expected)


def test_a_unit_without_direction_comes_last_under_the_cosine():
    codebook = np.abs(naive.blobs(60, 3))
    codebook[5] = 0
    units, _ = searcher(codebook, "cosine").winners(Source(-np.abs(naive.blobs(50, 3))), 59)
    assert not (units == 5).any()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("gaps", [0, 0.01])
def test_long_rows_of_mostly_zeros(metric, gaps):
    rng = np.random.default_rng(0)
    rows = rng.random((120, 300)) * (rng.random((120, 300)) < 0.02)
    rows[:40] = 0
    check(naive.with_gaps(rows, gaps), rng.random((40, 300)) ** 8, metric)


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("n_features", [4, 9, 40, 300])
def test_rows_on_the_borders_between_units(n_features, missing):
    """Rounding to int16 or float32 would give many of these to the wrong side."""
    rng = np.random.default_rng(n_features)
    codebook = rng.standard_t(3, (50, n_features))
    first, second = codebook[rng.integers(50, size=(2, 600))]
    shares = 0.5 + rng.standard_normal((600, 1)) * 10.0 ** rng.integers(-6, -2, (600, 1))
    check(naive.with_gaps(first + shares * (second - first), missing), codebook, k=2)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_rows_far_outside_a_shrunken_map(missing):
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((600, 12)) * 2.0 ** rng.integers(-2, 18, (600, 1))
    check(naive.with_gaps(rows, missing), rng.standard_normal((101, 12)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_features", [1, 6, 9, 23])
def test_rows_are_summed_by_winner_with_the_same_bits_in_numpy(n_features, dtype):
    rows = naive.with_gaps(naive.blobs(900, n_features), 0.02).astype(dtype)
    rows[7], weights = np.nan, np.random.default_rng(0).random(900).round(1)
    search, source = searcher(naive.blobs(40, n_features)), Source(rows, weights)

    def summaries():
        again = UnitSums.of(source.block(0, 900), search.predict(source), 40, search.origin, True)
        return search.accumulate(source), again, measure(source)

    found, won = summaries(), search.predict(source) == np.arange(40)[:, None]
    for sums in found[:2]:
        np.testing.assert_allclose(sums.weights, won * weights @ ~np.isnan(rows))
        np.testing.assert_allclose(sums.sums[:, :-1], won * weights @ np.nan_to_num(rows - search.origin))
    with in_numpy():
        np.testing.assert_equal(list(map(vars, summaries())), list(map(vars, found)))


def last_screen(search, source):
    with patch.object(index.Index, "_run", autospec=True, side_effect=index.Index._run) as run:
        search.predict(source)
    return run.call_args.args[1]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("radius", [12, 1.5])
def test_a_smooth_map_of_long_rows_is_projected_without_loss(metric, radius):
    rows = naive.blobs(6000, 400, n_groups=20, spread=1).astype(np.float32)
    codebook = SOM((20, 20), scale=None, n_epochs=2, radius=(12, radius)).fit(rows).codebook_
    assert last_screen(searcher(codebook, metric), Source(rows)).projection
    with projected():
        search = searcher(codebook, metric)
        search.winners(Source(rows[:99]), 2)
        rows[100, :3], rows[101], rows[102], rows[103] = np.nan, np.nan, 1e20, rows[103] * 1e4
        found = search.winners(Source(rows[:2000]), 2)
    with in_full():
        np.testing.assert_equal(searcher(codebook, metric).winners(Source(rows[:2000]), 2), found)
    naive.assert_winners((found[0][:200], found[1][:200]), rows[:200], codebook, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("missing", [0, 0.01])
def test_a_trained_map_is_pruned_without_loss(metric, missing):
    points = naive.blobs(5000, 12, n_groups=20, spread=6)
    som = SOM((50, 41), scale=None, n_epochs=3, radius=(9, 2)).fit(points)
    rows = naive.with_gaps(points, missing).astype(np.float32)
    rows[0], rows[111] = np.nan if missing else 1, 1e4
    source = Source(rows)

    def search():
        return Search(som.codebook_, Space.unscaled(12, metric), som.grid_)

    def results():
        return *search().winners(source, 4), search().predict(source), vars(search().accumulate(source))

    assert (last_screen(search(), source).patches is None) == (metric == "cosine" and missing > 0)
    with pruned():
        found = results()
    with in_full():
        np.testing.assert_equal(results(), found)
    naive.assert_winners((found[0][::111], found[1][::111]), rows[::111], som.codebook_, metric)


@pytest.mark.parametrize(("k", "units"), [(100, naive.blobs(200, 50)), (1, np.ones((200, 50)))])
def test_numpy_pays_for_the_rows_that_it_cannot_screen(k, units):
    with patch.object(plain, "budget", plain.Budget(300 * units.size)):
        searcher(units).winners(Source(naive.blobs(300, 50)), k)
        assert not plain.budget.allows(0)


def test_memory_does_not_grow_with_rows_times_units():
    rows = naive.blobs(1_000_000, 4).astype(np.float32)
    search = searcher(rows[:2500])
    search.predict(Source(rows[:50_000]))
    tracemalloc.start()
    units = search.predict(Source(rows, n_jobs=1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - units.nbytes < rows.nbytes / 2


@pytest.mark.parametrize("metric", METRICS)
def test_infinity_is_refused_with_its_place(metric):
    rows = naive.blobs(70_000, 3)
    rows[69_001, 2] = -np.inf
    with pytest.raises(ValueError, match=r"Row 69001 .*column 2 holds infinity"):
        searcher(rows[:7], metric).predict(Source(rows))


@pytest.mark.parametrize("metric", METRICS)
def test_infinity_is_refused_in_a_feature_of_weight_zero(metric):
    rows = naive.blobs(50, 3)
    search = Search(rows[:6].copy(), Space(metric, np.array([0.0, 1, 1]), np.array([0, 0.5, 0.5])))
    rows[40, 0] = np.inf
    with pytest.raises(ValueError, match=r"Row 40 .*column 0 holds infinity"):
        search.predict(Source(rows))


@pytest.mark.parametrize(
    ("codebook", "scale"),
    [([[1.7e308, 0]] * 5 + [[-1.7e308, 0]], [1.0, 1]), ([[0, 1e-300], [0, 3e-300]], [1e10, 1])],
)
def test_a_codebook_that_float64_cannot_scale_is_refused(codebook, scale):
    with pytest.raises(ValueError, match="too large or too small"):
        Search(np.array(codebook), Space("euclidean", np.array(scale), np.full(2, 0.5)))


@pytest.mark.parametrize("n_features", [3, 7])
def test_rows_of_another_width_are_not_normalized(n_features):
    with pytest.raises(ValueError, match=f"rows have {n_features} features"):
        Space.unscaled(5, "cosine").normalize(np.ones((500, n_features)))


def test_shapes_are_checked_before_a_kernel_runs():
    with pytest.raises(ValueError, match="3 features"):
        searcher(np.ones((4, 2))).predict(Source(np.ones((5, 3))))
    with pytest.raises(ValueError, match="k must be"):
        searcher(np.ones((4, 2))).winners(Source(np.ones((5, 2))), 5)


@pytest.mark.parametrize("size", [1e-300, 1e-160, 1, 1e160, 1e300])
def test_rows_of_any_size_are_normalized(size):
    rows = np.array([[3.0, 4.0, 0.0], [0.0, np.nan, -2.0], [0.0, 0.0, np.nan]])
    expected = [[0.6, 0.8, 0], [0, np.nan, -1], [np.nan] * 3]
    np.testing.assert_allclose(Space.unscaled(3, "cosine").normalize(rows * size), expected)


@pytest.mark.parametrize("offset", [0, 30, 1e4])
@pytest.mark.parametrize("faint", [1, 1e-3, 1e-7, 0])
def test_the_cosine_with_gaps_where_units_have_little_length_left(offset, faint):
    points = naive.blobs(340, 5) + offset
    codebook = points[300:]
    codebook[::3, 1:] *= faint
    codebook[7] *= faint
    check(naive.with_gaps(points[:300], 0.35), codebook, "cosine")


def test_a_dataset_repeats_the_winners_that_it_remembers(monkeypatch):
    monkeypatch.setattr("somkit.columns.chunked.CHUNK_ROWS", 16)  # so that the winners are kept on disk
    rng = np.random.default_rng(0)
    rows, som = rng.normal(size=(200, 3)), SOM.from_codebook(rng.normal(size=(12, 3)), (3, 4))
    search, data, expected = som.search_, som.dataset(rows), som.winners(rows, 2)
    data.remember_winners(search, som.rows(data), 2)
    rows *= -1  # only a search that is not repeated can overlook this
    source, anew = som.rows(data), som.predict(rows)
    np.testing.assert_array_equal(search.winners(source, 2), expected)
    np.testing.assert_array_equal(search.predict(SourceChunks(source)[50:90]), expected[0][50:90, 0])
    assert tally(search, source, som.grid_).quantization_error == pytest.approx(expected[1][:, 0].mean())
    # Other rows, more ranks and another map are searched.
    np.testing.assert_array_equal(search.predict(source.take(np.arange(9))), anew[:9])
    np.testing.assert_array_equal(search.winners(source, 3)[0][:, 0], anew)
    np.testing.assert_array_equal(searcher(som.codebook_).predict(source), anew)
