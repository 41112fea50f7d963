"""Rasters: pixels are rows, and the answer has the scene's shape and georeference."""

import numpy as np
import pytest
import rasterio
import xarray as xr
from rasterio.transform import Affine

import somkit
from somkit import SOM, SOMClassifier, SOMClustering, plot
from somkit.cli import main
from somkit.plot.canvas import without_pyplot
from somkit.tables import chunks, splitting

PLACE = {"crs": "EPSG:32616", "transform": Affine(30, 0, 500_000, 0, -30, 4_500_000)}
COVER = np.arange(40 * 24).reshape(40, 24) // 8 % 3


@pytest.fixture
def cube():
    """Three kinds of cover in stripes, and no data in the top lines."""
    rng = np.random.default_rng(0)
    values = (rng.integers(100, 900, (3, 4))[COVER] + rng.integers(0, 30, (40, 24, 4))).astype(float)
    values[:18] = np.nan
    return values


def write(path, cube, nodata):
    size = dict(zip(("height", "width", "count"), cube.shape, strict=True))
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16}
    with rasterio.open(path, "w", dtype="int16", nodata=nodata, **size, **tiles, **PLACE) as scene:
        scene.write(np.nan_to_num(cube, nan=nodata).transpose(2, 0, 1))
    return str(path)


def test_an_array_of_bands_gives_a_raster(cube):
    pixels = cube.reshape(-1, 4)
    wanted = SOM((3, 3)).fit_predict(pixels).reshape(40, 24)
    assert np.array_equal(SOM((3, 3)).fit(cube).predict(cube), wanted)
    assert np.array_equal(SOM((3, 3)).fit_predict(np.ma.masked_equal(np.nan_to_num(cube), 0)), wanted)
    labelled = SOM((3, 3)).fit_predict(xr.DataArray(cube.transpose(2, 0, 1), dims=("band", "y", "x")))
    assert labelled.dims == ("y", "x") and np.array_equal(labelled, wanted)
    assert SOMClustering(3).fit_predict(cube).shape == (40, 24)
    assert np.array_equal(SOMClassifier().fit(cube, COVER).predict(cube)[18:], COVER[18:])


@pytest.mark.parametrize(("nodata", "written", "in_blocks"), [(-9999, -9999, False), (0, -1, True)])
def test_a_geotiff_keeps_its_place_and_its_holes(cube, nodata, written, in_blocks, tmp_path, monkeypatch):
    scene, model, out = write(tmp_path / "s.tif", cube, nodata), tmp_path / "m.som", tmp_path / "o.tif"
    if in_blocks:
        monkeypatch.setattr(chunks, "LARGE_BYTES", 0)
        monkeypatch.setattr(splitting, "CHUNK_CELLS", 24 * 6 * 7)
    assert main(["train", scene, "--shape", "4x4", "--clusters", "3", "-o", str(model)]) == 0
    assert main(["map", str(model), scene, "-o", str(out)]) == 0
    clustering = somkit.load(model)
    with rasterio.open(out) as result:
        assert (result.crs, result.transform, result.nodata) == (*PLACE.values(), written)
        clusters = result.read(1, masked=True).filled(-1)
    assert np.array_equal(clusters, clustering.predict(cube)) and (clusters[:18] == -1).all()
    assert np.array_equal(clusters, clustering.predict(scene))
    assert len({*zip(clusters[18:].flat, COVER[18:].flat, strict=True)}) == 3
    somkit.map_table(model, scene, output=out, bands=["unit", "novelty"])
    with rasterio.open(out) as result:
        assert result.descriptions == ("unit", "novelty")
        assert np.array_equal(result.read(1, masked=True).filled(-1), clustering.som_.predict(cube))


def test_the_sites_of_a_raster_are_a_picture(cube):
    with without_pyplot():
        ax = plot.sites(SOM((3, 3)).fit(cube), cube)
    assert ax.yaxis_inverted() and np.array_equal(
        ax.collections[0].get_array()[..., 3], ~np.isnan(cube[..., 0])
    )


def test_pixels_as_a_table_have_their_centres(cube, tmp_path):
    table = somkit.read_table(write(tmp_path / "s.tif", cube, -1))
    assert list(table) == ["band 1", "band 2", "band 3", "band 4", "easting", "northing"]
    assert table.iloc[24 * 20 + 2].tolist() == [*cube[20, 2], 500_075, 4_499_385]


def test_only_one_raster_maps_to_a_geotiff(cube, tmp_path):
    som, scene = SOM((2, 2)).fit(cube), write(tmp_path / "s.tif", cube, -1)
    for table, options, message in [
        (cube[20], {}, "Only one raster"),
        ([scene, write(tmp_path / "t.tif", cube, -1)], {}, "Only one raster"),
        (scene, {"bands": "cluster"}, "gives no 'cluster'"),
    ]:
        with pytest.raises(ValueError, match=message):
            somkit.map_table(som, table, output=tmp_path / "o.tif", **options)
    assert not (tmp_path / "o.tif").exists()
    (tmp_path / "t.tif").write_bytes((tmp_path / "s.tif").read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"t\.tif: This is not a GeoTIFF"):
        som.predict(tmp_path / "t.tif")
