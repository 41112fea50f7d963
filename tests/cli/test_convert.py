from pathlib import Path

import numpy as np
import pytest

from somkit import load, read_table


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("model", "rows"), [("a.cod", "a.dat"), ("a.wts", "a.lrn")])
def test_following_the_note_gives_the_same_winners(somkit, birds, model, rows, metric):
    somkit(f"train birds.csv -o a.som --shape 4x5 --metric {metric}")
    somkit("map a.som birds.csv -o expected.csv")
    assert "convert --scaled" in somkit(f"convert a.som {model}").err
    somkit(f"convert a.som {model} --scaled")
    somkit(f"convert a.som -o {rows} --scaled --table birds.csv")
    somkit(f"map {model} {rows} -o found.csv")
    expected, found = (read_table(f"{name}.csv")["unit"].drop(3) for name in ("expected", "found"))
    assert found.tolist() == expected.tolist()


def test_labels_follow_the_rows(somkit, birds, trained):
    somkit("convert birds.som a.dat --table birds.csv")
    assert read_table("a.dat")["label"].tolist() == birds["species"].tolist()


def test_a_label_has_one_spelling(somkit, birds, trained):
    birds.assign(species=birds["species"].str.upper().where(birds.index % 5 == 0, birds["species"])).to_csv(
        "b.csv"
    )
    somkit("convert birds.som a.dat --table b.csv")
    assert read_table("a.dat")["label"].tolist() == birds["species"].tolist()


def test_winners_keep_the_keys_of_esom_data(somkit):
    Path("a.wts").write_text("%2 3\n%1\n0\n1\n2\n3\n4\n5\n")
    Path("a.lrn").write_text("%3\n%2\n%9 1\n%Key x\n10 2.1\n20 NaN\n30 3\n")
    somkit("convert a.wts a.bm --table a.lrn")
    assert Path("a.bm").read_text() == "%2 3\n%2\n10\t0\t2\n30\t1\t0\n"
    assert "need --table" in somkit("convert a.wts a.bm").error


def test_the_grid_of_an_imported_map_can_be_stated(somkit):
    Path("a.wts").write_text("%2 2\n%1\n0\n1\n2\n3\n")
    somkit("convert a.wts a.som --wrap torus --topology hexagonal")
    som = load("a.som")
    assert (som.grid_.wrap, som.grid_.topology) == (True, "hexagonal")
    np.testing.assert_array_equal(som.codebook_.ravel(), range(4))
    assert "knows its grid" in somkit("convert a.som b.som --wrap none").error
    assert "Cannot tell the format" in somkit("convert a.som a.png").error
