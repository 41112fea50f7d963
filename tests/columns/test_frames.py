from collections import OrderedDict

import numpy as np
import pandas as pd
import polars as pl
import pytest

from somkit import SOM, SOMClassifier
from somkit.columns import MAX_CATEGORIES
from somkit.columns.encoding import encode, learn_schema
from somkit.columns.frames import Frame

GROUP = np.random.default_rng(1).integers(3, size=120)


@pytest.fixture(scope="module")
def frame():
    rng, group = np.random.default_rng(0), GROUP
    table = pd.DataFrame(
        {
            "size": group * 10 + rng.random(120),
            "count": pd.array(group + 5, "Int64"),
            "colour": np.array(["red", "green", "blue"])[group],
            "grade": pd.Categorical(group * 100),
            "ripe": pd.array(group == 1, "boolean"),
        },
        index=np.arange(120) * 2 + 7,
    )
    for place in range(5):
        table.iloc[place, place] = None
    return table


@pytest.fixture(scope="module")
def som(frame):
    return SOM().fit(frame)


def as_polars(frame):
    return pl.from_pandas(frame.astype({"grade": "Int64"})).with_columns(
        pl.col("grade").cast(str).cast(pl.Categorical)
    )


def test_categories_become_named_features(som):
    assert som.features_.feature_names[2:] == [
        *("colour=blue", "colour=green", "colour=red", "grade=0", "grade=100", "grade=200"),
        *("ripe=False", "ripe=True"),
    ]
    np.testing.assert_allclose(som.codebook_[:, 2:5].sum(axis=1), 1)


def test_polars_and_object_arrays_give_the_same_map(frame, som):
    np.testing.assert_allclose(SOM().fit(as_polars(frame)).codebook_, som.codebook_)
    np.testing.assert_array_equal(som.predict(as_polars(frame)), som.predict(frame))
    np.testing.assert_array_equal(som.predict(frame.to_numpy()), som.predict(frame))


def test_columns_and_categories_match_by_name(frame, som):
    other = (
        frame.iloc[:, ::-1]
        .rename(columns={"size": " SIZE"})
        .assign(colour=frame.colour.str.upper(), extra=pd.NaT)
    )
    np.testing.assert_array_equal(som.predict(other), som.predict(frame))
    with pytest.raises(ValueError, match="lacks: 'count', 'ripe'"):
        som.predict(frame.drop(columns=["count", "ripe"]))
    with pytest.raises(ValueError, match="ambiguous"):
        som.predict(other.assign(Size=1))
    with pytest.raises(ValueError, match="1 features"):
        som.predict(np.ones((2, 1)))


def test_names_that_differ_in_case_alone_stay_apart():
    som = SOM((1, 2)).fit(pd.DataFrame({"a": [0, 1], "A": ["i", "I"]}))
    assert som.features_.categories == {1: ["I", "i"]}
    with pytest.raises(ValueError, match="lacks: 'A'"):
        som.predict(pd.DataFrame({"a": [0]}))


def test_an_unseen_category_counts_as_missing(frame, som):
    unseen, missing = (som.winners(frame.assign(colour=colour), 2) for colour in ("mauve", None))
    np.testing.assert_array_equal(unseen, missing)


def test_booleans_match_zeros_and_ones(frame, som):
    np.testing.assert_array_equal(som.winners(frame.astype({"ripe": "Int8"})), som.winners(frame))


def test_a_categorical_column_weighs_as_much_as_a_numeric_one():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(900), "kind": rng.choice(list("aaabcdefg"), 900)})
    som = SOM((1, 1), n_epochs=1).fit(table)
    assert (som.winners(table)[1] ** 2).mean() == pytest.approx(2)
    # With the category missing, half of the row is there.
    assert (som.winners(table.assign(kind=None))[1] ** 2).mean() == pytest.approx(2)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("scale", ["standard", "range", None])
