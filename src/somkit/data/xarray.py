"""The adapter for xarray's DataArray and Dataset, and for NetCDF and Zarr."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ..columns import Schema
from ..columns.codes import suspects
from ..columns.field import Field, Variable, aligned
from ..columns.frames import Frame
from ..columns.layers import Layer
from ..columns.names import listed
from ..columns.schema import is_among
from ..engine.source import Matrix, Source
from ..notes import warn
from ..types import Floats, Numbers
from . import arrays, field_rows
from .dataset import Dataset, Labels, Weights
from .field_layout import (
    chosen_variables,
    described,
    dims_of,
    on_same_grid,
    opened,
    sample_dims,
    samples_of,
)
from .fields import Area, FieldScan, Gridded

if TYPE_CHECKING:
    import xarray as xr

_CELLS_TO_JUDGE_CODES = 1 << 15


def read(X: FieldScan | Gridded, schema: Schema | None, y: Labels | None, weights: Weights | None) -> Dataset:
    """A sample is a row, and each cell of each variable a column; or, without a grid, as a plain table."""
    scan = X if isinstance(X, FieldScan) else FieldScan(X)
    with opened(scan.data) as data:
        if schema is not None and schema.gridded is not None:
            field, found, dims = schema.gridded, *on_same_grid(data, schema.gridded)
            samples = samples_of(data, dims)
            rows = _columns_of(_with_codes(field, scan.missing), found, dims)
        else:
            dims, is_table = sample_dims(data, scan)
            samples = samples_of(data, dims)
            roles = [name for name in (y, weights, scan.area, *scan.reserved) if isinstance(name, str)]
            found, left_out = chosen_variables(data, dims, scan, roles)
            field = described(found, dims)
            if is_table or schema is not None:
                rows = _columns_of(_with_codes(field, scan.missing), found, dims)[:]
                plain = arrays.read(rows, schema, samples.flat(y), samples.flat(weights))
                return replace(plain, samples=samples)
            field, rows = _learn(field, found, dims, scan.missing)
            field = _with_areas(field, data, scan.area)
            columns = {name: tuple(range(span.start, span.stop)) for name, span in field.spans.items()}
            layers = {name: Layer(own, pooled=True) for name, own in columns.items()}
            schema = Schema(rows.shape[1], layers=layers, left_out=left_out, gridded=field)
    table = Frame(rows, None) if isinstance(rows, np.ndarray) else None
    source = Source(rows, names=schema.feature_names)
    return Dataset(schema, source, table, samples.flat(y), samples.flat(weights), samples=samples)


def _columns_of(
    field: Field, found: dict[str, xr.DataArray], dims: tuple[str, ...], every: Matrix | None = None
) -> Matrix:
    """The field's columns of the variables that were `found`, whose cells may all be at hand as `every`."""
    variables, given = field.variables.values(), list(found.values())
    grids = [variable.dims for variable in variables]
    if every is None and given[0].dims == (*dims, *grids[0]):
        every = field_rows.as_view(given, dims)
    kept = np.flatnonzero(np.concatenate([variable.present.ravel() for variable in variables]))
    has_all = len(kept) == sum(variable.present.size for variable in variables)
    if every is not None and has_all and not any(variable.codes for variable in variables):
        return every

    def columns() -> Iterator[Numbers]:
        for block in field_rows.blocks(given, grids, dims) if every is None else field_rows.blocks_of(every):
            if not has_all or any(variable.codes for variable in variables):
                block = block.take(kept, axis=1).astype(np.result_type(block, np.float32), copy=False)
            for variable, span in zip(variables, field.spans.values(), strict=True):
                if variable.codes:
                    block[:, span][is_among(block[:, span], variable.codes)] = np.nan
            yield block

    return field_rows.stored(columns(), prod(given[0].sizes[dim] for dim in dims))


def _with_codes(field: Field, codes: tuple[float, ...]) -> Field:
    variables = {name: replace(one, codes=(*one.codes, *codes)) for name, one in field.variables.items()}
    return replace(field, variables=variables) if codes else field


def _learn(
    whole: Field, found: dict[str, xr.DataArray], dims: tuple[str, ...], missing: tuple[float, ...]
) -> tuple[Field, Matrix]:
    """Find the codes of each variable and the cells that are always missing, and the rows without those."""
    every = _columns_of(whole, found, dims)
    ends = _ends(every)
    some = Source(every).sample(max(_CELLS_TO_JUDGE_CODES // every.shape[1], 2)).all_rows()
    codes = {
        name: (*missing, *_codes_in(name, np.vstack([some[:, span], ends[:, span]]), missing))
        for name, span in whole.spans.items()
    }
    variables = {name: replace(one, codes=codes[name]) for name, one in whole.variables.items()}
    if any(codes.values()):
        every = _columns_of(Field(variables, whole.coordinates), found, dims, every)
        ends = _ends(every)
    for name, span in whole.spans.items():
        if not (present := ~np.isnan(ends[0, span])).any():
            raise ValueError(f"The variable {name!r} has no values. Leave it out.")
        variables[name] = replace(variables[name], present=present.reshape(variables[name].present.shape))
    masked = Field({name: replace(one, codes=()) for name, one in variables.items()}, whole.coordinates)
    return Field(variables, whole.coordinates), _columns_of(masked, found, dims, every)


def _ends(rows: Matrix) -> Floats:
    """The least and the greatest value of each column, NaN where it has none."""
    found = Source(rows).total(lambda block: [(np.fmin.reduce(block.rows), np.fmax.reduce(block.rows))])
    lows, highs = zip(*found, strict=True)
    return np.array([np.fmin.reduce(lows), np.fmax.reduce(highs)], np.float64)


def _codes_in(name: str, values: Floats, known: tuple[float, ...]) -> list[float]:
    """Fill values that a file does not declare, such as -1000 under sea ice."""
    usable = np.isfinite(values) & ~is_among(values.astype(np.float32), known)
    codes = [suspect.value for suspect in suspects(values[usable]) if suspect.is_clear]
    for code in codes:
        warn(f"{code:.7g} lies far from the other values of {name!r}, and was taken for missing.")
    return codes


def _with_areas(field: Field, data: xr.Dataset, area: Area) -> Field:
    if isinstance(area, str) and area not in data.variables:
        raise ValueError(f"There is no {area!r} to take the areas from, only {listed(list(data.variables))}.")
    given = data[area] if isinstance(area, str) else area

    def areas_of(variable: Variable) -> Floats | None:
        if isinstance(given, bool):
            return field.spherical_areas(variable.dims) if given else None
        if not hasattr(given, "dims") or not set(given.dims) <= set(variable.dims):
            raise ValueError(f"The areas must be a DataArray along {listed(variable.dims)} or some of them.")
        import xarray as xr

        own = xr.align(given, data, join="exact")[0]
        return aligned(own.values.astype(np.float64), dims_of(own), variable.dims)

    return replace(field, variables={n: one.weighted(areas_of(one)) for n, one in field.variables.items()})
