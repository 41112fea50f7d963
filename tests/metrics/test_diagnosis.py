"""Each kind of bad map gets its finding, and sound maps get none."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from somkit import SOM, Grid, SOMClassifier, metrics

RNG = np.random.default_rng(0)
SQUARE = RNG.random((1000, 2))
WINE = datasets.load_wine(as_frame=True).data
BLOBS = datasets.make_blobs(900, 6, centers=12, random_state=0)[0]
ORDINARY = {
    "square": SQUARE,
    "wine": WINE,
    "blobs": BLOBS,
    "digits": datasets.load_digits().data[:600],
    "noise": RNG.normal(size=(600, 20)),
    "skewed": RNG.lognormal(size=(800, 4)),
    "one column": RNG.normal(size=(300, 1)),
    "ten rows": RNG.normal(size=(10, 3)),
    "gaps": np.where(RNG.random(BLOBS.shape) < 0.2, np.nan, BLOBS),
    "mixed": WINE.assign(kind=RNG.choice(list("abc"), len(WINE)), rare=np.arange(len(WINE)) == 5, same=1),
    "sampled": RNG.normal(size=(30_000, 3)),
}


def codes(som, X):
    """The faults of the map. Whether its columns are related is a matter of the table."""
    return [finding.code for finding in metrics.diagnose(som, X).findings if finding.code != "no_structure"]


@pytest.mark.parametrize("name", ORDINARY)
def test_default_maps_get_no_alarm_on_their_own_rows_or_on_new_ones(name):
    X = ORDINARY[name]
    held = np.arange(len(X)) % 4 == 0
    som = SOM(random_state=0).fit(X[~held])
    assert codes(som, X[~held]) == codes(som, X[held]) == []


@pytest.mark.parametrize(
    "parameters",
    [
        {"wrap": True},
        {"metric": "cosine"},
        {"metric": "chebyshev"},
        {"algorithm": "online"},
        {"radius": (4, 1)},
        {"feature_weights": {"hue": 50}},
    ],
    ids=str,
)
def test_other_sound_settings_get_no_alarm(parameters):
    assert codes(SOM(random_state=0, **parameters).fit(WINE), WINE) == []


def test_one_twist_in_a_map_that_fits_closely():
    x, y = Grid((12, 12)).positions.T / 11
    bow_tie = np.column_stack([x, 0.5 + (y - 0.5) * (2 * x - 1)])
    som = SOM((12, 12), init=bow_tie, radius=(0.8, 0.6), n_epochs=20).fit(SQUARE)
    assert metrics.topographic_error(som, SQUARE) < 0.15
    assert codes(som, SQUARE) == ["twisted"]


@pytest.mark.parametrize(
    ("code", "parameters", "X"),
    [
        ("twisted", {"init": "sample", "radius": 0.4}, BLOBS),
        ("undertrained", {"n_epochs": 0}, BLOBS),
        ("undertrained", {"radius": (6, 3)}, SQUARE),
        ("dominant_column", {"scale": None}, WINE),
    ],
)
def test_a_bad_map_gets_its_finding_alone(code, parameters, X):
    diagnosis = metrics.diagnose(som := SOM(random_state=0, **parameters).fit(X), X)
    assert codes(som, X) == [code]
    assert not diagnosis.good
    assert diagnosis.findings[0].advice in str(diagnosis)


def test_the_dominant_column_is_named():
    assert "'proline' makes up 99.8%" in str(metrics.diagnose(SOM(scale=None).fit(WINE), WINE))


@pytest.mark.parametrize("n_rows", [200, 100_000])
def test_one_wrong_cell_is_found_even_outside_the_sample(n_rows):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 3)), columns=["a", "age", "c"])
    clean = SOM((10, 10)).fit(X)
    X.loc[17, "age"] = -99999
    (finding,) = metrics.diagnose(SOM((10, 10), scale="standard").fit(X), X).findings
    assert finding.code == "outliers"
    assert "'age'" in finding.message
    assert "-99999" in finding.message
    assert set(codes(clean, X)) <= {"unfamiliar_rows"}


def test_rows_that_are_far_out_in_all_columns():
    X = np.random.default_rng(0).normal(size=(1000, 5))
    X[:8] += 35
    assert codes(SOM(scale="standard").fit(X), X) == ["outliers"]


def test_a_sound_map_is_not_blamed_for_foreign_rows():
    assert codes(SOM().fit(BLOBS), BLOBS * 3) == ["unfamiliar_rows"]


def test_a_few_new_rows_raise_no_alarm():
    som = SOM().fit(BLOBS)
    assert codes(som, BLOBS[:5]) == codes(som, BLOBS[:40]) == []


def test_measures_of_new_rows_are_the_public_ones_and_the_model_is_untouched():
    model = SOMClassifier().fit(WINE[::2], datasets.load_wine().target[::2])
    codebook, found = model.som_.codebook_.copy(), metrics.diagnose(model, WINE)
    for name in ("quantization_error", "topographic_error", "explained_variance"):
        assert found.measures[name] == pytest.approx(getattr(metrics, name)(model, WINE))
    assert found == metrics.diagnose(model, WINE)
    np.testing.assert_array_equal(model.som_.codebook_, codebook)


def test_noise_in_new_rows_does_not_make_a_fine_map_twisted():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 30)) + 2 * rng.normal(size=(8, 30))[rng.integers(8, size=6000)]
    som = SOM((30, 30), random_state=0).fit(X[:3000])
    assert metrics.topographic_error(som, X[3000:]) > 0.5
    assert codes(som, X[3000:]) == []


@pytest.mark.parametrize("X", [SQUARE, BLOBS])
def test_one_epoch_is_undertrained_even_where_it_captures_most(X):
    som = SOM(n_epochs=1).fit(X)
    assert metrics.explained_variance(som, X) > 0.9
    assert codes(som, X) == ["undertrained"]


def test_a_fully_trained_map_is_not_undertrained_on_other_rows():
    X = np.random.default_rng(0).normal(size=(300, 6))
    assert codes(SOM().fit(X[:100]), X[100:]) == []


def test_a_map_of_rows_with_errors_is_judged_by_chi_square():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 600))
    rows = pd.DataFrame({"p": np.exp(4 * a), "q": 1 + b, "r": 1 + a + b, "s": 1 + a * b, "t": a})
    rows = rows.join((rows * 0.05 * (1 + rng.random(rows.shape))).add_suffix("_err"))
    rows.loc[::7, "q"] = np.nan
    som = SOM(feature_weights={"t": 0}).fit(rows[:300], errors="*_err")
    found = metrics.diagnose(som, rows[:300])
    assert found.good
    assert found.measures["quantization_error"] == pytest.approx(-som.score(rows[300:]), rel=0.2)
    tuned = metrics.tune(SOM(som.grid_.shape, feature_weights={"t": 0}), som.dataset(rows[:300]))
    assert tuned.best.quantization_error == pytest.approx(-som.score(rows[300:]), rel=0.35)
