import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit import load
from somkit.cli import main
from somkit.formats.tables import pieces, scanning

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
    frame.to_csv("trees.csv", index=False)

    def run(command):
        status, (out, err) = (
            main([*command.split(), *["--ignore", "note"] * command.startswith("train")]),
            capsys.readouterr(),
        )
        return err if status else json.loads(out)

    return run


@pytest.fixture
def stream(request, monkeypatch):
    def from_now_on():
        request.getfixturevalue("small_pieces")
        monkeypatch.setattr(scanning, "SAMPLE_ROWS", 400)
        assert pieces.is_large(Path("trees.csv"))

    return from_now_on


def assert_same_training(facts, expected, path):
    for name in ("rows", "rows_without_values", "features", "categories", "left_out", "classes"):
        assert facts[name] == expected[name]
    for name in ("quantization_error", "topographic_error"):
        assert facts[name] == pytest.approx(expected[name])
    som, whole = load(path).som_, load("whole.som").som_
    np.testing.assert_allclose(som.codebook_, whole.codebook_, atol=1e-9)
    assert som.metadata_["hits"] == whole.metadata_["hits"]


def test_a_large_table_is_trained_on_in_pieces(somkit, stream):
    expected = somkit(f"train trees.csv -o whole.som {TRAIN}")
    stream()
    facts = somkit(f"train trees.csv -o streamed.som {TRAIN} --clusters 4 --report page.html")
    assert_same_training(facts, expected, "streamed.som")
    assert (facts["rows"], facts["rows_without_values"], facts["sample_rows"]) == (N_ROWS, 1, 400)
    assert facts["cross_validation"]["score"] > 0.95
    assert "a sample of 400 of its 2,000 rows" in Path("page.html").read_text()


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
    Path("trees.csv").write_text(Path("trees.csv").read_text() + "oops,1,oak,S,1,1,1\n")
    Path("out.parquet").write_text("earlier")
    stream()
    assert "Row 2002, column 'a'" in somkit("map map.som trees.csv -o out.parquet --json")
    assert Path("out.parquet").read_text() == "earlier"


def test_what_needs_one_file_says_so(somkit):
    assert "single file" in somkit("train t*.csv -o map.som --max-size 900")
    assert "also an input" in somkit("train t*.csv -o map.som --checkpoint trees.csv")
    assert "device must be" in somkit("train trees.csv -o map.som --device gpu")


def test_a_cluster_gives_the_same_model(somkit, cluster):
    expected = somkit(f"train trees.csv -o whole.som {TRAIN}")
    frame = pd.read_csv("trees.csv", dtype={"note": str})
    frame[:900].to_parquet("part-1.parquet"), frame[900:].to_parquet("part-2.parquet")
    facts = somkit(f"train part-*.parquet -o far.som {TRAIN} --scheduler {cluster.scheduler_address}")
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
    with subprocess.Popen([sys.executable, "-m", "somkit", *again.split(), "--ignore", "note"]) as process:
        while process.poll() is None and not Path("run.checkpoint").exists():
            time.sleep(0.002)
        process.kill()
    assert not Path("map.som").exists()
    assert "other options: random_state" in somkit(f"{again} --seed 1")
    somkit(again)
    assert Path("map.som").read_bytes() == Path("whole.som").read_bytes()
