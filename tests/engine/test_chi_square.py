import numpy as np
import pandas as pd
import pytest

import somkit
from somkit import SOM


@pytest.fixture(scope="module")
def noisy():
    """Points on a curve, with errors that differ a hundredfold from cell to cell."""
    rng = np.random.default_rng(0)
    truth = np.sin(rng.uniform(0, 3, (600, 1)) + np.arange(5)) + 20
    errors = np.exp(rng.uniform(np.log(0.01), 0, truth.shape))
    return truth, truth + errors * rng.normal(size=truth.shape), errors


def chi(rows, errors, codebook):
    squares = ((rows[:, None] - codebook) / errors[:, None]) ** 2
    present = np.isfinite(rows * errors).mean(axis=1, keepdims=True)
    return np.sqrt(np.nansum(squares, axis=2) / present)


def table_of(rows, errors):
    names = list("ugriz")
    return pd.DataFrame(np.hstack([errors[:, ::-1], rows]), columns=[f"{n}_err" for n in names[::-1]] + names)


@pytest.mark.parametrize(
    ("shape", "k", "size"),
    [
        ((7, 9), 1, 1),
        ((19, 17), 1, 1),
        ((19, 17), 5, 1),
        ((1, 17), 16, 1),
        ((7, 9), 5, 1e-9),
        ((7, 9), 63, 1),
        ((1, 2), 2, 1e20),
    ],
)
def test_winners_have_the_least_chi_square(noisy, shape, k, size):
    _, rows, errors = noisy
    som = SOM(shape).fit(rows, errors=errors)
    rows, errors = rows.copy(), errors * size
    rows[::3, 0], errors[::5, 1], errors[::7, 2], rows[4, 3] = np.nan, np.nan, np.inf, 1e25
    units, distances = som.winners(rows, k, errors=errors)
    matrix = chi(rows, errors, som.codebook_)
    np.testing.assert_allclose(distances, np.sort(matrix)[:, :k], rtol=1e-9)
    np.testing.assert_allclose(distances, np.take_along_axis(matrix, units, axis=1), rtol=1e-9)
    assert som.predict(rows[:1], errors=np.full((1, 5), np.nan)) == -1


def test_a_cell_pulls_by_its_inverse_variance(noisy):
    _, rows, errors = noisy
    weights = np.arange(len(rows)) % 3
    som = SOM((1, 1), n_epochs=1).fit(rows, sample_weight=weights, errors=errors)
    np.testing.assert_allclose(som.codebook_[0], np.average(rows, 0, weights[:, None] / errors**2))


def test_errors_bring_the_winners_nearer_to_the_truth(noisy):
    truth, rows, errors = noisy
    plain, weighed = SOM((1, 30)).fit(rows), SOM((1, 30)).fit(rows, errors=errors)
    found = weighed.codebook_[weighed.predict(rows, errors=errors)]
    assert (found - truth).std() < 0.4 * (plain.quantize(rows) - truth).std()


def test_errors_go_through_a_transform(noisy):
    _, rows, errors = noisy
    som = SOM((3, 3), transforms="log").fit(rows)
    expected = chi(np.log(rows), errors / rows, np.log(som.codebook_)).min(axis=1)
    np.testing.assert_allclose(som.winners(rows, errors=errors)[1][:, 0], expected, rtol=1e-6)


def test_every_route_gives_one_answer(noisy, tmp_path):
    _, rows, errors = noisy
    table, path = table_of(rows, errors), tmp_path / "table.parquet"
    table.to_parquet(path)
    expected = SOM((3, 4)).fit(rows, errors=errors)
    units = expected.predict(rows, errors=errors)
    somkit.train(path, errors="*_err", shape=(3, 4), output=tmp_path / "map.som")
    pairs = {name: f"{name}_err" for name in "ugriz"}
    for som in (
        SOM((3, 4)).fit(path, errors=pairs),
        SOM((3, 4)).fit(table, errors="*_err"),
        somkit.load(tmp_path / "map.som"),
    ):
        np.testing.assert_allclose(som.codebook_, expected.codebook_)
        for found in som.predict(path), som.predict(table), somkit.map_table(som, path)["unit"]:
            np.testing.assert_array_equal(found, units)
    with pytest.raises(ValueError, match="u_err"):
        som.predict(table.drop(columns="u_err"))


def test_a_column_without_errors_counts_as_usual(noisy):
    table = table_of(*noisy[1:])[["u", "u_err", "g"]]
    som = SOM((2, 2)).fit(table, errors="u_err")
    errors = np.column_stack([table["u_err"], np.full(len(table), table["g"].std(ddof=0))])
    expected = chi(table[["u", "g"]].to_numpy(), errors, som.codebook_).min(axis=1)
    np.testing.assert_allclose(som.winners(table)[1][:, 0], expected)


@pytest.mark.parametrize(
    ("parameters", "change", "message"),
    [
        ({}, lambda errors: errors[1:], "shape of X"),
        ({}, lambda errors: errors * (errors > 0.02), "has the error 0"),
        ({}, lambda errors: errors * [1, 1, np.nan, 1, 1], "No value of 'x2'"),
        ({}, lambda errors: "*_err", "by name only"),
        ({"metric": "cosine"}, abs, "euclidean metric"),
        ({"transforms": "rank"}, abs, "rank transform"),
        ({"algorithm": "online"}, abs, "batch training"),
    ],
)
def test_what_errors_cannot_do_is_refused(noisy, parameters, change, message):
    with pytest.raises(ValueError, match=message):
        SOM((2, 2), **parameters).fit(noisy[1], errors=change(noisy[2]))


def test_novelty_is_measured_as_it_was_calibrated():
    rng = np.random.default_rng(0)
    rows, errors = rng.normal(size=(60, 1100)), rng.uniform(0.01, 1, (60, 1100))
    som = SOM((2, 2), n_epochs=2).fit(rows, errors=errors)
    np.testing.assert_allclose(som.novelty(som.dataset(rows, errors=errors)), som.novelty(rows))
