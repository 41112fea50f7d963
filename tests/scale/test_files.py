import errno
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, SOMClassifier, read_table, scan_table, tables
from somkit.data import files, sampling
from somkit.tables import TableOptions, splitting
from somkit.tables.options import Known

pytestmark = pytest.mark.usefixtures("small_pieces")

N_ROWS = 2000


@pytest.fixture
def frame():
    """Sorted by its class, so that no piece is like the whole."""
    rng = np.random.default_rng(0)
    kind = np.repeat(["setosa", "iris", "büche", "oak"], N_ROWS // 4)
    frame = pd.DataFrame(
        rng.normal(size=(N_ROWS, 2)).round(5) + np.arange(N_ROWS)[:, None] // 500, columns=["a", "b"]
    )
    return frame.assign(kind=kind, late=np.where(np.arange(N_ROWS) > 900, "yes", None), on=frame["a"] > 1)


WRITINGS = {
    "plain": lambda frame: frame.to_csv(index=False).encode(),
    "german": lambda frame: frame.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").encode(
        "cp1252"
    ),
    "title and notes": lambda frame: (
        f"Survey of 2024\n\n{frame.to_csv(index=False)}\nSource: our own\n".encode()
    ),
    "line ends in cells": lambda frame: (
        frame.assign(kind=frame["kind"] + '\n"x"\n,').to_csv(index=False).encode()
    ),
    "a stray quote": lambda frame: frame.to_csv(index=False).replace("iris", '5" iris', 1).encode(),
    "a comma too many": lambda frame: frame.to_csv(index=False).replace("\n", ",\n").encode(),
    "no header": lambda frame: (
        frame[["a", "b"]].to_csv(index=False, header=False, lineterminator="\r").encode()
    ),
    "blanks": lambda frame: frame[["a", "b", "kind"]].to_csv(index=False, sep=" ").encode(),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode("utf-8-sig")),
    "parquet": lambda frame: frame.to_parquet(row_group_size=300),
}


@pytest.mark.filterwarnings("ignore:.*taken for notes")
@pytest.mark.parametrize("writing", WRITINGS)
def test_pieces_are_the_whole_table(frame, tmp_path, writing):
    (path := tmp_path / "table").write_bytes(WRITINGS[writing](frame))
    whole, parts = tables.open_table(path), list(tables.Chunks(path, TableOptions()))
    assert len(parts) > 2
    np.testing.assert_array_equal(
        np.concatenate([part.cells.row_numbers for part in parts]), whole.cells.row_numbers
    )
    for name in whole.names:
        assert [cell for part in parts for cell in part.written(name).to_pylist()] == whole.written(
            name
        ).to_pylist()
    som, expected = (SOM((3, 4), n_epochs=2).fit(X) for X in (path, read_table(path)))
    assert (som.features_.names, som.features_.categories) == (
        expected.features_.names,
        expected.features_.categories,
    )
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-9)
    np.testing.assert_array_equal(som.predict(path), som.predict(read_table(path)))


def test_a_npy_file_is_read_in_pieces(tmp_path):
    rows = np.random.default_rng(0).normal(size=(3000, 3)).astype(np.float32)
    np.save(path := tmp_path / "rows.npy", rows)
    assert len(list(tables.Chunks(path, TableOptions()))) == 12
    som, expected = (SOM((3, 4), algorithm="online", random_state=0).fit(X) for X in (path, rows))
    np.testing.assert_allclose(som.codebook_, expected.codebook_, atol=1e-5)


def test_a_sorted_file_gives_as_good_a_map_as_a_shuffled_one(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "CHUNK_CELLS", 1 << 14)
    rng = np.random.default_rng(0)
    rows = np.repeat(6 * rng.normal(size=(10, 3)), 5000, axis=0) + rng.normal(size=(50_000, 3))
    in_order, scores = pd.DataFrame(rows, columns=["a", "b", "c"]), []
    for table in in_order, in_order.sample(frac=1, random_state=0, ignore_index=True):
        table.to_parquet(path := tmp_path / "table.parquet")
        scores.append(SOM((10, 12)).fit(path).score(in_order))
    assert scores[0] == pytest.approx(scores[1], rel=0.03)


