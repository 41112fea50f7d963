import csv
import datetime
import gzip
import json
import zipfile
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from python_calamine import CalamineWorkbook

from somkit.io.writers import write_chunks, write_columns
from somkit.tables import Chunks, TableOptions, open_table

MIXED = "code,x,share,note,day\n007,1.50,5%,=1+1,2024-01-31\n010,NA,7%,<r>a</r>,\n"


def test_cells_are_unchanged_and_no_column_is_overwritten(opened, tmp_path):
    table = opened('Unit,som_unit,x\n007," a,b ",1.50\n010,"q""",NA\n')
    added = {"unit": np.array([3, -1]), "distance": np.ma.masked_array([0.5, 0], [False, True])}
    assert write_chunks([(table, added)], tmp_path / "out.csv") == ["som_som_unit", "distance"]
    assert (tmp_path / "out.csv").read_text() == (
        'Unit,som_unit,x,som_som_unit,distance\n007," a,b ",1.50,3,0.5\n010,"q""",NA,-1,\n'
    )


def test_semicolons_and_decimal_commas_stay(opened, tmp_path):
    write_chunks([(opened("a;b\nx;1,5\n"), {"d": [0.25]})], tmp_path / "out.csv.gz")
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == b"a;b;d\nx;1,5;0,25\n"


def test_formulas_stay_text_and_numbers_get_no_escape(tmp_path):
    formulas = ["=1+1", "+A1", "-1+2", "@SUM(A1)", " =1", "\t=1", "-2+3+cmd|' /C calc'!A0"]
    harmless = ["-1", "-1,5", "-1e-3", "+3", "-5%", "-$5", "-1 234,5", "-", "--", "a=b", "a@b.org"]
    write_columns({"=name": formulas + harmless}, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == [f"'{f}" for f in ["=name", *formulas]] + harmless


def test_many_blocks_keep_their_order(opened, tmp_path):
    rows = [f"{index},a\n" for index in range(400_000)]
    write_chunks([(opened("x,y\n" + "".join(rows)), {"n": np.arange(len(rows))})], tmp_path / "out.csv")
    expected = "x,y,n\n" + "".join(f"{index},a,{index}\n" for index in range(len(rows)))
    assert (tmp_path / "out.csv").read_bytes() == expected.encode()


def test_parquet_has_numbers_only_where_nothing_is_lost(opened, tmp_path):
    write_chunks([(opened(MIXED), {"unit": [1, 2]})], tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict() == {
        "code": ["007", "010"],
        "x": [1.5, None],
        "share": ["5%", "7%"],
        "note": ["=1+1", "<r>a</r>"],
        "day": ["2024-01-31", None],
        "unit": [1, 2],
    }


@pytest.mark.parametrize("odd", ["-01.5", "+007", "12345678901234567", "-inf"])
def test_one_plain_number_that_would_change_keeps_its_column_text(opened, tmp_path, odd):
    table = opened("x,y\n" + "0.5,-0.25\n-10.5,0\n" * 9 + f"{odd},1e3\n")
    table.numbers("x"), table.numbers("y")
    write_chunks([(table, {})], tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()[-1] == {"x": odd, "y": 1000}


def test_a_column_that_was_read_with_a_unit_is_still_defused(opened, tmp_path):
    table = opened("x,y\n-1.5 kg,-1\n2.5 kg,\n3.5 kg,+2\n")
    assert (table.numbers("x")[0], table.numbers("y")[0]) == (-1.5, -1)
    write_chunks([(table, {})], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "x,y\n'-1.5 kg,-1\n2.5 kg,\n3.5 kg,+2\n"


def test_a_sheet_has_no_formulas(opened, tmp_path):
    write_chunks([(opened(MIXED), {"unit": [1, 2]})], tmp_path / "out.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "out.xlsx") as workbook:
        assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:] == [
            ["007", 1.5, "5%", "=1+1", datetime.date(2024, 1, 31), 1],
            ["010", "NA", "7%", "<r>a</r>", "", 2],
        ]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert b"<f>" not in archive.read("xl/worksheets/sheet1.xml")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(ValueError, match="too long for a sheet"):
        write_columns({"a": ["x" * 40_000]}, tmp_path / "out.xlsx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_cells_cannot_steer_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    write_columns({"a": ["\x1b[2J"]}, "-")
    assert capsys.readouterr().out == "a\n\\x1b[2J\n"


def test_one_column_gets_commas(opened, tmp_path):
    write_chunks([(opened("x\n1.234\n2.345\n"), {"n": [1, 2]})], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "x,n\n1.234,1\n2.345,2\n"


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"end it in \.csv"):
        write_columns({"a": [1]}, tmp_path / "out.xls")


def test_decimals_reach_a_sheet_as_numbers_if_their_digits_fit(tmp_path):
    write_columns({"a": [Decimal("-12.50"), None, Decimal("12345678901234567.89")]}, tmp_path / "out.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "out.xlsx") as workbook:
        rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [[-12.5], [""], ["12345678901234567.89"]]


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int8()), pa.list_(pa.float32(), 2)]
)
def test_parquet_keeps_its_metadata_and_its_lists(tmp_path, kind):
    geo = {
        "primary_column": "shape",
        "columns": {"shape": {"bbox": [0, 0, 1, 1], "geometry_types": ["Point"]}},
    }
    metadata = {b"geo": json.dumps(geo).encode()}
    schema = pa.schema([("v", kind), pa.field("shape", pa.binary(), metadata={"crs": "4326"})])
    rows = pa.table({"v": [[1, 2], [3, None], [5, 6]], "shape": [b"a", b"b", b"c"]}, schema)
    if not isinstance(kind, pa.FixedSizeListType):
        rows = pa.concat_tables([rows.take(pa.array([None], pa.int8())), rows])
    (tmp_path / "in").mkdir()
    for name in "ab":
        stale = {"org.apache.spark.sql.parquet.row.metadata": "{}"}
        pyarrow.parquet.write_table(rows.replace_schema_metadata(metadata | stale), tmp_path / "in" / name)
    write_chunks([(open_table(tmp_path / "in/a"), {"unit": np.arange(len(rows))})], tmp_path / "out.parquet")
    written = pyarrow.parquet.read_table(tmp_path / "out.parquet")
    assert written.drop_columns("unit").equals(rows)
    assert (written.schema.metadata, written.field("shape").metadata) == (metadata, {b"crs": b"4326"})

    write_chunks(((c, {}) for c in Chunks(tmp_path / "in", TableOptions())), tmp_path / "out.parquet")
    geo["columns"]["shape"] = {"geometry_types": []}
    assert json.loads(pyarrow.parquet.read_schema(tmp_path / "out.parquet").metadata[b"geo"]) == geo


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.csv"])
@pytest.mark.parametrize("n_rows", [100, 3000])
def test_a_full_disk_is_one_error_that_names_the_file(tmp_path, name, n_rows):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=f"too large.*{name}"):
            write_columns({"a": np.random.default_rng(0).random(n_rows)}, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
