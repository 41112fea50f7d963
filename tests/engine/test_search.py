import tracemalloc
from types import SimpleNamespace

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from somkit.engine.pivots import choose_pivots
from somkit.engine.route import Route
from somkit.engine.search import Search
from somkit.engine.shadows import shadows_of
from somkit.engine.shortlists import mean_length, shortlists
from somkit.engine.source import Block, Source
from somkit.engine.space import Space

METRICS = ["euclidean", "cosine", "manhattan", "chebyshev"]
ROUTES = ["plain", "shortlists", "shadows"]


class Forced(Search):
    """Takes one route, however little it pays."""

    def _route(self, block, k):
        layout = self._layout
        many = SimpleNamespace(n_rows=10**9, n_passes=100, n_features=1, count_blocks=lambda _: 1)
        with np.errstate(all="ignore"):
            if self.route == "shortlists":
                pivots = choose_pivots(many, block.rows, self.space, len(self.codebook), np.inf)
                lists = shortlists(pivots, layout, self._zoom, k, self._nearest, np.inf)
                return Route(layout.index, pivots, lists)
            if self.route == "shadows" and self.space.metric in METRICS[:2] and min(self.codebook.shape) >= 4:
                index, shadows = shadows_of(layout, self.units, k, np.inf) or (layout.index, None)
                return Route(index, shadows=shadows)
        return Route(layout.index)


def searcher(codebook, metric="euclidean", route=None, scale=None):
    n_features = np.shape(codebook)[1]
    scale = np.ones(n_features) if scale is None else scale
    space = Space(metric, scale, np.full(n_features, 1 / n_features))
    search = (Forced if route else Search)(np.array(codebook, float), space)
    search.route = route
    return search


def check(rows, codebook, metric="euclidean", k=3, scale=None):
    """Every route, with and without distances, against brute force."""
    factor = 1.0 if scale is None else scale
    for route in ROUTES:
        search = searcher(codebook, metric, route, scale)
        naive.assert_winners(search.predict(Source(rows)), rows, codebook, metric, factor)
        naive.assert_winners(
            search.winners(Source(rows), min(k, len(codebook))), rows, codebook, metric, factor
        )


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


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_exact_ties_go_to_the_lowest_unit(metric, route):
    rng = np.random.default_rng(1)
    rows, codebook = rng.integers(0, 5, (300, 3)), rng.integers(0, 5, (150, 3))
    expected = np.argsort(naive.distance_matrix(rows, codebook, metric), axis=1, kind="stable")
    search = searcher(codebook, metric, route)
    np.testing.assert_array_equal(search.predict(Source(rows)), expected[:, 0])
    np.testing.assert_array_equal(search.winners(Source(rows), 150)[0], expected)


@pytest.mark.parametrize("route", ROUTES)
def test_a_unit_without_direction_comes_last_under_the_cosine(route):
    codebook = np.abs(naive.blobs(60, 3))
    codebook[5] = 0
    units, _ = searcher(codebook, "cosine", route).winners(Source(-np.abs(naive.blobs(50, 3))), 59)
    assert not (units == 5).any()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("gaps", [0, 0.01])
def test_long_rows_of_mostly_zeros(metric, gaps):
    rng = np.random.default_rng(0)
    rows = rng.random((120, 300)) * (rng.random((120, 300)) < 0.02)
    rows[:40] = 0
    check(naive.with_gaps(rows, gaps), rng.random((40, 300)) ** 8, metric)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_groups_of_rows_get_shortlists_that_serve_every_pass(metric, gaps):
    points = naive.blobs(81_000, 12, n_groups=20)
    rows = naive.with_gaps(points[:80_000], gaps).astype(np.float32)
    source = Source(rows, n_passes=2)
    for codebook, k in (points[80_000:], 1), (points[:1000] / 2 + 1, 4):
        search = searcher(codebook, metric)
        found = search.winners(source, k)
        naive.assert_winners((found[0][::197], found[1][::197]), rows[::197], codebook, metric)
        route = source.notes.route[2]
        assert route.pivots is source.notes.pivots
        if k == 1 and metric == "euclidean":
            assert mean_length(route.lists, route.pivots) < len(codebook) / 4


@pytest.mark.parametrize("metric", METRICS[:2])
@pytest.mark.parametrize("k", [1, 3])
def test_long_rows_near_a_few_axes_are_screened_by_their_shadows(metric, k):
    rng = np.random.default_rng(0)
    points = rng.standard_normal((8400, 20)) @ rng.standard_normal((20, 300)) + rng.standard_normal(
        (8400, 300)
    )
    points[500, :9] = np.nan
    source = Source(points[400:].astype(np.float32))
    units, distances = searcher(points[:400], metric).winners(source, k)
    naive.assert_winners((units[::20], distances[::20]), source.matrix[::20], points[:400], metric)
    assert source.notes.route[2].shadows


def test_noise_gets_the_plain_search():
    rng = np.random.default_rng(0)
    source, codebook = Source(rng.random((20_000, 100), np.float32)), rng.random((300, 100))
    naive.assert_winners(searcher(codebook).predict(source)[::97], source.matrix[::97], codebook)
    assert not any(source.notes.route[2][1:])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("n_features", [1, 6, 9, 23])
def test_rows_are_summed_by_winner_on_every_route(route, n_features):
    rows, weights = naive.with_gaps(naive.blobs(900, n_features), 0.02), np.random.default_rng(0).random(900)
    rows[7] = np.nan
    search, source = searcher(naive.blobs(40, n_features), route=route), Source(rows, weights)
    sums, won = search.accumulate(source), search.predict(source) == np.arange(40)[:, None]
    np.testing.assert_allclose(sums.weights, won * weights @ ~np.isnan(rows))
    np.testing.assert_allclose(sums.sums[:, :-1], won * weights @ np.nan_to_num(rows - search.origin))


def test_memory_does_not_grow_with_rows_times_units():
    rows = naive.blobs(1_000_000, 4).astype(np.float32)
    search = searcher(rows[:2500])
    search.predict(Source(rows[:50_000]))
    tracemalloc.start()
    units = search.predict(Source(rows))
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


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
def test_units_between_the_groups_get_centres_of_their_own(metric):
    points = naive.blobs(2700, 6)
    rows, codebook = naive.with_gaps(points[:700], 0.15), 0.3 * points[700:] + 0.7 * points.mean(axis=0)
    route = searcher(codebook, metric, "shortlists")._route(Block.of(rows), 3)
    assert len(route.lists.groups.ends) > len(route.pivots.points)
    check(rows, codebook, metric)


@pytest.mark.parametrize("offset", [0, 30, 1e4])
@pytest.mark.parametrize("faint", [1, 1e-3, 1e-7, 0])
def test_the_cosine_with_gaps_where_units_have_little_length_left(offset, faint):
    points = naive.blobs(340, 5) + offset
    codebook = points[300:]
    codebook[::3, 1:] *= faint
    codebook[7] *= faint
    check(naive.with_gaps(points[:300], 0.35), codebook, "cosine")


@pytest.mark.parametrize(
    ("n_rows", "n_features", "n_units"), [(2000, 256, 100), (4000, 600, 100), (2000, 16, 900)]
)
def test_a_job_too_small_to_repay_a_shortcut_gets_the_plain_search(n_rows, n_features, n_units):
    rng = np.random.default_rng(0)
    source = Source(
        (rng.standard_normal((n_rows, 9)) @ rng.standard_normal((9, n_features))).astype(np.float32)
    )
    searcher(source.matrix[:n_units]).predict(source)
    assert source.notes.route is None or not any(source.notes.route[2][1:])
    assert not source.notes.pivots
