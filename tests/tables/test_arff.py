import pandas as pd
import pytest

HEADER = """% Made up; for a test, with commas
@RELATION 'small trees'

@attribute 'trunk length' REAL % in metres
@attribute rings integer [0,500]
@attribute grade {1, 2,'very good'}
@attribute remark string
@data
"""


def test_dense_and_sparse_rows(read):
    rows = "1.5,3,1,a\n% a comment\n\n?, 4 , 'very good',\"it\\'s 5%, or so\" % more\n{0 2.5, 3 'b c'}\n"
    assert read(HEADER + rows, "no-extension") == {
        "trunk length": [1.5, None, 2.5],
        "rings": [3, 4, 0],
        "grade": ["1", "very good", "1"],
        "remark": ["a", "it's 5%, or so", "b c"],
    }


def test_numbers_that_are_declared_nominal_are_categories_and_dates_are_dates(read):
    content = '@relation r\n@attribute class{0,1}\n@attribute day date "yyyy-MM-dd"\n@data\n0,2024-01-31\n'
    assert read(content) == {"class": ["0"], "day": [pd.Timestamp("2024-01-31")]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "1,2,1\n", "Row 9 has 3 values; the file declares 4"),
        (HEADER + "1,2,1,a,{5}\n", "Row 9 has a weight"),
        (HEADER + "{7 1}\n", "Row 9 is not pairs"),
        (HEADER + "long,2,1,a\n", "'trunk length' is declared numeric.*long"),
        (HEADER.replace("string", "relational"), "holds a table in each row"),
        (HEADER.replace("@data", ""), "no line @data"),
    ],
    ids=lambda value: value[-20:],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(("line_end", "encoding"), [("\r", "utf-8-sig"), ("\r\n", "utf-16")])
def test_other_line_ends_and_encodings(read, line_end, encoding):
    content = HEADER + "1.5,3,1,a\n"
    assert read(content.replace("\n", line_end).encode(encoding)) == read(content)
