from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, make_blobs, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score, silhouette_score

from somkit import SOM, SOMClustering, read_table, train
from somkit.clustering.hierarchy import average_linkages
from somkit.clustering.methods import METHODS
from somkit.clustering.neighbors import Neighbors

BLOBS, TRUTH = make_blobs([150, 100, 50], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)


def unscaled(X, shape=(8, 8)):
    return FrozenEstimator(SOM(shape, scale=None).fit(X))


def sum_of_squares(X, labels):
    return np.square(X - pd.DataFrame(X).groupby(labels).transform("mean").to_numpy()).sum()


@pytest.mark.parametrize("method", METHODS)
def test_every_method_takes_categories_missing_cells_weights_and_limits(method):
    frame = pd.DataFrame(BLOBS, columns=["x", "y"]).assign(plan=np.array(["a", "b", "c"])[TRUTH])
    frame.loc[::40, "x"] = np.nan
    weights = 1 + np.arange(300) % 3
    model = SOMClustering(method=method).fit(frame, sample_weight=weights)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(frame), model.labels_)
    limited = SOMClustering(4, method=method, som=FrozenEstimator(model.som_), max_size=100).fit(frame)
    assert limited.n_clusters_ == 4 and limited.cluster_sizes_.max() <= 100


@pytest.mark.parametrize("method", METHODS)
def test_a_handful_of_outliers_does_not_use_up_a_cluster(method):
    X = np.vstack(
        [np.random.default_rng(0).random((400, 3)), [[9, 9, 9], [9, 9.1, 9], [9, 9, 9.1], [-9, 0, 0]]]
    )
    assert SOMClustering(3, method=method, som=unscaled(X)).fit(X).cluster_sizes_.min() > 20


def test_outliers_are_clusters_where_that_gives_just_the_number_asked_for():
    X = np.vstack([BLOBS, np.random.default_rng(0).normal(40, 0.1, (3, 2))])
    assert SOMClustering(4).fit(X).cluster_sizes_.tolist() == [150, 100, 50, 3]


@pytest.mark.parametrize("n_columns", [2, 4, 8])
def test_a_small_group_far_from_the_rest_is_a_cluster(n_columns):
    X, _ = make_blobs([400, 200, 12], centers=12 * np.eye(3, n_columns, -1), random_state=n_columns)
    sizes = SOMClustering().fit(X).cluster_sizes_
    assert sizes == pytest.approx([400, 200, 12], rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_small_group_that_only_many_columns_together_set_apart_is_a_cluster(seed):
    X, _ = make_blobs([400, 12], centers=[[0] * 8, [3.5] * 8], random_state=seed)
    assert SOMClustering().fit(X).cluster_sizes_.tolist() == [400, 12]


def test_bent_clusters_that_touch_are_not_left_to_k_means():
    X, truth = make_moons(300, noise=0.13, random_state=0)
    assert SOMClustering().fit(X).n_clusters_ == 1
    assert adjusted_rand_score(truth, SOMClustering(2).fit_predict(X)) > 0.9


def test_long_rows_are_divided_as_well_as_by_k_means():
    rng = np.random.default_rng(0)
    X = rng.gamma(3, size=(300, 4)) @ rng.normal(size=(4, 200)) + rng.normal(size=(300, 200))
    labels = SOMClustering(4, method="kmeans", som=unscaled(X)).fit_predict(X)
    assert sum_of_squares(X, labels) < 1.01 * KMeans(4, n_init=10, random_state=0).fit(X).inertia_


def test_spirals_that_are_finer_than_the_units_are_followed():
    turn, arm = np.tile(np.linspace(1.2, 8.5, 100), 3), np.arange(300) // 100
    X = turn[:, None] * np.column_stack([np.cos(turn + 2.1 * arm), np.sin(turn + 2.1 * arm)])
    X += np.random.default_rng(0).normal(0, 0.04, X.shape)
    model = SOMClustering().fit(X)
    assert adjusted_rand_score(arm, model.labels_) > 0.95
    assert not (model.clusters_.groups.regions.anchors[:, None] == X).all(axis=2).any()


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_a_table_with_no_border_is_divided_as_well_as_by_k_means(method):
    X = np.random.default_rng(0).gamma(3, size=(600, 4))
    labels = SOMClustering(5, method=method, som=unscaled(X)).fit_predict(X)
    assert sum_of_squares(X, labels) < 1.005 * KMeans(5, n_init=10, random_state=0).fit(X).inertia_


def test_a_spike_of_zeros_does_not_decide_the_segments():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3)) * [0.1, 2, 2] + [1.5, 0, 0]
    X[:200, 0] = 0
    labels = SOMClustering(2, som=unscaled(X)).fit_predict(X)
    assert sum_of_squares(X, labels) < 1.005 * KMeans(2, n_init=10, random_state=0).fit(X).inertia_


@pytest.mark.parametrize("method", ["ward", "average"])
def test_with_a_unit_for_each_row_the_tree_is_scipys(method):
    X = np.random.default_rng(0).normal(size=(20, 3))
    som = FrozenEstimator(SOM.from_codebook(X, (4, 5)))
    expected = fcluster(linkage(X, method), 4, "maxclust")
    assert adjusted_rand_score(expected, SOMClustering(4, method=method, som=som).fit_predict(X)) == 1


@pytest.mark.parametrize("n_copies", [2, 20])
def test_copies_of_a_row_are_one_heavier_row(n_copies):
    rows = np.random.default_rng(0).normal(size=(200, 5))
    copies = rows.repeat(n_copies, axis=0)
    assert SOMClustering().fit(copies).n_clusters_ == 1
    model = SOMClustering(4, method="density", som=unscaled(rows))
    np.testing.assert_array_equal(model.fit(copies).predict(rows), model.fit_predict(rows))


