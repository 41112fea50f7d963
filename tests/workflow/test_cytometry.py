"""A folder of FCS files, from raw light to shares: each step is done once, on every route."""

import shutil
from pathlib import Path

import flowio
import flowutils
import numpy as np
import pandas as pd
import pytest

import somkit
from somkit import SOM, SOMClustering, read_table
from somkit.columns.transforms import Logicle
from somkit.tables import chunks, open_table, splitting
from somkit.tables.channels import kinds_of

MARKERS = {"FITC-A": "CD3", "PE-A": "CD4", "APC-A": "CD8", "BV421-A": "CD19"}
NAMES = list(MARKERS.values())
TYPES = np.array([[1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
SPILL = np.array([[1, 0.3, 0, 0.1], [0.1, 1, 0.2, 0.1], [0, 0.1, 1, 0.2], [0.3, 0.2, 0.4, 1]])


def dyes(seed, n_cells=1200):
    rng = np.random.default_rng(seed)
    kind = rng.integers(0, len(TYPES), n_cells)
    return TYPES[kind] * rng.lognormal(9, 0.4, (n_cells, 4)) + rng.normal(0, 60, (n_cells, 4)), kind


def write(path, values, spill=SPILL, markers=MARKERS, order=slice(None), prefix=""):
    scatter = np.linspace(4e4, 9e4, len(values))
    detectors = ["Time", "FSC-A", *(prefix + name for name in MARKERS)]
    labels = ["", "", *(markers.get(name, "") for name in MARKERS)]
    events = np.column_stack([np.arange(len(values)), scatter, values])[:, order]
    keywords = {} if spill is None else {"spillover": ",".join(map(str, [4, *MARKERS, *spill.ravel()]))}
    with path.open("wb") as file:
        flowio.create_fcs(file, events.ravel(), detectors[order], labels[order], keywords)
    return path


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The files differ in their matrix, in the order of their channels, and in the markers that they name."""
    folder, weaker = tmp_path_factory.mktemp("study"), (SPILL + np.eye(4)) / 2
    write(folder / "s1.fcs", dyes(1)[0] @ SPILL, markers=MARKERS | {"PE-A": ""})
    write(folder / "s2.fcs", dyes(2)[0] @ weaker, weaker, order=slice(None, None, -1))
    write(folder / "s10.fcs", dyes(3)[0] @ SPILL, markers=MARKERS | {"APC-A": "cd-8"})
    (folder / "sheet.csv").write_text("day,file\nMonday,S2\nFriday,s10.fcs\nMonday,old/s1.fcs\nSunday,s4\n")
    return folder


@pytest.fixture(scope="module")
def model(study):
    return somkit.train(study, clusters=4)


def test_the_defaults_are_the_fields_and_find_the_populations(model, study):
    schema, mapped = model.schema, somkit.map_table(model, study)
    assert schema.names == NAMES
    assert schema.left_out == {"Time": "date or time", "FSC-A": "scatter", "source": "file name"}
    [transform] = schema.transforms
    np.testing.assert_allclose(transform.cofactors, 60, rtol=0.1)
    assert (model.grid_.shape, model.space_.scale.tolist()) == ((10, 10), [1] * 4)
    values, kinds = map(np.concatenate, zip(*map(dyes, (1, 2, 3)), strict=True))
    np.testing.assert_allclose(mapped[NAMES], values, atol=0.05)
    assert pd.crosstab(kinds, mapped["cluster"]).max(axis=1).sum() > 0.995 * len(kinds)
    by_hand = SOMClustering(4, method="consensus").fit(study)
    np.testing.assert_array_equal(by_hand.labels_, mapped["cluster"])


def test_every_route_gives_the_same_cells_the_same_units(model, study, tmp_path, monkeypatch):
    expected = somkit.map_table(model, study)["unit"]
    somkit.save(model, tmp_path / "m.som")
    somkit.map_table(model, study, output=tmp_path / "cells.parquet")
    somkit.map_table(model, study, output=tmp_path / "again")
    assert sorted(file.name for file in (tmp_path / "again").iterdir()) == ["s1.fcs", "s10.fcs", "s2.fcs"]
    for table in study, tmp_path / "cells.parquet", tmp_path / "again":
        np.testing.assert_array_equal(somkit.load(tmp_path / "m.som").som_.predict(table), expected)
    written = flowio.FlowData(tmp_path / "again" / "s1.fcs")
    np.testing.assert_array_equal(written.as_array()[:, written.pnn_labels.index("unit")], expected[:1200])
    for options in {}, {"arcsinh": 150}:
        frame = read_table(study / "s2.fcs", **options)
        np.testing.assert_array_equal(model.som_.predict(frame), expected[1200:2400])
    monkeypatch.setattr(chunks, "LARGE_BYTES", 0)
    monkeypatch.setattr(splitting, "CHUNK_CELLS", 3000)
    np.testing.assert_allclose(somkit.train(study).codebook_, model.codebook_, rtol=1e-3, atol=0.1)
    with pytest.raises(ValueError, match="also an input"):
        somkit.map_table(model, study, output=study)


def test_compensation_agrees_with_flowutils_and_takes_a_given_matrix(tmp_path):
    raw = dyes(0)[0] @ SPILL
    expected = flowutils.compensate.compensate(raw, SPILL)
    own, other = write(tmp_path / "own.fcs", raw), write(tmp_path / "other.fcs", raw, np.eye(4))
    pd.DataFrame(SPILL, list(MARKERS), list(MARKERS)).iloc[::-1].to_csv(matrix := tmp_path / "matrix.csv")
    np.testing.assert_allclose(read_table(own)[NAMES], expected, atol=0.05)
    np.testing.assert_allclose(read_table(own, compensate="none")[NAMES], raw, rtol=1e-6)
    for given in matrix, pd.DataFrame(100 * SPILL, columns=NAMES):
        np.testing.assert_allclose(read_table(other, compensate=given)[NAMES], expected, atol=0.05)
    model = somkit.train(other, compensate=matrix, shape=(3, 3))
    matrix.unlink()
    somkit.map_table(model, other, output=tmp_path / "out.fcs")
    for table in other, tmp_path / "out.fcs", read_table(other):
        np.testing.assert_allclose(model.dataset(table).raw.all_rows(), expected, atol=0.05)
    with pytest.raises(ValueError, match="into itself must be 1"):
        read_table(own, compensate=pd.DataFrame(SPILL[::-1], columns=NAMES))
    with pytest.raises(ValueError, match="no inverse"):
        read_table(write(own, raw, np.ones((4, 4))))


def test_what_another_program_has_done_is_not_done_again(model, tmp_path):
    values, path = dyes(0)[0], tmp_path / "done.fcs"
    np.testing.assert_allclose(read_table(write(path, values, prefix="Comp-"))[NAMES], values, rtol=1e-6)
    with pytest.warns(UserWarning, match="taken as compensated"):
        np.testing.assert_allclose(read_table(write(path, values))[NAMES], values, rtol=1e-6)
    assert read_table(path, compensate="always")["CD8"].min() < -1000
    with pytest.warns(UserWarning, match="have been transformed"):
        assert not somkit.train(write(path, np.arcsinh(values / 150)), shape=(3, 3)).schema.transforms
    with pytest.raises(ValueError, match="arcsinh had been applied"):
        somkit.map_table(model, path)
    write(tmp_path / "raw.fcs", values @ SPILL)
    with pytest.raises(ValueError, match=r"'done.fcs' have been transformed, unlike"):
        somkit.train(tmp_path)


def test_a_model_of_raw_values_gets_raw_values(study):
    raw = read_table(path := study / "s2.fcs", compensate="none")[NAMES]
    som = SOM((4, 4), random_state=0).fit(raw)
    for table in path, read_table(path):
        np.testing.assert_allclose(som.dataset(table).raw.all_rows(), raw, atol=0.05)
    with pytest.raises(ValueError, match="compensate='none'"):
        SOM((4, 4)).fit(raw[NAMES[:2]]).predict(read_table(path)[NAMES[:2]])


def test_a_model_of_an_earlier_release_gets_raw_values(study):
    stored = somkit.load(Path(__file__).parents[1] / "stored/0.3.0/arcsinh.som")
    options = somkit.TableOptions().for_model(stored.features_)
    assert open_table(study / "s2.fcs", options).cells.panel.applied is None
    assert not stored.features_.channels


def test_a_folder_of_one_sample_and_an_empty_file(study, tmp_path):
    shutil.copy(study / "s2.fcs", tmp_path)
    model = somkit.train(tmp_path, shape=(2, 2))
    assert somkit.group_table(model, tmp_path).groupby("source")["count"].sum().to_dict() == {"s2.fcs": 1200}
    write(tmp_path / "s3.fcs", np.empty((0, 4)))
    with pytest.raises(ValueError, match=r"s3.fcs: The file has no events"):
        somkit.train(tmp_path)


def test_included_scatter_is_scaled_and_a_transform_can_be_chosen(study):
    model = somkit.train(study / "s2.fcs", include="FSC-A", transform={"CD3": "logicle"}, shape=(3, 3))
    scales = dict(zip(model.schema.names, model.space_.scale, strict=True))
    assert (scales["CD3"], scales["FSC-A"]) == (1, pytest.approx(12**0.5 / 5e4, rel=0.01))
    assert sorted(transform.label for transform in model.schema.transforms) == ["arcsinh:noise", "logicle"]


def test_a_sheet_is_joined_by_file_name(model, study):
    table = somkit.group_table(model, study, samples=study / "sheet.csv", group="day")
    assert table.groupby("day")["count"].sum().to_dict() == {"Friday": 1200, "Monday": 2400}
    with pytest.raises(ValueError, match=r"no row for 's10.fcs'"):
        somkit.group_table(model, study, samples=pd.DataFrame({"name": ["s1", "s2"], "day": [1, 2]}))


def test_channels_are_known_by_the_instruments_names():
    mass = ["Time", "Event_length", "Center", "Residual", "Nd142Di", "CD3(110:114)Dd", "File Number"]
    reasons = ["date or time", "event length", *["Gaussian discrimination"] * 2]
    assert kinds_of(mass, "") == [*reasons, "mass", "mass", "not a measurement"]
    scatter = ["FSC-A", "SSC-B-H", "FS Lin", "SS INT LIN", "Violet SSC-A", "FSC 488/10-A"]
    assert {*kinds_of(scatter, "")} == {"scatter"}
    light = ["FL1-H", "CFSE-A", "PE-A", "Comp-APC-A", "PE-H", "APC-A"]
    assert kinds_of(light, "") == [*["fluorescence"] * 4, "pulse height or width", "has a compensated copy"]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_logicle_is_that_of_flowutils(dtype):
    values = np.sinh(np.random.default_rng(0).uniform([-3, -8], 13, (2000, 2))).astype(dtype)
    transform = Logicle.learn((0, 1), values)
    assert transform.widths[0] == 0.5 < transform.widths[1]
    values[:3] = [[0, np.nan], [1e14, -1e14], [1e-30, 1]]
    expected = [
        4.5 * flowutils.transforms.logicle(np.nan_to_num(column), None, top, 4.5, width)
        for column, top, width in zip(values.T, transform.tops, transform.widths, strict=True)
    ]
    found = transform.forward(values)
    np.testing.assert_allclose(found, np.where(np.isnan(values), np.nan, np.transpose(expected)), atol=3e-5)
    np.testing.assert_allclose(transform.inverse(found), values, rtol=1e-4, atol=0.02)
