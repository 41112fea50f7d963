"""Composites, transitions, frequencies, the Sammon projection, and their figures."""

import sys
from importlib.machinery import ModuleSpec
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.collections import QuadMesh
from scipy.spatial.distance import pdist

import somkit
from somkit import SOM, SOMClustering, metrics, plot
from somkit.cli import main
from somkit.plot.canvas import without_pyplot

LINE = SOM.from_codebook([[0], [1], [2]], (1, 3))


@pytest.fixture(autouse=True)
def detached():
    with without_pyplot():
        yield


def test_composites_are_means_over_matching_times(som, pressure):
    rain = (pressure[10:, ::2] ** 2).rename("rain").assign_attrs(units="mm").sortby("time", ascending=False)
    rain[::3, 2, 2] = np.nan
    found = metrics.composites(som, pressure, rain.chunk(time=30))
    wanted = rain.groupby(som.predict(pressure).sel(time=rain.time)).mean().reindex(unit=range(6))
    assert (found.dims, found.units) == (("row", "column", "lat", "lon"), "mm")
    assert found.values.reshape(wanted.shape) == pytest.approx(wanted.values, nan_ok=True)
    assert metrics.composites(som, pressure[:1]).notnull().any(("lat", "lon")).sum() == 1
    with pytest.raises(ValueError, match="shares no value of 'time'"):
        metrics.composites(som, pressure[:5], rain)


def test_transitions_stop_at_a_break_in_time(som, pressure):
    units, wanted = som.predict(pressure).values, np.zeros((6, 6), int)
    for before, after in [*pairwise(units[:70]), *pairwise(units[70:])]:
        wanted[before, after] += 1
    found = metrics.transitions(som, pressure)
    assert np.array_equal(found.counts, wanted) and found.breaks == 1
    assert found.persistence == pytest.approx(wanted.diagonal() / wanted.sum(axis=1))
    assert np.array_equal(metrics.transitions(som, pressure[::-1]).counts, wanted)
    members = pressure.expand_dims(member=2, axis=1)
    assert np.array_equal(metrics.transitions(som, members).counts, 2 * wanted)
    model_days = pressure.convert_calendar("noleap")
    assert np.array_equal(metrics.transitions(som, model_days).counts, wanted)
    assert metrics.frequencies(som, model_days).equals(metrics.frequencies(som, pressure))


@pytest.mark.parametrize(
    ("times", "n_pairs"),
    [
        (None, 5),
        ([1, 2, 3, 5, 6, 7], 4),
        ([1, 2, 3, 1, 2, 3], 4),
        ([1, 2, np.nan, 4, 5, 6], 3),
        (pd.date_range("2001-01", periods=6, freq="MS"), 5),
        (pd.period_range("2001-01", periods=7, freq="M").delete(2), 4),
        (["2001-01-01", "2001-01-02", None, "2001-01-04", "2001-01-05", "2001-01-06"], 3),
    ],
)
def test_breaks_in_a_table(times, n_pairs):
    assert metrics.transitions(LINE, np.zeros((6, 1)), times).counts.sum() == n_pairs


def test_a_frame_gives_its_times_and_an_empty_row_is_a_break(tmp_path):
    days = pd.date_range("2001-01-01", periods=7).delete(3)
    frame = pd.DataFrame({"x": [0, 0, 1, 2, np.nan, 2]}, days)
    som = SOM.from_codebook([[0], [1], [2]], (1, 3), feature_names=["x"])
    frame.rename_axis("day").to_csv(tmp_path / "t.csv")
    for given in [frame], [frame.assign(day=days), "day"], [tmp_path / "t.csv", "day"]:
        found = metrics.transitions(som, *given)
        assert found.counts.tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0]] and found.mean_duration[0] == 2


def test_frequencies_by_season_and_year(som, pressure):
    units = som.predict(pressure)
    for by in "season", "year", "month":
        wanted = pd.crosstab(getattr(units.time.dt, by).values, units.values, normalize="index")
        assert metrics.frequencies(som, pressure, by).to_numpy() == pytest.approx(wanted.to_numpy())
    with pytest.raises(ValueError, match="need the date"):
        metrics.frequencies(LINE, np.zeros((3, 1)))


def test_sammon_holds_a_plane_exactly_and_reports_its_stress(som):
    rng = np.random.default_rng(0)
    flat = SOM.from_codebook(rng.normal(size=(12, 2)) @ rng.normal(size=(2, 5)), (3, 4))
    assert pdist(metrics.sammon(flat)[0]) == pytest.approx(pdist(flat.codebook_), rel=1e-5)
    round_ = SOM.from_codebook(units := rng.normal(size=(12, 5)), (3, 4))
    (points, stress), apart = metrics.sammon(round_), pdist(units)

    def stress_of(points):
        return ((pdist(points) - apart) ** 2 / apart).sum() / apart.sum()

    assert stress == pytest.approx(stress_of(points))
    assert all(stress < stress_of(points + rng.normal(0, 0.01, points.shape)) for _ in range(20))
    assert metrics.sammon(SOM.from_codebook(np.ones((4, 2)), (2, 2)))[1] == 0


def test_the_panel_has_each_unit_north_up_with_one_colour_bar(som, pressure):
    ax, patterns = plot.fields(som, pressure), metrics.patterns(som)
    meshes = [mesh for mesh in ax.collections if isinstance(mesh, QuadMesh)]
    assert len(meshes) == 6 and len({mesh.norm for mesh in meshes}) == len(ax.child_axes) == 1
    assert meshes[4].get_array().filled(np.nan) == pytest.approx(patterns[1, 1].values, nan_ok=True)
    heights = meshes[4].get_coordinates()[:, 0, 1]
    assert heights[0] > heights[-1] and heights[0] < meshes[1].get_coordinates()[..., 1].min()
    assert ax.texts[4].get_text() == f"unit 4: {(som.predict(pressure) == 4).mean():.1%}"


