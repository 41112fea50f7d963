import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_blobs, make_circles, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import estimator_checks

from somkit import SOM, SOMClustering
from somkit.clustering.mixture import two_components
from somkit.clustering.rows import Placed


def blobs(sizes=(100, 100, 100), seed=0):
    return make_blobs(list(sizes), centers=[[0, 0], [10, 0], [0, 10]], random_state=seed)


def customers():
    rng = np.random.default_rng(0)
    rich = np.arange(300) < 100
    frame = pd.DataFrame(
        {
            "income": np.where(rich, 90_000, 30_000) + rng.normal(0, 3000, 300),
            "visits": np.where(rich, 2, 10) + rng.normal(0, 1, 300),
            "plan": np.where(rich, "gold", "basic"),
        }
    )
    frame.loc[::17, "income"] = np.nan
    frame.loc[5::23, "plan"] = None
    return frame, rich


@estimator_checks.parametrize_with_checks([SOMClustering()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_clusters", ["auto", 2])
@pytest.mark.parametrize(
    "problem",
    [make_moons(500, noise=0.05, random_state=3), make_circles(800, noise=0.04, factor=0.4, random_state=3)],
)
def test_finds_clusters_that_are_not_round(problem, n_clusters):
    X, truth = problem
    model = SOMClustering(n_clusters).fit(X)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert np.array_equal(model.labels_, model.predict(X))


@pytest.mark.parametrize("seed", range(6))
def test_a_small_fringe_does_not_take_the_place_of_a_large_cluster(seed):
    centres, spreads = [[0, 0], [5, 0], [-5, 0]], [1, 1, 0.3]
    X, truth = make_blobs([1000, 1000, 40], centers=centres, cluster_std=spreads, random_state=seed)
    assert adjusted_rand_score(truth == 1, SOMClustering(2).fit_predict(X)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_small_group_far_off_comes_before_a_shallow_valley(seed):
    X, truth = make_blobs(
        [1500, 1500, 1500, 50], centers=[[0, 0], [4, 0], [14, 0], [7, 12]], random_state=seed
    )
    assert adjusted_rand_score(truth.clip(1), SOMClustering(3).fit_predict(X)) > 0.99


@pytest.mark.parametrize("shape", [(60, 2), (500, 1), (1000, 2), (400, 10)])
@pytest.mark.parametrize("law", ["normal", "uniform", "exponential"])
def test_one_lump_is_one_cluster(shape, law):
    assert SOMClustering().fit(getattr(np.random.default_rng(1), law)(size=shape)).n_clusters_ == 1


@pytest.mark.parametrize(
    "som",
    [
        SOM(),
        SOM((8, 10), wrap=True),
        SOM((6, 9), topology="rectangular", metric="manhattan"),
        SOM((1, 40), metric="chebyshev"),
        SOM((7, 7), metric="cosine"),
        SOM((8, 8), init="sample", n_epochs=0, random_state=0),
    ],
)
def test_no_row_changes_its_cluster_for_the_sake_of_the_picture(som):
    X, truth = make_blobs(400, 6, centers=7, random_state=0)
    model = SOMClustering(7, som=som).fit(X)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    commonest = pd.Series(model.labels_).groupby(model.som_.predict(X)).agg(lambda own: own.mode()[0])
    np.testing.assert_array_equal(model.unit_labels_[commonest.index], commonest)


@pytest.mark.parametrize(("load", "n_clusters"), [(load_wine, 3), (load_breast_cancer, 2)])
def test_finds_round_groups_that_overlap(load, n_clusters):
    X, truth = load(return_X_y=True)
    model = SOMClustering().fit(X)
    assert model.n_clusters_ == n_clusters
    assert adjusted_rand_score(truth, model.labels_) > 0.65


def test_one_lump_in_many_columns_is_no_mixture():
    rng = np.random.default_rng(0)
    turn, noise = np.linalg.qr(rng.normal(size=(8, 8)))[0], rng.normal(size=(1500, 8))
    angles = rng.uniform(0, np.pi, (1500, 1))
    skewed = np.exp(0.6 * (noise + rng.normal(size=(1500, 1))))
    bent = np.hstack([np.cos(angles), np.sin(angles)]) @ turn[:2] + 0.06 * noise
    for lump in skewed, bent, rng.uniform(size=(1500, 8)) @ turn:
        assert two_components(lump, np.ones(len(lump))) is None
    second = angles < 1
    mixture = two_components(noise + 3.5 * turn[0] * second, np.ones(len(noise)))
    assert adjusted_rand_score(second.ravel(), mixture.log_odds > 0) > 0.7


def test_clusters_are_numbered_from_the_largest():
    assert SOMClustering().fit(blobs((40, 200, 90))[0]).cluster_sizes_.tolist() == [200, 90, 40]


def test_categories_and_gaps_are_clustered_and_described():
    frame, rich = customers()
    model = SOMClustering().fit(frame)
    assert np.array_equal(model.labels_, rich)
    assert np.array_equal(model.predict(frame[["plan", "visits", "income"]]), rich)
    table = model.describe()
    assert table["size"].tolist() == [200, 100]
    incomes = frame.income[rich].mean(), frame.income.mean()
    assert "high income ({:,.0f} against {:,.0f})".format(*incomes) in table.traits[1]
    assert "plan=gold (100% against 33%)" in table.traits[1]
    assert "low visits" in table.traits[1]
    assert model.cluster_centers_[1, 0] == pytest.approx(incomes[0])


def test_counts_and_categories_that_say_nothing_make_no_clusters():
    (X, truth), rng = blobs((300, 300, 300)), np.random.default_rng(0)
    frame = pd.DataFrame(X, columns=["x", "y"])
    for extra in {"children": rng.poisson(1, 900)}, {"region": rng.choice(list("nsew"), 900)}:
        assert adjusted_rand_score(truth, SOMClustering().fit_predict(frame.assign(**extra))) > 0.95


def test_rare_flags_do_not_drown_the_other_columns():
    X, truth = make_blobs(1000, 6, centers=4, random_state=0)
    flags = np.eye(1000)[:, :40]
    assert adjusted_rand_score(truth, SOMClustering().fit_predict(np.hstack([X, flags]))) > 0.85


def test_a_few_rows_far_from_the_rest_are_a_cluster():
    X = np.vstack([np.random.default_rng(0).random((500, 2)), [[3, 3], [3, 3.02], [3.02, 3]]])
    assert SOMClustering().fit(X).cluster_sizes_.tolist() == [500, 3]


@pytest.mark.parametrize("n_different", [1, 2, 3])
def test_each_of_a_few_repeated_rows_is_a_cluster(n_different):
    X = np.repeat([[0, 0], [5, 5], [10, 0]][:n_different], 50, axis=0)
    assert SOMClustering().fit(X).cluster_sizes_.tolist() == [50] * n_different


def test_a_frozen_map_is_used_as_it_is():
    X, truth = blobs()
    som = SOM((30, 30)).fit(blobs(seed=1)[0])
    before = som.codebook_.copy()
    model = SOMClustering(som=FrozenEstimator(som)).fit(X)
    assert model.som_ is som and np.array_equal(som.codebook_, before)
    assert adjusted_rand_score(truth, model.labels_) == 1


def test_a_row_with_no_value_has_no_cluster_and_takes_no_place():
    X = np.vstack([[np.nan, np.nan], blobs()[0]])
    model = SOMClustering(3, max_size=100).fit(X)
    assert model.labels_[0] == model.predict(X[:1])[0] == model.assign(X[:1])[0] == -1
    assert model.cluster_sizes_.tolist() == [100] * 3


@pytest.mark.parametrize(("factor", "offset"), [(1, 1.7e9), (1e-12, 0), (1e30, 0)])
def test_units_of_measure_do_not_matter(factor, offset):
    X, _ = blobs()
    plain, moved = (
        SOMClustering(som=SOM(scale=None), max_size=60).fit(rows) for rows in (X, X * factor + offset)
    )
    assert adjusted_rand_score(plain.labels_, moved.labels_) > 0.99


@pytest.mark.parametrize("seed", range(20))
def test_possible_limits_always_hold(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 200))
    X = rng.normal(size=(n, 3)) + 8 * rng.integers(0, 2, (n, 1))
    X = [X, X.round(), np.ones((n, 2)), np.where(rng.random((n, 3)) < [0, 0.3, 0.3], np.nan, X)][seed % 4]
    k = int(rng.integers(1, min(n, 40) + 1))
    low, high = max(1, n // k - int(rng.integers(3))), -(-n // k) + int(rng.integers(3))
    model = SOMClustering(k if seed % 3 else "auto", min_size=low, max_size=high).fit(X)
    assert model.n_clusters_ == k or model.n_clusters == "auto"
    for labels in model.labels_, model.assign(X):
        sizes = np.bincount(labels, minlength=model.n_clusters_)
        assert low <= sizes.min() and sizes.max() <= high
    assert np.array_equal(model.assign(X), model.labels_)


def test_limits_hold_for_more_rows_than_are_sampled():
    X = np.random.default_rng(0).exponential(size=(40_000, 2))
    model = SOMClustering(40, som=SOM((8, 8), scale=None), max_size=1000).fit(X)
    assert np.bincount(model.labels_).tolist() == [1000] * 40
    # In the cheapest assignment no two rows gain by trading places, in the thin tail or elsewhere.
    costs = np.square(X[:, None] - model.clusters_.groups.centres).sum(axis=2)
    moves = np.array([(costs - costs[:, [own]])[model.labels_ == own].min(axis=0) for own in range(40)])
    total = costs[np.arange(len(X)), model.labels_].sum()
    assert (moves + moves.T).min() > -1e-4 * total  # a large table stops once a round gains next to nothing


def test_few_rows_leave_their_blob_when_all_groups_are_full():
    X, truth = make_blobs(28_000, 8, centers=7, random_state=0)
    labels = SOMClustering(100, som=SOM((12, 12)), max_size=280).fit_predict(X)
    # Five blobs get 14 groups, and so have 80 rows too many.
    assert len(X) - pd.crosstab(labels, truth).max(axis=1).sum() < 2 * 5 * 80


def test_a_cap_divides_large_clusters_without_mixing_them():
    X, truth = make_moons(600, noise=0.05, random_state=0)
    model = SOMClustering(max_size=110).fit(X)
    assert model.n_clusters_ == 6
    assert (pd.crosstab(model.labels_, truth).min(axis=1) == 0).all()
    assert (model.predict(X) == model.labels_).mean() > 0.9


def test_limits_that_do_not_bind_change_nothing():
    X, _ = blobs()
    assert np.array_equal(
        SOMClustering(min_size=50, max_size=150).fit_predict(X), SOMClustering().fit_predict(X)
    )


def test_a_cluster_below_min_size_joins_another():
    assert SOMClustering(min_size=50).fit(blobs((100, 100, 30))[0]).cluster_sizes_.tolist() == [130, 100]


def test_more_clusters_than_units():
    assert len(set(SOMClustering(9, som=SOM((2, 2))).fit_predict(blobs()[0]))) == 9


def test_assign_keeps_the_limits_for_new_rows():
    model = SOMClustering(3, max_size=110).fit(blobs()[0])
    crowded, _ = blobs((200, 20, 20), seed=1)
    assert np.bincount(model.predict(crowded)).max() == 200
    assert np.bincount(model.assign(crowded)).max() == 110
    with pytest.raises(ValueError, match="hold 330, but there are 480 rows"):
        model.assign(np.vstack([crowded, crowded]))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_clusters": 4, "max_size": 70}, "4 clusters of at most 70 rows hold 280, but there are 300"),
        ({"n_clusters": 4, "min_size": 80}, "need 320 rows, but there are only 300"),
        ({"n_clusters": 301}, "need 301 rows"),
        ({"min_size": 301}, "only 300 rows"),
        ({"min_size": 110, "max_size": 120}, "2 hold at most 240, and 3 need 330"),
        ({"min_size": 9, "max_size": 8}, "min_size, 9, is more than max_size, 8"),
        ({"max_size": 0.5}, "max_size must be a whole number"),
        ({"method": "best"}, "method must be one of 'auto', 'density'"),
        ({"n_clusters": "many"}, "n_clusters.*not 'many'"),
    ],
)
def test_impossible_requests_are_refused_with_the_numbers(parameters, message):
    with pytest.raises(ValueError, match=message):
        SOMClustering(**parameters).fit(blobs()[0])


def test_a_year_is_described_without_a_comma():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"year": np.repeat([1990, 2020], 100) + rng.normal(size=200)})
    assert "against 2005." in SOMClustering(2).fit(frame).describe().traits[0]


def test_parameters_of_the_default_map_can_be_set():
    som = SOMClustering().set_params(som__shape=(3, 4)).som
    assert (som.shape, som.random_state) == ((3, 4), 0)


def test_under_the_cosine_a_gap_is_filled_whatever_the_length_of_the_unit():
    som = SOM.from_codebook([[300.0, 400.0]], (1, 1), metric="cosine")
    rows = Placed(som.search_, som.rows(np.array([[2.0, np.nan]]))).take(np.arange(1))
    np.testing.assert_allclose(rows.all_completed(), [[1, 0.8]])
