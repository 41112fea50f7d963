"""The units of a map, and the mean of any other field in each unit, with their coordinates."""

from collections.abc import Mapping
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ..columns.names import free_names, listed
from ..data import field_rows
from ..data.dataset import Data
from ..data.field_layout import chosen_variables, dims_of, opened
from ..data.fields import FieldScan, require_xarray
from ..engine.source import Block
from ..engine.statistics import UnitSums
from ..estimators.model import AnyModel, map_of
from ..grid import Grid
from ..types import Floats, Indices

if TYPE_CHECKING:
    import xarray as xr

type Field = xr.DataArray | xr.Dataset
type Variable = tuple[tuple[str, ...], np.ndarray, Mapping[str, object]]  # dimensions, values and attributes


def patterns(model: AnyModel) -> Field:
    """The codebook of a map of fields, as row x column x the dimensions of its grid.

    It keeps the names, units and coordinates of the training data, with NaN in the masked cells. One variable
    gives a DataArray and several give a Dataset; `to_netcdf` saves either.
    """
    som = map_of(model)
    if (field := som.features_.gridded) is None:
        raise ValueError("This map was not trained on a gridded field.")
    codebook = som.codebook_
    coords = {name: (one.dims, one.values, one.attrs) for name, one in field.coordinates.items()}
    variables = {
        name: (one.dims, one.on_grid(codebook[:, field.spans[name]]), one.attrs)
        for name, one in field.variables.items()
    }
    return _alone(by_unit(som.grid_, variables, coords))


def composites(model: AnyModel, X: Data, other: Data | None = None) -> Field:
    """The mean of a field over the samples that each unit wins, as row x column x its own dimensions.

    A unit that wins no sample has NaN, and missing cells are left out of each mean.

    Parameters
    ----------
    X : the gridded data that decides each sample's unit
    other : a DataArray, a Dataset, or NetCDF or Zarr files, on any grid; by default `X` itself
        Its samples are matched to those of `X` by their coordinates, and those without a match are left out.
    """
    som = map_of(model)
    data = som.dataset(X)
    if data.samples is None or data.samples.beside is None:
        raise ValueError("Composites are for gridded data. For a column of a table, use cell_means.")
    scan, dims = X if other is None else other, data.samples.dims
    scan = scan if isinstance(scan, FieldScan) else FieldScan(scan)
    with opened(scan.data) as given:
        if absent := [dim for dim in dims if dim not in given.dims]:
            raise ValueError(f"The field to average lacks the samples' dimension {listed(absent)}.")
        units, shared = som.predict(data), given
        if other is not None:
            labelled = data.samples.shaped(units, "unit")
            labelled, shared = require_xarray().align(labelled, given, join="inner", copy=False)
            units = labelled.values.ravel()
        if not (units >= 0).any():
            raise ValueError(f"The field to average shares no value of {listed(dims)} with the samples.")
        variables = {}
        for name, array in chosen_variables(shared, dims, scan, ())[0].items():
            grid = tuple(dim for dim in dims_of(array) if dim not in dims)
            means = _means(array, grid, dims, units, som.grid_.n_units, scan.missing)
            attrs = {
                key: array.attrs[key] for key in ("long_name", "standard_name", "units") if key in array.attrs
            }
            variables[name] = grid, means.reshape(-1, *(array.sizes[dim] for dim in grid)), attrs
        used = {dim for grid, *_ in variables.values() for dim in grid}
        coords = {
            str(name): one.compute() for name, one in shared.coords.variables.items() if set(one.dims) <= used
        }
        return _alone(by_unit(som.grid_, variables, coords))


def _means(
    array: xr.DataArray,
    grid: tuple[str, ...],
    dims: tuple[str, ...],
    units: Indices,
    n_units: int,
    missing: tuple[float, ...],
) -> Floats:
    origin = np.zeros(prod(array.sizes[dim] for dim in grid))
    sums, start = UnitSums.zeros(n_units, origin, has_missing=True), 0
    for rows in field_rows.blocks([array], [grid], dims):
        rows = np.where(np.isin(rows, np.array(missing, rows.dtype)), np.nan, rows) if missing else rows
        sums += UnitSums.of(
            Block.of(rows), units[start : (start := start + len(rows))], n_units, origin, True
        )
    return sums.means(np.full((n_units, len(origin)), np.nan))


def by_unit(grid: Grid, variables: Mapping[str, Variable], coords: Mapping[str, object]) -> xr.Dataset:
    """A Dataset from each variable's (dims, values, attrs), where the values have a first axis of units."""
    own = free_names(
        ["row", "column"], [*variables, *coords, *(d for one in variables.values() for d in one[0])]
    )
    shaped = {
        name: ((*own, *dims), values.reshape(grid.shape + values.shape[1:]), attrs)
        for name, (dims, values, attrs) in variables.items()
    }
    cells = {name: np.arange(side) for name, side in zip(own, grid.shape, strict=True)}
    data = require_xarray().Dataset(shaped, {**coords, **cells})
    for one in data.coords.values():
        one.attrs.pop("bounds", None)  # they stay behind
    return data


def _alone(data: xr.Dataset) -> Field:
    return data if len(data) > 1 else data[next(iter(data))]