def test_text_is_parsed_once(frame, tmp_path, monkeypatch):
    frame[["a", "b", "kind"]].to_csv(path := tmp_path / "table.csv", index=False)
    sizes, read = [], splitting.read_more_text
    monkeypatch.setattr(
        splitting, "read_more_text", lambda data, *rest: sizes.append(len(data)) or read(data, *rest)
    )
    SOM((3, 4)).fit(path)
    assert 0.7 < sum(sizes) / path.stat().st_size < 1


def test_columns_and_options_and_files_in_another_order(frame, tmp_path):
    frame[:700].fillna("-200").to_csv(tmp_path / "1.csv", index=False)
    frame[700:].iloc[:, ::-1].to_csv(tmp_path / "2.csv", index=False)
    (tmp_path / "_SUCCESS").touch()
    som = SOM((3, 4), n_epochs=2).fit(scan_table(tmp_path, ["late", "A"], missing=-200))
    np.testing.assert_allclose(som.codebook_, SOM((3, 4), n_epochs=2).fit(frame[["late", "a"]]).codebook_)
    np.testing.assert_array_equal(som.predict([tmp_path / "2.csv"]), som.predict(frame[700:]))
    frame.drop(columns="b").to_csv(tmp_path / "3.csv", index=False)
    with pytest.raises(ValueError, match=r"3\.csv: Its columns are not those of .*1\.csv.*'b'"):
        som.fit(tmp_path)
    with pytest.raises(FileNotFoundError, match="no file"):
        som.fit(tmp_path / "*.parquet")


def test_parquet_columns_that_are_not_needed_are_not_read(frame, tmp_path):
    frame = frame.rename(columns={"b": "a.b"})
    frame.to_parquet(path := tmp_path / "table.parquet")
    piece = next(iter(tables.Chunks(path, TableOptions().knowing(Known(needed=["KIND", "a"])))))
    assert piece.names == list(frame)
    assert [name for name in frame if piece.written(name).null_count < len(piece)] == ["a", "kind"]
    for columns in ["A.B", "a"], ["a.b,a"]:
        model = SOMClassifier(SOM((3, 4)), method="vote").fit(scan_table(path, columns), "kind")
        expected = SOMClassifier(SOM((3, 4)), method="vote").fit(frame[["a.b", "a"]], frame["kind"])
        np.testing.assert_array_equal(model.predict(path), expected.predict(frame))
    with pytest.raises(ValueError, match="no column 'c'"):
        SOM((3, 4)).fit(scan_table(path, ["a", "c"]))


def test_features_are_chosen_as_for_the_whole_table(frame, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 300)
    numbers = np.arange(N_ROWS)
    frame = frame.assign(
        n=numbers, rare=(numbers == 1234) * 1.5, same=7, kind=frame["kind"].mask(numbers > 1900, "OAK")
    )
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    found, whole = files.survey(path, TableOptions(), tables.choose_features), tables.open_table(path)
    expected = tables.choose_features(whole)
    assert (found.n_rows, len(found.features), len(found.sample) // 2) == (N_ROWS, N_ROWS, 150)
    assert found.selection.left_out == expected.left_out
    assert found.features.schema() == SOM((1, 2), scale="standard").fit(expected.frame).features_
    assert found.selection.frame["kind"].value_counts().between(50, 100).all()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1.5,oops,oak,yes,True", r"Row 1502, column 'b': 'oops' is not a number"),
        ("1,2,oak,yes,True,5", "Row 1502 has 6 cells"),
    ],
)
def test_a_fault_far_down_is_named_by_its_row(frame, tmp_path, row, message):
    lines = frame.to_csv(index=False).splitlines()
    (path := tmp_path / "table.csv").write_text("\n".join([*lines[:1501], row, *lines[1501:]]))
    with pytest.raises(ValueError, match=f"table.csv: {message}"):
        SOM((3, 4)).fit(path)


def test_a_full_temporary_folder_is_named(frame, tmp_path, monkeypatch):
    class FullFile(io.BufferedRandom):
        def __init__(self):
            super().__init__(io.BytesIO())

        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    frame.to_parquet(path := tmp_path / "table.parquet")
    monkeypatch.setattr("tempfile.TemporaryFile", FullFile)
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        SOM((3, 4)).fit(path)
