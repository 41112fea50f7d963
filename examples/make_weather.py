"""Write pressure.nc and rain.nc: ten made-up winters in which a low and a high wander over the Atlantic.

It needs somkit[fields].
"""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

days = pd.date_range("2010-11-01", "2020-03-31")
days = days[(days.month > 10) | (days.month < 4)]
grid = xr.Dataset(coords={"time": days, "lat": np.arange(30, 76, 2.5), "lon": np.arange(-60, 31, 2.5)})
noise = np.random.default_rng(0).normal(size=(3, len(days)))
east, north, depth = (xr.DataArray(series, dims="time") for series in lfilter([0.5], [1, -0.85], noise))


def bump(lon, lat):
    field = np.exp(-(((grid.lon - lon) / 25) ** 2) - ((grid.lat - lat) / 11) ** 2)
    return field.assign_coords(time=days)


low, high = bump(-20 + 14 * east, 61 + 4 * north), bump(-15 - 12 * east, 39 + 3 * north)
pressure = (1013 + (18 + 6 * depth) * (high / 2 - low)).transpose("time", "lat", "lon")
pressure.rename("msl").assign_attrs(long_name="Sea-level pressure", units="hPa").to_netcdf("pressure.nc")
(8 * low).rename("rain").assign_attrs(units="mm").to_netcdf("rain.nc")
