import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import somkit
from somkit import SOM, Layer

RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(6 * np.exp(-(((RNG.uniform(size=(200, 1)) - np.linspace(0, 1, 12)) / 0.2) ** 2))) * 1.0
OF_AMOUNTS = ["braycurtis", "canberra", "correlation", "jensenshannon"]
OF_SETS = ["jaccard", "dice", "hamming", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def assert_nearest(som, rows, matrix):
    units, distances = som.winners(rows, 3)
    np.testing.assert_allclose(distances, np.sort(matrix, axis=1)[:, :3], atol=1e-9)
    np.testing.assert_allclose(np.take_along_axis(matrix, units, axis=1), distances, atol=1e-9)
    np.testing.assert_array_equal(som.predict(rows), units[:, 0])


@pytest.mark.parametrize("metric", OF_AMOUNTS + OF_SETS)
def test_by_default_the_winner_is_that_of_cdist(metric):
    rows = COUNTS if metric in OF_AMOUNTS else COUNTS > 0
    som = SOM((4, 5), metric=metric).fit(rows)
    assert_nearest(som, rows, matrix := cdist(rows, som.codebook_, metric))
    if metric == "jaccard":
        np.testing.assert_array_equal(som.predict(COUNTS), matrix.argmin(axis=1))


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("sqeuclidean", {}),
        ("cityblock", {}),
        ("minkowski:3", {"p": 3}),
        ("seuclidean", {"V": COUNTS.var(axis=0, ddof=1)}),
        ("mahalanobis", {"VI": np.linalg.inv(np.cov(COUNTS.T))}),
    ],
)
def test_distances_between_differences(metric, options):
    som = SOM((4, 5), metric=metric, scale=None).fit(COUNTS)
    assert_nearest(som, COUNTS[:9], cdist(COUNTS[:9], som.codebook_, metric.partition(":")[0], **options))


def test_tanimoto_is_jaccard_with_shares():
    som = SOM((4, 5), metric="tanimoto").fit(COUNTS)
    assert_nearest(
        som, COUNTS, cdist(COUNTS, som.codebook_, lambda x, w: 1 - x @ w / (x @ x + w @ w - x @ w))
    )


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "correlation"])
def test_the_map_follows_the_gradient(metric):
    som = SOM((3, 8), metric=metric).fit(COUNTS)
    peaks = COUNTS @ np.arange(12) / COUNTS.sum(axis=1)
    assert abs(np.corrcoef(som.transform(COUNTS)[:, 0], peaks)[0, 1]) > 0.9


@pytest.mark.parametrize("metric", ["braycurtis", "correlation", "jaccard"])
def test_missing_cells_are_left_out(metric):
    rows = np.where(np.random.default_rng(1).random(COUNTS.shape) < 0.1, np.nan, COUNTS)
    som = SOM((3, 3), metric=metric).fit(rows)
    matrix = [cdist([row[row >= 0]], som.codebook_[:, row >= 0], metric)[0] for row in rows]
    assert_nearest(som, rows, np.array(matrix))
    assert som.predict(np.full((1, 12), np.nan)) == -1


def test_sparse_rows_give_the_same_map():
    wide = sparse.random_array((60, 900), density=0.03, rng=0)
    fits = [
        SOM((2, 3), metric="braycurtis", init="sample", random_state=0).fit(X) for X in (wide, wide.toarray())
    ]
    np.testing.assert_allclose(fits[0].codebook_, fits[1].codebook_, atol=1e-12)


def test_two_rows_are_not_alike_for_what_both_lack():
    frame = pd.DataFrame(COUNTS > 0).add_prefix("species")
    som, plain = (SOM((3, 3), metric="jaccard").fit(X) for X in (frame, COUNTS))
    assert_nearest(som, frame, cdist(COUNTS > 0, som.codebook_[:, 1::2], "jaccard"))
    assert som.score(frame) == pytest.approx(plain.score(COUNTS), abs=0.03)


def chebyshev(row, unit):
    return np.abs(row - unit).max()


def test_a_function_works_but_is_not_saved(tmp_path):
    som = SOM((2, 2), metric=chebyshev, n_epochs=3).fit(COUNTS[:40])
    assert_nearest(pickle.loads(pickle.dumps(som)), COUNTS, cdist(COUNTS, som.codebook_, "chebyshev"))
    layered = SOM((2, 2), layers={"a": Layer([0, 1], metric=chebyshev)}, n_epochs=1).fit(COUNTS[:40])
    for model in som, layered:
        with pytest.raises(ValueError, match="holds no code"):
            somkit.save(model, tmp_path / "map.som")


def test_layers_with_their_own_distances(tmp_path):
    rows = np.column_stack([COUNTS, COUNTS @ np.arange(12) * 1000])
    som = SOM((4, 4), layers={"species": Layer(range(12), 3, "braycurtis")}).fit(rows)
    somkit.save(som, tmp_path / "map.som")
    som = somkit.load(tmp_path / "map.som")
    usual = np.mean(cdist(COUNTS, COUNTS, "braycurtis") ** 2) / 2
    species = 3 * cdist(COUNTS, som.codebook_[:, :12], "braycurtis") ** 2 / usual
    other = (rows[:, 12:] - som.codebook_[:, 12]) ** 2 / rows[:, 12].var()
    assert_nearest(som, rows, np.sqrt(species + other))
    assert_nearest(som, np.where(np.arange(13) < 12, np.nan, rows), np.sqrt(4 * other))
    assert_nearest(som.layer("species"), COUNTS, cdist(COUNTS, som.codebook_[:, :12], "braycurtis"))


@pytest.mark.parametrize(
    ("parameters", "rows", "message"),
    [
        ({"metric": "braycurtis"}, COUNTS - 1, "never negative"),
        ({"metric": "hamming"}, COUNTS, "zeros and ones"),
        ({"metric": "correlation"}, COUNTS[:, :2], "three columns"),
        ({"metric": "bray"}, COUNTS, "metric must be one of"),
        ({"metric": "jaccard", "feature_weights": {0: 2}}, COUNTS, "no feature weights"),
        ({"metric": "braycurtis", "algorithm": "online"}, COUNTS, "batch training"),
    ],
)
def test_what_a_distance_cannot_take_is_refused(parameters, rows, message):
    with pytest.raises(ValueError, match=message):
        SOM((2, 2), **parameters).fit(rows)


def test_a_large_count_is_no_code():
    rows = COUNTS.copy()
    rows[::20, 0] = 999
    assert SOM((3, 3), metric="braycurtis").fit(rows).codebook_[:, 0].max() > 500
