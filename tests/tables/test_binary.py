import datetime
import io
import sys
import zipfile
from pathlib import Path

import flowio
import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from somkit import read_table
from somkit.io.writers import write_rows
from somkit.tables import choose_features, open_table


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
    with pytest.warns(UserWarning, match="sheet 'First'.*--sheet"):
        assert list(read(content)) == ["a", "b"]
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


def test_parquet_keeps_its_types_and_is_written_back(tmp_path):
    frame = pd.DataFrame(
        {
            "x": np.float32([0.1, -200]),
            "id": [2**60 + 1, 5],
            "code": pd.Categorical(["1", "2"]),
            "text": ["10", "20"],
            "flag": [True, False],
            "day": pd.to_datetime(["2024-01-31", None]),
            "list": [[1], [2, 3]],
        }
    )
    frame.to_parquet(tmp_path / "in.parquet")
    result = read_table(tmp_path / "in.parquet", missing=-200)
    assert [dtype.kind for dtype in result.dtypes] == list("fiOibMO")
    assert result["x"].isna().tolist() == [False, True]
    table = open_table(tmp_path / "in.parquet")
    for name in ("out.parquet", "out.csv", "out.xlsx"):
        write_rows(table, {"unit": [1, 2]}, tmp_path / name)
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "out.parquet").drop(columns="unit"),
        pd.read_parquet(tmp_path / "in.parquet"),
    )
    assert (
        (tmp_path / "out.csv").read_text().splitlines()[1].startswith(f"0.1,{2**60 + 1},1,10,true,2024-01-31")
    )


def test_npy(tmp_path):
    array = np.asfortranarray([[1.5, np.nan], [3, 4]], dtype=">f8")
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(read_table(tmp_path / "a.npy"), array)
    for refused in (np.zeros((2, 2, 2)), np.array([{}], dtype=object)):
        np.save(tmp_path / "a.npy", refused)
        with pytest.raises(ValueError, match="of numbers"):
            read_table(tmp_path / "a.npy")


@pytest.fixture
def fcs(tmp_path):
    with (tmp_path / "cells.fcs").open("wb") as file:
        flowio.create_fcs(file, [0, 5, 50, 1, 10, -5], ["Time", "FSC-A", "FL1-A"], ["", "", "CD4"])
    return tmp_path / "cells.fcs"


def test_fcs_with_arcsinh(fcs):
    frame = read_table(fcs, arcsinh=5)
    assert frame["Time"].tolist() == [0, 1]
    np.testing.assert_allclose(frame["CD4"], np.arcsinh([10, -1]))
    assert list(choose_features(open_table(fcs)).frame) == ["FSC-A", "CD4"]


def test_fcs_without_the_extra(fcs, monkeypatch):
    monkeypatch.setitem(sys.modules, "flowio", None)
    with pytest.raises(ValueError, match=r"pip install 'somkit\[fcs\]'"):
        read_table(fcs)


@pytest.mark.parametrize(
    "start", [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"\x93NUMPY", b"FCS3.0  "]
)
def test_damaged_files(read, start):
    with pytest.raises(ValueError, match="that can be read"):
        read(start + b"\x01" * 100)
