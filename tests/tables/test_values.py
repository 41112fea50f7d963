"""Numbers, missing marks, categories and dates."""

import pandas as pd
import pytest


@pytest.fixture
def column(read):
    def column(cells, **options):
        return read("k\tx\n" + "".join(f"k\t{cell}\n" for cell in cells), **options)["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,567"], [1.234, 0.567]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1 234,5", "2\u202f000", "3\xa0000"], [1234.5, 2000, 3000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["39.1 mm", "NA", "42 mm"], [39.1, None, 42]),
        (["1,5kg", "2kg"], [1.5, 2]),
        (["12%", "-0.5 %"], [12, -0.5]),
        (["$1,200.50", "-$3", "$-4", "($5.00)"], [1200.5, -3, -4, -5]),
        (["3,50 €", "1.200 €"], [3.5, 1200]),
        (["\u22121.5", "+2", "1E-002", ".5", "\uff11\uff12"], [-1.5, 2, 0.01, 0.5, 12]),
        (["1"] * 3000 + ["1.5"], [1] * 3000 + [1.5]),
        (["1"] * 3000 + ["1,5"], [1] * 3000 + [1.5]),
        (["1", "NA", "n/a", "", "-", "..", "?", "#DIV/0!", "NULL", "None"], [1] + [None] * 9),
        (["15", "7", "120", "007", "33", "1"], [15, 7, 120, 7, 33, 1]),
    ],
    ids=lambda cells: str(cells[-2:]),
)
def test_numbers(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "010", "123"],
        ["12345678901234567890", "12345678901234567891"],
        ["1", "2", "x"] * 5,
        ["x", "1", "2"] * 5,
        ["NA", "DE", "FR"],
        ["NA", "EMEA", "APAC"],
        ["#", "A", "\\", "?"],
        ["+", "-", "+"],
        ["None", "Mild", "Na"],
    ],
    ids=str,
)
def test_text_survives(column, cells):
    assert column(cells, header_row=1) == cells


def test_missing_text(column):
    assert column(["MALE", "NA", "FEMALE", "?", " ", "#N/A"]) == ["MALE", None, "FEMALE", None, None, None]


def test_a_missing_mark_matches_by_value(column):
    assert column(["1,5", "-200", "-200,0"], missing=-200) == [1.5, None, None]


def test_thousands_or_decimals_is_a_question(column, read):
    with pytest.raises(ValueError, match=r"Row 2, column 'x': in '1,234'.*--decimal"):
        column(["1,234", "5,678"])
    assert column(["1,234", "5,678"], decimal=",") == [1.234, 5.678]
    assert column(["1,234", "5,678"], decimal=".") == [1234, 5678]
    with pytest.raises(ValueError, match="--decimal"):
        read("a;b\n1.234;7\n5.678;9\n")


def test_other_columns_settle_the_decimal_mark(read):
    assert read("a;b\n1.234;0,5\n5.678;9\n")["a"] == [1234, 5678]
    assert read("a;b\n1.234;0.5\n5.678;9\n")["a"] == [1.234, 5.678]


@pytest.mark.parametrize("word", ["about 3", "~0.5", "12 kg", "1.2.3", "1,5", "3-4"])
@pytest.mark.parametrize("n_rows", [4, 400])
def test_a_stray_word_never_changes_the_type(column, word, n_rows):
    cells = [f"{index}.5" for index in range(n_rows)] + [word]
    with pytest.raises(ValueError, match=f"Row {n_rows + 2}, column 'x': '{word}'"):
        column(cells)
    assert column(cells, missing=word)[-2:] == [n_rows - 0.5, None]
    assert column(cells, categorical="x") == cells


def test_a_frequent_word_among_measurements_is_a_question(column):
    with pytest.raises(ValueError, match="'low' is not a number"):
        column([cell for index in range(20) for cell in (f"{index}.5", "low", "low")], header_row=1)


@pytest.mark.parametrize(
    "cells",
    [["1", "2", "3", "4", "5", "refused", "refused"], ["0.5", *["ND"] * 9]],
    ids=str,
)
def test_many_odd_cells_do_not_make_categories(column, cells):
    with pytest.raises(ValueError, match="is not a number"):
        column(cells * 4, header_row=1)


def test_currencies_are_not_mixed(column):
    with pytest.raises(ValueError, match=r"Row 4, column 'x': '€3' has another sign"):
        column(["$1", "$2", "€3"])


