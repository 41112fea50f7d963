import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit import load
from somkit.cli import main
from somkit.columns import chunked
from somkit.data import sampling
from somkit.io.interop import foreign
from somkit.report import page
from somkit.tables import TableOptions, chunks

N_ROWS = 2000
TRAIN = "--label kind --shape 4x5 --epochs 3 --json"


@pytest.fixture
def somkit(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with trees.csv, sorted by class, and returns its JSON or its error."""
    monkeypatch.chdir(tmp_path)
    rng, numbers = np.random.default_rng(0), np.arange(N_ROWS)
    frame = pd.DataFrame(
        rng.normal(size=(N_ROWS, 2)).round(4) + 4 * (numbers[:, None] // 500), columns=["a", "b"]
    )
    frame["kind"], frame["site"] = np.repeat(["ash", "elm", "fir", "oak"], 500), np.repeat(["N", "S"], 1000)
    frame["id"], frame["age"] = numbers, np.where(numbers == 1500, "1.5", (numbers % 7).astype(str))
    frame["note"] = np.where(numbers == 1700, "felled", (numbers % 3).astype(str))
    frame.loc[3, ["a", "b", "site", "age"]] = None
    frame.loc[[1001, 1002, 1003], ["a", "kind"]] = 30, "yew"
    frame.loc[[0, 1, 1999], "kind"] = "OAK", None, "Oak"
    frame["height"] = (3 * frame["b"]).round(2) + 1e6
    frame.to_csv("trees.csv", index=False)

    def run(command):
        status, (out, err) = (
            main([*command.split(), *["--ignore", "note,height"] * command.startswith("train")]),
            capsys.readouterr(),
        )
        return err if status else json.loads(out)

    return run


@pytest.fixture
def stream(request, monkeypatch):
    def from_now_on():
        request.getfixturevalue("small_pieces")
        request.getfixturevalue("short_stretches")
        monkeypatch.setattr(sampling, "SAMPLE_ROWS", 400)
        assert not chunks.Chunks("trees.csv", TableOptions()).is_one

    return from_now_on


def assert_same_training(facts, expected, path):
    for name in ("rows", "rows_without_values", "features", "categories", "left_out", "classes"):
        assert facts[name] == expected[name]
    for name in ("quantization_error", "topographic_error"):
        assert facts[name] == pytest.approx(expected[name])
    som, whole = load(path).som_, load("whole.som").som_
    np.testing.assert_allclose(som.codebook_, whole.codebook_, atol=1e-9)
    assert som.metadata_["hits"] == whole.metadata_["hits"]


def assert_close(found, expected):
    """Equal, but for rounding in the floats."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = ([facts[name] for name in expected] for facts in (found, expected))
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (
            pytest.approx(expected, abs=1e-6, nan_ok=True) if isinstance(expected, float) else expected
        )


@pytest.fixture
def pages(monkeypatch):
    """What each report held, before it was packed."""
    held = []
    monkeypatch.setattr(
        page, "pack", lambda data: held.append(json.loads(json.dumps(data, default=np.ndarray.tolist))) or ""
    )
    return held


@pytest.mark.parametrize(
    "purpose",
    [
        "--label kind --method vote --clusters 7",
        "--target height --method vote --clusters auto --no-rows",
        "--label kind --method vote --clusters 7 --sample-weight id",
    ],
)
def test_a_streamed_table_gives_what_it_gives_in_memory(somkit, stream, pages, purpose):
    def run_all():
        pages.clear()
        facts = [
            somkit(f"train trees.csv -o map.som --shape 4x5 --epochs 3 {purpose} --report page.html --json"),
            somkit("evaluate map.som trees.csv --json"),
            somkit("report map.som trees.csv -o page.html --show id,note --max-rows 50 --json"),
        ]
        model = load("map.som")
        by_unit = [model.predictor_._unit_answers.tolist(), model.clustering_.unit_labels_.tolist()]
        return [*facts, *by_unit, *pages, re.findall("<li>.*", Path("page.html").read_text())]

    expected = run_all()
    stream()
    assert_close(found := run_all(), expected)
    n_placed = N_ROWS - found[0]["rows_without_values"]
    assert sum(cluster["size"] for cluster in found[0]["clusters"]) == n_placed
    assert found[0]["classes"] in (None, ["ash", "elm", "fir", "oak", "yew"])


def test_a_streamed_table_gives_the_same_picture(somkit, stream):
    somkit(f"train trees.csv -o map.som {TRAIN} --method vote")
    kinds = "--kind pies", "--kind variable --column height"

    def pictures():
        for kind in kinds:
            assert not main(f"plot map.som trees.csv -o map.png --dpi 30 {kind}".split())
            yield Path("map.png").read_bytes()

    expected = list(pictures())
    stream()
    assert list(pictures()) == expected


@pytest.mark.parametrize("output", ["rows.dat", "rows.lrn", "rows.bm"])
def test_a_streamed_table_is_converted_to_the_same_bytes(somkit, stream, monkeypatch, output):
    somkit(f"train trees.csv -o map.som {TRAIN} --method vote")
    command = f"convert map.som {output} --scaled --json --table"
    somkit(f"{command} trees.csv")
    expected = Path(output).read_bytes()
    Path(output).unlink()
    stream()
    monkeypatch.setattr(foreign, "_CELLS_AT_ONCE", 700)
    assert somkit(f"{command} t*.csv")["output"] == output
    assert Path(output).read_bytes() == expected
    assert expected.count(b"\n") > N_ROWS


def test_a_label_with_countless_values_is_not_counted(somkit, stream, monkeypatch):
    stream()
    monkeypatch.setattr(chunked, "MAX_DISTINCT", 300)
    assert (
        somkit("train trees.csv -o map.som --label id --shape 3x3 --report page.html --json")["classes"]
        is None
    )
    assert "over 300 different values" in somkit("plot map.som trees.csv -o map.png --kind labels")


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_a_large_table_is_mapped_in_pieces(somkit, stream, extension):
    somkit(f"train trees.csv -o map.som {TRAIN}")
    expected = somkit(f"map map.som trees.csv -o whole.{extension} --json")
    stream()
    facts = somkit(f"map map.som trees.csv -o streamed.{extension} --json --columns a,b,site,age")
    assert (facts["rows"], facts["rows_without_values"]) == (N_ROWS, 1)
    assert facts["quantization_error"] == pytest.approx(expected["quantization_error"])
    read = getattr(pd, f"read_{extension}")
    pd.testing.assert_frame_equal(read(f"streamed.{extension}"), read(f"whole.{extension}"))


def test_a_fault_far_down_leaves_the_earlier_output(somkit, stream):
    somkit(f"train trees.csv -o map.som {TRAIN}")
    Path("trees.csv").write_text(Path("trees.csv").read_text() + "oops,1,oak,S,1,1,1,1\n")
    Path("out.parquet").write_text("earlier")
    stream()
    assert "Row 2002, column 'a'" in somkit("map map.som trees.csv -o out.parquet --json")
    assert Path("out.parquet").read_text() == "earlier"


def test_what_cannot_be_streamed_is_read_whole_or_refused(somkit, stream, monkeypatch):
    stream()
    command = "train trees.csv -o map.som --columns a,b --shape 3x3 --max-size 1900 --json"
    assert max(cluster["size"] for cluster in somkit(command)["clusters"]) <= 1900
    monkeypatch.setattr("somkit.workflow.mapping.SHEET_ROWS", 500)
    assert "An Excel sheet holds 500 rows" in somkit("map map.som trees.csv -o out.xlsx")


def test_options_that_cannot_work_say_so(somkit):
    assert "also an input" in somkit("train t*.csv -o map.som --checkpoint trees.csv")
    assert "device must be" in somkit("train trees.csv -o map.som --device gpu")


def test_a_cluster_gives_the_same_model(somkit, cluster):
    expected = somkit(f"train trees.csv -o whole.som {TRAIN}")
    frame = pd.read_csv("trees.csv", dtype={"note": str})
    frame[:900].to_parquet("part-1.parquet"), frame[900:].to_parquet("part-2.parquet")
    facts = somkit(f"train part-*.parquet -o far.som {TRAIN} --scheduler {cluster.scheduler_address}")
    assert facts["left_out"].pop("source") == "file name"
    assert_same_training(facts, expected, "far.som")


def test_a_device_gives_the_same_model(somkit):
    pytest.importorskip("torch", reason="PyTorch is not installed; it is not part of the dev extra")
    expected = somkit(f"train trees.csv -o whole.som {TRAIN}")
    assert_same_training(
        somkit(f"train trees.csv -o gpu.som {TRAIN} --device torch:cpu"), expected, "gpu.som"
    )
    facts = somkit("map gpu.som trees.csv -o out.csv --device torch:cpu --json")
    assert facts["quantization_error"] == pytest.approx(expected["quantization_error"])


def test_a_killed_run_ends_with_the_same_file(somkit):
    command = "train trees.csv --shape 4x5 --epochs 150 --json -o"
    somkit(f"{command} whole.som")
    again = f"{command} map.som --checkpoint run.checkpoint"
    with subprocess.Popen(
        [sys.executable, "-m", "somkit", *again.split(), "--ignore", "note,height"]
    ) as process:
        while process.poll() is None and not Path("run.checkpoint").exists():
            time.sleep(0.002)
        process.kill()
    assert not Path("map.som").exists()
    assert "other options: random_state" in somkit(f"{again} --seed 1")
    somkit(again)
    assert Path("map.som").read_bytes() == Path("whole.som").read_bytes()


def test_a_cluster_takes_the_weights(somkit, cluster):
    command = "train trees.csv --columns a,b --sample-weight id --shape 4x5 --epochs 3 --json"
    expected = somkit(f"{command} -o whole.som")
    facts = somkit(f"{command} -o map.som --scheduler {cluster.scheduler_address}")
    assert facts["quantization_error"] == pytest.approx(expected["quantization_error"])
    np.testing.assert_allclose(load("map.som").codebook_, load("whole.som").codebook_, atol=1e-9)