def test_two_categories_act_as_a_column_of_zeros_and_ones(metric, scale):
    flags = pd.DataFrame({"flag": np.arange(50) % 5 == 0})
    found = [
        SOM((1, 1), metric=metric, scale=scale).fit(table).winners(table)[1] for table in (flags, flags * 1.0)
    ]
    np.testing.assert_allclose(*found)


def test_feature_weights_by_name(frame):
    som = SOM(feature_weights={"Size": 0, "colour": 3}).fit(frame)
    np.testing.assert_array_equal(som.winners(frame.assign(size=-99)), som.winners(frame))
    assert som.space_.scale[2] == pytest.approx(3 * SOM().fit(frame).space_.scale[2])


def test_impute_fills_only_the_gaps_and_keeps_the_index(frame, som):
    filled, group = som.impute(frame.assign(note="kept")), GROUP
    assert list(filled.index) == list(frame.index)
    assert not filled.isna().any(axis=None)
    assert list(filled.colour) == list(np.array(["red", "green", "blue"])[group])
    assert list(filled.grade) == list(group * 100)
    assert list(filled.ripe) == list(group == 1)
    assert list(filled["size"][1:]) == list(frame["size"][1:])
    assert (filled.note == "kept").all()
    assert frame.isna().sum(axis=None) == 5


def test_results_come_back_as_the_same_kind_of_table(frame, som):
    assert list(som.quantize(frame).index) == list(frame.index)
    assert list(SOM().set_output(transform="pandas").fit_transform(frame).index) == list(frame.index)
    filled = som.impute(as_polars(frame))
    assert isinstance(filled, pl.DataFrame)
    assert filled["colour"].to_list() == list(som.impute(frame).colour)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), "Column 'b' holds datetime64"),
        ([1.5, "oops"], "Column 'b' should hold numbers, but row 1 .* 'oops'"),
        (list(map(str, range(MAX_CATEGORIES + 1))), "Column 'b' has 10,001 different values"),
    ],
)
def test_unusable_columns_are_named(column, message):
    with pytest.raises(ValueError, match=message):
        SOM().fit(pd.DataFrame({"a": range(len(column)), "b": column}))


def test_repeated_column_names_are_refused():
    with pytest.raises(ValueError, match="both named 'a'"):
        SOM().fit(pd.DataFrame([[1, 2]], columns=["a", "a"]))


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, as_polars])
def test_a_blank_category_is_a_gap(frame, som, convert):
    blanks = frame.assign(colour=frame.colour.mask(frame.index < 30, " ").mask(frame.index < 20, ""))
    assert list(som.impute(convert(blanks))["colour"]) == list(np.array(["red", "green", "blue"])[GROUP])


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_a_frame_without_gaps_comes_back_unchanged(convert):
    table = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, 1, 2]})
    assert SOM((1, 2)).fit(table).impute(convert(table)).equals(convert(table))


@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
@pytest.mark.parametrize("kinds", ["fdi", "if", "cfdcci", "fcd", "cc", "uf"])
def test_rows_are_encoded_as_get_dummies_does(kinds, convert):
    rng = np.random.default_rng(0)
    columns = {
        "f": lambda: rng.random(40, np.float32),
        "d": lambda: rng.random(40),
        "i": lambda: rng.integers(2**30, size=40, dtype=np.int32),
        "u": lambda: rng.integers(2**50, size=40, dtype=np.uint64),
        "c": lambda: rng.choice(["a", "b", "c", None], 40),
    }
    table = pd.DataFrame({f"{kind}{place}": columns[kind]() for place, kind in enumerate(kinds)})
    expected = np.column_stack(
        [
            np.where(cells.isna().to_numpy()[:, None], np.nan, pd.get_dummies(cells))
            if "c" in name
            else cells
            for name, cells in table.items()
        ]
    )
    features, rows = learn_schema(Frame.of(convert(table))), rng.integers(40, size=9)
    for given in (table, table.iloc[:, ::-1], table.assign(extra=1.0), table.assign(extra="text")):
        np.testing.assert_array_equal(encode(features, Frame.of(convert(given)))[:], expected)
        np.testing.assert_array_equal(encode(features, Frame.of(convert(given)))[rows], expected[rows])


