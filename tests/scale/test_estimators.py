"""The classifier, the regressor and the clustering take their rows from wherever a map does."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator

from somkit import SOM, SOMClassifier, SOMClustering, SOMRegressor, metrics, write_report
from somkit.supervised import examples
from somkit.tables import chunks

N_ROWS = 2400
MAP = SOM((4, 5), n_epochs=3, random_state=0)


@pytest.fixture
def frame():
    """Sorted by class, with a rare class, a row without a label and one without values."""
    kind = np.repeat([0, 1, 2, 3], [1200, 597, 3, 600])
    values = (
        np.random.default_rng(0).normal(size=(N_ROWS, 2)).round(4) + 9 * np.array([kind % 2, kind // 2]).T
    )
    values[7] = np.nan
    return pd.DataFrame(values, columns=["a", "b"]).assign(
        kind=np.where(np.arange(N_ROWS) == 9, np.nan, kind)
    )


@pytest.fixture(params=["paths", "paths and an array", "frame", "polars", "memory map", "sparse", "dask"])
def given(request, frame, tmp_path, small_pieces):
    X, y = frame[["a", "b"]], frame["kind"]
    if request.param.startswith("paths"):
        table = frame if request.param == "paths" else X
        table[:900].to_parquet(tmp_path / "1.parquet"), table[900:].to_parquet(tmp_path / "2.parquet")
        return str(tmp_path / "*.parquet"), "Kind" if table is frame else y
    if request.param == "dask":
        return pytest.importorskip("dask.dataframe").from_pandas(frame, 2), "kind"
    np.save(tmp_path / "X.npy", X)
    return {
        "frame": (frame, "kind"),
        "polars": (pl.from_pandas(frame), "kind"),
        "memory map": (np.load(tmp_path / "X.npy", mmap_mode="r"), y),
        "sparse": (sparse.csr_array(X.to_numpy()), y),
    }[request.param]


def test_every_place_gives_the_same_votes(frame, given, request):
    X, y, weights = frame[["a", "b"]], frame["kind"], np.arange(N_ROWS) % 3
    models = SOMClassifier(MAP, method="vote", class_weight={2: 40}), SOMRegressor(MAP, method="vote")
    expected = [
        (model.fit(X, y, weights)._unit_answers, model.predict(X), model.score(X, y)) for model in models
    ]
    request.getfixturevalue("short_stretches")
    for model, (by_unit, said, score) in zip(models, expected, strict=True):
        np.testing.assert_allclose(model.fit(*given, weights)._unit_answers, by_unit, atol=1e-9)
        np.testing.assert_allclose(np.asarray(model.predict(given[0])), said, atol=1e-9)
        assert model.score(*given) == pytest.approx(score)


def test_a_sample_keeps_a_rare_class_and_a_vote_counts_all_rows(frame, monkeypatch, short_stretches):
    X, y = frame[["a", "b"]].to_numpy(), frame["kind"].fillna(0).to_numpy(np.intp)
    som = SOM((4, 5), n_epochs=3).fit(X)
    expected = SOMClassifier(FrozenEstimator(som), method="vote").fit(X, y).unit_probabilities_
    monkeypatch.setattr(examples, "MOST_ROWS", 300)
    drawn = examples.gather(som.rows(X), y, np.ones(N_ROWS), 4)
    assert 200 < len(drawn.targets) < 350
    np.testing.assert_allclose(np.bincount(drawn.targets, drawn.weights), np.bincount(y), rtol=0.3)
    assert np.count_nonzero(drawn.targets == 2) == 3
    np.testing.assert_array_equal(y[drawn.source.matrix.rows], drawn.targets)
    found = SOMClassifier(FrozenEstimator(som), method="vote").fit(X, y).unit_probabilities_
    np.testing.assert_allclose(found, expected)
    assert (SOMClassifier(FrozenEstimator(som)).fit(X, y).predict(X[y == 2]) == 2).all()


@pytest.mark.parametrize("parameters", [{}, {"n_clusters": 30}, {"max_size": 1000}])
def test_streamed_clusters_are_those_in_memory(frame, tmp_path, small_pieces, request, parameters):
    frame[["a", "b"]].to_parquet(path := tmp_path / "table.parquet")
    expected = SOMClustering(som=MAP, **parameters).fit(frame[["a", "b"]])
    request.getfixturevalue("short_stretches")
    found = pickle.loads(pickle.dumps(SOMClustering(som=MAP, **parameters).fit(path)))
    np.testing.assert_array_equal(found.labels_, expected.labels_)
    np.testing.assert_array_equal(found.cluster_sizes_, np.bincount(expected.labels_[expected.labels_ >= 0]))
    np.testing.assert_allclose(found.cluster_centers_, expected.cluster_centers_)


def test_files_are_read_once_and_named_columns_are_checked(frame, tmp_path, monkeypatch):
    frame.assign(name=[f"tree {row}" for row in range(N_ROWS)]).to_csv(
        path := tmp_path / "table.csv", index=False
    )
    opened, open_table = [], chunks.open_table
    monkeypatch.setattr(chunks, "open_table", lambda *given: opened.append(1) or open_table(*given))
    model = SOMClassifier(FrozenEstimator(SOM((3, 3)).fit(frame[["a", "b"]])), method="lvq").fit(path, "kind")
    assert write_report(model, path, tmp_path / "page.html", y="kind", show="name") == N_ROWS
    assert metrics.prediction_scores(model, path, "kind")["rows"] == N_ROWS - 1
    assert len(opened) == 3
    for X, message in (
        (path, "no column 'sort'"),
        (frame, "no column 'sort'. The columns are 'a', 'b', 'kind'"),
        (np.eye(3), "no column names"),
    ):
        with pytest.raises(ValueError, match=message):
            model.fit(X, "sort")
