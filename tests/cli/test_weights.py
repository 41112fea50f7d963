from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, SOMClustering, load, metrics

SETTINGS = "--shape 4x5 --epochs 6 --json"
ERRORS = ("quantization_error", "topographic_error")


@pytest.fixture
def survey(somkit):
    """survey.csv has weights, and wild rows that weigh 0. repeated.csv has each row that many times."""
    rng = np.random.default_rng(0)
    group = rng.integers(0, 3, 120)
    frame = pd.DataFrame((rng.normal(size=(120, 2)) + 2 * group[:, None]).round(3), columns=["a", "b"])
    frame["kind"], frame["count"] = np.array(["x", "y", "z"])[group], rng.integers(1, 3, 120) + 3 * group
    frame["size"] = (frame["a"] + rng.normal(size=120)).round(3)
    frame.loc[:2, ["a", "count"]] = 1e4, 0
    frame.to_csv("survey.csv", index=False)
    frame.loc[frame.index.repeat(frame["count"])].drop(columns="count").to_csv("repeated.csv", index=False)
    return frame


@pytest.mark.parametrize("purpose", ["--label kind", "--target size"])
def test_a_weight_counts_as_so_many_rows(somkit, survey, purpose):
    settings = f"{SETTINGS} {purpose} --method vote --columns a,b"
    facts = somkit(f"train survey.csv -o a.som --sample-weight Count {settings}").json
    expected = somkit(f"train repeated.csv -o b.som {settings}").json
    assert (facts["sample_weight"], facts["rows"], facts["rows_without_values"]) == ("count", 120, 0)
    assert [facts[name] for name in ERRORS] == pytest.approx([expected[name] for name in ERRORS])
    assert facts["verdict"] == expected["verdict"]
    assert facts["cross_validation"]["rows"] == 117
    np.testing.assert_allclose(load("a.som").som_.codebook_, load("b.som").som_.codebook_, atol=1e-6)

    facts, expected = (
        somkit(f"evaluate {pair} --json").json for pair in ("a.som survey.csv", "b.som repeated.csv")
    )
    assert (facts["sample_weight"], facts["rows_without_values"], facts["scores"]["rows"]) == (
        "count",
        0,
        117,
    )
    assert not facts["drift"]["drifted"]
    for name in (*ERRORS, "explained_variance", "distortion"):
        assert facts[name] == pytest.approx(expected[name])
    for name in expected["scores"].keys() - {"rows", "classes", "confusion"}:
        assert facts["scores"][name] == pytest.approx(expected["scores"][name])


def test_the_column_is_no_feature_and_new_tables_need_not_have_it(somkit, survey):
    printed = somkit("train survey.csv -o a.som --sample-weight count --clusters 3 --report a.html").out
    assert load("a.som").feature_names_in_.tolist() == ["a", "b", "kind", "size"]
    assert "Row weights" in printed
    assert "Left out" not in printed
    assert "The map is sound" in Path("a.html").read_text()
    survey.assign(count=None).to_csv("empty.csv", index=False)
    for table, weighted in (("survey.csv", True), ("repeated.csv", False), ("empty.csv", False)):
        assert somkit(f"map a.som {table} -o out.csv").status == 0
        assert somkit(f"report a.som {table} -o a.html").status == 0
        assert ("counts by its weight" in Path("a.html").read_text()) == weighted
        result = somkit(f"evaluate a.som {table} --json")
        assert (result.json["sample_weight"] == "count") == weighted
        assert ("120 rows have no weight" in result.err) == (table == "empty.csv")


def test_clusters_follow_the_weights_as_in_python(somkit):
    rng = np.random.default_rng(0)
    rows = np.vstack(
        [rng.normal(size=(200, 2)) + 10 * (np.arange(200) % 2)[:, None], rng.uniform(0, 10, (400, 2))]
    )
    frame = pd.DataFrame(rows.round(3), columns=["a", "b"]).assign(w=np.repeat([1, 0], [200, 400]))
    frame.to_csv("a.csv", index=False)
    facts = somkit("train a.csv -o a.som --sample-weight w --clusters auto --seed 0 --json").json
    expected = SOMClustering().fit(frame[["a", "b"]], sample_weight=frame["w"])
    assert len(facts["clusters"]) == 2
    np.testing.assert_array_equal(load("a.som").predict(frame), expected.labels_)


def test_rows_that_do_not_count_leave_no_drift_class_or_confusion(somkit, survey):
    survey.loc[:40, ["a", "count", "kind"]] = 1e4, 0, "junk"
    survey.to_csv("survey.csv", index=False)
    survey[41:].to_csv("counted.csv", index=False)
    facts = somkit("train survey.csv -o a.som --sample-weight count --label kind --report a.html --json").json
    assert facts["classes"] == ["x", "y", "z"]
    for table in ("survey.csv", "counted.csv", "counted.csv --reference survey.csv"):
        facts = somkit(f"evaluate a.som {table} --json").json
        assert not facts["drift"]["drifted"]
        assert facts["scores"]["classes"] == ["x", "y", "z"]
        assert facts["scores"]["rows"] == np.sum(facts["scores"]["confusion"]) == 79


