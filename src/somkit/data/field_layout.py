"""Which variables of an xarray Dataset are features, what the samples are, and whether a grid fits."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

import numpy as np

from ..columns.field import Coordinate, Field, Variable
from ..columns.names import listed
from ..notes import warn
from ..tables.folders import files_of, is_zarr
from ..types import Paths
from .fields import FieldScan, require_xarray
from .samples import Samples

if TYPE_CHECKING:
    import xarray as xr

Dims = tuple[str, ...]

_KEPT_ATTRS = ("standard_name", "long_name", "units", "axis", "positive")
_UNNAMED = "field"
_TIME_NAMES = ("time", "valid_time", "date", "year")
_SHARE_OF_A_STEP = 0.01  # by which a coordinate may differ, as between float32 and float64


@contextmanager
def opened(given: object) -> Iterator[xr.Dataset]:
    """A Dataset. One that is opened here is closed afterwards."""
    require_xarray()
    import xarray as xr

    if isinstance(given, xr.DataArray):
        yield given.to_dataset(name=_UNNAMED if given.name in (None, *given.coords) else str(given.name))
    elif isinstance(given, xr.Dataset):
        yield given
    elif isinstance(given, str | os.PathLike | list | tuple):
        with _open_files(given) as data:
            yield data
    else:
        raise TypeError(f"Gridded data is a DataArray, a Dataset or a path, not a {type(given).__name__}.")


def _open_files(paths: Paths) -> xr.Dataset:
    xr = require_xarray()
    if not (files := files_of(paths)):
        raise ValueError("The list of files is empty.")
    is_store = is_zarr(files[0])
    for file in files:
        file.stat()  # the system's own words for a file that is absent
    options = {"engine": "zarr", "consolidated": False} if is_store else {"engine": "netcdf4"}
    try:
        if len(files) == 1:
            return xr.open_dataset(files[0], cache=False, **options)
        rules = {"join": "exact", "data_vars": "minimal", "coords": "minimal", "compat": "override"}
        return xr.open_mfdataset(files, **rules, **options)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"Cannot read {paths} as {'Zarr' if is_store else 'NetCDF'}: {reason}") from None


def dims_of(array: xr.DataArray) -> Dims:
    """Its dimensions, whose names are taken to be text."""
    return cast(Dims, array.dims)


def _candidates(data: xr.Dataset) -> dict[str, xr.DataArray]:
    """The variables with numbers that are no part of a coordinate."""
    notes = (part for one in data.variables.values() for part in (one.attrs, one.encoding))
    parts = {str(note.get(key)) for note in notes for key in ("bounds", "climatology", "grid_mapping")}
    return {
        cast(str, name): one
        for name, one in data.data_vars.items()
        if one.dtype.kind in "fiub" and one.dims and name not in parts
    }


def _time_among(data: xr.Dataset, dims: Sequence[str]) -> str | None:
    def is_time(dim: str) -> bool:
        own = data[dim]
        is_calendar = own.dtype.kind == "O" and own.size and hasattr(own.values[0], "calendar")
        return bool(own.dtype.kind == "M" or is_calendar or own.attrs.get("axis") == "T")

    named = (dim for dim in dims if str(dim).lower() in _TIME_NAMES)
    return next(filter(is_time, dims), None) or next(named, None)


def sample_dims(data: xr.Dataset, scan: FieldScan) -> tuple[Dims, bool]:
    """The dimensions of the samples, and whether the others are the columns of a plain table."""
    if not (candidates := _candidates(data)):
        raise ValueError("The data has no variable with numbers.")
    dims = tuple(dict.fromkeys(dim for one in candidates.values() for dim in dims_of(one)))
    if unknown := [dim for dim in scan.along if dim not in dims]:
        raise ValueError(f"There is no dimension {listed(unknown)}. The dimensions are {listed(dims)}.")
    if scan.along:
        return tuple(dict.fromkeys(scan.along)), False
    if time := _time_among(data, dims):
        return (time,), False
    if "band" in dims:
        return tuple(dim for dim in dims if dim != "band"), True
    if len(dims) <= 2 and described(candidates, ()).latitude_and_longitude(dims) == (None, None):
        return dims[:1], True
    raise ValueError(
        f"None of the dimensions {listed(dims)} is time. Name those that the samples run along, with "
        f"--along {dims[0]} or somkit.scan_field(data, along={dims[0]!r})."
    )


def samples_of(data: xr.Dataset, dims: Dims) -> Samples:
    """The samples along these dimensions, with the coordinates and variables that lie along them alone."""
    if empty := [dim for dim in dims if not data.sizes[dim]]:
        raise ValueError(f"There are no samples: {listed(empty)} has the length 0.")
    beside = data.drop_dims([dim for dim in data.dims if dim not in dims]).compute().drop_attrs(deep=False)
    beside = beside.drop_vars([name for name, one in beside.data_vars.items() if not one.dims])
    for one in beside.variables.values():  # the bounds stay behind
        one.attrs = {key: value for key, value in one.attrs.items() if key != "bounds"}
    return Samples(tuple(data.sizes[dim] for dim in dims), dims, _time_among(data, dims), beside)


def chosen_variables(
    data: xr.Dataset, dims: Dims, scan: FieldScan, roles: Sequence[str]
) -> tuple[dict[str, xr.DataArray], dict[str, str]]:
    """The variables that are features, and why the others are not."""
    candidates = _candidates(data)
    if unknown := [name for name in (*scan.variables, *scan.ignore) if name not in candidates]:
        raise ValueError(f"There is no variable {listed(unknown)}. There are {listed(list(candidates))}.")
    has_grid = any(set(one.dims) > set(dims) for one in candidates.values())

    def objection(name: str, own: set[str]) -> str | None:
        if name in (*scan.ignore, *roles) or (scan.variables and name not in scan.variables):
            return "ignored"
        if not own >= set(dims):
            return f"not along {' and '.join(dims)}"
        return "not on a grid" if has_grid and own == set(dims) and not scan.variables else None

    left_out = {name: why for name, one in candidates.items() if (why := objection(name, set(dims_of(one))))}
    if not (found := {name: one for name, one in candidates.items() if name not in left_out}):
        why = ", ".join(f"{name!r} ({reason})" for name, reason in list(left_out.items())[:8])
        raise ValueError(f"No variable is left to train on: {why}.")
    if empty := [name for name, one in found.items() if not one.size]:
        raise ValueError(f"{listed(empty)} has no cells: its sizes are {dict(found[empty[0]].sizes)}.")
    return found, left_out


def described(found: dict[str, xr.DataArray], samples: Dims) -> Field:
    """These variables with all their cells."""
    variables, coordinates = {}, {}
    for name, array in found.items():
        grid = tuple(dim for dim in dims_of(array) if dim not in samples)
        variables[name] = Variable(grid, np.ones([array.sizes[dim] for dim in grid], bool), _attrs(array))
        for key, one in array.coords.items():
            if one.dims and set(one.dims) <= set(grid):
                coordinates[str(key)] = Coordinate(dims_of(one), _plain(one.values), _attrs(one))
    return Field(variables, coordinates)


def _attrs(array: xr.DataArray) -> dict[str, str]:
    return {key: str(array.attrs[key]) for key in _KEPT_ATTRS if key in array.attrs}


def _plain(values: np.ndarray) -> np.ndarray:
    return values.astype(values.dtype.newbyteorder("=") if values.dtype.kind in "fiub" else str)


def on_same_grid(data: xr.Dataset, field: Field) -> tuple[dict[str, xr.DataArray], Dims]:
    """The field's variables in `data`, and their other dimensions, along which the samples run."""
    candidates = _candidates(data)
    if len(field.variables) == 1 == len(candidates):
        [(given, array)], [known] = candidates.items(), field.variables
        if given != known and _UNNAMED not in (given, known):
            warn(f"{given!r} is taken for {known!r}, which the map was trained on.")
        candidates = {known: array}
    if absent := [name for name in field.variables if name not in candidates]:
        raise ValueError(f"The map needs {listed(absent)}, but the data has {listed(list(candidates))}.")
    found = {name: _fitted(name, candidates[name], field) for name in field.variables}
    first, *others = (
        tuple(dim for dim in dims_of(found[name]) if dim not in one.dims)
        for name, one in field.variables.items()
    )
    if odd := [dim for dims in others for dim in {*dims} ^ {*first}]:
        raise ValueError(f"Only some of the variables have the dimension {listed(odd)}.")
    return found, first


