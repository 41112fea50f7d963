"""Where the rows of a field or a raster lie, so that an answer for each row can take the same shape."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..columns.names import listed


@dataclass(frozen=True, eq=False)
class Samples:
    """The rows run through `shape` in C order.

    For xarray's data, `dims` names its axes, `time` is the one of them that is time, if any is, and
    `beside` is a Dataset of the coordinates and variables that lie along these axes alone.
    """

    shape: tuple[int, ...]
    dims: tuple[str, ...] = ()
    time: str | None = None
    beside: Any = None

    def shaped(
        self, values: NDArray[np.generic], name: str, more: Mapping[str, ArrayLike] | None = None
    ) -> Any:
        """One answer for each row as an array of this shape, or a DataArray. `more` labels further axes."""
        values = values.reshape(self.shape + values.shape[1:])
        if self.beside is None:
            return values
        import xarray as xr

        dims = (*self.dims, *(more or ()))
        array = xr.DataArray(values, self.beside.coords, dims, name)
        return array.assign_coords(more) if more else array

    def flat(self, given: Any) -> Any:
        """Labels or weights in the order of the rows, from the samples' shape, a DataArray or its name."""
        if self.beside is not None and isinstance(given, str):
            if given not in self.beside.variables:
                known = listed(list(map(str, self.beside.variables)))
                raise ValueError(f"There is no {given!r} along {listed(self.dims)}, only {known}.")
            given = self.beside[given]
        if self.beside is not None and hasattr(given, "dims"):
            import xarray as xr

            if odd := [dim for dim in given.dims if dim not in self.dims]:
                raise ValueError(f"The samples run along {listed(self.dims)}, not along {listed(odd)}.")
            given = xr.align(given, self.beside, join="exact")[0].variable
            return given.set_dims(dict(zip(self.dims, self.shape, strict=True))).values.ravel()
        if len(self.shape) > 1 and np.shape(given)[: len(self.shape)] == self.shape:
            return np.reshape(given, (prod(self.shape), *np.shape(given)[len(self.shape) :]))
        return given

    def frame(self) -> pd.DataFrame:
        """A row for each sample, with its coordinates and whatever else lies along them."""
        names = [name for name, one in self.beside.variables.items() if one.dims]
        places = np.indices(self.shape).reshape(len(self.shape), prod(self.shape))
        columns = dict(zip(self.dims, places, strict=True)) | {
            str(n): self.flat(self.beside[n]) for n in names
        }
        return pd.DataFrame(columns or {"sample": [0]})