def test_drift_is_measured_from_the_population_that_the_weights_stand_for(somkit):
    rng = np.random.default_rng(0)
    for name, sizes in {"sample": [500, 500], "population": [900, 100], "even": [500, 500]}.items():
        frame = pd.DataFrame(
            rng.normal(size=(1000, 2)) + np.repeat([0, 6], sizes)[:, None], columns=["a", "b"]
        )
        frame = frame.assign(w=np.repeat([9, 1], sizes)) if name == "sample" else frame
        frame.to_csv(f"{name}.csv", index=False)
    somkit("train sample.csv -o a.som --sample-weight w")
    for table in ("sample.csv", "population.csv", "population.csv --reference sample.csv", "even.csv"):
        drifted = table == "even.csv"
        assert somkit(f"evaluate a.som {table} --json").json["drift"]["drifted"] == drifted
        somkit(f"plot a.som {table} --kind drift -o a.svg")
        assert ("none beyond chance" not in Path("a.svg").read_text()) == drifted


def test_renamed_weights_and_labels_are_found_and_absent_weights_get_a_note(somkit, survey):
    for name, (weight, label) in {
        "a": ("survey_weight", "true_class"),
        "b": ("survey.weight", "TrueClass"),
        "c": ("survey_weights", "true_class"),
    }.items():
        survey.rename(columns={"count": weight, "kind": label}).to_csv(f"{name}.csv", index=False)
    somkit("train a.csv -o a.som --sample-weight survey_weight --label true_class")
    same, renamed, absent = (somkit(f"evaluate a.som {name}.csv --json") for name in "abc")
    assert renamed.json["scores"] == same.json["scores"]
    assert "Took 'survey.weight' for 'survey_weight'" in renamed.err
    assert "Took 'TrueClass' for 'true_class'" in renamed.err
    assert absent.json["sample_weight"] is None
    assert "all rows count the same. If 'survey_weights' is 'survey_weight', rename it" in absent.err


def test_evaluate_takes_weights_for_any_map(somkit, survey):
    somkit(f"train repeated.csv -o a.som {SETTINGS}")
    found = somkit("evaluate a.som survey.csv --sample-weight count --json").json
    expected = metrics.measures(load("a.som"), survey, sample_weight=survey["count"])
    assert found["quantization_error"] == pytest.approx(expected["quantization_error"])
    assert found["quantization_error"] < 2


@pytest.mark.parametrize(
    "option", ["--tune", "--animate a.gif --epochs 2", "--preset stepwise --presentations 20"]
)
def test_every_way_to_train_takes_the_weights(somkit, survey, option):
    assert somkit(f"train survey.csv -o a.som --sample-weight count --columns a,b {option}").status == 0
    assert load("a.som").codebook_.max() < 10


def test_tuning_scores_held_out_rows_by_their_weights(survey):
    X, weights = survey[["a", "b"]], np.where(survey["count"] > 0, 1.0, 0)
    X, weights = X.assign(a=X["a"].where(X.index != 5, 1000)), np.where(X.index == 5, 1e-9, weights)
    assert metrics.tune(SOM((4, 4), scale=None, random_state=0), X, weights).best.quantization_error < 1


def test_a_som_pak_row_without_a_weight_weighs_one(somkit):
    Path("a.dat").write_text("1\n0 weight=3\n4\n")
    assert "--sample-weight" in somkit("train a.dat -o a.som --shape 1x1 --json").json["left_out"]["weight"]
    assert load("a.som").codebook_[0, 0] == pytest.approx(2)
    somkit("train a.dat -o a.som --shape 1x1 --sample-weight weight")
    assert load("a.som").codebook_[0, 0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("cell", "told"),
    [("-1", "'-1'"), ("inf", "'inf'"), ("", "an empty cell"), ("NA", "'NA'"), ("heavy", "'heavy'")],
)
def test_a_bad_weight_is_named(somkit, cell, told):
    Path("a.csv").write_text(f"x,w\n1,1\n2,{cell}\n4,2\n")
    assert (
        f"Row 3, column 'w': {told} is not a weight" in somkit("train a.csv -o a.som --sample-weight w").error
    )
    assert somkit("train a.csv -o a.som --sample-weight w --skip-rows 3").status == 0


def test_weights_that_cannot_work_are_refused(somkit):
    Path("a.csv").write_text("x,none,w,y\n1,0,1,\n2,0,0,5\n4,0,2,\n")
    for options, told in {
        "--sample-weight none": "Every weight in column 'none' is 0",
        "--sample-weight nine": "Did you mean 'none'",
        "--sample-weight W --target w": "both --target and --sample-weight",
        "--sample-weight w --target y": "has the weight 0",
        "--weight w": "use --sample-weight",
    }.items():
        assert told in somkit(f"train a.csv -o a.som {options}").error
