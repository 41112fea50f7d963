import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator

from somkit import SOM, SOMClassifier, SOMRegressor
from somkit.workflow.validation import cross_validated_score


def table(n_rows):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 4)), columns=list("abcd"))


def test_rows_are_scored_by_a_model_that_has_not_seen_them():
    X = table(300)
    learnable = cross_validated_score(SOMClassifier(), X, X["a"] > 0)
    assert learnable.pop("guessing") < 0.6
    assert not learnable.pop("in_blocks")
    assert learnable == {"measure": "accuracy", "score": pytest.approx(1, abs=0.06), "folds": 3, "rows": 300}
    coins = np.random.default_rng(1).integers(2, size=300)
    assert cross_validated_score(SOMClassifier(method="vote"), X, coins)["score"] < 0.6


def test_a_larger_table_gets_one_hold_out():
    X = table(2000)
    found = cross_validated_score(SOMRegressor(), X, X["a"] * X["b"])
    assert found == {
        "measure": "r2",
        "score": pytest.approx(1, abs=0.1),
        "folds": 1,
        "rows": 400,
        "guessing": 0,
        "in_blocks": False,
    }
    in_order = cross_validated_score(SOMRegressor(method="vote"), X, X["a"], serial=True)
    assert (in_order["folds"], in_order["rows"], in_order["in_blocks"]) == (3, 2000, True)


def test_sparse_columns_rare_classes_and_missing_labels():
    X = table(60).assign(note=["seen", *[None] * 59], rare=[*[np.nan] * 59, 1.0])
    y = pd.Series(np.where(X["a"] > 0, "high", "low"))
    y[3], y[10:20] = "alone", None
    before = X.copy()
    found = cross_validated_score(SOMClassifier(FrozenEstimator(SOM().fit(X))), X, y)
    assert found["rows"] == 50 and found["score"] > 0.7
    assert X.equals(before)
    assert cross_validated_score(SOMClassifier(), X[:9], y[:9]) is None


@pytest.mark.parametrize("model", [SOMClassifier(), SOMRegressor()])
def test_weights_count_in_the_training_and_in_the_score(model):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=list("ab"))
    trusted = np.arange(600) % 3 == 0
    y = ((X["a"] > 0) == trusted).astype(int)  # the other rows say the opposite
    found = cross_validated_score(model, X, y, np.where(trusted, 1, 1e-3))
    assert found["score"] > 0.7
    assert cross_validated_score(model, X, y, 1.0 * trusted)["rows"] == 200
