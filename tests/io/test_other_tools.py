import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somkit import SOM, load, metrics, read_table, save
from somkit.io.interop import esom, som_pak

UNITS = "0 0\n1 0\n2 0\n0 1\n1 1\n2 1\n"  # each unit holds its own (x, y)


def loaded(path, content):
    path.write_text(content)
    return load(path)


def test_som_pak_has_x_first_and_fastest(tmp_path):
    content = "2 hexa 3 2 bubble\n#n x y\n" + UNITS.replace("2 0\n", "2 0 # dove\n")
    som = loaded(tmp_path / "a.COD", content.replace("#n", "# seed 1\n#n"))
    assert (som.grid_.shape, som.grid_.topology, som.neighborhood) == ((2, 3), "hexagonal", "bubble")
    assert som.predict(pd.DataFrame({"y": [0, 1], "x": [2, 0]})).tolist() == [2, 3]
    save(som, tmp_path / "b.cod")
    assert (tmp_path / "b.cod").read_text().replace(".0", "") == content


@pytest.mark.parametrize("header", ["%2 3\n%2\n", "% 2 3\n% 2\n%1\t1\n", "%2 3\n%2\n%1\t1\n%x\ty\n"])
def test_esom_has_rows_first_and_columns_fastest(tmp_path, header):
    som = loaded(tmp_path / "a.wts", header + UNITS)
    assert (som.grid_.shape, som.grid_.topology, som.grid_.wrap) == ((2, 3), "rectangular", False)
    np.testing.assert_array_equal(som.codebook_, som.grid_.positions)
    assert hasattr(som, "feature_names_in_") == ("x" in header)


def test_esom_comments_tell_of_a_torus_and_another_distance(tmp_path):
    comments = "# g = databionics.esom.grid.ToroidEuclideanGrid\n# d = cor\n"
    with pytest.warns(UserWarning, match="distance 'cor'"):
        assert loaded(tmp_path / "a.wts", comments + "%2 3\n%2\n" + UNITS).grid_.wrap is True


@pytest.mark.parametrize("name", ["a.cod", "a.wts"])
@pytest.mark.parametrize("shape", [(2, 5), (5, 2), (1, 1)])
@pytest.mark.parametrize("n_features", [1, 3])
def test_a_plain_map_loses_nothing(tmp_path, name, shape, n_features):
    codebook = np.random.default_rng(0).normal(size=(np.prod(shape), n_features)) * 1e-7
    with warnings.catch_warnings(action="error"):
        save(SOM.from_codebook(codebook, shape, topology="rectangular"), tmp_path / name)
    back = load(tmp_path / name)
    assert back.grid_.shape == shape
    np.testing.assert_array_equal(back.codebook_, codebook)


def test_each_loss_is_named(tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 2)) * [1, 50]
    with pytest.warns(UserWarning) as caught:
        save(SOM((2, 3), wrap=True).fit(X), tmp_path / "a.wts")
    for warning, loss in zip(caught, ["scaling", "wrapping", "rectangular"], strict=True):
        assert loss in str(warning.message)


def test_the_examples_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "other-tools.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert "from_codebook" in "".join(examples)
    exec("\n".join(examples), {})


def test_u_matrix_and_codebook_tables(tmp_path):
    codebook = np.random.default_rng(0).normal(size=(6, 2))
    som = SOM.from_codebook(codebook, (2, 3), feature_names=["unit", "=y"])
    save(som, tmp_path / "a.umx")
    assert (tmp_path / "a.umx").read_text().startswith("%2 3\n")
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "a.umx", comments="%"), metrics.u_matrix(som))
    save(som, tmp_path / "a.csv")
    table = read_table(tmp_path / "a.csv")
    assert list(table) == ["som_unit", "row", "column", "unit", "'=y"]
    np.testing.assert_array_equal(table.iloc[5], [5, 1, 2, *codebook[5]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.cod", "2\n" + UNITS, "starts with a line like"),
        ("a.cod", "2 hexa 3 3 bubble\n" + UNITS, "3 x 3 units, but the file has 6"),
        ("a.cod", "2 hexa 0 0 bubble\n", "shape"),
        ("a.cod", "2 rect 3 2 bubble\n" + UNITS.replace("2 1", "2 x"), "Component 2"),
        ("a.cod", "2 rect 3 2 bubble\n" + UNITS[:-3], "Row 7 has 1 values"),
        ("a.cod", "999999999999 rect 3 2 bubble\n" + UNITS, "limit"),
        ("a.wts", UNITS, "starts with '%rows columns'"),
        ("a.wts", "%2 3\n%3\n" + UNITS, "Row 3 has 2 values"),
        ("a.wts", "%2 3\n%2\n" + UNITS.replace("2 1", "2 inf"), "Component 2"),
    ],
)
def test_damaged_maps(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        loaded(tmp_path / name, content)


@pytest.mark.parametrize(("write", "line"), [(esom.write_bm, "8\t0\t1"), (esom.write_lrn, "8\t1.0")])
def test_keys_are_written_as_whole_numbers(tmp_path, write, line):
    rows = np.array([[0.0], [1.0]])
    write(SOM.from_codebook(rows, (1, 2)), rows, tmp_path / "rows", keys=np.array([7.0, 8.0]))
    assert (tmp_path / "rows").read_text().splitlines()[-1] == line


@pytest.mark.parametrize("count", [1, 3])
def test_each_row_needs_one_key_or_label(tmp_path, count):
    rows = np.array([[0.0], [1.0]])
    for write, name in ((esom.write_bm, "keys"), (esom.write_lrn, "keys"), (som_pak.write_dat, "labels")):
        with pytest.raises(ValueError, match=f"{count} {name} for 2 rows"):
            write(SOM.from_codebook(rows, (1, 2)), rows, tmp_path / "rows", **{name: ["1"] * count})


def test_scaled_exports_keep_their_winners_in_float32(tmp_path):
    rng = np.random.default_rng(0)
    X = np.column_stack([1.7e9 + rng.uniform(0, 600, 300), rng.normal(size=300)])
    som = SOM((4, 5), scale="standard", random_state=0).fit(X)
    with pytest.warns(UserWarning, match="transformed columns"):
        save(som, tmp_path / "a.cod", scaled=True)
    som_pak.write_dat(som, X, tmp_path / "a.dat", scaled=True)
    units, rows = (np.loadtxt(tmp_path / name, np.float32, skiprows=1) for name in ("a.cod", "a.dat"))
    np.testing.assert_array_equal(((rows[:, None] - units) ** 2).sum(axis=2).argmin(axis=1), som.predict(X))
    with pytest.warns(UserWarning, match="float32.*--scaled"):
        save(SOM.from_codebook(som.codebook_, (4, 5)), tmp_path / "a.cod")


def test_lines_stay_short_enough_for_som_pak(tmp_path):
    codebook = np.random.default_rng(0).normal(size=(2, 7000))
    save(SOM.from_codebook(codebook[:, :3500], (1, 2)), path := tmp_path / "a.cod")
    assert max(map(len, path.read_text().splitlines())) < 50_000
    np.testing.assert_allclose(load(path).codebook_, codebook[:, :3500], rtol=2**-24)
    with pytest.warns(UserWarning, match="too few for 7,000 columns"):
        save(SOM.from_codebook(codebook, (1, 2)), path)
