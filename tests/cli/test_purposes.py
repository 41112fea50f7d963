"""The options of `train` that build on the map or change how it is trained, and what `map` then adds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from somkit import SOMClassifier, classic, load, read_table

TRAIN = "train birds.csv -o birds.som"


def mapped(somkit, table="birds.csv"):
    result = somkit(f"map birds.som {table} -o mapped.csv")
    assert result.status == 0, result.err
    return pd.read_csv("mapped.csv")


@pytest.mark.parametrize("method", ["smooth", "vote", "lvq"])
def test_a_label_makes_a_classifier(somkit, birds, method):
    facts = somkit(f"{TRAIN} --label Species --method {method} --json").json
    assert facts["classes"] == ["gull", "skua", "tern"]
    assert facts["cross_validation"]["score"] > 0.8
    assert isinstance(load("birds.som"), SOMClassifier)
    birds.drop(columns="species").to_csv("new.csv", index=False)
    rows = mapped(somkit, "new.csv")
    assert (rows.prediction == birds.species).mean() > 0.9
    assert rows.drop(3)[["probability", "novelty"]].stack().between(0, 1).all()
    assert rows.loc[3, ["prediction", "probability", "novelty"]].isna().all()


@pytest.mark.parametrize(("n_values", "prefix", "noted"), [(25, "", True), (10, "", False), (25, "k", False)])
def test_a_label_of_many_numbers_points_to_target(somkit, birds, n_values, prefix, noted):
    birds.assign(age=[f"{prefix}{row % n_values}" for row in range(60)]).to_csv("birds.csv", index=False)
    result = somkit(f"{TRAIN} --label age --method vote --json")
    assert len(result.json["classes"]) == n_values
    assert ("use --target" in result.err) == noted


def test_map_gives_the_novelty_that_python_does(somkit, birds):
    somkit(TRAIN)
    expected = load("birds.som").novelty(read_table("birds.csv"))
    np.testing.assert_allclose(mapped(somkit).novelty, expected, atol=1e-5)


def test_the_score_is_not_that_of_the_training_rows(somkit, birds):
    birds.assign(coin=np.random.default_rng(5).choice(["heads", "tails"], 60)).to_csv(
        "birds.csv", index=False
    )
    facts = somkit(f"{TRAIN} --label coin --method vote --shape 12x12 --json").json
    rows = mapped(somkit)
    assert facts["cross_validation"]["score"] < 0.7 < (rows.prediction == rows.coin).mean()


def test_a_target_makes_a_regressor(somkit, birds):
    result = somkit(f"{TRAIN} --target mass")
    assert "R^2" in result.out
    assert "mass" not in load("birds.som").feature_names_in_
    rows = mapped(somkit)
    assert "probability" not in rows
    assert (rows.prediction - rows.mass).abs().mean() < 60


def test_a_label_that_names_each_row_is_kept_but_not_predicted(somkit, birds):
    result = somkit(f"{TRAIN} --label ring --json")
    assert (result.json["label"], result.json["classes"]) == ("ring", None)
    assert "too many for classes" in result.err


def test_a_label_and_clusters_combine(somkit, birds):
    facts = somkit(f"{TRAIN} --label species --ignore site --clusters 3 --json").json
    rows = mapped(somkit)
    assert rows.groupby("cluster").prediction.nunique().tolist() == [1, 1, 1]
    assert [cluster["size"] for cluster in facts["clusters"]] == rows.groupby("cluster").size().tolist()
    assert somkit("info birds.som --json").json["clusters"] == facts["clusters"]


def test_size_limits_hold_in_the_mapped_table_or_a_note_says_why_not(somkit, birds):
    somkit(f"{TRAIN} --max-size 12 --min-size 8")
    assert mapped(somkit).groupby("cluster").size().between(8, 12).all()
    birds.head(6).to_csv("few.csv", index=False)
    assert "cannot meet the size limits" in somkit("map birds.som few.csv -o out.csv").err
    assert len(mapped(somkit, "few.csv")) == 6


@pytest.mark.parametrize("preset", ["epochwise", "stepwise"])
def test_a_preset_is_the_one_of_the_library(somkit, birds, preset):
    somkit(f"{TRAIN} --columns wing,mass --preset {preset} --shape 4x5 --presentations 600 --constant 0.2")
    som = getattr(classic, preset)((4, 5), presentations=600, constant=0.2, random_state=0)
    np.testing.assert_allclose(
        load("birds.som").codebook_, som.fit(read_table("birds.csv")[["wing", "mass"]]).codebook_
    )
    assert somkit(f"{TRAIN} --preset {preset} --json").json["topology"] == "rectangular"


def test_weights_and_conscience_reach_the_map(somkit, birds):
    somkit(f"{TRAIN} --weight wing=2 --weight mass=0.5 --conscience")
    som = load("birds.som")
    assert (som.feature_weights, som.conscience) == ({"wing": 2, "mass": 0.5}, True)


def test_tune_report_and_animation(somkit, birds):
    facts = somkit(f"{TRAIN} --tune --report page.html --no-rows --animate net.gif --json").json
    assert facts["shape"] == facts["tuning"]["shape"]
    assert facts["verdict"]
    assert facts["report"]["rows_in_report"] == 0
    assert Path("page.html").stat().st_size == facts["report"]["bytes"]
    assert Image.open("net.gif").n_frames > 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label species --target mass", "one kind of column"),
        ("--target species", "use --label"),
        ("--method vote", "needs --label or --target"),
        ("--target mass --method lvq", "needs --label."),
        ("--clusters many", "--clusters needs"),
        ("--clusters 2 --max-size 5", "60 rows"),
        ("--presentations 500", "--preset"),
        ("--weight wing", "--weight needs"),
        ("--weight beak=2", "beak"),
        ("--report page.txt", ".html"),
        ("--animate net.png", ".gif"),
        ("--no-rows", "--report"),
    ],
)
def test_what_cannot_work_is_refused_and_writes_nothing(somkit, birds, options, message):
    assert message in somkit(f"{TRAIN} {options}").error
    assert [path.name for path in Path().iterdir()] == ["birds.csv"]


def test_a_category_matches_in_another_spelling_of_its_number(somkit, birds):
    birds.assign(site=[1.0, 2.5, 3.0] * 20).to_csv("birds.csv", index=False)
    somkit(f"{TRAIN} --categorical site")
    expected = mapped(somkit).distance
    birds.assign(site=["1", "2.50", "3"] * 20).to_csv("other.csv", index=False)
    assert mapped(somkit, "other.csv").distance.equals(expected)


@pytest.mark.parametrize(
    ("option", "guess"), [("--label", "the commonest class (90.0%)"), ("--target", "the mean")]
)
def test_predictions_that_are_no_better_than_a_guess_are_called_so(somkit, option, guess):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    for answers, is_guess in ((noise, True), (x, False)):
        pd.DataFrame({"x": x, "y": 1 * (answers > np.quantile(answers, 0.9))}).to_csv("a.csv", index=False)
        printed = " ".join(somkit(f"train a.csv -o a.som --method vote {option} y").out.split())
        assert (f"always predicting {guess}" in printed) == is_guess
