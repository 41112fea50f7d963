from pathlib import Path

import pytest

from somkit import load, metrics, read_table


def test_the_result_describes_the_saved_map(trained):
    assert trained["features"] == ["wing", "mass", "site"]
    assert trained["left_out"] == {"ring": "identifier", "species": "label"}
    assert (trained["shape"], trained["rows"], trained["rows_without_values"]) == ([4, 5], 60, 1)
    som, table = load("birds.som"), read_table("birds.csv")
    som = getattr(som, "som_", som)
    assert trained["quantization_error"] == pytest.approx(metrics.quantization_error(som, table))
    assert trained["topographic_error"] == pytest.approx(metrics.topographic_error(som, table))


def test_it_prints_the_columns_and_the_errors(somkit, birds):
    out = somkit("train birds.csv -o birds.som --ignore mass").out
    for text in ("wing", "site (2 categories)", "identifier: ring", "ignored: mass", "Topographic error"):
        assert text in out


def test_the_default_seed_is_fixed(somkit, birds):
    for name, seed in (("a", ""), ("b", ""), ("c", "--seed 1")):
        somkit(f"train birds.csv -o {name}.som --init sample {seed}")
    assert Path("a.som").read_bytes() == Path("b.som").read_bytes()
    assert (load("a.som").codebook_ != load("c.som").codebook_).any()


def test_options_reach_the_map(somkit, birds):
    somkit(
        "train birds.csv -o a.som --shape 2x3 --topology rectangular --wrap cylinder --scale none --epochs 2",
        *["--radius", "2,0.5", "--decay", "linear", "--neighborhood", "bubble", "--columns", "Mass,wing"],
    )
    som = load("a.som")
    expected = {"shape": (2, 3), "wrap": "columns", "scale": None, "n_epochs": 2, "radius": (2, 0.5)}
    assert expected.items() <= som.get_params().items()
    assert list(som.feature_names_in_) == ["mass", "wing"]
    assert somkit("info a.som --json").json["parameters"]["neighborhood"] == "bubble"


def test_info_repeats_what_train_said(somkit, trained):
    assert trained.items() <= somkit("info birds.som --json").json.items()
    assert "4 x 5 hexagonal" in somkit("info birds.som").out


def test_demo(somkit):
    assert "Quantization error" in somkit("demo here").out
    assert read_table("here/wine-mapped.csv")["unit"].nunique() > 20
    assert "exists already" in somkit("demo here").error
