"""Gridded data in: samples, masks, scales, areas and grids."""

import pickle

import numpy as np
import pytest
import xarray as xr

import somkit
from somkit import SOM, SOMClassifier, SOMClustering, metrics
from somkit.data import field_rows


def naive_winners(patterns, field, weights):
    squares = ((field - patterns) ** 2 * weights).sum(("lat", "lon"))
    return squares.stack(unit=("row", "column")).argmin("unit")


def test_winners_are_those_of_the_area_weighted_distance(som, pressure):
    units, patterns = som.predict(pressure), metrics.patterns(som)
    assert (units.dims, units.name, som.n_features_in_) == (("time",), "unit", 50)
    assert units.equals(naive_winners(patterns, pressure, np.cos(np.radians(pressure.lat))))
    areas = np.cos(np.radians(pressure.lat)).broadcast_like(pressure[0]).where(pressure[0].notnull())
    nearest = ((pressure - patterns) ** 2 * areas).sum(("lat", "lon")).min(("row", "column"))
    variance = (pressure.var("time") * areas).sum()
    assert som.winners(pressure)[1][:, 0] ** 2 == pytest.approx((nearest / variance).values)
    assert patterns.dims == ("row", "column", "lat", "lon")
    assert (patterns.name, patterns.units, patterns.lat.units) == ("msl", "hPa", "degrees_north")
    assert (patterns.isnull() == pressure.isnull().all("time")).all()


def test_the_area_can_be_given_or_left_out(pressure):
    for area, weights in (False, 1), (pressure.lon - 140, pressure.lon - 140):
        som = SOM((2, 3)).fit(somkit.scan_field(pressure, area=area))
        assert som.predict(pressure).equals(naive_winners(metrics.patterns(som), pressure, weights))
    with pytest.raises(ValueError, match="squared"):
        SOM(feature_weights=np.cos(np.radians(pressure.lat))).fit(pressure)


def test_areas_of_uneven_holed_and_curvilinear_grids(pressure):
    def areas(field):
        return SOM((1, 2), n_epochs=0).fit(field.fillna(1000)).features_.gridded.areas.reshape(7, -1)

    cosine = np.cos(np.radians(pressure.lat.values))[:, None]
    for lon, widths in (
        ([0, 10, 20, 30, 320, 330, 340, 350], 1),
        ([0, 1, 2, 3, 6, 9, 12, 15], [1] * 4 + [3] * 4),
    ):
        wanted = cosine * widths * np.ones(8)
        assert areas(pressure.assign_coords(lon=lon)) == pytest.approx(wanted / wanted.mean())
    lat, lon = (one.rename(lat="y", lon="x").variable for one in xr.broadcast(pressure.lat, pressure.lon))
    curved = pressure.drop_vars(["lat", "lon"]).rename(lat="y", lon="x")
    assert areas(curved.assign_coords(nav_lat=lat, nav_lon=lon)) == pytest.approx(areas(pressure), rel=0.01)
    stations = pressure.stack(station=("lat", "lon")).reset_index("station")
    assert (areas(stations) == 1).all()


def test_several_variables_are_balanced_and_each_keeps_one_scale(pressure):
    rain = (
        np.exp(pressure.isel(lat=slice(3, 5)) / 5 - 200).rename(lat="y", lon="x").drop_vars(["y", "x"]) / 1e6
    )
    data = xr.Dataset({"msl": pressure, "rain": rain, "index": pressure.mean(("lat", "lon"))})
    som = SOM((2, 3)).fit(data)
    field = som.features_.gridded
    variances = som.dataset(data).raw.all_rows().var(axis=0) * som.space_.scale**2
    assert variances[field.spans["msl"]].sum() == pytest.approx(variances[field.spans["rain"]].sum())
    assert np.ptp(som.space_.scale[field.spans["rain"]]) == 0 and not som.features_.transforms
    assert list(metrics.patterns(som)) == ["msl", "rain"] and list(som.features_.left_out) == ["index"]
    scale = SOM((2, 3), layers={"rain": {"weight": 4}}).fit(data).space_.scale
    assert scale / som.space_.scale == pytest.approx(np.repeat([1, 2], [50, 16]))
    alone = SOM((2, 3), feature_weights={"rain": 0}).fit(data)
    assert alone.predict(data).equals(alone.predict(data.assign(rain=rain * 0)))


def test_the_standard_scale_is_by_cell(pressure):
    som = SOM((2, 3), scale="standard").fit(pressure)
    weights = np.cos(np.radians(pressure.lat)) / pressure.fillna(0).var("time").where(lambda v: v > 0)
    assert som.predict(pressure).equals(naive_winners(metrics.patterns(som), pressure, weights))


