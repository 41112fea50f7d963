"""The verdict's figures are held-out ones, it is not fooled by the table, and its advice can be followed."""

import re
import shlex

import naive
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_swiss_roll

import somkit
from somkit import SOM, metrics
from somkit.cli import build_app, main
from somkit.metrics.finding import HEADLINES


def related(n_rows):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        20 + rng.normal(size=(n_rows, 1)) + rng.normal(0, 0.4, (n_rows, 4)), columns=list("abcd")
    )


def with_cells(n_rows, step, value):
    rows = related(n_rows).rename(columns={"b": "wind speed"})
    rows.loc[::step, "wind speed"] = value
    return rows


def with_flags(n_rows):
    return related(n_rows).assign(
        **{f"flag{n}": np.where(np.arange(n_rows) == n, "yes", "no") for n in range(8)}
    )


def with_rounding(n_rows):
    return related(n_rows).assign(sum=np.resize([0.3, 0.1 + 0.2], n_rows))


def test_the_figure_is_that_of_new_rows_however_often_each_row_is_copied():
    rows = np.random.default_rng(0).normal(size=(2080, 3)) @ np.random.default_rng(1).normal(size=(3, 12))
    rows += np.random.default_rng(2).normal(size=rows.shape)
    for copies in 1, 5:
        som = SOM((7, 7)).fit(X := np.tile(rows[:80], (copies, 1)))
        said, true = metrics.diagnose(som, X).measures, metrics.explained_variance(som, rows[80:])
        assert true - 0.1 < said["explained_variance"] < true + 0.03  # trials have a fifth fewer rows
        assert metrics.explained_variance(som, X) > true + 0.12


def test_other_rows_of_the_same_number_are_not_taken_for_the_training_rows():
    rows = related(200)
    som = SOM().fit(rows[:100])
    assert "has not seen" in metrics.diagnose(som, rows[:100][::-1]).verdict
    assert "these rows" in metrics.diagnose(som, rows[100:]).verdict


@pytest.mark.parametrize("shape", [(30, 6), (30, 40), (2000, 3)])
def test_a_map_of_noise_has_found_nothing(shape):
    noise = np.random.default_rng(0).normal(size=shape)
    assert [found.code for found in metrics.diagnose(SOM().fit(noise), noise).findings] == ["no_structure"]


def test_groups_along_one_column_are_structure():
    rows = np.random.default_rng(0).normal(size=(600, 4)) + np.arange(600)[:, None] % 3 * [8, 0, 0, 0]
    found = metrics.diagnose(SOM().fit(rows), rows)
    assert found.good
    assert "groups lie along 'x0';" in found.verdict


def test_a_spiral_is_a_link_between_columns():
    rows = make_swiss_roll(1500, random_state=0)[0]
    assert metrics.diagnose(SOM().fit(rows), rows).verdict.endswith("that it has not seen.")


def test_a_chosen_size_is_described_and_not_faulted():
    rows = naive.blobs(900, 6) + 9 * np.random.default_rng(0).normal(size=(40, 6)).repeat(23, axis=0)[:900]
    small, large = (
        metrics.diagnose(SOM(shape).fit(X), X) for shape, X in [((3, 4), rows), ((20, 20), related(60))]
    )
    assert (small.good, large.good) == (True, True)
    assert "12 units are broad types" in small.verdict
    assert "most cells are empty" in large.verdict


def test_a_map_is_not_called_sound_on_a_few_rows_or_for_one_column():
    rows = related(200)
    for som, X in (SOM(), rows[:12]), (SOM(feature_weights={"a": 30}), rows):
        assert "sound" not in metrics.diagnose(som.fit(X), X).verdict


STANDARD = "--scale standard"
SPOILED = {
    "a code in a short table": ("outliers", with_cells(18, 18, -9999), STANDARD),
    "a common code": ("outliers", with_cells(300, 4, -200), STANDARD),
    "a wild cell": ("outliers", with_cells(25, 25, 431.7), STANDARD),
    "a wild cell outside the sample": ("outliers", with_cells(40_000, 40_000, 54_321.7), STANDARD),
    "rare flags": ("outliers", with_flags(500), STANDARD),
    "rounding": ("rounding_noise", with_rounding(200), STANDARD),
    "no scaling": ("dominant_column", related(200) * [1, 100, 1, 1], "--scale none"),
}


@pytest.mark.parametrize(("code", "rows", "options"), SPOILED.values(), ids=SPOILED)
def test_the_advised_option_mends_a_spoiled_map(code, rows, options, tmp_path):
    rows.to_parquet(table := tmp_path / "rows.parquet")

    def findings(*words):
        assert main(["train", str(table), "-o", str(tmp_path / "map.som"), *words]) == 0
        return somkit.load(tmp_path / "map.som").summary_.findings

    [finding] = findings(*options.split())
    assert finding["code"] == code
    advised = shlex.split(re.search(r"--\w+ ('[^']+'|\S*[^\s.])", finding["advice"])[0])
    assert findings(*advised, *(() if advised[0] == "--scale" else options.split())) == []


def test_all_advice_names_options_that_train_has():
    noise, blobs = np.random.default_rng(0).normal(size=(100, 5)), naive.blobs(400, 6)
    cases = [
        (SOM(scale="standard" if how == STANDARD else None), X)
        for _, X, how in SPOILED.values()
        if len(X) < 999
    ]
    cases += [
        (SOM(), noise),
        (SOM(n_epochs=1), blobs),
        (SOM(init="sample", radius=0.4, random_state=0), blobs),
    ]
    findings = [found for som, X in cases for found in metrics.diagnose(som.fit(X), X).findings]
    findings += metrics.diagnose(SOM().fit(blobs), 5 * blobs).findings
    assert {found.code for found in findings} == set(HEADLINES)
    known = {
        name for argument in build_app()["train"].assemble_argument_collection() for name in argument.names
    }
    assert {name for found in findings for name in re.findall(r"--[a-z-]+", found.advice)} <= known
