import numpy as np
import pandas as pd
import pytest
from dtaidistance import dtw
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score

import somkit
from somkit import SOM
from somkit.columns.embedding import warping_distances

POINTS = np.random.default_rng(0).normal(size=(90, 3)) * [3, 2, 1]
MATRIX = cdist(POINTS, POINTS)


def test_euclidean_dissimilarities_give_the_ordinary_distances():
    som = SOM((3, 4), metric="precomputed").fit(MATRIX)
    # Each unit is where its distances from the training rows put it.
    design = np.column_stack([-2 * POINTS, np.ones(90)])
    units = np.linalg.lstsq(design, (som.codebook_**2 - (POINTS**2).sum(axis=1)).T)[0][:3].T
    new = np.random.default_rng(1).normal(size=(20, 4)) * 3
    apart = cdist(new, np.pad(POINTS, [(0, 0), (0, 1)]))
    found, distances = som.winners(apart)
    expected = cdist(new, np.pad(units, [(0, 0), (0, 1)]))
    np.testing.assert_array_equal(found[:, 0], expected.argmin(axis=1))
    np.testing.assert_allclose(distances[:, 0], expected.min(axis=1))


def test_a_medoid_is_the_most_central_of_a_units_rows(tmp_path):
    names = [f"item {row}" for row in range(90)]
    table = pd.DataFrame(cdist(POINTS, POINTS, "cityblock"), names, names)
    table.to_csv(tmp_path / "table.csv")
    somkit.train(tmp_path / "table.csv", metric="precomputed", shape=(3, 3), output=tmp_path / "map.som")
    som = somkit.load(tmp_path / "map.som")
    units = somkit.map_table(som, table[names[::-1]])["unit"].to_numpy()
    for unit in np.unique(units):
        own = table.loc[units == unit, units == unit].sum()
        assert own[som.medoid_names_[unit]] == pytest.approx(own.min())
        assert names[som.medoids_[unit]] == som.medoid_names_[unit]


def test_splits_cut_rows_and_columns():
    assert (cross_val_score(SOM((3, 3), metric="precomputed"), MATRIX, cv=2) > -2.5).all()
    classifier = somkit.SOMClassifier(SOM((3, 3), metric="precomputed"))
    assert (cross_val_score(classifier, MATRIX, POINTS[:, 0] > 0, cv=2) > 0.8).all()


def test_a_table_keeps_the_columns_that_look_like_counters():
    steps = np.arange(30)
    table = (
        pd.DataFrame(np.abs(steps[:, None] - steps))
        .add_prefix("s")
        .assign(half=np.where(steps < 15, "a", "b"))
    )
    model = somkit.train(table, metric="precomputed", label="half", method="vote")
    assert model.schema.n_columns == 30
    assert model.summary_.cross_validation["score"] > 0.8


def test_snapshots_are_in_the_tables_own_columns():
    som = SOM((2, 2), metric="precomputed")
    *_, last = som.iter_fit(MATRIX)
    np.testing.assert_allclose(last.codebook, som.codebook_)


def test_warping_tells_shapes_apart_wherever_they_lie(tmp_path):
    rng = np.random.default_rng(0)
    kinds, time = np.arange(90) % 3, np.arange(40) - rng.uniform(8, 24, (90, 1))
    series = np.exp(-((time / 1.5) ** 2)) + np.choose(kinds, [0, 1, -1])[:, None] * np.exp(
        -(((time - 6) / 1.5) ** 2)
    )
    series[::4, 36:] = np.nan
    som = SOM((2, 3), metric="dtw").fit(series)
    somkit.save(som, tmp_path / "map.som")
    som = somkit.load(tmp_path / "map.som")
    np.testing.assert_array_equal(kinds[som.medoids_][som.predict(series)], kinds)
    np.testing.assert_array_equal(som.codebook_[:, :36], series[som.medoids_, :36])
    assert som.predict(np.full((1, 40), np.nan)) == -1


def test_the_window_is_the_most_steps_of_shift():
    series = np.random.default_rng(0).normal(size=(4, 12))
    np.testing.assert_allclose(warping_distances(series, series[:2], "dtw:0"), cdist(series, series[:2]))
    assert warping_distances(series, series, "dtw")[3, 1] == pytest.approx(dtw.distance(series[3], series[1]))


@pytest.mark.parametrize(
    ("matrix", "parameters", "message"),
    [
        (MATRIX[1:], {}, "square table"),
        (np.exp(-MATRIX), {}, "0 from itself"),
        (np.triu(MATRIX), {}, "not symmetric"),
        (np.where(MATRIX > 9, np.nan, MATRIX), {}, "cannot be missing"),
        (MATRIX, {"scale": "range"}, "takes no scale"),
    ],
)
def test_what_is_no_dissimilarity_is_refused(matrix, parameters, message):
    with pytest.raises(ValueError, match=message):
        SOM(metric="precomputed", **parameters).fit(matrix)
