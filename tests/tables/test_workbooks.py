import datetime
import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xlsxwriter


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 1, row)
    return content.getvalue()


@pytest.mark.filterwarnings("ignore:.*Read the sheet")
def test_a_sheet_goes_through_the_same_header_logic(read):
    day = datetime.date(2024, 1, 31)
    rows = [["Title"], [], ["code", 2020, 2021, "day"], ["007", 1.234, "2,5", day], [], ["010", "..", 3, day]]
    assert read(workbook(Cover=[["About"]], Data=rows), "table.xlsx") == {
        "code": ["007", "010"],
        "2020": [1.234, None],
        "2021": [2.5, 3],
        "day": [pd.Timestamp(day)] * 2,
    }


def test_choosing_a_sheet(read):
    content = workbook(First=[["a", "b"], [1, 5], [3, 2]], Second=[["c", "d"], [1, 5], [3, 2]])
    assert list(read(content, sheet="second")) == list(read(content, sheet=2)) == ["c", "d"]
    with pytest.raises(ValueError, match=r"no sheet 'Third'. The sheets are 'First', 'Second'"):
        read(content, sheet="Third")


@pytest.mark.filterwarnings("ignore:.*Read the sheet")
def test_xls(read):
    content = (Path(__file__).parent / "stored/old-excel.xls").read_bytes()  # written with xlwt
    assert read(content, "table.xls") == {
        "code": ["007", "010"],
        "Größe": [1.234, None],
        "share": [0.12, 0.5],
        "day": [pd.Timestamp("2024-01-31"), pd.Timestamp("1999-12-01")],
    }
    with pytest.raises(ValueError, match="not a workbook that can be read"):
        read(content[:1000], "table.xls")


def test_ods(read):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in ["ab", ("x", 1.5)])
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<x><table:table table:name="S">{rows}</table:table></x>')
    assert read(content.getvalue(), "table.ods") == {"a": ["x"], "b": [1.5]}


def numbers(n_rows, names="abc"):
    return [list(names), *np.random.default_rng(0).normal(size=(n_rows, len(names))).round(2).tolist()]


def test_a_cover_with_a_few_numbers_is_passed_over(read):
    cover = [["version", "year"], [2, 2024], [3, 2025]]
    notes = [["column", "meaning"], *([f"x{n}", "a length"] for n in range(60))]
    with pytest.warns(UserWarning, match=r"sheet 'Data', not 'Cover' \(3 rows\), 'Notes' \(61 rows\)"):
        assert list(read(workbook(Cover=cover, Data=numbers(40), Notes=notes))) == list("abc")


@pytest.mark.parametrize("sizes", [(5, 5), (10, 30), (40, 400)])
def test_sheets_that_could_each_be_the_data_are_a_question(read, sizes):
    content = workbook(**{"In 2023": numbers(sizes[0]), "In 2024": numbers(sizes[1])})
    with pytest.raises(ValueError, match=r"'In 2023' \(.*'In 2024' \(.*--sheet 'In 2023'"):
        read(content)


def test_a_flipped_bit_never_changes_a_cell(read):
    content = workbook(Data=numbers(60))
    clean = read(content)
    for position in range(0, 8 * len(content), 331):
        damaged = bytearray(content)
        damaged[position // 8] ^= 1 << position % 8
        try:
            result = read(bytes(damaged))
        except ValueError:
            continue
        assert result == clean


def test_durations_keep_their_sign(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "balance")
        sheet.write_column(1, 0, [-1.5 / 24, 26.25 / 24], book.add_format({"num_format": "[h]:mm:ss"}))
    assert read(content.getvalue()) == {"balance": ["-1:30:00", "26:15:00"]}