def test_percentages_and_units_are_not_mixed(column):
    with pytest.raises(ValueError, match=r"'0\.05' has another sign"):
        column(["4%", "0", "0.05", "7%"])
    with pytest.raises(ValueError, match="'2 kg' is not a number"):
        column([f"{index} g" for index in range(9)] + ["2 kg"])


def test_codes_can_be_numbers(column):
    assert column(["007", "010"], numeric="x") == [7, 10]


@pytest.mark.parametrize("date", ["2024-01-31", "31/01/2024", "1/31/2024", "31.01.24", "31 Jan 2024"])
def test_dates(column, date):
    assert column([date, ""]) == [pd.Timestamp("2024-01-31"), None]


def test_dates_in_doubt_stay_text(column):
    assert column(["01/02/2024", "03/04/2024"]) == ["01/02/2024", "03/04/2024"]
    assert column(["01/02/2024"], date_order="dmy") == [pd.Timestamp("2024-02-01")]
    assert column(["01/02/2024"], date_order="mdy") == [pd.Timestamp("2024-01-02")]


@pytest.mark.parametrize(
    ("cells", "censored", "expected"),
    [
        (["<0.01", "0.5", "< 6", ">2400", "ND", "<LOD"], None, [0.005, 0.5, 3, 2400, 0.005, 0.005]),
        (["<0,5", "1,25", "≤1"], None, [0.25, 1.25, 0.5]),
        (["<2 mg/L", "3 mg/L"], None, [1, 3]),
        (["BDL", "4", "0", "8"], None, [2, 4, 0, 8]),
        (["ND", "4", "8"], "half", [2, 4, 8]),
        (["<-2", "1"], None, [-2, 1]),
        (["<2", "ND", "3", ">9"], "limit", [2, 2, 3, 9]),
        (["<2", "ND", "3", ">9"], "zero", [0, 0, 3, 9]),
        (["<2", "ND", "3", ">9"], "missing", [None, None, 3, None]),
    ],
    ids=str,
)
def test_censored_values(column, cells, censored, expected):
    with pytest.warns(UserWarning, match="in 'x' lie beyond a limit of detection"):
        assert column(cells, censored=censored, header_row=1) == expected


def test_nd_alone_may_mean_no_data(column):
    with pytest.raises(ValueError, match=r"Row 3, column 'x': 'ND' .*--censored half.*--missing=ND"):
        column(["1.5", "ND", "2"])
    assert column(["1.5", "ND", "2"], missing="ND") == [1.5, None, 2]


@pytest.mark.parametrize("cells", [["<18", "18-65", ">65"], ["<30", ">30"], ["ND", "SD", "MN"]], ids=str)
def test_classes_with_limits_stay_text(column, cells):
    assert column(cells * 3, header_row=1) == cells * 3


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("1/2/24 10:00", "1/13/24 9:30", "2024-01-13 09:30"),
        ("05.01.24 10:00", "15.02.24 11:00", "2024-02-15 11:00"),
        ("1/2/2024 12:05:00 AM", "1/13/2024 1:05:07 PM", "2024-01-13 13:05:07"),
        ("5-Jan-24", "15-Feb-23", "2023-02-15"),
        ("Jan-24", "Feb-23", "2023-02-01"),
        ("5 May 2024", "15 Jun 2024", "2024-06-15"),
        ("May 5, 2024", "September 1st, 2024", "2024-09-01"),
        ("05JAN2024", "15FEB2024", "2024-02-15"),
        ("2024/1/5 10:00:00.5", "2024/2/3 11:00:00.25", "2024-02-03 11:00:00.25"),
        ("Fri, 05 Jan 2024 10:00:00 +0100", "Sat, 06 Jul 2024 10:00:00 +0200", "2024-07-06 08:00"),
        ("2024-01-05 10:00:00 UTC", "2024-01-06 10:00:00 UTC", "2024-01-06 10:00"),
    ],
)
def test_dates_as_spreadsheets_and_databases_write_them(read, first, second, expected):
    assert read(f'day,x\n"{first}",1\n"{second}",2\n')["day"][1] == pd.Timestamp(expected)


def test_a_time_of_day_with_pm(read):
    assert read("at,x\n1:05 PM,1\n12:30 AM,2\n")["at"] == [pd.Timedelta("13:05:00"), pd.Timedelta("0:30:00")]


def test_a_mark_may_end_in_a_point(read):
    assert read("a,b\n-9.,1\n5.5,2\n", missing="-9.")["a"] == [None, 5.5]