@pytest.mark.parametrize("route", ["dask", "netcdf", "files", "zarr", "disk", "transposed", "code"])
def test_every_route_gives_one_map(som, pressure, route, tmp_path, monkeypatch):
    monkeypatch.setattr(field_rows, "BLOCK_CELLS", 1000)
    monkeypatch.chdir(tmp_path)
    if route == "netcdf":
        pressure.to_netcdf(given := "p.nc")
    elif route == "files":
        pressure[:70].to_netcdf("b.nc"), pressure[70:].to_netcdf("a.nc")
        given = "*.nc"
    elif route == "zarr":
        pressure.to_zarr(given := "store", consolidated=False)
    elif route == "code":
        given = somkit.scan_field(pressure.fillna(-1), missing=-1)
    else:
        monkeypatch.setattr(field_rows, "MOST_BYTES_IN_MEMORY", 0 if route == "disk" else 1 << 30)
        given = pressure.transpose("lat", "time", "lon") if route == "transposed" else pressure.chunk(time=25)
    other = SOM((2, 3)).fit(given)
    assert other.codebook_ == pytest.approx(som.codebook_, rel=1e-12)
    assert other.predict(given).equals(som.predict(pressure))


def test_an_undeclared_fill_value_is_missing_and_the_input_stays(pressure):
    pressure[5:9, 4, 4] = np.nan
    filled = pressure.fillna(-999)
    with pytest.warns(UserWarning, match="-999 lies far"):
        som = SOM((2, 3)).fit(filled)
    assert np.array_equal(som.codebook_, SOM((2, 3)).fit(pressure).codebook_)
    assert som.predict(filled).equals(som.predict(pressure)) and filled.notnull().all()


def test_a_cell_or_a_sample_may_be_missing_at_times(pressure):
    pressure[:100, 6, 7] = pressure[3] = np.nan
    som = SOM((2, 3)).fit(pressure)
    assert som.n_features_in_ == 50 and np.flatnonzero(som.predict(pressure) < 0).tolist() == [3]


def test_samples_along_other_dimensions(som, pressure):
    members = xr.concat([pressure, pressure[::-1].assign_coords(time=pressure.time)], "member")
    units = som.predict(members)
    assert units.dims == ("member", "time") and np.array_equal(units[1][::-1], som.predict(pressure))
    assert som.predict(pressure[7]).item() == units[0, 7]
    regions = SOM((2, 2)).fit_predict(somkit.scan_field(pressure, ["lat", "lon"]))
    assert ((regions < 0) == pressure.isnull().all("time")).all()
    with pytest.raises(ValueError, match="--along"):
        SOM().fit(pressure.drop_vars("time").rename(time="case"))


def test_a_plain_matrix_stays_a_table():
    matrix = np.random.default_rng(0).normal(size=(40, 3)) * [1, 10, 100]
    som = SOM((2, 2)).fit(xr.DataArray(matrix))
    assert np.array_equal(som.codebook_, SOM((2, 2)).fit(matrix).codebook_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda field: field.assign_coords(lon=field.lon - 360), "coordinate 'lon'.*-210"),
        (lambda field: field.assign_coords(lat=field.lat + 0.5), "coordinate 'lat'"),
        (lambda field: field.isel(lat=slice(1, None)), "coordinate 'lat'.*6 values"),
        (lambda field: field.rename(lon="longitude"), "dimension 'lon'"),
        (lambda field: field.assign_attrs(units="Pa"), "'Pa'.*'hPa'"),
        (lambda field: xr.Dataset({"u": field, "v": field}), "needs 'msl'"),
        (lambda field: field[:0], "no samples"),
        (lambda field: field.values, "pass a DataArray"),
    ],
)
def test_another_grid_is_refused_by_name(som, pressure, change, message):
    with pytest.raises(ValueError, match=message):
        som.predict(change(pressure))


def test_the_same_grid_in_another_order_or_precision_fits(som, pressure):
    turned = pressure.sortby("lat").roll(lon=3, roll_coords=True).transpose("lon", "time", "lat")
    assert som.predict(turned.assign_coords(lat=turned.lat + 1e-5)).equals(som.predict(pressure))


def test_a_stored_model_keeps_its_grid(pressure, tmp_path):
    levels = xr.concat([pressure, pressure * 2], xr.Variable("level", ["low", "high"]))
    somkit.save(som := SOM((2, 3)).fit(levels), tmp_path / "m.som")
    for copy in somkit.load(tmp_path / "m.som"), pickle.loads(pickle.dumps(som)):
        assert copy.predict(levels).identical(som.predict(levels))
        assert metrics.patterns(copy).identical(metrics.patterns(som))


def test_other_estimators_answer_with_coordinates(som, pressure):
    high = (pressure[:, 3, 3] > 1010).drop_vars(["lat", "lon"])
    classifier = SOMClassifier().fit(pressure, high)
    assert (classifier.predict(pressure) == high).mean() > 0.8
    assert classifier.predict_proba(pressure).dims == ("time", "class")
    assert SOMClustering(2).fit_predict(pressure).name == "cluster"
    assert som.novelty(pressure).dims == som.transform(pressure).sel(axis="x").dims == ("time",)
    with pytest.raises(ValueError, match="time"):
        SOMClassifier().fit(pressure, high[::-1])
