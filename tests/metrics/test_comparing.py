"""Drift, tuning, alignment and the scores of predictions."""

from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn import metrics as reference

from somkit import SOM, Grid, SOMClassifier, SOMRegressor, load, metrics, save

WINE = datasets.load_wine(as_frame=True).data


def customers(seed, shares=(0.4, 0.4, 0.2), n_rows=1500):
    rng = np.random.default_rng(seed)
    centres = np.array([[0, 0], [6, 0], [3, 8]])[rng.choice(3, n_rows, p=shares)]
    return pd.DataFrame(centres + rng.normal(size=(n_rows, 2)), columns=["age", "spend"])


@pytest.fixture(scope="module")
def som():
    fitted = SOM().fit(customers(0))
    metrics.remember_hits(fitted, customers(0))
    return fitted


@pytest.mark.parametrize("n_rows", [5, 100, 20_000])
def test_more_rows_of_the_same_kind_are_no_drift(som, n_rows):
    assert sum(metrics.drift(som, customers(seed, n_rows=n_rows)).drifted for seed in range(1, 11)) == 0


def test_drift_names_the_regions_that_gained_and_lost(som, tmp_path):
    save(som, tmp_path / "map.som")
    new = customers(1, (0.2, 0.4, 0.4))
    found = metrics.drift(load(tmp_path / "map.som"), new)
    lost, gained = sorted(found.regions, key=lambda region: region.after - region.before)
    assert (gained.before, gained.after) == pytest.approx((0.2, 0.4), abs=0.05)
    assert (lost.before, lost.after) == pytest.approx((0.4, 0.2), abs=0.08)
    assert gained.traits == ("high spend",)
    assert lost.traits[0] == "low age"
    assert np.isin(som.predict(new), gained.units).mean() == pytest.approx(gained.after)
    np.testing.assert_array_equal(found.change, metrics.drift(som, new, customers(0)).change)


def test_rows_that_leave_the_map_are_drift_although_they_land_in_the_same_cells():
    rng = np.random.default_rng(0)
    X, new = rng.random((2, 1000, 3)) * [1, 1, 0.01]
    found = metrics.drift(SOM(scale=None).fit(X), new + np.array([0, 0, 0.2]), X)
    assert (found.drifted, found.regions, found.unusual) == (True, (), 1)


def test_a_broad_shift_shows_in_a_small_table():
    assert metrics.drift(SOM().fit(WINE), WINE[WINE.alcohol > 13], WINE).drifted


def test_a_few_heavy_rows_in_one_region_are_not_taken_for_many():
    rng = np.random.default_rng(0)

    def rows(*sizes):
        return rng.normal(size=(sum(sizes), 2)) + np.repeat([0, 6], sizes)[:, None]

    som, weights, alarms = SOM((12, 12)).fit(rows(1000, 400)), np.repeat([1, 20], [1000, 20]), 0
    for _ in range(20):
        metrics.remember_hits(som, rows(1000, 20), weights)
        alarms += metrics.drift(som, rows(5000, 2000)).drifted
    assert alarms <= 1
    assert metrics.drift(som, rows(5000, 0), rows(1000, 200), None, np.repeat([1, 2], [1000, 200])).drifted
    metrics.remember_hits(som, X := rows(1000, 20))
    assert not metrics.drift(som, X).change.any()


def test_drift_needs_something_to_compare_with():
    with pytest.raises(ValueError, match="reference"):
        metrics.drift(SOM().fit(WINE), WINE)


def test_tuning_trades_one_error_for_the_other():
    X = np.random.default_rng(0).normal(size=(5400, 5))
    learn, test = X[:5000], X[5000:]
    fitting, ordered = (
        metrics.tune(SOM((8, 8), random_state=0), learn, order_weight=weight) for weight in (0, 10)
    )
    assert {trial.shape for trial in fitting.trials} == {(8, 8)}
    fitting, ordered = fitting.som.fit(learn), ordered.som.fit(learn)
    assert metrics.quantization_error(fitting, test) < metrics.quantization_error(ordered, test)
    assert metrics.topographic_error(fitting, test) > metrics.topographic_error(ordered, test)


def test_tuning_measures_held_out_rows_and_keeps_what_is_given():
    X = WINE.assign(kind=["a", "b"] * 89, hue=WINE.hue.where(WINE.index % 5 > 0))
    given = SOM(radius=(2, 0.3), wrap=True, n_epochs=5, random_state=0)
    tuning = metrics.tune(given, X)
    assert len({trial.shape for trial in tuning.trials}) == len(tuning.trials) > 1
    assert tuning.som.get_params() == {**given.get_params(), "shape": tuning.best.shape}
    assert tuning.best.quantization_error > 1.1 * metrics.quantization_error(tuning.som.fit(X), X)


@pytest.mark.parametrize(
    ("som", "n_rows", "message"), [(SOM(), 8, "at least 20"), (SOM((3, 3), radius=1), 99, "nothing is left")]
)
def test_tuning_refuses(som, n_rows, message):
    with pytest.raises(ValueError, match=message):
        metrics.tune(som, WINE[:n_rows])


def agreement(one, other, X):
    return min(np.corrcoef(a, b)[0, 1] for a, b in zip(one.transform(X).T, other.transform(X).T, strict=True))


@pytest.mark.parametrize("X", [WINE.to_numpy(), datasets.load_iris().data, datasets.load_diabetes().data])
def test_retraining_on_similar_rows_keeps_the_orientation(X):
    rng = np.random.default_rng(0)
    first, *others = (SOM().fit(X[rng.random(len(X)) < 0.8]) for _ in range(4))
    assert min(agreement(first, other, X) for other in others) > 0.5


