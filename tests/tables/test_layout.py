"""Delimiters, encodings, titles, headers and rows that are not data."""

import gzip
import io
import sys

import pytest

from somkit import read_table
from somkit.tables import limits

CLEAN = "name,width,height\nÅsa,1.5,10\nBo,2.25,20\nCy,-3,35\n"
EXPECTED = {"name": ["Åsa", "Bo", "Cy"], "width": [1.5, 2.25, -3], "height": [10, 20, 35]}
BODY = CLEAN.split("\n", 1)[1]

SAME_AS_CLEAN = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "blanks": CLEAN.replace(",", "   "),
    "blanks and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "padding": CLEAN.replace(",", " , "),
    "padding before quotes": CLEAN.replace(",", ", ").replace("1.5", '"1.5"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.strip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("Å", "A\u030a"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Sizes, as measured in 2024\n\n" + CLEAN,
    "padded title": "Sizes,,\n,,\n" + CLEAN,
    "export details": "Exported by,Ann\nRows,3\n\n" + CLEAN,
    "export details without a gap": "Exported by,Ann\nRows,3\n" + CLEAN,
    "underlined names": CLEAN.replace("\n", "\n---,---,---\n", 1).replace(",", " | "),
    "end-of-file mark": CLEAN + "\x1a",
    "many comments": "# a, b, c\n" * 300 + CLEAN,
    "commented header": "# " + CLEAN,
    "numbered columns": "No.,1,2\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n", "\n\n") + ",,\n  \n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing delimiter in the rows only": "name,width,height\n" + BODY.replace("\n", ",\n"),
    "leading column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "code fence": f"```csv\n{CLEAN}```\n",
    "comment between rows": CLEAN.replace("Bo", "# checked\nBo"),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_same_as_the_clean_file(read, content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("symbol", ["½", "©", "€", "°C", "‰"])
def test_symbols_do_not_mislead_the_decoding(read, symbol, encoding):
    assert read(f"{symbol};x\n{symbol};$1\n".encode(encoding)) == {symbol: [symbol], "x": [1]}


@pytest.mark.parametrize("delimiter", [",", "  "])
def test_row_numbers_hold_through_a_long_file(read, delimiter):
    rows = ["a,b\n", *(f"{index % 7},0.5\n" for index in range(5000)), "1,oops\n"]
    with pytest.raises(ValueError, match="Row 5002, column 'b'"):
        read("".join(rows).replace(",", delimiter))


def test_line_breaks_in_cells_anywhere_in_a_long_file(read):
    for position in range(1355, 1372):
        cells = ["xyz"] * 3000
        cells[-position] = "x\n\n\n\ny"
        assert (
            read("a,b\n" + "".join(f'1,"{cell}"\n'.replace('"xyz"', "xyz") for cell in cells))["b"] == cells
        )


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_table("-").to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1.5,2\n3,4\n", {"column 1": [1.5, 3], "column 2": [2, 4]}),
        ("1,2,3\n7,4,6\n", {"column 1": [1, 7], "column 2": [2, 4], "column 3": [3, 6]}),
        ("1,5;2,5\n3,5;4\n", {"column 1": [1.5, 3.5], "column 2": [2.5, 4]}),
        ("#,1.5\nA,2\n", {"column 1": ["#", "A"], "column 2": [1.5, 2]}),
        ("5,,\n7,4,6\n3,1,2\n", {"column 1": [5, 7, 3], "column 2": [None, 4, 1], "column 3": [None, 6, 2]}),
        ("a,x\nb,x\na,y\n", {"column 1": ["a", "b", "a"], "column 2": ["x", "x", "y"]}),
        ("25%,75%\n1,2\n", {"25%": [1], "75%": [2]}),
        (",x\n0,2.5\n1,3\n", {"column 1": [0, 1], "x": [2.5, 3]}),
        ("Station,Oslo\nHeight,94\n\na,b\n1,2\n", {"a": [1], "b": [2]}),
        ("a,b\n1;2;3,4\n5;6;7,8\n", {"a": ["1;2;3", "5;6;7"], "b": [4, 8]}),
        ("v\n1 200\n3 400\n", {"v": [1200, 3400]}),
        ("A 1.5\n# 2.5\nB 0.5\n", {"column 1": ["A", "#", "B"], "column 2": [1.5, 2.5, 0.5]}),
        (
            "k,2019,2020,2021\na,1999,2100,1850\n",
            {"k": ["a"], "2019": [1999], "2020": [2100], "2021": [1850]},
        ),
        ("Results of run 3\nx y z\n1 5 2\n3 4 9\n", {"x": [1, 3], "y": [5, 4], "z": [2, 9]}),
        ("#made by x, y\n#2024\na,b\n1,5\n3,4\n", {"a": [1, 3], "b": [5, 4]}),
        ("Sizes\n\nv\n1.5\n2\n7\n", {"v": [1.5, 2, 7]}),
        ("#,x\n1,2\n", {"#": [1], "x": [2]}),
        ("0,1\n0.5,2.5\n", {"0": [0.5], "1": [2.5]}),
        ("land,2019,2020\nPeru,3,4\n", {"land": ["Peru"], "2019": [3], "2020": [4]}),
        ("id,2019,2020\n7,3,4\n9,5,6\n", {"id": [7, 9], "2019": [3, 5], "2020": [4, 6]}),
        ("size\n1,5\n2,25\n", {"size": [1.5, 2.25]}),
        ("name\nAnn Lee\nBo Ek\n", {"name": ["Ann Lee", "Bo Ek"]}),
        ('"x" "y"\n"a b" 1 2\n"c" 3 5\n', {"column 1": ["a b", "c"], "x": [1, 3], "y": [2, 5]}),
        ('a,b\n"two\nlines",1\n5" pipe,2\n', {"a": ["two\nlines", '5" pipe'], "b": [1, 2]}),
        ("a,b\nx;y,1\nz;w,2\n", {"a": ["x;y", "z;w"], "b": [1, 2]}),
        (
            "city       low  high\nNew York   1.5     7\nOslo               3\nRome      10.0    21\n",
            {"city": ["New York", "Oslo", "Rome"], "low": [1.5, None, 10], "high": [7, 3, 21]},
        ),
    ],
)
def test_layouts(read, content, expected):
    assert read(content) == expected


