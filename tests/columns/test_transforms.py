import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

import somkit
from somkit import SOM, SOMClustering
from somkit.columns.transforms import Arcsinh

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(np.exp(RNG.normal(2, 1.5, (200, 3))), columns=["a", "b", "c"])
SHARES, LOGS = ROWS.div(ROWS.sum(axis=1), axis=0), np.log(ROWS)
BY_HAND = {
    "log": LOGS,
    "sqrt": np.sqrt(ROWS),
    "arcsinh:5": np.arcsinh(ROWS / 5),
    "arcsinh": np.arcsinh(ROWS / ROWS.median()),
    "rank": (stats.rankdata(ROWS, axis=0) - 0.5) / len(ROWS),
    "hellinger": np.sqrt(SHARES),
    "clr": LOGS.sub(LOGS.mean(axis=1), axis=0),
    "none": ROWS,
}


@pytest.mark.parametrize("kind", BY_HAND)
def test_a_transform_gives_the_map_of_rows_transformed_by_hand(kind, tmp_path):
    som, plain = (
        SOM((4, 3), transforms=kind, scale=None).fit(ROWS),
        SOM((4, 3), scale=None).fit(BY_HAND[kind]),
    )
    np.testing.assert_allclose(som.search_.codebook, plain.codebook_, atol=1e-9)
    somkit.save(som, tmp_path / "map.som")
    for model in som, somkit.load(tmp_path / "map.som"), pickle.loads(pickle.dumps(som)):
        for rows in ROWS, ROWS.to_numpy(), sparse.csr_array(ROWS):
            np.testing.assert_array_equal(model.predict(rows), plain.predict(BY_HAND[kind]))


@pytest.mark.parametrize("kind", BY_HAND)
def test_the_codebook_is_in_the_columns_own_units(kind):
    som = SOM((4, 3), transforms=kind).fit(ROWS)
    np.testing.assert_array_equal(som.predict(som.codebook_), np.arange(12))
    assert (som.codebook_ > 0).all()
    assert 0.3 < np.median(som.quantize(ROWS) / ROWS) < 3
    again = SOM((4, 3), transforms=kind, init=som.codebook_, n_epochs=0).fit(ROWS)
    np.testing.assert_allclose(again.codebook_, som.codebook_)


def test_impute_fills_cells_in_their_own_units():
    holed = ROWS.mask(RNG.random(ROWS.shape) < 0.1).dropna(how="all")
    som = SOM((4, 3), transforms="log").fit(holed)
    expected = np.where(holed.isna(), som.codebook_[som.predict(holed)], holed)
    np.testing.assert_array_equal(som.impute(holed), expected)


def test_columns_are_named_by_name_place_pattern_or_set_and_the_last_word_holds():
    def kinds(transforms, rows=ROWS):
        schema = SOM((2, 2), transforms=transforms).fit(rows).features_
        return [[transform.KIND for transform in schema.transforms_of(place)] for place in range(3)]

    assert kinds({"*": "log", "B": "none", "c": ("arcsinh", 3)}) == [["log"], [], ["arcsinh"]]
    assert kinds({("a", "c"): "clr", "b": "none"}) == [["clr"], [], ["clr"]]
    assert kinds({"*": "none", 1: "sqrt"}, ROWS.to_numpy()) == [[], ["sqrt"], []]


def test_zeros_and_new_values_without_a_logarithm_stay_low():
    rows = np.r_[0, 0, ROWS.a][:, None]
    som = SOM((1, 8), transforms="log").fit(rows)
    assert som.predict([[0], [-5]]).tolist() == [som.codebook_.argmin()] * 2


def test_many_categories_beside_a_transform():
    rows = (
        ROWS.sample(3000, replace=True, random_state=0)
        .assign(shop=np.arange(3000) % 600)
        .astype({"shop": str})
    )
    som = SOM((3, 3), transforms="log", scale=None, n_epochs=2).fit(rows)
    plain = SOM((3, 3), scale=None, n_epochs=2).fit(rows.assign(**np.log(rows[["a", "b", "c"]])))
    np.testing.assert_allclose(som.search_.codebook, plain.codebook_, atol=1e-9)


def test_clusters_are_described_in_own_units():
    rows = np.exp(np.r_[RNG.normal(2, 0.1, 100), RNG.normal(8, 0.1, 100)])[:, None]
    centres = SOMClustering(2, som=SOM(transforms="log")).fit(rows).cluster_centers_
    np.testing.assert_allclose(np.sort(centres[:, 0]), np.exp([2, 8]), rtol=0.05)


@pytest.mark.parametrize(
    ("transforms", "message"),
    [
        ({"d": "log"}, "no feature 'd'"),
        ({"a": "cube"}, "'cube' is not a transform"),
        ({"a": "arcsinh:0"}, "positive cofactor"),
        ({"a": "clr"}, "set of columns"),
        ({"sign": "log"}, "log to 'sign'.*negative.*arcsinh"),
        ({"kind": "log"}, "holds categories"),
        (["log"], "must map columns to kinds"),
    ],
)
def test_what_cannot_be_done_is_named(transforms, message):
    with pytest.raises(ValueError, match=message):
        SOM(transforms=transforms).fit(ROWS.assign(sign=LOGS.a, kind=["x", "y"] * 100))


def test_arcsinh_keeps_its_digits_in_float32_at_any_size():
    sizes = np.r_[0, np.nan, np.geomspace(1e-30, 1e11, 4001)].astype(np.float32)
    for values in np.c_[sizes, -sizes], np.c_[sizes, 1e26 * sizes]:
        found = Arcsinh.with_cofactor((0, 1), 1).forward(values)
        np.testing.assert_allclose(found, np.arcsinh(values.astype(np.float64)), rtol=2e-5)
