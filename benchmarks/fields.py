"""Gridded fields and rasters, beside MiniSom with the script that its users write around it.

python benchmarks/fields.py DATA_FOLDER [pressure sea large pines scene]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from minisom import MiniSom
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter

import somkit
from somkit import SOM, metrics, plot
from somkit.plot.canvas import without_pyplot

SHAPE, RASTER_SHAPE = (3, 4), (10, 10)
STEPS_PER_UNIT = 500  # Kohonen's rule; MiniSom also sees each sample of a field at least once


def generated(n_days=15_000, n_lat=100, n_lon=200, n_modes=60):
    """Smooth patterns of falling size that each last for days, and noise."""
    rng = np.random.default_rng(0)
    modes = gaussian_filter(rng.normal(size=(n_modes, n_lat, n_lon)), (0, 6, 8)).reshape(n_modes, -1)
    modes *= 8 / modes.std(axis=1, keepdims=True) / np.arange(2, n_modes + 2)[:, None] ** 0.7
    sizes = lfilter([0.6], [1, -0.8], rng.normal(size=(n_days, n_modes)), axis=0)
    values = sizes.astype(np.float32) @ modes.astype(np.float32)
    noise = 1013 + rng.standard_normal((n_days + n_lat * n_lon), np.float32)
    values += np.lib.stride_tricks.sliding_window_view(noise, n_lat * n_lon)[:n_days]
    coords = {
        "time": pd.date_range("1980", periods=n_days),
        "lat": np.linspace(20, 80, n_lat),
        "lon": np.linspace(-100, 50, n_lon),
    }
    return xr.DataArray(values.reshape(n_days, n_lat, n_lon), coords, name="msl")


def timed(call):
    """The least of up to five runs in about a second, and the result."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        start, result = time.perf_counter(), call()
        times.append(time.perf_counter() - start)
    return min(times), result


def compare(name, ours, theirs):
    (own, result), (peer, other) = timed(ours), timed(theirs)
    print(f"| {name} | {1000 * own:,.1f} | {1000 * peer:,.1f} | {peer / own:.1f} |", flush=True)
    return result, other