def test_wavelengths_are_names(read):
    assert list(read("400,402,404,406,408\n.1,.5,.2,.3,.1\n")) == ["400", "402", "404", "406", "408"]


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        (CLEAN.replace("\n", "\n,cm,cm\n", 1), "Rows 1 to 2.*--skip-rows 2", {"skip_rows": 2}),
        (CLEAN.replace("\n", "\n,cm,\n", 1), "(?i)rows? .*2.*--skip-rows 2", {"skip_rows": 2}),
        ("who,size,size\n" + CLEAN, "Rows 1 to 2.*--header-row 2", {"header_row": 2}),
        (CLEAN + "Total,0.75,65\n", "Row 5.*totals.*--skip-rows 5", {"skip_rows": 5}),
        (CLEAN + "Average,0.25,21.7\n", "Row 5.*totals", {"skip_rows": "5-"}),
        (CLEAN + ",0.75,65\n", "Row 5.*totals", {"skip_rows": [5]}),
        (CLEAN + "Di,1,5,40\n", "Row 5 has 4 cells.*--skip-rows 5", {"skip_rows": 5}),
        (CLEAN + "name,width,height\n", "Row 5, column 'width'", {"skip_rows": 5}),
        (CLEAN.encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}),
    ],
)
def test_the_message_names_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **options) == EXPECTED


def test_totals_named_in_a_later_column_are_listed_together(read):
    top = "land,name,area\nA,Kiel,1.5\nA,Land insgesamt,1.5\nB,Ulm,2\nB,Totalia,3\nB,Land insgesamt,5\n"
    with pytest.warns(UserWarning, match=r"Row 7 .* totals, one of 3. Pass --skip-rows 3,6,7 "):
        assert len(read(top + "All,Insgesamt,9\n")["area"]) == 6
    assert read(top + "All,Insgesamt,9\n", skip_rows="3,6,7")["area"] == [1.5, 2, 3]
    assert len(read(top + "C,Average,9\n")["area"]) == 6


def districts(label="Land insgesamt", on_top=False, areas=(3.5, 7, 11)):
    """Two sections of three rows and their totals. Only area and people add up."""
    lines = []
    for land, factor in ("A", 1), ("B", 2):
        rows = [f"{land},town{a},{a * factor},{a + 1},{a / 10},0.5,{40 + a}" for a in areas]
        total = [f"{land},{label},{21.5 * factor},24.5,0.7,0.5,47"]
        lines += total + rows if on_top else rows + total
    return "\n".join(["land,name,area,people,r1,r2,age", *lines, ""])


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (districts() + "All,Insgesamt,64.5,49,0.7,0.5,47\n", "5,9,10"),
        (districts(), "5,9"),
        (districts("North total", on_top=True), "2,6"),
    ],
)
def test_labelled_totals_that_add_up_in_some_columns_are_refused(read, content, rows):
    with pytest.raises(ValueError, match=f"totals, one of .*--skip-rows {rows} "):
        read(content)
    assert read(content, skip_rows=rows)["area"] == [3.5, 7, 11, 7, 14, 22]
    assert 43 in read(content, keep_rows=rows)["area"]


