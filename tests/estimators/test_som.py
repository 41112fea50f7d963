import pickle

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from somkit import SOM, metrics, progress

ROWS = naive.blobs(300, 4)


@estimator_checks.parametrize_with_checks([SOM()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "name",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
    ],
)
def test_checks_that_check_estimator_leaves_out(name):
    getattr(estimator_checks, name)("SOM", SOM())


def test_pipeline_search_clone_and_pickle():
    X, y = load_iris(return_X_y=True, as_frame=True)
    search = GridSearchCV(make_pipeline(SOM(), LogisticRegression()), {"som__shape": [(1, 1), (5, 8)]}, cv=3)
    assert search.fit(X, y).best_params_ == {"som__shape": (5, 8)}
    assert GridSearchCV(SOM(), {"shape": [(1, 2), (6, 6)]}).fit(ROWS).best_params_ == {"shape": (6, 6)}
    som = search.best_estimator_[0]
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(som)).predict(X), som.predict(X))
    with pytest.raises(NotFittedError):
        clone(som).predict(X)


def test_rows_and_columns_are_not_swapped():
    som = SOM.from_codebook(np.arange(12).reshape(2, 3, 2), (2, 3))
    assert som.predict([[4, 5]]) == [2]
    np.testing.assert_allclose(som.transform([[4, 5], [6, 7]]), [[2, 0], [0.5, 3**0.5 / 2]])
    assert metrics.hits(som, [[4, 5]]).tolist() == [[0, 0, 1], [0, 0, 0]]


def test_the_metric_holds_in_every_method():
    som, x = SOM.from_codebook([[10, 0], [1, 1]], (1, 2), metric="cosine"), [[1, 0]]
    assert som.predict(x) == som.winners(x)[0] == som.transform(x)[0, 0] == 0
    assert som.quantize(x).tolist() == [[10, 0]]
    assert metrics.quantization_error(som, x) == 0
    assert SOM.from_codebook([[0, 0], [100, 100]], (1, 2), metric="chebyshev").predict([[0, 0]]) == [0]
    assert SOM.from_codebook([[100], [200]], (1, 2)).predict(np.array([[200]], np.uint8)) == [1]


def test_a_zero_vector_has_no_winner_under_the_cosine():
    som = SOM(metric="cosine").fit(np.vstack([ROWS, np.zeros(4)]))
    assert som.predict(np.zeros((1, 4))) == [-1]
    np.testing.assert_array_equal(som.predict(7 * ROWS), som.predict(ROWS))


@pytest.mark.parametrize("scale", ["standard", "range", None])
def test_distances_are_those_of_the_scaled_space(scale):
    rows, weights = ROWS * [1, 10, 100, 1000], np.array([1, 2, 0.5, 1])
    spread = {"standard": rows.std(axis=0), "range": np.ptp(rows, axis=0), None: 1}[scale]
    som = SOM(scale=scale, feature_weights=weights).fit(rows)
    naive.assert_winners(som.winners(rows, 2), rows, som.codebook_, scale=weights / spread)


def test_missing_cells():
    rows = np.array([[0, 1], [np.nan, 2]])
    som = SOM().fit(rows)
    assert np.isfinite(som.codebook_).all()
    assert som.quantize(rows)[1, 1] == pytest.approx(2, abs=0.05)
    blank = [[np.nan, np.nan]]
    assert som.predict(blank) == [-1]
    for result in (som.transform(blank), som.winners(blank)[1], som.impute(blank), som.novelty(blank)):
        assert np.isnan(result).all()
    assert som.impute(rows).tolist() == [[0, 1], [0, 2]]
    assert np.isnan(rows[1, 0])
    assert som.predict(np.ma.masked_equal([[-9, -9]], -9)) == [-1]


@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("scale", ["standard", None])
@pytest.mark.parametrize(("offset", "dtype"), [(1e6, np.float32), (1.7e9, np.float64)])
def test_a_large_offset_gives_the_same_map(algorithm, scale, offset, dtype):
    shifted = (np.random.default_rng(0).uniform(-1, 1, (300, 3)) + offset).astype(dtype)
    som = SOM((5, 6), algorithm=algorithm, scale=scale, n_epochs=5, random_state=0)
    expected = clone(som).fit(shifted.astype(np.float64) - offset).codebook_
    np.testing.assert_allclose(som.fit(shifted).codebook_ - offset, expected, atol=1e-3)