@pytest.mark.parametrize(
    ("shape", "topology", "wrap", "turn"),
    [
        ((5, 7), "rectangular", False, np.fliplr),
        ((6, 6), "rectangular", False, np.rot90),
        ((5, 7), "hexagonal", False, np.flipud),
        ((6, 7), "hexagonal", False, lambda cells: cells[::-1, ::-1]),
        ((6, 8), "hexagonal", True, lambda cells: np.roll(cells, (2, 3), (0, 1))),
        ((5, 8), "rectangular", "columns", lambda cells: np.roll(cells[::-1], 5, 1)),
    ],
)
def test_align_undoes_a_symmetry_exactly(shape, topology, wrap, turn):
    X = np.random.default_rng(0).random((shape[0] * shape[1], 3))
    original, turned = (
        SOM.from_codebook(weights, shape, topology=topology, wrap=wrap)
        for weights in (X, turn(X.reshape(*shape, 3)))
    )
    metrics.remember_hits(turned, X[:9])
    aligned = metrics.align(turned, original, X)
    np.testing.assert_array_equal(aligned.codebook_, X)
    assert not metrics.drift(aligned, X[:9]).change.any()
    assert (turned.codebook_ != X).any()


def test_what_belongs_to_a_unit_moves_with_it():
    som, new = SOM((5, 7), topology="rectangular").fit(customers(0)), customers(1)
    som.metadata_["unit_labels"] = [f"unit {unit}" for unit in range(35)]
    mirrored = SOM.from_codebook(np.fliplr(som.codebook_.reshape(5, 7, 2)), (5, 7), topology="rectangular")
    aligned = metrics.align(som, mirrored, new)
    np.testing.assert_allclose(aligned.novelty(new), som.novelty(new))
    assert aligned.metadata_["unit_labels"][:2] == ["unit 6", "unit 5"]


@pytest.mark.parametrize("metric", ["precomputed", "dtw"])
def test_medoids_move_with_their_units(metric):
    rows = np.random.default_rng(0).random((40, 4)).cumsum(axis=1)
    X = rows if metric == "dtw" else np.linalg.norm(rows[:, None] - rows, axis=2)
    som = SOM((3, 4), topology="rectangular", metric=metric).fit(X)
    turned = deepcopy(som)
    turned.move_units(som.search_.codebook[::-1].copy())
    aligned = metrics.align(som, turned, X)
    np.testing.assert_array_equal(aligned.medoids_, som.medoids_[::-1])
    assert aligned.medoid_names_ == som.medoid_names_[::-1]
    np.testing.assert_allclose(aligned.codebook_, som.codebook_[::-1])


def test_align_mirrors_hexagons_at_no_loss():
    X = np.random.default_rng(0).random((1500, 2))
    som = SOM((10, 12)).fit(X)
    mirrored = SOM((8, 8)).fit(X)
    places = som.transform(X) * [-1, 1]
    spots = Grid((8, 8)).positions / [7.5, 6.06] * np.ptp(places, axis=0) + places.min(axis=0)
    mirrored.codebook_ = X[np.linalg.norm(spots[:, None] - places, axis=2).argmin(axis=1)]
    aligned = metrics.align(som, mirrored, X)
    assert agreement(som, mirrored, X) < -0.9 < 0.9 < agreement(aligned, mirrored, X)
    assert metrics.quantization_error(aligned, X) < 1.05 * metrics.quantization_error(som, X)
    assert metrics.topographic_error(aligned, X) < metrics.topographic_error(som, X) + 0.02
    assert np.mean(aligned.novelty(np.random.default_rng(1).random((3000, 2))) > 0.99) < 0.03


def test_scores_are_scikit_learns():
    X, rng = WINE.to_numpy(), np.random.default_rng(0)
    labels, values = rng.integers(1, 4, len(X)), X[:, 0] + rng.normal(size=len(X))
    classifier, regressor = SOMClassifier().fit(X, labels), SOMRegressor().fit(X, values)
    found, guesses = (
        metrics.prediction_scores(classifier, X, [f"{n}.0" for n in labels]),
        classifier.predict(X),
    )
    assert found["confusion"].tolist() == reference.confusion_matrix(labels, guesses).tolist()
    assert found["balanced_accuracy"] == pytest.approx(reference.balanced_accuracy_score(labels, guesses))
    values[0], guesses = np.nan, regressor.predict(X)[1:]
    assert metrics.prediction_scores(regressor, X, values) == pytest.approx(
        {
            "rows": len(X) - 1,
            "r2": reference.r2_score(values[1:], guesses),
            "rmse": reference.root_mean_squared_error(values[1:], guesses),
            "mae": reference.mean_absolute_error(values[1:], guesses),
        }
    )


def test_labels_match_in_spite_of_case_and_a_new_one_counts_as_wrong():
    model = SOMClassifier().fit([[0], [0.1], [9], [9.1]] * 5, ["gull", "gull", "tern", "tern"] * 5)
    found = metrics.prediction_scores(model, [[0], [9], [9], [0]], ["GULL", "tern", "auk", None])
    assert (found["classes"], found["accuracy"]) == (["gull", "tern", "auk"], 2 / 3)
    assert found["confusion"].tolist() == [[1, 0, 0], [0, 1, 0], [0, 1, 0]]


def test_a_category_that_has_taken_over_is_named():
    a, b = np.random.default_rng(0).random((2, 900))
    rows = pd.DataFrame({"a": np.exp(4 * a), "b": b, "c": a + b, "kind": np.where(a > 0.45, "u", "v")})
    found = metrics.drift(SOM((4, 4)).fit(rows), rows.assign(kind="u"), rows)
    assert "kind=u" in [change.name for change in found.columns]