def test_a_grand_total_alone_is_refused(read):
    with pytest.raises(ValueError, match="Row 10 looks like a row of totals"):
        read(districts() + "All,Insgesamt,64.5,49,0.7,0.5,47\n", skip_rows="5,9")


@pytest.mark.parametrize("content", [districts("Colgate Total", areas=(4, 7, 11)), districts("Total")])
def test_a_name_or_a_category_is_no_row_of_totals(read, content):
    assert len(read(content)["area"]) == 8


def test_totals_can_be_kept(read):
    assert read(CLEAN + "Total,0.75,65\n", keep_rows=5)["height"] == [10, 20, 35, 65]


def test_header_rows_are_joined(read):
    content = "Report,,\n,size,size\nname,x,y\n,2021,2021\na,1,2\nb,3,4\nc,2,2\n"
    with pytest.raises(ValueError, match="--header-row 2-4"):
        read(content, header_row="2-3")
    assert list(read(content, header_row="2-4")) == ["name", "size x 2021", "size y 2021"]


def test_duplicate_names(read):
    with pytest.raises(ValueError, match=r"Columns 1 and 3 are both called 'x'.*--number-duplicates"):
        read("x,x (2),x \n1,5,3\n")
    assert list(read("x,x (2),x \n1,5,3\n", number_duplicates=True)) == ["x", "x (2)", "x (3)"]


def test_a_first_row_unlike_the_rest_is_a_question(read):
    content = "405,520,670\n" + "0.1,0.4,0.2\n0.3,0.1,0.5\n" * 4
    with pytest.raises(ValueError, match="Row 1 could be column names or data"):
        read(content)
    with pytest.raises(ValueError, match="Row 1 could be column names or data"):
        read("land,2019\nPeru,3\nMali,4\n")
    assert list(read(content, header_row=1)) == ["405", "520", "670"]
    assert len(read(content, header_row=0)["column 1"]) == 9


def test_notes_below_the_table_and_short_rows_are_reported(read):
    with pytest.warns(UserWarning, match="--keep-rows 6"):
        assert read(CLEAN + "\nMeasured by the survey\n") == EXPECTED
    with pytest.warns(UserWarning, match="Row 5 ends early"):
        assert read(CLEAN + "Di,4\n")["height"] == [10, 20, 35, None]


def test_a_last_row_with_only_a_name_is_data(read):
    assert read(CLEAN + "Di Fox,,\n")["name"][-1] == "Di Fox"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,b\n", "no rows"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("name,1,2,3\n" + "a,2,5,1\nb,4,1,3\n" * 4, "Row 1 could be column names or data"),
        ("a,b,c\n\ncm,cm,kg\n\n1,5,2\n\n3,4,9\n", "Rows 1 to 3 all look like"),
        ("a,b\n1,2\n3,4\n\nc,d,e\n1,5,3\n", "Row 5 has 3 cells"),
        ("k,x\n" + "a,1\nb,2\nSubtotal,3\n" * 2 + "c,1\n" * 5, "Row 4 looks like a row of totals"),
        ("id,delta 15 N,delta 13 C\n", "no rows"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Row 2 opens a quote"),
        ("a,b\n" + "1,x\n" * 500 + '1,"x\n2,y\n3,z\n', "Row 502 opens a quote"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "Row 2 has 4 cells"),
        ("a b c\n1 2 3\n10 20\n100 200 300\n", "Row 3 has 2 cells"),
        (bytes(range(256)) * 8, "not .*text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "gzip file is damaged"),
        ("a,b\n1," + "x" * (limits.MAX_CELL_BYTES + 1), "Row 2 has a cell above the limit"),
        ("a,b\n" + "1,x\n" * 500 + "1," + "x" * (limits.MAX_CELL_BYTES + 1), "Row 502 has a cell above"),
        ("1," * limits.MAX_COLUMNS + "1\n", "the limit is 100,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_the_file_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=rf"table\.csv: .*{message}"):
        read(content)


def test_a_packed_file_cannot_fill_the_memory(read, monkeypatch):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks to over 300 times"):
        read(gzip.compress(b"0,0\n" * 10**6))


@pytest.mark.parametrize("units", ["-,-,-", ",-,-", ",\N{EN DASH}, -"])
def test_units_that_are_only_dashes(read, units):
    content = f"kind,a,b\n{units}\nx,1,2\ny,3,4\n"
    with pytest.warns(UserWarning, match="Row 2 has only dashes.*--keep-rows 2"):
        assert read(content) == {"kind": ["x", "y"], "a": [1, 3], "b": [2, 4]}


def test_dashes_can_be_kept_as_a_row(read):
    assert read("a,b\n-,-\n1,2\n", keep_rows=2) == {"a": [None, 1], "b": [None, 2]}