def mean_distance(rows, units, weights):
    """One float64 measure for both, on an even sample."""
    rows = rows[:: max(len(rows) // 500, 1)].astype(np.float64)
    return np.min([np.linalg.norm((rows - unit) * weights, axis=1) for unit in units], axis=0).mean()


def field_case(field, folder):
    north = field[field.dims[1]]
    flat = field.values.reshape(len(field), -1)
    sea = ~np.isnan(flat[0])
    weights = (
        np.sqrt(np.cos(np.radians(north))).broadcast_like(field[0]).values.ravel()[sea].astype(flat.dtype)
    )
    flat = flat if sea.all() else flat[:, sea]
    mean = flat.mean(axis=0)

    def their_rows():
        rows = flat - mean
        rows *= weights
        return rows

    def their_fit():
        rows, peer = their_rows(), MiniSom(*SHAPE, len(mean), topology="hexagonal", random_seed=0)
        peer.random_weights_init(rows)
        peer.train(rows, max(STEPS_PER_UNIT * np.prod(SHAPE), len(rows)), random_order=True)
        return peer

    def their_units():
        return np.ravel_multi_index(np.transpose([peer.winner(row) for row in their_rows()]), SHAPE)

    def their_composites():
        return field.groupby(xr.DataArray(their_units(), dims="time", name="unit")).mean()

    def their_transitions():
        units, steps, counts = their_units(), np.diff(field.time), np.zeros((np.prod(SHAPE),) * 2, int)
        np.add.at(counts, (units[:-1], units[1:]), steps < 1.5 * np.median(steps))
        return counts

    def their_frequencies():
        return pd.crosstab(field.time.dt.season.values, their_units(), normalize="index")

    SOM(SHAPE).fit(field[:2000]).predict(field[:2000])  # compiles
    som, peer = compare("`fit`", lambda: SOM(SHAPE).fit(field), their_fit)
    compare("`predict`", lambda: som.predict(field), their_units)
    compare("`composites`", lambda: metrics.composites(som, field), their_composites)
    compare("`transitions`", lambda: metrics.transitions(som, field), their_transitions)
    compare("`frequencies`", lambda: metrics.frequencies(som, field), their_frequencies)
    with without_pyplot():
        for name, call in {
            "metrics.patterns": lambda: metrics.patterns(som),
            "metrics.sammon": lambda: metrics.sammon(som),
            "plot.fields": lambda: plot.save(plot.fields(som, field), folder / "panel.png"),
            "somkit.train": lambda: somkit.train(field, shape=SHAPE, report=folder / "types.html"),
        }.items():
            print(f"| `{name}` | {1000 * timed(call)[0]:,.1f} | | |")
    theirs = peer.get_weights().reshape(-1, len(mean)) / weights + mean
    errors = [mean_distance(flat, units, weights) for units in (som.codebook_, theirs)]
    print(f"Quantization error, ours / theirs: {errors[0] / errors[1]:.3f}")


def raster_case(cube, folder):
    scene, output = folder / "scene.tif", folder / "units.tif"
    profile = dict(zip(("height", "width", "count"), cube.shape, strict=True))
    profile |= {"crs": "EPSG:32616", "transform": rasterio.Affine(20, 0, 0, 0, -20, 0)}
    with rasterio.open(scene, "w", dtype=cube.dtype, **profile) as file:
        file.write(cube.transpose(2, 0, 1))
    flat = cube.reshape(-1, cube.shape[2])
    mean, deviation = flat.mean(axis=0), flat.std(axis=0)

    def their_fit():
        rows, peer = (flat - mean) / deviation, MiniSom(*RASTER_SHAPE, len(mean), sigma=2.5, random_seed=0)
        peer.random_weights_init(rows)
        peer.train(rows, STEPS_PER_UNIT * np.prod(RASTER_SHAPE), random_order=True)
        return peer

    def their_raster():
        with rasterio.open(scene) as file:
            rows = (file.read().reshape(len(mean), -1).T - mean) / deviation
        units = np.ravel_multi_index(np.transpose([peer.winner(row) for row in rows]), RASTER_SHAPE)
        with rasterio.open(output, "w", dtype="int16", **profile | {"count": 1}) as file:
            file.write(units.reshape(1, *cube.shape[:2]))

    SOM(RASTER_SHAPE).fit(cube).predict(cube)  # compiles
    som, peer = compare("`fit`", lambda: SOM(RASTER_SHAPE, scale="standard").fit(cube), their_fit)
    compare("`map_table` to GeoTIFF", lambda: somkit.map_table(som, scene, output=output), their_raster)
    theirs = peer.get_weights().reshape(-1, len(mean)) * deviation + mean
    errors = [mean_distance(flat, units, 1 / deviation) for units in (som.codebook_, theirs)]
    print(f"Quantization error, ours / theirs: {errors[0] / errors[1]:.3f}")


def main(data, *names):
    def pines():
        return np.load(Path(data, "large/pines.npz"))["X"]

    with tempfile.TemporaryDirectory() as folder:
        cases = {
            "pressure": lambda: field_case(
                xr.load_dataset(Path(data, "fields/pressure.nc")).mslp, Path(folder)
            ),
            "sea": lambda: field_case(
                xr.load_dataset(Path(data, "fields/sea_temperature.nc")).sst, Path(folder)
            ),
            "large": lambda: field_case(generated(), Path(folder)),
            "pines": lambda: raster_case(pines(), Path(folder)),
            "scene": lambda: raster_case(np.tile(pines()[..., 5::20], (7, 7, 1)), Path(folder)),
        }
        for name in names or cases:
            print(f"\n{name}\n| Call | somkit, ms | MiniSom, ms | Ratio |\n|---|--:|--:|--:|")
            cases[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
