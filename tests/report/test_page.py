"""What the file holds, read without a browser."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.frozen import FrozenEstimator

from somkit import SOM, SOMClassifier, SOMClustering, SOMRegressor, metrics, write_report
from somkit.estimators.model import Model
from somkit.report import payload


def test_the_summary_names_the_rows_the_columns_and_the_verdict(som, birds, written):
    words = written(som, birds, title="Sea birds").words
    assert "Sea birds" in words
    assert "239 rows on a map of 40 cells" in words
    assert "no usable value: 1 row." in words
    assert "4 columns: wing, noise, mass, site." in words
    assert metrics.diagnose(som, birds).verdict in words
    assert "holds the values of all 240 rows" in words


def test_a_poor_map_gets_its_advice(birds, written):
    som = SOM((4, 4), random_state=0).fit(birds[["wing", "mass"]])
    X = birds.assign(mass=birds.mass * 1000)
    words = written(som, X).words
    assert "Take care" in words
    assert metrics.diagnose(som, X).findings[-1].advice in words


def test_trends_follow_the_picture(written):
    down, right = np.indices((4, 6)).reshape(2, -1)
    X = pd.DataFrame({"age": right, "height": -down}, dtype=float)
    som = SOM.from_codebook(X.to_numpy(), (4, 6), feature_names=list(X), topology="rectangular")
    assert "From left to right, age rises. From top to bottom, height falls." in written(som, X).words


def test_counts_and_means_cover_all_rows_beside_a_sample(som, birds, written):
    report, units = written(som, birds, rows=50), som.predict(birds)
    assert "a sample of 50 rows. Counts and averages cover all 240." in report.words
    assert len(report.rows["numbers"]) == 50
    assert set(report.rows["cells"]) == set(units)
    np.testing.assert_array_equal(report.rows["cells"], units[report.rows["numbers"]])
    np.testing.assert_array_equal(report.overview["hits"], metrics.hits(som, birds).ravel())
    wing, by_unit = report.columns["wing"], birds.wing.groupby(units)
    np.testing.assert_array_equal(wing["present"], by_unit.count().drop(-1))
    means = wing["mean"] + wing["deviation"] * wing["sums"] / wing["present"]
    np.testing.assert_allclose(means, by_unit.mean().drop(-1), rtol=1e-6)


def test_a_table_of_long_texts_is_sampled_to_its_budget(som, birds, written):
    rng = np.random.default_rng(0)
    report = written(som, birds, show={"notes": [rng.bytes(25_000).hex() for _ in range(240)]})
    assert 100 < len(report.rows["numbers"]) < 150
    assert report.path.stat().st_size < 5_000_000


def test_the_smallest_page_stays_small_and_may_run_nothing_but_its_own_code(som, birds, written):
    report = written(som, birds, rows=False)
    assert len(report.html) < 85_000
    digests = "( 'sha256-[\\w+/=]+'){2}"
    assert re.search(
        f"default-src 'none'; img-src data:; script-src{digests}; style-src{digests};", report.html
    )


def nearest_rows(report):
    space = report.overview["space"]
    return (space[name].reshape(-1, space["nSimilar"]) for name in ("nearest", "distances"))


@pytest.mark.parametrize("metric", ["braycurtis", "precomputed", "dtw"])
def test_similar_rows_have_their_true_distances_under_any_metric(written, metric):
    X = np.random.default_rng(0).uniform(size=(24, 6))
    if metric == "dtw":
        true = pytest.importorskip("dtaidistance.dtw").distance_matrix_fast(X)
    else:
        true = cdist(X, X, "braycurtis")
    X = pd.DataFrame(true if metric == "precomputed" else X).add_prefix("site ")
    report = written(SOM((3, 3), metric=metric, scale=None, random_state=0).fit(X), X)
    nearest, distances = nearest_rows(report)
    np.fill_diagonal(true, np.inf)
    np.testing.assert_array_equal(nearest, np.argsort(true)[:, :8])
    np.testing.assert_allclose(distances, np.sort(true)[:, :8], rtol=1e-4)
    assert (report.rows["columns"][-2]["texts"] == list(X)) == (metric == "precomputed")


def test_similar_rows_of_a_long_table_are_sought_in_the_nearest_cells(written):
    X = np.random.default_rng(0).uniform(size=(4000, 2)) @ np.random.default_rng(1).uniform(size=(2, 60))
    X[5] = np.nan
    report = written(SOM((5, 5), metric="braycurtis", random_state=0).fit(X[:300]), X)
    nearest, _ = nearest_rows(report)
    assert "nearest cells" in report.overview["space"]["caveat"]
    assert set(nearest[5]) == {-1}
    true = np.argsort(cdist(X[6:206], X, "braycurtis"))[:, 1:9]
    assert (nearest[6:206] == true).mean() > 0.9


def test_planes_keep_their_digits_beside_a_large_offset(written):
    X = 1.7e9 + np.random.default_rng(0).normal(size=(60, 2))
    som = SOM((3, 4), random_state=0).fit(X)
    column = written(som, X).columns["x1"]
    shown = column["origin"] + column["deviation"] * column["plane"].astype(float)
    np.testing.assert_allclose(shown, som.codebook_[:, 1], rtol=0, atol=1e-3)


def test_what_was_done_to_the_columns_is_listed_and_their_figures_keep_their_units(written):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"age": rng.normal(40, 9, 300), "debt": rng.lognormal(7, 2, 300), "calls": rng.poisson(9, 300)}
    )
    X.loc[:20, "age"] = -999
    with pytest.warns(UserWarning, match="-999"):
        som = SOM((4, 4), transforms={"calls": "sqrt"}, random_state=0).fit(X)
    report = written(som, X)
    assert "-999 read as missing: age." in report.words
    assert "Skewed, so compressed by arcsinh: debt." in report.words
    assert "Compared by its square root: calls." in report.words
    assert [report.columns[name]["mean"] for name in X] == pytest.approx(list(X[X >= 0].mean()))
    debt, calls = report.columns["debt"], report.columns["calls"]["axis"]
    np.testing.assert_allclose(debt["origin"] + debt["deviation"] * debt["plane"], som.codebook_[:, 1], 2e-3)
    stretched = np.arcsinh((som.codebook_[:, 1] - debt["axis"]["centre"]) / debt["axis"]["cofactor"])
    np.testing.assert_allclose(stretched, som.search_.codebook[:, 1], 1e-5)
    np.testing.assert_allclose(np.sqrt(calls["values"]), calls["places"])
    assert "A code read as missing: age." in written(som, X, rows=False).words


def test_frames_of_any_kind_and_column_order_give_the_same_file(som, birds, written):
    expected = written(som, birds, y="species", show="ring").html
    assert (
        written(som, birds.iloc[:, ::-1], y=birds.species, show={"ring": list(birds.ring)}).html == expected
    )
    assert written(som, pl.from_pandas(birds), y="species", show=["ring"]).html == expected


def test_a_classifier_and_a_clustering_are_shown_together(som, birds, written):
    classifier = SOMClassifier(FrozenEstimator(som)).fit(birds, birds.species)
    clustering = SOMClustering(3, som=FrozenEstimator(som)).fit(birds)
    report = written(Model(som, classifier, clustering), birds, y="species")
    listed = {column["name"]: column["texts"] for column in report.rows["columns"]}
    assert listed["predicted species"] == list(classifier.predict(birds))
    for name, values in [
        ("novelty", som.novelty(birds)),
        ("probability", classifier.predict_proba(birds).max(1)),
    ]:
        np.testing.assert_allclose([float(text or "nan") for text in listed[name]], values, atol=1e-4)
    assert listed["cluster"] == [str(label) if label >= 0 else "" for label in clustering.labels_]
    np.testing.assert_array_equal(report.columns["cluster"]["plane"], clustering.unit_labels_)
    assert "The rows fall into 3 clusters" in report.words
    assert "The predicted species is right for" in report.words


def test_other_numbers_of_clusters_come_from_a_sample_and_edits_give_just_those(written):
    X = np.random.default_rng(0).uniform(size=(21_000, 2))
    model = SOMClustering(2, method="kmeans", som=SOM((5, 5), random_state=0)).fit(X)
    report = written(model, X, rows=500)
    seven, listed = report.other_clusters["7"], report.rows
    model.edit({"n_clusters": 7, "sample_rows": report.overview["clustering"]["sampleRows"]}, X)
    shown = (seven["cells"][listed["cells"]] + seven["offsets"]) % 7
    np.testing.assert_array_equal(shown, model.labels_[listed["numbers"]])


def test_a_regressor_shows_its_target_and_its_error(som, birds, written):
    target = birds.salary.rename("price")
    regressor = SOMRegressor(FrozenEstimator(som)).fit(birds, target)
    report = written(regressor, birds, y=target)
    assert [report.columns[name]["kind"] for name in ("price", "predicted price")] == ["number"] * 2
    error = float(f"{np.abs(regressor.predict(birds) - target).mean():.3g}")
    assert f"is off by {error:.0f} on average" in report.words


def test_rare_categories_share_a_colour_but_keep_their_names_in_the_rows(written):
    X = pd.DataFrame({"size": np.arange(200.0), "town": [f"town {k % 50}" for k in range(200)]})
    report = written(SOM((3, 3), random_state=0).fit(X), X)
    assert len(report.columns["town"]["categories"]) == 30
    assert report.columns["town"]["sums"].sum() == 200
    assert report.rows["columns"][1]["texts"] == list(X.town)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": [1, 2]}, "y needs one value for each of 240 rows"),
        ({"y": "kind"}, "no column named 'kind'"),
        ({"show": ["name"]}, "no column named 'name'"),
        ({"show": {"far": np.full(240, np.inf)}}, "'far' holds infinity"),
        ({"rows": -1}, "rows must be"),
        ({"rows": "no"}, "rows must be"),
        ({"row_numbers": [1]}, "row_numbers needs"),
    ],
)
def test_bad_arguments_are_named_and_the_old_file_stays(som, birds, tmp_path, options, message):
    (path := tmp_path / "report.html").write_text("before")
    with pytest.raises(ValueError, match=message):
        write_report(som, birds, path, **options)
    assert path.read_text() == "before"


def test_nothing_to_place_and_too_large_a_map_are_refused(som, birds, written, monkeypatch):
    with pytest.raises(ValueError, match="No row has a usable value"):
        written(som, birds.iloc[[3]])
    monkeypatch.setattr(payload, "MAX_CELL_VALUES", 100)
    with pytest.raises(ValueError, match="40 cells and 4 columns is past"):
        written(som, birds)