def _fitted(name: str, array: xr.DataArray, field: Field) -> xr.DataArray:
    variable = field.variables[name]
    if (units := array.attrs.get("units")) and variable.attrs.get("units", units) != units:
        note = f"{name!r} is in {units!r}, but the map was trained on {variable.attrs['units']!r}."
        raise ValueError(f"{note} Convert it or, if they are the same, set its attribute 'units'.")
    for dim, size in zip(variable.dims, variable.present.shape, strict=True):
        if dim not in array.dims:
            raise ValueError(
                f"{name!r} lacks the dimension {dim!r} of the map's grid: it has {listed(array.dims)}."
            )
        if dim not in field.coordinates and array.sizes[dim] != size:
            raise ValueError(f"{dim!r} has {array.sizes[dim]:,} cells, but {size:,} on the map's grid.")
    for key, wanted in field.coordinates.items():
        if not set(wanted.dims) <= set(variable.dims) or (key not in array.coords and key not in array.dims):
            continue
        own = array.coords.variables[key] if key in array.coords else array[key]
        given = _plain(own.values if own.dims == wanted.dims else own.transpose(*wanted.dims).values)
        if _agree(given, wanted.values):
            continue
        if wanted.dims != (key,) or not _agree(np.sort(given), np.sort(wanted.values)):
            raise ValueError(
                f"The coordinate {key!r} is not that of the map's grid: it has "
                f"{_range_text(given, wanted.values)}, and the map {_range_text(wanted.values, given)}. "
                "Select or interpolate the data onto that grid."
            )
        array = array.isel({key: np.argsort(given)[np.argsort(np.argsort(wanted.values))]})
    return array


def _agree(given: np.ndarray, wanted: np.ndarray) -> bool:
    if np.array_equal(given, wanted):
        return True
    if given.shape != wanted.shape or "U" in (given.dtype.kind, wanted.dtype.kind):
        return False
    steps = np.abs(np.diff(wanted.astype(np.float64)))
    slack = _SHARE_OF_A_STEP * (steps[steps > 0].min() if (steps > 0).any() else 0)
    return bool(np.allclose(given, wanted, rtol=2e-7, atol=slack, equal_nan=True))


def _range_text(values: np.ndarray, other: np.ndarray) -> str:
    if not values.size:
        return "no values"
    text = f"{values.size:,} values from {values.flat[0]} to {values.flat[-1]}"
    if values.shape == other.shape and (place := np.argmax(values != other)):
        text += f" (number {place + 1} is {values.flat[place]})"
    return text
