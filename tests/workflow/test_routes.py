"""One contract: the same awkward table gives the same model and the same answers by every route."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import somkit
from somkit import SOM, SOMClassifier
from somkit.cli import main

dd = pytest.importorskip("dask.dataframe")

OPTIONS = {"label": "kind", "clusters": 3, "shape": (5, 4), "missing": [-200, "?"], "include": "day"}
COMMAND = "--label kind --clusters 3 --shape 5x4 --missing=-200 --missing ? --include day"
ANSWERS = ["unit", "distance", "prediction", "probability", "cluster", "novelty"]


def awkward(n_rows=240):
    """As its file has it, cell by cell. What tells how to read a column comes only in the last rows."""
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=n_rows)
    signal = np.exp(3 + 2 * kind + rng.normal(0, 0.4, n_rows)).round(1)
    table = pd.DataFrame(
        {
            "signal": signal.astype(str),
            "gas": np.where(rng.random(n_rows) < 0.15, "-200", rng.normal(kind, 0.3).round(2).astype(str)),
            "depth": np.where(
                np.arange(n_rows) == n_rows - 2, "?", rng.normal(-kind, 0.5).round(2).astype(str)
            ),
            "day": (
                pd.Timestamp("2024-01-01") + pd.to_timedelta(40 * kind + rng.integers(30, size=n_rows), "D")
            ),
            "region": np.array(["EU", "APAC", "LATAM"])[(kind + (rng.random(n_rows) < 0.2)) % 3],
            "kind": np.array(["ant", "bee", "fly"])[kind],
        }
    )
    return table.assign(day=table.day.dt.strftime("%Y-%m-%d"))


@pytest.fixture(scope="module", params=[{"arcsinh": 5}, {"transform": "signal=log"}], ids=["arcsinh", "log"])
def world(request, tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("routes"), awkward()
    table.to_csv(path := folder / "table.csv", index=False)
    (folder / "parts").mkdir()
    for number in range(12):  # part.10 comes after part.9
        table[20 * number : 20 * number + 20].to_csv(folder / "parts" / f"part.{number}.csv", index=False)
    model = somkit.train(path, output=folder / "model.som", **OPTIONS, **request.param)
    return folder, request.param, model, somkit.map_table(model, path)[ANSWERS]


def tiny_chunks(monkeypatch):
    monkeypatch.setattr("somkit.tables.chunks.LARGE_BYTES", 0)
    monkeypatch.setattr("somkit.tables.splitting.CHUNK_BYTES", 1500)


def same(found, expected):
    pd.testing.assert_frame_equal(
        found[ANSWERS].reset_index(drop=True), expected, check_dtype=False, atol=1e-4
    )


@pytest.mark.parametrize("route", ["text frame", "pandas", "polars", "folder", "chunks", "command"])
def test_training_by_any_route_gives_the_same_model(world, route, monkeypatch, tmp_path):
    folder, extra, model, expected = world
    path = folder / "table.csv"
    if route == "command":
        more = [f"--{name}={value}" for name, value in extra.items()]
        assert main(["train", str(path), "-o", str(tmp_path / "m.som"), *COMMAND.split(), *more]) == 0
        found = somkit.load(tmp_path / "m.som")
    else:
        if route == "chunks":
            tiny_chunks(monkeypatch)
        frames = {"text frame": awkward(), "pandas": pd.read_csv(path), "polars": pl.from_pandas(awkward())}
        found = somkit.train(
            (frames | {"folder": folder / "parts", "chunks": path})[route], **OPTIONS, **extra
        )
    np.testing.assert_allclose(found.codebook_, model.codebook_, rtol=1e-6)
    assert found.summary_.verdict == model.summary_.verdict
    same(somkit.map_table(found, path), expected)


@pytest.mark.parametrize("route", ["pandas", "polars", "folder", "chunks", "command"])
def test_mapping_by_any_route_gives_the_same_rows(world, route, monkeypatch, tmp_path):
    folder, _, model, expected = world
    path = folder / "table.csv"
    if route == "command":
        assert main(["map", str(folder / "model.som"), str(path), "-o", str(tmp_path / "out.csv")]) == 0
        return same(pd.read_csv(tmp_path / "out.csv"), expected)
    if route == "chunks":
        tiny_chunks(monkeypatch)
    tables = {
        "pandas": pd.read_csv(path)[::-1],
        "polars": pl.from_pandas(awkward()),
        "folder": folder / "parts",
    }
    mapped = somkit.map_table(model, tables.get(route, path))
    same(mapped.sort_index(), expected)
    if route == "folder":
        assert mapped.source.tolist() == [f"part.{row // 20}.csv" for row in range(240)]


@pytest.mark.parametrize(
    "route", ["array", "pandas", "polars", "read_table", "read_table again", "file", "scan", "folder", "dask"]
)
def test_a_loaded_model_predicts_what_map_writes(world, route):
    folder, extra, _, expected = world
    model, path = somkit.load(folder / "model.som"), folder / "table.csv"
    again = {"missing": [-200, "?"], "arcsinh": extra.get("arcsinh")}
    typed = pd.read_csv(path, na_values="?", parse_dates=["day"])
    days = (typed.day - pd.Timestamp(0)).dt.days
    rows = {
        "array": lambda: typed.assign(day=days).drop(columns="kind").to_numpy(),
        "pandas": lambda: pd.read_csv(path).iloc[:, ::-1],
        "polars": lambda: pl.from_pandas(typed),
        "read_table": lambda: somkit.read_table(path),
        "read_table again": lambda: somkit.read_table(path, **again).drop(columns="kind"),
        "file": lambda: path,
        "scan": lambda: somkit.scan_table(path, **again),
        "folder": lambda: folder / "parts",
        "dask": lambda: dd.from_pandas(pd.read_csv(path), 3),
    }[route]()
    np.testing.assert_array_equal(model.predict(rows), expected.prediction)
    np.testing.assert_array_equal(model.som_.predict(rows), expected.unit)
    np.testing.assert_array_equal(model.clustering_.predict(rows), expected.cluster)
    np.testing.assert_allclose(np.asarray(model.novelty(rows)), expected.novelty, atol=1e-4)


def test_evaluate_gives_what_the_command_prints(world, capsys):
    folder, _, model, _ = world
    assert main(["evaluate", str(folder / "model.som"), str(folder / "parts"), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    with pytest.warns(UserWarning, match="training rows"):
        found = somkit.evaluate(model, pd.read_csv(folder / "table.csv"))
    assert (found.verdict, found.scores["accuracy"]) == (printed["verdict"], printed["scores"]["accuracy"])
    assert found.quantization_error == pytest.approx(printed["quantization_error"])
    assert found.quantization_error == pytest.approx(model.summary_.quantization_error)


def test_rows_that_had_the_arcsinh_are_never_given_it_twice(tmp_path):
    rng = np.random.default_rng(0)
    cells = pd.DataFrame(np.exp(rng.normal(rng.choice([3, 8], (300, 4)), 0.5)), columns=list("abcd"))
    cells.to_csv(path := tmp_path / "cells.csv", index=False)
    model, twice = somkit.train(cells, arcsinh=150), somkit.read_table(path, arcsinh=150)
    np.testing.assert_array_equal(somkit.map_table(model, twice).unit, model.predict(cells))
    for untagged in twice.to_numpy(), np.arcsinh(cells / 150):
        with pytest.raises(ValueError, match="arcsinh had been applied"):
            model.predict(untagged)
    with pytest.warns(UserWarning, match="arcsinh had been applied"):
        model.predict(twice.to_numpy()[:1])
    own = SOM((3, 3)).fit(twice)  # a map that was fitted on transformed rows takes transformed rows
    np.testing.assert_array_equal(own.predict(twice), own.predict(twice.to_numpy()))


@pytest.mark.parametrize("by_name", [True, False])
def test_a_shuffled_dask_frame_keeps_each_label_with_its_row(by_name):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(1200, 2)), columns=["a", "b"])
    labels = pd.DataFrame({"key": rows.index, "y": rows.a > 0}).sample(
        frac=1, random_state=0, ignore_index=True
    )
    merged = dd.from_pandas(rows.assign(key=rows.index), 6).merge(dd.from_pandas(labels, 6), on="key")
    for _ in range(3):
        X, y = (merged[["a", "b", "y"]], "y") if by_name else (merged[["a", "b"]], merged.y)
        data = SOM((2, 2)).fit(rows).dataset(X, y)
        np.testing.assert_array_equal(data.source().all_rows()[:, 0] > 0, data.y)
    assert SOMClassifier(SOM((5, 5))).fit(X, y).score(rows, rows.a > 0) > 0.95


def test_keywords_are_the_commands_options_or_the_maps_parameters():
    table = awkward()
    one = somkit.train(
        table, shape="3x3", epochs=4, radius="2,1", weight="gas=2", ignore="day,kind", scale="none"
    )
    other = somkit.train(
        table,
        shape=(3, 3),
        n_epochs=4,
        radius=(2, 1),
        feature_weights={"gas": 2},
        ignore=["day", "kind"],
        scale=None,
    )
    np.testing.assert_array_equal(one.codebook_, other.codebook_)
    assert (one.predictor_, one.clustering_, one.som_.scale) == (None, None, None)
    with pytest.raises(TypeError, match="no option 'cluster'"):
        somkit.train(table, cluster=3)


def test_a_label_that_means_none(tmp_path):
    table = awkward().assign(kind=lambda rows: np.where(rows.index % 3, -1, rows.kind == "ant"))
    with pytest.warns(UserWarning, match="--unlabelled=-1"):
        assert len(somkit.train(table, label="kind", shape=(3, 3)).classes_) == 3
    model = somkit.train(table, label="kind", shape=(3, 3), unlabelled=-1)
    assert model.classes_.tolist() == ["0", "1"]
    assert somkit.evaluate(model, table[:90]).scores["rows"] == 30
