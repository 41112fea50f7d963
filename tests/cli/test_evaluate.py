from dataclasses import replace
from pathlib import Path

import pytest

from somkit import SOM, SOMClassifier, SOMRegressor, load, metrics, read_table, save


@pytest.fixture
def table(birds):
    return read_table("birds.csv")


def stored(model, X, **roles):
    model.som_.features_ = replace(model.som_.features_, roles=roles)
    metrics.remember_hits(model.som_, X)
    save(model, "model.som")


def test_the_figures_are_the_librarys(somkit, trained, table):
    facts = somkit("evaluate birds.som birds.csv --json").json
    expected = metrics.measures(load("birds.som"), table, table.species)
    assert {name: facts[name] for name in expected} == pytest.approx(expected)
    assert (facts["rows"], facts["rows_without_values"], facts["good"]) == (60, 1, True)


def test_a_bad_map_gets_advice(somkit, birds):
    somkit("train birds.csv -o big.som --epochs 1")
    printed = somkit("evaluate big.som birds.csv").out
    assert "undertrained" in printed
    assert "Advice" in printed


def test_a_classifier_gets_its_confusion_matrix(somkit, table):
    X = table[["wing", "mass"]].dropna()
    stored(SOMClassifier().fit(X, table.species[X.index]), X, label="species")
    assert "training rows" in somkit("evaluate model.som birds.csv").err
    Path("new.csv").write_text(
        "Wing,MASS,Species\n30,200,Tern\n30,210,skua\n40,800,skua\n35,500,\n35,500,a\x1b[2Juk\n"
    )
    result = somkit("evaluate model.som new.csv")
    assert "50.0% (of 4 labelled rows)" in result.out
    assert ["skua", ".", "1", "1", "."] in [line.split() for line in result.out.splitlines()]
    assert "\x1b" not in result.out
    assert result.err == ""


def test_a_regressor_gets_its_errors_where_the_table_has_the_answers(somkit, table):
    known = table.dropna()
    model = SOMRegressor().fit(known[["wing"]], known.mass)
    stored(model, known[["wing"]], target="mass")
    scores = somkit("evaluate model.som birds.csv --json").json["scores"]
    assert scores["r2"] == pytest.approx(model.score(known[["wing"]], known.mass))
    Path("new.csv").write_text("wing,grams\n30,200\n40,800\n")
    result = somkit("evaluate model.som new.csv")
    assert "R^2" not in result.out
    assert "--target" in result.err
    assert "R^2" in somkit("evaluate model.som new.csv --target grams").out


def test_drift_from_the_training_rows_or_from_a_reference(somkit, table, birds):
    X = table[["wing", "mass"]]
    som = SOM().fit(X)
    metrics.remember_hits(som, X)
    save(som, "model.som")
    Path("skuas.csv").write_text(
        birds[birds.species == "skua"].loc[lambda rows: rows.index.repeat(5)].to_csv(index=False)
    )
    drift = somkit("evaluate model.som skuas.csv --json").json["drift"]
    gained = next(region for region in drift["regions"] if region["after"] > region["before"])
    assert "high mass" in gained["traits"]
    assert "No drift" in somkit("evaluate model.som skuas.csv --reference skuas.csv").out


def test_tuning_is_described(somkit, birds):
    printed = somkit("train birds.csv --columns wing,mass --tune -o tuned.som").out
    assert "{}x{} with".format(*load("tuned.som").grid_.shape) in printed.partition("Tuned")[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [("--label specie", "Did you mean 'species'"), ("--target mass", "predicts a number")],
)
def test_mistakes_are_named(somkit, trained, options, message):
    assert message in somkit(f"evaluate birds.som birds.csv {options}").error


def test_labels_written_as_other_numbers_are_the_same_classes(somkit, birds):
    grades = birds.species.map({"tern": 1.0, "gull": 2.5, "skua": 3.0})
    birds.assign(species=grades).to_csv("points.csv", index=False)
    birds.assign(species=grades.map("{:g}".format)).to_csv("plain.csv", index=False)
    somkit("train points.csv --label species -o model.som")
    scores = somkit("evaluate model.som plain.csv --json").json["scores"]
    assert scores["classes"] == ["1.0", "2.5", "3.0"]
    assert scores == somkit("evaluate model.som points.csv --json").json["scores"]


def test_a_column_with_none_of_the_classes_gets_its_purity_and_no_accuracy(somkit, trained):
    result = somkit("evaluate birds.som birds.csv --label site --json")
    assert result.json["scores"] is None
    assert 0.5 < result.json["purity"] <= 1
    assert "not scored" in result.err


def test_train_reports_the_map_that_lvq_has_left(somkit, birds):
    trained = somkit("train birds.csv --label site --method lvq -o model.som --json").json
    result = somkit("evaluate model.som birds.csv --json")
    for name in ("quantization_error", "topographic_error", "verdict"):
        assert trained[name] == pytest.approx(result.json[name])
    assert "These are the training rows" in result.err