def test_whole_numbers_that_coincide_by_chance_are_evidence_each():
    ages = np.random.default_rng(0).normal([[30], [42]], 3, (2, 600)).round().reshape(-1, 1)
    assert SOMClustering().fit(ages).n_clusters_ == 2


def test_stability_tells_real_clusters_from_arbitrary_ones():
    assert SOMClustering(3).fit(BLOBS).stability_ is None
    real = SOMClustering(3, stability=True).fit(BLOBS)
    assert real.stability_.overall == pytest.approx(1) and real.describe().stability.min() == 1
    arbitrary = (
        SOMClustering(5, stability=True).fit(np.random.default_rng(0).normal(size=(300, 8))).stability_
    )
    assert arbitrary.overall < 0.6 and arbitrary.shaky


def test_counts_are_compared_by_the_usual_measures():
    model = SOMClustering(3, som=unscaled(BLOBS)).fit(BLOBS)
    comparison = model.compare_counts(BLOBS, [2, 3, 6, 400])
    assert comparison.table.index.tolist() == [2, 3, 6]
    variance, silhouette, stability = comparison.table.loc[3]
    assert variance == pytest.approx(1 - sum_of_squares(BLOBS, TRUTH) / sum_of_squares(BLOBS, 0 * TRUTH))
    assert silhouette == pytest.approx(silhouette_score(BLOBS, TRUTH))
    assert stability == pytest.approx(1) and 6 not in comparison.most_stable(2)


@pytest.mark.parametrize("method", ["kmeans", "density"])
def test_firmness_falls_to_0_at_a_border(method):
    model = SOMClustering(3, method=method, som=unscaled(BLOBS)).fit(BLOBS)
    path = np.column_stack([np.linspace(0, 10, 201), np.zeros(201)])
    firmness, border = model.firmness(path), np.flatnonzero(np.diff(model.predict(path)))[0]
    assert firmness[border] < 0.1 and firmness[[0, -1]].min() > 0.85
    assert np.isnan(model.firmness([[np.nan, np.nan]])[0])


@pytest.mark.parametrize("method", ["kmeans", "ward"])
def test_firmness_compares_the_nearest_centres_or_units_of_two_clusters(method):
    model = SOMClustering(4, method=method, som=unscaled(BLOBS)).fit(BLOBS).merge(0, 3)
    groups = model.clusters_.groups
    points, owners = (
        (groups.centres, groups.clusters)
        if method == "kmeans"
        else (model.som_.codebook_, model.unit_labels_)
    )
    distances, is_own = np.linalg.norm(BLOBS[:, None] - points, axis=2), model.labels_[:, None] == owners
    own, other = (distances.min(axis=1, where=side, initial=np.inf) for side in (is_own, ~is_own))
    np.testing.assert_allclose(model.firmness(BLOBS), 1 - own / other)


def test_ratings_that_share_one_factor_have_no_border():
    rng = np.random.default_rng(0)
    ratings = np.digitize(rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 12)), [-2, -1, 0, 1])
    assert SOMClustering().fit(ratings).n_clusters_ == 1


def test_a_resample_has_the_nearest_rows_that_a_search_of_it_would_find():
    rng = np.random.default_rng(0)
    points, places = rng.normal(size=(400, 3)), np.sort(rng.permutation(400)[:320])
    found, distances = Neighbors.of(points, 1).among(places), cdist(points[places], points[places])
    np.testing.assert_allclose(found.lengths, np.take_along_axis(distances, found.near, 1))
    is_repeat = np.diff(found.near, prepend=-1) == 0
    assert np.array_equal(found.near[~is_repeat], distances.argsort()[:, : found.near.shape[1]][~is_repeat])
    assert is_repeat.mean() < 0.03


def test_one_more_cluster_than_there_are_borders_is_worth_its_place():
    """A narrow place in a segment explained a sixth of what k-means adds, and was taken for being narrow."""
    customers = read_table(Path(__file__).parents[2] / "examples/customers.csv").drop(columns="revenue_eur")
    customers = customers[train(customers, epochs=0).schema.names]
    explained = SOMClustering(4).fit(customers).compare_counts(customers, [4, 5, 6]).table.explained_variance
    assert explained[5] - explained[4] > (explained[6] - explained[5]) / 2


def test_groups_in_long_rows_are_found_along_their_principal_axes():
    rng, truth = np.random.default_rng(0), np.arange(600) % 3
    X = rng.normal(size=(600, 400)) + 0.5 * rng.normal(size=(3, 400))[truth]
    assert adjusted_rand_score(truth, SOMClustering(som=SOM((6, 6))).fit_predict(X)) > 0.99


def test_weighted_trees_are_those_of_repeated_leaves():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(5, 30, 3)), rng.integers(1, 5, (5, 30))
    found = average_linkages(np.array([cdist(own, own) for own in points]), weights)
    for matrix, own, counts in zip(found, points, weights, strict=True):
        expected, firsts = linkage(own.repeat(counts, axis=0), "average"), counts.cumsum() - 1
        np.testing.assert_allclose(
            squareform(cophenet(matrix)), squareform(cophenet(expected))[firsts][:, firsts]
        )


def test_a_few_weak_borders_do_not_cost_all_the_others():
    """Here all the borders together explain too little, which left only five of the digits apart."""
    X, digits = load_digits(return_X_y=True)
    assert adjusted_rand_score(digits, SOMClustering().fit_predict(X)) > 0.6