def test_the_panel_takes_other_grids(pressure):
    stations = pressure.stack(station=("lat", "lon")).reset_index("station")
    levels = pressure.expand_dims(level=[500, 850])
    for field in (
        stations,
        pressure[:, 3].drop_vars("lat"),
        pressure[:, 3:4],
        pressure.drop_vars("lat"),
        levels,
    ):
        ax = plot.fields(SOM((1, 2), n_epochs=1).fit(field), anomalies=True)
        assert len(ax.collections) == 2 and np.isfinite(ax.get_ylim()).all()
    assert "at level = 500" in ax.get_title()


def test_coastlines_follow_the_grid_across_the_date_line(som, monkeypatch):
    shapely = pytest.importorskip("shapely")
    coast = SimpleNamespace(geometries=lambda: [shapely.LineString([(-175, 50), (0, 50)])])
    monkeypatch.setitem(sys.modules, "cartopy", SimpleNamespace(__spec__=ModuleSpec("cartopy", None)))
    feature = SimpleNamespace(COASTLINE=SimpleNamespace(with_scale=lambda _: coast))
    monkeypatch.setitem(sys.modules, "cartopy.feature", feature)
    assert plot.fields(som).lines[0].get_xdata()[:2] == pytest.approx([0.5, 1])


def test_sites_have_the_colour_of_their_cluster_or_cell():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": np.repeat([0, 9], 20) + rng.random(40), "b": rng.random(40)})
    model = SOMClustering(2).fit(frame)
    frame = frame.assign(Lon=np.arange(40.0), Lat=rng.random(40))
    for by, groups in ("cluster", model.labels_), ("place", model.som_.predict(frame)):
        dots = plot.sites(model, frame, by=by).collections[0]
        rows = np.asarray(dots.get_offsets()[:, 0], int)
        colors = np.unique(dots.get_facecolors(), axis=0, return_inverse=True)[1]
        assert np.array_equal(pd.factorize(colors)[0], pd.factorize(groups[rows])[0])
    with pytest.raises(ValueError, match="Name the two"):
        plot.sites(model, frame[["a", "b"]])


def test_the_commands_agree_with_python(som, pressure, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pressure.to_netcdf("p.nc")
    (pressure[:, ::2] * 2).to_netcdf("coarse.nc")
    assert main(["train", "p.nc", "--shape", "2x3", "-o", "m.som", "--report", "m.html"]) == 0
    assert "msl (50 of 56 cells" in capsys.readouterr().out
    page = (tmp_path / "m.html").read_text("utf-8")
    assert "Patterns of msl" in page and "By season" in page and "<script" not in page
    assert main(["map", "m.som", "p.nc", "-o", "out.nc", "--composite", "coarse.nc"]) == 0
    written, units = xr.load_dataset("out.nc"), som.predict(pressure)
    assert written.unit.equals(units) and written.msl.units == "hPa"
    assert written.msl.values == pytest.approx(metrics.patterns(som).values, nan_ok=True)
    assert written.msl_composite.shape == (2, 3, 4, 8) and written.frequency.sum() == pytest.approx(1)
    table = somkit.map_table("m.som", pressure)
    assert np.array_equal(table.unit, units) and np.array_equal(table.time, units.time)
    assert somkit.evaluate("m.som", "p.nc").quantization_error == pytest.approx(-som.score(pressure))
    assert main(["plot", "m.som", "p.nc", "--kind", "transitions", "-o", "t.png"]) == 0
    assert main(["convert", "m.som", "units.nc"]) == 0
    assert xr.load_dataarray("units.nc").equals(written.msl)


def test_a_variable_along_time_can_be_the_label(pressure):
    data = xr.Dataset({"msl": pressure, "phase": xr.where(pressure[:, 3, 3] > 1010, "high", "low")})
    model = somkit.train(data.reset_coords(drop=True), shape=(3, 3), label="phase")
    assert somkit.evaluate(model, data[{"time": slice(60)}]).scores["accuracy"] > 0.8


def test_a_target_among_like_variables_is_no_feature(pressure):
    stack = pressure[:3].assign_coords(time=["a", "b", "c"]).to_dataset("time")
    trained = somkit.train(stack, along=["lat", "lon"], target="c", shape=(2, 2))
    fitted = somkit.SOMRegressor().fit(somkit.scan_field(stack, ["lat", "lon"]), "c")
    for model in trained, fitted:
        assert list(model.som_.features_.gridded.variables) == ["a", "b"]
        assert model.predict(stack[["a", "b"]]).dims == ("lat", "lon")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"along": "day"}, "no dimension 'day'"),
        ({"columns": "sst"}, "no variable 'sst'"),
        ({"ignore": "msl"}, "No variable is left"),
        ({"sheet": "1"}, "--sheet is for tables"),
        ({"samples": "time"}, "--samples is for tables"),
        ({"report": "r.html", "no_rows": True}, "lists no rows"),
        ({"area": "cells"}, "no 'cells'"),
    ],
)
def test_options_that_do_not_fit_are_named(pressure, options, message):
    with pytest.raises(ValueError, match=message):
        somkit.train(pressure, **options)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "p.nc").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match=r"p\.nc as NetCDF"):
        SOM().fit(tmp_path / "p.nc")


def test_novelty_under_a_window_keeps_the_times(pressure):
    scores = SOM((2, 3), window=2).fit(pressure).novelty(pressure)
    xr.testing.assert_equal(scores.time, pressure.time)