@pytest.mark.parametrize("size", [1e-200, 1e200])
@pytest.mark.parametrize("scale", ["standard", None])
def test_an_extreme_scale_gives_the_same_map(size, scale):
    som = SOM(scale=scale)
    np.testing.assert_allclose(
        som.fit(ROWS * size).codebook_ / size, clone(som).fit(ROWS).codebook_, atol=1e-6
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("algorithm", ["batch", "online"])
@pytest.mark.parametrize("shape", ["auto", (1, 1), (1, 2), (1, 7), (7, 1)])
@pytest.mark.parametrize(
    "rows", [ROWS[:1], ROWS[:, :1], ROWS * [1, 0, 1, 1], np.ones((9, 3)), np.zeros((2, 2))]
)
def test_degenerate_input_fits(algorithm, shape, rows):
    som = SOM(shape, algorithm=algorithm, random_state=0).fit(rows)
    assert np.isfinite(som.codebook_).all()
    assert (som.predict(rows) >= 0).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "online", "init": "uniform"}, {"n_epochs": 3, "init": "sample", "metric": "cosine"}],
)
def test_one_seed_gives_the_same_bytes_without_the_global_generator(options):
    rows, before = naive.with_gaps(naive.blobs(70_000, 5), 0.01), np.random.get_state()[1].copy()  # noqa: NPY002
    som = SOM((10, 10), random_state=3, **options)
    assert len({som.set_params(n_jobs=n_jobs).fit(rows).codebook_.tobytes() for n_jobs in (1, 2, 3, 2)}) == 1
    som.set_params(random_state=None).fit(ROWS)
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [3, np.inf]], "Row 1 .*column 1 holds infinity"),
        (pd.DataFrame({"a": [1, 2], "b": [-np.inf, 0]}), "Row 0 .*column 'b' holds infinity"),
        (np.empty((0, 3)), "0 sample"),
        (pd.DataFrame({"a": []}), "no rows"),
        ([[1, np.nan], [2, np.nan]], "Column 1 has no values"),
        (pd.DataFrame({"a": [1, 2], "b": [None, None]}), "Column 'b' has no values"),
    ],
)
def test_bad_rows_are_named_and_leave_the_map_whole(rows, message):
    som = SOM().fit(ROWS)
    expected = som.predict(ROWS)
    with pytest.raises(ValueError, match=message):
        som.fit(rows)
    np.testing.assert_array_equal(som.predict(ROWS), expected)


@pytest.mark.parametrize(
    "bad",
    [
        {"shape": (0, 2)}, {"topology": "hex"}, {"wrap": "rows"}, {"algorithm": "fast"}, {"metric": "l2"},
        {"neighborhood": "box"}, {"radius": (-1, 1)}, {"radius": (3, 0)}, {"radius": "wide"},
        {"learning_rate": (2, 1)}, {"n_epochs": 1.5}, {"init": "random"}, {"scale": True}, {"n_jobs": 0},
        {"feature_weights": [1]}, {"feature_weights": {"z": 1}}, {"random_state": -1},
        {"conscience": "yes"}, {"decay": "log"},
    ],
    ids=str,
)  # fmt: skip
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        SOM(**bad).fit(ROWS)


def test_the_codebook_can_be_replaced_but_not_changed_behind_the_search():
    som = SOM.from_codebook([[0.0], [1.0]], (1, 2))
    with pytest.raises(ValueError, match="read-only"):
        som.codebook_[0] = 5
    som.codebook_ = [[1.0], [0.0]]
    assert som.predict([[0.1]]) == [1]


def test_progress_and_verbose(capsys):
    seen = []
    with progress.reporting(lambda task, done, total: seen.append(done / total)):
        SOM(n_epochs=4, verbose=True).fit(ROWS)
    assert seen == [0.25, 0.5, 0.75, 1]
    assert capsys.readouterr().out.count("Epoch") == 4


def test_a_notebook_shows_a_fitted_map_as_a_picture():
    assert "image/png" not in SOM()._repr_mimebundle_()
    assert SOM().fit(ROWS)._repr_mimebundle_()["image/png"].startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["predict", "novelty_by_column", "partial_fit"])
def test_the_rows_of_a_map_with_other_features_are_refused(method):
    rows = SOM((2, 2)).fit(naive.blobs(50, 3)).rows(naive.blobs(50, 3))
    with pytest.raises(ValueError, match="rows have 3 features, but the codebook has 5"):
        getattr(SOM((2, 2), metric="cosine").fit(naive.blobs(50, 5)), method)(rows)


def test_a_column_that_float64_cannot_sum_is_named():
    rows = ROWS.copy()
    rows[:2, 1] = -1.7e308, 1.7e308
    with pytest.raises(ValueError, match=r"Column 1 has values beyond 1e\+300"):
        SOM().fit(rows)


def test_sample_weight_is_never_dropped_and_may_name_a_column():
    rows, weights = naive.blobs(200, 3), np.arange(200) % 3
    som = SOM((4, 4)).fit(rows)
    assert som.score(som.rows(rows), sample_weight=weights) == som.score(rows, sample_weight=weights)
    frame = pd.DataFrame(rows, columns=list("abc")).assign(year=weights)
    np.testing.assert_array_equal(
        SOM((4, 4)).fit(frame, sample_weight="year").codebook_,
        SOM((4, 4)).fit(rows, sample_weight=weights).codebook_,
    )
    with pytest.raises(ValueError, match="no column names"):
        som.fit(rows, sample_weight="year")
