"""A table gives the same answer whole, in tiny chunks and in several files."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, tables, train
from somkit.columns.chunked import SpooledColumn
from somkit.data.files import read_features, survey
from somkit.io import writers
from somkit.tables import TableOptions, chunks, splitting
from somkit.tables.options import Known

AUTOMATIC = TableOptions()

# Ways to write a run of cells. In each group, one run can change how the others must be read.
RUNS = [
    ["{i}.{k}", "{i}.{k},5", "{i}", "NA"],
    ["{i},{k}", "{i}.5", "{i}", "0,{k}"],
    ["0.{k}", "{i}%", "0", "$ {i}", "€{i}"],
    ["NA", "EMEA", "DE", "north", "North", "-", "+"],
    ["1E5", "B7", "{i}", "T{k}", "1"],
    ["00{i}", "{k}", "{n}", "7", ""],
    ["{i}.25 mm", "{i}.25", "{i} kg", "n/a"],
    ["0{d}/0{d}/2024", "0{d}/07/2024", "2{d}/01/2024", "01/2{d}/2024", ""],
    ["{i}.25", "<0.{d}", "ND", "<LOD", "> {k}", "-{i}.5"],
]


def awkward_table(rng):
    columns = {"x": rng.normal(size=60).round(2).astype(str)}
    for name in "ab":
        runs = rng.choice(RUNS[rng.integers(len(RUNS))], rng.integers(2, 4))
        by_row = runs[np.sort(rng.integers(len(runs), size=60))]
        digits = rng.integers([1, 1, 100], [10, 99, 999], (60, 3))
        columns[name] = [
            run.format(d=d, i=i, k=k, n=n)
            for n, (run, (d, i, k)) in enumerate(zip(by_row, digits, strict=True))
        ]
    return pd.DataFrame(columns)


@pytest.fixture
def in_tiny_chunks(monkeypatch):
    def from_now_on():
        monkeypatch.setattr(chunks, "LARGE_BYTES", 0)
        monkeypatch.setattr(splitting, "CHUNK_BYTES", 250)

    return from_now_on


def answer(path, include, first_rows, output):
    """All that training and mapping make of a table. An error names a row by its place in the whole."""

    def choose(table):
        return tables.choose_features(table, include=include)

    def write(all_chunks):
        writers.write_chunks(((chunk, {}) for chunk in all_chunks), output)
        return pd.read_parquet(output)[["x", "a", "b"]].to_json()

    written = tables.pass_over(path, AUTOMATIC, write)
    try:
        rows = survey(path, AUTOMATIC, choose)
    except ValueError as error:
        if not (place := re.search(r"(\w+)\.tsv: Row (\d+)(, column .*?: .*?') ", str(error))):
            return written, str(error).split(": ")[1]
        return written, int(place[2]) + first_rows[place[1]], place[3]
    rows.selection.left_out.pop("source", None)
    notes = [note.split(": ", 1)[1] for note in rows.notes]
    return written, rows.features[:].to_json(), rows.selection.left_out, rows.selection.limits, notes


@pytest.mark.parametrize("seed", range(20))
def test_chunks_and_files_give_what_the_whole_table_gives(tmp_path, in_tiny_chunks, seed):
    rng = np.random.default_rng(seed)
    table, include = awkward_table(rng), ["a"][: seed % 2]
    table.to_csv(whole := tmp_path / "whole.tsv", sep="\t", index=False)
    (folder := tmp_path / "parts").mkdir()
    cuts = [0, *np.sort(rng.choice(np.arange(5, 60, 5), 2, replace=False)), 60]
    for number in range(3):
        table[cuts[number] : cuts[number + 1]].to_csv(folder / f"{number + 9}.tsv", sep="\t", index=False)
    first_rows = {"whole": 0, **{str(number + 9): cut for number, cut in enumerate(cuts)}}
    given = include, first_rows, tmp_path / "out.parquet"
    expected = answer(whole, *given)
    assert answer(folder, *given) == expected
    in_tiny_chunks()
    for path in whole, folder:
        found = answer(path, *given)
        # Of faults in two columns, a stream meets the upper one first, and a whole table the left one.
        assert found == expected or (
            len(found) == len(expected) < 4
            and "'b'" in found[-1]
            and "'a'" in expected[-1]
            and found[0] == expected[0]
        )


def test_chunks_are_read_alike_without_starting_again(saved, in_tiny_chunks):
    path = saved("region\tamount\n" + "NA\t27.906\n" * 80 + "EMEA\t1.200,5\n")
    in_tiny_chunks()
    first = next(iter(tables.Chunks(path, AUTOMATIC)))
    assert len(first) < 80
    assert first.frame().iloc[0].tolist() == ["NA", 27906]


def test_a_clean_table_is_read_once(saved, in_tiny_chunks):
    rows = (f"{n},{n % 7 if n < 50 else n / 4},{'ab'[n > 70]},2024-01-{n % 28 + 1:02}\n" for n in range(90))
    path, calls = saved("n,x,kind,day\n" + "".join(rows)), []
    in_tiny_chunks()
    tables.pass_over(path, AUTOMATIC, lambda found: calls.append(1) or [chunk.frame() for chunk in found])
    assert calls == [1]


def test_a_counter_in_the_first_file_only_is_a_feature(tmp_path, in_tiny_chunks):
    rng = np.random.default_rng(0)
    for name, v in ("1.csv", np.arange(20)), ("2.csv", rng.integers(1, 999, 300)):
        pd.DataFrame({"n": np.arange(len(v)), "v": v}).to_csv(tmp_path / name, index=False)
    in_tiny_chunks()
    left_out = survey(tmp_path, AUTOMATIC, tables.choose_features).selection.left_out
    assert left_out == {"n": "row counter", "source": "file name"}


def read(table):
    return next(iter(tables.Chunks(table, AUTOMATIC, whole=True))).frame()


def test_a_folder_is_read_in_the_order_it_was_written(tmp_path):
    for name in "part.10.csv", "part.2.csv", "_SUCCESS", ".part.2.csv.crc":
        (tmp_path / name).write_text(f"x,source\n{len(name)},well\n")
    assert read(tmp_path).to_dict("list") == {
        "x": [10, 11],
        "source": ["well", "well"],
        "som_source": ["part.2.csv", "part.10.csv"],
    }


@pytest.mark.parametrize("pattern", ["", "**/*.parquet", "*/*/*"])
def test_hive_partitions_are_columns(tmp_path, pattern):
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5], "year": [9, 10, 10], "site": ["a/b", "c d", None]})
    frame.to_parquet(tmp_path, partition_cols=["year", "site"])
    (tmp_path / "_temporary" / "0").mkdir(parents=True)
    frame.to_parquet(tmp_path / "_temporary" / "0" / "part.parquet")
    found = read(tmp_path / pattern).sort_values("x", ignore_index=True)
    assert found.pop("source")[0].startswith("year=9/site=a%2Fb/")
    assert found.to_json() == frame.to_json()


@pytest.mark.parametrize("kind", ["pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame"])
def test_a_frame_is_a_table(kind):
    library, name = kind.split(".")
    frame = getattr(pytest.importorskip(library), name)(
        {"id": [7, 3, 5], "x": [0.5, 1.0, None], "price": ["$1", "$2.50", "oops"]}
    )
    rows = survey(frame, AUTOMATIC, lambda table: tables.choose_features(table, ignore=["price"]))
    assert (list(rows.features), rows.n_rows) == (["x"], 3)
    with pytest.raises(ValueError, match="the table: Row 3, column 'price': 'oops' is not a number"):
        read(frame)


def test_a_list_column_is_named_as_a_whole(tmp_path):
    pd.DataFrame({"id": [[n, 9 - n] for n in range(9)], "x": np.arange(9) / 2}).to_parquet(
        tmp_path / "t.parquet"
    )
    table = tables.open_table(tmp_path / "t.parquet")
    assert list(tables.choose_features(table).frame) == ["id[0]", "id[1]", "x"]
    assert list(tables.choose_features(table, ignore=["id"]).frame) == ["x"]


def test_new_rows_get_the_limit_of_detection_of_training(saved):
    rows = survey(saved("As,x\n<4,1\n<6,2\n9,4\nND,3\n"), AUTOMATIC, tables.choose_features)
    assert (rows.features["As"].tolist(), rows.selection.limits) == ([2, 3, 9, 2], {"As": 4})
    schema, limits = SOM((1, 2)).fit(rows.features).features_, rows.selection.limits
    new = saved("x,as\n1,ND\n2,<10\n", "new.csv")
    assert read_features(new, AUTOMATIC, replace(schema, limits=limits)).features["As"].tolist() == [2, 5]
    assert tables.model_features(tables.open_table(new), schema)["As"].tolist() == [5, 5]


@pytest.mark.parametrize("is_large", [False, True])
def test_a_file_without_rows_adds_none_to_a_folder(tmp_path, in_tiny_chunks, is_large):
    """Dask and Spark write one for each partition that a filter has emptied."""
    for number, rows in enumerate(["", "1,2\n3,5\n", "", "8,9\n"]):
        (tmp_path / f"{number}.csv").write_text(f"x,y\n{rows}")
    if is_large:
        in_tiny_chunks()
    assert survey(tmp_path, AUTOMATIC, tables.choose_features).features[:]["y"].tolist() == [2, 5, 9]
    for alone in tmp_path / "0.csv", tmp_path / "[02].csv":
        with pytest.raises(ValueError, match="no rows of data"):
            read(alone)


def test_the_encoding_of_training_holds_below_a_first_chunk_of_ascii(saved, in_tiny_chunks):
    path = saved(("town,x\n" + "Oslo,1\n" * 200 + "Омск,2\n").encode("cp1251"))
    in_tiny_chunks()
    *_, last = tables.Chunks(path, AUTOMATIC.knowing(Known({"encoding": "cp1251"})))
    assert last.text("town").iloc[-1] == "Омск"


@pytest.mark.parametrize("kind", ["float16", "timedelta64[s]"])
def test_a_large_file_is_sampled_whatever_its_types(tmp_path, in_tiny_chunks, kind):
    pd.DataFrame({"c": np.array([3, 1, 7, 2], kind)}).to_parquet(path := tmp_path / "t.parquet")
    in_tiny_chunks()
    rows = survey(path, AUTOMATIC, lambda table: tables.choose_features(table, include=["c"]))
    assert rows.features[:]["c"].argsort().tolist() == [1, 3, 0, 2]


def test_text_in_an_arrow_file_of_polars(tmp_path):
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"price": ["$1", "?", "$3"], "kind": pl.Series(list("aba"), dtype=pl.Categorical)})
    frame.write_ipc(path := tmp_path / "t.arrow")
    assert tables.read_table(path, skip_rows=2).to_dict("list") == {"price": [1, 3], "kind": ["a", "a"]}


def test_a_list_of_rows_is_no_table():
    with pytest.raises(TypeError, match="a list of paths or a frame, not a list"):
        read([[1, 2], [3, 4]])


def test_dates_stay_dates_beside_a_chunk_without_any():
    column = SpooledColumn()
    for chunk in ["2024-01-31"], [None]:
        column.append(pd.to_datetime(pd.Series(chunk)))
    assert column[:].tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


def test_a_tuple_of_paths_is_a_table(saved):
    paths = saved("x,y\n1,2\n3,5\n", "a.csv"), saved("x,y\n8,9\n", "b.csv")
    assert len(SOM((1, 2)).fit(paths).predict(paths)) == 3


def test_a_frame_with_text_to_read_and_columns_of_errors(saved):
    path = saved("x,x_err\n" + "".join(f"{n % 7}.5%,0.{n % 3 + 1}\n" for n in range(30)))
    model = train(path, errors="x_err", shape=(1, 2))
    assert model.predict(pd.read_csv(path)).tolist() == model.predict(path).tolist()


def test_a_column_of_weights_is_found_alike_in_a_frame_and_in_its_file(saved):
    path = saved("x,Row_weight\n1,1\n3,2\n8,1\n")
    for table in path, pd.read_csv(path):
        assert SOM((1, 2)).fit(table, sample_weight="row weight").features_.names == ["x"]
        with pytest.raises(ValueError, match="Did you mean 'Row_weight'"):
            SOM((1, 2)).fit(table, sample_weight="Row_wieght")
