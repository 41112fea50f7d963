import numpy as np
import pandas as pd
import pytest

from somkit import tables
from somkit.columns import Schema
from somkit.tables import choose_features

N = 40
rng = np.random.default_rng(0)
SURVEY = pd.DataFrame(
    {
        "n": np.arange(N) + 1,
        "customerId": rng.permutation(N) * 7,
        "tag": [f"T{index}" for index in range(N)],
        "seen": pd.date_range("1970-01-02", periods=N),
        "remark": [f"came back after {index} days" for index in range(N)],
        "site": "north",
        "blank": "",
        "weight": rng.normal(size=N),
        "age": rng.integers(20, 60, N),
        "sex": ["male", "female", "Male ", "female"] * (N // 4),
        "size, cm": rng.normal(size=N),
    }
).to_csv(index=False)


def test_each_column_left_out_has_its_reason(opened):
    selection = choose_features(opened(SURVEY), ignore=["size, cm"], reserved={"AGE": "label"})
    assert list(selection.frame) == ["weight", "sex"]
    assert selection.frame["sex"].nunique() == 2
    assert selection.left_out == {
        "n": "row counter",
        "customerId": "identifier",
        "tag": "identifier",
        "seen": "date or time",
        "remark": "free text",
        "site": "constant",
        "blank": "empty",
        "age": "label",
        "size, cm": "ignored",
    }


def test_what_is_asked_for_is_used_except_the_label(opened):
    selection = choose_features(opened(SURVEY), columns=["seen,n", "age"], reserved={"age": "label"})
    assert selection.frame.iloc[0].to_dict() == {"seen": 1, "n": 1}
    assert selection.dates == ["seen"]
    assert {"n", "weight"} <= set(choose_features(opened(SURVEY), include=["n"]).frame)


def test_a_misspelt_name_gets_a_suggestion(opened):
    with pytest.raises(ValueError, match=r"no column 'wieght'\. Did you mean 'weight'"):
        choose_features(opened(SURVEY), ignore=["wieght"])


def test_vowels_that_differ_in_case_stay_apart(opened):
    table = opened("v,x\n" + "i,1\nI,2\nhid,4\nhId,3\n" * 3)
    assert choose_features(table).frame["v"].nunique() == 4


def test_a_fault_in_an_unused_column_stops_nothing(opened):
    table = opened("x,y\n1.5,2\n2.5,3\n0.5,oops\n")
    assert list(choose_features(table, ignore=["y"]).frame) == ["x"]


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("x\n1\ninf\n2\n", [], "Row 3, column 'x' is infinite"),
        ("x,y\na,1\na,1\n", [], "No column is left.*constant"),
        ("d,x\n01/02/2024,1\n03/04/2024,2\n", ["d"], "day or the month first"),
        ("x\n" + "".join(f"t{index}\n" for index in range(1001)), ["x"], "1,001 categories; the limit is"),
    ],
    ids=["infinity", "constants", "dates", "categories"],
)
def test_refusals(opened, content, columns, message):
    with pytest.raises(ValueError, match=message):
        choose_features(opened(content), columns=columns)


def model_features(table, names, categories, dates=()):
    return tables.model_features(table, Schema(len(names), names, categories, dates=dates))


def test_a_model_reads_each_column_as_in_training(opened):
    table = opened("extra, CODE ,land,x,day\nq,1,NA,007,1970-01-03\nr,3,NA,010,\n")
    frame = model_features(table, ["x", "code", "land", "day"], {1: ["1", "x"], 2: ["NA", "DE"]}, ["day"])
    assert frame.iloc[0].to_dict() == {"x": 7, "code": "1", "land": "NA", "day": 2}
    assert table.notes == ["In 'code', the model does not know '3', read as missing."]


def test_spellings_that_training_joins_are_joined_for_a_model(opened):
    table = opened("sex,x\nMALE.,1\n\uff4d\uff41\uff4c\uff45,2\nFemale,3\n")
    assert model_features(table, ["sex"], {0: ["female", "male"]})["sex"].tolist() == [
        "male",
        "male",
        "female",
    ]


def test_a_model_names_the_columns_that_it_lacks(opened):
    with pytest.raises(ValueError, match=r"lacks: 'b', 'c'\. It has 'a', 'd'"):
        model_features(opened("a,d\n1,2\n"), ["a", "b", "c"], {})


def test_a_model_without_names_takes_the_measurements_in_order(opened):
    named = model_features(opened(SURVEY), ["weight", "age", "size, cm"], {})
    np.testing.assert_array_equal(tables.model_features(opened(SURVEY), Schema(3)), named)
    with pytest.raises(ValueError, match="exactly 2 columns"):
        tables.model_features(opened(SURVEY), Schema(2))


@pytest.mark.parametrize("name", ["BodyMassG", "body.mass..g.", "Body mass (g)", "body-mass [g]"])
def test_a_column_is_found_with_its_words_joined_otherwise(opened, name):
    table = opened(f"x,{name}\n1,2\n")
    assert model_features(table, ["body_mass_g", "x"], {}).iloc[0].tolist() == [2, 1]
    assert table.notes == [f"Took {name!r} for 'body_mass_g'."]


