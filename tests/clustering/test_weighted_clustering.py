import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score

from somkit import SOM, SOMClustering, load, save
from somkit.clustering import sample
from somkit.columns import chunked

ROWS, TRUTH = make_blobs([150, 100, 50], centers=[[0, 0], [10, 0], [0, 10]], random_state=0)


def with_weightless_rows():
    """They fill the gaps between the blobs, and a few are wild or empty."""
    extra = np.random.default_rng(0).uniform(-2, 12, (600, 2))
    extra[:5], extra[5] = 1e4, np.nan
    return np.vstack([extra, ROWS]), np.repeat([0.0, 3.0], [600, 300])


@pytest.mark.parametrize("n_clusters", ["auto", 2, 5])
def test_rows_of_weight_0_change_nothing_but_get_a_label(n_clusters):
    X, weights = with_weightless_rows()
    som = FrozenEstimator(SOM(random_state=0).fit(ROWS))
    model = SOMClustering(n_clusters, som=som).fit(X, sample_weight=weights)
    expected = SOMClustering(n_clusters, som=som).fit(ROWS)
    np.testing.assert_array_equal(model.unit_labels_, expected.unit_labels_)
    np.testing.assert_array_equal(model.labels_, expected.predict(X))
    np.testing.assert_allclose(model.cluster_centers_, expected.cluster_centers_)
    assert model.describe().traits.tolist() == expected.describe().traits.tolist()
    assert model.cluster_sizes_.sum() == 899


@pytest.mark.parametrize("light", [0, 1e-6])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_map_and_the_borders_both_follow_the_weights(form, light):
    X, weights = (part[6:] for part in with_weightless_rows())
    labels = SOMClustering().fit_predict(form(X), sample_weight=weights + light)
    assert adjusted_rand_score(TRUTH, labels[-300:]) == 1


def test_a_long_table_is_sampled_by_weight_a_stretch_at_a_time(monkeypatch):
    monkeypatch.setattr(chunked, "CHUNK_ROWS", 64)
    monkeypatch.setattr(sample, "MOST_ROWS", 200)
    X, weights = with_weightless_rows()
    assert adjusted_rand_score(TRUTH, SOMClustering().fit(X, sample_weight=weights).labels_[600:]) == 1


def test_weights_make_a_valley():
    X = np.random.default_rng(0).random((1500, 2)) * [2, 1]
    weights = np.exp(-8 * (np.abs(X[:, 0] - 1) - 0.6) ** 2)
    assert SOMClustering().fit(X).n_clusters_ == 1
    assert adjusted_rand_score(X[:, 0] > 1, SOMClustering().fit_predict(X, sample_weight=weights)) > 0.75


@pytest.mark.parametrize("n_columns", [2, 6])
def test_weights_fill_a_valley_that_the_sampling_made(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, n_columns))
    chances = np.where(np.abs(X[:, 0]) < 0.6, 0.06, 0.2)
    asked = rng.random(len(X)) < chances
    assert SOMClustering().fit(X[asked], sample_weight=1 / chances[asked]).n_clusters_ == 1


def test_heavy_rows_are_no_clusters_and_only_the_ratios_of_weights_matter():
    X, truth = make_moons(600, noise=0.06, random_state=0)
    weights = np.random.default_rng(0).integers(100, 1000, 600)
    labels = SOMClustering().fit_predict(X, sample_weight=weights)
    assert adjusted_rand_score(truth, labels) > 0.95
    np.testing.assert_array_equal(labels, SOMClustering().fit_predict(X, sample_weight=weights / 4096))


def test_the_means_are_weighted():
    weights = np.exp(ROWS[:, 0] % 1)
    model = SOMClustering(3).fit(ROWS, sample_weight=weights)
    for label, centre in enumerate(model.cluster_centers_):
        np.testing.assert_allclose(centre, np.average(ROWS, 0, weights * (model.labels_ == label)))


@pytest.mark.parametrize("limits", [{"max_size": 100}, {"n_clusters": 4, "min_size": 220}])
def test_size_limits_count_each_row_once(limits, tmp_path):
    X, weights = (part[5:] for part in with_weightless_rows())
    model = SOMClustering(**limits).fit(X, sample_weight=weights)
    sizes = np.bincount(model.labels_[model.labels_ >= 0])
    assert sizes.tolist() == model.cluster_sizes_.tolist()
    assert limits.get("min_size", 1) <= sizes.min() <= sizes.max() <= limits.get("max_size", 894)
    save(model, tmp_path / "a.som")
    np.testing.assert_array_equal(load(tmp_path / "a.som").assign(X), model.labels_)


def test_a_cluster_without_weight_says_so():
    weights = np.arange(300) == np.argmin(ROWS[:, 0])
    model = SOMClustering(2, som=FrozenEstimator(SOM().fit(ROWS)), max_size=150)
    assert "none of its rows has any weight" in set(model.fit(ROWS, sample_weight=weights).describe().traits)


def test_weight_on_empty_rows_alone_is_refused():
    X, _ = with_weightless_rows()
    with pytest.raises(ValueError, match="has the weight 0"):
        SOMClustering(som=FrozenEstimator(SOM().fit(ROWS))).fit(X, sample_weight=np.isnan(X[:, 0]))
