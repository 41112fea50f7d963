"""Each measure against a worked example, and against a slow definition on every metric and grid."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.sparse.csgraph import floyd_warshall
from sklearn.manifold import trustworthiness as reference_trustworthiness

from somkit import SOM, Grid, metrics
from somkit.metrics.neighborhoods import rank_agreement


def chain(*weights, **parameters):
    return SOM.from_codebook(np.array(weights, float)[:, None], (1, len(weights)), **parameters)


def distance(som, first, second):
    both = ~np.isnan(first + second)
    first, second = (first * som.space_.scale)[both], (second * som.space_.scale)[both]
    if som.metric == "cosine":
        return 1 - first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    gaps = np.abs(first - second)
    return {
        "euclidean": np.sqrt((gaps**2).sum() / both.mean()),
        "manhattan": gaps.sum() / both.mean(),
        "chebyshev": gaps.max(),
    }[som.metric]


def all_distances(som, rows, points):
    return np.array([[distance(som, row, point) for point in points] for row in rows])


def on_grid(som):
    units = np.arange(som.grid_.n_units)
    return som.grid_.distances(units[:, None], units)


def squares(som, distances):
    return 2 * distances if som.metric == "cosine" else distances**2


CASES = [
    ("euclidean", (2, 5), "hexagonal", False),
    ("euclidean", (5, 2), "rectangular", False),
    ("euclidean", (6, 5), "hexagonal", True),
    ("manhattan", (5, 2), "hexagonal", False),
    ("chebyshev", (2, 5), "rectangular", "columns"),
    ("cosine", (5, 4), "hexagonal", "columns"),
]


@pytest.fixture(params=CASES, ids=str, scope="module")
def case(request):
    """A scaled, disordered map, rows with gaps, and the distances between the two."""
    metric, shape, topology, wrap = request.param
    rng = np.random.default_rng(1)
    X = rng.normal(size=(40, 5)) * [1, 10, 100, 1, 1] + 1
    som = SOM(
        shape, topology=topology, wrap=wrap, metric=metric, init="uniform", n_epochs=0, random_state=0
    ).fit(X)
    X[::4, 1] = X[::3, 4] = np.nan
    return som, X, all_distances(som, X, som.codebook_)


def test_the_two_standard_errors_and_the_hits(case):
    som, X, distances = case
    first, second = distances.argsort(axis=1)[:, :2].T
    counts = np.bincount(first, minlength=som.grid_.n_units).reshape(som.grid_.shape)
    assert metrics.quantization_error(som, X) == pytest.approx(distances.min(axis=1).mean())
    assert metrics.topographic_error(som, X) == pytest.approx((on_grid(som)[first, second] > 1.5).mean())
    assert metrics.hits(som, X).tolist() == counts.tolist()
    assert metrics.empty_share(som, X) == (counts == 0).mean()


def test_u_matrix(case):
    som = case[0]
    apart, sides = all_distances(som, som.codebook_, som.codebook_), np.isclose(on_grid(som), 1)
    expected = (apart * sides).sum(axis=1) / sides.sum(axis=1)
    np.testing.assert_allclose(metrics.u_matrix(som), expected.reshape(som.grid_.shape))


@pytest.mark.parametrize("radius", [0.3, 2])
def test_distortion(case, radius):
    som, X, distances = case
    weights = np.exp(-0.5 * (on_grid(som)[distances.argmin(axis=1)] / radius) ** 2)
    expected = (weights * squares(som, distances)).sum(axis=1).mean()
    assert metrics.distortion(som, X, radius=radius) == pytest.approx(expected)


def test_explained_variance(case):
    som, X, distances = case
    mean = np.nanmean(som.space_.normalize(X), axis=0)
    total = squares(som, all_distances(som, X, [mean])).mean()
    expected = 1 - squares(som, distances.min(axis=1)).mean() / total
    assert metrics.explained_variance(som, X) == pytest.approx(expected)


def test_kaski_lagus_error(case):
    som, X, distances = case
    paths = floyd_warshall(all_distances(som, som.codebook_, som.codebook_) * np.isclose(on_grid(som), 1))
    expected = distances.min(axis=1) + paths[*distances.argsort(axis=1)[:, :2].T]
    assert metrics.kaski_lagus_error(som, X) == pytest.approx(expected.mean())


def test_topographic_product(case):
    som, n = case[0], case[0].grid_.n_units
    logs = []
    for unit, (data, grid) in enumerate(
        zip(all_distances(som, som.codebook_, som.codebook_), on_grid(som), strict=True)
    ):
        others = [other for other in range(n) if other != unit]
        by_grid = [other for *_, other in sorted(zip(grid[others], data[others], others, strict=True))]
        by_data = [other for _, other in sorted(zip(data[others], others, strict=True))]
        ratios = data[by_grid] / data[by_data] * grid[by_grid] / grid[by_data]
        logs += [np.log(ratios[:k].prod() ** (1 / (2 * k))) for k in range(1, n)]
    assert metrics.topographic_product(som) == pytest.approx(np.mean(logs))


def test_p_and_u_star_matrices(case):
    som, X, distances = case
    radius = np.quantile(all_distances(som, X, X)[np.triu_indices(len(X), 1)], 0.18)
    density = (distances <= radius).sum(axis=0).reshape(som.grid_.shape)
    assert density.any()
    np.testing.assert_array_equal(metrics.p_matrix(som, X), density)
    factor = (density - density.mean()) / (density.mean() - density.max()) + 1
    np.testing.assert_allclose(metrics.u_star_matrix(som, X), metrics.u_matrix(som) * factor, atol=1e-12)


def test_trustworthiness_and_continuity_are_the_mean_over_orders_of_ties(case):
    som, X, distances = case
    units, rng = distances.argmin(axis=1), np.random.default_rng(0)
    in_data, n, k = all_distances(som, X, X), len(X), 4

    def ranks(apart):
        return (apart + 1e-9 * rng.random((n, n)) - np.eye(n)).argsort(axis=1).argsort(axis=1)

    draws = [(ranks(in_data), ranks(on_grid(som)[units][:, units])) for _ in range(200)]
    penalties = [[((a - k).clip(0) * (b <= k)).sum() for a, b in (pair, pair[::-1])] for pair in draws]
    expected = 1 - 2 * np.mean(penalties, axis=0) / (n * k * (2 * n - 3 * k - 1))
    found = metrics.trustworthiness(som, X, k), metrics.continuity(som, X, k)
    assert found == pytest.approx(expected, abs=0.004)


def test_rank_agreement_without_ties_is_scikit_learns():
    X = np.random.default_rng(0).normal(size=(60, 4))
    high, low = (np.linalg.norm(rows[:, None] - rows, axis=2) - np.eye(60) for rows in (X, X[:, :2]))
    assert rank_agreement(low, high, 7) == pytest.approx(
        reference_trustworthiness(X, X[:, :2], n_neighbors=7)
    )


def test_measures_are_those_of_the_functions(case):
    som, X, _ = case
    labels = np.arange(len(X)) % 3
    found = metrics.measures(som, X, labels)
    assert found.pop("purity") == metrics.purity(som, X, labels)
    assert found.pop("topographic_product") == metrics.topographic_product(som)
    assert found == pytest.approx({name: getattr(metrics, name)(som, X) for name in found})


WEIGHTED = [
    "quantization_error",
    "topographic_error",
    "explained_variance",
    "kaski_lagus_error",
    "distortion",
]


@pytest.mark.parametrize("name", WEIGHTED)
def test_a_weight_repeats_a_row_and_an_empty_row_is_left_out(case, name):
    (som, X, _), measure = case, getattr(metrics, name)
    weights = np.arange(len(X)) % 3
    repeated = np.vstack([X.repeat(weights, axis=0), np.full(5, np.nan)])
    assert measure(som, X, weights) == pytest.approx(measure(som, repeated))


def test_worked_examples():
    assert metrics.quantization_error(SOM.from_codebook([[0, 0]], (1, 1)), [[3, 4]]) == 5
    assert metrics.topographic_error(chain(0, 10, 1), [[0.4]]) == 1
    assert metrics.topographic_error(chain(0, 1, 10), [[0.4]]) == 0
    assert metrics.kaski_lagus_error(chain(0, 10, 1), [[0.4]]) == pytest.approx(0.4 + 10 + 9)
    assert metrics.explained_variance(chain(0, 10), [[-1], [1], [9], [11]]) == pytest.approx(1 - 1 / 26)
    assert metrics.distortion(chain(0, 1, 10, neighborhood="bubble"), [[0]], radius=1.5) == 1
    assert metrics.p_matrix(chain(0, 5, 9), [[0], [1], [4]], radius=1).tolist() == [[2, 1, 0]]


def test_the_metric_is_not_forgotten():
    som = SOM.from_codebook([[10, 0], [1, 1]], (1, 2), metric="cosine")
    assert metrics.hits(som, [[1, 0], [0, 0]]).tolist() == [[1, 0]]
    assert metrics.quantization_error(som, [[1, 0], [0, 0]]) == pytest.approx(0)
    som = SOM.from_codebook([[4, 0], [3, 3]], (1, 2), metric="chebyshev")
    assert metrics.hits(som, [[0, 0]]).tolist() == [[0, 1]]


@pytest.mark.parametrize("shape", [(3, 4), (4, 3), (4, 4), (5, 5)])
@pytest.mark.parametrize("topology", ["hexagonal", "rectangular"])
def test_a_map_of_its_own_positions_is_perfect(shape, topology):
    som = SOM.from_codebook(Grid(shape, topology).positions, shape, topology=topology)
    np.testing.assert_allclose(metrics.u_matrix(som), np.ones(shape))
    assert metrics.topographic_product(som) == pytest.approx(0, abs=1e-9)


def test_the_sign_of_the_topographic_product_tells_the_dimension():
    square = np.random.default_rng(0).random((800, 2))
    assert metrics.topographic_product(SOM((1, 64)).fit(square)) < -0.03
    assert abs(metrics.topographic_product(SOM((8, 8)).fit(square))) < 0.01
    assert metrics.topographic_product(SOM((8, 8)).fit(square[:, :1])) > 0.03


def test_rows_and_columns_are_not_swapped():
    som = SOM.from_codebook(np.arange(6.0)[:, None], (2, 3))
    assert metrics.hits(som, [[2]]).tolist() == [[0, 0, 1], [0, 0, 0]]
    assert metrics.cell_means(som, [[2]], [7])[0, 2] == 7


def test_labels_and_values_go_by_position_and_may_be_missing():
    som, index = chain(0, 10, 20), [7, 9, 11, 1, 3, 5]
    X = pd.DataFrame([0, 0, 0, 10, 10, np.nan], index=index)
    labels = pd.Series(["b", "b", "a", "a", None, "b"], index=index[::-1])
    classes, counts = metrics.class_counts(som, X, labels)
    assert (classes.tolist(), counts.tolist()) == (["a", "b"], [[[1, 2], [1, 0], [0, 0]]])
    assert metrics.purity(som, X, labels) == 0.75
    np.testing.assert_array_equal(metrics.cell_means(som, X, [1, 2, 6, 4, None, 9]), [[3, 4, np.nan]])
    assert metrics.class_counts(som, [[0], [10]], ["10", "9"])[0].tolist() == ["9", "10"]


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e6), (np.float64, 1.7e9)])
def test_an_offset_changes_nothing(dtype, offset):
    rng = np.random.default_rng(0)
    X, codebook = rng.integers(-64, 64, (50, 3)) / 16, rng.integers(-(2**12), 2**12, (12, 3)) / 2**10
    plain = metrics.measures(SOM.from_codebook(codebook, (3, 4)), X)
    moved = metrics.measures(SOM.from_codebook(codebook + offset, (3, 4)), (X + offset).astype(dtype))
    assert moved == pytest.approx(plain, rel=1e-5)


@pytest.mark.parametrize(
    ("shape", "rows"), list(itertools.product([(1, 1), (1, 4)], [[[1, 2]], [[1, 2]] * 30]))
)
def test_degenerate_maps(shape, rows):
    som = SOM(shape).fit(rows)
    found = metrics.measures(som, rows)
    assert found["quantization_error"] == found["topographic_product"] == 0
    assert found["explained_variance"] == 1
    assert not metrics.u_star_matrix(som, rows).any()
    assert metrics.diagnose(som, rows).good


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda som: metrics.purity(som, [[0], [1]], ["a"]), "there are 2 rows"),
        (lambda som: metrics.purity(som, [[0]], [None]), "No row has both"),
        (lambda som: metrics.trustworthiness(som, [[0], [1], [2]], 2), "less than half"),
        (lambda som: metrics.distortion(som, [[0]], radius=-1), "radius"),
        (lambda som: metrics.p_matrix(som, [[0]] * 9 + [[np.inf]], sample=10), "Row 9"),
        (lambda som: metrics.explained_variance(som, [[np.nan]]), "No row has a usable"),
        (lambda som: metrics.continuity(som, [[np.nan]]), "No row has a usable"),
        (lambda som: metrics.diagnose(som, [[np.nan]]), "No row has a usable"),
        (lambda som: metrics.hits(som, [[1, 2]]), "2 features"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(chain(0, 1))


def test_memory_does_not_grow_with_rows_times_units():
    X = np.random.default_rng(0).random((60_000, 2)) * [50, 43]
    som = SOM.from_codebook(Grid((50, 50)).positions, (50, 50))
    metrics.measures(som, X[:30])  # compiles
    tracemalloc.start()
    found, density = metrics.measures(som, X), metrics.p_matrix(som, X, radius=3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X) * 2500 / 5
    assert found["trustworthiness"] > 0.99
    assert density[10:40, 10:40].mean() == pytest.approx(len(X) * np.pi * 9 / (50 * 43), rel=0.05)


def test_a_name_in_place_of_a_column_is_explained():
    table = pd.DataFrame({"size": [1.0, 2, 3, 4]})
    with pytest.raises(ValueError, match=r"such as X\['size'\]"):
        metrics.cell_means(SOM((1, 2)).fit(table), table, "size")
