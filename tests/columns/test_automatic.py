import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import adjusted_rand_score

import somkit
from somkit import SOM, SOMClustering
from somkit.cli import main

RNG = np.random.default_rng(0)
GROUP = RNG.integers(3, size=1500)
ROWS = RNG.normal(size=(1500, 3)) + np.outer(GROUP, [10, 0, 0])


def decisions(rows, **parameters):
    with warnings.catch_warnings(action="ignore"):
        return [
            (one.rule, one.column)
            for one in SOM((2, 2), n_epochs=0, **parameters).fit(rows).features_.decisions
        ]


def with_cells(values, column=0, rows=ROWS):
    rows = rows.copy()
    rows[: len(values), column] = values
    return rows


@pytest.mark.parametrize("n_rows", [20, 300, 30_000])
def test_on_ordinary_columns_it_is_exactly_the_standard_scale(n_rows):
    rng = np.random.default_rng(n_rows)
    rows = pd.DataFrame(
        {
            "normal": rng.normal(1e8, 1, n_rows),
            "flat": rng.uniform(-3, 99, n_rows),
            "age": rng.integers(18, 100, n_rows),
            "two humps": rng.normal(size=n_rows) + 12 * (np.arange(n_rows) % 8 == 0),
            "flag": np.arange(n_rows) % 4 == 0,
            "kind": rng.choice(list("abcde"), n_rows),
        }
    )
    np.testing.assert_array_equal(
        SOM((3, 3)).fit(rows).codebook_, SOM((3, 3), scale="standard").fit(rows).codebook_
    )


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-9, 0), (1e9, 0), (-1, 0), (1, -50), (1, 1e6)])
@pytest.mark.parametrize("share_of_zeros", [0, 0.6])
def test_a_skewed_column_is_compressed_whatever_its_unit_zeros_and_sign(factor, offset, share_of_zeros):
    rng = np.random.default_rng(1)
    money = np.exp(rng.normal(0, 1.5, (2000, 1))) * (rng.random((2000, 1)) >= share_of_zeros)
    plain, changed = (SOM((1, 9)).fit(rows) for rows in (money, money * factor + offset))
    assert [one.rule for one in changed.features_.decisions] == ["skewed"]
    assert abs(stats.skew(changed.rows(money * factor + offset).all_rows())) < stats.skew(money) / 3
    assert changed.score(money * factor + offset) == pytest.approx(plain.score(money), rel=0.02)


AWKWARD = {
    "one wild cell": (with_cells([-1234.5]), "wild"),
    "wild cells": (with_cells(RNG.uniform(500, 5000, 10)), "wild"),
    "a code": (with_cells([-999] * 10), "code"),
    "rounding": (with_cells(np.where(RNG.random(1500) < 0.5, 0.3, 0.1 + 0.2), 1), "noise"),
    "cancellation": (with_cells(np.where(RNG.random(1500) < 0.5, 0, 0.1 + 0.2 - 0.3), 1), "noise"),
    "rare flags": (np.c_[ROWS, RNG.random((1500, 8)) < 0.002], "rare"),
    "rare categories": (
        pd.DataFrame(ROWS).join(pd.DataFrame(RNG.random((1500, 8)) < 0.002, columns=range(3, 11))),
        "rare",
    ),
}


@pytest.mark.filterwarnings("ignore:.*taken for missing")
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_column_leaves_three_clear_clusters(name):
    rows, rule = AWKWARD[name]
    model = SOMClustering(3).fit(rows)
    assert {one.rule for one in model.som_.features_.decisions} == {rule}
    assert adjusted_rand_score(GROUP[10:], model.labels_[10:]) > 0.9


def test_one_wild_cell_is_found_among_more_rows_than_are_sampled():
    rows = RNG.normal(size=(200_000, 2))
    rows[123_457, 1] = 5e4
    assert SOM((2, 2), n_epochs=0).fit(rows).space_.scale == pytest.approx([1, 1], rel=0.05)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("code", "count"), [(-200, 400), (-999, 1), (9999, 5), (99, 150), (999.9, 3), (9.97e36, 9)]
)
def test_a_clear_code_is_a_missing_value_in_training_and_after(code, count, dtype):
    coded, holed = (with_cells([value] * count, 1).astype(dtype) for value in (code, np.nan))
    with pytest.warns(UserWarning, match="was taken for missing"):
        som = SOM((3, 3)).fit(coded)
    np.testing.assert_allclose(som.codebook_, SOM((3, 3)).fit(holed).codebook_)
    np.testing.assert_array_equal(som.impute(coded), som.impute(holed))


def test_survey_codes_and_a_negative_code_in_a_wide_column():
    answers = RNG.choice([1, 2, 3, 4, 5, 98, 99], (500, 1), p=[0.18] * 5 + [0.05] * 2)
    assert decisions(answers) == [("code", 0)] * 2
    assert decisions(with_cells([-200] * 50, rows=RNG.uniform(2, 1500, (500, 1)))) == [("code", 0)]


def test_true_spikes_are_left_alone():
    prices, level = RNG.choice([9, 19, 49, 99], 1500), np.where(GROUP == 0, 0, RNG.normal(1000, 5, 1500))
    with warnings.catch_warnings(action="error"):
        assert (
            not SOM((2, 2))
            .fit(np.c_[ROWS, level, np.minimum(RNG.normal(95, 4, 1500), 99)])
            .features_.decisions
        )
    assert ("code", 3) not in decisions(np.c_[ROWS, prices])


def test_a_value_that_may_be_real_stops_train_until_the_user_says(tmp_path, capsys):
    pd.DataFrame(with_cells([500] * 200, 1), columns=["a", "flow rate", "c"]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    with pytest.raises(ValueError, match=r"500 recurs.*'flow rate=missing:500'.*'flow rate=none'"):
        somkit.train(path)
    assert somkit.train(path, transform="flow rate=missing:500").codebook_[:, 1].max() < 5
    assert somkit.train(path, transform="flow rate=none").codebook_[:, 1].max() > 400
    with pytest.warns(UserWarning, match="500 recurs"):
        SOM((2, 2)).fit(path)


def test_train_lists_each_decision_with_an_option_that_undoes_it(tmp_path, capsys):
    table = pd.DataFrame(
        {"pay": np.exp(ROWS[:, 1] * 2), "gas": with_cells([-200] * 90)[:, 0], "rare": ROWS[:, 2] > 2.5}
    )
    table.to_csv(path := tmp_path / "t.csv", index=False)
    command = ["train", str(path), "-o", str(tmp_path / "m.som"), "--shape", "3x3"]
    assert main(command) == 0
    options = [line.partition("to undo: ")[2].strip(")") for line in capsys.readouterr().out.splitlines()]
    assert len(undoing := " ".join(options).split()) == 6
    assert main([*command, *undoing]) == 0
    expected = SOM((3, 3), scale="standard").fit(table).codebook_
    np.testing.assert_allclose(somkit.load(tmp_path / "m.som").codebook_, expected, atol=1e-9)


def test_a_set_of_columns_keeps_one_scale_and_sparse_rows_stay_sparse():
    counts = RNG.poisson([1, 5, 50], (200, 3))
    assert np.ptp(SOM((2, 2), transforms="hellinger").fit(counts).space_.scale) == 0
    assert not decisions(sparse.csr_array(np.exp(ROWS[:, 1:] * 2)))