@pytest.mark.parametrize(
    "names", [("Q1_1", "Q1.1"), ("PM2.5", "PM2_5"), ("IL-6", "IL.6"), ("FSC-A", "FSC.A")]
)
def test_one_break_between_words_stands_for_another(opened, names):
    for wanted, name in (names, names[::-1]):
        assert model_features(opened(f"x,{name}\n1,2\n"), [wanted], {}).iloc[0].tolist() == [2]


@pytest.mark.parametrize(
    ("wanted", "header"),
    [
        ("CD4+", "CD4-,x"),
        ("CD4-", "CD4,x"),
        ("CD4_CD8", "CD4-CD8,x"),
        ("pm2.5", "pm25,x"),
        ("fat (%)", "fat,x"),
        ("ab", "a-b,x"),
        ("Q11", "Q1 (1),x"),
        ("x[1][11]", "x[11][1],x"),
        ("dose 5", "dose .5,x"),
        ("dose 1.5", "dose 1-5,x"),
        ("day_1", "day-1,x"),
        ("bin_1.5_2", "bin_1_5.2,x"),
        ("age (0,5]", '"age [0,5)",x'),
        ("score1", "score.1,x"),
        ("score_1", "score,score.1"),
        ("score_2", "score,score (2)"),
    ],
)
def test_a_column_that_may_be_another_is_not_taken(opened, wanted, header):
    with pytest.raises(ValueError, match="The model needs columns"):
        model_features(opened(f"{header}\n1,2\n"), [wanted], {})


def test_two_columns_that_fit_alike_are_refused(opened):
    with pytest.raises(ValueError, match=r"ambiguous which column is 'a_b'; the table has 'a\.b', 'a-b'"):
        model_features(opened("a.b,a-b\n1,2\n"), ["a_b"], {})


def test_a_misspelt_column_is_pointed_out(opened):
    with pytest.raises(ValueError, match="If 'fliper' is 'flipper', rename it"):
        model_features(opened("x,fliper\n1,2\n"), ["flipper", "x"], {})


def test_an_empty_column_of_a_model_gets_a_note(opened):
    table = opened("x,y,z\n1,,\n2,,3\n")
    model_features(table, ["x", "y", "z"], {})
    assert table.notes == ["No row has a value in 'y', so the results rest on the other columns."]


@pytest.mark.parametrize("name", ["Phone", "customer_phone", "ISBN", "GEOCODE"])
def test_phone_numbers_and_their_like_are_no_measurements(opened, name):
    table = opened(f"{name},has_phone,income\n4915883467767,1,2500000\n4915761697857,0,1300000\n")
    assert choose_features(table).left_out == {name: "identifier"}


def test_amounts_that_are_named_after_phones_stay(opened):
    header = "Sales Phone,revenue_per_sku,price_phone,Phone"
    table = opened(f"{header}\n25000000,31000000,19900000,250000\n47000000,12000000,54900000,1300000\n")
    assert choose_features(table).left_out == {}


def table_of(opened, header):
    rows = np.random.default_rng(0).uniform(1, 80, (9, header.count(",") + 1)).round(2)
    return opened(pd.DataFrame(rows).to_csv(index=False, header=header.split(",")))


@pytest.mark.parametrize(
    ("header", "features"),
    [
        ("x,LAT_DEG,LONG_DEG", ["x"]),
        ("x,pickupLatitude,Easting (m),northing", ["x"]),
        ("latitude,longitude", ["latitude", "longitude"]),
        ("x,lat,long term debt", ["x", "lat", "long term debt"]),
        ("x,unit,row,column,distance,cluster,novelty,y", ["x", "y"]),
        ("distance,unit,row,column,som_distance,som_unit,som_row,som_column,som_som_distance", ["distance"]),
        ("row,column,distance,cluster", ["row", "column", "distance", "cluster"]),
    ],
)
def test_places_on_the_earth_or_on_a_map_are_no_features(opened, header, features):
    table = table_of(opened, header)
    assert list(choose_features(table).frame) == features
    assert list(choose_features(table, include=table.names).frame) == table.names


def test_the_file_names_that_map_wrote_are_no_feature(opened):
    rows = "x,source,unit,row,column,distance\n" + "1.5,{0},3,0,3,0.1\n2.5,{1},4,1,0,0.2\n" * 3
    assert list(choose_features(opened(rows.format("a.csv", "b.csv"))).frame) == ["x"]
    assert list(choose_features(opened(rows.format("well", "tap"))).frame) == ["x", "source"]


def test_limits_without_a_measurement_are_no_feature(opened):
    left_out = choose_features(opened("x,Cd\n1.5,<0.01\n2.5,<0.02\n")).left_out
    assert left_out == {"Cd": "never above its limit of detection"}


def test_a_column_that_differs_mostly_in_its_limits_is_left_out(opened):
    table = opened("Cr,Cu,As\n" + "<0.02,<0.01,<6\n<0.002,<0.01,<0.5\n" * 4 + "<0.02,<0.01,9\n0.03,0.05,70\n")
    assert choose_features(table).left_out == {"Cr": "mostly below limits of detection that differ"}
