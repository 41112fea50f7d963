import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_digits, load_wine, make_classification, make_friedman1, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from somkit import SOM, SOMClassifier, SOMRegressor, metrics

METHODS = ["smooth", "vote", "lvq"]
WINE, CULTIVAR = load_wine(return_X_y=True)


def excused(model):
    if model.method == "smooth":
        return {}
    return {"check_class_weight_classifiers": "No weight changes the vote of a unit with only one class."}


@parametrize_with_checks(
    [SOMClassifier(), SOMClassifier(method="lvq"), SOMRegressor(), SOMRegressor(method="vote")],
    expected_failed_checks=excused,
)
def test_scikit_learn(estimator, check):
    check(estimator)


def mixed_frame(n_rows=400):
    rng = np.random.default_rng(0)
    size, colour = rng.normal(size=n_rows), rng.choice(["red", "green", "blue"], n_rows)
    X = pd.DataFrame({"size": 100 * size, "colour": colour, "noise": rng.normal(size=n_rows)})
    X.loc[::17, "noise"] = np.nan
    X.loc[5::50, "colour"] = None
    return X, np.where((size > 0) ^ (colour == "red"), "yes", "no")


def test_the_smooth_vote_finds_the_columns_that_matter():
    X, y = make_classification(2000, 25, n_informative=4, n_classes=3, flip_y=0, random_state=1)
    model, peer = SOMClassifier(random_state=0).fit(X[::2], y[::2]), SVC().fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > peer.score(X[1::2], y[1::2]) + 0.03


def test_the_regressor_beats_nearest_neighbours():
    X, y = make_friedman1(1000, noise=1, random_state=1)
    model, peer = SOMRegressor().fit(X[::2], y[::2]), KNeighborsRegressor().fit(X[::2], y[::2])
    score = model.score(X[1::2], y[1::2])
    assert score == pytest.approx(r2_score(y[1::2], model.predict(X[1::2])))
    assert score > max(0.88, peer.score(X[1::2], y[1::2]))


def test_answers_come_from_the_units():
    X, y = load_digits(return_X_y=True)
    model = SOMClassifier(random_state=0).fit(X[::2], y[::2])
    assert np.array_equal(model.unit_labels_, model.predict(model.som_.codebook_))
    assert np.mean(model.unit_labels_[model.som_.predict(X[1::2])] == model.predict(X[1::2])) > 0.85
    assert model.score(X[1::2], y[1::2]) > 0.94
    assert SOMClassifier(SOM((1, 2))).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) < 0.6
    model.som_.codebook_ = model.som_.codebook_[::-1]
    assert model.score(X[1::2], y[1::2]) < 0.5


def test_labels_leave_the_default_map_as_it_is():
    model = SOMClassifier(random_state=0).fit(WINE, CULTIVAR)
    assert np.array_equal(model.som_.codebook_, SOM(random_state=0).fit(WINE).codebook_)
    assert metrics.topographic_error(model.som_, WINE) < 0.1


def test_probabilities_are_near_the_true_ones():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 5))
    chance = 1 / (1 + np.exp(-2 * X[:, 0] - X[:, 1]))
    y = rng.random(4000) < chance
    said = SOMClassifier(random_state=0).fit(X[:2000], y[:2000]).predict_proba(X[2000:])
    assert np.abs(said[:, 1] - chance[2000:]).mean() < 0.05


@pytest.mark.parametrize("n_columns", [5, 600])
def test_labels_that_mean_nothing_give_no_confidence(n_columns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, n_columns)), rng.integers(3, size=600)
    said = SOMClassifier(random_state=0).fit(X[:200], y[:200]).predict_proba(X[200:])
    assert log_loss(y[200:], said) < np.log(3) + 0.05


def test_copies_of_rows_give_no_confidence():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 8)), rng.integers(2, size=500)
    model = SOMClassifier(random_state=0).fit(np.tile(X[:100], (5, 1)), np.tile(y[:100], 5))
    assert log_loss(y[100:], model.predict_proba(X[100:])) < np.log(2) + 0.05


