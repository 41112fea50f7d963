"""Files whose columns have types, and files that are no tables."""

import bz2
import gzip
import io
import lzma
import pickle
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import scipy.io
import scipy.sparse

from somkit import read_table
from somkit.io.writers import write_chunks
from somkit.tables import TableOptions, open_table
from somkit.tables.chunks import Chunks
from somkit.tables.readers.binary import arrow_cells, list_lengths

MATRIX = np.arange(12.0).reshape(4, 3) ** 1.5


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
        write_chunks([(table, {"unit": [1, 2]})], tmp_path / name)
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
    for refused in (np.zeros((2, 2, 2, 2)), np.array([{}], dtype=object)):
        np.save(tmp_path / "a.npy", refused)
        with pytest.raises(ValueError, match="of numbers"):
            read_table(tmp_path / "a.npy")


def test_a_damaged_npy_header_gets_a_message(read):
    np.save(content := io.BytesIO(), MATRIX)
    for old, new in (b"(4, 3)", b"(4, 3 "), (b"'<f8'", b"'<f8 "), (b"descr", b"de'cr"), (b"'<f8'", b"',f8'"):
        with pytest.raises(ValueError, match=r"not a \.npy file"):
            read(content.getvalue().replace(old, new))


@pytest.mark.parametrize("write", [pyarrow.parquet.write_table, pyarrow.feather.write_feather])
@pytest.mark.parametrize(
    "kind", [pa.list_(pa.float32()), pa.large_list(pa.int8()), pa.list_(pa.float32(), 2)]
)
def test_equally_long_lists_are_that_many_columns(tmp_path, write, kind):
    lists = pa.array([[1, 2], [3, 4], [5, None]], kind)
    write(pa.table({"v": lists, "ragged": [[1], [2, 3], []]}), tmp_path / "a")
    frame = read_table(tmp_path / "a")
    assert list(frame) == ["v[0]", "v[1]", "ragged"]
    np.testing.assert_array_equal(frame.iloc[:, :2], [[1, 2], [3, 4], [5, np.nan]])


def test_a_missing_list_is_missing_cells(tmp_path):
    pyarrow.parquet.write_table(pa.table({"v": [[1, 2], None, [3, 4]]}), tmp_path / "a")
    np.testing.assert_array_equal(read_table(tmp_path / "a"), [[1, 2], [np.nan] * 2, [3, 4]])


def save_mat(path, **variables):
    scipy.io.savemat(path, variables, do_compression=True)


@pytest.mark.parametrize(("save", "name"), [(save_mat, "a.mat"), (np.savez, "a.npz")])
def test_a_matrix_gets_its_names_and_carries_its_labels(tmp_path, save, name):
    save(tmp_path / name, y=[0, 1, 1, 0], X=MATRIX, columns=["a", "bb", "c"], rate=50)
    frame = read_table(tmp_path / name)
    assert list(frame) == ["a", "bb", "c", "y"]
    np.testing.assert_array_equal(frame, np.column_stack([MATRIX, [0, 1, 1, 0]]))
    assert list(open_table(tmp_path / name).cells.not_features) == ["y"]


def test_matlab_structs_sparse_matrices_vectors_and_version_4(tmp_path):
    save_mat(path := tmp_path / "a.mat", run={"train": MATRIX, "test": scipy.sparse.csc_array(MATRIX[:2])})
    with pytest.raises(ValueError, match=r"'run.train' \(4 rows\), 'run.test' \(2 rows\).*--sheet run.train"):
        read_table(path)
    np.testing.assert_array_equal(read_table(path, sheet="run.test"), MATRIX[:2])
    scipy.io.savemat(path, {"x": [1.5, 2], "y": [3.0, 4]}, format="4")
    assert read_table(path).to_dict("list") == {"x": [1.5, 2], "y": [3, 4]}
    save_mat(path, cube=np.ones((2, 2, 2)))
    with pytest.raises(ValueError, match=r"No variable is a table.*'cube'"):
        read_table(path)


def test_a_wide_matrix_gets_a_note(tmp_path):
    save_mat(tmp_path / "a.mat", inputs=np.ones((4, 150)))
    with pytest.warns(UserWarning, match="4 x 150. Transpose"):
        read_table(tmp_path / "a.mat")


