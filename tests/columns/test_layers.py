import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import somkit
from somkit import SOM, Layer


@pytest.fixture(scope="module")
def table():
    """Forty channels that follow one hidden quantity, and a temperature that follows another."""
    rng = np.random.default_rng(0)
    channels = rng.uniform(size=(300, 1)) * np.linspace(1, 5, 40) + rng.normal(0, 0.3, (300, 40))
    frame = pd.DataFrame(channels).add_prefix("nm.")
    return frame.assign(heat=rng.uniform(20, 70, 300), kind=rng.choice(["a", "b", "c"], 300))


def variances(som, table):
    spread = (som.rows(table).all_rows().std(axis=0) * som.space_.scale) ** 2
    by_column = np.bincount(som.features_.owners, spread)
    return {name: by_column[layer.places].sum() for name, layer in som.features_.layers.items()}


@pytest.mark.parametrize("scale", ["auto", "range", None])
def test_each_layer_has_the_variance_of_its_weight(table, scale):
    som = SOM((4, 4), layers={"light": "nm.*", "heat": Layer("heat", 3)}, scale=scale).fit(table)
    assert variances(som, table) == pytest.approx({"light": 1, "heat": 3, "other": 1})


def test_balancing_can_be_turned_off(table):
    som = SOM((4, 4), layers={"light": Layer("nm.*", 0.5)}, balance_layers=False).fit(table)
    assert variances(som, table) == pytest.approx({"light": 20, "other": 2})


def test_many_channels_do_not_drown_one_temperature(table):
    def left(som):
        return (som.fit(table).quantize(table)["heat"] - table["heat"]).std()

    assert left(SOM((5, 5), layers="prefix")) < 2 / 3 * left(SOM((5, 5)))


def test_pooled_columns_share_one_scale(table):
    som = SOM((3, 3), layers={"light": Layer("nm.*", pooled=True)}).fit(table)
    assert np.ptp(som.space_.scale[:40]) == 0
    assert variances(som, table)["light"] == pytest.approx(1)


def test_a_missing_layer_is_predicted_from_the_others(table):
    som = SOM((6, 6), layers={"low": range(20), "high": range(20, 40)}).fit(table.iloc[:200, :40])
    new = table.iloc[200:, :40]
    filled = som.impute(new.mask(np.broadcast_to(np.arange(40) >= 20, new.shape)))
    assert np.corrcoef(filled["nm.39"], new["nm.39"])[0, 1] > 0.9


def test_layers_survive_files_pickles_and_clones(table, tmp_path):
    som = SOM((3, 3), layers={"light": Layer(table.columns[:40], 2), "other": {"weight": 3}}).fit(table)
    somkit.save(som, tmp_path / "map.som")
    for other in somkit.load(tmp_path / "map.som"), pickle.loads(pickle.dumps(som)):
        assert other.features_.layers == som.features_.layers
        np.testing.assert_array_equal(clone(other).fit(table).codebook_, som.codebook_)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"a": "nm.*", "b": "nm.3"}, "'nm.3' is in two layers"),
        ({"a": "cold"}, "no feature 'cold'"),
        ({"a": Layer("heat", -1)}, "weight of 0 or more"),
        ({"a": Layer("*", 0)}, "weight above 0"),
        ({"a": {"column": "heat"}}, "may have only columns"),
        ({"a": "*", "other": None}, "No column is left"),
        ({"cold": None}, "begins with 'cold'"),
        ({"other": "heat"}, "'other' is taken"),
        (["heat"], "must map names"),
    ],
)
def test_bad_layers_are_refused(table, layers, message):
    with pytest.raises(ValueError, match=message):
        SOM((2, 2), layers=layers).fit(table)