def test_many_categories_have_a_sparse_form_with_the_same_cells():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(900), "town": np.arange(900) % 700, "b": 1, "wet": GROUP[0] > 0})
    table = table.astype({"town": "category"}).mask(rng.random((900, 4)) < [0.03, 0.03, 0, 0])
    rows = encode(schema := learn_schema(Frame.of(table)), Frame.of(table))
    np.testing.assert_array_equal(rows.as_sparse(schema).toarray(), rows[:])
    assert encode(few := learn_schema(Frame.of(table[:99])), Frame.of(table)).as_sparse(few) is None


def test_filling_keeps_a_repeated_index_and_the_order_of_columns(frame, som):
    given = frame.iloc[:, ::-1].assign(note=[[1]] * 120).set_axis([3, 1] * 60).rename_axis(columns="part")
    filled = som.impute(given)
    pd.testing.assert_index_equal(filled.columns, given.columns)
    pd.testing.assert_frame_equal(filled[5:], given[5:], check_dtype=False)
    pd.testing.assert_index_equal(som.quantize(given).index, given.index)
    assert list(som.quantize(given)) == list(frame)


def test_a_column_that_names_the_rows_gets_a_warning(frame):
    with pytest.warns(UserWarning, match="'name' has another text in each row"):
        learn_schema(Frame.of(frame.assign(name=[f"bird {row}" for row in range(120)])))


@pytest.mark.parametrize("n_with_gaps", [0, 2, 9])
def test_imputing_leaves_whole_columns_and_the_given_frame_as_they_are(n_with_gaps):
    whole = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 9)), index=[7] * 20).add_prefix("x")
    whole = whole.assign(
        site=pd.array(["N", "S"] * 10, "string"), wet=pd.array([True, False] * 10, "boolean")
    )
    som, given = SOM((2, 2)).fit(whole), whole.copy()
    given.iloc[3, :n_with_gaps] = np.nan
    filled = som.impute(given)
    pd.testing.assert_frame_equal(filled.iloc[:, n_with_gaps:], whole.iloc[:, n_with_gaps:])
    np.testing.assert_array_equal(
        filled.iloc[3, :n_with_gaps], som.codebook_[som.predict(given)[3], :n_with_gaps]
    )
    filled.iloc[0, 8] = np.nan
    assert given.isna().sum().sum() == n_with_gaps
    assert som.impute(pl.from_pandas(whole)).equals(pl.from_pandas(whole))


def test_a_column_with_its_words_joined_otherwise_is_taken_with_a_warning():
    table = pd.DataFrame({"body_mass_g": [1.0, 2, 9], "Q11": [5.0, 1, 3]})
    som = SOM((1, 3)).fit(table)
    renamed = table.rename(columns={"body_mass_g": "Body mass (g)"}).iloc[:, ::-1]
    with pytest.warns(UserWarning, match=r"Took 'Body mass \(g\)' for 'body_mass_g'"):
        np.testing.assert_array_equal(som.winners(renamed), som.winners(table))
    with pytest.raises(ValueError, match=r"lacks: 'Q11'\. If 'Q1_1' is 'Q11', rename it"):
        som.predict(renamed.rename(columns={"Q11": "Q1_1"}))


@pytest.mark.parametrize("X", [{"a": [1, 2]}, {"a": 1}, OrderedDict(a=1), [{"a": 1}], ({"a": 1},)])
def test_dicts_are_refused_with_advice(som, X):
    for method in (SOM().fit, som.predict, som.impute, lambda X: SOMClassifier().fit(X, "a")):
        with pytest.raises(TypeError, match="Pass a DataFrame"):
            method(X)