def test_rows_that_repeat_by_chance_give_their_shares():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 2))
    y = rng.random(2000) < np.where(X[:, 0] == X[:, 1], 0.9, 0.2)
    said = SOMClassifier().fit(X, y).predict_proba([[0, 0], [0, 1], [1, 0], [1, 1]])[:, 1]
    assert said == pytest.approx([0.9, 0.2, 0.2, 0.9], abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_frames_with_categories_and_gaps(method):
    X, y = mixed_frame()
    model = SOMClassifier(method=method, random_state=0).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.8
    assert list(model.feature_names_in_) == list(X.columns)
    assert np.array_equal(model.predict(X.iloc[:, ::-1]), model.predict(X))
    assert np.array_equal(model.predict(pl.from_pandas(X)), model.predict(X))
    assert model.predict(X[:1].assign(colour="mauve"))[0] in model.classes_


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_a_row_with_no_usable_value_gets_the_shares_of_the_classes(method, metric):
    X = np.vstack([WINE, np.full(13, np.nan)])
    X[::7, 3] = np.nan
    model = SOMClassifier(SOM(metric=metric), method=method, random_state=0).fit(X, [*CULTIVAR, 0])
    assert model.predict_proba(X)[-1] == pytest.approx(np.bincount(CULTIVAR) / len(CULTIVAR))
    assert model.score(X[:-1], CULTIVAR) > 0.9


def test_a_row_with_no_usable_value_gets_the_mean_target():
    model = SOMRegressor().fit(WINE[:, 1:], WINE[:, 0])
    assert model.predict(np.full((1, 12), np.nan)) == pytest.approx([WINE[:, 0].mean()])


@pytest.mark.parametrize("method", METHODS)
def test_unlabelled_rows_shape_the_map_only(method):
    X, y = make_moons(600, noise=0.05, random_state=0)
    labels = np.where(np.arange(600) % 10 == 0, y, np.nan)
    model = SOMClassifier(SOM(random_state=0), method=method).fit(X, labels)
    assert model.som_.grid_ == SOM().fit(X).grid_
    assert list(model.classes_) == [0, 1]
    assert model.score(X, y) > 0.95
    assert model.score(X, labels) == model.score(X[::10], y[::10])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [1, 2])
def test_a_class_of_one_or_two_rows(method, n_rows):
    X, y = make_moons(200, noise=0.05, random_state=0)
    rare = np.array([[4, 4], [4.1, 3.9]])[:n_rows]
    model = SOMClassifier(method=method, random_state=0).fit(np.vstack([X, rare]), [*y, *[2] * n_rows])
    assert list(model.predict(rare)) == [2] * n_rows
    assert model.score(X, y) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_balanced_weights_find_more_of_a_small_class(method):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.05
    X = rng.normal(size=(3000, 2)) + y[:, None]
    plain, balanced = (
        SOMClassifier(method=method, class_weight=weight, random_state=0).fit(X[::2], y[::2])
        for weight in (None, "balanced")
    )
    rare = X[1::2][y[1::2]]
    assert balanced.predict(rare).mean() > plain.predict(rare).mean() + 0.15


@pytest.mark.parametrize("method", METHODS)
def test_a_frozen_map_is_used_and_never_changed(method):
    som = SOM((4, 5)).fit(WINE)
    before = som.codebook_.copy()
    model = SOMClassifier(FrozenEstimator(som), method=method).fit(WINE[::3], CULTIVAR[::3])
    model.som_.metadata_["label"] = "cultivar"
    assert np.array_equal(som.codebook_, before) and not som.metadata_
    assert np.array_equal(model.som_.codebook_, before) == (method != "lvq")
    with pytest.raises(NotFittedError):
        SOMClassifier(FrozenEstimator(SOM()), method=method).fit(WINE, CULTIVAR)


@pytest.mark.parametrize("som", [None, SOM()])
def test_a_grid_search_reaches_the_map(som):
    search = GridSearchCV(SOMClassifier(som), {"som__shape": [(1, 1), (5, 6)]}, cv=2).fit(WINE, CULTIVAR)
    assert search.best_estimator_.som_.grid_.shape == (5, 6)


@pytest.mark.parametrize("method", METHODS)
def test_one_seed_gives_the_same_bytes_on_any_number_of_threads(method):
    X, y = make_classification(13_000, 6, n_informative=4, n_classes=3, random_state=0)
    X[::9, 2] = np.nan
    first, second = (
        SOMClassifier(SOM((10, 12), n_jobs=n_jobs), method=method, random_state=3).fit(X, y).predict_proba(X)
        for n_jobs in (1, 2)
    )
    assert first.tobytes() == second.tobytes()


