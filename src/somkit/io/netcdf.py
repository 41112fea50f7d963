"""NetCDF output."""

import os
from typing import Any

from ..atomic import replacing


def write_netcdf(data: Any, path: str | os.PathLike[str]) -> None:
    """Write a DataArray or a Dataset. An existing file is replaced only once the new one is whole."""
    with replacing(path) as draft:
        # How its coordinates were stored elsewhere, as in Zarr, may not suit this file.
        data.drop_encoding().to_netcdf(draft, engine="netcdf4")