def test_r_frames(tmp_path):
    rdata = pytest.importorskip("rdata")
    columns = {"x": [1.5, np.nan], "n": pd.array([None, 3], "Int32"), "kind": pd.Categorical(["1", "2"])}
    frame = pd.DataFrame(columns, index=pd.Index(["Oslo", "Rome"], dtype=object))
    rdata.write_rds(tmp_path / "a.rds", frame)
    rdata.write_rda(tmp_path / "a.RData", {"cities": frame, "year": 2024}, compression="xz")
    for name in "a.rds", "a.RData":
        result = read_table(tmp_path / name)
        np.testing.assert_array_equal(result[["x", "n"]], [[1.5, np.nan], [np.nan, 3]])
        assert result[["kind", "row name"]].to_numpy().tolist() == [["1", "Oslo"], ["2", "Rome"]]


@pytest.mark.parametrize("extension", ["sav", "dta"])
def test_codes_become_labels_only_if_all_have_one(tmp_path, extension):
    write = getattr(pytest.importorskip("pyreadstat"), f"write_{extension}")
    frame = pd.DataFrame({"sex": [1, 2, 1], "trust": [0, 4, 10], "age": [30.5, np.nan, 41]})
    labels = {"sex": {1: "male", 2: "female"}, "trust": {0: "none", 10: "full"}}
    write(frame, path := tmp_path / f"a.{extension}", variable_value_labels=labels)
    with pytest.warns(UserWarning, match="labels of 'sex'; --numeric"):
        assert read_table(path)["sex"].tolist() == ["male", "female", "male"]
    np.testing.assert_array_equal(read_table(path, numeric="sex"), frame)


def test_what_spss_declares_missing_is_missing(tmp_path):
    write = pytest.importorskip("pyreadstat").write_sav
    write(pd.DataFrame({"age": [30, 99]}), tmp_path / "a.sav", missing_ranges={"age": [99]})
    np.testing.assert_array_equal(read_table(tmp_path / "a.sav"), [[30], [np.nan]])


@pytest.mark.parametrize(("module", "start"), [("rdata", b"RDX3\nX\n"), ("pyreadstat", b"$FL2@(#)")])
def test_a_missing_extra_is_named(read, monkeypatch, module, start):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=r"pip install 'somkit\[formats\]'"):
        read(start)


@pytest.mark.parametrize("packing", [gzip, bz2, lzma])
def test_packed_files(read, packing):
    content = packing.compress(b"a,b\n1,2\n")
    assert read(content) == {"a": [1], "b": [2]}
    with pytest.raises(ValueError, match="file is damaged"):
        read(content[:-9])


@pytest.mark.parametrize(
    "start",
    [b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15", b"ARROW1\0\0", b"FCS3.0  ", b"MATLAB 5.0 MAT-file"],
)
def test_damaged_files(read, start):
    with pytest.raises(ValueError, match="that can be read"):
        read(start + b"\x01" * 100)


def zipped(name):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, "a,b\n1,2\n")
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM", "MATLAB 7.3.*-v7"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (b"SQLite format 3\0" + bytes(99), "SQLite"),
        (pickle.dumps(MATRIX), "pickle"),
        (zipped("survey.csv"), r"zip archive \(survey.csv\).*Unpack"),
        (MATRIX.tobytes(), "nor a binary format"),
        (np.random.default_rng(0).bytes(2000), "nor a binary format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named_and_get_no_advice_on_encodings(read, content, message):
    with pytest.raises(ValueError, match=message) as raised:
        read(content)
    assert "--encoding" not in str(raised.value)


def test_the_first_rows_decide_for_all_chunks_which_lists_are_columns(tmp_path):
    rows = pa.table({"v": [[1.0, 2]] * 301, "ragged": [[1], [2, 3]] * 150 + [[4]]})
    pyarrow.parquet.write_table(rows, tmp_path / "a", row_group_size=300)
    chunks = [chunk for part in Chunks(tmp_path / "a", TableOptions()).parts() for chunk in part()]
    assert {tuple(chunk.names) for chunk in chunks} == {("v[0]", "v[1]", "ragged")}
    with pytest.raises(ValueError, match="lists in column 'ragged' have 1 numbers each, but not all"):
        arrow_cells(rows, list_lengths(rows[:1]))


def test_a_named_index_of_pandas_is_no_feature(tmp_path):
    pd.DataFrame({"depth": [3.5, 1.5], "x": [1, 2]}).set_index("depth").to_parquet(tmp_path / "a")
    assert open_table(tmp_path / "a").cells.not_features == {"depth": "identifier"}
