import numpy as np
import pandas as pd
import polars as pl
import pytest

from somkit.supervised.targets import class_weights, read_labels, read_values


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", None, "a"], ["a", "b"]),
        (["b", np.nan, "a"], ["a", "b"]),
        (np.array(["b", " ", "a"]), ["a", "b"]),
        (pd.Series(["b", None, "a"], index=[9, 7, 8]), ["a", "b"]),
        (pd.Series(["b", None, "a"], dtype=pd.CategoricalDtype(["z", "b", "a"])), ["a", "b"]),
        (pl.Series(["b", None, "a"]), ["a", "b"]),
        (pd.Series([5, None, -1], dtype="Int64"), [-1, 5]),
        (pd.Series([True, None, False], dtype="boolean"), [False, True]),
        ([2.0, np.nan, 1.0], [1.0, 2.0]),
        (np.ma.masked_equal([2, 0, 1], 0), [1, 2]),
    ],
)
def test_a_missing_label_is_no_class(y, classes):
    found, codes = read_labels(y, 3)
    assert repr(found.tolist()) == repr(classes)
    assert codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0.5, 1, 2], "continuous values, such as 0.5"),
        (["a", 1, 2], "all text, all whole numbers"),
        ([None, "", np.nan], "No row has a label"),
        ([1, 2], "X has 3 rows, but y has 2"),
    ],
)
def test_bad_labels(y, message):
    with pytest.raises(ValueError, match=message):
        read_labels(y, 3)


def test_identifiers_are_not_classes():
    with pytest.raises(ValueError, match="5,000 different labels"):
        read_labels(np.arange(5000), 5000)


def test_values():
    assert np.array_equal(read_values(pd.Series([1, None], dtype="Int64"), 2), [1, np.nan], equal_nan=True)
    with pytest.raises(ValueError, match=r"row 1 .* has 'tall'"):
        read_values([1.5, "tall"], 2)
    with pytest.raises(ValueError, match=r"row 0 .* has inf"):
        read_values([np.inf, 1], 2)


def test_class_weights():
    classes, totals = np.array(["a", "b"]), np.array([30.0, 10.0])
    assert class_weights("balanced", classes, totals).tolist() == [1, 3]
    assert class_weights({"b": 5}, classes, totals).tolist() == [1, 5]
    assert class_weights({"a": 1, "b": 2, "absent": 3}, classes, totals).tolist() == [1, 2]
    with pytest.raises(ValueError, match="names 'B', but the classes are 'a', 'b'"):
        class_weights({"B": 5}, classes, totals)
