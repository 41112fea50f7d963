import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.metrics import r2_score

import somkit
from somkit import SOM, SOMRegressor, metrics


def table(n_rows, seed=0):
    """Two targets in very different units. The noise in `small` grows fivefold with `b`."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (n_rows, 3)), columns=list("abc"))
    noise = (0.15 + 0.1 * X.b) * rng.normal(size=n_rows)
    return X, pd.DataFrame({"small": np.sin(2 * X.a) + noise, "large": 1e9 + 1e6 * X.b * X.c})


@pytest.mark.parametrize(("method", "least"), [("smooth", 0.9), ("vote", 0.6)])
def test_several_targets_of_which_rows_lack_some(method, least):
    (X, Y), (new, truth) = table(600), table(300, 1)
    Y.loc[::2, "small"] = Y.loc[::3, "large"] = np.nan
    model = SOMRegressor(method=method, random_state=0).fit(X, Y)
    scores = r2_score(truth, model.predict(new), multioutput="raw_values")
    assert scores.min() > least
    assert model.targets_ == ["small", "large"]
    assert model.score(new, truth[["large", "small"]]) == pytest.approx(scores.mean())
    assert model.predict(new[:1] * np.nan)[0] == pytest.approx(Y.mean())
    assert model.unit_values_.shape == (model.som_.grid_.n_units, 2)


def test_targets_are_names_a_frame_or_an_array():
    X, Y = table(100)
    expected = SOMRegressor(random_state=0).fit(X, Y).predict(X)
    for given in (X.join(Y), ["small", "large"]), (X, Y.to_numpy()), (X, pl.from_pandas(Y)):
        np.testing.assert_allclose(SOMRegressor(random_state=0).fit(*given).predict(X), expected, rtol=1e-6)
    with pytest.raises(ValueError, match=r"'large'.*no value"):
        SOMRegressor().fit(X, Y.assign(large=np.nan))


def test_quantiles_follow_the_noise_and_cover_their_share():
    (X, Y), (new, truth) = table(1500), table(5000, 1)
    model = SOMRegressor(SOM((8, 8)), quantiles=[0.05, 0.95], random_state=0).fit(X, Y.small)
    low, high = model.predict_quantiles(new).T
    assert 0.88 < truth.small.between(low, high).mean() < 0.92
    assert np.median(np.abs((high - low) / (2 * norm.ppf(0.95) * (0.15 + 0.1 * new.b)) - 1)) < 0.2
    assert np.allclose(
        model.predict(new), SOMRegressor(SOM((8, 8)), random_state=0).fit(X, Y.small).predict(new)
    )


def test_quantiles_are_saved_and_answer_for_any_row(tmp_path):
    X, Y = table(120)
    model = SOMRegressor(quantiles=[0.1, 0.5, 0.9], random_state=0).fit(X, Y)
    X.iloc[0], X.iloc[1, 0] = np.nan, np.nan
    found = model.predict_quantiles(X)
    assert found.shape == (120, 2, 3) and (np.diff(found[1:]) > 0).all()
    assert np.isnan(found[0]).all()
    somkit.save(model, tmp_path / "a.som")
    for copy in somkit.load(tmp_path / "a.som"), pickle.loads(pickle.dumps(model)):
        assert np.array_equal(copy.predict_quantiles(X), found, equal_nan=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"quantiles": [5, 95]}, "between 0 and 1"),
        ({"quantiles": [0.001]}, "need 999 rows"),
        ({"quantiles": [0.5], "method": "vote"}, "smooth"),
        ({}, "quantiles="),
    ],
)
def test_quantiles_that_cannot_be_had_are_refused(options, cause):
    X, Y = table(40)
    with pytest.raises(ValueError, match=cause):
        SOMRegressor(**options).fit(X, Y).predict_quantiles(X)


def test_weights_give_a_sample_the_hits_of_the_reference_where_it_has_any():
    reference, X = table(3000)[0], table(2000, 1)[0].query("a > -0.5 and (b > 0 or c > 0.5)")
    X.iloc[0] = np.nan
    som = SOM((6, 6), random_state=0).fit(reference)
    match, units = metrics.matching_weights(som, X, reference), som.predict(X)
    wanted = np.bincount(som.predict(reference), minlength=36) * np.isin(np.arange(36), units)
    assert np.bincount(units[1:], match.weights[1:], 36) / len(X) == pytest.approx(wanted / wanted.sum())
    assert match.weights[0] == 0
    assert 0 < match.unmatched == pytest.approx(1 - wanted.sum() / 3000)
    assert match.effective_rows == pytest.approx(match.weights.sum() ** 2 / (match.weights**2).sum())
