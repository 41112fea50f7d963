import copy

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from somkit import SOMClustering, load, save


def customers(sizes=(150, 100, 50), seed=0):
    X, truth = make_blobs(list(sizes), centers=[[0, 0], [10, 0], [0, 10]], random_state=seed)
    return pd.DataFrame(X, columns=["spend", "visits"]), truth


X, TRUTH = customers()
FITTED = SOMClustering(3, stability=True).fit(X)


@pytest.fixture
def model():
    return copy.copy(FITTED)


def test_clusters_are_named_by_their_traits(model):
    assert model.cluster_names_ == [
        "low spend, low visits",
        "high spend, low visits",
        "high visits, low spend",
    ]
    assert len(set(SOMClustering(12).fit(X).cluster_names_)) == 12


def test_names_merges_and_segments_are_kept_in_the_file(model, tmp_path):
    units = np.unique(model.som_.predict(X[:5])).tolist()
    model.rename({"high spend, low visits": "Big"}).edit({"segments": [{"name": "Call", "units": units}]}, X)
    save(model.merge(2, "Big"), tmp_path / "a.som")
    loaded = load(tmp_path / "a.som")
    assert loaded.cluster_names_[1:] == ["Big", "Call"] and loaded.stability_ is None
    expected = np.where(np.isin(model.som_.predict(X), units), 2, TRUTH.clip(0, 1))
    for labels in loaded.predict(X), model.labels_:
        np.testing.assert_array_equal(labels, expected)
    np.testing.assert_array_equal(loaded.cluster_sizes_, np.bincount(expected))


def test_merged_means_are_those_of_the_rows():
    holey, weights = X.mask(np.arange(600).reshape(-1, 2) % 41 == 0), 1.0 + np.arange(300) % 5
    model = SOMClustering(3).fit(holey, sample_weight=weights).merge(0, 2)
    rows = np.ma.masked_invalid(holey[model.labels_ == 0].to_numpy())
    np.testing.assert_allclose(model.cluster_centers_[0], np.ma.average(rows, 0, weights[model.labels_ == 0]))


def test_a_segment_that_covers_a_cluster_replaces_it(model):
    units = np.flatnonzero(model.unit_labels_ == 1).tolist()
    model.edit({"names": {"1": "Gone", "2": "Stays"}, "segments": [{"name": "New", "units": units}]}, X)
    assert model.cluster_names_[1:] == ["Stays", "New"] and model.cluster_sizes_.tolist() == [150, 50, 100]
    assert model.firmness(X).min() > 0


def test_another_number_of_clusters_is_the_one_that_was_compared(model):
    compared = model.placed(X).labels(model.compare_counts(X, [5]).partitions[5].predict)
    np.testing.assert_array_equal(model.edit({"n_clusters": 5}, X).labels_, compared)


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"rename": {}}, "any of the keys"),
        ({"map": [2, 2]}, "map of 2 x 2"),
        ({"names": {"7": "a"}}, "no cluster '7'"),
        ({"names": {0: " "}}, "some text"),
        ({"names": {0: "a", 1: "a"}}, "both be named 'a'"),
        ({"names": {0: "a"}, "merge": [[1, 1]]}, "two clusters or more"),
        ({"merge": [0, 1]}, "two clusters or more"),
        ({"n_clusters": "4"}, "cannot be '4'"),
        ({"segments": [{"name": "a"}]}, "units"),
        ({"segments": [{"name": "a", "units": [-1]}]}, "numbered from 0"),
    ],
)
def test_bad_edits_are_refused_and_change_nothing(model, edits, message):
    with pytest.raises(ValueError, match=message):
        model.edit(edits, X)
    assert model.describe().equals(FITTED.describe())


def test_edits_that_need_rows_or_would_break_limits_are_refused(model):
    with pytest.raises(ValueError, match="needs the table"):
        model.edit({"n_clusters": 4})
    with pytest.raises(ValueError, match="only be renamed"):
        SOMClustering(max_size=150).fit(X).merge(0, 1)


def test_retraining_keeps_the_numbers_and_names_of_clusters_that_match(model):
    model.rename({0: "Quiet", 2: "Regulars"})
    later, truth = customers((40, 90, 200), seed=1)
    new = SOMClustering(4, stability=True).fit(later)  # the third group, now the largest, is cut in two
    before = dict(zip(new.cluster_sizes_, new.stability_.by_cluster, strict=True))
    pairs = new.match(model, later)
    assert pairs[0] == 0 and pairs[1] == 1 and new.cluster_names_[0] == "Quiet"
    np.testing.assert_array_equal(new.labels_[truth < 2], truth[truth < 2])
    np.testing.assert_array_equal(new.predict(later), new.labels_)
    assert dict(zip(new.cluster_sizes_, new.stability_.by_cluster, strict=True)) == before
