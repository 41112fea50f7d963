import numpy as np
import pandas as pd
import pytest
import xarray as xr

from somkit import SOM


@pytest.fixture
def pressure():
    """A wave that drifts through two winters, with land in one corner."""
    rng = np.random.default_rng(0)
    time = pd.date_range("2000-11-01", periods=70).append(pd.date_range("2001-12-01", periods=50))
    lat, lon = np.arange(80.0, 10, -10), np.arange(150.0, 230, 10)
    phase = np.cumsum(rng.normal(0, 0.5, len(time)))[:, None, None]
    values = 1010 + np.sin(phase + lon / 20) * lat[:, None] / 5 + rng.normal(0, 2, (len(time), 7, 8))
    values[:, :2, :3] = np.nan
    coords = {"time": time, "lat": ("lat", lat, {"units": "degrees_north"}), "lon": lon}
    return xr.DataArray(values, coords, ("time", "lat", "lon"), "msl", {"units": "hPa"})


@pytest.fixture
def som(pressure):
    return SOM((2, 3)).fit(pressure)
