import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.utils.estimator_checks import check_estimator

import somkit
from somkit import metrics
from somkit.cortex import BubbleMap
from somkit.engine.search import Search

SQUARE = np.random.default_rng(0).random((3000, 2))


def error_on_the_square(som):
    return np.linalg.norm(som.quantize(SQUARE) - SQUARE, axis=1).mean()


@pytest.mark.parametrize("seed", range(4))
def test_it_orders_the_unit_square(seed):
    som = BubbleMap((12, 12), seed).fit(SQUARE).som_
    assert metrics.topographic_error(som, SQUARE) < 0.06
    assert error_on_the_square(som) < 0.042


def test_the_fixed_gain_of_the_textbook_works_too_but_not_without_inhibition():
    textbook = BubbleMap((12, 12), 0, width=(6, 2.25), learning_rate=(0.3, 0.02), gain=0.4)
    som = textbook.fit(SQUARE).som_
    assert metrics.topographic_error(som, SQUARE) < 0.06
    assert error_on_the_square(som) < 0.05
    assert metrics.topographic_error(textbook.set_params(inhibition=0).fit(SQUARE).som_, SQUARE) > 0.15


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("seed", range(3))
def test_it_orders_unscaled_tables(load, seed):
    X = load().data
    som = BubbleMap((12, 12), seed).fit(X).som_
    assert metrics.topographic_error(som, X) < 0.15
    assert metrics.quantization_error(som, X) < 0.45 * X.shape[1] ** 0.5  # a single unit has about 1


@pytest.mark.parametrize(("shape", "topology"), [((7, 12), "hexagonal"), ((12, 7), "rectangular")])
def test_it_orders_other_grids(shape, topology):
    som = BubbleMap(shape, 0, topology=topology).fit(SQUARE).som_
    assert som.grid_ == somkit.Grid(shape, topology)
    assert metrics.topographic_error(som, SQUARE) < 0.1


def test_no_winner_has_a_say_in_training(monkeypatch):
    honest = BubbleMap((6, 6), 0).fit(SQUARE).som_.codebook_

    def always_the_first(self, source, k=1):
        return np.zeros((source.n_rows, k), np.intp), np.ones((source.n_rows, k))

    monkeypatch.setattr(Search, "winners", always_the_first)
    monkeypatch.delattr(Search, "predict")
    monkeypatch.delattr(Search, "accumulate")
    np.testing.assert_array_equal(BubbleMap((6, 6), 0).fit(SQUARE).som_.codebook_, honest)


def test_the_units_of_the_columns_do_not_matter():
    stretch, shift = np.array([2.0**20, 2.0**-10]), np.array([1.7e9, 0])
    som = BubbleMap((12, 12), 0).fit(SQUARE * stretch + shift).som_
    assert metrics.topographic_error(som, SQUARE * stretch + shift) < 0.06
    assert error_on_the_square(somkit.SOM.from_codebook((som.codebook_ - shift) / stretch, (12, 12))) < 0.042


def test_the_result_is_an_ordinary_map(tmp_path):
    frame = pd.DataFrame({"x": SQUARE[:, 0], "side": np.where(SQUARE[:, 1] < 0.5, "low", "high")})
    model = BubbleMap((5, 6), 0).fit(frame)
    somkit.save(model.som_, tmp_path / "bubbles.som")
    som = somkit.load(tmp_path / "bubbles.som")
    np.testing.assert_array_equal(som.predict(frame[["side", "x"]]), model.predict(frame))
    assert (som.quantize(frame)["side"] == frame["side"]).all()
    errors = som.history_["quantization_error"]
    assert len(errors) == len(model.gains_) == 20 and errors[-1] < errors[0]


@pytest.mark.parametrize("X", [[[1.0, 2.0]], [[3.0, 3.0]] * 5, [[0.0], [1.0]] * 9, [[0, 7], [1, 7], [9, 7]]])
@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (5, 4)])
def test_degenerate_tables_give_units_within_their_range(X, shape):
    codebook = BubbleMap(shape, 0).fit(X).som_.codebook_
    assert (codebook >= np.min(X, axis=0) - 1e-9).all() and (codebook <= np.max(X, axis=0) + 1e-9).all()


@pytest.mark.parametrize(
    ("model", "X", "cause"),
    [
        (BubbleMap(), pd.DataFrame({"a": [1, 2], "b": [1, np.nan]}), "'b' has missing values"),
        (BubbleMap((60, 60)), SQUARE, "limit of 2,500"),
        (BubbleMap(width=(6, 1)), SQUARE, "above 1"),
        (BubbleMap(gain=0), SQUARE, "gain"),
        (BubbleMap(n_stages=0), SQUARE, "n_stages"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, X, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X)


def test_it_is_a_scikit_learn_estimator():
    allowed = {
        "check_estimators_nan_inf": "fit refuses missing cells, but the trained map can place such rows"
    }
    check_estimator(BubbleMap((3, 4), n_stages=2), expected_failed_checks=allowed, on_skip=None)
