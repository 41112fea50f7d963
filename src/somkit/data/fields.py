"""Naming gridded data, and telling it from a table, without importing xarray."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar

from ..extras import needing
from ..tables.folders import is_zarr
from ..types import FilePath, Paths

if TYPE_CHECKING:
    import xarray as xr

type Gridded = xr.DataArray | xr.Dataset | Paths
type Area = bool | str | xr.DataArray

NETCDF = (".nc", ".nc4", ".cdf", ".netcdf")
EXTENSIONS = (*NETCDF, ".zarr")


@dataclass(frozen=True)
class FieldScan:
    """Gridded data and how to read it. `scan_field` makes one."""

    ADAPTER: ClassVar[str] = "xarray"

    data: object  # `Gridded`, or else refused when it is opened
    along: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()
    area: Area = True
    reserved: tuple[str, ...] = ()  # such as the label, which is never a feature


def scan_field(
    data: Gridded,
    along: str | Sequence[str] = (),
    *,
    variables: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    missing: float | Sequence[float] = (),
    area: Area = True,
) -> FieldScan:
    """Say how `SOM.fit` is to read gridded data. Where the defaults suit, the data itself will do as `X`.

    Parameters
    ----------
    data : an xarray DataArray or Dataset, a Zarr store, or the path, glob or list of NetCDF files
    along : the dimensions that the samples run along; by default time. The others form the grid.
    variables, ignore : the variables to use, and those to leave out; by default all on a grid are used
    missing : numbers that mark a missing value, besides those that the file declares
    area : True weighs the cells of a latitude-longitude grid by their area, and False weighs all alike.
        A DataArray over the grid, or the name of a variable or coordinate, gives each cell's area.
    """
    along, variables, ignore = (
        (names,) if isinstance(names, str) else tuple(names) for names in (along, variables, ignore)
    )
    marks = missing if isinstance(missing, Sequence) and not isinstance(missing, str) else [missing]
    return FieldScan(data, along, variables, ignore, tuple(map(float, marks)), area)


def names_field(path: FilePath) -> bool:
    """Whether this is a NetCDF file, a glob or a folder of them, or a Zarr store."""
    if (path := Path(path).expanduser()).suffix.lower() in EXTENSIONS:
        return True
    return path.is_dir() and (is_zarr(path) or any(file.suffix.lower() in NETCDF for file in path.iterdir()))


def require_xarray() -> ModuleType:
    """The library, or an ImportError that names the extra."""
    with needing("fields", "Gridded data"):
        import xarray
    return xarray
