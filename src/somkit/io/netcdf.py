"""NetCDF output."""

from typing import TYPE_CHECKING

from ..atomic import replacing
from ..types import FilePath

if TYPE_CHECKING:
    import xarray as xr


def write_netcdf(data: xr.DataArray | xr.Dataset, path: FilePath) -> None:
    """Write a DataArray or a Dataset. An existing file is replaced only once the new one is whole."""
    with replacing(path) as draft:
        # How its coordinates were stored elsewhere, as in Zarr, may not suit this file.
        data.drop_encoding().to_netcdf(draft, engine="netcdf4")
