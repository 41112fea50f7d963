"""What a model knows of a gridded field: each cell of each variable that has values is one column."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, product
from typing import Self

import numpy as np

from ..types import Floats, Mask, Numbers, State
from .names import listed

# How the CF conventions, or else habit, mark these coordinates. Those of a rotated pole weigh the same way.
_LATITUDE = {"lat", "latitude", "grid_latitude", "rlat", "nav_lat", "xlat", "degrees_north", "degree_north"}
_LONGITUDE = {"lon", "longitude", "grid_longitude", "rlon", "nav_lon", "xlong", "degrees_east", "degree_east"}


@dataclass(frozen=True, eq=False)
class Coordinate:
    """The positions along `dims`: numbers, or else text. `attrs` are its names and units."""

    dims: tuple[str, ...]
    values: np.ndarray
    attrs: dict[str, str]


@dataclass(frozen=True, eq=False)
class Variable:
    """One quantity on a grid.

    Attributes
    ----------
    dims : the dimensions of one sample
    present : in the shape of one sample, the cells that are columns; the others were always missing
    attrs : its names and units
    codes : numbers that mark a missing value
    areas : the weight of each present cell, with a mean of 1; None where all weigh the same
    """

    dims: tuple[str, ...]
    present: Mask
    attrs: dict[str, str]
    codes: tuple[float, ...] = ()
    areas: Floats | None = None

    def weighted(self, areas: Floats | None) -> Self:
        """With these areas, which broadcast to the grid."""
        if areas is None:
            return self
        own = np.broadcast_to(areas, self.present.shape)[self.present]
        if not ((own >= 0) & (own < np.inf)).all() or not own.any():
            raise ValueError("The area of each cell that has values must be finite and not negative.")
        return replace(self, areas=own / own.mean())

    @property
    def description(self) -> str:
        """Such as "450 of 540 cells along lat x lon, weighted by area"."""
        n_cells, n_present = self.present.size, self.present.sum()
        cells = f"{n_present:,} of " * (n_present < n_cells).item() + f"{n_cells:,} cells"
        weighted = "" if self.areas is None else ", weighted by area"
        return f"{cells} along {' x '.join(self.dims)}{weighted}" if self.dims else "one number"

    def on_grid(self, values: Numbers) -> Floats:
        """(..., its columns) as (..., *its grid), with NaN in the masked cells."""
        grid = np.full((*values.shape[:-1], self.present.size), np.nan)
        grid[..., self.present.ravel()] = values
        return grid.reshape(*values.shape[:-1], *self.present.shape)


@dataclass(frozen=True, eq=False)
class Field:
    """The variables in the order of their columns, and the coordinates of their grids."""

    variables: dict[str, Variable]
    coordinates: dict[str, Coordinate]

    def to_state(self) -> State:
        return {
            "variables": {name: dict(vars(one)) for name, one in self.variables.items()},
            "coordinates": {name: dict(vars(one)) for name, one in self.coordinates.items()},
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        variables = {name: Variable(**one) for name, one in state["variables"].items()}
        coordinates = {
            name: Coordinate(**one | {"values": np.asarray(one["values"])})
            for name, one in state["coordinates"].items()
        }
        return cls(variables, coordinates)

    @cached_property
    def spans(self) -> dict[str, slice]:
        """The columns of each variable."""
        ends = accumulate((int(one.present.sum()) for one in self.variables.values()), initial=0)
        return {name: slice(*pair) for name, pair in zip(self.variables, pairwise(ends), strict=True)}

    @cached_property
    def areas(self) -> Floats:
        """The weight of each column."""
        variables = self.variables.values()
        return np.concatenate([np.ones(v.present.sum()) if v.areas is None else v.areas for v in variables])

    def weights_by_variable(self, given: Mapping[str, float]) -> Floats:
        """One weight a column, from a mapping by variable in which the unnamed weigh 1."""
        if hasattr(given, "dims"):
            raise ValueError(
                "feature_weights takes a number for each variable, and is squared in a distance. A grid is "
                "weighted by its area already; somkit.scan_field(data, area=...) gives other areas."
            )
        if unknown := [name for name in given if name not in self.variables]:
            raise ValueError(f"There is no variable {listed(unknown)}, only {listed(list(self.variables))}.")
        sizes = [span.stop - span.start for span in self.spans.values()]
        return np.repeat([float(given.get(name, 1)) for name in self.variables], sizes)

    @property
    def cell_names(self) -> list[str]:
        """A name for each column, such as "sst(lat=10 lon=200)"."""
        names: list[str] = []
        for name, variable in self.variables.items():
            places = map(self._places, variable.dims, variable.present.shape, strict=True)
            cells = zip(product(*places), variable.present.flat, strict=True)
            names += [
                f"{name}({' '.join(cell)})" if cell else name for cell, is_present in cells if is_present
            ]
        return names

    def _places(self, dim: str, size: int) -> list[str]:
        values = self.coordinates[dim].values if dim in self.coordinates else range(size)
        return [f"{dim}={str(value).removesuffix('.0')}" for value in values]

    def latitude_and_longitude(self, dims: tuple[str, ...]) -> tuple[str | None, str | None]:
        """The names of those coordinates of a grid with these dimensions; its own axes come first."""
        own = {
            name: {name.lower(), one.attrs.get("standard_name"), one.attrs.get("units")}
            for name, one in sorted(self.coordinates.items(), key=lambda pair: len(pair[1].dims))
            if one.dims and set(one.dims) <= set(dims) and one.values.dtype.kind in "fiu"
        }
        north, east = (
            next((name for name, marks in own.items() if marks & known), None)
            for known in (_LATITUDE, _LONGITUDE)
        )
        return north, east

    def spherical_areas(self, dims: tuple[str, ...]) -> Floats | None:
        """The relative areas of the cells of a latitude-longitude grid; None for any other, or stations."""
        north, east = (self.coordinates.get(name or "") for name in self.latitude_and_longitude(dims))
        if north is None or np.nanmax(np.abs(north.values)) > 90.001:
            return None
        latitude = np.radians(north.values.astype(np.float64).clip(-90, 90))
        if len(north.dims) == 1 and (east is None or set(east.dims).isdisjoint(north.dims)):
            areas = aligned(np.cos(latitude) * _widths(north.values), north.dims, dims)
            return areas if east is None else areas * aligned(_widths(east.values), east.dims, dims)
        if east is None or len(north.dims) != 2 or east.dims != north.dims or 1 in latitude.shape:
            return None
        # A curvilinear grid: the parallelogram between the steps to the next cells, on the unit sphere.
        longitude, radius = np.radians(east.values.astype(np.float64)), np.cos(latitude)
        points = np.dstack([radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)])
        areas = np.linalg.norm(np.cross(*np.gradient(points, axis=(0, 1))), axis=2)
        # Ocean models may give no position on land, and so no step from the coast.
        return aligned(np.where(np.isnan(areas), np.nanmedian(areas), areas), north.dims, dims)


def aligned(values: Floats, own: tuple[str, ...], dims: tuple[str, ...]) -> Floats:
    """Values along the dimensions `own`, such that they broadcast to an array along `dims`."""
    ordered = values.transpose([own.index(dim) for dim in dims if dim in own])
    return np.expand_dims(ordered, tuple(place for place, dim in enumerate(dims) if dim not in own))


def _widths(degrees: Numbers) -> Floats:
    """The step to the nearer neighbour, so that no cell is credited with a break in the grid."""
    steps = np.abs((np.diff(degrees.astype(np.float64)) + 180) % 360 - 180)
    if not len(steps) or np.allclose(steps, steps[0], rtol=1e-3):  # as float32 holds steps of 0.1
        return np.ones(len(degrees))
    return np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