def test_a_large_table_keeps_its_rare_class_and_gets_no_more_units_than_vote():
    X = np.random.default_rng(0).normal(size=(40_000, 3))
    y = (X[:, 0] > 0).astype(int)
    X[:5], y[:5] = 8 + X[:5] / 10, 2
    model = SOMClassifier(SOM(wrap=True), random_state=0).fit(X, y)
    assert 700 < len(model.fields_.units) == model.som_.grid_.n_units <= 800
    assert list(model.predict(X[:5])) == [2] * 5
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize(("factor", "offset"), [(1e-150, 0), (1e150, 0), (1, 1.7e9)])
def test_units_and_offsets_do_not_matter(factor, offset):
    X, y = WINE[:, 1:], WINE[:, 0]
    moved = SOMRegressor().fit(X * factor + offset, y * factor + offset).predict(X * factor + offset)
    assert (moved - offset) / factor == pytest.approx(SOMRegressor().fit(X, y).predict(X), abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1.0, 2.0]], [1]),
        ([[0.0], [1.0]], [0, 1]),
        ([[3.0, 3.0]] * 6, [0, 0, 0, 0, 1, 1]),
        (WINE, [4] * len(WINE)),
    ],
)
def test_degenerate_tables(X, y, method):
    far = np.vstack([X, np.full(len(X[0]), 1e300)])
    model = SOMClassifier(method=method).fit(X, y)
    assert model.predict_proba(far).sum(axis=1) == pytest.approx(1)
    assert model.score(X, y) > 0.6
    assert np.isfinite(SOMRegressor().fit(X, y).predict(far)).all()


def test_bad_input_is_named():
    model = SOMClassifier().fit(WINE, CULTIVAR)
    X = WINE.copy()
    X[3, 2] = np.inf
    with pytest.raises(ValueError, match=r"Row 3 .* column 2 holds infinity"):
        model.predict(X)
    with pytest.raises(ValueError, match="method must be one of 'smooth', 'vote', not 'lvq'"):
        SOMRegressor(method="lvq").fit(WINE, CULTIVAR)
    with pytest.raises(TypeError, match="som must be a SOM"):
        SOMClassifier((5, 5)).fit(WINE, CULTIVAR)
    with pytest.raises(ValueError, match="No row has both a target and a usable value"):
        SOMClassifier().fit([[np.nan], [1], [2]], ["a", None, None])


def test_a_row_with_only_an_uninformative_value_gets_no_confident_answer():
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=1500)
    X = rng.normal(size=(1500, 8))
    X[:, 1:6] += 4 * np.eye(5)[y]
    model = SOMClassifier(random_state=0).fit(X, y)
    bare = np.full((200, 8), np.nan)
    bare[:, 0] = rng.normal(size=200)
    chances = model.predict_proba(bare)
    assert chances.max(axis=1).mean() < 0.33
    assert chances.min() > 0.01
    assert np.allclose(model.predict_proba(np.vstack([X[:5], bare[:5]]))[5:], chances[:5])


def test_answers_follow_units_that_move_after_the_fit():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    model = SOMClassifier(SOM((4, 4))).fit(rows, rows[:, 0] > 0)
    before = model.predict_proba(rows)
    model.som_.codebook_ = model.som_.codebook_ + 1
    np.testing.assert_allclose(model.predict_proba(rows + 1), before, atol=1e-9)


def test_a_long_easy_table_is_learned_from_its_borders_without_loss():
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    inside = np.linalg.norm(rows, axis=1) < 1.5
    model = SOMClassifier(SOM((10, 10))).fit(rows[:20_000], inside[:20_000])
    assert log_loss(inside[20_000:], model.predict_proba(rows[20_000:])) < 0.03


@pytest.mark.parametrize("n_features", [6, 140])
def test_the_class_is_the_likeliest_even_next_to_a_border(n_features):
    """`predict` screens in single precision, which cannot tell on which side these rows lie."""
    rng = np.random.default_rng(0)
    y = np.arange(300) % 3
    X = rng.normal(size=(300, n_features)) + 2 * np.eye(3, n_features)[y]
    model = SOMClassifier(SOM((8, 8)), random_state=0).fit(X, y)
    low, high = X[model.predict(X) == 0][:1], X[model.predict(X) != 0][:1]
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if model.predict_proba(middle).argmax() == 0 else (low, middle)
    rows = np.vstack([low + 1e-8 * rng.normal(size=(4000, n_features)), X, 1e30 * X[:5]])
    likeliest = model.predict_proba(rows).argmax(axis=1)
    assert 0.3 < np.mean(likeliest[:4000] == 0) < 0.7
    assert np.array_equal(model.predict(rows), likeliest)
